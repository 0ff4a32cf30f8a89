"""Ball arithmetic: true values, each with a radius that holds whatever a sound implementation computes."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic.context import current, no_bound, open_question
from onnx_conformance.arithmetic.numbers import Reals
from onnx_conformance.arithmetic.rounding import to_precision
from onnx_conformance.values import Array
from onnx_conformance.values.types import BFLOAT16, FLOAT32, ElementType, element_type, is_subnormal

# A scalar is a constant of the formula. Write an inexact one as a Fraction, or compute it with `real`.
Term: TypeAlias = "Ball | float | Fraction"
Radii: TypeAlias = Array | float  # in float64, in any shape that broadcasts

_FRACTION = np.frompyfunc(Fraction, 1, 1)
_DIVISION_ROUNDINGS = 6  # a·(1/b) with a reciprocal that is itself a few ULPs off


class Ball:
    """A tensor of balls in a working type.

    `mid` holds the true values in the context's number type, and `rad` the float64 radii (None when the
    context asks for no bounds). An integer working type computes exactly, over Python's integers.
    Arithmetic adds the rounding of the working type to the radius; moving elements about adds nothing.
    """

    __array_ufunc__ = None  # so that NumPy never takes a ball for a plain array

    def __init__(self, mid: Reals, rad: ArrayLike | None, type_: ElementType) -> None:
        context = current()
        if type_.is_integer:
            self.mid: Array = np.asarray(mid, dtype=object)
        elif isinstance(mid, np.ndarray) and mid.dtype == context.numbers.dtype:
            self.mid = mid
        else:
            self.mid = context.numbers.lift(mid)
        self.rad: Array | None = None
        if context.bounds:
            radii = np.asarray(0.0 if rad is None else rad, dtype=np.float64)
            self.rad = radii if radii.shape == self.mid.shape else np.broadcast_to(radii, self.mid.shape)
        self.type = type_
        self.rounded_once = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.mid.shape)

    @property
    def ndim(self) -> int:
        return self.mid.ndim

    @property
    def size(self) -> int:
        return self.mid.size

    @cached_property
    def approx(self) -> Array:
        """The nearest float64 to each true value."""
        return np.asarray(self.mid, dtype=np.float64)

    @cached_property
    def abs_mid(self) -> Array:
        """|m|, and zero for NaN and the infinities, which no rounding moves."""
        return np.where(np.isfinite(self.approx), np.abs(self.approx), 0.0)

    @cached_property
    def radius(self) -> Array:
        """The radius for use in a further step: infinite where this step could have overflowed."""
        if self.rad is None or not self.rad.any():
            return np.broadcast_to(0.0, self.shape)
        return np.where(self.abs_mid + self.rad > self.type.max, np.inf, self.rad)

    @cached_property
    def is_exact(self) -> bool:
        return self.rad is None or not self.rad.any()

    @property
    def magnitude(self) -> Array:
        """|m| + r."""
        return self.abs_mid if self.is_exact else np.asarray(self.abs_mid + self.radius)

    def map(self, move: Callable[[Array], Array]) -> "Ball":
        """Apply a function that only moves, copies or drops elements, or pads with zeros."""
        return Ball(move(self.mid), None if self.rad is None else move(self.rad), self.type)

    def __getitem__(self, index: Any) -> "Ball":
        return self.map(lambda array: array[index])

    def reshape(self, *shape: Any) -> "Ball":
        return self.map(lambda array: array.reshape(*shape))

    def transpose(self, *axes: Any) -> "Ball":
        return self.map(lambda array: array.transpose(*axes))

    def swapaxes(self, first: int, second: int) -> "Ball":
        return self.map(lambda array: array.swapaxes(first, second))

    def broadcast_to(self, shape: Sequence[int]) -> "Ball":
        return self.map(lambda array: np.broadcast_to(array, tuple(shape)))

    def term(self, other: Term) -> "Ball":
        """The other operand as a ball: a scalar becomes a constant in this ball's type."""
        return other if isinstance(other, Ball) else constant(other, self.type)

    def widened(self, extra: Radii) -> "Ball":
        """The same values with `extra` added to each radius."""
        return self if self.rad is None else Ball(self.mid, self.rad + extra, self.type)

    def to(self, type_: ElementType) -> "Ball":
        """The same values in another working type, rounded if that type cannot hold them.

        A conversion to bfloat16 may truncate, which errs twice as far.
        """
        if type_ is self.type:
            return self
        if type_.is_integer:
            return Ball(self.mid, None, type_)
        mid = current().numbers.lift(self.mid) if self.type.is_integer else self.mid
        wider = self.type.is_float and type_.precision > self.type.precision and type_.max >= self.type.max
        result = Ball(mid, self.radius, type_) if wider else rounded(mid, lambda: self.radius, type_)
        if type_ is not BFLOAT16 or result.is_exact:
            return result
        return result.widened(np.where(result.radius > 0, type_.unit_roundoff * self.magnitude, 0.0))

    def __neg__(self) -> "Ball":
        return Ball(-self.mid, self.rad, self.type)

    def __abs__(self) -> "Ball":
        return Ball(np.abs(self.mid), self.rad, self.type)

    def __add__(self, other: Term) -> "Ball":
        b = self.term(other)
        return rounded(self.mid + b.mid, lambda: self.radius + b.radius, self.type)

    def __sub__(self, other: Term) -> "Ball":
        b = self.term(other)
        return rounded(self.mid - b.mid, lambda: self.radius + b.radius, self.type)

    def __mul__(self, other: Term) -> "Ball":
        b = self.term(other)
        return rounded(
            self.mid * b.mid, lambda: self.abs_mid * b.radius + b.magnitude * self.radius, self.type
        )

    def __truediv__(self, other: Term) -> "Ball":
        """A quotient is never taken for exact, since it may be computed as a·(1/b)."""
        b = self.term(other)
        if self.type.is_integer:
            return Ball(_FRACTION(self.mid) / b.mid, None, self.type)
        numbers = current().numbers
        quotient = Ball(numbers.function("divide", self.mid, b.mid), None, self.type)

        def spread() -> Array:
            room = np.abs(b.approx) - b.radius
            error = self.radius + quotient.abs_mid * b.radius
            if current().rewritable:  # a variation can make a divisor cancel, and an infinity has no radius
                no_bound("a divisor is zero only if nothing rounds", (b.approx == 0) & (b.radius > 0))
            return np.where(error == 0, 0.0, np.where(room > 0, error / room, np.inf))

        return rounded(quotient.mid, spread, self.type, _DIVISION_ROUNDINGS)

    def over(self, other: Term) -> "Ball":
        """A quotient that, unlike `/`, stays exact where the divisor is a power of two."""
        b = self.term(other)
        by_power_of_two = (np.abs(np.frexp(b.approx)[0]) == 0.5) & (b.radius == 0)
        quotient = self / b
        if quotient.rad is None or not by_power_of_two.any():
            return quotient
        scaled = rounded(quotient.mid, lambda: self.radius / b.abs_mid, self.type)
        return Ball(quotient.mid, np.where(by_power_of_two, np.asarray(scaled.rad), quotient.rad), self.type)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Term) -> "Ball":
        return self.term(other) - self

    def __rtruediv__(self, other: Term) -> "Ball":
        return self.term(other) / self


def ball(tensor: ArrayLike, type_: ElementType | None = None) -> Ball:
    """An exact tensor, in its own type or in a wider one. Arithmetic may read a subnormal as zero."""
    tensor = np.asarray(tensor)
    own = element_type(tensor)
    if own.is_float:
        values = tensor.astype(np.float64)
        flushable = current().bounds and own.bits >= 16
        radius = np.where(is_subnormal(values, own), np.abs(values), 0.0) if flushable else None
        lifted = Ball(values, radius, own)
    elif own.is_integer or (own.kind == "bool" and type_):
        integers = tensor if own.bits >= 8 and own.is_integer else tensor.astype(np.int8)
        lifted = Ball(integers.astype(object), None, element_type(integers))
    else:
        raise ValueError(f"arithmetic is not defined on {own}")
    return lifted.to(type_ or own)


def constant(value: Reals, type_: ElementType) -> Ball:
    """A scalar or an array that the formula states. One that the type cannot hold has been rounded once."""
    if type_.is_integer:
        return Ball(_exact_rationals(value), None, type_)
    return rounded(current().numbers.lift(value), lambda: np.zeros(()), type_)


def zeros(shape: Sequence[int], type_: ElementType) -> Ball:
    return constant(0, type_).broadcast_to(shape)


def rounded(mid: Reals, spread: Callable[[], Radii | None], type_: ElementType, roundings: int = 1) -> Ball:
    """R_k: the result of a step whose operands' radii move it by `spread()`, and that rounds k times.

    A single rounding changes nothing where the operands are exact and the type holds the result.
    """
    result = Ball(mid, None, type_)
    if result.rad is None:
        return result
    if type_.is_integer:
        open_question("integer-overflow", (result.mid > type_.max) | (result.mid < type_.min))
        return result
    moved = np.asarray(spread(), dtype=np.float64)
    error = roundings * type_.unit_roundoff * (result.abs_mid + moved) + type_.smallest_normal
    if roundings == 1 and not moved.all():
        error = np.where((moved == 0) & _is_held(result), 0.0, error)
    return with_radius(result, lambda: moved + error)


def with_radius(result: Ball, radii: Callable[[], Radii]) -> Ball:
    """Give a fresh result its radii, if bounds are wanted.

    NaN and the infinities have none, and a radius of NaN means no bound.
    """
    if result.rad is not None:
        radius = radii()
        result.rad = np.where(np.isfinite(result.approx), np.where(np.isnan(radius), np.inf, radius), 0.0)
        vars(result).pop("is_exact", None)
    return result


def correctly_rounded(result: Ball, *operands: Ball) -> Ball:
    """Mark the result of one IEEE 754 operation: on exact operands, only the nearest value will do."""
    result.rounded_once = all(operand.is_exact for operand in operands)
    return result


def _is_held(result: Ball) -> Array:
    """Where the true value is zero or a normal number of the working type."""
    numbers, type_, nearest = current().numbers, result.type, result.approx
    finest = type_ if type_.precision <= numbers.provable_precision else FLOAT32
    held = (to_precision(nearest, finest) == nearest) & ~is_subnormal(nearest, type_)
    return np.asarray(held & (result.abs_mid <= type_.max) & (numbers.remainder(result.mid, nearest) == 0))


def _exact_rationals(value: Reals) -> Array:
    def exact(number: float | Fraction) -> int | Fraction:
        fraction = Fraction(*number.as_integer_ratio())
        return int(fraction) if fraction.denominator == 1 else fraction

    return np.asarray(np.frompyfunc(exact, 1, 1)(np.asarray(value).astype(object)), object)
