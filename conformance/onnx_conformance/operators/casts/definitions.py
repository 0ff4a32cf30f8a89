"""Conversions between element types."""

import re
from fractions import Fraction
from functools import partial

import numpy as np
from onnx import TensorProto

from onnx_conformance.arithmetic.context import current, no_bound, open_question
from onnx_conformance.arithmetic.enclosures import (
    Enclosure,
    Representative,
    Tensor,
    as_ball,
    decided,
    is_exact,
    monotone,
    plain_value,
    value_of,
)
from onnx_conformance.arithmetic.rounding import round_to, to_odd
from onnx_conformance.judge.tolerances import AnyOf, NumericString
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.quantising import to_narrow_float
from onnx_conformance.values import Array
from onnx_conformance.values.raw import from_raw, to_raw
from onnx_conformance.values.types import (
    BFLOAT16,
    BOOL,
    BY_CODE,
    FLOAT32,
    FLOAT64,
    STRING,
    ElementType,
    element_type,
    is_subnormal,
)

Result = Tensor | Representative

_RULES_SINCE = 13  # the version that first says what happens out of range
_RESERVED = {"inf": np.inf, "+inf": np.inf, "-inf": -np.inf, "nan": np.nan}
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?")


@operator("Cast", 1, 6, 9, 13, 19, 21, 23, 24, 25, 28)
def cast(x: Tensor, *, to: int | str, node: Node, saturate: int = 1, round_mode: str = "up") -> Result:
    target = BY_CODE[TensorProto.DataType.Value(to) if isinstance(to, str) else to]
    source = element_type(x)
    if target is source and not (target.is_float and target.bits == 8):
        return x
    if target is STRING:
        no_bound("rounding decides a string", not is_exact(x))
        return _to_strings(value_of(x))

    def convert(values: Array) -> Array:
        return _convert(values, target, node.version, bool(saturate), round_mode)

    if not isinstance(x, Enclosure):
        return _allowing_flush(x, convert(x))
    if target is BOOL:
        return np.asarray(decided(as_ball(x), np.sign) != 0)
    result = monotone(convert, [x])
    no_bound("rounding decides whether a cast keeps the order of values", _breaks_order(x, result))
    return result


def _breaks_order(x: Enclosure, result: Tensor) -> Array:
    """Where an integer could wrap between its bounds, or a number overflow to NaN."""
    target = element_type(result)
    if target.is_integer and element_type(x).is_integer:
        lower, upper = x.lower.astype(np.float64), x.upper.astype(np.float64)
        return np.asarray((x.lower != x.upper) & ((lower < target.min) | (upper > target.max)))
    lower, upper = (result.lower, result.upper) if isinstance(result, Enclosure) else (result, result)
    return np.asarray((lower != lower) != (upper != upper))


@operator("CastLike", 15, 19, 21, 23, 24, 25)
def cast_like(x: Tensor, like: Tensor, *, node: Node, saturate: int = 1, round_mode: str = "up") -> Result:
    convert = partial(cast, x, to=element_type(like).code, node=node, saturate=saturate)
    result = convert(round_mode=round_mode)
    if round_mode != "up" and element_type(like).name == "float8e8m0":  # the function body leaves it out
        codes = (np.asarray(plain_value(one)).view(np.uint8) for one in (result, convert()))
        open_question("castlike-body", np.not_equal(*codes))
    return result


@operator("BitCast", 26)
def bit_cast(x: Array, *, to: int) -> Array:
    source, target = element_type(x), BY_CODE[to]
    if source.bits != target.bits:
        raise ValueError(f"{source} and {target} differ in width")
    open_question("bitcast-to-bool", target is BOOL and max(to_raw(x), default=0) > 1)
    return from_raw(to_raw(x), target, x.shape)


def _convert(x: Array, target: ElementType, version: int, saturate: bool, round_mode: str) -> Array:
    if element_type(x) is STRING:
        return _from_strings(x, target, version, saturate, round_mode)
    if target is BOOL:
        values = x.astype(np.float64)
        open_question("cast-out-of-range", version < _RULES_SINCE and np.any((values != 0) & (values != 1)))
        return np.asarray(values != 0)
    if target.is_integer:
        return _to_integers(x, target, version)
    if element_type(x).is_integer and x.dtype.itemsize == 8:  # split so that the rounding happens once
        low = (x & np.asarray(0x7FF, x.dtype)).astype(np.float64)
        high = (x >> np.asarray(11, x.dtype)).astype(np.float64) * 2048
        nearest = np.asarray(high + low)
        return _to_floats(nearest, np.asarray(low - (nearest - high)), target, version, saturate, round_mode)
    return _to_floats(x.astype(np.float64), np.zeros(()), target, version, saturate, round_mode)


def _to_integers(x: Array, target: ElementType, version: int) -> Array:
    if element_type(x).is_float:
        values = x.astype(np.float64)
        whole = np.trunc(values)
        outside = ~((whole >= target.min) & (whole < float(target.max + 1)))
        open_question("cast-out-of-range", outside)
        # Truncating, flooring and rounding to nearest agree on a fraction from 0 to below 1/2.
        open_question("cast-rounding", ~outside & ((values < whole) | (values - whole >= 0.5)))
        wide = np.uint64 if target.kind == "uint" else np.int64
        return np.where(outside, 0.0, whole).astype(wide).astype(target.dtype)
    wide_values = x.astype(np.uint64 if element_type(x).kind == "uint" else np.int64)
    if version < _RULES_SINCE:
        open_question("cast-out-of-range", (wide_values < target.min) | (wide_values > target.max))
    if target.bits < 8:
        wide_values = (wide_values.astype(np.int64) - target.min) % 2**target.bits + target.min
    return np.asarray(wide_values).astype(target.dtype)


def _to_floats(
    nearest: Array, remainder: Array, target: ElementType, version: int, saturate: bool, round_mode: str
) -> Array:
    """Round `nearest + remainder`, the two float64 parts of an exact value."""
    if target is FLOAT64:
        return nearest
    x = to_odd(nearest, remainder)
    if target.name == "float8e8m0":
        return _to_power_of_two(x, target, saturate, round_mode)
    if target.bits <= 8:
        if version < 24 and target.name.endswith("fnuz"):  # the earlier tables saturate only finite values
            open_question("cast-infinity-to-fnuz", saturate and np.isinf(x))
            x = np.where(np.isinf(x), np.nan, x)
        result = to_narrow_float(x, target, saturate)
        open_question("cast-rounding", target.bits < 8 and np.any(result.astype(np.float64) != x))
        return result
    result = round_to(x, target)
    if target is BFLOAT16:  # no IEEE 754 format, so truncation is a fair reading too
        open_question("cast-rounding", np.abs(result.astype(np.float64)) > np.abs(x))
    return result


def _to_power_of_two(x: Array, target: ElementType, saturate: bool, round_mode: str) -> Array:
    least, greatest = 2.0**-127, 2.0**127
    open_question("cast-out-of-range", np.signbit(x) & ~np.isnan(x))
    fraction, exponent = np.frexp(np.abs(x))
    upward = {"up": fraction > 0.5, "down": np.zeros(x.shape, bool), "nearest": fraction >= 0.75}[round_mode]
    power = np.ldexp(0.5, exponent + upward)
    outside = (np.abs(x) < least) | (np.abs(x) > greatest)
    limit = np.clip(np.abs(x), least, greatest) if saturate else np.nan
    codes = np.frexp(np.where(outside, limit, power))[1] + 126
    is_nan = np.isnan(x) | (outside & (not saturate))
    return np.where(is_nan, 255, codes).astype(np.uint8).view(target.dtype)


def _allowing_flush(x: Array, result: Array) -> Array | Representative:
    """A cast may flush the subnormals of float32 and bfloat16, in its input or in its result."""
    if not current().bounds or not element_type(result).is_float or element_type(result).bits < 16:
        return result
    flushed = np.zeros(result.shape, bool)
    for values in (x, result):
        if element_type(values) in (FLOAT32, BFLOAT16):
            flushed |= is_subnormal(values.astype(np.float64), element_type(values))
    if not np.any(flushed & (result != 0)):
        return result
    return Representative(
        result, AnyOf((np.where(flushed, np.zeros((), result.dtype), result),), elementwise=True)
    )


def _from_strings(x: Array, target: ElementType, version: int, saturate: bool, round_mode: str) -> Array:
    texts = [str(text) for text in x.flat]
    if bad := [text for text in texts if text.lower() not in _RESERVED and not _DECIMAL.fullmatch(text)]:
        raise ValueError(f"{bad[0]!r} is not a number")
    exact = [_RESERVED[text.lower()] if text.lower() in _RESERVED else Fraction(text) for text in texts]
    if target.is_float:
        nearest = np.array([float(text) for text in texts], np.float64)
        pairs = zip(exact, nearest, strict=True)
        remainder = np.array([float(e - Fraction(n)) if np.isfinite(n) else 0.0 for e, n in pairs])
        return _to_floats(nearest, remainder, target, version, saturate, round_mode).reshape(x.shape)
    open_question("cast-strings", target is BOOL or not all(re.fullmatch(r"[+-]?\d+", t) for t in texts))
    whole = np.array([int(e) if isinstance(e, Fraction) else 0 for e in exact], dtype=object).reshape(x.shape)
    if target is BOOL:
        return np.asarray(whole != 0, bool)
    open_question("cast-out-of-range", (whole < target.min) | (whole > target.max))
    return _to_integers(np.asarray(whole % 2**64, object).astype(np.uint64), target, _RULES_SINCE)


def _to_strings(x: Array) -> Representative:
    source = element_type(x)
    open_question("cast-strings", source is BOOL)

    def text(value: np.generic) -> str:
        if not source.is_float:
            return str(int(value))
        number = np.float32(value) if source is FLOAT32 else np.float64(value)
        plain = np.format_float_positional(number, trim="-")
        # The text's own example has eight digits, which do not tell every two floats apart.
        open_question("cast-strings", len(plain.replace(".", "").strip("-0")) > 6)
        return {"nan": "NaN", "inf": "INF", "-inf": "-INF"}.get(plain, plain)

    strings = np.array([text(value) for value in x.flat], dtype=object).reshape(x.shape)
    return Representative(strings, NumericString("uint8" if source is BOOL else source.name))
