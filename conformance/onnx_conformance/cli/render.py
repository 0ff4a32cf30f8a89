"""Show a saved report as `run` did, write it as HTML or JUnit XML, or check it against a baseline.

The exit status is 0, unless --baseline is given and the report holds a regression.
"""

import argparse
from pathlib import Path

from onnx_conformance.cli.destinations import add_output_options, check_outputs
from onnx_conformance.cli.publishing import given_baseline, publish
from onnx_conformance.reports.files import read_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="REPORT")
    add_output_options(parser)


def main(arguments: argparse.Namespace) -> int:
    check_outputs(arguments, arguments.source)
    baseline = given_baseline(arguments)
    status = publish(read_report(arguments.source), arguments, baseline)
    return status if baseline else 0
