"""Reductions over a set of axes, and running totals along one."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from onnx_conformance.arithmetic import functions, real
from onnx_conformance.arithmetic.ball import Ball, rounded, with_radius
from onnx_conformance.arithmetic.combine import greatest
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.rounding import to_precision
from onnx_conformance.arithmetic.sums import (
    count,
    growth_factor,
    in_fixed_order,
    mean,
    sum_of_products,
    sum_of_terms,
    total,
)
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.exponentials import exp_range, log_sum_exp
from onnx_conformance.operators.shared.integers import ask_about_digits
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32, FLOAT64, element_type

AxisSet: TypeAlias = tuple[int, ...]
GivenAxes: TypeAlias = Array | Sequence[int] | None
# (data, axes, operator version) -> the result, with the axes kept
Formula: TypeAlias = Callable[[Ball, AxisSet, int], Ball]

_STEP_ERROR = 20  # in u: the budgets of the exponential and the logarithm in ln(e^a + e^b)


def _axis_set(rank: int, axes: GivenAxes, noop_with_empty_axes: int) -> AxisSet:
    listed = [] if axes is None else np.ravel(axes).tolist()
    return normalize_axis_tuple(listed or ([] if noop_with_empty_axes else range(rank)), rank)


def _reduction(name: str, *versions: int) -> Callable[[Formula], Formula]:
    """Register a formula. `axes` is an attribute of the earlier versions and an input of the later ones."""

    def register(formula: Formula) -> Formula:
        @operator(name, *versions)
        def reduce(
            x: Ball, axes: GivenAxes = None, *, keepdims: int, noop_with_empty_axes: int = 0, node: Node
        ) -> Ball:
            chosen = _axis_set(x.ndim, axes, noop_with_empty_axes)
            result = formula(x, chosen, node.version)
            return result if keepdims else result.map(lambda array: np.squeeze(array, chosen))

        return formula

    return register


@_reduction("ReduceSum", 1, 11, 13)
def reduce_sum(x: Ball, axes: AxisSet, version: int) -> Ball:
    return x if count(x.shape, axes) == 1 else total(x, axes, keepdims=True)


@_reduction("ReduceL1", 1, 11, 13, 18)
def reduce_l1(x: Ball, axes: AxisSet, version: int) -> Ball:
    return reduce_sum(abs(x), axes, version)


@_reduction("ReduceSumSquare", 1, 11, 13, 18)
def reduce_sum_square(x: Ball, axes: AxisSet, version: int) -> Ball:
    return sum_of_products(lambda a, b: np.sum(a * b, axes, keepdims=True), x, x, count(x.shape, axes))


@_reduction("ReduceL2", 1, 11, 13, 18)
def reduce_l2(x: Ball, axes: AxisSet, version: int) -> Ball:
    squares = reduce_sum_square(x, axes, version)
    norm = functions.root_of_squares(squares)
    _ask_about_l2(squares, norm, version)
    return norm


@_reduction("ReduceMean", 1, 11, 13, 18)
def reduce_mean(x: Ball, axes: AxisSet, version: int) -> Ball:
    terms = count(x.shape, axes)
    open_question("reduction-of-nothing", terms == 0)
    if x.type.is_integer:
        ask_about_digits(x.abs_mid.sum(axes), FLOAT64)  # in which NumPy takes a mean
        if terms == 0:
            return total(x, axes, keepdims=True)
    return x if terms == 1 else mean(x, axes, keepdims=True)


@_reduction("ReduceProd", 1, 11, 13, 18)
def reduce_prod(x: Ball, axes: AxisSet, version: int) -> Ball:
    return _product(lambda array: np.prod(array, axes, keepdims=True), x, count(x.shape, axes))


@_reduction("ReduceLogSum", 1, 11, 13, 18, 28)
def reduce_log_sum(x: Ball, axes: AxisSet, version: int) -> Ball:
    _ask_about_nothing(x, axes, version)
    if x.type.is_integer:
        ask_about_digits(x.abs_mid.sum(axes))
    return functions.log(reduce_sum(x, axes, version))


@_reduction("ReduceLogSumExp", 1, 11, 13, 18, 28)
def reduce_log_sum_exp(x: Ball, axes: AxisSet, version: int) -> Ball:
    _ask_about_nothing(x, axes, version)
    scores = x if x.type.is_float else x.to(FLOAT64)
    _ask_about_exponentials(scores, axes, version)
    return log_sum_exp(scores, axes).to(x.type)


def _extreme(name: str, reduce: Callable[..., Array], start: int) -> None:
    """Register ReduceMax or ReduceMin. `start` picks the result over no elements from (least, greatest)."""

    @operator(name, 1, 11, 12, 13, 18, 20, monotone=True)
    def extreme(
        x: Array, axes: GivenAxes = None, *, keepdims: int, noop_with_empty_axes: int = 0, node: Node
    ) -> Array:
        chosen, type_ = _axis_set(x.ndim, axes, noop_with_empty_axes), element_type(x)
        open_question("nan-in-ordering", x != x)
        open_question("reduction-of-nothing", count(x.shape, chosen) == 0 and node.version == 12)
        ends = (-np.inf, np.inf) if type_.is_float else (type_.min, type_.max) if type_.is_integer else (0, 1)
        return np.asarray(reduce(x, chosen, keepdims=bool(keepdims), initial=ends[start]), dtype=x.dtype)


_extreme("ReduceMax", np.max, start=0)
_extreme("ReduceMin", np.min, start=1)


@operator("CumSum", 11, 14)
def cum_sum(x: Ball, axis: Array, *, exclusive: int, reverse: int) -> Ball:
    form = _running(np.add, normalize_axis_index(axis.item(), x.ndim), exclusive, reverse)
    terms = form(np.ones(x.shape, np.int64))
    return sum_of_terms(form, x, np.where(terms > 1, terms, 0))  # a single term is copied


@operator("CumProd", 26)
def cum_prod(x: Ball, axis: Array, *, exclusive: int, reverse: int) -> Ball:
    along = normalize_axis_index(axis.item(), x.ndim)
    factors = _running(np.add, along, exclusive, reverse)(np.ones(x.shape, np.int64))
    return _product(_running(np.multiply, along, exclusive, reverse), x, factors)


def _running(step: np.ufunc, axis: int, exclusive: int, reverse: int) -> Callable[[Array], Array]:
    def form(array: Array) -> Array:
        lines = np.moveaxis(np.flip(array, axis) if reverse else array, axis, 0)
        if exclusive:
            lines = np.concatenate([np.full_like(lines[:1], step.identity), lines[:-1]])
        result = np.moveaxis(step.accumulate(lines, 0), 0, axis)
        return np.flip(result, axis) if reverse else result

    return form


def _product(form: Callable[[Array], Array], x: Ball, factors: int | Array) -> Ball:
    """A `form` in which each output is a product of `factors` elements of x, taken in any order."""
    if x.type.is_integer:
        return rounded(form(x.mid), lambda: 0.0, x.type)
    return with_radius(Ball(form(x.mid), None, x.type), lambda: _product_error(form, x, factors))


@operator("LogCumSumExp", 29)
def log_cum_sum_exp(x: Ball, *, axis: int) -> Ball:
    working = FLOAT64 if x.type is FLOAT64 else FLOAT32
    lines = x.swapaxes(0, normalize_axis_index(axis, x.ndim))
    prefixes = lines.mid.copy()
    for j in range(1, len(prefixes)):
        prefixes[j : j + 1] = _log_add_exp(prefixes[j - 1 : j], prefixes[j : j + 1])
    result = Ball(prefixes, None, working)
    return with_radius(result, lambda: _prefix_error(result, lines)).swapaxes(0, axis).to(x.type)


def _log_add_exp(a: Array, b: Array) -> Array:
    """ln(e^a + e^b). Equal infinities give that infinity, and NaN gives NaN."""
    greater = np.where(np.asarray(a > b, dtype=bool), a, b)
    gap = np.where(np.asarray(a == b, dtype=bool), 0, np.abs(a - b))
    return np.asarray(greater + real.log1p(real.exp(-gap)))


def _product_error(form: Callable[[Array], Array], x: Ball, factors: int | Array) -> Array:
    type_, eta, steps = x.type, x.type.smallest_normal, np.maximum(factors - 1, 0)
    size, highest = in_fixed_order(form, x.magnitude), in_fixed_order(form, np.maximum(x.magnitude, 1))
    lowest = in_fixed_order(form, np.where(x.magnitude == 0, 1, np.minimum(x.magnitude, 1)))
    radius = growth_factor(steps, type_) * size + np.where(lowest < eta, highest, 0) * (steps * eta)
    if not x.is_exact:
        radius = radius + (size - in_fixed_order(form, x.abs_mid)) + growth_factor(factors, FLOAT64) * size
    elif np.all(x.abs_mid == np.rint(x.abs_mid)):  # small whole numbers multiply exactly
        radius = np.where(highest <= 2.0**type_.precision, 0.0, radius)
    return np.where(highest > type_.max, np.inf, radius)


def _prefix_error(prefixes: Ball, lines: Ball) -> Array:
    """Every step may round a partial result and its shift. Later terms only damp an earlier error."""
    steps = np.arange(1, prefixes.shape[0] + 1).reshape(-1, *[1] * (prefixes.ndim - 1))
    error = steps * prefixes.type.unit_roundoff * (2 * prefixes.abs_mid + _STEP_ERROR)
    return np.asarray(error + np.maximum.accumulate(lines.radius, 0))


def _ask_about_nothing(x: Ball, axes: AxisSet, version: int) -> None:
    """The logarithm of an empty sum is stated for floating-point types, in every version but 11."""
    open_question("reduction-of-nothing", count(x.shape, axes) == 0 and (x.type.is_integer or version == 11))


def _ask_about_l2(squares: Ball, norm: Ball, version: int) -> None:
    type_ = squares.type
    open_question("formula-overflows", type_.is_float and squares.abs_mid > type_.max)
    if type_.is_integer and version < 18:
        ask_about_digits(squares.abs_mid)
    if version >= 18 and (type_ is FLOAT64 or type_.is_integer):
        for value in (squares.approx, norm.approx) if type_.is_float else (squares.approx,):
            open_question("reduce-l2-root-in-float32", np.abs(to_precision(value, FLOAT32) - value) > 0)


def _ask_about_exponentials(scores: Ball, axes: AxisSet, version: int) -> None:
    """From version 18 the function body is the literal formula in float64.

    Only the second body of version 28, which is written for operator set 29, subtracts the maximum.
    """
    limit = exp_range(FLOAT64 if version >= 18 else scores.type)
    open_question("formula-overflows", greatest(scores, axes).abs_mid > limit)
