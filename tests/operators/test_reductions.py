import math

import numpy as np
import pytest

from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import encloses, evaluate, floats, questions


@pytest.mark.parametrize(
    ("op", "of_3_and_4", "of_nothing"),
    [
        ("ReduceSum", 7, 0),
        ("ReduceL1", 7, 0),
        ("ReduceL2", 5, 0),
        ("ReduceSumSquare", 25, 0),
        ("ReduceProd", 12, 1),
        ("ReduceMax", 4, -math.inf),
        ("ReduceMin", 3, math.inf),
        ("ReduceLogSum", math.log(7), -math.inf),
        ("ReduceLogSumExp", math.log(math.exp(3) + math.exp(4)), -math.inf),
    ],
)
def test_reductions_give_their_value_and_that_of_the_empty_set(op, of_3_and_4, of_nothing):
    assert evaluate(op, floats([3, 4]), keepdims=0) == np.float32(of_3_and_4)
    assert evaluate(op, floats([])).tolist() == [of_nothing]


def test_no_axes_still_square_each_element():
    assert evaluate("ReduceSumSquare", floats([3, -4]), noop_with_empty_axes=1).tolist() == [9, 16]


def test_integer_means_keep_every_bit():
    assert evaluate("ReduceMean", np.array([2**60, 2**60 + 2])).tolist() == [2**60 + 1]


@pytest.mark.parametrize(
    ("exclusive", "reverse", "sums", "products"),
    [(0, 0, [1, 3, 6], [1, 2, 6]), (1, 0, [0, 1, 3], [1, 1, 2]), (1, 1, [5, 3, 0], [6, 3, 1])],
)
def test_running_totals_match_the_examples_of_the_text(exclusive, reverse, sums, products):
    for op, expected in (("CumSum", sums), ("CumProd", products)):
        result = evaluate(op, floats([1, 2, 3]), np.array(0), exclusive=exclusive, reverse=reverse)
        assert result.tolist() == expected


def test_log_cum_sum_exp_follows_its_rules_for_special_values():
    result = evaluate("LogCumSumExp", floats([-np.inf, -np.inf, 1000, 1000, np.inf, np.inf, np.nan, 0]))
    expected = [-np.inf, -np.inf, 1000, 1000 + math.log(2), np.inf, np.inf, np.nan, np.nan]
    np.testing.assert_array_equal(result, floats(expected))


def test_bounds_hold_a_sequential_float32_computation():
    x = np.random.default_rng(0).uniform(0.5, 1.5, (50, 40)).astype(np.float32)
    assert encloses(evaluate("CumProd", x, np.array(1), bounds=True), np.cumprod(x, 1))
    assert encloses(evaluate("LogCumSumExp", x, axis=1, bounds=True), np.logaddexp.accumulate(x, 1))
    literal = np.log(np.exp(40 * x).sum(1, keepdims=True))
    assert encloses(evaluate("ReduceLogSumExp", 40 * x, np.array([1]), bounds=True), literal)


@pytest.mark.parametrize(("opset", "size", "is_open"), [(13, 200, True), (18, 200, False), (28, 2000, True)])
def test_overflow_of_log_sum_exp_is_open_unless_every_function_body_avoids_it(opset, size, is_open):
    assert bool(questions("ReduceLogSumExp", floats([size, size]), opset=opset)) == is_open


def test_an_axis_outside_the_rank_is_refused():
    with pytest.raises(NodeError, match="axis 2 is out of bounds"):
        evaluate("ReduceSum", floats([[1]]), np.array([2]))
