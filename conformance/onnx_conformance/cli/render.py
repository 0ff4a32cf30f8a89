"""Show a saved report as `run` did, write it as HTML or JUnit XML, or check it against a baseline.

A report that `validate` rejects is refused, unless it is on a draft or an edition that is not installed.
The exit status is 0, unless --baseline is given and the report holds a regression.
"""

import argparse
import sys
from pathlib import Path

from onnx_conformance.cli.destinations import add_output_options, check_outputs
from onnx_conformance.cli.publishing import given_baseline, publish
from onnx_conformance.corpus.edition import current_edition, published_editions
from onnx_conformance.reports.files import read_report, read_valid_reports
from onnx_conformance.reports.report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="REPORT")
    add_output_options(parser, without=["report"])


def main(arguments: argparse.Namespace) -> int:
    check_outputs(arguments, arguments.source)
    baseline = given_baseline(arguments)
    status = publish(_checked(arguments.source), arguments, baseline)
    return status if baseline else 0


def _checked(path: Path) -> Report:
    """A page lends a verdict authority, so it is not made from a report whose failures were deleted."""
    report = read_report(path)
    known = {edition.digest for edition in (current_edition(), *published_editions())}
    if report.package.edition and report.package.digest not in known:
        print("warning: the report is not validated, since its vectors are not installed", file=sys.stderr)
        return report
    return read_valid_reports([path])[0]
