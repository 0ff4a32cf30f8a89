"""What flows between nodes: plain values, and values that an implementation need not hit exactly."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.context import current, no_bound, open_question
from onnx_conformance.arithmetic.rounding import round_to, stepped, to_odd
from onnx_conformance.judge.tolerances import Exact, Expected, Interval, Tolerance
from onnx_conformance.values import Array, Value
from onnx_conformance.values.types import BFLOAT16, FLOAT64, element_type, is_subnormal

_TRUNCATE = np.frompyfunc(lambda number: int(number.__trunc__()), 1, 1)
_UPWARD = 1 + 2.0**-40  # covers the rounding of the float64 arithmetic on radii
_SLACK, _NARROW_SLACK = 32, 2  # roundings by which an operand may seem off in a graph that is rewritten
MARGIN = 4  # radii that a deciding value keeps from its threshold


@dataclass(frozen=True, eq=False)
class Enclosure:
    """A correctly rounded tensor, with the least and the greatest that a sound implementation may give.

    `rounded` marks the elements that were rounded to get here. A node fused with the next one may skip that.
    """

    value: Array
    lower: Array
    upper: Array
    rounded: Array | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape)

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return np.result_type(self.value)

    def loosened(self) -> "Enclosure":
        """The enclosure that the next node sees: it holds the unrounded values too."""
        if self.rounded is None:
            return self
        far = np.full((), np.inf, self.dtype)
        lower = np.where(self.rounded, np.nextafter(self.lower, -far), self.lower)
        return Enclosure(self.value, lower, np.where(self.rounded, np.nextafter(self.upper, far), self.upper))


@dataclass(frozen=True, eq=False)
class Representative:
    """One of many right outputs, with the tolerance that tells them from wrong ones."""

    value: Value
    tolerance: Tolerance


Tensor: TypeAlias = Array | Enclosure
# A `Value` in which any tensor may be an `Enclosure`.
Operand: TypeAlias = Tensor | Representative | Sequence["Operand"] | Mapping[int | str, "Operand"] | None


def value_of(tensor: Tensor) -> Array:
    return tensor.value if isinstance(tensor, Enclosure) else tensor


def plain_value(operand: Operand) -> Value:
    """The value alone, without bounds or tolerance."""
    if isinstance(operand, Representative):
        return operand.value
    value: Value = map_tensors(value_of, operand)
    return value


def as_tensor(operand: Operand) -> Tensor:
    """For a value that no annotation vouches for, such as the output of a subgraph."""
    if operand is None or isinstance(operand, Representative | Sequence | Mapping):
        raise ValueError("a tensor with definite elements is needed")
    return operand


def as_ball(operand: Tensor) -> Ball:
    """Regrouped arithmetic gives the exact result for operands that are a few roundings off."""
    held = _enclosing_ball(operand)
    if not (current().rewritable and held.type.is_float and held.type.bits >= 16):
        return held
    slack = (_SLACK if held.type.bits >= 32 else _NARROW_SLACK) * held.type.unit_roundoff
    return held.widened(np.where(held.approx % 1 == 0, 0.0, slack * held.abs_mid))


def _enclosing_ball(operand: Tensor) -> Ball:
    if not isinstance(operand, Enclosure):
        return ball(operand)
    loose, exact = operand.loosened(), ball(operand.value)
    lower, upper = loose.lower.astype(np.float64), loose.upper.astype(np.float64)
    if not exact.type.is_float:
        no_bound("integer arithmetic on a value that rounding decides", lower != upper)
        return exact
    reach = np.maximum(upper - exact.approx, exact.approx - lower)
    return exact.widened(np.where(np.isfinite(exact.approx), reach, 0.0))


def final_rounding(result: Ball) -> Tensor:
    """A ball as a tensor of its type, with the bounds that its radii give."""
    type_ = result.type
    if type_.is_integer:
        return _integers(result)
    nearest = result.approx
    if result.rad is None and nearest is result.mid:  # plain evaluation in float64, which leaves no remainder
        return round_to(nearest, type_)
    remainder = current().numbers.remainder(result.mid, nearest)
    value = round_to(nearest if type_ is FLOAT64 else to_odd(nearest, remainder), type_)
    if current().rewritable:
        no_bound(
            "a result overflows, and a fused node may keep it wider", np.isfinite(nearest) & np.isinf(value)
        )
    if result.rad is None or not result.rad.any():
        return value
    radius = result.rad * _UPWARD
    if result.rounded_once:
        radius = np.where(is_subnormal(nearest, type_), type_.smallest_normal, 0.0)
    # The least value of the type at or above m - r, and the greatest at or below m + r.
    lower = round_to(_sum_toward(nearest, remainder - radius, np.inf), type_, np.ceil)
    upper = round_to(_sum_toward(nearest, remainder + radius, -np.inf), type_, np.floor)
    if type_ is BFLOAT16 and not result.rounded_once:  # it may be computed in a wider type, and truncated
        truncated = round_to(nearest / _UPWARD, type_, np.trunc)
        lower, upper = np.minimum(lower, truncated), np.maximum(upper, truncated)
    lower = np.where((radius == 0) | (lower > value), value, lower)
    upper = np.where((radius == 0) | (upper < value), value, upper)
    overflows = np.isfinite(lower) != np.isfinite(upper)
    no_bound(
        "an intermediate result could overflow, or leave a function's domain", np.isinf(radius) | overflows
    )
    return Enclosure(value, lower, upper, np.asarray(result.rad > 0))


def step_function(x: Ball, decide: Callable[[Array], Array]) -> Tensor:
    """A non-decreasing step function of float64, such as rounding to integers, at the middle and the ends."""
    middle = _tie_preserving(x)
    if x.is_exact:
        return np.asarray(decide(middle))
    reach = x.radius * _UPWARD
    return _enclose(*(np.asarray(decide(np.asarray(at))) for at in (middle, middle - reach, middle + reach)))


def decided(x: Ball, decide: Callable[[Array], Array]) -> Array:
    """A monotone decision on float64. It has no bound unless x is exact or keeps clear of each threshold."""
    middle = _tie_preserving(x)
    decision = np.asarray(decide(middle))
    if not x.is_exact:
        below, above = (decide(np.asarray(middle + sign * MARGIN * x.radius)) for sign in (-1, 1))
        no_bound("a decision lies within rounding error of its threshold", below != above)
    return decision


def is_exact(operand: Operand) -> bool:
    if isinstance(operand, dict):
        operand = list(operand.values())
    if isinstance(operand, list | tuple):
        return all(map(is_exact, operand))
    return not isinstance(operand, Enclosure)


def map_tensors(function: Callable[..., object], first: object, *others: Any) -> Any:
    """Apply a function to the corresponding tensors of values that have one structure."""
    if isinstance(first, list | tuple):
        return type(first)(map_tensors(function, *members) for members in zip(first, *others, strict=True))
    if isinstance(first, dict):
        return {key: map_tensors(function, first[key], *(other[key] for other in others)) for key in first}
    return None if first is None else function(first, *others)


def monotone(function: Callable[..., ArrayLike], operands: Sequence[Operand]) -> Tensor:
    """Call a function that moves elements, or never decreases in any, on values that may be enclosures."""
    result: Tensor = monotone_values(function, operands)
    return result


def monotone_values(function: Callable[..., object], operands: Sequence[Operand]) -> Any:
    """As `monotone`, for a function that gives several tensors or a container of them."""
    if is_exact(operands):
        return function(*operands)
    loose = map_tensors(lambda t: t.loosened() if isinstance(t, Enclosure) else t, operands)
    results = [_part(function(*_part(loose, name)), name) for name in ("value", "lower", "upper")]
    return map_tensors(_enclose, *results)


def expected(output: Operand, signed_zero: bool = False) -> Expected:
    """An output of the evaluator as an expected value with its tolerance."""
    if isinstance(output, Representative):
        return Expected(output.value, output.tolerance)
    tight = map_tensors(
        lambda t: _enclose(t.value, t.lower, t.upper) if isinstance(t, Enclosure) else t, output
    )
    if is_exact(tight):
        return Expected(tight, Exact(signed_zero))
    return Expected(_part(output, "value"), Interval(_part(output, "lower"), _part(output, "upper")))


def _part(operand: object, name: str) -> Any:
    """The `value`, `lower` or `upper` of every tensor in an operand."""
    return map_tensors(lambda t: getattr(t, name) if isinstance(t, Enclosure) else t, operand)


def _enclose(*ends: ArrayLike) -> Tensor:
    value, lower, upper = map(np.asarray, ends)
    if not value.shape == lower.shape == upper.shape:
        no_bound("rounding decides a shape")
        return value
    if element_type(value).kind == "string":
        no_bound("rounding decides a string", lower != upper)
        return value
    same = (lower == upper) | ((lower != lower) & (upper != upper))
    return value if np.all(same) else Enclosure(value, lower, upper)


def _tie_preserving(x: Ball) -> Array:
    return to_odd(x.approx, current().numbers.remainder(x.mid, x.approx))


def _sum_toward(nearest: Array, offset: Array, direction: float) -> Array:
    """nearest + offset, rounded to float64 in the given direction."""
    total = nearest + offset
    short = (total - nearest < offset) if direction > 0 else (total - nearest > offset)
    return stepped(total, short, direction)


def _integers(result: Ball) -> Array:
    """Truncate and wrap as C does, noting where the true value needed either."""
    type_ = result.type
    if ((max(type_.min, -(2**53)) <= result.approx) & (result.approx <= min(type_.max, 2**53))).all():
        plain = result.approx.astype(np.int64)
        if np.all(plain == result.mid):  # as is usual, and far quicker than what follows
            return plain.astype(type_.dtype)
    finite = np.isfinite(result.approx)
    whole = np.asarray(_TRUNCATE(np.where(finite, result.mid, 0)), dtype=object)
    open_question("integer-rounding", whole != result.mid)
    open_question("integer-overflow", (whole > type_.max) | (whole < type_.min))
    wrapped = np.asarray((whole - type_.min) % 2**type_.bits + type_.min, dtype=object)
    return wrapped.astype(np.uint64 if type_.kind == "uint" else np.int64).astype(type_.dtype)
