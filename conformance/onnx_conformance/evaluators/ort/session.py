"""ONNX Runtime's sessions. `run` passes the types that NumPy has; the narrow ones go as raw bytes."""

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime import InferenceSession, OrtValue, SparseTensor

from onnx_conformance.evaluators.ort import bridges
from onnx_conformance.evaluators.ort.providers import CPU, Providers
from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import Packed, byte_length, to_raw
from onnx_conformance.values.types import BY_CODE, BY_ONNX_NAME, STRING, ElementType, element_type

onnxruntime.disable_telemetry_events()

VERSION: str = onnxruntime.__version__
_MAKES_NARROW_TYPES = tuple(map(int, VERSION.split(".")[:2])) >= (1, 20)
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
FATAL, WARNING = 4, 2  # severities of the log


class Sessions:
    """Opens sessions with one set of providers and options.

    `attributes` are those of `SessionOptions`, and `entries` go to its `add_session_config_entry`.
    """

    def __init__(
        self,
        providers: Sequence[str] | Providers,
        level: object,
        attributes: Mapping[str, object] | None = None,
        entries: Mapping[str, str] | None = None,
    ) -> None:
        self._providers = providers if isinstance(providers, Providers) else Providers(providers)
        self._options = onnxruntime.SessionOptions()
        usual = {"graph_optimization_level": level, "intra_op_num_threads": 1, "log_severity_level": FATAL}
        for name, value in {**usual, **(attributes or {})}.items():
            setattr(self._options, name, value)
        onnxruntime.set_default_logger_severity(self._options.log_severity_level)
        alone = {} if CPU in self._providers.names else {"session.disable_cpu_ep_fallback": "1"}
        for key, text in {**(entries or {}), **alone}.items():
            self._options.add_session_config_entry(key, text)
        self._providers.attach(self._options)

    def open(self, source: bytes | Path) -> InferenceSession:
        return self._providers.open(source, self._options)

    def load(self, source: bytes | Path) -> Callable[[dict[str, Value]], list[Value]]:
        """A function from named inputs to the graph outputs."""
        session = self.open(source)
        leaves = [_leaf_type(output.type) for output in session.get_outputs()]
        if not all(leaf.in_numpy for leaf in leaves):
            return lambda inputs: _run_on_ort_values(session, inputs)
        return lambda inputs: list(map(_from_python, session.run(None, _feeds(session, inputs)), leaves))


@cache
def _leaf_type(notation: str) -> ElementType:
    """The element type at the heart of a type such as `seq(map(int64,tensor(float)))`."""
    return BY_ONNX_NAME[notation.rstrip(")").rpartition("(")[2].rpartition(",")[2].strip().lower()]


def _input_type(session: InferenceSession, name: str) -> ElementType:
    entries = [*session.get_inputs(), *session.get_overridable_initializers()]
    return next(_leaf_type(entry.type) for entry in entries if entry.name == name)


def _feeds(session: InferenceSession, inputs: dict[str, Value]) -> dict[str, object]:
    def feed(name: str, value: "Value | Packed") -> object:
        if isinstance(value, Packed):
            return _to_ort_value(value, value.type)
        if isinstance(value, list) and not (leaf := _input_type(session, name)).in_numpy:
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
    if isinstance(value, Packed) and (_MAKES_NARROW_TYPES or value.type.in_numpy):
        type_ = value.type.code if _MAKES_NARROW_TYPES else value.type.dtype.type
        ort_value = OrtValue.ortvalue_from_shape_and_type(list(value.shape), type_)
        if value.data:
            ctypes.memmove(ort_value.data_ptr(), value.data, len(value.data))
        return ort_value
    if isinstance(value, list):
        return bridges.sequence_of([_to_ort_value(item, leaf) for item in value], leaf)
    return bridges.constant(value)


def _from_ort_value(ort_value: OrtValue) -> Any:
    if not ort_value.has_value():
        return None
    if ort_value.is_tensor():
        return _from_ort_tensor(ort_value)
    return [_from_ort_tensor(item) for item in bridges.items_of(ort_value, _leaf_type(ort_value.data_type()))]


def _from_ort_tensor(ort_value: OrtValue) -> Array | Packed:
    type_, shape = BY_CODE[ort_value.element_type()], ort_value.shape()
    if type_.in_numpy:
        return np.array(ort_value.numpy())
    length = byte_length(type_, math.prod(shape))
    return Packed(type_, shape, ctypes.string_at(ort_value.data_ptr(), length) if length else b"")
