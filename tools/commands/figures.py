"""Measure the corpus beside upstream's node cases, and print the tables of docs/figures.md."""

import argparse

from onnx_conformance.corpus.collect import INSTALLED_UPSTREAM
from tools.publish.figures import contents, faults_found, reach


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--upstream", metavar="DIR", default=INSTALLED_UPSTREAM, help="its cases, if saved")


def main(arguments: argparse.Namespace) -> int:
    print(reach(arguments.upstream), contents(), faults_found(), sep="\n")
    return 0
