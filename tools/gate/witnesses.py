"""Witnesses are independent runtimes. Each time one contradicts a vector, a record must say who is wrong."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.catalogue import newest_opset
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.run import run_vectors
from tools.gate import records


@dataclass(frozen=True)
class Witness:
    """The version whose divergences are on record, and the highest default operator set that it loads.

    It is not given the vectors that have a tag in `spared`.
    """

    version: str
    opset: int
    spared: tuple[str, ...] = ()


WITNESSES = {
    "onnxruntime": Witness("1.32.0", 28),
    # It is too slow for real sizes, and has no optimiser that the variations of a pattern could mislead.
    "onnx.reference": Witness("1.24.0", 29, spared=("large", "variation")),
}
_OTHER_OPSETS = {"openvino": 21, "tract": 18}  # consulted on fairness; their disagreements are not on record


def _spared(name: str) -> tuple[str, ...]:
    return WITNESSES[name].spared if name in WITNESSES else ()


def is_given(name: str, vector: Vector) -> bool:
    return set(_spared(name)).isdisjoint(vector.tags)


def remark_on(name: str) -> str:
    """What must stand beside its counts, if anything."""
    return f"It is not given the vectors tagged {' or '.join(tags)}." if (tags := _spared(name)) else ""


def opsets_of(name: str) -> dict[str, int]:
    """Those to which a run under the implementation's claim would raise the imports."""
    opset = WITNESSES[name].opset if name in WITNESSES else _OTHER_OPSETS.get(name, newest_opset("ai.onnx"))
    return {"ai.onnx": opset, "ai.onnx.ml": newest_opset("ai.onnx.ml")}


def results_of(name: str, vectors: Iterable[Vector], jobs: int | None = None) -> Iterator[Result]:
    """Run on an implementation those of the vectors that it is given."""
    return run_vectors(name, (v for v in vectors if is_given(name, v)), opsets=opsets_of(name), jobs=jobs)


def disagrees(result: Result) -> bool:
    """A wrong answer, a crash or a hang. A refusal says nothing about the expected value."""
    return result.outcome is Outcome.FAIL or (result.outcome is Outcome.ERROR and not result.refused)


def unexplained(results: Iterable[Result], divergences: Sequence[records.Divergence]) -> list[Result]:
    """The disagreements that no record lists. Pass the results of normative vectors only."""
    listed = {vector for divergence in divergences for vector in divergence.vectors}
    return [result for result in results if disagrees(result) and result.id not in listed]


def outdated(
    results: Iterable[Result], divergences: Sequence[records.Divergence]
) -> list[tuple[str, records.Divergence]]:
    """The listed vectors on which the witness no longer disagrees, each with its record."""
    agreeing = {result.id for result in results if not disagrees(result)}
    return [(vector, entry) for entry in divergences for vector in entry.vectors if vector in agreeing]
