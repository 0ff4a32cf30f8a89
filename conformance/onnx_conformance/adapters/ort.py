"""ONNX Runtime. Its `run` passes the types that NumPy has; the narrow ones go as raw bytes in OrtValues."""

import ctypes
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.

import numpy as np
import onnxruntime

from onnx_conformance.adapters.base import Adapter, Model, Run, verdict_of
from onnx_conformance.errors import InputError
from onnx_conformance.runner.replies import Verdict
from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import byte_length, from_raw, to_raw
from onnx_conformance.values.types import (
    BY_CODE,
    BY_ONNX_NAME,
    ELEMENT_TYPES,
    STRING,
    ElementType,
    element_type,
)

_NARROW = frozenset(t.dtype for t in ELEMENT_TYPES if t.dtype.type.__module__ != "numpy")
_LEVELS = {
    "none": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
_FATAL = 4


class OnnxRuntime(Adapter):
    name = "onnxruntime"
    version = onnxruntime.__version__
    defaults: ClassVar[Mapping[str, str]] = {
        "providers": "CPUExecutionProvider",
        "optimization": "all",
        "threads": "1",
    }

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        onnxruntime.disable_telemetry_events()
        onnxruntime.set_default_logger_severity(_FATAL)
        self._providers = [provider.strip() for provider in self.settings["providers"].split(",")]
        available = onnxruntime.get_available_providers()
        for provider in self._providers:
            if provider not in available:  # ONNX Runtime itself would fall back to the CPU, and say little.
                raise InputError(f"this ONNX Runtime has no {provider!r}, only {', '.join(available)}")
        self._options = onnxruntime.SessionOptions()
        self._options.graph_optimization_level = self.choice("optimization", _LEVELS)
        self._options.intra_op_num_threads = self.count("threads")
        self._options.log_severity_level = _FATAL
        if "CPUExecutionProvider" not in self._providers:
            self._options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def load(self, model: Model) -> Run:
        session = self._session(model.source)
        leaves = [_leaf_type(output.type) for output in session.get_outputs()]
        if any(leaf.dtype in _NARROW for leaf in leaves):
            return lambda inputs: _run_on_ort_values(session, inputs)
        return lambda inputs: list(map(_from_python, session.run(None, _feeds(session, inputs)), leaves))

    def validate(self, model: Model) -> Verdict:
        return verdict_of(self._session, model)

    def _session(self, source: bytes | Path) -> Any:
        return onnxruntime.InferenceSession(source, self._options, self._providers, enable_fallback=False)


@cache
def _leaf_type(notation: str) -> ElementType:
    """The element type at the heart of a type such as `seq(map(int64,tensor(float)))`."""
    return BY_ONNX_NAME[notation.rstrip(")").rpartition("(")[2].rpartition(",")[2].strip().lower()]


def _input_type(session: Any, name: str) -> ElementType:
    return next(_leaf_type(entry.type) for entry in session.get_inputs() if entry.name == name)


def _feeds(session: Any, inputs: dict[str, Value]) -> dict[str, Any]:
    feeds: dict[str, Any] = dict(inputs)
    for name, value in inputs.items():
        if isinstance(value, np.ndarray):
            if value.dtype in _NARROW:
                feeds[name] = _to_ort_value(value, element_type(value))
        elif isinstance(value, list) and (type_ := _input_type(session, name)).dtype in _NARROW:
            feeds[name] = _to_ort_value(value, type_)
        else:
            feeds[name] = _to_python(value)
    return feeds


def _to_python(value: Value) -> Any:
    if isinstance(value, dict):
        return {key: np.asarray(item).item() for key, item in value.items()}
    return [_to_python(item) for item in value] if isinstance(value, list) else value


def _from_python(result: Any, leaf: ElementType) -> Value:
    if isinstance(result, dict):
        return {key: np.array(item, leaf.dtype) for key, item in result.items()}
    return [_from_python(item, leaf) for item in result] if isinstance(result, list) else result


def _run_on_ort_values(session: Any, inputs: dict[str, Value]) -> list[Value]:
    feeds = {
        name: _to_ort_value(value, _input_type(session, name))
        for name, value in inputs.items()
        if value is not None
    }
    return [_from_ort_value(result) for result in session.run_with_ort_values(None, feeds)]


def _to_ort_value(value: Value, leaf: ElementType) -> Any:
    if isinstance(value, np.ndarray) and leaf is not STRING:
        type_, data = element_type(value), to_raw(value)
        ort_value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(list(value.shape), type_.code)
        if data:
            ctypes.memmove(ort_value.data_ptr(), data, len(data))
        return ort_value
    from onnx_conformance.adapters import ort_bridges

    if isinstance(value, list):
        return ort_bridges.sequence_of([_to_ort_value(item, leaf) for item in value], leaf)
    return ort_bridges.constant(value)


def _from_ort_value(ort_value: Any) -> Value:
    if not ort_value.has_value():
        return None
    if ort_value.is_tensor():
        return _from_ort_tensor(ort_value)
    from onnx_conformance.adapters import ort_bridges

    return [
        _from_ort_tensor(item) for item in ort_bridges.items_of(ort_value, _leaf_type(ort_value.data_type()))
    ]


def _from_ort_tensor(ort_value: Any) -> Array:
    type_, shape = BY_CODE[ort_value.element_type()], ort_value.shape()
    if type_.dtype not in _NARROW:
        return np.array(ort_value.numpy())
    length = byte_length(type_, int(np.prod(shape)))
    return from_raw(ctypes.string_at(ort_value.data_ptr(), length) if length else b"", type_, shape)
