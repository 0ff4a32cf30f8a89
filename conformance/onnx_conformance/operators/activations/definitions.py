"""Activation functions. A smooth one has a budget as a whole, whichever formula computes it."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.ball import Ball, Term
from onnx_conformance.arithmetic.combine import either, maximum, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import decided
from onnx_conformance.arithmetic.functions import apply, log_one_plus_exp, logistic
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.integers import ask_about_digits
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32, FLOAT64

_STEEPEST = 1.5  # bounds the derivative of Gelu, Swish, Mish and HardSwish


@operator("Sigmoid", 1, 6, 13)
def sigmoid(x: Ball) -> Ball:
    return apply("Sigmoid", logistic, x)


@operator("Relu", 1, 6, 13, 14, monotone=True)
def relu(x: Array) -> Array:
    open_question("nan-in-ordering", x != x)
    return np.asarray(np.maximum(x, np.zeros((), x.dtype)))


def relu_of_ball(x: Ball) -> Ball:
    """Relu as a step inside another operator."""
    return maximum(_ordered(x), 0)


@operator("LeakyRelu", 1, 6, 16)
def leaky_relu(x: Ball, *, alpha: Term) -> Ball:
    return _where_negative(_ordered(x), lambda negative: negative * alpha)


@operator("PRelu", 1, 6, 7, 9, 16)
def prelu(x: Ball, slope: Ball, *, node: Node) -> Ball:
    if node.version < 7 and slope.size > 1 and slope.shape != x.shape:
        open_question("prelu-channels")
        slope = slope.reshape(-1, *[1] * (x.ndim - 2))
    return leaky_relu(x, alpha=slope)


@operator("ThresholdedRelu", 10, 22)
def thresholded_relu(x: Ball, *, alpha: float) -> Ball:
    return where(_exceeds(_ordered(x), alpha), x, 0)


@operator("Shrink", 9)
def shrink(x: Ball, *, bias: float, lambd: float) -> Ball:
    _ask_about_integer_shrink(x, bias, lambd)
    above, below, offset = _exceeds(_ordered(x), lambd), _exceeds(-x, lambd), x.term(bias)
    return where(above | below, x, 0) + where(below, offset, where(above, -offset, 0))


@operator("Elu", 1, 6, 22)
def elu(x: Ball, *, alpha: float) -> Ball:
    def formula(m: Array) -> Array:
        return np.where(_negative(m), alpha * real.expm1(m), m)

    return apply("Elu", formula, x, slope=max(1, abs(alpha)), floor_scale=abs(alpha))


@operator("Selu", 1, 6, 22)
def selu(x: Ball, *, alpha: float, gamma: float) -> Ball:
    def formula(m: Array) -> Array:
        return np.asarray(gamma * np.where(_negative(m), alpha * real.expm1(m), m))

    return apply("Selu", formula, x, slope=abs(gamma) * max(1, abs(alpha)), floor_scale=abs(alpha * gamma))


@operator("Celu", 12, 28)
def celu(x: Ball, *, alpha: float, node: Node) -> Ball:
    open_question("body-misses-shape", node.version == 12 and x.ndim == 0)

    def formula(m: Array) -> Array:
        return np.where(_negative(m), alpha * real.expm1(real.divide(m, alpha)), m)

    return apply("Celu", formula, _ordered(x), floor_scale=abs(alpha))


@operator("HardSigmoid", 1, 6, 22)
def hard_sigmoid(x: Ball, *, alpha: float, beta: float) -> Ball:
    return apply("HardSigmoid", lambda m: _unit(alpha * m + beta), _ordered(x), floor_scale=max(1, abs(beta)))


@operator("HardSwish", 14, 22)
def hard_swish(x: Ball) -> Ball:
    result = apply("HardSwish", lambda m: m * _unit(m / 6 + 0.5), _ordered(x), slope=_STEEPEST)
    return _with_float32_constants(result, x, x.abs_mid <= 3)


@operator("Softsign", 1, 22)
def softsign(x: Ball) -> Ball:
    return apply("Softsign", lambda m: real.divide(m, 1 + np.abs(m)), x)


@operator("Softplus", 1, 22)
def softplus(x: Ball) -> Ball:
    open_question("formula-overflows", np.isfinite(x.approx) & (x.approx > 0.69 * np.frexp(x.type.max)[1]))
    return apply("Softplus", log_one_plus_exp, x)


@operator("Mish", 18, 22)
def mish(x: Ball) -> Ball:
    return apply("Mish", lambda m: m * real.tanh(log_one_plus_exp(m)), x, slope=_STEEPEST)


@operator("Swish", 24)
def swish(x: Ball, *, alpha: float) -> Ball:
    return apply("Swish", lambda m: m * logistic(alpha * m), x, slope=_STEEPEST)


@operator("Gelu", 20)
def gelu(x: Ball, *, approximate: str) -> Ball:
    if approximate == "none":
        return apply("Gelu", lambda m: m / 2 * (1 + real.erf(m / real.sqrt(2))), x, slope=_STEEPEST)
    if approximate != "tanh":
        raise ValueError(f"`approximate` is {approximate!r}, not 'none' or 'tanh'")

    def formula(m: Array) -> Array:
        cubic = m + real.number(Fraction("0.044715")) * m * m * m
        return np.asarray(m / 2 * (1 + real.tanh(real.sqrt(2 / real.pi()) * cubic)))

    return _with_float32_constants(apply("Gelu", formula, x, slope=_STEEPEST), x, x.abs_mid <= 8)


@operator("GeGLU", 29)
def geglu(a: Ball, b: Ball, *, approximate: str) -> Ball:
    return _gated(gelu(a, approximate=approximate), b)


@operator("SwiGLU", 28)
def swiglu(a: Ball, b: Ball, *, alpha: float) -> Ball:
    return _gated(swish(a, alpha=alpha), b)


def _gated(gate: Ball, value: Ball) -> Ball:
    if gate.shape != value.shape:
        raise ValueError(f"A has shape {list(gate.shape)} and B {list(value.shape)}; they do not broadcast")
    return gate * value


def _where_negative(x: Ball, formula: Callable[[Ball], Ball]) -> Ball:
    """`formula(x)` where x is negative, and x elsewhere. Where rounding decides the sign, either will do."""
    taken = formula(where(x.approx < x.radius, x, 0))  # a branch that is not taken cannot overflow
    chosen = where(x.approx < 0, taken, x)
    return either(chosen, lambda: where(x.abs_mid < x.radius, either(taken, lambda: x), chosen))


def _with_float32_constants(result: Ball, x: Ball, affected: Array) -> Ball:
    """A function body holds its constants as float32, even where it computes in float64."""
    if x.type is not FLOAT64:
        return result
    return result.widened(affected * FLOAT32.unit_roundoff * np.maximum(1, x.abs_mid))


def _ordered(x: Ball) -> Ball:
    """x, about to be compared. No text says where NaN stands in the order."""
    open_question("nan-in-ordering", np.isnan(x.approx))
    return x


def _exceeds(x: Ball, threshold: float) -> Array:
    if x.type.is_integer:
        return x.approx > threshold
    return decided(x.widened(x.term(threshold).radius), lambda values: values > threshold)


def _negative(m: Array) -> Array:
    return np.asarray(m < 0, dtype=bool)


def _unit(m: Array) -> Array:
    """Clip to [0, 1]."""
    return real.numbers(np.where(_negative(m), 0, np.where(_negative(1 - m), 1, m)))


def _ask_about_integer_shrink(x: Ball, bias: float, lambd: float) -> None:
    """The function body casts the attributes to the input's type; the text does not."""
    open_question("integer-rounding", x.type.is_integer and bias % 1 != 0)
    open_question("integer-overflow", x.type.kind == "uint" and lambd >= 1)
    if x.type.is_integer:
        ask_about_digits(x.abs_mid + abs(bias))
