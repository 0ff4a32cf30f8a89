"""Render the conformance statement of Part 1, Annex A from a valid report, as Markdown.

Where only the vendor knows the answer, a marked blank is left. A run's `--set limits=...` and
`--set external-data=...` fill in items 10 and 11.
"""

import argparse
from pathlib import Path

from onnx_conformance.formats.writing import check_destination, write_atomically
from onnx_conformance.reports.files import read_conformance_report
from onnx_conformance.reports.statement import render_statement


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here instead of to stdout")


def main(arguments: argparse.Namespace) -> int:
    report, claim, _ = read_conformance_report(arguments.report)
    text = render_statement(report, claim)
    if arguments.output:
        check_destination(arguments.output, arguments.report)
        write_atomically(arguments.output, text)
    else:
        print(text, end="")
    return 0
