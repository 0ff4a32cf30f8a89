"""Seeded faults of operator versions. `python -m tools.faults.operators` scores them; see docs/faults.md."""

from functools import cache

from onnx_conformance.errors import InputError
from tools.faults.operators.excuses import read_excuses
from tools.faults.operators.result import Score, StoredScores, read_result
from tools.faults.operators.staleness import current_key

_SUBJECTS = {"corpus": "the corpus", "code": "the code of the evaluator, judge or faults", "onnx": "onnx"}


def refuse_stale(result: StoredScores) -> None:
    if moved := [_SUBJECTS[part] for part, value in current_key().items() if result.key.get(part) != value]:
        raise InputError(f"the stored score of the operator faults is stale: {' and '.join(moved)} changed")


@cache
def _fresh_score() -> Score:
    result = read_result()
    refuse_stale(result)
    score = Score.of(result, read_excuses())
    if score.problems:
        raise InputError(score.problems[0])
    return score


def stored() -> dict[str, dict[str, list[str]]]:
    """By triple and fault, the first vector that caught it. Faults that are equivalent are left out."""
    score = _fresh_score()
    caught: dict[str, dict[str, list[str]]] = {}
    for triple, fault in score.counted:
        name = score.result.own[triple][fault]
        caught.setdefault(triple, {})[fault] = [f"{triple}/{name}"] if name else []
    return caught


def upstream_score() -> tuple[int, int]:
    """How many of the faults in `stored()` upstream's node cases catch, and of how many."""
    return _fresh_score().upstream
