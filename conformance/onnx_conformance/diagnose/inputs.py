"""Inputs for a model: from an .npz file, from a data set in upstream's layout, or drawn from a seed."""

import math
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from onnx import ModelProto, TypeProto, ValueInfoProto

from onnx_conformance.corpus.upstream_values import read_values
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.interface import Signature, as_array
from onnx_conformance.model.interface import fed_inputs
from onnx_conformance.runner.processes import machine_bytes
from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import from_strings
from onnx_conformance.values.types import BY_CODE

_BYTES_PER_ELEMENT = 32  # of a drawn input: in float64, in its type, in a request and in the worker
_DATA_SET = re.compile(r"test_data_set_?([0-9]+)")


def read_inputs(model: ModelProto, path: Path) -> list[dict[str, Value]]:
    """The data sets of a case's folder in their order, or the one that the path is."""
    inner = path.iterdir() if path.is_dir() else ()
    numbered = sorted((int(match[1]), p) for p in inner if (match := _DATA_SET.fullmatch(p.name)))
    return [_read_set(model, folder) for _, folder in numbered] or [_read_set(model, path)]


def _read_set(model: ModelProto, path: Path) -> dict[str, Value]:
    signature = Signature(model)
    if path.is_dir():
        try:
            values = read_values(str(path / "input"), fed_inputs(model))
        except InputError as error:
            raise InputError(f"{error}. {signature}") from None
        feeds = dict(zip(signature.required, values, strict=True))
    else:
        feeds = {name: _typed(v, signature.declared.get(name)) for name, v in _read_npz(path).items()}
    try:
        signature.check(feeds)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return feeds


def draw_inputs(model: ModelProto, seed: int, extents: Mapping[str, int]) -> dict[str, Value]:
    """Standard normal floats, and 0 or 1 for the rest, which suits masks and most indices.

    An open dimension has the extent given for its name, or for `INPUT:AXIS`, and otherwise 1.
    """
    open_dimensions = free_dimensions(model)
    for name in extents.keys() - set(open_dimensions):
        known = ", ".join(open_dimensions) or "none"
        raise InputError(
            f"no input has the dimension {name!r}; the open ones are: {known}. {Signature(model)}"
        )
    random = np.random.default_rng(seed)
    feeds: dict[str, Value] = {}
    for declared in fed_inputs(model):
        tensor = declared.type.tensor_type
        type_ = BY_CODE.get(tensor.elem_type)
        if type_ is None or type_.kind == "string" or not tensor.HasField("shape"):
            raise InputError(f"cannot make up input {declared.name!r}; give --inputs. {Signature(model)}")
        shape = [d if isinstance(d, int) else extents.get(d, 1) for d in _dimensions(declared)]
        too_large = f"input {declared.name!r} would have the shape {shape}, which is too large"
        if math.prod(shape) * _BYTES_PER_ELEMENT > machine_bytes():
            raise InputError(too_large)
        try:
            drawn: Array = random.standard_normal(shape) if type_.is_float else random.integers(0, 2, shape)
            feeds[declared.name] = np.asarray(drawn).astype(type_.dtype)
        except (MemoryError, ValueError) as error:
            raise InputError(f"{too_large}: {error}") from None
    return feeds


def free_dimensions(model: ModelProto) -> list[str]:
    names = (d for declared in fed_inputs(model) for d in _dimensions(declared) if isinstance(d, str))
    return list(dict.fromkeys(names))


def _dimensions(declared: ValueInfoProto) -> list[int | str]:
    return [
        d.dim_value
        if d.HasField("dim_value") and d.dim_value >= 0
        else d.dim_param or f"{declared.name}:{axis}"
        for axis, d in enumerate(declared.type.tensor_type.shape.dim)
    ]


def _read_npz(path: Path) -> dict[str, Value]:
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is not an .npz file, as numpy.savez(FILE, name=array) writes")
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                return {name: _tensor(archive[name]) for name in archive.files}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:  # from zipfile, a decompressor, or the parser of an array's header
        raise InputError(f"cannot read {path}: {error}") from None


def _typed(value: Value, declared: TypeProto | None) -> Value:
    """NumPy saves a type that it does not know, such as bfloat16, as so many bytes without a name."""
    type_ = BY_CODE.get(declared.tensor_type.elem_type) if declared else None
    if type_ and not type_.in_numpy and isinstance(value, np.ndarray):
        return value.view(type_.dtype) if value.dtype == np.dtype((np.void, type_.dtype.itemsize)) else value
    return value


def _tensor(stored: Array) -> Value:
    is_bytes = isinstance(stored, np.ndarray) and stored.dtype.kind == "S"
    tensor: Value = from_strings(stored.flat, stored.shape) if is_bytes else as_array(stored)
    return tensor
