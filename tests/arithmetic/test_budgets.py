"""Criterion U: each function where its ULPs decide and where its floor does, as far as each ever does."""

import math

import gmpy2
import pytest
from gmpy2 import acos, acosh, asin, asinh, atan, atanh, cos, cosh, erf, exp, log, sin, sinh, sqrt, tan, tanh

from onnx_conformance.arithmetic.budgets import BUDGET_OF
from onnx_conformance.values.types import FLOAT32, FLOAT64
from tests.arithmetic.intervals import FIGURES, assert_interval, bounded, ulp


def ulps(n):
    return lambda y, type_: n * ulp(y, type_)


def floor(a):
    return lambda y, type_: a * FIGURES[type_][0]


def sigmoid(x):
    return 1 / (1 + exp(-x))


def gelu(x):
    return x / 2 * (1 + erf(x / sqrt(2)))


ATTRIBUTES = {
    "Celu": {"alpha": 3.0},
    "Elu": {"alpha": -3.0},
    "HardSigmoid": {"alpha": 0.25},
    "Selu": {"alpha": 3.0, "gamma": 0.5},
}
# The operator, its operands, the true function, and the radius in 32 or 64 bits and in 16.
ROWS = [
    ("Div", (1, 3), lambda a, b: a / b, ulps(3), ulps(2)),
    ("Reciprocal", (-96,), lambda x: 1 / x, ulps(3), ulps(2)),
    ("Sqrt", (2,), sqrt, ulps(3), ulps(2)),
    ("Exp", (-3,), exp, ulps(14), ulps(8)),
    ("Cosh", (-1.5,), cosh, ulps(11), ulps(5)),
    ("Expm1", (1 / 64,), lambda x: exp(x) - 1, ulps(8 + 1 / 32), ulps(2 + 1 / 32)),
    ("Sinh", (3,), sinh, ulps(14), ulps(8)),
    ("Sinh", (1 / 16,), sinh, floor(8), floor(2)),
    ("Log", (10,), log, ulps(8), ulps(2)),
    ("Log", (17 / 16,), log, floor(8), floor(2)),
    ("Log1p", (1 / 16,), lambda x: log(1 + x), ulps(8), ulps(4)),
    ("Pow", (3, 2.5), pow, ulps(16 + 10 * math.log(3)), ulps(2 + 10 * math.log(3))),
    ("Pow", (-3, -5), pow, ulps(16 + 20 * math.log(3)), ulps(2 + 20 * math.log(3))),
    ("Sin", (3,), sin, floor(22), floor(8)),
    ("Cos", (-1.5,), cos, floor(19), floor(5)),
    ("Cos", (0,), cos, ulps(8), ulps(2)),
    ("Tan", (13 / 16,), tan, floor(17.625 / math.cos(13 / 16) ** 2), ulps(4)),
    ("Tan", (1.5,), tan, floor(19 / math.cos(1.5) ** 2), floor(5 / math.cos(1.5) ** 2)),
    ("Asin", (15 / 16,), asin, ulps(16), ulps(4)),
    ("Acos", (127 / 128,), acos, floor(16), floor(4)),
    ("Atan", (3,), atan, ulps(16), ulps(4)),
    ("Asinh", (1 / 8,), asinh, floor(16), floor(4)),
    ("Acosh", (10,), acosh, ulps(16), ulps(4)),
    ("Acosh", (1.25,), acosh, floor(80 / 3), floor(20 / 3)),
    ("Acosh", (1,), acosh, floor(16), floor(4)),
    ("Atanh", (0.5,), atanh, floor(64 / 3), floor(16 / 3)),
    ("Tanh", (math.inf,), tanh, ulps(32), ulps(8)),
    ("Tanh", (0.25,), tanh, floor(32), floor(8)),
    ("Sigmoid", (-2,), sigmoid, floor(32), floor(8)),
    ("Erf", (math.inf,), erf, ulps(64), floor(16)),
    ("Erf", (0.25,), erf, floor(128), floor(16)),
    ("Elu", (5,), lambda x: x, ulps(16), ulps(4)),
    ("Elu", (-1 / 8,), lambda x: -3 * (exp(x) - 1), floor(48), floor(12)),
    ("Celu", (-1 / 8,), lambda x: 3 * (exp(x / 3) - 1), floor(48), floor(12)),
    ("Selu", (-1 / 8,), lambda x: 1.5 * (exp(x) - 1), floor(24), floor(6)),
    ("Softsign", (0.25,), lambda x: x / (1 + x), floor(8), floor(4)),
    ("HardSigmoid", (4,), lambda x: 1, ulps(8), ulps(4)),
    ("HardSwish", (5,), lambda x: x, ulps(8), ulps(4)),
    ("HardSwish", (-5,), lambda x: 0, floor(40), floor(20)),
    ("Softplus", (2,), lambda x: log(1 + exp(x)), ulps(16), ulps(4)),
    ("Softplus", (-3,), lambda x: log(1 + exp(x)), floor(48), floor(12)),
    ("Gelu", (2.5,), gelu, floor(160), ulps(8)),
    ("Swish", (-3,), lambda x: x * sigmoid(x), floor(192), floor(24)),
    ("Mish", (0.25,), lambda x: x * tanh(log(1 + exp(x))), floor(64), floor(8)),
]


@pytest.mark.parametrize("type_", FIGURES, ids=str)
@pytest.mark.parametrize(("op", "x", "function", "wide", "narrow"), ROWS, ids=[f"{r[0]}{r[1]}" for r in ROWS])
def test_budget(op, x, function, wide, narrow, type_):
    with gmpy2.context(precision=200):
        y = function(*map(gmpy2.mpfr, x))
    radius, eta = (wide if type_.bits >= 32 else narrow)(y, type_), FIGURES[type_][1]
    output = bounded(op, type_, *x, **ATTRIBUTES.get(op, {}))
    assert_interval(output, type_, y, radius + eta if abs(y) - radius < eta else radius)


def test_every_function_of_the_table_has_a_row():
    assert {row[0] for row in ROWS} == set(BUDGET_OF)


def test_constant_of_a_function_body_may_be_float32():
    assert_interval(bounded("HardSwish", FLOAT64, 1.5), FLOAT64, 1.125, 8 * 2**-52 + 1.5 * 2**-24)
    assert_interval(bounded("HardSwish", FLOAT32, 1.5), FLOAT32, 1.125, 8 * 2**-23)
