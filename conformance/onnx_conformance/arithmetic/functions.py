"""Elementary functions of balls. Each adds its budget to what the argument's radius does to the result."""

from collections.abc import Callable

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.ball import Ball, Radii, Term, with_radius
from onnx_conformance.arithmetic.budgets import BUDGET_OF
from onnx_conformance.values import Array

Formula = Callable[[Array], Array]


def apply(
    name: str, formula: Formula, x: Ball, *, slope: float | None = None, floor_scale: float = 1.0
) -> Ball:
    """`formula(x)` within the budget of the function `name`.

    The formula has to be monotone over each ball, unless `slope` bounds its derivative.
    """
    result = Ball(formula(x.mid), None, x.type)
    if result.rad is None or x.type.is_integer:
        return result
    spread: Radii = 0.0
    if not x.is_exact:
        spread = slope * x.radius if slope is not None else _spread(result, formula, x)
    return within_budget(name, result, spread, x.magnitude, floor_scale)


def within_budget(name: str, result: Ball, spread: Radii, x: Radii = 0.0, floor_scale: float = 1.0) -> Ball:
    """Give a fresh result the radius `spread` plus its budget, and η more where it may flush to zero."""

    def radii() -> Array:
        type_, eta = result.type, result.type.smallest_normal
        radius = spread + BUDGET_OF[name].error(np.asarray(x), result.abs_mid + spread, type_, floor_scale)
        return np.where(result.abs_mid - radius < eta, radius + eta, radius)

    return with_radius(result, radii)


def _spread(result: Ball, formula: Formula, x: Ball) -> Array:
    """max |f(m ± r) - f(m)|, which is NaN, so no bound, if the ball leaves the function's domain."""
    ends = [
        np.asarray(formula(np.asarray(x.mid + r)) - result.mid, np.float64) for r in (x.radius, -x.radius)
    ]
    return np.where(x.radius == 0, 0.0, np.maximum(np.abs(ends[0]), np.abs(ends[1])))


def logistic(x: Array) -> Array:
    return real.divide(1, 1 + real.exp(-x))


def log_one_plus_exp(x: Array) -> Array:
    positive = np.asarray(x > 0, dtype=bool)
    return np.asarray(np.where(positive, x, 0) + real.log1p(real.exp(-np.abs(x))))


def exp(x: Ball) -> Ball:
    return apply("Exp", real.exp, x)


def log(x: Ball) -> Ball:
    return apply("Log", real.log, x)


def sqrt(x: Ball) -> Ball:
    return apply("Sqrt", real.sqrt, x)


def root_of_squares(x: Ball) -> Ball:
    """The square root of a value that no rounding can make negative, such as a sum of squares."""
    return apply("Sqrt", lambda m: real.sqrt(np.where(np.asarray(m < 0, dtype=bool), 0, m)), x)


def tanh(x: Ball) -> Ball:
    return apply("Tanh", real.tanh, x)


def sigmoid(x: Ball) -> Ball:
    return apply("Sigmoid", logistic, x)


def softplus(x: Ball) -> Ball:
    return apply("Softplus", log_one_plus_exp, x)


def power(base: Ball, exponent: Term) -> Ball:
    """base^exponent for a floating-point base. The result is monotone in each operand on either side of 0."""
    y = base.term(exponent)
    result = Ball(real.power(base.mid, y.mid), None, base.type)
    if result.rad is None:
        return result
    spread: Radii = 0.0
    if not base.is_exact:
        spread = _spread(result, lambda m: real.power(m, y.mid), base)
    if not y.is_exact:
        spread = spread + _spread(result, lambda m: real.power(np.abs(base.mid), m), y)
    return within_budget("Pow", result, spread)
