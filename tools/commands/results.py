"""Run runtimes that are not witnesses, and put their reports in results/."""

import argparse

from tools import ROOT
from tools.publish.results import record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("implementations", nargs="+", metavar="IMPL", help="as for `run --impl`")


def main(arguments: argparse.Namespace) -> int:
    for implementation in arguments.implementations:
        print(record(implementation, ROOT / "results"))
    return 0
