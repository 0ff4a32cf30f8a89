"""Types of values: as ONNX's messages, in the notation of operator definitions, and in words."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from onnx import TensorShapeProto, TypeProto, helper

from onnx_conformance.formats.escaping import one_line, quoted
from onnx_conformance.values import Value, tensors_in
from onnx_conformance.values.types import BY_CODE, BY_ONNX_NAME, ElementType, element_type

Dimensions: TypeAlias = Sequence[int | str | None]

_INNER = {"sequence_type": "elem_type", "optional_type": "elem_type", "map_type": "value_type"}
_WORDS = {"sequence_type": "seq", "optional_type": "optional"}
_TENSORS = ("tensor_type", "sparse_tensor_type")
_MOST_SHOWN = 16  # dimensions in a message


def inner_type(type_: TypeProto) -> TypeProto | None:
    """What a sequence, optional or map holds."""
    kind = type_.WhichOneof("value") or ""
    return getattr(getattr(type_, kind), _INNER[kind]) if kind in _INNER else None


def tensor_part(type_: TypeProto) -> TypeProto.Tensor | TypeProto.SparseTensor | None:
    """The tensor or sparse tensor type at the bottom of a type."""
    while (inner := inner_type(type_)) is not None:
        type_ = inner
    kind = type_.WhichOneof("value") or ""
    return getattr(type_, kind) if kind in _TENSORS else None


def known_extents(type_: TypeProto) -> list[int | None] | None:
    """The shape of the tensor in a type, with None for an unknown extent or rank."""
    tensor = tensor_part(type_)
    if tensor is None or not tensor.HasField("shape"):
        return None
    return [dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim]


def notation(type_: TypeProto) -> str:
    """The type as operator definitions write it, such as `seq(tensor(float))`; `?` marks a gap."""
    kind = type_.WhichOneof("value") or ""
    if kind in _TENSORS:
        return f"{kind.removesuffix('_type')}({_element_name(getattr(type_, kind).elem_type)})"
    if kind == "map_type":
        held = type_.map_type.value_type
        value = _element_name(held.tensor_type.elem_type) if held.HasField("tensor_type") else notation(held)
        return f"map({_element_name(type_.map_type.key_type)}, {value})"
    if kind in _WORDS:
        return f"{_WORDS[kind]}({notation(getattr(type_, kind).elem_type)})"
    return f"opaque({quoted(type_.opaque_type.domain)}, {quoted(type_.opaque_type.name)})" if kind else "?"


def known_notation(type_: TypeProto) -> str | None:
    """The notation, unless it has a gap."""
    return None if "?" in (text := notation(type_)) else text


def element_types_in(types: Iterable[TypeProto]) -> set[ElementType]:
    """The types of the elements and keys, at any depth."""
    words = re.findall(r"\w+", " ".join({notation(type_) for type_ in types}))
    return {BY_ONNX_NAME[word] for word in words if word in BY_ONNX_NAME}


def type_text(type_: TypeProto) -> str:
    """A type for a message, such as `float32[batch, 3, ?]`."""
    tensor, element = tensor_part(type_), BY_CODE.get(type_.tensor_type.elem_type)
    if tensor is None or not tensor.HasField("shape"):
        return f"{element} of any shape" if element else notation(type_) if type_.ByteSize() else "any type"
    return f"{element or notation(type_)}{shape_text(tensor.shape)}"


def shape_text(shape: TensorShapeProto) -> str:
    dims = shape.dim
    shown = [
        str(dim.dim_value) if dim.HasField("dim_value") else one_line(dim.dim_param, 80) or "?"
        for dim in dims[:_MOST_SHOWN]
    ]
    return f"[{', '.join(shown + ['...'] * (len(dims) > _MOST_SHOWN))}]"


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


def shared_shape(values: Iterable[Value]) -> list[int | None] | None:
    """As much of a shape as all the tensors in these values share."""
    shapes = [tensor.shape for value in values for tensor in tensors_in(value)]
    if len({len(shape) for shape in shapes}) != 1:
        return None
    return [extents[0] if len(set(extents)) == 1 else None for extents in zip(*shapes, strict=True)]


def parse_type(text: str, dimensions: Dimensions | None = None) -> TypeProto:
    """The inverse of `notation`. The tensor in the type gets these dimensions, unless it lies in a map."""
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
    return wrap(parse_type(inner, dimensions))


def _element_name(code: int) -> str:
    return BY_CODE[code].onnx_name if code in BY_CODE else "?"
