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
    """The version whose divergences are on record, and the highest default operator set that it loads."""

    version: str
    opset: int


WITNESSES = {"onnxruntime": Witness("1.32.0", 28), "onnx.reference": Witness("1.24.0", 29)}
_OTHER_OPSETS = {"openvino": 21, "tract": 18}  # consulted on fairness; their disagreements are not on record


def results_of(name: str, vectors: Iterable[Vector], jobs: int | None = None) -> Iterator[Result]:
    """Run vectors on an implementation, with imports raised as a run under its claim would raise them."""
    opset = WITNESSES[name].opset if name in WITNESSES else _OTHER_OPSETS.get(name, newest_opset("ai.onnx"))
    opsets = {"ai.onnx": opset, "ai.onnx.ml": newest_opset("ai.onnx.ml")}
    return run_vectors(name, vectors, opsets=opsets, jobs=jobs)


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
