"""Sums and dot products, bounded for every order of summation, fused or not."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, constant, rounded, with_radius
from onnx_conformance.arithmetic.combine import Axes
from onnx_conformance.arithmetic.context import current
from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType

_FINEST_STEP = 2.0**-8  # operands on a finer grid are not examined for exactness


def contract(
    form: Callable[[Array, Array], Any], a: Ball, b: Ball, terms: int | Array, bias: Ball | None = None
) -> Ball:
    """A bilinear `form` in which each output is a sum of `terms` products a·b, plus `bias` if given.

    `form` must add with plus signs only, because it is applied to magnitudes as well. The sum is exact when
    every operand lies on a grid so coarse that no partial sum, in any order, needs rounding.
    """
    mid = form(a.mid, b.mid)
    if bias is not None:
        mid, terms = mid + bias.mid, terms + 1
    result, type_ = Ball(mid, None, a.type), a.type
    if result.rad is None or type_.is_integer:
        return rounded(result.mid, lambda: 0.0, type_)
    summable = current().numbers.summable

    def apply(x: Array, y: Array) -> Array:
        return np.asarray(form(summable(x), summable(y)), dtype=np.float64)

    size = apply(a.magnitude, b.magnitude) + (0.0 if bias is None else bias.magnitude)
    spread: Any = 0.0 if bias is None else bias.radius
    if not b.is_exact:
        spread = spread + apply(a.abs_mid, b.radius)
    if not a.is_exact:
        spread = spread + apply(a.radius, b.magnitude)
    radius = spread + growth(terms, type_) * size + 2 * terms * type_.smallest_normal
    step = _step(a) and _step(a) * _step(b)
    if step and bias is not None:
        step = min(step, _step(bias))
    if step >= type_.smallest_normal:
        radius = np.where(size <= step * 2.0**type_.precision, 0.0, radius)
    return with_radius(result, np.where(size > type_.max, np.inf, radius))


def growth(terms: int | Array, type_: ElementType) -> Array:
    """γ = 2Ku/(1 - 2Ku), where the 2 allows an accumulator that truncates; infinite from 2Ku = 1/2."""
    worst = 2 * np.asarray(terms, dtype=np.float64) * type_.unit_roundoff
    gamma = np.where(worst < 0.5, worst / (1 - worst), np.inf)
    if not current().statistical:
        return gamma
    return np.where(worst < 0.5, np.minimum(gamma, 4 * np.sqrt(terms) * type_.unit_roundoff), np.inf)


def matmul(a: Ball, b: Ball, bias: Ball | None = None) -> Ball:
    """NumPy's `matmul`, plus a bias that may be added at any point of the sum."""
    return contract(np.matmul, a, b, a.shape[-1], bias)


def linear(form: Callable[[Array], Any], x: Ball, terms: int | Array) -> Ball:
    """A `form` in which each output is a plain sum of `terms` elements of x, such as `np.cumsum`."""
    return contract(lambda values, _: form(values), x, constant(1, x.type), terms)


def count(shape: tuple[int, ...], axis: Axes) -> int:
    """How many elements a reduction over `axis` takes in."""
    axes = range(len(shape)) if axis is None else (axis,) if isinstance(axis, int) else axis
    return math.prod(shape[a] for a in axes)


def total(x: Ball, axis: Axes = None, keepdims: bool = False) -> Ball:
    return linear(lambda values: np.sum(values, axis, keepdims=keepdims), x, count(x.shape, axis))


def mean(x: Ball, axis: Axes = None, keepdims: bool = False) -> Ball:
    """The sum divided by the count, or the sum of the elements each so divided."""
    n = count(x.shape, axis)
    quotient = total(x, axis, keepdims) / n
    if quotient.rad is None or x.type.is_integer or n == 0:
        return quotient
    scaled_first = total(x / n, axis, keepdims)
    return Ball(quotient.mid, np.maximum(quotient.rad, np.asarray(scaled_first.rad)), x.type)


def _step(x: Ball) -> float:
    """The coarsest power of two that divides every element, or zero if there is none worth knowing."""
    if not x.is_exact:
        return 0.0
    for values in (x.abs_mid.flat[:8], x.abs_mid):  # a glance settles it for the weights of a real model
        multiples = values / _FINEST_STEP
        if np.any((multiples != np.rint(multiples)) | (multiples >= 2.0**62)):
            return 0.0
    bits = int(np.bitwise_or.reduce(np.asarray(multiples).astype(np.int64), axis=None))
    return (bits & -bits) * _FINEST_STEP if bits else 1.0
