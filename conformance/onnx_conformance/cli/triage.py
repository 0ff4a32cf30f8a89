"""Group the failures of a report by their cause, each with its smallest example. Crashes come first.

The exit status is 0 for any report that can be read.
"""

import argparse
from pathlib import Path

from onnx_conformance.cli.options import add_all_option, add_json_option, print_json
from onnx_conformance.cli.summary import describe_causes
from onnx_conformance.formats.escaping import plural
from onnx_conformance.reports.causes import causes_of
from onnx_conformance.reports.files import edition_vectors, read_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT")
    add_all_option(parser)
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    report = read_report(arguments.report)
    failures = report.failures
    causes = causes_of(failures, edition_vectors(report, {result.id for result in failures}))
    if arguments.json:
        print_json(
            [
                {
                    "cause": cause.name,
                    "count": len(cause.results),
                    "example": cause.results[0].id,
                    "kind": cause.kind,
                    "operators": cause.operators,
                    "ids": sorted(result.id for result in cause.results),
                }
                for cause in causes
            ]
        )
    else:
        count = f"{plural(len(failures), 'failure')}, {plural(len(causes), 'cause')}"
        print("\n".join([*describe_causes(report, causes, {}, arguments.all), count]))
    return 0
