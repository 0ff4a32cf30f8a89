"""Mutate the judge, selection and report checks, and count what the harness vectors alone kill."""

import argparse
from collections import Counter

from onnx_conformance.corpus.files import read_vector_file, vector_files
from onnx_conformance.corpus.vector import Vector
from tools.commands.options import conclude
from tools.mutation.killing import Fate, Killer
from tools.mutation.mutants import mutants_of
from tools.mutation.scope import modules, set_aside

GOAL = 90  # percent of the mutants in scope
_IN_SCOPE = "in scope"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = [module.__name__.partition(".")[2] for module in modules()]
    parser.add_argument(
        "--module", action="append", choices=names, metavar="NAME", help="such as judge.compare"
    )


def main(arguments: argparse.Namespace) -> int:
    killer, fates = Killer(_stored()), {_IN_SCOPE: Counter[Fate]()}
    for module in modules():
        if arguments.module and module.__name__.partition(".")[2] not in arguments.module:
            continue
        for mutant in mutants_of(module):
            group, fate = set_aside(mutant) or _IN_SCOPE, killer.fate(mutant)
            if fate is not Fate.NO_PROGRAM:
                fates.setdefault(group, Counter())[fate] += 1
            if (group, fate) == (_IN_SCOPE, Fate.SURVIVES):
                print(f"survives: {mutant}", flush=True)
    print("| Mutants | Number | Killed | Share | Of those, first by a wrong answer |\n|---|--:|--:|--:|--:|")
    for group, counts in (*fates.items(), ("all", sum(fates.values(), Counter()))):
        figures = f"{counts.total():,} | {_killed(counts):,} | {_killed(counts) / max(counts.total(), 1):.1%}"
        print(f"| {group.capitalize()} | {figures} | {counts[Fate.WRONG_ANSWER]:,} |")
    short = 100 * _killed(fates[_IN_SCOPE]) < GOAL * fates[_IN_SCOPE].total()
    return conclude([f"fewer than {GOAL}% of the mutants in scope are killed"] if short else [])


def _stored() -> list[Vector]:
    paths = [path for path in vector_files() if path.parts[-3] == "conformance.harness"]
    return [vector for path in paths for vector in read_vector_file(path)]


def _killed(counts: Counter[Fate]) -> int:
    return counts.total() - counts[Fate.SURVIVES]
