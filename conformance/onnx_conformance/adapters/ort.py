"""ONNX Runtime."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from onnx_conformance.adapters.base import Adapter, Model, Run, verdict_of
from onnx_conformance.evaluators.ort.session import EXECUTORS, LEVELS, VERSION, NoKernel, Sessions, in_numpy
from onnx_conformance.runner.replies import Verdict
from onnx_conformance.values import Array
from onnx_conformance.values.raw import Packed, from_raw
from onnx_conformance.values.types import ElementType


class OnnxRuntime(Adapter):
    name = "onnxruntime"
    version = VERSION
    defaults: ClassVar[Mapping[str, str]] = {
        "providers": "CPUExecutionProvider",
        "optimization": "all",
        "threads": "1",
        "executor": "sequential",
    }

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._sessions = Sessions(
            [provider.strip() for provider in self.settings["providers"].split(",")],
            self.choice("optimization", LEVELS),
            self.count("threads"),
            self.choice("executor", EXECUTORS),
        )

    def load(self, model: Model) -> Run:
        return self._sessions.load(model.source)

    def unpack(self, data: bytes, type_: ElementType, shape: Sequence[int]) -> Array | Packed:
        return from_raw(data, type_, shape) if in_numpy(type_) else Packed(type_, shape, data)

    def validate(self, model: Model) -> Verdict:
        # That it has no kernel for a node says nothing about the model's validity.
        return verdict_of(self._sessions.open, model, NoKernel)
