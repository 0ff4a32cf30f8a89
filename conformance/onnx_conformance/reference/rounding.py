"""Rounding float64 to any floating-point type in one step. The casts of `ml_dtypes` round twice."""

from collections.abc import Callable

import numpy as np

from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32, FLOAT64, ElementType


def ulp(values: Array, type_: ElementType) -> Array:
    """The spacing of `type_` at each value: 2^(e-p+1), where 2^e <= max(|value|, η) < 2^(e+1)."""
    _, exponent = np.frexp(np.maximum(np.abs(values), type_.smallest_normal))
    return np.asarray(np.ldexp(1.0, exponent - type_.precision))


def to_precision(values: Array, type_: ElementType, direction: Callable[[Array], Array] = np.rint) -> Array:
    """Round to the type's precision as if its exponent had no upper limit. The result is still float64."""
    if type_ is FLOAT64:
        return values
    spacing = ulp(values, type_)
    return np.asarray(direction(values / spacing) * spacing)


def round_to(values: Array, type_: ElementType, direction: Callable[[Array], Array] = np.rint) -> Array:
    """Round float64 to a type, to nearest even unless `direction` is `np.floor` or `np.ceil`."""
    if type_ is FLOAT32 and direction is np.rint:
        return np.asarray(values, dtype=np.float32)
    return np.asarray(to_precision(values, type_, direction)).astype(type_.dtype)


def to_odd(nearest: Array, remainder: Array) -> Array:
    """The float64 that rounds to every narrower type as `nearest + remainder` itself would."""
    if not remainder.any():
        return nearest
    even = (np.asarray(nearest).view(np.uint64) & 1) == 0
    beyond = np.nextafter(nearest, np.copysign(np.inf, remainder))
    return np.where(even & (remainder != 0), beyond, nearest)


def is_subnormal(values: Array, type_: ElementType) -> Array:
    return np.asarray((values != 0) & (np.abs(values) < type_.smallest_normal))
