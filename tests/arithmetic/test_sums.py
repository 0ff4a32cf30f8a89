"""Sums, Winograd's allowance, and the three computations that have a bound of their own."""

import math

import numpy as np
import pytest

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Enclosure
from onnx_conformance.arithmetic.sums import growth_factor, matmul, mean, total
from onnx_conformance.values.types import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from tests.arithmetic.intervals import assert_ball, assert_interval, bounded, computed

ETA = 2**-14  # of float16, in which γ is K / (1024 - K)
U = 2**-24  # of float32, in which γ is K / (2²³ - K)
FINE = 1 + 2**-10  # no multiple of 2⁻⁸


def half(values, radii=0):
    return Ball(values, radii, FLOAT16)


@pytest.mark.parametrize(
    ("type_", "terms", "worst", "statistical"),
    [
        (FLOAT16, 1, 1 / 1023, 1 / 1023),
        (FLOAT16, 16, 1 / 63, 1 / 128),
        (FLOAT16, 511, 511 / 513, 511**0.5 / 512),
        (FLOAT16, 512, math.inf, math.inf),
        (BFLOAT16, 63, 63 / 65, 63**0.5 / 64),
        (BFLOAT16, 64, math.inf, math.inf),
        (FLOAT32, 64, 1 / 131071, 2**-19),
        (FLOAT64, 64, 1 / (2**46 - 1), 2**-48),
    ],
    ids=str,
)
def test_growth_factor(type_, terms, worst, statistical):
    for context, factor in ((Context(), worst), (Context(statistical=True), statistical)):
        with context.active():
            assert growth_factor(terms, type_) == pytest.approx(factor, rel=1e-15, abs=0)


# The operands, a bias, the true value and the radius. Each exact sum stands before one that just is not.
DOTS = {
    "reaches-2^p": ([1025, 1023], [1, 1], None, 2048, 0),
    "passes-2^p": ([1025, 1024], [1, 1], None, 2049, 2049 / 511 + 4 * ETA),
    "cancels-within-2^p": ([1025, 1023], [1, -1], None, 2, 0),
    "cancels-past-2^p": ([1025, 1024], [1, -1], None, 1, 2049 / 511 + 4 * ETA),
    "multiples-of-8": ([2050, 2046], [4, 4], None, 16384, 0),
    "more-multiples-of-8": ([2050, 2048], [4, 4], None, 16392, 16392 / 511 + 4 * ETA),
    "multiples-of-2^-8": ([1, 2**-8], [1, 1], None, 1 + 2**-8, 0),
    "multiples-of-2^-9": ([1, 2**-9], [1, 1], None, 1 + 2**-9, (1 + 2**-9) / 511 + 4 * ETA),
    "normal-products": ([2**-7], [2**-7], None, ETA, 0),
    "subnormal-products": ([3 * 2**-8], [2**-7], None, 1.5 * ETA, 1.5 * ETA / 1023 + 2 * ETA),
    "bias-on-the-grid": ([1026, 1022], [1, 1], 2, 2050, 0),
    "bias-on-a-finer-grid": ([1026, 1022], [1, 1], 1, 2049, 2049 * 3 / 1021 + 6 * ETA),
    "long": ([1] * 2048, [1] * 2048, None, 2048, 0),
    "longest-inexact": ([FINE] * 511, [1] * 511, None, 511 * FINE, 511 * FINE * 511 / 513 + 1022 * ETA),
}


@pytest.mark.parametrize(("a", "b", "bias", "centre", "radius"), DOTS.values(), ids=DOTS)
def test_dot_product(a, b, bias, centre, radius):
    assert_ball(lambda: matmul(half(a), half(b), bias and half(bias)), centre, radius)


def test_dot_product_of_inexact_operands():
    spread, size = (5 * 0.25 + 0.5 * 3.25) + (2 * 1 + 0) + 0.125, 5.5 * 3.25 + 2 * 5 + 7.125
    radius = spread + size * 3 / 1021 + 6 * ETA
    assert_ball(lambda: matmul(half([5, 2], [0.5, 0]), half([-3, 4], [0.25, 1]), half(7, 0.125)), 0, radius)


def test_sum_has_no_bound_if_it_is_too_long_or_some_order_overflows():
    assert computed(lambda: total(half([FINE] * 512)))[2]
    assert not computed(lambda: total(half([32768, -32736])))[2]
    assert computed(lambda: total(half([32768, -32768])))[2]


def test_mean_may_divide_each_term():
    each = 6 * 2**-11 * 4 + 2 * ETA  # the radii of 9/3 and -3/3; a third η is that of 0/3
    assert_ball(lambda: mean(half([9, -3, 0])), 2, each + ETA + (4 + each + ETA) * 3 / 1021 + 6 * ETA)


HALF_SUM_RADIUS = 2 / (2**10 - 2) * (7 + 2**-9) + 4 * 2**-14
# One window of [1, 3] on the first two elements. The third is the largest, and only Winograd's mixes it in.
CONVOLUTIONS = {
    "inexact": (FLOAT32, [FINE, 2, 100], None, FINE + 6, 4 * 2 / (2**23 - 2) * 400),
    "bias": (FLOAT32, [FINE, 2, 100], [-50], FINE - 44, 4 * 3 / (2**23 - 3) * 450),
    "float64": (FLOAT64, [FINE, 2, 100], None, FINE + 6, 4 * 2 / (2**52 - 2) * 400),
    "exact": (FLOAT32, [1, 2, 100], None, 7, 4 * 2 / (2**23 - 2) * 400),
    "exact-and-large": (FLOAT32, [1, 2, 2**20], None, 7, 0.25),
    "inexact-and-large": (FLOAT32, [FINE, 2, 2**20], None, FINE + 6, 4 * 2 / (2**23 - 2) * 2**22),
    "exact-in-float16": (FLOAT16, [1, 2, 100], None, 7, 0.25),
    "none-if-inexact-in-float16": (FLOAT16, [1 + 2**-9, 2, 100], None, 7 + 2**-9, HALF_SUM_RADIUS),
}


@pytest.mark.parametrize(("type_", "x", "bias", "centre", "radius"), CONVOLUTIONS.values(), ids=CONVOLUTIONS)
def test_winograd_allowance(type_, x, bias, centre, radius):
    assert_interval(bounded("Conv", type_, [[x]], [[[1, 3]]], bias, strides=[2]), type_, centre, radius)


def test_no_allowance_for_a_kernel_of_one_element_or_in_the_statistical_bound():
    x = [[[1, 2, 100]]]
    assert_interval(bounded("Conv", FLOAT32, x, [[[3]]], strides=[3]), FLOAT32, 3, 0)
    assert_interval(bounded("Conv", FLOAT32, x, [[[1, 3]]], strides=[2], statistical=True), FLOAT32, 7, 0)


@pytest.mark.parametrize(
    ("op", "x", "centre", "radius"),
    [
        ("ReduceProd", [1.5, 2.5, -4.25], -15.9375, 15.9375 / 511),
        ("ReduceProd", [16, 16, 8], 2048, 0),
        ("ReduceProd", [15, 15, 18], 4050, 4050 / 511),
        ("Det", [[7, 6], [1, 2]], 8, 6 / 1018 * 64),  # the columns have the greater norms
        ("Det", [[7, 1], [6, 2]], 8, 6 / 1018 * 64),
    ],
)
def test_product_and_determinant(op, x, centre, radius):
    assert_interval(bounded(op, FLOAT16, x), FLOAT16, centre, radius)


@pytest.mark.parametrize(
    ("type_", "signal", "inverse", "centre", "radius"),
    [
        (FLOAT32, [1, 2, -2], 0, 1, (55 * 54**0.5 + 57 * 5) * U),  # Bluestein's algorithm
        (FLOAT32, [1, 2, 3], 1, 2, (55 * 84**0.5 + 57 * 6) * U / 3),
        (FLOAT16, [400, 200, -200, 100], 0, 500, 24 * 2**-11 * 900 + 76 * U * 900),  # the plain sum
    ],
    ids=str,
)
def test_first_bin_of_a_fourier_transform(type_, signal, inverse, centre, radius):
    spectrum = bounded("DFT", type_, np.array(signal, type_.dtype).reshape(1, -1, 1), inverse=inverse)
    first = Enclosure(*(end[0, 0, :1] for end in (spectrum.value, spectrum.lower, spectrum.upper)))
    assert_interval(first, type_, centre, radius)
