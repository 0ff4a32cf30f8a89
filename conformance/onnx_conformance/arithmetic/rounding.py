"""Rounding float64 to any floating-point type in one step. The casts of `ml_dtypes` round twice."""

from collections.abc import Callable

import numpy as np

from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32, FLOAT64, ElementType

_EXPONENT_BITS = 0x7FF << 52


def ulp(values: Array, type_: ElementType) -> Array:
    """The spacing of `type_` at each value: 2^(e-p+1), where 2^e <= max(|value|, η) < 2^(e+1)."""
    power = np.asarray(np.asarray(values, np.float64).view(np.int64) & _EXPONENT_BITS).view(np.float64)
    np.maximum(power, type_.smallest_normal, out=power)
    power[power == np.inf] = 0.5  # NaN and the infinities get a finite spacing, and so stay as they are
    return np.multiply(power, 2.0 ** (1 - type_.precision), out=power)


def stepped(values: Array, where: Array, direction: float) -> Array:
    """`np.nextafter` toward an infinity on the marked elements, but far quicker.

    No marked element may be NaN, or a zero or an infinity from which the step would leave its sign's range.
    """
    values = np.asarray(values)
    step = np.asarray(where).view(np.int8) * (1 - 2 * np.asarray(np.signbit(values)).view(np.int8))
    bits = values.view(f"i{values.itemsize}")
    return np.asarray(bits + step if direction > 0 else bits - step, bits.dtype).view(values.dtype)


def to_precision(values: Array, type_: ElementType, direction: Callable[[Array], Array] = np.rint) -> Array:
    """Round to the type's precision as if its exponent had no upper limit. The result is still float64."""
    if type_ is FLOAT64:
        return values
    spacing = ulp(values, type_)
    return np.asarray(direction(values / spacing) * spacing)


def round_to(values: Array, type_: ElementType, direction: Callable[[Array], Array] = np.rint) -> Array:
    """Round float64 to a type, to nearest even unless `direction` is another, such as `np.floor`."""
    if type_ is FLOAT32:
        nearest = np.asarray(values, dtype=np.float32)
        if direction is np.rint:
            return nearest
        if direction is np.ceil and not np.isinf(nearest).any():
            return stepped(nearest, nearest < values, np.inf)
        if direction is np.floor and not np.isinf(nearest).any():
            return stepped(nearest, nearest > values, -np.inf)
    return np.asarray(to_precision(values, type_, direction)).astype(type_.dtype)


def to_odd(nearest: Array, remainder: Array) -> Array:
    """The float64 that rounds to every narrower type as `nearest + remainder` itself would."""
    if not remainder.any():
        return nearest
    even = (np.asarray(nearest).view(np.uint64) & 1) == 0
    beyond = np.nextafter(nearest, np.copysign(np.inf, remainder))
    return np.where(even & (remainder != 0), beyond, nearest)
