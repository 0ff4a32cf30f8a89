"""MPFR as the evaluator's number type. It rounds correctly, so every machine generates the same bytes."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

import gmpy2
import numpy as np

from onnx_conformance.arithmetic.numbers import Numbers, Reals
from onnx_conformance.values import Array

_BINARY: dict[str, Callable[[gmpy2.mpfr, gmpy2.mpfr], gmpy2.mpfr]] = {
    "divide": operator.truediv,
    "pow": operator.pow,
}
_TO_MPFR = np.frompyfunc(gmpy2.mpfr, 1, 1)


class Mpfr(Numbers):
    """Arrays of `mpfr` objects, at the precision of gmpy2's context."""

    dtype = np.dtype(object)
    provable_precision = 53

    @property
    def pi(self) -> gmpy2.mpfr:
        return gmpy2.const_pi()

    def lift(self, values: Reals) -> Array:
        return np.asarray(_TO_MPFR(np.asarray(values).astype(object)), dtype=object)

    def scalar(self, value: float | Fraction) -> gmpy2.mpfr:
        return gmpy2.mpfr(value)

    def remainder(self, numbers: Array, nearest: Array) -> Array:
        return np.where(np.isfinite(nearest), np.asarray(numbers - nearest, dtype=np.float64), 0.0)

    def function(self, name: str, *arguments: Reals) -> Array:
        each = np.frompyfunc(_BINARY.get(name) or getattr(gmpy2, name), len(arguments), 1)
        return np.asarray(each(*map(self.lift, arguments)), dtype=object)

    def summable(self, radii: Array) -> Array:
        return np.asarray(radii).astype(object)


@contextmanager
def mpfr(precision: int) -> Iterator[Mpfr]:
    with gmpy2.context(precision=precision):
        yield Mpfr()
