"""The evaluator and the checker of the `onnx` package."""

import warnings
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import onnx

from onnx_conformance.adapters.base import Adapter, Model, Run, verdict_of
from onnx_conformance.adapters.coerce import graph_outputs, plain_input
from onnx_conformance.runner.replies import Verdict
from onnx_conformance.values import Value


class UpstreamReference(Adapter):
    name = "onnx.reference"
    version = onnx.__version__

    def __init__(self, options: Mapping[str, str]) -> None:
        from onnx.reference import ReferenceEvaluator

        super().__init__(options)
        self._evaluator = ReferenceEvaluator
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")

    def load(self, model: Model) -> Run:
        proto = model.proto()
        evaluator = self._evaluator(proto)
        declared = list(proto.graph.output)

        def run(inputs: dict[str, Value]) -> list[Value]:
            # It takes types from the values, not from the model, so a map holds NumPy's scalars.
            feeds = {name: plain_input(value, lambda tensor: tensor[()]) for name, value in inputs.items()}
            results = evaluator.run(None, feeds)
            return graph_outputs(list(map(_unwrapped, map(_spelled, results), declared)), declared)

        return run


class UpstreamChecker(Adapter):
    name = "onnx.checker"
    version = onnx.__version__
    defaults: ClassVar[Mapping[str, str]] = {"full_check": "true"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._full_check = self.choice("full_check", {"true": True, "false": False})

    def validate(self, model: Model) -> Verdict:
        return verdict_of(lambda path: onnx.checker.check_model(path, full_check=self._full_check), model)


def _unwrapped(result: object, declared: onnx.ValueInfoProto) -> object:
    """Its Optional operator returns the content, or None, inside a list of one."""
    if not declared.type.HasField("optional_type") or not isinstance(result, list) or len(result) != 1:
        return result
    holds_sequence = declared.type.optional_type.elem_type.HasField("sequence_type")
    return result if holds_sequence and isinstance(result[0], np.ndarray) else result[0]


def _spelled(result: object) -> object:
    """It pads a tensor of strings with the number 0. That is a wrong answer, and no fault of its worker."""
    if not isinstance(result, np.ndarray) or result.dtype != object:
        return result
    elements = [e if isinstance(e, str | bytes) else f"<no string: {e}>" for e in result.flat]
    return np.array(elements, object).reshape(result.shape)
