"""Measure the runner against upstream's and a bare loop, and the build. docs/benchmark.md has the method."""

import argparse
from pathlib import Path

from onnx_conformance.cli.options import positive
from tools.benchmarks.speed import PARTS, run_parts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", action="extend", choices=PARTS, help="only these parts")
    parser.add_argument("--repeat", type=positive, default=3, metavar="N", help="runs of each (default: 3)")
    parser.add_argument("--upstream", type=Path, metavar="DIR", help="its cases; written there if it is new")


def main(arguments: argparse.Namespace) -> int:
    targets = run_parts(arguments.only or PARTS, arguments.upstream, arguments.repeat)
    print("", *targets, sep="\n")
    return int(not all(target.met for target in targets))
