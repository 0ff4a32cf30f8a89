"""A report's failures, grouped by their cause across operators."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.formats.messages import both_ends, gist
from onnx_conformance.judge.deviation import RULES, VALUES
from onnx_conformance.judge.kinds import FailureKind, kind_of_deviation
from onnx_conformance.reports.results import Result

STRAY = "error that a vector does not meet alone"


@dataclass(frozen=True)
class Cause:
    """`results` begin with the smallest."""

    name: str
    kind: FailureKind
    results: tuple[Result, ...]

    @property
    def title(self) -> str:
        return both_ends(self.name, 260)

    @property
    def operators(self) -> dict[str, int]:
        """How many of the results each operator has, from the most."""
        counts = Counter(operator_of(result.id) or "models" for result in self.results)
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def causes_of(failures: Sequence[Result], vectors: Iterable[Vector] = ()) -> list[Cause]:
    """Crashes first, and then the commonest. `vectors` tell which example is the smallest, where at hand."""
    sizes = {vector.id: _size(vector) for vector in vectors}
    groups: dict[tuple[str, FailureKind], list[Result]] = {}
    for result in sorted(failures, key=lambda result: _rank(result, sizes)):
        groups.setdefault(_cause(result), []).append(result)
    causes = [Cause(name, kind, tuple(results)) for (name, kind), results in groups.items()]
    return sorted(causes, key=lambda c: (c.kind is not FailureKind.CRASH, -len(c.results), c.name))


def _cause(result: Result) -> tuple[str, FailureKind]:
    deviation = result.deviation
    if deviation is None:
        if result.passes_alone:
            return STRAY, FailureKind.CRASH
        said = gist(result.message, [operator_of(result.id)])
        if result.refused:
            return f"refused: {said}", FailureKind.REFUSAL
        return said or "error", FailureKind.CRASH
    kind = kind_of_deviation(deviation)
    if deviation.rule not in RULES:  # a producer's model breaks a rule of Part 1, or exceeds the claim
        return deviation.rule, kind
    if kind in (FailureKind.TYPE, FailureKind.TYPE_ALONE):
        values = (
            "" if deviation.values_right is None else f"; the values are {VALUES[deviation.values_right]}"
        )
        return one_line(f"wrong element type: {deviation.actual} for {deviation.expected}{values}"), kind
    return kind.value, kind


def _rank(result: Result, sizes: Mapping[str, tuple[int, int]]) -> tuple[object, ...]:
    total = result.deviation and result.deviation.total
    return result.id not in sizes, sizes.get(result.id), total or 0, len(result.id), result.id


def _size(vector: Vector) -> tuple[int, int]:
    """Its operators, and the length of its stored content, which is cheaper to learn than its elements."""
    return len(vector.features.operators), _length(vector.content)


_FEW_BYTES_FOR_MANY = 2**20  # what a tensor counts for that is stored as a fill or as picks


def _length(stored: object) -> int:
    if isinstance(stored, Mapping):
        compact = "fill" in stored or "picks" in stored
        return _FEW_BYTES_FOR_MANY * compact + sum(map(_length, stored.values()))
    if isinstance(stored, list):
        return sum(map(_length, stored))
    return len(stored) if isinstance(stored, str) else 1
