"""Run evaluation vectors on witnesses. `show` lists the disagreements that no record explains.

`explain` files them under causes in spec/records/divergences, and drops the vectors that agree again.
"""

import argparse

from onnx_conformance.cli.options import pattern, positive
from onnx_conformance.corpus.collect import open_source
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.filters import Filter
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import plural
from tools.commands.options import add_filter, add_root_option
from tools.gate.explaining import refile, show
from tools.gate.witnesses import is_given, remark_on, results_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["show", "explain"])
    add("witnesses", nargs="+", metavar="WITNESS", help="`show` takes any implementation")
    add_filter(parser, "--op", "these operators")
    add_filter(parser, "--only", "the vectors with these tags; `explain` needs exactly one")
    add("-k", type=pattern, default="", metavar="REGEX", help="only ids in which this is found")
    add("--refusals", action="store_true", help="show what is refused too")
    add("--cause", nargs=3, action="append", default=[], metavar=("NAME", "REGEX", "REASON"))
    add("--jobs", type=positive, default=1, metavar="N", help="worker processes")
    add_root_option(parser)


def main(arguments: argparse.Namespace) -> int:
    if arguments.action == "explain" and (len(arguments.only) != 1 or arguments.op or arguments.k):
        raise InputError("explain rewrites the record of one whole tag: give --only TAG and no other filter")
    with open_source(arguments.root) as source:
        wanted = Filter(tuple(arguments.op), tuple(arguments.only), arguments.k)
        chosen = list(source.filtered(wanted, "evaluation"))
    normative = [v for v in iter_vectors(arguments.root, arguments.op) if not v.informative]
    unexplained = False
    for name in arguments.witnesses:
        if spared := sum(not is_given(name, vector) for vector in chosen):
            print(f"{name}: {plural(spared, 'vector')} left out. {remark_on(name)}")
        given = {vector.id for vector in normative if is_given(name, vector)}
        ours = name == "reference"  # which has to pass the informative vectors too
        counted = [r for r in results_of(name, chosen, arguments.jobs) if ours or r.id in given]
        if arguments.action == "explain":
            refile(name, arguments.only[0], given, counted, arguments.cause)
        unexplained |= show(name, counted, refusals=arguments.refusals or ours)
    return int(unexplained)
