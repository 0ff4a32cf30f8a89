from itertools import product

import numpy as np
import pytest
from ml_dtypes import bfloat16, int4

from onnx_conformance.formats.schemas import load_schema
from onnx_conformance.judge.deviation import RULES, Deviation
from onnx_conformance.judge.gravest import gravest_deviation
from onnx_conformance.judge.kinds import FailureKind, kind_of_deviation, relative_error
from onnx_conformance.judge.tolerances import Exact, Expected, Unordered


def deviation(*outputs):
    """Of one data set, from pairs of an actual and an expected output."""
    actual, expected = zip(*outputs, strict=True)
    return gravest_deviation([(actual, [Expected(value, Exact(signed_zero=True)) for value in expected])])


@pytest.mark.parametrize(
    ("dtype", "expected", "actual", "kind"),
    [
        ("f8", 0.1, np.float32(0.1), "float64 narrowed"),
        ("f8", 1 + 2**-52, 1, "float64 narrowed"),
        ("f8", 1e300, np.inf, "float64 narrowed"),
        ("f8", 0.1, 0.1 + 2e-17, "near miss"),
        ("f8", 0.1, 0.5, "wrong value"),
        ("f4", 0.99999994, 1, "near miss"),
        ("f4", 1e-40, 0, "near miss"),
        ("f4", 1, 1.02, "wrong value"),
        ("f4", 3e38, np.inf, "wrong NaN or infinity"),
        ("f4", 1, np.nan, "wrong NaN or infinity"),
        ("f4", -0.0, 0.0, "zero of the wrong sign"),
        ("f2", 0.1, 0.10004, "near miss"),
        (bfloat16, 1, 1 + 2**-7, "near miss"),
        ("i8", 2**40 + 5, 5, "int64 narrowed"),
        ("i8", 2**40, 0, "int64 narrowed"),
        ("u8", 2**40 + 2**32 - 1, 2**64 - 1, "int64 narrowed"),
        ("i8", 2**40 + 5, 0, "wrong value"),
        ("i8", 2**53 + 1, 2**53, "near miss"),
        ("i8", 1000, 1001, "wrong value"),
        ("O", "1.0", "1.001", "wrong value"),
    ],
)
def test_kind_of_a_wrong_element(dtype, expected, actual, kind):
    assert kind_of_deviation(deviation((np.array([actual], dtype), np.array([expected], dtype)))) == kind


@pytest.mark.parametrize(
    ("actual", "expected", "right"),
    [
        (np.int32([1, -2]), np.int64([1, -2]), True),
        (np.int32([1, 2]), np.int64([1, -2]), False),
        (np.uint8([1, 0]), np.array([True, False]), True),
        (np.uint8([2, 0]), np.array([True, False]), False),
        (np.float32([1.5]), np.int64([1]), False),
        (np.int32([257]), np.int8([1]), False),
        (np.int8([-3]), np.array([-3], int4), True),
        (np.float32([0.1]), np.float16([0.1]), True),
        (np.complex64([1 + 1j]), np.float32([1]), False),
        (np.array(["1"], object), np.float32([1]), False),
        ([np.int32([7])], [np.int64([7])], True),
    ],
)
def test_wrong_element_type_says_whether_the_values_are_right(actual, expected, right):
    found = deviation((actual, expected))
    assert (found.rule, found.values_right) == ("compare.element-type", right)
    assert kind_of_deviation(found) is (FailureKind.TYPE_ALONE if right else FailureKind.TYPE)


def test_near_miss_does_not_hide_garbage_in_a_later_output_or_data_set():
    one, near, garbage = np.float32([1]), np.float32([1.001]), np.float32([99])
    assert deviation((near, one), (garbage, one), (garbage, one)).output == 1
    assert gravest_deviation([([y], [Expected(one, Exact())]) for y in (near, garbage)]).data_set == 1


def test_group_of_outputs_with_a_misshapen_member_is_not_compared_further():
    expected = [Expected(np.float32([1, 2]), Unordered(0, (0, 1)))] * 2
    assert gravest_deviation([([np.float32([1]), np.float32([1, 2])], expected)]).rule == "compare.shape"


def test_any_text_in_a_deviation_has_a_kind():
    texts = [
        "",
        "nan",
        "-inf",
        "9" * 40,
        "9" * 400,
        "1e999",
        "1.7e308",
        "-1.7e308",
        "5e-324",
        "٣",
        "-",
        "0",
        "0.0",
    ]
    for rule, expected, actual in product(RULES, texts, texts):
        found = Deviation(rule, expected, actual, index=(), lower=expected, upper=actual)
        assert kind_of_deviation(found).gravity >= 0
        assert relative_error(found) is None or 0 < relative_error(found) <= 2


def test_schema_of_baselines_lists_every_kind():
    assert load_schema("baseline")["$defs"]["symptom"]["properties"]["kind"]["enum"] == list(FailureKind)
