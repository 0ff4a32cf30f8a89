"""Interpolation between the elements of a tensor, at coordinates that are themselves balls."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.ball import Ball, Term, constant, zeros
from onnx_conformance.arithmetic.combine import stack, where
from onnx_conformance.arithmetic.context import no_bound
from onnx_conformance.arithmetic.enclosures import Tensor
from onnx_conformance.arithmetic.sums import sum_of_products
from onnx_conformance.operators.shared.components import by_component
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32, ElementType

# Coordinates and weights may be computed in this type, whatever the type of the data.
COORDINATE = FLOAT32


@dataclass(frozen=True)
class Weighting:
    """An element's weight by its distance: zero from `support` on, and nowhere steeper than `slope`."""

    weight: Callable[[Ball], Ball]
    support: int
    slope: float


LINEAR = Weighting(lambda distance: 1 - distance, 1, 1.0)


def cubic(a: float) -> Weighting:
    """The cubic convolution kernel of Keys, with coefficient a."""

    def weight(d: Ball) -> Ball:
        k = d.term(a)
        near = ((k + 2) * d - (k + 3)) * d * d + 1
        far = ((k * d - k * 5) * d + k * 8) * d - k * 4
        return where(d.approx <= 1, near, far)

    return Weighting(weight, 2, 1.5 + abs(a))


@dataclass(frozen=True)
class Taps:
    """The indices around each coordinate, in range or not, and their weights, along a last axis."""

    index: Array
    weight: Ball
    terms: int

    def inside(self, size: int) -> Array:
        return np.asarray((self.index >= 0) & (self.index < size))

    def clamped(self, size: int) -> "Taps":
        """With the elements at the edges repeated outward."""
        return Taps(np.clip(self.index, 0, size - 1), self.weight, self.terms)

    def zero_outside(self, size: int) -> "Taps":
        return Taps(self.index, where(self.inside(size), self.weight, 0), self.terms).clamped(size)


def coordinates(values: Array | Sequence[float] | float) -> Ball:
    return constant(values, COORDINATE)


def taps(at: Ball, filter_: Weighting = LINEAR, narrowing: Term = 1) -> Taps:
    """Every index that can have weight anywhere in the ball `at`. Distances count `narrowing` times."""
    if not np.isfinite(at.approx).all():
        raise ValueError("a sampling position is not finite")
    factor = at.term(narrowing)
    support = filter_.support / float(factor.approx)
    no_bound("a sampling position is uncertain by more than a pixel", at.radius > 1)
    reach = support + np.minimum(at.radius, 1)
    first, last = np.floor(at.approx - reach) + 1, np.ceil(at.approx + reach) - 1
    index = first.astype(np.int64)[..., None] + np.arange(int(np.max(last - first, initial=0)) + 1)
    distance = abs(at[..., None] - coordinates(index)) * factor
    # The polynomial is rounded at the true distance, and the slope accounts for the distance's own error.
    weight = filter_.weight(Ball(distance.mid, None, COORDINATE))
    weight = where(distance.approx < filter_.support, weight, 0)
    reachable = distance.approx - distance.radius < filter_.support
    return Taps(index, weight.widened(reachable * filter_.slope * distance.radius), math.ceil(2 * support))


def weights_in(weight: Ball, type_: ElementType) -> Ball:
    """Weights beside data of a type. a + t·(b - a) errs by u·|a| even where the weight of a is small."""
    counts = (weight.approx != 0) | (weight.radius > 0)
    return weight.to(type_).widened(counts * 2 * type_.unit_roundoff)


def weighted_sum(values: Ball, weight: Ball, terms: int) -> Ball:
    """The sum of the products along the last axis."""
    return sum_of_products(lambda v, w: np.sum(v * w, axis=-1), values, weight, terms)


def sample(x: Ball, around: Sequence[Taps], *, exactly: bool = False) -> Ball:
    """Interpolate x (N, C, D1, ..., Dn) at P points of each image, given as taps (N, P, T) on each axis.

    The result is (N, C, P). `exactly` is for data and weights on grids so coarse that nothing rounds.
    """
    batch, channels, *sizes = x.shape
    if not x.size:
        return zeros((batch, channels, around[0].index.shape[1]), x.type)
    flat = x.reshape(batch, channels, math.prod(sizes))
    weights = [t.weight.to(x.type) if exactly else weights_in(t.weight, x.type) for t in around]
    indices, products = [], []
    for corner in itertools.product(*(range(t.index.shape[-1]) for t in around)):
        position = [t.index[..., k] for t, k in zip(around, corner, strict=True)]
        indices.append(np.ravel_multi_index(position, sizes))
        products.append(reduce(Ball.__mul__, (w[..., k] for w, k in zip(weights, corner, strict=True))))
    index = np.stack(indices, -1)[:, None]
    values = flat.map(lambda array: np.take_along_axis(array[..., None], index, axis=2))
    return weighted_sum(values, stack(products, -1)[:, None], math.prod(t.terms for t in around))


def interpolated(function: Callable[[Ball, bool], Ball], x: Tensor) -> Ball | Array:
    """`function(x, exactly)` for any numeric type. Integers are interpolated as floats and then truncated."""

    def in_floats(values: Ball) -> Ball:
        if values.type.is_float:
            return function(values, False)
        result = function(values.to(FLOAT32), True)
        no_bound("rounding decides an interpolated integer", not result.is_exact)
        return Ball(real.numbers(result.mid), None, values.type)

    return by_component(in_floats, x)
