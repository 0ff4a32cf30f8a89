"""Run runtimes that are not witnesses, and put their reports in results/."""

import argparse

from tools import ROOT
from tools.publish.results import record

_LIMITS = ("--timeout", "30", "--memory", "3000")  # some vectors make a runtime hang, or take all memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("implementations", nargs="+", metavar="IMPL", help="as for `run --impl`")


def main(arguments: argparse.Namespace) -> int:
    for implementation in arguments.implementations:
        print(record(implementation, ROOT / "results", *_LIMITS))
    return 0
