"""A model on PyTorch's kernels, with tensors in and out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import ModelProto

from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.interface import Evaluator, as_array
from onnx_conformance.evaluators.pytorch.kernels import KERNELS, NEWEST_OPSET
from onnx_conformance.evaluators.pytorch.tensors import DTYPES, to_tensor, torch
from onnx_conformance.model.catalogue import selected
from onnx_conformance.model.domains import DEFAULT_DOMAIN, domain_name
from onnx_conformance.model.interface import message_kind_of
from onnx_conformance.model.reading import ModelSource, read_model
from onnx_conformance.model.walking import call_key, function_key, imports
from onnx_conformance.operators.interpreter import Environment, RunnableGraph

_DEVICES = {"CPUExecutionProvider": "cpu", "CUDAExecutionProvider": "cuda"}
_MOST_ON_HOST = 16  # elements of a constant that stays in main memory, where a shape is cheap to read


class TorchEvaluator(Evaluator):
    """Runs on the device of the first provider, or on `device`, such as `cuda:1`.

    Building one raises NotImplementedError, which names every operator of the model that it lacks.
    """

    def __init__(
        self,
        model: ModelSource,
        providers: Sequence[str] = ("CPUExecutionProvider",),
        *,
        device: "str | torch.device | None" = None,
    ) -> None:
        self.device = device_of(providers) if device is None else torch.device(device)
        model = read_model(model)
        super().__init__(model)
        if lacking := sorted(set(_lacking(model))):
            raise Unsupported(f"the PyTorch evaluator lacks {', '.join(lacking)}")
        kernels = {(DEFAULT_DOMAIN, name): kernel for name, kernel in KERNELS.items()}
        self._graph = RunnableGraph(model.graph, replace(Environment.of(model), extra=kernels))
        self._place_constants(self._graph)

    def _place_constants(self, graph: RunnableGraph) -> None:
        def placed(value: object) -> Any:
            if not isinstance(value, np.ndarray):
                return value
            return to_tensor(value).to(self.device if value.size > _MOST_ON_HOST else "cpu")

        graph.initializers = {name: placed(value) for name, value in graph.initializers.items()}
        for step in graph.steps:
            step.attributes = {name: placed(value) for name, value in step.attributes.items()}
            if step.body:
                self._place_constants(step.body)

    def _evaluate(self, feeds: Mapping[str, object], keep: set[str] | None) -> Mapping[str, object]:
        tensors = {name: self._input(name, value) for name, value in feeds.items()}
        with torch.no_grad():
            scope: Mapping[str, torch.Tensor] = self._graph.run(tensors, keep=keep)
        return {name: scope[name].to(self.device) for name in (scope if keep is None else keep)}

    def _input(self, name: str, value: object) -> torch.Tensor:
        if isinstance(value, np.ndarray | np.generic):
            value = to_tensor(as_array(value))
        if not isinstance(value, torch.Tensor) or value.dtype not in DTYPES.values():
            kind = getattr(value, "dtype", type(value).__name__)
            raise Unsupported(f"the PyTorch evaluator cannot take input {name!r}, which is of type {kind}")
        return value.to(self.device)


def device_of(providers: Sequence[str]) -> torch.device:
    """The device of the first provider. Falling back to another in silence would misreport what ran."""
    first = providers if isinstance(providers, str) else next(iter(providers), "")
    if first not in _DEVICES:
        raise InputError(f"the provider is {' or '.join(_DEVICES)}, not {first!r}")
    if _DEVICES[first] == "cuda" and not torch.cuda.is_available():
        raise InputError(f"{first} was asked for, but PyTorch {torch.__version__} finds no CUDA device")
    return torch.device(_DEVICES[first])


def _lacking(model: ModelProto) -> Iterator[str]:
    kinds = {message_kind_of(value) for value in (*model.graph.input, *model.graph.output)}
    yield from (f"{kind} values" for kind in kinds - {"tensor"})
    functions = set(map(function_key, model.functions))
    bodies = [(model.graph.node, []), *((f.node, f.opset_import) for f in model.functions)]
    for nodes, own_imports in bodies:
        opset = (imports(model.opset_import) | imports(own_imports)).get(DEFAULT_DOMAIN, 0)
        for node in nodes:
            standard = domain_name(node.domain) == DEFAULT_DOMAIN
            if standard and node.op_type in KERNELS:
                entry = selected(DEFAULT_DOMAIN, node.op_type, opset)
                if not entry or not KERNELS[node.op_type].since <= entry.version <= NEWEST_OPSET:
                    yield f"{node.op_type} of operator set {opset}"
            elif call_key(node) not in functions:
                yield node.op_type if standard else f"{node.domain}.{node.op_type}"
