"""OpenVINO. Its CPU plug-in may choose bfloat16 by itself, so the precision is always set and reported."""

# ruff: noqa: E402
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import ClassVar, cast

# Importing openvino imports its model converter, which reports the import to a server if the telemetry
# package is installed. An entry of None makes an import fail, and openvino works without either.
sys.modules.update(dict.fromkeys(["openvino_telemetry", "openvino.tools.ovc"], cast(ModuleType, None)))

import numpy as np
import openvino

from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.errors import InputError
from onnx_conformance.values import Array, Value, kind_of
from onnx_conformance.values.raw import from_raw, from_strings, string_bytes, to_raw
from onnx_conformance.values.types import BY_NAME, STRING, element_type

_TYPE_NAMES = {
    "bool": "boolean",
    "string": "string",
    "bfloat16": "bf16",
    "float8e4m3fn": "f8e4m3",
    "float8e5m2": "f8e5m2",
    "float8e8m0": "f8e8m0",
    "float4e2m1": "f4e2m1",
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (2, 4, 8, 16, 32, 64)},
}
_THEIRS = {
    ours: getattr(openvino.Type, name) for ours, name in _TYPE_NAMES.items() if hasattr(openvino.Type, name)
}
_OURS = {theirs.get_type_name(): BY_NAME[ours] for ours, theirs in _THEIRS.items()}


class OpenVino(Adapter):
    name = "openvino"
    version = openvino.__version__
    defaults: ClassVar[Mapping[str, str]] = {"device": "CPU", "precision": "f32", "threads": "1"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self._core, device = openvino.Core(), self.settings["device"]
        if device not in (devices := self._core.available_devices) and f"{device}.0" not in devices:
            raise InputError(f"OpenVINO finds no device {device!r}, only {', '.join(devices)}")
        precision = self.choice("precision", {name: name for name in ("f32", "f16", "bf16")})
        self._config: dict[str, object] = {"INFERENCE_PRECISION_HINT": precision}
        if device == "CPU":  # Pinned workers would all choose the same core.
            self._config |= {"INFERENCE_NUM_THREADS": self.count("threads"), "ENABLE_CPU_PINNING": False}

    def load(self, model: Model) -> Run:
        compiled = self._core.compile_model(
            self._core.read_model(model.source), self.settings["device"], self._config
        )
        request = compiled.create_infer_request()

        def run(inputs: dict[str, Value]) -> list[Value]:
            for position, port in enumerate(compiled.inputs):
                request.set_input_tensor(position, _to_tensor(_input_for(port, position, inputs)))
            request.start_async()  # Unlike `infer`, this does not convert the outputs for NumPy.
            request.wait()
            return [_from_tensor(request.get_output_tensor(n)) for n in range(len(compiled.outputs))]

        return run


def _input_for(port: openvino.ConstOutput, position: int, inputs: dict[str, Value]) -> Value:
    """An input that passes straight to an output can lose its name to that output."""
    names = [name for name in inputs if name in port.get_names()]
    return inputs[names[0]] if names else list(inputs.values())[position]


def _to_tensor(value: Value) -> openvino.Tensor:
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"OpenVINO takes no {kind_of(value)} as an input")
    type_ = element_type(value)
    if type_.name not in _THEIRS:
        raise NotImplementedError(f"OpenVINO has no element type {type_}")
    tensor = openvino.Tensor(_THEIRS[type_.name], list(value.shape))
    if type_ is STRING:
        tensor.bytes_data = [string_bytes(element) for element in value.flat]
    elif value.size:
        _bytes_of(tensor)[:] = np.frombuffer(to_raw(value), np.uint8)
    return tensor


def _from_tensor(tensor: openvino.Tensor) -> Array:
    type_, shape = _OURS[tensor.element_type.get_type_name()], list(tensor.shape)
    if type_ is STRING:
        return from_strings(tensor.bytes_data.flat if tensor.size else (), shape)
    return from_raw(_bytes_of(tensor).tobytes() if tensor.size else b"", type_, shape)


def _bytes_of(tensor: openvino.Tensor) -> Array:
    return np.asarray(tensor.data).reshape(-1).view(np.uint8)
