"""Lists of integers, indices and zeros, for the operators that move data."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from onnx_conformance.values import Array

# A list that is an attribute in the older versions of an operator and an input in the newer.
Integers: TypeAlias = Array | Sequence[int]
Ints: TypeAlias = Sequence[int] | None  # an attribute that may be absent


def integers(values: Integers) -> list[int]:
    """Python's integers, on which no arithmetic overflows."""
    return [int(value) for value in np.asarray(values).reshape(-1)]


def sole(tensor: Array, name: str) -> Any:
    """The only element of a tensor, as a Python value."""
    if tensor.size != 1:
        raise ValueError(f"{name} must have one element, but its shape is {list(tensor.shape)}")
    return tensor.item()


def from_front(indices: Array, size: int) -> Array:
    """Indices into an axis of this size, of which the negative ones count from the back."""
    indices = indices.astype(np.int64)
    outside = (indices < -size) | (indices >= size)
    if outside.any():
        raise ValueError(f"index {indices[outside][0]} is outside an axis of size {size}")
    return np.where(indices < 0, indices + size, indices)


def zero_of(tensor: Array) -> Array:
    """0, false or the empty string, in the tensor's type."""
    return np.asarray("", dtype=object) if tensor.dtype == object else np.zeros((), tensor.dtype)
