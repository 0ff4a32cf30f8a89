"""Renewing and checking the stored score, and the table of it in the manual."""

import re
from collections.abc import Iterator, Sequence

from onnx_conformance.corpus.collect import open_source
from onnx_conformance.errors import InputError
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.resources import VECTORS
from tools import ROOT
from tools.faults.operators.catches import UpstreamCatches
from tools.faults.operators.excuses import read_excuses
from tools.faults.operators.result import RESULT, Score, StoredScores, read_result
from tools.faults.operators.scoring import score_cases, score_corpus
from tools.faults.operators.staleness import SUITES, Basis, subjects
from tools.gate.sources import sources

MANUAL = ROOT / "docs" / "faults.md"
TARGET_PERCENT = 99
_TABLE = re.compile(r"(?<=<!-- scores -->\n).*(?=<!-- end of scores -->)", re.DOTALL)


def _manual_with(score: Score) -> str:
    return _TABLE.sub(lambda _: f"{score.table()}\n", MANUAL.read_text("utf-8"))


def renew(triples: Sequence[str], upstream: str, jobs: int, *, only_stale: bool) -> Score:
    """Upstream's cases rest on none of our vectors, so a change to those does not make their part stale."""
    try:
        before = read_result(RESULT)
    except InputError:
        before = StoredScores({}, {})
    basis, excuses = Basis(VECTORS, sources()), read_excuses()
    ours, theirs = (basis.stale(before.stamps, suite, triples) if only_stale else triples for suite in SUITES)
    stamps = dict(before.stamps)
    for triple in ours:
        stamps[triple, "own"] = basis.own_stamp(triple)
    cases = _try_upstream(upstream, theirs, jobs) if theirs else UpstreamCatches()
    for triple, families in cases.families.items():
        stamps[triple, "upstream"] = basis.stamp(triple, "upstream", families)
    own, known = {**before.own, **score_corpus(VECTORS, ours, jobs)}, set(subjects())
    if not basis.code.are_current() or basis.stale(stamps, "own", ours):
        raise InputError("the code or the vectors changed while the faults were tried; try again")
    result = StoredScores(
        {subject: stamp for subject, stamp in stamps.items() if subject[0] in known},
        {triple: faults for triple, faults in own.items() if triple in known},
        before.upstream.updated({*theirs, *own.keys() - known}, cases),
    )
    score = Score.of(result, excuses)
    write_atomically(RESULT, result.render())
    write_atomically(MANUAL, _manual_with(score))
    print(f"Scored {len({*ours, *theirs})} of {len(known)}: the operator versions, and the graphs as one")
    return score


def _try_upstream(location: str, triples: Sequence[str], jobs: int) -> UpstreamCatches:
    with open_source(location) as source:
        if not source.upstream:
            raise InputError(f"{location} holds no cases in upstream's layout")
        return score_cases(source.cases, triples, jobs)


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
