"""Freeze the corpus and the text in editions/, once they have passed the gate."""

import argparse
from pathlib import Path

from tools import ROOT
from tools.publish.edition import freeze


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--site", type=Path, default=ROOT / "_build/html", help="what `make html` wrote")


def main(arguments: argparse.Namespace) -> int:
    path = freeze(arguments.name, ROOT, arguments.site / "coverage.json").relative_to(ROOT)
    print(f"Edition {arguments.name} is frozen in {path} and beside it. Commit editions/ and spec/.")
    return 0
