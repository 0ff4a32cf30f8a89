"""Print how the working tree changes requirements, vectors and coverage, as Markdown for a pull request."""

import argparse

from tools import ROOT
from tools.publish.review import review_tree


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="the git ref to compare with")


def main(arguments: argparse.Namespace) -> int:
    print(review_tree(ROOT, arguments.base))
    return 0
