"""Generate the corpus from its recipes. A run with no filter also removes the files that have no recipe."""

import argparse

from tools.commands.options import add_filter, add_root_option, conclude, refuse_unknown
from tools.recipes import generation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter(parser, "--op", "these operators, or topics of graph vectors")
    add_filter(parser, "--only", "the files with a recipe of these tags, `harness` or `validation`")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any byte would change")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="draw other inputs; needs --root")
    add_root_option(parser)


def main(arguments: argparse.Namespace) -> int:
    refuse_unknown("operator", arguments.op, generation.known_operators())
    refuse_unknown("tag", arguments.only, generation.known_tags())
    generation.check_root(arguments.root, arguments.seed)
    files = generation.generate(arguments.only, arguments.op, arguments.seed)
    whole = not arguments.only and not arguments.op
    return conclude(generation.store(files, arguments.root, check=arguments.check, whole=whole))
