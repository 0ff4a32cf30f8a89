"""Compare, merge and print `TypeProto`s. No function here changes its arguments."""

from typing import Any, Literal

from onnx import TypeProto

from onnx_conformance.checker.findings import quoted
from onnx_conformance.values.types import BY_CODE

_INNER = {"sequence_type": "elem_type", "optional_type": "elem_type", "map_type": "value_type"}
_WORDS = {"sequence_type": "seq", "optional_type": "optional"}
_TENSORS = ("tensor_type", "sparse_tensor_type")


def inner_type(type_: TypeProto) -> TypeProto | None:
    """What a sequence, optional or map holds."""
    kind = type_.WhichOneof("value") or ""
    return getattr(getattr(type_, kind), _INNER[kind]) if kind in _INNER else None


def tensor_part(type_: TypeProto) -> Any:
    """The tensor or sparse tensor type at the bottom of a type, or None."""
    while (inner := inner_type(type_)) is not None:
        type_ = inner
    kind = type_.WhichOneof("value") or ""
    return getattr(type_, kind) if kind in _TENSORS else None


def notation(type_: TypeProto) -> str:
    """The type as operator definitions write it, such as `seq(tensor(float))`; `?` marks a gap."""
    kind = type_.WhichOneof("value") or ""
    if kind in _TENSORS:
        return f"{kind.removesuffix('_type')}({_element_name(getattr(type_, kind).elem_type)})"
    if kind == "map_type":
        return f"map({_element_name(type_.map_type.key_type)},{notation(type_.map_type.value_type)})"
    if kind in _WORDS:
        return f"{_WORDS[kind]}({notation(getattr(type_, kind).elem_type)})"
    return f"opaque({quoted(type_.opaque_type.domain)},{quoted(type_.opaque_type.name)})" if kind else "?"


def describe(type_: TypeProto) -> str:
    """The notation, followed by the shape if there is one."""
    extents = known_extents(type_)
    if extents is None:
        return notation(type_)
    shown = ["?" if extent is None else str(extent) for extent in extents[:16]] + ["..."] * (
        len(extents) > 16
    )
    return f"{notation(type_)}[{', '.join(shown)}]"


def known_extents(type_: TypeProto) -> list[int | None] | None:
    """The shape of the tensor in a type, with None for an unknown extent or rank."""
    tensor = tensor_part(type_)
    if tensor is None or not tensor.HasField("shape"):
        return None
    return [dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim]


def conflict(first: TypeProto, second: TypeProto) -> Literal["type", "shape"] | None:
    """How two complete types contradict each other, if they do. What is unknown contradicts nothing."""
    if notation(first) != notation(second):
        return "type"
    ours, theirs = known_extents(first), known_extents(second)
    if ours is None or theirs is None:
        return None
    clash = any(None not in pair and pair[0] != pair[1] for pair in zip(ours, theirs, strict=False))
    return "shape" if clash or len(ours) != len(theirs) else None


def merged(first: TypeProto, second: TypeProto) -> TypeProto:
    """All that two types without a conflict say."""
    ours, theirs = known_extents(first), known_extents(second)
    if theirs is None or ours == theirs:
        return first
    if ours is None:
        return second
    result = copied(first)
    for dim, extent in zip(tensor_part(result).shape.dim, theirs, strict=True):
        if extent is not None:
            dim.dim_value = extent
    return result


def without_shapes(type_: TypeProto) -> TypeProto:
    result = copied(type_)
    if (tensor := tensor_part(result)) is not None:
        tensor.ClearField("shape")
    return result


def copied(type_: TypeProto) -> TypeProto:
    result = TypeProto()
    result.CopyFrom(type_)
    return result


def _element_name(code: int) -> str:
    return BY_CODE[code].onnx_name if code in BY_CODE else "?"
