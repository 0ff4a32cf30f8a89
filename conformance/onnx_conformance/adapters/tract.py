"""tract, through its Python package, which passes tensors of Booleans, integers and IEEE floats."""

import os
from collections.abc import Mapping
from importlib.metadata import version

import numpy as np
import tract

from onnx_conformance.adapters.base import Adapter, Model, Run
from onnx_conformance.values import Array, Value, kind_of
from onnx_conformance.values.types import element_type

_PASSED = {"bool", "float16", "float32", "float64"}
_PASSED |= {f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}


class Tract(Adapter):
    name = "tract"

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self.version = version("tract")
        os.environ["RUST_BACKTRACE"] = "0"  # A backtrace is slow to make, and buries the cause.
        self._onnx = tract.onnx()

    def load(self, model: Model) -> Run:
        loaded = self._onnx.load(model.path)
        names = [loaded.input_name(position) for position in range(loaded.input_count())]
        runnable = loaded.into_model().into_runnable()
        return lambda inputs: [_from_tensor(t) for t in runnable.run([_to_tensor(inputs[n]) for n in names])]


def _to_tensor(value: Value) -> tract.Tensor:
    """Its own conversion goes by the size of an element, and would take float8 for something else."""
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"tract takes no {kind_of(value)} as an input")
    if element_type(value).name not in _PASSED:
        raise NotImplementedError(f"tract's Python package takes no {element_type(value)} tensor")
    return tract.Tensor.from_numpy(value)


def _from_tensor(tensor: tract.Tensor) -> Array:
    try:
        tensor.datum_type()
    except tract.TractError as error:
        if "TDim" not in str(error):
            raise
        tensor = tensor.convert_to(tract.DatumType.I64)  # its own name for an int64 that may be a dimension
    return np.array(tensor.to_numpy())
