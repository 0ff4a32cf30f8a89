"""Record the failures of reports as known, for `run --baseline`.

Each entry says how its vector fails. One that passes in another of the reports is marked flaky. An existing
baseline keeps its reasons, its flaky entries, and the entries of vectors that the reports did not run.
"""

import argparse
from pathlib import Path

from onnx_conformance.corpus.edition import find_revisions
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.writing import check_destination
from onnx_conformance.reports.baseline import Baseline, read_baseline, update_baseline, write_baseline
from onnx_conformance.reports.files import read_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE", help="the baseline")


def main(arguments: argparse.Namespace) -> int:
    path = arguments.output
    check_destination(path)
    old = read_baseline(path) if path.is_file() and path.stat().st_size else Baseline({})
    reports = [read_report(report) for report in arguments.reports]
    new = update_baseline(old, reports, find_revisions)
    write_baseline(path, new)
    flaky = sum(known.flaky for known in new.failures.values())
    added, removed = new.failures.keys() - old.failures.keys(), old.failures.keys() - new.failures.keys()
    changes = f"{flaky:,} flaky; {len(added):,} added, {len(removed):,} removed"
    print(one_line(f"{path}: {plural(len(new.failures), 'known failure')}, {changes}"))
    if (package := reports[-1].package).edition and package.digest != new.digest:
        print(one_line(f"It stays on edition {new.edition}, since some of its vectors were not run."))
    if new.stray_errors:
        print("Crashes can move between runs, so an error of any vector that passes alone is admitted.")
    return 0
