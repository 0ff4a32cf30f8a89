"""Sums and dot products, bounded for every order of summation, fused or not."""

import math
from collections.abc import Callable

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, Radii, constant, rounded, with_radius
from onnx_conformance.arithmetic.combine import Axes, either
from onnx_conformance.arithmetic.context import current
from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType

Bilinear = Callable[[Array, Array], Array]

_FINEST_GRID = 2.0**-8  # operands on a finer grid are not examined for exactness


def sum_of_products(form: Bilinear, a: Ball, b: Ball, terms: int | Array, bias: Ball | None = None) -> Ball:
    """A bilinear `form` in which each output is a sum of `terms` products a·b, plus `bias` if given.

    `form` must add with plus signs only, because it is applied to magnitudes as well.
    """
    most = int(np.max(terms, initial=1))
    mid = (
        _whole_sum(form, a, b, most)
        if a.type.is_integer
        else current().numbers.bilinear(form, a.mid, b.mid, most)
    )
    if bias is not None:
        mid, terms = mid + bias.mid, terms + 1
    if a.type.is_integer:
        return rounded(mid, lambda: 0.0, a.type)
    return with_radius(Ball(mid, None, a.type), lambda: _sum_error(form, a, b, terms, bias))


def _whole_sum(form: Bilinear, a: Ball, b: Ball, terms: int) -> Array:
    """Python's integers are slow, and float64 is as exact while no sum can reach 2^53."""
    most = terms * float(a.abs_mid.max(initial=0)) * float(b.abs_mid.max(initial=0))
    if not 0 < most < 2**53 or np.any(a.approx % 1) or np.any(b.approx % 1):
        return form(a.mid, b.mid)
    return np.asarray(form(a.approx, b.approx)).astype(np.int64).astype(object)


def _sum_error(form: Bilinear, a: Ball, b: Ball, terms: int | Array, bias: Ball | None) -> Array:
    """Zero where every operand lies on a grid so coarse that no partial sum, in any order, needs rounding."""
    type_, most = a.type, int(np.max(terms, initial=1))

    def summed(x: Array, y: Array) -> Array:
        return np.asarray(current().numbers.bilinear(form, x, y, most), dtype=np.float64)

    size = summed(a.magnitude, b.magnitude) + (0.0 if bias is None else bias.magnitude)
    spread: Radii = 0.0 if bias is None else bias.radius
    if not b.is_exact:
        spread = spread + summed(a.abs_mid, b.radius)
    if not a.is_exact:
        spread = spread + summed(a.radius, b.magnitude)
    radius = spread + growth_factor(terms, type_) * size + 2 * terms * type_.smallest_normal
    grid = _grid(a) and _grid(a) * _grid(b)
    if grid and bias is not None:
        grid = min(grid, _grid(bias))
    if grid >= type_.smallest_normal:
        radius = np.where(size <= grid * 2.0**type_.precision, 0.0, radius)
    return np.where(size > type_.max, np.inf, radius)


def in_fixed_order(form: Callable[..., Array], *sizes: Array) -> Array:
    """A form of float64 magnitudes or radii. Under MPFR it gives the same bits on every machine."""
    return np.asarray(form(*map(current().numbers.summable, sizes)), dtype=np.float64)


def growth_factor(terms: int | Array, type_: ElementType) -> Array:
    """γ = 2Ku/(1 - 2Ku), where the 2 allows an accumulator that truncates; infinite from 2Ku = 1/2."""
    worst = 2 * np.asarray(terms, dtype=np.float64) * type_.unit_roundoff
    gamma = np.where(worst < 0.5, worst / (1 - worst), np.inf)
    if not current().statistical:
        return gamma
    return np.where(worst < 0.5, np.minimum(gamma, 4 * np.sqrt(terms) * type_.unit_roundoff), np.inf)


def matmul(a: Ball, b: Ball, bias: Ball | None = None) -> Ball:
    """NumPy's `matmul`, plus a bias that may be added at any point of the sum."""
    return sum_of_products(np.matmul, a, b, a.shape[-1], bias)


def sum_of_terms(form: Callable[[Array], Array], x: Ball, terms: int | Array) -> Ball:
    """A `form` in which each output is a plain sum of `terms` elements of x, such as `np.cumsum`."""
    return sum_of_products(lambda values, _: form(values), x, constant(1, x.type), terms)


def count(shape: tuple[int, ...], axis: Axes) -> int:
    """How many elements a reduction over `axis` takes in."""
    axes = range(len(shape)) if axis is None else (axis,) if isinstance(axis, int) else axis
    return math.prod(shape[a] for a in axes)


def total(x: Ball, axis: Axes = None, keepdims: bool = False) -> Ball:
    return sum_of_terms(lambda values: np.sum(values, axis, keepdims=keepdims), x, count(x.shape, axis))


def mean(x: Ball, axis: Axes = None, keepdims: bool = False) -> Ball:
    """The sum divided by the count, or the sum of the elements each so divided."""
    n = count(x.shape, axis)
    quotient = total(x, axis, keepdims) / n
    return quotient if x.type.is_integer or n == 0 else either(quotient, lambda: total(x / n, axis, keepdims))


def _grid(x: Ball) -> float:
    """The coarsest power of two that divides every element, or zero if there is none worth knowing."""
    if not x.is_exact:
        return 0.0
    for values in (x.abs_mid.flat[:8], x.abs_mid):  # a glance settles it for the weights of a real model
        multiples = values / _FINEST_GRID
        if np.any((multiples != np.rint(multiples)) | (multiples >= 2.0**62)):
            return 0.0
    bits = int(np.bitwise_or.reduce(np.asarray(multiples).astype(np.int64), axis=None))
    return (bits & -bits) * _FINEST_GRID if bits else 1.0
