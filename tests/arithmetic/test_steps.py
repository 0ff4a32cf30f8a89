"""Criterion B, step by step; then what lies between nodes, and the two ends of a type's range."""

import math
from fractions import Fraction

import numpy as np
import pytest

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.arithmetic.combine import either, greatest, maximum, minimum, stack
from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import as_ball, expected
from onnx_conformance.values.types import FLOAT16, FLOAT32, FLOAT64
from tests.arithmetic.intervals import FIGURES, accepts, assert_ball, assert_interval, bounded, computed

every_type = pytest.mark.parametrize("type_", FIGURES, ids=str)


def steps(type_):
    """A formula of a = 5 ± 1/2, b = -3 ± 1/4 and an exact n = 15, its true value, and its radius."""
    u, eta = FIGURES[type_]
    root_ulps = 3 if type_.bits >= 32 else 2
    return {
        "sum": (lambda a, b, n: a + b, 2, 0.75 + 2.75 * u + eta),
        "difference": (lambda a, b, n: a - b, 8, 0.75 + 8.75 * u + eta),
        "from-a-scalar": (lambda a, b, n: 1 - a, -4, 0.5 + 4.5 * u + eta),
        "product": (lambda a, b, n: a * b, -15, 5 * 0.25 + 0.5 * 3.25 + 17.875 * u + eta),
        "quotient": (lambda a, b, n: a / b, Fraction(-5, 3), (0.5 + 5 / 12) / 2.75 + 6 * 2 * u + eta),
        "reciprocal": (lambda a, b, n: 9 / a, Fraction(9, 5), 0.9 / 4.5 + 6 * 2 * u + eta),
        "quotient-is-never-exact": (lambda a, b, n: n / 8, 1.875, 6 * 1.875 * u + eta),
        "over-a-power-of-two": (lambda a, b, n: a.over(-4), -1.25, 0.125 + 1.375 * u + eta),
        "exact-over-a-power-of-two": (lambda a, b, n: n.over(8), 1.875, 0),
        "over-another-number": (lambda a, b, n: n.over(5), 3, 6 * 3 * u + eta),
        "negation": (lambda a, b, n: -a, -5, 0.5),
        "magnitude": (lambda a, b, n: abs(b), 3, 0.25),
        "maximum": (lambda a, b, n: maximum(n, b), 15, 0.25),
        "minimum": (lambda a, b, n: minimum(a, b), -3, 0.5),
        "maximum-along-an-axis": (lambda a, b, n: greatest(stack([a, n, b])), 15, 0.5),
        "wider-formula-last": (lambda a, b, n: either(n, lambda: 3 * a), 15, 1.5 + 16.5 * u + eta),
        "wider-formula-first": (lambda a, b, n: either(3 * a, lambda: n), 15, 1.5 + 16.5 * u + eta),
        "result-that-is-held": (lambda a, b, n: n * n - 1, 224, 0),
        "result-that-is-not": (lambda a, b, n: n + u, 15 + Fraction(u), 15 * u + u * u + eta),
        "constant-that-is-held": (lambda a, b, n: constant(0.375, type_), 0.375, 0),
        "constant-that-is-not": (
            lambda a, b, n: constant(Fraction(1, 3), type_),
            Fraction(1, 3),
            u / 3 + eta,
        ),
        # 12.25 ± 6 falls further than it rises, to 2.5². The budget is that at 3.5 + 1, where an ULP is 8u.
        "function": (lambda a, b, n: functions.sqrt((n - 2.75).widened(6)), 3.5, 1 + root_ulps * 8 * u),
    }


@every_type
@pytest.mark.parametrize("name", steps(FLOAT32))
def test_step(name, type_):
    formula, centre, radius = steps(type_)[name]
    assert_ball(
        lambda: formula(Ball(5, 0.5, type_), Ball(-3, 0.25, type_), Ball(15, 0, type_)), centre, radius
    )


def test_budget_grows_with_the_largest_argument_in_the_ball():
    """Over 0 ± 1, Exp rises by e - 1, and has 2 + 2·1 ULPs of e. That reaches zero, which adds η."""
    assert_ball(lambda: functions.exp(Ball(0, 1, FLOAT16)), 1, math.e - 1 + 4 * 2**-9 + 2**-14)


def test_conversion_rounds_only_to_a_narrower_type():
    assert_ball(lambda: Ball(7, 0.5, FLOAT32).to(FLOAT16), 7, 0.5 + 7.5 * 2**-11 + 2**-14)
    assert_ball(lambda: Ball(7, 0.5, FLOAT32).to(FLOAT64), 7, 0.5)


@every_type
def test_rounded_value_is_loosened_by_one_step_for_the_next_node_only(type_):
    u, _ = FIGURES[type_]
    rounded, held = bounded("Add", type_, 1.5, u / 2), bounded("Add", type_, 1.5, 2 * u)
    assert_interval(rounded, type_, 1.5, 0)
    assert_interval(bounded("Neg", type_, rounded), type_, -1.5, 2 * u)
    assert_interval(bounded("Transpose", type_, rounded), type_, 1.5, 2 * u)
    assert_interval(bounded("Neg", type_, held), type_, -1.5 - 2 * u, 0)


def test_fused_nodes_may_keep_what_the_first_would_round_away():
    """2048 + 1 rounds to 2048, whose neighbours are 2047 and 2050. The fused result is 1."""
    difference = bounded("Sub", FLOAT16, bounded("Add", FLOAT16, 2048, 1), 2048)
    assert_interval(difference, FLOAT16, 0, 2 + 2 * 2**-11 + 2**-14)


@every_type
def test_subnormal_result_or_operand_may_be_flushed(type_):
    u, eta = FIGURES[type_]
    assert_interval(bounded("Mul", type_, 2 * eta, 0.5), type_, eta, 0)
    assert_interval(bounded("Mul", type_, eta, 0.25), type_, eta / 4, eta)
    assert_interval(bounded("Mul", type_, eta, 64), type_, 64 * eta, 0)
    assert_interval(bounded("Mul", type_, eta / 4, 64), type_, 16 * eta, (16 + 32 * u + 1) * eta)
    assert_interval(bounded("Transpose", type_, eta / 4), type_, eta / 4, 0)


def test_cast_may_flush_a_subnormal_of_float32_but_not_of_float16():
    tiny = 2.0**-130
    output = expected(bounded("Cast", FLOAT32, tiny, to=FLOAT64.code))
    assert [accepts(output, y) for y in (tiny, 0.0, tiny / 2, np.nextafter(tiny, 1))] == [1, 1, 0, 0]
    assert_interval(bounded("Cast", FLOAT16, 2.0**-20, to=FLOAT64.code), FLOAT64, 2.0**-20, 0)


@pytest.mark.parametrize(
    ("formula", "inside", "outside"),
    [
        (lambda r: Ball(65000, r, FLOAT16) * 0.5, 504, 505),  # the greatest float16 is 65504
        (lambda r: 1 / Ball(3, r, FLOAT16), 2.999, 3),
        (lambda r: functions.sqrt(Ball(3, r, FLOAT16)), 3, 3.001),
    ],
    ids=["overflow", "divisor", "domain"],
)
def test_radius_at_which_the_bound_ends(formula, inside, outside):
    assert not computed(lambda: formula(inside))[2]
    assert computed(lambda: formula(outside))[2]


def test_one_addition_overflows_from_the_tie_above_the_greatest_number():
    assert_interval(bounded("Add", FLOAT16, 65472, 15), FLOAT16, 65472, 0)
    for addend, right, wrong in ((15, 65504, np.inf), (16, np.inf, 65504)):
        output = expected(bounded("Add", FLOAT16, 65504, addend))
        assert accepts(output, np.float16(right))
        assert not accepts(output, np.float16(wrong))


@pytest.mark.parametrize(("type_", "roundings"), [(FLOAT64, 32), (FLOAT32, 32), (FLOAT16, 2)])
def test_an_operand_of_a_rewritten_graph_is_a_few_roundings_off_unless_it_is_whole(type_, roundings):
    with Context(bounds=True, rewritable=True).active():
        radii = as_ball(np.asarray([-1.5, 3], type_.dtype)).radius
    assert list(radii) == pytest.approx([1.5 * roundings * FIGURES[type_][0], 0], rel=1e-9, abs=0)
