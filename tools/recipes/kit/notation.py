"""Types of values, in ONNX's messages and in the notation of operator definitions."""

import re
from collections.abc import Sequence

import numpy as np
from onnx import TypeProto, helper

from onnx_conformance.values import Value, tensors_in
from onnx_conformance.values.types import BY_ONNX_NAME, element_type

Dimensions = Sequence[int | str | None]


def notation_of(value: Value) -> str | None:
    """The type that a value shows; None for an empty container or an absent optional."""
    if isinstance(value, np.ndarray):
        return element_type(value).tensor_type
    if not value:
        return None
    if isinstance(value, dict):
        key, member = next(iter(value.items()))
        return f"map({'string' if isinstance(key, str) else 'int64'}, {element_type(member).onnx_name})"
    inner = notation_of(value[0])
    return inner and f"seq({inner})"


def declared_type(value: Value, text: str | None = None, dimensions: Dimensions | None = None) -> TypeProto:
    """The type to declare for a value, with as much of a shape as its tensors share."""
    text = text or notation_of(value)
    if text is None:
        raise ValueError("an empty or absent value does not show its type: use Typed")
    if dimensions is None:
        dimensions = shared_shape([t.shape for t in tensors_in(value)])
    return _parse(text, dimensions)


def shared_shape(shapes: Sequence[Sequence[int]]) -> list[int | None] | None:
    if len({len(shape) for shape in shapes}) != 1:
        return None
    return [extents[0] if len(set(extents)) == 1 else None for extents in zip(*shapes, strict=True)]


def _parse(text: str, dimensions: Dimensions | None) -> TypeProto:
    match = re.fullmatch(r"(\w+)\((.*)\)", text)
    if match is None:
        raise ValueError(f"{text!r} is no type")
    kind, inner = match.groups()
    if kind == "tensor":
        return helper.make_tensor_type_proto(BY_ONNX_NAME[inner].code, dimensions)
    if kind == "map":
        key, value = (BY_ONNX_NAME[name.strip()].code for name in inner.split(","))
        return helper.make_map_type_proto(key, helper.make_tensor_type_proto(value, []))
    wrap = helper.make_sequence_type_proto if kind == "seq" else helper.make_optional_type_proto
    return wrap(_parse(inner, dimensions))
