"""Softmax and its logarithms, bounded so that a masked score costs the other scores nothing."""

import math

import numpy as np

from onnx_conformance.arithmetic import functions, real
from onnx_conformance.arithmetic.ball import Ball, rounded, with_radius
from onnx_conformance.arithmetic.budgets import BUDGET_OF
from onnx_conformance.arithmetic.combine import Axes, either, greatest, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Enclosure, Tensor, as_ball
from onnx_conformance.arithmetic.sums import total
from onnx_conformance.values.types import ElementType

LN_2 = 0.6931471805599453


def exp_range(type_: ElementType) -> float:
    """-ln η. Within this distance of zero, an exponential is a normal number of the type."""
    return (1 - math.frexp(type_.smallest_normal)[1]) * LN_2


def as_scores(operand: Tensor) -> Ball:
    """A ball in which a score that may have overflowed to minus infinity keeps the reach of its upper end."""
    scores = as_ball(operand)
    if not isinstance(operand, Enclosure) or scores.rad is None:
        return scores
    upward = operand.loosened().upper.astype(np.float64) - scores.approx
    return Ball(scores.mid, np.where(np.isinf(scores.rad), upward, scores.rad), scores.type)


def scores_in(scores: Ball, type_: ElementType) -> Ball:
    """Scores in another working type. Unlike `Ball.to`, it lets a masked score overflow."""
    return scores if type_ is scores.type else rounded(scores.mid, lambda: scores.rad, type_)


def softmax(x: Ball, axis: Axes) -> Ball:
    open_question("softmax-of-infinity", np.isposinf(x.approx))
    powers = _exp(_shifted(x, _shift(x, axis)))
    return powers / total(powers, axis, keepdims=True)


def log_softmax(x: Ball, axis: Axes) -> Ball:
    """(x - max) - ln Σ, x - (max + ln Σ), or the logarithm of a softmax that does not underflow."""
    open_question("softmax-of-infinity", np.isposinf(x.approx))
    shift = _shift(x, axis)
    shifted = _shifted(x, shift)
    powers = _exp(shifted)
    log_sum = _log_total(powers, axis)
    result = rounded(shifted.mid - log_sum.mid, lambda: shifted.rad + log_sum.radius, x.type)
    if result.rad is None:
        return result
    result = result.widened(x.type.unit_roundoff * (shift.abs_mid + log_sum.magnitude))
    literal = functions.log(powers / total(powers, axis, keepdims=True))
    return either(result, lambda: where(np.isfinite(literal.approx + literal.radius), literal, result))


def log_sum_exp(x: Ball, axis: Axes) -> Ball:
    """max + ln Σ exp(x - max), or ln Σ exp(x) where the type holds its terms. The axes are kept."""
    shift = _shift(x, axis)
    result = shift + _log_total(_exp(_shifted(x, shift)), axis)
    if result.rad is None:
        return result
    literal = functions.log(total(_exp(x), axis, keepdims=True))
    holds = (shift.abs_mid < exp_range(x.type)) & np.isfinite(literal.radius)
    return either(result, lambda: where(holds, literal, result))


def _log_total(powers: Ball, axis: Axes) -> Ball:
    """ln Σ. The ones are summed apart, so that float64 keeps terms that are tiny beside them."""
    ones = np.asarray(powers.mid == 1, dtype=bool)
    excess = np.sum(np.where(ones, 0, powers.mid), axis, keepdims=True) + (ones.sum(axis, keepdims=True) - 1)
    plain = functions.log(total(powers, axis, keepdims=True))
    return Ball(np.where(ones.any(axis, keepdims=True), real.log1p(excess), plain.mid), plain.rad, plain.type)


def _shift(x: Ball, axis: Axes) -> Ball:
    """The greatest score, or zero if it is not finite. It cancels, so its own error does not count."""
    top = greatest(x, axis, keepdims=True)
    return where(np.isfinite(top.approx), Ball(top.mid, None, x.type), 0)


def _shifted(x: Ball, shift: Ball) -> Ball:
    difference = Ball(x.mid - shift.mid, None, x.type)
    radius = 0.0 if x.rad is None else x.rad
    return with_radius(difference, lambda: radius + x.type.unit_roundoff * (difference.abs_mid + radius))


def _exp(x: Ball) -> Ball:
    """An exponential that underflows over its whole ball is within η of zero, however wide that ball is."""
    result, type_ = Ball(real.exp(x.mid), None, x.type), x.type
    if x.rad is None:
        return result
    spread = np.where(x.rad < 1, result.abs_mid * x.rad / (1 - x.rad), np.inf)  # e^r - 1 <= r / (1 - r)
    radius = spread + BUDGET_OF["Exp"].error(x.abs_mid, result.abs_mid + spread, type_)
    radius = np.where(x.approx + x.rad < -exp_range(type_), 0.0, radius)
    return with_radius(result, lambda: radius + type_.smallest_normal)
