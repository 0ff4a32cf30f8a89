"""Renewing and checking the stored score, and the table of it in the manual."""

import re
from collections.abc import Iterator, Sequence

from onnx_conformance.corpus.collect import open_source
from onnx_conformance.errors import InputError
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.resources import VECTORS
from tools import ROOT
from tools.faults.operators.excuses import read_excuses
from tools.faults.operators.result import GRAPHS, RESULT, Score, StoredScores, read_result
from tools.faults.operators.scoring import score_cases, score_corpus
from tools.faults.operators.staleness import current_key

MANUAL = ROOT / "docs" / "faults.md"
TARGET_PERCENT = 99
_TABLE = re.compile(r"(?<=<!-- scores -->\n).*(?=<!-- end of scores -->)", re.DOTALL)


def _manual_with(score: Score) -> str:
    return _TABLE.sub(lambda _: f"{score.table()}\n", MANUAL.read_text("utf-8"))


def renew(triples: Sequence[str], upstream: str, jobs: int) -> Score:
    """A partial run keeps the stored key: it cannot vouch for the other operators."""
    whole = set(triples) == {GRAPHS, *operator_versions()}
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


def differences(score: Score, triples: Sequence[str], jobs: int) -> Iterator[str]:
    """Upstream's cases are not run again, since their bytes differ from one processor to the next."""
    for triple, now in score_corpus(VECTORS, triples, jobs).items():
        then = score.result.own.get(triple, {})
        for fault in sorted({fault for fault, _ in now.items() ^ then.items()}):
            stored, found = (side.get(fault, "no such fault") or "no vector" for side in (then, now))
            yield f"{triple}, '{fault}': the stored result has {stored}, this run {found}; run `make faults`"
    if _manual_with(score) != MANUAL.read_text("utf-8"):
        yield f"{MANUAL} does not show the stored score; run `make faults`"


def shortfall(score: Score) -> list[str]:
    caught, total = score.ours
    missed = 100 * caught < TARGET_PERCENT * total
    return [f"{caught} of {total} faults are caught, and the target is {TARGET_PERCENT}%"] if missed else []
