"""Joining balls and choosing among them, none of which rounds."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic.ball import Ball, Term
from onnx_conformance.values import Array

Axes = int | tuple[int, ...] | None


def join(move: Callable[..., Array], *balls: Ball) -> Ball:
    """Apply a function of several arrays that only moves elements. The type is that of the first ball."""
    radii = None if balls[0].rad is None else move(*(b.rad for b in balls))
    return Ball(move(*(b.mid for b in balls)), radii, balls[0].type)


def concatenate(balls: Sequence[Ball], axis: int = 0) -> Ball:
    return join(lambda *arrays: np.concatenate(arrays, axis), *balls)


def stack(balls: Sequence[Ball], axis: int = 0) -> Ball:
    return join(lambda *arrays: np.stack(arrays, axis), *balls)


def where(condition: ArrayLike, a: Ball, b: Term) -> Ball:
    return join(lambda x, y: np.asarray(np.where(condition, x, y)), a, a.term(b))


def either(formula: Ball, other: Callable[[], Ball]) -> Ball:
    """Two permitted formulas for one value. The other counts only for its radius, where that is larger."""
    if formula.rad is None:
        return formula
    return Ball(formula.mid, np.maximum(formula.rad, np.asarray(other().rad)), formula.type)


def maximum(a: Ball, b: Term) -> Ball:
    """The greater of two, or NaN if either is NaN."""
    return _extreme(a, a.term(b), np.greater_equal)


def minimum(a: Ball, b: Term) -> Ball:
    return _extreme(a, a.term(b), np.less_equal)


def clip(x: Ball, low: Term, high: Term) -> Ball:
    return minimum(maximum(x, low), high)


def greatest(x: Ball, axis: Axes = None, keepdims: bool = False) -> Ball:
    """The maximum along axes; minus infinity over no elements."""
    least: float = x.term(-np.inf if x.type.is_float else x.type.min).mid.item()
    mid = np.max(x.mid, axis, keepdims=keepdims, initial=least)
    if x.mid.dtype == object and x.type.is_float:  # objects are compared one by one, which loses a NaN
        mid = np.where(np.isnan(x.approx).any(axis, keepdims=keepdims), x.term(np.nan).mid, mid)
    return Ball(mid, np.max(x.radius, axis, keepdims=keepdims, initial=0.0), x.type)


def _extreme(a: Ball, b: Ball, prefer: Callable[[Array, Array], Array]) -> Ball:
    first = np.asarray(prefer(a.mid, b.mid), dtype=bool) | np.isnan(a.approx)
    return Ball(np.where(first, a.mid, b.mid), np.maximum(a.radius, b.radius), a.type)
