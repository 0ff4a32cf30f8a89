"""float64 that gives the same bits on every machine, for tensors that are too large for MPFR."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from onnx_conformance.arithmetic.mpfr import mpfr
from onnx_conformance.arithmetic.numbers import Numbers, Reals
from onnx_conformance.values import Array

_BITS = 53
_EXACTLY_ROUNDED = ("divide", "sqrt")  # by IEEE 754 itself


class Reproducible(Numbers):
    """Neither the platform's mathematics library nor the order in which BLAS adds can show in a result."""

    def function(self, name: str, *arguments: Reals) -> Array:
        """MPFR rounds correctly. It is asked once for each distinct argument."""
        if name in _EXACTLY_ROUNDED:
            return super().function(name, *arguments)
        operands = np.broadcast_arrays(*map(self.lift, arguments))
        rows = np.stack([operand.reshape(-1) for operand in operands], axis=1)
        keys = rows.view(np.int64 if len(operands) == 1 else "V16").reshape(-1)
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        with mpfr(_BITS) as numbers:
            distinct = numbers.function(name, *rows[first].T).astype(np.float64)
        return np.asarray(distinct[inverse]).reshape(operands[0].shape)

    def summable(self, radii: Array) -> Array:
        return np.asarray(radii).astype(object)

    def bilinear(self, form: Callable[[Array, Array], Array], x: Array, y: Array, terms: int) -> Array:
        """Each operand is cut into slices so short that the form of any two is exact, in any order."""
        if x.dtype == object or y.dtype == object:
            return form(x, y)
        bits = (_BITS - terms.bit_length()) // 2
        right = list(_slices(y, bits))
        total = np.asarray(sum(form(a, b) for a in _slices(x, bits) for b in right))
        if np.isfinite(x).all() and np.isfinite(y).all():
            return total
        plain = form(x, y)
        return np.where(np.isfinite(plain), total, plain)


def _slices(values: Array, bits: int) -> Iterator[Array]:
    """Tensors that add up to the finite elements. Each holds multiples of one power of two, up to 2^bits."""
    rest = np.where(np.isfinite(values), values, 0.0)
    while True:
        unit = math.ldexp(1.0, max(math.frexp(float(np.max(np.abs(rest), initial=0.0)))[1] - bits, -1074))
        head = np.asarray(np.rint(rest / unit) * unit)
        yield head
        rest = rest - head
        if not rest.any():
            return


REPRODUCIBLE = Reproducible()
