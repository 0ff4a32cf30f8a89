"""The broadcasting of the binary operators before operator set 7."""

from typing import Any


def aligned(b: Any, rank: int, broadcast: int, axis: int | None) -> Any:
    """B, shaped so that NumPy's rule matches it with the axes of A from `axis` on, or with the last ones."""
    if not broadcast or axis is None or b.size == 1:
        return b
    return b.reshape(b.shape + (1,) * (rank - axis - b.ndim))
