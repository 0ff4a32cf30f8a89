"""List the ids of vectors, with the purpose of each. A star marks an informative vector."""

import argparse

from onnx_conformance.cli.options import add_filter_options, add_json_option, filter_of, print_json
from onnx_conformance.corpus.collect import open_source
from onnx_conformance.formats.escaping import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter_options(parser)
    parser.add_argument("--kind", choices=["evaluation", "validation", "harness"], help="only this kind")
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    with open_source(arguments.vectors) as source:
        vectors = source.filtered(filter_of(arguments), arguments.kind)
        if arguments.json:
            members = ("id", "kind", "informative", "tags", "requirements", "purpose")
            print_json([{member: getattr(vector, member) for member in members} for vector in vectors])
        else:
            for vector in vectors:
                star = "*" if vector.informative else " "
                print(f"{one_line(vector.id):<56} {star} {one_line(vector.purpose)}")
    return 0
