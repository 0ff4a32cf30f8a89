"""Generate the corpus from its recipes.

A run with no filter makes only the files whose sources have changed, and removes those that have no recipe.
"""

import argparse

from onnx_conformance.resources import VECTORS
from tools.commands.options import add_filter, add_root_option, conclude, refuse_unknown
from tools.gate.sources import sources
from tools.recipes import generation
from tools.recipes.ledger import LEDGER, Ledger


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter(parser, "--op", "these operators, or topics of graph vectors")
    add_filter(parser, "--only", "the files with a recipe of these tags, `harness` or `validation`")
    parser.add_argument("--all", action="store_true", help="also the files whose sources have not changed")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any byte would change")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="draw other inputs; needs --root")
    add_root_option(parser)


def main(arguments: argparse.Namespace) -> int:
    code = sources()  # as it is before the recipes are imported
    refuse_unknown("operator", arguments.op, generation.known_operators())
    refuse_unknown("tag", arguments.only, generation.known_tags())
    generation.check_root(arguments.root, arguments.seed)
    whole, ledger = not arguments.only and not arguments.op, None
    if whole and not arguments.check and arguments.root.resolve() == VECTORS:
        ledger = Ledger(LEDGER, VECTORS, code, forget=arguments.all)
    files = generation.generate(arguments.only, arguments.op, arguments.seed, ledger)
    return conclude(generation.store(files, arguments.root, check=arguments.check, whole=whole))
