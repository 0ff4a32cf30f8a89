"""Try the seeded faults of each operator version on the corpus and on upstream's node cases."""

import argparse
import os
import re
import sys
from collections.abc import Iterator, Sequence

from onnx_conformance.corpus.collect import INSTALLED_UPSTREAM, open_source
from onnx_conformance.errors import InputError
from onnx_conformance.formats.problems import suggestion
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.resources import VECTORS
from tools.faults.operators import refuse_stale
from tools.faults.operators.excuses import read_excuses
from tools.faults.operators.result import RESULT, Score, StoredScores, read_result
from tools.faults.operators.scoring import score_cases, score_corpus
from tools.faults.operators.staleness import current_key
from tools.project import ROOT

MANUAL = ROOT / "docs" / "faults.md"
TARGET_PERCENT = 99
_TABLE = re.compile(r"(?<=<!-- scores -->\n).*(?=<!-- end of scores -->)", re.DOTALL)


def _triples(operators: Sequence[str]) -> list[str]:
    known = {entry.operator for entry in operator_versions().values()}
    for name in operators:
        if name not in known:
            raise InputError(f"there is no operator {name!r}{suggestion(name, known)}")
    return [triple for triple, entry in operator_versions().items() if entry.operator in (operators or known)]


def _manual_with(score: Score) -> str:
    return _TABLE.sub(lambda _: f"{score.table()}\n", MANUAL.read_text("utf-8"))


def _store(triples: Sequence[str], upstream: str, jobs: int) -> Score:
    """A partial run keeps the stored key: it cannot vouch for the other operators."""
    whole = len(triples) == len(operator_versions())
    before = StoredScores(current_key(), {}) if whole else read_result(RESULT)
    excuses = read_excuses()
    with open_source(upstream) as source:
        if not source.upstream:
            raise InputError(f"{upstream} holds no cases in upstream's layout")
        theirs = score_cases(source.cases, triples, jobs)
    own = {**before.own, **score_corpus(VECTORS, triples, jobs)}
    result = StoredScores(before.key, own, before.upstream.updated(triples, theirs))
    score = Score.of(result, excuses)
    write_atomically(RESULT, result.render())
    write_atomically(MANUAL, _manual_with(score))
    return score


def _differences(score: Score, triples: Sequence[str], jobs: int) -> Iterator[str]:
    """Upstream's cases are not run again, since their bytes differ from one processor to the next."""
    for triple, now in score_corpus(VECTORS, triples, jobs).items():
        then = score.result.own.get(triple, {})
        for fault in sorted({fault for fault, _ in now.items() ^ then.items()}):
            stored, found = (side.get(fault, "no such fault") or "no vector" for side in (then, now))
            yield f"{triple}, '{fault}': the stored result has {stored}, this run {found}; run `make faults`"
    if _manual_with(score) != MANUAL.read_text("utf-8"):
        yield f"{MANUAL} does not show the stored score; run `make faults`"


def _shortfall(score: Score) -> list[str]:
    caught, total = score.ours
    missed = 100 * caught < TARGET_PERCENT * total
    return [f"{caught} of {total} faults are caught, and the target is {TARGET_PERCENT}%"] if missed else []


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.faults.operators", description=__doc__)
    parser.add_argument("--op", nargs="+", action="extend", default=[], help="only these operators")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if the result would change")
    parser.add_argument(
        "--upstream", metavar="DIR", default=INSTALLED_UPSTREAM, help="upstream's cases, if already exported"
    )
    options = parser.parse_args(arguments)
    jobs = 1 if options.op else os.cpu_count() or 1
    try:
        triples = _triples(options.op)
        if options.check:
            score = Score.of(read_result(RESULT), read_excuses())
            refuse_stale(score.result)
            problems = list(_differences(score, triples, jobs))
        else:
            score, problems = _store(triples, options.upstream, jobs), []
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for triple, fault in score.survivors:
        print(f"survives: {triple} {fault}")
    print(score.table())
    problems += [*score.problems, *_shortfall(score)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
