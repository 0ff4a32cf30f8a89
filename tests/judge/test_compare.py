"""What the harness vectors leave to each harness: messages, the worst element, and values from NumPy."""

import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onnx_conformance.formats.records import load
from onnx_conformance.judge.accuracy import largest_errors
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.deviation import Deviation, store_deviation
from onnx_conformance.judge.numerals import read_numeral
from onnx_conformance.judge.tolerances import (
    Allclose,
    AnyOf,
    Distribution,
    Exact,
    Expected,
    Interval,
    Unordered,
)
from onnx_conformance.values.types import BY_NAME, ELEMENT_TYPES, STRING

pytestmark = pytest.mark.filterwarnings("error")


def f32(*values):
    return np.array(values, np.float32)


def compare(actual, expected, tolerance=None):
    return compare_outputs([actual], [Expected(expected, tolerance or Exact())])


@pytest.mark.parametrize("type_", ELEMENT_TYPES, ids=str)
def test_every_element_type_is_judged_under_every_general_tolerance(type_):
    right, wrong = (np.array(v, object if type_ is STRING else None) for v in ([1, 1], [1, 0]))
    right, wrong = (
        t.astype(str).astype(object) if type_ is STRING else t.astype(type_.dtype) for t in (right, wrong)
    )
    tolerances = [Exact(True), Interval(right, right), Allclose(), AnyOf((right,), True), Unordered(0, (0,))]
    for tolerance in tolerances:
        assert compare(right.copy(), right, tolerance) is None
        deviation = compare(wrong, right, tolerance)
        assert (deviation.index, deviation.failed, deviation.total) == ((1,), 1, 2)
        assert load(Deviation, json.loads(json.dumps(store_deviation(deviation)))) == deviation


def test_message_gives_place_bounds_and_count():
    bounds = Interval([{"p": f32(0, 0, 0)}], [{"p": f32(2, 2, 2)}])
    deviation = compare_outputs(
        [[{"p": f32(3, 1, 9)}]], [Expected([{"p": f32(1, 1, 1)}], bounds)], data_set=2
    )
    assert deviation.message == (
        "data set 2, output 0[0]['p'] at [2]: outside its bounds: expected 1.0 (from 0.0 to 2.0), got 9.0; "
        "2 of 3 elements fail"
    )


def test_worst_element_is_a_nan_first_and_else_the_furthest_in_ulps():
    assert compare(f32(1001, 1.5, 1), f32(1000, 1, 1)).index == (1,)
    deviation = compare(f32(np.inf, 1.5, np.nan), f32(1, 1, 1))
    assert (deviation.rule, deviation.index, deviation.failed) == ("compare.nan", (2,), 3)


def test_worst_integer_is_found_without_overflow():
    deviation = compare(np.array([5, 2**63 - 1]), np.array([0, -(2**63)]))
    assert (deviation.expected, deviation.actual) == ("-9223372036854775808", "9223372036854775807")


def test_string_from_an_implementation_stays_on_one_short_line():
    deviation = compare(np.array(["\x1b[2J\n\udcff" + "x" * 9000], object), np.array(["a"], object))
    assert deviation.message.isprintable() and len(deviation.message) < 250


def test_layout_in_memory_makes_no_difference():
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert compare(np.asfortranarray(matrix), matrix) is None
    assert compare(matrix.astype(">f4"), matrix) is None
    assert compare(np.array([b"\xc3\xa9"], object), np.array(["é"], object)) is None
    assert compare(f32(1).view(">f4"), f32(1)).rule == "compare.exact"


def test_value_that_onnx_cannot_hold_is_a_deviation():
    assert "got NumPy's datetime64[s]" in compare(np.zeros(1, "M8[s]"), f32(0)).message
    assert compare(1.0, f32(1)).message == "output 0: wrong kind of value: expected tensor, got float"


def test_upstream_tolerance_adds_its_terms_and_keeps_integers_exact():
    assert compare(f32(101.5, np.nan), f32(100, np.nan), Allclose(0.01, 0.6)) is None
    assert compare(f32(101.7), f32(100), Allclose(0.01, 0.6)).rule == "upstream.allclose"
    assert compare(np.array([10001]), np.array([10000]), Allclose()).rule == "compare.integer"


def test_full_sized_sample_passes_and_a_slightly_wrong_law_fails():
    draws = np.random.default_rng(1).normal(3, 2, 100_000).astype(np.float32)
    law, zeros = Distribution("normal", (3, 2), 0.0104, 0.0147), np.zeros_like(draws)
    assert compare(draws, zeros, law) is None
    assert compare(draws + np.float32(0.1), zeros, law).rule == "compare.distance"
    assert compare(np.sort(draws), zeros, law).rule == "compare.ascent"


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(-7e4, 7e4))
def test_numerals_round_as_the_hardware_does(double, moderate):
    assert read_numeral(repr(double).encode(), BY_NAME["float64"]) == Fraction(double)
    with np.errstate(over="ignore"):
        assert read_numeral(f"{moderate:.1100f}".encode(), BY_NAME["float16"]) == float(np.float16(moderate))


@pytest.mark.parametrize("text", ["1e99999", "1_0", "٣", "1\n", "0x10", "1" * 3000])
def test_what_only_python_would_read_is_no_numeral(text):
    assert read_numeral(text.encode(), BY_NAME["float32"]) is None


def test_accuracy_is_in_ulps_that_stop_shrinking_at_one():
    expected = [Expected([f32(8, 0, np.nan)], Exact()), Expected(np.array([1]), Exact())]
    assert largest_errors([[f32(8 + 3 * 2**-20, 0, np.nan)], np.array([1])], expected) == {"float32": 3}
    assert largest_errors([[f32(8, 2**-22, np.inf)], np.array([1])], expected) == {"float32": 2}
    assert largest_errors([f32(5)], [Expected(f32(1), AnyOf((f32(5),)))]) == {}
