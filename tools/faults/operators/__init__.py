"""Seeded faults of operator versions and optimisers. See docs/faults.md."""

from onnx_conformance.errors import InputError
from onnx_conformance.resources import VECTORS
from tools.faults.operators.catches import GRAPHS
from tools.faults.operators.excuses import read_excuses
from tools.faults.operators.result import RESULT, Score, read_result
from tools.faults.operators.staleness import SUITES, Basis, subjects
from tools.gate.faults import Caught, FaultScore
from tools.gate.sources import sources

_GRAPH_REQUIREMENT = "evaluate.graph"


def current_score() -> Score:
    """The stored score, unless it is stale."""
    result = read_result(RESULT)
    basis = Basis(VECTORS, sources())
    if stale := sorted(
        {triple for suite in SUITES for triple in basis.stale(result.stamps, suite, subjects())}
    ):
        others = f" and {len(stale) - 1} more" if stale[1:] else ""
        raise InputError(f"the stored score is stale: the vectors or the code of {stale[0]}{others} changed")
    return Score.of(result, read_excuses())


def stored() -> FaultScore:
    """By requirement and fault, the first vector that caught it. Faults that are equivalent are left out."""
    score = current_score()
    if score.problems:
        raise InputError(score.problems[0])
    caught: Caught = {}
    for triple, fault in score.counted:
        name = score.result.own[triple][fault]
        requirement = _GRAPH_REQUIREMENT if triple == GRAPHS else triple
        caught.setdefault(requirement, {})[fault] = [f"{triple}/{name}"] if name else []
    return FaultScore(caught, score.upstream)
