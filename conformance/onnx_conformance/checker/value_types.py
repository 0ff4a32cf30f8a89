"""Compare and merge `TypeProto`s. No function here changes its arguments."""

from copy import deepcopy
from typing import Literal

from onnx import TypeProto

from onnx_conformance.model.notation import known_extents, notation, tensor_part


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
    result = deepcopy(first)
    tensor = tensor_part(result)
    assert tensor is not None
    for dim, extent in zip(tensor.shape.dim, theirs, strict=True):
        if extent is not None:
            dim.dim_value = extent
    return result


def without_shapes(type_: TypeProto) -> TypeProto:
    result = deepcopy(type_)
    if (tensor := tensor_part(result)) is not None:
        tensor.ClearField("shape")
    return result
