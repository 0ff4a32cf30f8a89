"""The shortcuts that make real models quick give what the plain formulas give."""

import math
from fractions import Fraction

import numpy as np
import pytest

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import final_rounding
from onnx_conformance.arithmetic.numbers import FLOAT64_NUMBERS
from onnx_conformance.arithmetic.rounding import round_to, to_precision, ulp
from onnx_conformance.values.types import BY_NAME, FLOAT32

RANDOM = np.random.default_rng(0)
SPREAD = RANDOM.standard_normal(20000) * 10.0 ** RANDOM.integers(-50, 37, 20000)
EDGES = [0.0, -0.0, 1.0, -1.0, 5e-324, FLOAT32.max, -FLOAT32.max * (1 + 2**-26), math.nan]


def test_erf_is_within_two_ulps_of_the_c_library():
    x = np.concatenate(
        [RANDOM.uniform(-7, 7, 20000), RANDOM.uniform(-1e-3, 1e-3, 5000), SPREAD, EDGES, [np.inf]]
    )
    np.testing.assert_array_max_ulp(FLOAT64_NUMBERS.function("erf", x), np.array([*map(math.erf, x)]), 2)
    assert np.signbit(FLOAT64_NUMBERS.function("erf", np.array(-0.0)))


@pytest.mark.parametrize("name", ["float64", "float32", "float16", "float8e4m3fn"])
def test_spacing_follows_from_the_exponent(name):
    type_, x = BY_NAME[name], np.concatenate([SPREAD, EDGES, [np.inf]])
    _, exponent = np.frexp(np.maximum(np.abs(x), type_.smallest_normal))
    assert np.array_equal(ulp(x, type_), np.ldexp(1.0, exponent - type_.precision))
    assert ulp(np.array(1.0), type_) == 2 * type_.unit_roundoff


@pytest.mark.parametrize("direction", [np.floor, np.ceil])
@np.errstate(over="ignore")
def test_directed_rounding_to_float32_is_that_of_any_type(direction):
    for x in (np.concatenate([SPREAD, EDGES]), np.array(0.1), np.array([1e39, -np.inf, 0.1])):
        plain = to_precision(x, FLOAT32, direction).astype(np.float32)
        assert round_to(x, FLOAT32, direction).tobytes() == plain.tobytes()


@pytest.mark.parametrize(
    ("name", "true", "value", "questions"),
    [
        ("int8", -128, -128, set()),
        ("int8", -129, 127, {"integer-overflow"}),
        ("uint8", 256, 0, {"integer-overflow"}),
        ("int4", 7, 7, set()),
        ("int64", 2**53 + 1, 2**53 + 1, set()),
        ("uint64", 2**64 - 1, 2**64 - 1, set()),
        ("int32", 3 - Fraction(1, 2**80), 2, {"integer-rounding"}),
    ],
)
def test_an_integer_is_exact_where_float64_is_not(name, true, value, questions):
    with Context(bounds=True).active() as context:
        result = final_rounding(Ball([1, true], None, BY_NAME[name]))
    assert (result.dtype, result.tolist(), context.questions) == (BY_NAME[name].dtype, [1, value], questions)
