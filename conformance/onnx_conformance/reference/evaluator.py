"""The reference evaluator as programs use it."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import onnx

from onnx_conformance.corpus.features import DEFAULT_DOMAIN
from onnx_conformance.errors import InputError
from onnx_conformance.reference.bounded import Judged
from onnx_conformance.reference.context import Context
from onnx_conformance.reference.graph import Environment, Graph
from onnx_conformance.reference.registry import Definition


class ReferenceEvaluator:
    """Evaluates a model with NumPy alone. Each node computes in float64 and rounds once to its output type.

    `operators` adds definitions by `(domain, op_type)`: functions that take the inputs as arrays and the
    attributes as keywords, and return an array or a tuple of them.
    """

    def __init__(
        self,
        model: onnx.ModelProto | bytes | str | os.PathLike[str],
        operators: Mapping[tuple[str, str], Callable[..., Any]] | None = None,
    ) -> None:
        if isinstance(model, bytes):
            model = onnx.ModelProto.FromString(model)
        elif not isinstance(model, onnx.ModelProto):
            model = onnx.load(model)
        extra = {(d or DEFAULT_DOMAIN, op): Definition(f) for (d, op), f in (operators or {}).items()}
        self._graph = Graph(model.graph, Environment.of(model, extra))
        self.input_names = [i.name for i in model.graph.input if i.name not in self._graph.initializers]
        self.output_names = [output.name for output in model.graph.output]

    def run(self, outputs: Sequence[str] | None, feeds: Mapping[str, Any], intermediate: bool = False) -> Any:
        """The named values in a list (None names the graph's outputs); with `intermediate`, all by name."""
        if missing := [name for name in self.input_names if name not in feeds]:
            raise InputError(f"no value for input {missing[0]!r}; the model's inputs are {self.input_names}")
        names = self.output_names if outputs is None else outputs
        with Context().active():
            scope = self._graph.run(feeds, keep=None if intermediate else set(names))
        values = {name: v.value if isinstance(v, Judged) else v for name, v in scope.items()}
        return values if intermediate else [values[name] for name in names]
