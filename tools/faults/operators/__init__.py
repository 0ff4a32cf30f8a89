"""Seeded faults of operator versions and optimisers. See docs/faults.md."""

from onnx_conformance.errors import InputError
from tools.faults.operators.excuses import read_excuses
from tools.faults.operators.result import GRAPHS, RESULT, Score, read_result
from tools.faults.operators.staleness import current_key
from tools.gate.faults import Caught, FaultScore

_GRAPH_REQUIREMENT = "evaluate.graph"
_SUBJECTS = {"corpus": "the corpus", "code": "the code of the evaluator, judge or faults", "onnx": "onnx"}


def current_score() -> Score:
    """The stored score, unless it is stale."""
    result = read_result(RESULT)
    if moved := [_SUBJECTS[part] for part, value in current_key().items() if result.key.get(part) != value]:
        raise InputError(f"the stored score of the operator faults is stale: {' and '.join(moved)} changed")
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
