"""Try the seeded faults of operator versions and of optimisers on the corpus and on upstream's node cases.

A run with no filter tries only those whose vectors or code have changed since their score was stored.
"""

import argparse
import os

from onnx_conformance.corpus.collect import INSTALLED_UPSTREAM
from tools.commands.options import add_filter, conclude, versions_named
from tools.faults.operators import current_score
from tools.faults.operators.catches import GRAPHS
from tools.faults.operators.renewal import differences, renew, shortfall


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter(parser, "--op", "these operators")
    parser.add_argument(
        "--graphs", action="store_true", help="only the faults of optimisers, beside any --op"
    )
    parser.add_argument("--all", action="store_true", help="also the scores that are not stale")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if the result would change")
    parser.add_argument("--upstream", metavar="DIR", default=INSTALLED_UPSTREAM, help="its cases, if saved")


def main(arguments: argparse.Namespace) -> int:
    whole = not (arguments.op or arguments.graphs)
    triples = [GRAPHS] if whole or arguments.graphs else []
    triples += [entry.triple for entry in versions_named(arguments.op)] if whole or arguments.op else []
    jobs = (os.cpu_count() or 1) if whole else 1
    if arguments.check:
        score = current_score()
        changes = list(differences(score, triples, jobs))
    else:
        score, changes = renew(triples, arguments.upstream, jobs, only_stale=whole and not arguments.all), []
    for triple, fault in score.survivors:
        print(f"survives: {triple} {fault}")
    print(score.table())
    return conclude([*changes, *score.problems, *shortfall(score)])
