"""The reference evaluator as programs use it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from onnx_conformance.corpus.features import DEFAULT_DOMAIN
from onnx_conformance.reference.bounded import Judged, map_tensors
from onnx_conformance.reference.context import Context
from onnx_conformance.reference.graph import Environment, Graph
from onnx_conformance.reference.interface import Evaluator, ModelSource, as_array, read_model
from onnx_conformance.reference.registry import Definition


class ReferenceEvaluator(Evaluator):
    """Evaluates a model with NumPy alone. Each node computes in float64 and rounds once to its output type.

    `operators` adds definitions by `(domain, op_type)`: functions that take the inputs as arrays and the
    attributes as keywords, and return an array or a tuple of them.
    """

    def __init__(
        self, model: ModelSource, operators: Mapping[tuple[str, str], Callable[..., Any]] | None = None
    ) -> None:
        model = read_model(model)
        super().__init__(model)
        extra = {(d or DEFAULT_DOMAIN, op): Definition(f) for (d, op), f in (operators or {}).items()}
        self._graph = Graph(model.graph, Environment.of(model, extra))

    def _evaluate(self, feeds: Mapping[str, Any], keep: set[str] | None) -> Mapping[str, Any]:
        arrays = map_tensors(lambda tensor: as_array(np.asarray(tensor)), dict(feeds))
        with Context().active():
            scope = self._graph.run(arrays, keep=keep)
        return {name: value.value if isinstance(value, Judged) else value for name, value in scope.items()}
