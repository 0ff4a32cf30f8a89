"""The reference evaluator as programs use it."""

from collections.abc import Callable, Mapping

import numpy as np

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Representative, map_tensors
from onnx_conformance.evaluators.interface import Evaluator, as_array
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.reading import ModelSource, read_model
from onnx_conformance.operators.interpreter import Environment, RunnableGraph
from onnx_conformance.operators.registry import Definition


class ReferenceEvaluator(Evaluator):
    """Evaluates a model with NumPy alone. Each node computes in float64 and rounds once to its output type.

    `operators` adds definitions by `(domain, op_type)`: functions that take the inputs as arrays and the
    attributes as keywords, and return an array or a tuple of them.
    """

    def __init__(
        self, model: ModelSource, operators: Mapping[tuple[str, str], Callable[..., object]] | None = None
    ) -> None:
        model = read_model(model)
        super().__init__(model)
        extra = {(domain_name(d), op): Definition(f) for (d, op), f in (operators or {}).items()}
        self._graph = RunnableGraph(model.graph, Environment.of(model, extra))

    def _evaluate(self, feeds: Mapping[str, object], keep: set[str] | None) -> Mapping[str, object]:
        arrays = map_tensors(lambda tensor: as_array(np.asarray(tensor)), dict(feeds))
        with Context().active():
            scope = self._graph.run(arrays, keep=keep)
        return {
            name: value.value if isinstance(value, Representative) else value for name, value in scope.items()
        }
