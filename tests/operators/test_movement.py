"""Operators that move data, against NumPy where it takes another route, and against values worked by hand."""

import numpy as np
import pytest

from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import evaluate, floats

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def ints(*values):
    return np.array(values, dtype=np.int64)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_padding_agrees_with_numpy(mode):
    padded = evaluate("Pad", X, ints(1, 0, 3, 0, 2, 1), mode=mode)
    np.testing.assert_array_equal(padded, np.pad(X, [(1, 0), (0, 2), (3, 1)], mode))


def test_a_negative_pad_removes_elements():
    assert evaluate("Pad", floats([1, 2, 3]), ints(-2, 1), floats(9)).tolist() == [3, 9]


def test_an_odd_difference_is_settled_at_the_back():
    assert evaluate("CenterCropPad", floats([1, 2, 3, 4, 5]), ints(2)).tolist() == [2, 3]
    assert evaluate("CenterCropPad", floats([1, 2]), ints(5)).tolist() == [0, 1, 2, 0, 0]


@pytest.mark.parametrize(
    ("start", "end", "step", "expected"),
    [(-1, -(2**63), -2, [4, 2, 0]), (-1, 2**63 - 1, -1, []), (-9, -9, -1, [0]), (-9, 99, 3, [0, 3])],
)
def test_slice_clamps_by_the_direction_of_its_step(start, end, step, expected):
    assert evaluate("Slice", np.arange(5), ints(start), ints(end), ints(0), ints(step)).tolist() == expected


@pytest.mark.parametrize(("mode", "first_block"), [("DCR", [[0, 2], [4, 6]]), ("CRD", [[0, 1], [2, 3]])])
def test_depth_and_space_undo_each_other(mode, first_block):
    deep = floats(range(8)).reshape(1, 8, 1, 1)
    wide = evaluate("DepthToSpace", deep, blocksize=2, mode=mode)
    assert wide[0, 0].tolist() == first_block
    np.testing.assert_array_equal(evaluate("SpaceToDepth", wide, blocksize=2, mode=mode), deep)


def test_each_batch_is_gathered_with_its_own_tuple():
    assert evaluate("GatherND", X, ints([2, -1], [0, 1]), batch_dims=1).tolist() == [11, 13]


@pytest.mark.parametrize(
    ("reduction", "expected"),
    [
        ("add", [6, 5, -9]),
        ("mul", [-24, 5, 14]),
        ("max", [4, 5, -2]),
        ("min", [-2, 5, -7]),
        ("mean", [1, 5, -5]),
    ],
)
def test_a_reduction_takes_in_the_element_and_all_its_updates(reduction, expected):
    scattered = evaluate(
        "ScatterElements", ints(1, 5, -7), ints(0, 2, -3, 0), ints(3, -2, 4, -2), reduction=reduction
    )
    assert scattered.tolist() == expected


def test_a_range_keeps_every_bit_of_an_int64():
    start, limit, delta = (np.array(v) for v in (2**60 + 1, 2**60 - 6, -3))
    assert evaluate("Range", start, limit, delta).tolist() == [2**60 + 1, 2**60 - 2, 2**60 - 5]


@pytest.mark.parametrize(
    ("operator", "inputs", "message"),
    [
        ("Gather", (X, ints(2)), "index 2 is outside an axis of size 2"),
        ("Reshape", (X, ints(-2, 12)), "has an extent below -1"),
        ("Pad", (X, ints(1, 1)), "there are 2 pads for 3 axes"),
        ("Tile", (X, ints(2)), "there are 1 repeats for 3 axes"),
        ("ScatterND", (X, ints([0]), X), r"updates must have shape \[1, 3, 4\]"),
        ("Range", (floats(0), floats(1), floats(0)), "delta must not be zero"),
    ],
)
def test_invalid_operands_are_refused_with_their_cause(operator, inputs, message):
    with pytest.raises(NodeError, match=message):
        evaluate(operator, *inputs)
