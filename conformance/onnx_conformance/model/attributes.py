"""Attributes as the Python values that a definition receives."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from onnx import AttributeProto, SparseTensorProto, helper

from onnx_conformance.values import Array
from onnx_conformance.values.proto import tensor_from_proto, tensor_to_proto
from onnx_conformance.values.raw import string_text
from onnx_conformance.values.types import ElementType


def dense(sparse: SparseTensorProto) -> Array:
    values, indices = tensor_from_proto(sparse.values), tensor_from_proto(sparse.indices)
    tensor = np.full(tuple(sparse.dims), "" if values.dtype == object else 0, values.dtype)
    if indices.ndim == 1:
        tensor.reshape(-1)[indices] = values
    else:
        tensor[tuple(indices.T)] = values
    return tensor


_READERS: dict[int, Callable[[AttributeProto], object]] = {
    AttributeProto.FLOAT: lambda a: a.f,
    AttributeProto.INT: lambda a: a.i,
    AttributeProto.STRING: lambda a: string_text(a.s),
    AttributeProto.TENSOR: lambda a: tensor_from_proto(a.t),
    AttributeProto.GRAPH: lambda a: a.g,
    AttributeProto.SPARSE_TENSOR: lambda a: dense(a.sparse_tensor),
    AttributeProto.TYPE_PROTO: lambda a: a.tp,
    AttributeProto.FLOATS: lambda a: list(a.floats),
    AttributeProto.INTS: lambda a: list(a.ints),
    AttributeProto.STRINGS: lambda a: [string_text(s) for s in a.strings],
    AttributeProto.TENSORS: lambda a: [tensor_from_proto(t) for t in a.tensors],
}


def attribute_value(attribute: AttributeProto) -> Any:
    """A float keeps its stored float32 value, and a sparse tensor becomes dense."""
    if attribute.type not in _READERS:
        raise ValueError(f"attribute {attribute.name!r} has no type that an operator takes")
    return _READERS[attribute.type](attribute)


def make_attribute(name: str, value: Any, kind: int) -> AttributeProto:
    """The inverse of `attribute_value`. An element type stands for its code."""
    if isinstance(value, ElementType):
        value = value.code
    if kind == AttributeProto.TENSOR:
        value = tensor_to_proto(value)
    elif kind == AttributeProto.FLOAT:
        value = float(np.asarray(value).item())
    elif kind == AttributeProto.INT:
        value = int(np.asarray(value).item())
    elif kind == AttributeProto.FLOATS:
        value = np.asarray(value, dtype=np.float64).reshape(-1).tolist()
    elif kind == AttributeProto.INTS:
        value = np.asarray(value, dtype=np.int64).reshape(-1).tolist()
    return helper.make_attribute(name, value, attr_type=cast("AttributeProto.AttributeType", kind))
