"""Take the README's picture of the coverage map. It needs Playwright and Chromium."""

import argparse
from pathlib import Path

from tools import ROOT
from tools.publish.picture import take_picture


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--site", type=Path, default=ROOT / "_build/html", help="what `make html` wrote")
    parser.add_argument("--output", type=Path, default=ROOT / "docs/coverage.png", metavar="FILE")


def main(arguments: argparse.Namespace) -> int:
    take_picture(arguments.site, arguments.output)
    return 0
