"""The tolerance `numeric-string`: strings that are compared as the numbers that they denote."""

import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np

from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.elements import at_element, components
from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType

_NUMERAL = re.compile(
    rb"(?P<nan>[+-]?nan)|[+-]?inf(?:inity)?|(?P<finite>[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,4})?)",
    re.IGNORECASE,
)
_LONGEST = 2048  # bytes; the exact decimal form of any float64 is shorter


def read_numeral(text: bytes, type_: ElementType) -> Fraction | float | str | None:
    """The number that `text` denotes in a type: "nan" for any NaN, and None if it is no numeral."""
    match = _NUMERAL.fullmatch(text) if len(text) <= _LONGEST else None
    if match is None:
        return None
    if not match["finite"]:
        return "nan" if match["nan"] else float(text)
    number = Fraction(Decimal(text.decode()))
    return _rounded(number, type_) if type_.is_float else number


def _rounded(number: Fraction, type_: ElementType) -> Fraction | float:
    """Round once, to nearest even: by way of float64, a decimal near a tie would be rounded twice."""
    size = max(abs(number), Fraction(type_.smallest_normal))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (exponent - type_.precision + 1)
    rounded = round(number / unit) * unit
    return rounded if abs(rounded) <= type_.max else math.inf if number > 0 else -math.inf


def compare_numerals(actual: Array, expected: Array, type_: ElementType) -> Deviation | None:
    got, wanted = ([read_numeral(text, type_) for text in components(t)[:, 0]] for t in (actual, expected))
    wrong = np.array([a is None or a != e for a, e in zip(got, wanted, strict=True)], dtype=bool)
    return at_element("compare.numeric-string", actual, expected, wrong) if wrong.any() else None
