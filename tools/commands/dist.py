"""Write the corpus, schemas, licence and digests as one reproducible archive."""

import argparse
from pathlib import Path

from tools import ROOT
from tools.publish.archive import write_archive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist/")


def main(arguments: argparse.Namespace) -> int:
    print(write_archive(ROOT, arguments.output))
    return 0
