"""The number type under every operator: float64 here, MPFR when vectors are generated."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from onnx_conformance.values import Array

_ERF = np.frompyfunc(math.erf, 1, 1)
_NUMPY_NAMES = {name: f"arc{name[1:]}" for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")}


class Numbers:
    """Arrays of float64. They are quick, and far finer than any bound of a narrower type."""

    dtype: np.dtype[Any] = np.dtype(np.float64)
    # The widest precision in which "this result needed no rounding" can be told from the number itself.
    provable_precision = 24

    @property
    def pi(self) -> Any:
        return math.pi

    def lift(self, values: Any) -> Array:
        """Floats, integers or fractions as an array of this number type."""
        return np.asarray(values, dtype=np.float64)

    def scalar(self, value: int | float | Fraction) -> Any:
        return float(value)

    def remainder(self, numbers: Array, nearest: Array) -> Array:
        """What each number exceeds its nearest float64 by, as float64."""
        return np.zeros_like(nearest)

    def function(self, name: str, *arguments: Array) -> Array:
        """An elementary function under its name in C: `exp`, `log1p`, `asinh`, `erf`, `pow`."""
        lifted = [self.lift(argument) for argument in arguments]
        if name == "erf":
            return self.lift(_ERF(*lifted))
        return np.asarray(getattr(np, _NUMPY_NAMES.get(name, name))(*lifted))

    def summable(self, radii: Array) -> Array:
        """Radii in the form in which they are summed. MPFR's form is summed in one order on every machine."""
        return radii


FLOAT64_NUMBERS = Numbers()
