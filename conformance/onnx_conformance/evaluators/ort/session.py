"""ONNX Runtime's sessions. `run` passes the types that NumPy has; the narrow ones go as raw bytes."""

import ctypes
import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.

import numpy as np
import onnxruntime
from onnxruntime import InferenceSession, OrtValue, SparseTensor

from onnx_conformance.errors import InputError
from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import Packed, byte_length, to_raw
from onnx_conformance.values.types import BY_CODE, BY_ONNX_NAME, STRING, ElementType, element_type

VERSION: str = onnxruntime.__version__
NoKernel: type[Exception] = onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented
LEVELS = {
    "none": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
EXECUTORS = {
    "sequential": onnxruntime.ExecutionMode.ORT_SEQUENTIAL,
    "parallel": onnxruntime.ExecutionMode.ORT_PARALLEL,
}
_FATAL = 4


class Sessions:
    """Opens sessions with one set of providers and options."""

    def __init__(
        self,
        providers: Sequence[str],
        level: object,
        threads: int = 1,
        executor: object = EXECUTORS["sequential"],
    ) -> None:
        onnxruntime.disable_telemetry_events()
        onnxruntime.set_default_logger_severity(_FATAL)
        self._providers = list(providers)
        available = onnxruntime.get_available_providers()
        for provider in providers:
            if provider not in available:  # ONNX Runtime itself would fall back to the CPU, and say little.
                raise InputError(f"this ONNX Runtime has no {provider!r}, only {', '.join(available)}")
        self._options = onnxruntime.SessionOptions()
        self._options.graph_optimization_level = level
        self._options.intra_op_num_threads = threads
        self._options.execution_mode = executor
        self._options.log_severity_level = _FATAL
        if "CPUExecutionProvider" not in providers:
            self._options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def open(self, source: bytes | Path) -> InferenceSession:
        return onnxruntime.InferenceSession(source, self._options, self._providers, enable_fallback=False)

    def load(self, source: bytes | Path) -> Callable[[dict[str, Value]], list[Value]]:
        """A function from named inputs to the graph outputs."""
        session = self.open(source)
        leaves = [_leaf_type(output.type) for output in session.get_outputs()]
        if not all(map(in_numpy, leaves)):
            return lambda inputs: _run_on_ort_values(session, inputs)
        return lambda inputs: list(map(_from_python, session.run(None, _feeds(session, inputs)), leaves))


def in_numpy(type_: ElementType) -> bool:
    """Told by the name, since asking for the dtype of a narrow type would load ml_dtypes."""
    return not (0 < type_.bits < 8 or type_.name.startswith(("bfloat", "float8")))


@cache
def _leaf_type(notation: str) -> ElementType:
    """The element type at the heart of a type such as `seq(map(int64,tensor(float)))`."""
    return BY_ONNX_NAME[notation.rstrip(")").rpartition("(")[2].rpartition(",")[2].strip().lower()]


def _input_type(session: InferenceSession, name: str) -> ElementType:
    return next(_leaf_type(entry.type) for entry in session.get_inputs() if entry.name == name)


def _feeds(session: InferenceSession, inputs: dict[str, Value]) -> dict[str, object]:
    def feed(name: str, value: "Value | Packed") -> object:
        if isinstance(value, Packed):
            return _to_ort_value(value, value.type)
        if isinstance(value, list) and not in_numpy(leaf := _input_type(session, name)):
            return _to_ort_value(value, leaf)
        return _to_python(value)

    return {name: feed(name, value) for name, value in inputs.items()}


def _to_python(value: Value) -> object:
    if isinstance(value, dict):
        return {key: np.asarray(item).item() for key, item in value.items()}
    return [_to_python(item) for item in value] if isinstance(value, list) else value


def _from_python(result: Any, leaf: ElementType) -> Value:
    if isinstance(result, dict):
        return {key: np.array(item, leaf.dtype) for key, item in result.items()}
    if isinstance(result, list):
        return [_from_python(item, leaf) for item in result]
    return _dense(result) if hasattr(result, "dense_shape") else result


def _dense(sparse: SparseTensor) -> Array:
    """A Constant with a sparse value comes back in that form, though the model declares a tensor."""
    values = sparse.values()
    is_text = values.dtype.kind in "OU"
    dense = np.full(sparse.dense_shape(), "" if is_text else 0, object if is_text else values.dtype)
    if values.size:
        indices = sparse.get_coo_data().indices()
        flat = indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), dense.shape)
        dense.reshape(-1)[flat] = values
    return dense


def _run_on_ort_values(session: InferenceSession, inputs: dict[str, Value]) -> list[Value]:
    feeds = {
        name: _to_ort_value(value, _input_type(session, name))
        for name, value in inputs.items()
        if value is not None
    }
    return [_from_ort_value(result) for result in session.run_with_ort_values(None, feeds)]


def _to_ort_value(value: "Value | Packed", leaf: ElementType) -> OrtValue:
    if isinstance(value, np.ndarray) and leaf is not STRING:
        value = Packed(element_type(value), value.shape, to_raw(value))
    if isinstance(value, Packed):
        ort_value = OrtValue.ortvalue_from_shape_and_type(list(value.shape), value.type.code)
        if value.data:
            ctypes.memmove(ort_value.data_ptr(), value.data, len(value.data))
        return ort_value
    from onnx_conformance.evaluators.ort import bridges

    if isinstance(value, list):
        return bridges.sequence_of([_to_ort_value(item, leaf) for item in value], leaf)
    return bridges.constant(value)


def _from_ort_value(ort_value: OrtValue) -> Any:
    if not ort_value.has_value():
        return None
    if ort_value.is_tensor():
        return _from_ort_tensor(ort_value)
    from onnx_conformance.evaluators.ort import bridges

    return [_from_ort_tensor(item) for item in bridges.items_of(ort_value, _leaf_type(ort_value.data_type()))]


def _from_ort_tensor(ort_value: OrtValue) -> Array | Packed:
    type_, shape = BY_CODE[ort_value.element_type()], ort_value.shape()
    if in_numpy(type_):
        return np.array(ort_value.numpy())
    length = byte_length(type_, math.prod(shape))
    return Packed(type_, shape, ctypes.string_at(ort_value.data_ptr(), length) if length else b"")
