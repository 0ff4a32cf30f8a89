"""Run runtimes that are not witnesses, and put their reports in results/."""

import argparse
from pathlib import Path

from onnx_conformance.reports.files import read_report
from tools import ROOT
from tools.publish.results import publish, record

_LIMITS = ("--timeout", "30", "--memory", "3000")  # some vectors make a runtime hang, or take all memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "implementations", nargs="+", metavar="IMPL", help="as for `run --impl`, or a report NAME.json"
    )


def main(arguments: argparse.Namespace) -> int:
    for implementation in arguments.implementations:
        if (report := Path(implementation)).suffix == ".json":
            read_report(report)
            print(publish(report, ROOT / "results" / f"{report.name}.gz"))
        else:
            print(record(implementation, ROOT / "results", *_LIMITS))
    return 0
