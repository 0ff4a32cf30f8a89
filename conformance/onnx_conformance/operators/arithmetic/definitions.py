"""Elementwise arithmetic. `broadcast` and `axis` are the attributes of the versions before 7."""

from functools import reduce

import numpy as np

from onnx_conformance.arithmetic import functions, real
from onnx_conformance.arithmetic.ball import Ball, correctly_rounded
from onnx_conformance.arithmetic.combine import stack, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import decided
from onnx_conformance.arithmetic.rounding import round_to
from onnx_conformance.arithmetic.sums import mean, total
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.broadcasting import aligned
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT64, ElementType, element_type

_LARGEST_INTEGER_EXPONENT = 128  # any base but 0, 1 and -1 has overflowed long before


@operator("Add", 1, 6, 7, 13, 14)
def add(a: Ball, b: Ball, *, broadcast: int = 0, axis: int | None = None) -> Ball:
    return correctly_rounded(a + aligned(b, a.ndim, broadcast, axis), a, b)


@operator("Sub", 1, 6, 7, 13, 14)
def sub(a: Ball, b: Ball, *, broadcast: int = 0, axis: int | None = None) -> Ball:
    return correctly_rounded(a - aligned(b, a.ndim, broadcast, axis), a, b)


@operator("Mul", 1, 6, 7, 13, 14)
def mul(a: Ball, b: Ball, *, broadcast: int = 0, axis: int | None = None) -> Ball:
    return correctly_rounded(a * aligned(b, a.ndim, broadcast, axis), a, b)


@operator("Div", 1, 6, 7, 13, 14)
def div(a: Ball, b: Ball, *, broadcast: int = 0, axis: int | None = None) -> Ball:
    b = aligned(b, a.ndim, broadcast, axis)
    if a.type.is_integer:  # the quotient is truncated toward zero
        divisor = _nonzero(b.mid)
        size = np.abs(a.mid) // np.abs(divisor)
        return Ball(size * np.where((a.mid < 0) == (divisor < 0), 1, -1).astype(object), None, a.type)
    if a.is_exact and b.is_exact:
        return functions.within_budget("Div", Ball(real.divide(a.mid, b.mid), None, a.type), 0.0)
    return a / b


@operator("Mod", 10, 13, 28)
def mod(a: Array, b: Array, *, fmod: int, node: Node) -> Array | Ball:
    type_ = element_type(a)
    if type_.is_integer:
        # The text of version 13 confines `fmod` = 1 to floating-point types; those before and after do not.
        open_question("mod-integer-fmod", fmod and node.version == 13)
        dividend, divisor = a.astype(object), _nonzero(b.astype(object))
        if not fmod:
            return Ball(dividend % divisor, None, type_)
        return Ball(np.abs(dividend) % np.abs(divisor) * np.where(a < 0, -1, 1).astype(object), None, type_)
    if not fmod and node.version < 28:
        raise ValueError("a floating-point type needs fmod = 1")
    x, y = a.astype(np.float64), b.astype(np.float64)
    remainder = np.fmod(x, y)  # always exact
    # The floored remainder differs by one divisor, and that sum is rounded once.
    shift = np.where((not fmod) & (remainder != 0) & ((remainder < 0) != (y < 0)), y, 0.0)
    if node.version >= 28:
        _ask_about_multiple(x, remainder, shift, type_)
    if fmod:
        return np.asarray(remainder).astype(a.dtype)
    floored = Ball(np.asarray(remainder), None, type_) + Ball(shift, None, type_)
    return correctly_rounded(where(remainder != 0, floored, Ball(np.copysign(0.0, y), None, type_)))


@operator("Pow", 1, 7, 12, 13, 15)
def power(x: Ball, y: Ball, *, broadcast: int = 0, axis: int | None = None) -> Ball:
    y = aligned(y, x.ndim, broadcast, axis)
    if x.type.is_float:
        # An integer exponent may be converted to float64 on its way, but to nothing coarser.
        return functions.power(x, y.to(FLOAT64) if y.type.is_integer else y)
    return Ball(np.asarray(np.frompyfunc(_integer_power, 2, 1)(x.mid, y.mid), object), None, x.type)


def _integer_power(base: int, exponent: float) -> object:
    if not (abs(exponent) < np.inf and exponent == int(exponent) and exponent >= 0):
        return real.power(base, exponent)[()]
    return base ** (int(exponent) if abs(base) <= 1 else min(int(exponent), _LARGEST_INTEGER_EXPONENT))


@operator("Neg", 1, 6, 13)
def neg(x: Ball) -> Ball:
    return -x


@operator("Abs", 1, 6, 13)
def absolute(x: Ball) -> Ball:
    return abs(x)


@operator("Sum", 1, 6, 8, 13)
def sum_(*terms: Ball) -> Ball:
    if len(terms) <= 2:
        return correctly_rounded(reduce(Ball.__add__, terms), *terms)
    return total(_stacked(terms), 0)


@operator("Mean", 1, 6, 8, 13)
def mean_(*terms: Ball) -> Ball:
    return mean(_stacked(terms), 0)


@operator("Max", 1, 6, 8, 12, 13, monotone=True)
def max_(*operands: Array) -> Array:
    return np.asarray(reduce(np.maximum, _ordered(*operands)))


@operator("Min", 1, 6, 8, 12, 13, monotone=True)
def min_(*operands: Array) -> Array:
    return np.asarray(reduce(np.minimum, _ordered(*operands)))


@operator("Clip", 11, 12, 13, monotone=True)
def clip(x: Array, low: Array | None = None, high: Array | None = None, *, node: Node) -> Array:
    _ask_about_clip(x, low, high, node.version)
    low = np.asarray(element_type(x).min, x.dtype) if low is None else low
    high = np.asarray(element_type(x).max, x.dtype) if high is None else high
    return min_(high, max_(x, low))


@operator("Clip", 1, 6, monotone=True)
def clip_by_attributes(x: Array, *, node: Node, min: float | None = None, max: float | None = None) -> Array:
    open_question("clip-crossed-bounds", min is not None and max is not None and min > max)
    type_ = element_type(x)
    low, high = (b if b is None else np.clip(b, type_.min, type_.max).astype(x.dtype) for b in (min, max))
    return clip(x, low, high, node=node)


@operator("Floor", 1, 6, 13, monotone=True)
def floor(x: Array) -> Array:
    return np.asarray(np.floor(x))


@operator("Ceil", 1, 6, 13, monotone=True)
def ceil(x: Array) -> Array:
    return np.asarray(np.ceil(x))


@operator("Round", 11, 22, monotone=True)
def round_(x: Array) -> Array:
    return np.asarray(np.rint(x))


@operator("Sign", 9, 13)
def sign(x: Ball) -> Array:
    open_question("nan-in-ordering", np.isnan(x.approx))
    return decided(x, lambda values: np.nan_to_num(np.sign(values))).astype(x.type.dtype)


def _stacked(terms: tuple[Ball, ...]) -> Ball:
    shape = np.broadcast_shapes(*(term.shape for term in terms))
    return stack([term.broadcast_to(shape) for term in terms])


def _ordered(*operands: Array) -> tuple[Array, ...]:
    open_question("nan-in-ordering", any(np.any(operand != operand) for operand in operands))
    return operands


def _nonzero(divisor: Array) -> Array:
    open_question("integer-division-by-zero", divisor == 0)
    return np.where(divisor == 0, 1, divisor).astype(object)


def _ask_about_multiple(x: Array, remainder: Array, shift: Array, type_: ElementType) -> None:
    """The formula of Mod subtracts a multiple of B, which the type may not hold."""
    multiple = x - remainder - shift
    rounds = (round_to(multiple, type_).astype(np.float64) != multiple) | (x - multiple != remainder + shift)
    open_question("mod-rounded-multiple", np.isfinite(multiple) & rounds)


def _ask_about_clip(x: Array, low: Array | None, high: Array | None, version: int) -> None:
    """The text makes an absent bound the extreme finite value; the function body, no bound."""
    if element_type(x).is_float:
        open_question("clip-default-bounds", low is None and np.isneginf(x))
        open_question("clip-default-bounds", high is None and np.isposinf(x))
    open_question("clip-crossed-bounds", version < 13 and low is not None and high is not None and low > high)
