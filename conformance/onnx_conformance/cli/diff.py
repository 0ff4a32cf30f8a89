"""Compare two reports, vector by vector. The exit status is 1 if any vector's result has become worse."""

import argparse
from pathlib import Path

from onnx_conformance.cli.options import add_all_option, add_json_option, print_json
from onnx_conformance.cli.summary import listed
from onnx_conformance.corpus.edition import find_revisions
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.reports.assembly import setup_differences
from onnx_conformance.reports.diff import KINDS, Change, diff_reports
from onnx_conformance.reports.files import read_report
from onnx_conformance.reports.probed import probed_opsets
from onnx_conformance.reports.regressions import lost_opsets


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD")
    parser.add_argument("new", type=Path, metavar="NEW")
    add_all_option(parser)
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    old, new = read_report(arguments.old), read_report(arguments.new)
    changes, setup = diff_reports(old, new, find_revisions), setup_differences(old, new)
    lost = lost_opsets(probed_opsets(old), new)
    groups = {kind: [change for change in changes if change.kind == kind] for kind in KINDS}
    was, now = old.verdict_in_words, new.verdict_in_words
    verdicts = [was, now] if was != now else []
    if arguments.json:
        print_json(
            {"setup": setup, "lost": lost, "verdicts": verdicts}
            | {kind: list(map(_stored, group)) for kind, group in groups.items()}
        )
    else:
        lines = [one_line(f"set-up differs in {difference}") for difference in setup]
        if verdicts:
            lines.append(one_line(f"verdict: {' -> '.join(verdicts)}"))
        lines += [f"worse: {loss}" for loss in lost]
        for kind, group in groups.items():
            lines += listed([f"{kind}: {_described(change)}" for change in group], arguments.all)
        counts = ", ".join(f"{len(group):,} {kind}" for kind, group in groups.items())
        print("\n".join([*lines, counts if changes else "No outcome differs."]))
    return int(bool(groups["worse"] or lost))


def _stored(change: Change) -> dict[str, str | None]:
    before, after = (result.outcome if result else None for result in (change.before, change.after))
    return {"id": change.id, "before": before, "after": after, **({"how": change.how} if change.how else {})}


def _described(change: Change) -> str:
    outcomes = " -> ".join(result.outcome for result in (change.before, change.after) if result)
    explanation = change.after.explanation if change.after else ""
    how = f": {change.how}" if change.how else ""
    return f"{change.id}: {outcomes}{how}" + (f" ({explanation})" if explanation else "")
