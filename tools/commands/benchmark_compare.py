"""Measure `compare` on MiniLM, which is downloaded once. Times are CPU seconds, so load matters little."""

import argparse

from onnx_conformance.cli.options import positive
from tools.benchmarks.compare import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repeat", type=positive, default=3, metavar="N", help="runs of each (default: 3)")


def main(arguments: argparse.Namespace) -> int:
    for line in table(arguments.repeat):
        print(line, flush=True)
    return 0
