"""Inputs that fit a wrong reading of the node too, so that it shows as a wrong answer and not as an error."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tools.recipes.kit import INF, LONG, NAN, Case, Const, Subject, recipe, subgraph

_SUMS = ("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceProd", "ReduceSum")
_LAST_AXIS = "A lone axis of -1 is the last one."
# Windows of 2 by 2 cells, of which two fit along each axis whether or not the attribute is read rightly.
_GEOMETRIES: dict[str, tuple[int, dict[str, Any]]] = {
    "dilations": (6, {"strides": [3, 3], "dilations": [1, 2]}),
    "pads": (5, {"strides": [3, 3], "pads": [1, 1, 0, 0]}),
    "strides": (6, {"strides": [3, 4]}),
}


@recipe(*_SUMS, "ReduceSumSquare", "ReduceMax", "ReduceMin", "MeanVarianceNormalization", since=11)
def lone_negative_axis(s: Subject) -> Case | None:
    """A lone axis of -1 is the last one, in a tensor whose axes are equally long."""
    if s.op == "MeanVarianceNormalization" and s.version < 29:
        return None
    return Case(s.uniform((3, 3, 3), 0.25, 4), axes=[-1])


@recipe("Squeeze", "Unsqueeze", since=11, name="lone_negative_axis")
def lone_negative_unit_axis(s: Subject) -> Case:
    """A lone axis of -1 is the last one, though the first would do as well."""
    return Case(s.data((1, 3, 1)), axes=[-1]).tagged("shape")


@recipe("CenterCropPad")
def square_axes(s: Subject) -> Iterator[Case]:
    """`axes` may name every axis, in another order."""
    yield Case(s.data((4, 4)), [2, 3], axes=[1, 0]).named("permuted").tagged("shape")
    yield Case(s.data((4, 4)), [2], axes=[-1]).named("negative", _LAST_AXIS).tagged("shape")


@recipe("Pad", since=18)
def all_axes_permuted(s: Subject) -> Case:
    """`axes` may name every axis, in another order."""
    return Case(s.data((2, 2)), pads=[1, 0, 2, 0], axes=[1, 0]).tagged("shape")


def _axes_of_a_square(s: Subject) -> Iterator[tuple[int, str]]:
    yield 1, "axis_1"
    if s.version >= 11:
        yield -1, "axis_minus_1"


@recipe("Split")
def square(s: Subject) -> Iterator[Case]:
    """A square matrix is split along the axis named."""
    for axis, name in _axes_of_a_square(s):
        yield Case(s.data((3, 3)), axis=axis, split=[1, 2]).outputs(2).named(name).tagged("shape")


@recipe("Compress", since=11, name="square")
def compress_square(s: Subject) -> Case:
    """An axis of -1 selects columns of a square matrix."""
    return Case(s.data((3, 3)), s.tensor([1, 0, 1], "bool"), axis=-1)


@recipe("Scatter", "ScatterElements", name="square")
def scatter_square(s: Subject) -> Case:
    """An axis of -1 scatters within the rows of a square matrix."""
    return Case(s.data((3, 3)), s.tensor([[1, 2], [2, 0]], "int64"), s.data((2, 2)), axis=-1)


@recipe("GatherND", since=12, name="square")
def gather_square(s: Subject) -> Case:
    """With `batch_dims`, indices that would fit the batch axis too address the axis after it."""
    return Case(s.data((2, 2, 2)), s.tensor([[1], [0]], "int64"), batch_dims=1)


@recipe("TensorScatter")
def whole_cache(s: Subject) -> Iterator[Case]:
    """A circular update as long as the cache is rotated along the sequence axis alone."""
    for axis, name in ((None, "default_axis"), (1, "axis_1")):
        cache, update = s.data((1, 3, 3, 3)), s.data((1, 3, 3, 3))
        yield Case(cache, update, s.tensor([1], "int64"), axis=axis, mode="circular").named(name)


@recipe("ReverseSequence", name="square")
def reverse_square(s: Subject) -> Case:
    """By default time runs down the columns, also where there are as many steps as sequences."""
    return Case(s.data((3, 3)), s.tensor([3, 1, 2], "int64"))


@recipe("ConcatFromSequence")
def new_axis_omitted(s: Subject) -> Case:
    """By default no axis is added, also where the tensors could be stacked."""
    return Case([s.data((2, 2)), s.data((2, 2))], axis=1).tagged("shape")


@recipe("Scan", since=9, name="square")
def scan_square(s: Subject) -> Iterator[Case]:
    """A square matrix is scanned along the axis named."""
    body = "body (float[3] row) => (float[3] copy) { copy = Identity(row) }"
    for axis, name in _axes_of_a_square(s):
        case = Case(s.data((3, 3)), body=subgraph(body), num_scan_inputs=1, scan_input_axes=[axis])
        yield case.outputs(1).named(name)


@recipe("Or", until=1)
def all_false_with_axis(s: Subject) -> Case:
    """With `broadcast`, B is matched with A from `axis`, though it would fit the last axis too."""
    return Case(s.tensor(np.zeros((2, 2))), s.tensor([1, 0]), broadcast=1, axis=0).tagged("shape")


@recipe("Col2Im", "DeformConv")
def same_count(s: Subject) -> Iterator[Case]:
    """An attribute moves the windows' cells without changing the number of windows."""
    for name, (size, attributes) in _GEOMETRIES.items():
        if s.op == "Col2Im":
            case = Case(s.integers((1, 4, 4), 1, 99), [size, size], [2, 2], **attributes)
        else:
            x, w = s.numbers((1, 1, size, size)), s.numbers((1, 1, 2, 2))
            case = Case(x, Const(w), s.tensor(np.zeros((1, 8, 2, 2))), **attributes)
        yield case.named(name)


@recipe("ConvTranspose")
def groups_without_bias(s: Subject) -> Case:
    """With no bias to give their number away, there are `group` times as many output channels as W says."""
    return Case(s.numbers((1, 4, 3, 3)), Const(s.numbers((4, 1, 2, 2))), group=2)


@recipe("NonMaxSuppression")
def centres_that_could_be_corners(s: Subject) -> Case:
    """Two boxes overlap by more than half when read as centres and sizes, and only touch as corners."""
    boxes, scores = s.tensor([[[3.5, 4, 4, 8], [4.5, 4, 4, 8]]]), s.tensor([[[0.75, 0.5]]])
    return Case(boxes, scores, 2, 0.5, center_point_box=1)


@recipe("ReduceMax")
def greatest_last(s: Subject) -> Case:
    """The greatest element is the last of a row that fills no whole number of SIMD registers."""
    return Case(np.sort(s.uniform(LONG, 1, 9)))


@recipe("IsInf", "IsNaN", "ThresholdedRelu", "BitCast")
def tail(s: Subject) -> Case:
    """The elements after the last full SIMD register get their results too."""
    last = {"IsInf": INF, "IsNaN": NAN}.get(s.op, 2.5)
    return Case(s.tensor([*s.numbers(LONG - 3), last, last, last]), to=6 if s.op == "BitCast" else None)


@recipe("ConstantOfShape", over="T2")
def infinite_value(s: Subject) -> Case:
    """An infinity fills the tensor like any other value."""
    return Case([2, 3], value=s.tensor([-INF])).tagged("nan_inf")


@recipe("Mod", until=10)
def nan_dividend(s: Subject) -> Case:
    """As with C's `fmod`, a NaN dividend gives NaN."""
    return Case(s.tensor([NAN, 7.5]), s.tensor([2, 2]), fmod=1).checks("ieee.nan").tagged("nan_inf")


@recipe("LinearAttention", since=29)
def value_heads_alone(s: Subject) -> Case:
    """`v_num_heads` divides the values into heads, also where no other input shows their number."""
    query, key, value = s.numbers((1, 2, 2)), s.numbers((1, 2, 2)), s.numbers((1, 2, 4))
    return Case(query, key, value, q_num_heads=1, kv_num_heads=1, v_num_heads=2, update_rule="linear")


@recipe("STFT")
def both_sides_of_real_signal(s: Subject) -> Case:
    """With `onesided` = 0 a real signal gives all its bins too."""
    return Case(s.numbers((1, 8, 1)), 2, s.numbers(4), 4, onesided=0)


@recipe("Unpack", types=["uint8"], name="square")
def unpack_square(s: Subject) -> Case:
    """By default the words lie along the last axis, though the first would hold as many codes."""
    return Case(s.data((2, 2)), 4, bits=4)


@recipe("DequantizePacked")
def both_axes_in_blocks(s: Subject) -> Case:
    """`shape` is read in order, also where both of its axes are whole blocks long."""
    return Case(np.zeros(64 * 34, np.uint8), format="gguf:q8_0", shape=[32, 64]).tagged("shape")
