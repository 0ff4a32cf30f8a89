"""OpenVINO. Its CPU plug-in may choose bfloat16 by itself, so the precision is always set and reported."""

# ruff: noqa: E402
import sys
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, cast

# Importing openvino imports its model converter, which reports the import to a server if the telemetry
# package is installed. An entry of None makes an import fail, and openvino works without either.
sys.modules.update(dict.fromkeys(["openvino_telemetry", "openvino.tools.ovc"], cast(ModuleType, None)))

import numpy as np
import openvino
from openvino import opset13

from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.errors import InputError
from onnx_conformance.values import Array, Value, kind_of
from onnx_conformance.values.raw import Packed, from_raw, from_strings, string_bytes, to_raw
from onnx_conformance.values.types import BY_NAME, STRING, ElementType, element_type

_PRECISIONS = {"f32": "FP32", "f16": "FP16", "bf16": "BF16"}  # as a hint, and as a device's capability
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
    """An option in capitals is a property of OpenVINO's own, such as PERFORMANCE_HINT."""

    name = "openvino"
    version = openvino.__version__
    defaults: ClassVar[Mapping[str, str]] = {"device": "CPU", "precision": "f32", "threads": "1"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__({key: value for key, value in options.items() if not key.isupper()})
        self.settings |= options
        self._core, self._device = openvino.Core(), self.settings["device"]
        precision = self.choice("precision", {name: name for name in _PRECISIONS})
        mode, _, listed = self._device.partition(":")
        virtual = mode in ("AUTO", "HETERO")
        if mode == "HETERO" and not listed:
            raise InputError("HETERO needs its devices in order, such as HETERO:GPU,CPU")
        found = self._core.available_devices
        devices = (listed.split(",") if listed else found) if virtual else [self._device]
        for device in devices:
            if device not in found and f"{device}.0" not in found:
                raise InputError(f"OpenVINO finds no device {device!r}, only {', '.join(found)}")
        each = {device: self._properties(device, precision) for device in devices}
        self._config: dict[str, object] = {"DEVICE_PROPERTIES": each} if virtual else each[self._device]
        if mode == "AUTO":  # It would begin on the CPU while another device compiles.
            self._config["ENABLE_STARTUP_FALLBACK"] = False
        self._config |= {key: value for key, value in options.items() if key.isupper()}
        self._chosen = self._ask(precision) if mode == "AUTO" else None
        if self._chosen:
            self.settings["execution_devices"] = ",".join(self._chosen)
        else:
            for device in devices:
                self._ask(precision, device if virtual else None)

    def _properties(self, device: str, precision: str) -> dict[str, object]:
        properties: dict[str, object] = {"INFERENCE_PRECISION_HINT": precision}
        if device == "CPU":  # Pinned workers would all choose the same core.
            properties |= {"INFERENCE_NUM_THREADS": self.count("threads"), "ENABLE_CPU_PINNING": False}
        return properties

    def _ask(self, precision: str, part: str | None = None) -> list[str]:
        """The devices that run a small model. A hint that a device cannot follow is dropped in silence."""
        x = opset13.parameter([2, 2], np.float32)
        model = openvino.Model([opset13.matmul(x, x, False, False)], [x])
        try:
            compiled = self._core.compile_model(
                model, f"HETERO:{part}" if part else self._device, self._config
            )
        except RuntimeError as error:
            raise InputError(f"OpenVINO compiles nothing for {self._device}: {error}") from None
        if "INFERENCE_PRECISION_HINT" in compiled.get_property("SUPPORTED_PROPERTIES"):
            used = {self._device: compiled.get_property("INFERENCE_PRECISION_HINT")}
        else:
            parts = compiled.get_property("DEVICE_PROPERTIES")
            used = {device: stated["INFERENCE_PRECISION_HINT"] for device, stated in parts.items()}
        for device, type_ in used.items():
            if (name := type_.get_type_name()) != precision:
                raise InputError(f"OpenVINO would compute in {name} on this {device}, not in {precision}")
            stated = self._core.get_property(device, "OPTIMIZATION_CAPABILITIES")
            if precision not in (native := [p for p, theirs in _PRECISIONS.items() if theirs in stated]):
                self.settings["emulated"] = f"{precision} on a {device} that has {', '.join(native)}"
        return _devices_of(compiled)

    def load(self, model: Model) -> Run:
        compiled = self._core.compile_model(self._core.read_model(model.source), self._device, self._config)
        request = compiled.create_infer_request()

        def run(inputs: dict[str, Value]) -> list[Value]:
            for position, port in enumerate(compiled.inputs):
                request.set_input_tensor(position, _to_tensor(_input_for(port, position, inputs)))
            request.start_async()  # Unlike `infer`, this does not convert the outputs for NumPy.
            request.wait()
            if self._chosen and (used := _devices_of(compiled)) != self._chosen:
                raise NotImplementedError(f"AUTO fell back from {','.join(self._chosen)} to {','.join(used)}")
            return [_from_tensor(request.get_output_tensor(n)) for n in range(len(compiled.outputs))]

        return run

    def unpack(self, data: bytes, type_: ElementType, shape: Sequence[int]) -> Array | Packed:
        return from_raw(data, type_, shape) if type_.in_numpy else Packed(type_, shape, data)


def _devices_of(compiled: openvino.CompiledModel) -> list[str]:
    devices = compiled.get_property("EXECUTION_DEVICES")
    return [devices] if isinstance(devices, str) else list(devices)


def _input_for(port: openvino.ConstOutput, position: int, inputs: dict[str, Value]) -> Value:
    """An input that passes straight to an output can lose its name to that output."""
    names = [name for name in inputs if name in port.get_names()]
    return inputs[names[0]] if names else list(inputs.values())[position]


def _to_tensor(value: "Value | Packed") -> openvino.Tensor:
    if not isinstance(value, np.ndarray | Packed):
        raise NotImplementedError(f"OpenVINO takes no {kind_of(value)} as an input")
    type_ = value.type if isinstance(value, Packed) else element_type(value)
    if type_.name not in _THEIRS:
        raise NotImplementedError(f"OpenVINO has no element type {type_}")
    tensor = openvino.Tensor(_THEIRS[type_.name], list(value.shape))
    if type_ is STRING and isinstance(value, np.ndarray):
        tensor.bytes_data = [string_bytes(element) for element in value.flat]
    elif data := value.data if isinstance(value, Packed) else to_raw(value):
        _bytes_of(tensor)[:] = np.frombuffer(data, np.uint8)
    return tensor


def _from_tensor(tensor: openvino.Tensor) -> Any:
    type_, shape = _OURS[tensor.element_type.get_type_name()], list(tensor.shape)
    if type_ is STRING:
        return from_strings(tensor.bytes_data.flat if tensor.size else (), shape)
    data = _bytes_of(tensor).tobytes() if tensor.size else b""
    return from_raw(data, type_, shape) if type_.in_numpy else Packed(type_, shape, data)


def _bytes_of(tensor: openvino.Tensor) -> Array:
    return np.asarray(tensor.data).reshape(-1).view(np.uint8)
