import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import numpy_helper

from onnx_conformance.errors import InputError
from onnx_conformance.judge.closeness import compare_tensors

pytestmark = pytest.mark.filterwarnings("error")


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.lists(st.tuples(st.floats(width=32), st.floats(0.99, 1.01)), max_size=3), st.booleans())
def test_close_has_the_meaning_of_allclose(pairs, equal_nan):
    expected = np.array([e for e, _ in pairs], np.float64)
    actual = np.array([e * factor for e, factor in pairs], np.float64)
    options = {"rtol": 5e-3, "atol": 1e-8, "equal_nan": equal_nan}
    assert compare_tensors(actual, expected, **options).close == np.allclose(actual, expected, **options)


def test_message_names_the_first_mismatch_and_errors_the_largest():
    result = compare_tensors([[1.0, 2.5], [np.inf, 110.0]], [[1.0, 2.0], [np.inf, 100.0]])
    assert not result
    assert result.message == "mismatch at index 1: expected 2.0, got 2.5; 2 of 4 elements differ"
    assert (result.max_abs_error, result.max_abs_index) == (10, 3)
    assert (result.max_rel_error, result.max_rel_index) == (0.25, 1)


def test_ties_go_to_the_first_and_no_finite_pair_gives_minus_one():
    assert compare_tensors([np.inf, 2.0, 2.0], [np.inf, 1.0, 1.0]).max_abs_index == 1
    for nothing in ([], [np.inf]):
        result = compare_tensors(nothing, nothing)
        assert (result.close, result.max_abs_index, result.max_rel_index) == (True, -1, -1)


def test_relative_error_is_infinite_where_only_the_expected_value_is_zero():
    result = compare_tensors([0.0, 1e-9], [0.0, 0.0])
    assert (result.close, result.max_rel_error, result.max_rel_index) == (True, math.inf, 1)


def test_type_and_shape_must_be_equal():
    assert "expected float64, got float32" in compare_tensors(np.ones(1, "f4"), np.ones(1)).message
    assert "expected [1], got []" in compare_tensors(1.0, [1.0]).message


def test_nan_matches_only_on_request_and_the_message_says_so():
    assert "equal_nan is not set" in compare_tensors([np.nan], [np.nan]).message
    assert compare_tensors([np.nan], [np.nan], equal_nan=True)
    assert not compare_tensors([np.nan], [1.0], equal_nan=True)


def test_strings_are_exact_and_narrow_types_byte_for_byte():
    assert compare_tensors(np.array(["a"]), np.array([b"a"], object))
    assert "expected 'b', got 'B'" in compare_tensors(["a", "B"], ["a", "b"]).message
    zero, minus_zero = (np.array([z], ml_dtypes.float8_e4m3fn) for z in (0.0, -0.0))
    assert not compare_tensors(minus_zero, zero, atol=1)
    assert not compare_tensors(np.array([1], ml_dtypes.int4), np.array([2], ml_dtypes.int4), atol=5)
    assert not compare_tensors([True], [False], atol=5)


def test_integers_do_not_pass_through_a_float():
    assert compare_tensors([2**62 + 1], [2**62], rtol=0).max_abs_error == 1
    assert compare_tensors([2**63 - 1], [-(2**63)]).max_abs_error == 2.0**64


def test_complex_error_is_a_modulus():
    assert compare_tensors([3 + 4j], [0j]).max_abs_error == 5


def test_tensor_proto_is_accepted():
    assert compare_tensors(numpy_helper.from_array(np.ones(2)), np.ones(2))


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="not negative"):
        compare_tensors([1.0], [1.0], rtol=-1)
    with pytest.raises(InputError, match="cannot compare a dict"):
        compare_tensors({}, [1.0])
