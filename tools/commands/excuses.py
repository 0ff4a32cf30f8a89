"""Search for a valid model that catches a seeded fault which spec/records/faults excuses."""

import argparse

from onnx_conformance.resources import VECTORS
from tools.commands.options import add_filter, conclude, versions_named
from tools.faults.operators.excuses import read_excuses
from tools.faults.operators.refuting import search


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter(parser, "--op", "these operators")
    parser.add_argument("--draws", type=int, default=150, metavar="N", help="for each version (default: 150)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the draws (default: 0)")


def main(arguments: argparse.Namespace) -> int:
    excuses = read_excuses()
    entries = versions_named(arguments.op)
    searches = [search(VECTORS, entry, excuses, arguments.draws, arguments.seed) for entry in entries]
    tried = sum(done.faults for done in searches if done.variations)
    print(
        f"{tried:,} of {sum(done.faults for done in searches):,} excused faults were tried, "
        f"on {sum(done.variations for done in searches):,} valid variations."
    )
    return conclude([refutation for done in searches for refutation in done.refutations])
