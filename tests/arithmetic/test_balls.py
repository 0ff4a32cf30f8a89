"""The bounds hold what sound arithmetic gives, and exclude what unsound arithmetic gives."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import ball, correctly_rounded
from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import decided, expected, final_rounding
from onnx_conformance.arithmetic.mpfr import mpfr
from onnx_conformance.arithmetic.rounding import round_to, to_odd, ulp
from onnx_conformance.arithmetic.sums import matmul, total
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.tolerances import Exact, Interval
from onnx_conformance.values.types import BFLOAT16, FLOAT16, FLOAT32

seeds = st.integers(0, 2**32)


def judged(formula, *tensors):
    with mpfr(128) as numbers, Context(numbers, bounds=True).active() as context:
        return expected(final_rounding(formula(*map(ball, tensors)))), context


def accepts(output, actual):
    return compare_outputs([np.asarray(actual)], [output]) is None


def operands(seed, *shapes, dtype=np.float32):
    rng = np.random.default_rng(seed)
    return [rng.uniform(-4, 4, shape).astype(dtype) for shape in shapes]


def ten_bits(x):
    return x.astype(np.float16).astype(x.dtype)


@given(seeds, st.sampled_from([np.float16, np.float32, np.float64]))
def test_dot_bound_holds_every_order_of_summation(seed, dtype):
    a, b = operands(seed, 16, 16, dtype=dtype)
    output, _ = judged(matmul, a, b)
    for order in (np.arange(16), np.argsort(a * b), np.argsort(-np.abs(a * b))):
        assert accepts(output, np.cumsum((a * b)[order], dtype=dtype)[-1])


@given(seeds)
def test_dot_bound_rejects_ten_bit_operands_and_float32_for_float64(seed):
    a, b = operands(seed, (4, 16), (16, 4))
    assert not accepts(judged(matmul, a, b)[0], ten_bits(a) @ ten_bits(b))
    wide = a.astype(np.float64), b.astype(np.float64)
    assert not accepts(judged(matmul, *wide)[0], (a @ b).astype(np.float64))


@given(seeds)
def test_composed_bound_holds_a_float32_softmax_with_or_without_the_shift(seed):
    (x,) = operands(seed, 12)
    output, _ = judged(lambda v: functions.exp(v) / total(functions.exp(v)), x)
    assert accepts(output, np.exp(x) / np.exp(x).sum())
    assert not accepts(output, ten_bits(np.exp(x) / np.exp(x).sum()))


@given(seeds, st.sampled_from([np.float16, np.float32, np.float64]))
def test_one_addition_is_exact_and_equals_the_hardware_result(seed, dtype):
    a, b = (np.abs(x) + dtype(1) for x in operands(seed, 9, 9, dtype=dtype))
    output, _ = judged(lambda x, y: correctly_rounded(x + y, x, y), a, b)
    assert output.tolerance == Exact()
    assert np.array_equal(output.value, a + b)


def test_sum_of_integers_is_exact_only_while_every_partial_sum_fits():
    assert judged(total, np.full(4, 2**22, np.float32))[0].tolerance == Exact()
    assert isinstance(judged(total, np.array([2**24, 1, -(2**24)], np.float32))[0].tolerance, Interval)


def test_subnormal_result_may_be_flushed():
    tiny = np.float32(2**-126)
    output, _ = judged(lambda x, y: correctly_rounded(x * y, x, y), tiny, np.float32(0.25))
    assert accepts(output, np.float32(2**-128))
    assert accepts(output, np.float32(0))
    assert not accepts(output, 2 * tiny)


@pytest.mark.parametrize(
    "formula",
    [lambda x: x * x / x, lambda x: 1 / (x / 3 - x / 3 + 1), lambda x: functions.log(x / 3 - x / 3 + 1)],
    ids=["overflow", "divisor-holds-zero", "outside-domain"],
)
def test_result_with_no_bound_is_noted(formula):
    assert judged(formula, np.float32(1e30))[1].unbounded
    assert not judged(formula, np.float32(7))[1].unbounded


def test_decision_near_its_threshold_is_noted_unless_the_value_is_exact():
    with Context(bounds=True).active() as context:
        assert decided(ball(np.float32(3)) * 2, np.floor) == 6
        assert not context.unbounded
        decided(ball(np.float32(18)) / 3, np.floor)
        assert context.unbounded == ["a decision lies within rounding error of its threshold"]


def test_integers_are_exact_and_overflow_is_an_open_question():
    output, context = judged(lambda a, b: a * b, np.int64(2**31 + 1), np.int64(2**31 - 1))
    assert (output.value, context.questions) == (2**62 - 1, set())
    output, context = judged(lambda a: a + 1, np.int8(127))
    assert (output.value, context.questions) == (-128, {"integer-overflow"})


@given(st.floats(-60000, 60000), st.sampled_from([FLOAT16, BFLOAT16, FLOAT32]))
def test_rounding_is_to_nearest_in_one_step(value, type_):
    x = np.asarray(value)
    error = abs(Fraction(float(round_to(x, type_))) - Fraction(value))
    assert error <= Fraction(float(ulp(x, type_))) / 2
    assert float(round_to(x, type_, np.floor)) <= value <= float(round_to(x, type_, np.ceil))


def test_value_just_past_a_tie_is_not_rounded_as_a_tie():
    assert float(round_to(np.asarray(1 + 2**-8 + 2**-40), BFLOAT16)) == 1 + 2**-7
    assert float(round_to(to_odd(np.asarray(1 + 2**-24), np.asarray(2**-90)), FLOAT32)) == 1 + 2**-23
