"""A result is open exactly where two readings of an operator's text part."""

import numpy as np
import pytest

from tests.operators.single_node import evaluate, floats, questions


def integers(values):
    return np.array(values, np.int64)


WIDE, CEIL = "integers-as-floats", {"kernel_shape": [2], "strides": [2], "auto_pad": "VALID", "ceil_mode": 1}
# The question, the operator, the last inputs that the text decides, the first that it does not, and options.
EDGES = [
    (WIDE, "Gemm", [integers([[2**23]]), integers([[2]])], [integers([[2**23 + 1]]), integers([[2]])], {}),
    (WIDE, "Shrink", [integers([2**24 - 1])], [integers([2**24])], {"bias": 1.0}),
    (WIDE, "ReduceMean", [integers([2**52, -(2**52)])], [integers([2**52 + 2, -(2**52)])], {}),
    (WIDE, "ReduceLogSum", [integers([2**23, 1 - 2**23])], [integers([2**23 + 1, -(2**23)])], {"opset": 13}),
    (WIDE, "ReduceL2", [integers([2**12])], [integers([2**12 + 1])], {"opset": 13}),
    ("exp-near-overflow", "Exp", [floats([88.37, 89, -88.5])], [floats([88.38])], {}),
    ("exp-near-overflow", "Cosh", [floats([-88.37, 90])], [floats([-89])], {}),
    ("formula-overflows", "LogSoftmax", [floats([0, -87])], [floats([0, -88])], {}),
    ("pool-valid-ceil-mode", "MaxPool", [floats([[range(4)]])], [floats([[range(5)]])], CEIL),
]


@pytest.mark.parametrize(("question", "op", "decided", "left_open", "options"), EDGES)
def test_a_question_begins_at_its_edge(question, op, decided, left_open, options):
    assert not questions(op, *decided, **options)
    assert questions(op, *left_open, **options) == {question}


@pytest.mark.parametrize(
    ("opset", "divisor", "is_open"), [(28, 0.1, True), (28, 0.75, False), (13, 0.1, False)]
)
def test_mod_28_is_open_where_its_formula_rounds(opset, divisor, is_open):
    asked = questions("Mod", floats([7.35]), floats([divisor]), fmod=1, opset=opset)
    assert ("mod-rounded-multiple" in asked) == is_open


@pytest.mark.parametrize(("threshold", "is_open"), [(0.5, True), (0.25, False)])
def test_a_score_equal_to_the_threshold_is_open(threshold, is_open):
    operands = floats([[[0, 0, 1, 1]]]), floats([[[0.5]]]), np.array(1), floats(0), floats(threshold)
    assert ("nms-equal-score" in questions("NonMaxSuppression", *operands)) == is_open


def test_symmetric_resize_is_decided_where_both_scales_find_equal_elements():
    centred = {"coordinate_transformation_mode": "half_pixel_symmetric", "nearest_mode": "floor"}
    level, rising, scale = floats([1, 2, *[3] * 6]), floats(range(8)), floats([0.4375])
    assert evaluate("Resize", level, None, scale, **centred).tolist() == [2, 3, 3]
    assert evaluate("Resize", level, None, scale, nearest_mode="floor").tolist() == [1, 3, 3]
    assert not questions("Resize", level, None, scale, **centred)
    assert questions("Resize", rising, None, scale, **centred) == {"resize-fractional-length"}
