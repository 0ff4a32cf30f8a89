"""Trying wrong optimisers on vectors."""

import warnings
from collections.abc import Callable, Iterable
from functools import cached_property

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Representative
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.interface import input_names, output_names
from onnx_conformance.operators.interpreter import Environment, RunnableGraph
from tools.faults.operators.fault import Outputs
from tools.faults.operators.optimiser import REWRITES
from tools.faults.operators.optimiser.rewrite import Rewrite
from tools.faults.operators.optimiser.wiring import Wiring


class GraphTrial:
    """A vector, of which no more is decoded than is asked for."""

    def __init__(self, vector: Vector) -> None:
        self.vector = vector

    @cached_property
    def graph(self) -> Wiring:
        return Wiring(self.vector.model)

    @cached_property
    def operators(self) -> set[str]:
        """Upstream's cases have none in their features."""
        features = self.vector.features
        named = {use.operator for use in features.operators} or {node.type for node in self.graph.nodes}
        return named | {"call"} if "function" in features.traits else named

    @cached_property
    def _data_sets(self) -> tuple[DataSet, ...]:
        return self.vector.data_sets

    def passes(self, load: Callable[[], RunnableGraph]) -> bool | None:
        """None if there is no answer."""
        inputs, outputs = input_names(self.graph.model), output_names(self.graph.model)
        try:
            with Context().active(), warnings.catch_warnings(action="ignore"):
                loaded = load()
                for data_set in self._data_sets:
                    scope = loaded.run(dict(zip(inputs, data_set.inputs, strict=True)))
                    values = (scope[name] for name in outputs)
                    actual: Outputs = [v.value if isinstance(v, Representative) else v for v in values]
                    if compare_outputs(actual, data_set.outputs):
                        return False
        except Exception:  # a fault that gives no answer is not caught
            return None
        return True

    def catches(self, rewrite: Rewrite, mistake: str) -> bool:
        if not any(self.passes(edit.runnable) is False for edit in rewrite.edits(self.graph, mistake)):
            return False
        model = self.graph.model
        return bool(self.passes(lambda: RunnableGraph(model.graph, Environment.of(model))))


def try_optimisers(vectors: Iterable[Vector]) -> dict[str, str | None]:
    """For each fault, the id of the first vector that catches it."""
    alive = [(rewrite, list(rewrite.mistakes)) for rewrite in REWRITES]
    catches: dict[str, str | None] = {r.fault_name(m): None for r, mistakes in alive for m in mistakes}
    for trial in map(GraphTrial, vectors):
        for rewrite, mistakes in alive:
            if mistakes and rewrite.may_match(trial.operators):
                for mistake in [mistake for mistake in mistakes if trial.catches(rewrite, mistake)]:
                    catches[rewrite.fault_name(mistake)] = trial.vector.id
                    mistakes.remove(mistake)
        if all(catches.values()):
            break
    return catches
