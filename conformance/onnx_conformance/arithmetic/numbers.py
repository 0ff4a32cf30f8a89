"""The number type under every operator: float64 here, MPFR when vectors are generated."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.values import Array

Reals: TypeAlias = ArrayLike | Fraction  # one number, or an array of them

_ERF_STEPS = 4096  # table entries to the unit; four terms of the series then reach float64's precision
_ERF_REACH = 6  # from here on, erf rounds to 1
_BLOCK = 2**13  # elements whose temporaries stay in the processor's cache
_NUMPY_NAMES = {name: f"arc{name[1:]}" for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")}


class Numbers:
    """Arrays of float64. They are quick, and far finer than any bound of a narrower type."""

    dtype: np.dtype[np.generic] = np.dtype(np.float64)
    # The widest precision in which "this result needed no rounding" can be told from the number itself.
    provable_precision = 24

    @property
    def pi(self) -> float:
        return math.pi

    def lift(self, values: Reals) -> Array:
        """Floats, integers or fractions as an array of this number type."""
        return np.asarray(values, dtype=np.float64)

    def scalar(self, value: float | Fraction) -> float:
        """One number of this type, which takes part in arithmetic as a float does."""
        return float(value)

    def remainder(self, numbers: Array, nearest: Array) -> Array:
        """What each number exceeds its nearest float64 by, as float64."""
        return np.broadcast_to(0.0, np.shape(nearest))

    def function(self, name: str, *arguments: Reals) -> Array:
        """An elementary function under its name in C: `exp`, `log1p`, `asinh`, `erf`, `pow`."""
        lifted = [self.lift(argument) for argument in arguments]
        if name == "erf":
            return _erf(*lifted)
        return np.asarray(getattr(np, _NUMPY_NAMES.get(name, name))(*lifted))

    def summable(self, radii: Array) -> Array:
        """Radii in the form in which they are summed. MPFR's form is summed in one order on every machine."""
        return radii

    def bilinear(self, form: Callable[[Array, Array], Array], x: Array, y: Array, terms: int) -> Array:
        """A `form` in which each output is a sum of at most `terms` products."""
        return form(self.summable(x), self.summable(y))


FLOAT64_NUMBERS = Numbers()


@cache
def _erf_table() -> tuple[Array, Array]:
    """erf and its derivative at each step."""
    points = np.arange(_ERF_REACH * _ERF_STEPS + 1) / _ERF_STEPS
    return np.array([math.erf(point) for point in points]), 2 / math.sqrt(math.pi) * np.exp(-points * points)


def _erf(x: Array) -> Array:
    """Taylor's series about the nearest table entry. NumPy has no erf, and a loop over `math.erf` is slow."""
    values, slopes = _erf_table()
    flat, result = x.reshape(-1), np.empty(x.size)
    for start in range(0, x.size, _BLOCK):
        block = flat[start : start + _BLOCK]
        size = np.minimum(np.abs(block), _ERF_REACH)
        steps = np.rint(np.fmin(size, _ERF_REACH) * _ERF_STEPS)  # a NaN lives on in `size` alone
        entry, at = steps.astype(np.intp), steps / _ERF_STEPS
        d, square = size - at, at * at
        series = d * (1 - d * (at - d * ((2 * square - 1) / 3 + d * at * (0.5 - square / 3))))
        result[start : start + _BLOCK] = np.copysign(values[entry] + slopes[entry] * series, block)
    return result.reshape(x.shape)
