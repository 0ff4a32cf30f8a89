"""The broadcasting of the binary operators before operator set 7."""

from typing import TypeVar

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.values import Array

T = TypeVar("T", Array, Ball)


def aligned(b: T, rank: int, broadcast: int, axis: int | None) -> T:
    """B, shaped so that NumPy's rule matches it with the axes of A from `axis` on, or with the last ones."""
    if not broadcast or axis is None or b.size == 1:
        return b
    return b.reshape(b.shape + (1,) * (rank - axis - b.ndim))
