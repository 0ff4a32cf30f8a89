"""Bounds for expected values that were computed in float64, and not over MPFR."""

import numpy as np

from onnx_conformance.arithmetic.enclosures import map_tensors
from onnx_conformance.judge.tolerances import Expected, Interval
from onnx_conformance.values import Array


def for_our_rounding(output: Expected) -> Expected:
    """In float64, our own result may be as far from the true one as theirs, so the bounds double."""
    if not isinstance(bounds := output.tolerance, Interval):
        return output

    def doubled(value: Array, end: Array) -> Array:
        if value.dtype not in (np.float64, np.complex128):
            return end
        return np.where(np.isfinite(end - value), end + (end - value), end)

    ends = (map_tensors(doubled, output.value, end) for end in (bounds.lower, bounds.upper))
    return Expected(output.value, Interval(*ends))
