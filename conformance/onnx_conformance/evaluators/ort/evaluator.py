"""ONNX Runtime, one node at a time, so that it can fuse nothing and every value can be seen."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from onnx_conformance.arithmetic.enclosures import map_tensors
from onnx_conformance.evaluators.interface import Evaluator, as_array, value_text
from onnx_conformance.evaluators.ort.session import LEVELS, Sessions
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.reading import ModelSource, read_model
from onnx_conformance.model.walking import expiring, read, written
from onnx_conformance.operators.interpreter import Environment, NodeError, RunnableGraph
from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import Packed, from_raw, to_raw
from onnx_conformance.values.types import element_type


class OnnxruntimeEvaluator(Evaluator):
    """Takes NumPy arrays or torch tensors. If any input is a torch tensor, the results are, on its device."""

    def __init__(self, model: ModelSource, providers: Sequence[str] = ("CPUExecutionProvider",)) -> None:
        model = read_model(model)
        super().__init__(model)
        self._runtime = Sessions(providers, LEVELS["none"])
        self._excerpts = Excerpts(model)
        self._initializers = RunnableGraph(model.graph, Environment.of(model), steps=False).initializers
        self._sessions: dict[int, tuple[list[str], Callable[[dict[str, Value]], list[Value]]]] = {}

    def _evaluate(self, feeds: Mapping[str, object], keep: set[str] | None) -> Mapping[str, object]:
        devices = []

        def array(tensor: Any) -> object:
            if not _is_torch(tensor):
                return as_array(np.asarray(tensor))
            from onnx_conformance.evaluators.pytorch.tensors import to_array

            devices.append(tensor.device)
            return to_array(tensor)

        scope: dict[str, Value] = self._initializers | map_tensors(array, dict(feeds))
        nodes = self._excerpts.model.graph.node
        done = {} if keep is None else expiring(nodes, keep)
        for index, node in enumerate(nodes):
            try:
                scope.update(zip(written(node), self._outputs(index, scope), strict=True))
            except Exception as error:  # ONNX Runtime's exceptions have no narrower base
                raise NodeError(f"node {node.name or node.output[0]!r} ({node.op_type}): {error}") from error
            for name in done.get(index, ()):
                scope.pop(name, None)
        if not devices:
            return scope
        from onnx_conformance.evaluators.pytorch.tensors import has_type, to_tensor

        return dict(map_tensors(lambda a: to_tensor(a).to(devices[0]) if has_type(a) else a, scope))

    def _outputs(self, index: int, scope: Mapping[str, Value]) -> list[Value]:
        """A node's session is kept for as long as its inputs keep their types and shapes."""
        node = self._excerpts.model.graph.node[index]
        inputs = {name: scope[name] for name in read(node)}
        signature = [value_text(value) for value in inputs.values()]
        if index not in self._sessions or self._sessions[index][0] != signature:
            model, _ = self._excerpts.single(node, inputs, constants=())
            self._sessions[index] = signature, self._runtime.load(model.SerializeToString())
        return list(map_tensors(_unpacked, self._sessions[index][1](map_tensors(_packed, inputs))))


def _is_torch(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _packed(tensor: Array) -> Array | Packed:
    narrow = tensor.dtype.type.__module__ == ml_dtypes.__name__
    return Packed(element_type(tensor), tensor.shape, to_raw(tensor)) if narrow else tensor


def _unpacked(tensor: Array | Packed) -> Array:
    return from_raw(tensor.data, tensor.type, tensor.shape) if isinstance(tensor, Packed) else tensor
