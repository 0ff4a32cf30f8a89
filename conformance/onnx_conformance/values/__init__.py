"""Element types and values. Only `values.proto` imports `onnx`, so a worker can do without it."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]

# A tensor is an array of its element type's dtype (strings: `str` objects), a sequence a list, a map a dict
# of rank-0 tensors and an absent optional None. An optional that is present is its content.
Value: TypeAlias = "Array | list[Value] | dict[int | str, Value] | None"


def kind_of(value: object) -> str:
    """Name the kind of a value, for messages."""
    if value is None:
        return "absent optional"
    kinds = {np.ndarray: "tensor", list: "sequence", dict: "map"}
    return next((name for cls, name in kinds.items() if isinstance(value, cls)), type(value).__name__)


def tensors_in(value: Value) -> list[Array]:
    """Every tensor inside a value, in order."""
    if isinstance(value, np.ndarray):
        return [value]
    members = value.values() if isinstance(value, dict) else value or ()
    return [tensor for member in members for tensor in tensors_in(member)]
