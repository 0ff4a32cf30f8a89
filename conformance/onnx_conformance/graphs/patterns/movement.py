"""Transpositions, reshapes, slices and pads that are merged, or moved past other nodes."""

import math

from onnx_conformance.graphs.book import Body, PatternBook, cubes, fixed
from onnx_conformance.graphs.tracing import Results, Traced, Tracer, several
from onnx_conformance.values.types import FLOAT64

recipe = PatternBook(tag="movement_patterns")

_THERE, _BACK = [1, 2, 0], [2, 0, 1]
_END = 2**63 - 1


def _cut(g: Tracer, x: Traced, start: int, end: int, axis: int = -1, step: int = 1) -> Traced:
    return g.Slice(x, starts=[start], ends=[end], axes=[axis], steps=[step])


def _transposed(middle: Body) -> Body:
    def body(g: Tracer, x: Traced) -> Results:
        results = several(middle(g, g.Transpose(x, perm=_THERE)))
        return [g.Transpose(y, perm=_BACK if y.ndim == 3 else list(range(y.ndim))[::-1]) for y in results]

    return body


def _other(g: Tracer, x: Traced) -> Traced:
    """A second input that comes through the same Transpose."""
    return g.Transpose(g.fed(*(x.extent(axis) for axis in _BACK)), perm=_THERE)


_MIDDLES: dict[str, Body] = {
    "relu": lambda g, x: g.Relu(x),
    "cast": lambda g, x: g.Cast(x, to=FLOAT64),
    "clip": lambda g, x: g.Clip(x, -1, 2),
    "prelu": lambda g, x: g.PRelu(x, g.row(x)),
    "two_inputs": lambda g, x: x - _other(g, x),
    "fed_row": lambda g, x: x * g.fed(x.extent(-1)),
    "where": lambda g, x: g.Where(g.Less(g.fed(x.extent(1), 1), 0), x, g.row(x)),
    "concat": lambda g, x: g.Concat(x, _other(g, x), g.like(x), axis=1),
    "concat_of_unlike": lambda g, x: g.Concat(x, g.Transpose(g.fed(*x.shape[::-1]), perm=[2, 1, 0]), axis=1),
    "split": lambda g, x: g.node("Split", 2, x, axis=1, split=[1, x.extent(1) - 1]),
    "pad": lambda g, x: g.Pad(x, pads=[1, 0, 0, 0, 2, 0]),
    "slice": lambda g, x: _cut(g, x, 1, _END, 1),
    "slice_of_first_axes": lambda g, x: g.Slice(x, starts=[1, 0], ends=[3, 2]),
    "tile": lambda g, x: g.Tile(x, repeats=[2, 1, 1]),
    "expand": lambda g, x: g.Expand(x, shape=[2, 1, 1, 1]),
    "gather": lambda g, x: g.Gather(x, g.setting([1, 0]), axis=1),
    "gather_scalar": lambda g, x: g.Gather(x, g.setting(1), axis=1),
    "softmax": lambda g, x: g.Softmax(x, axis=1),
    "hardmax": lambda g, x: g.Hardmax(x, axis=1),
    "sum": lambda g, x: g.ReduceSum(x, axes=[1]),
    "mean": lambda g, x: g.ReduceMean(x, axes=[0], keepdims=0),
    "maximum": lambda g, x: g.ReduceMax(x, axes=[0, 2]),
    "arg_max": lambda g, x: g.ArgMax(x, axis=1),
    "top_k": lambda g, x: g.node("TopK", 2, x, K=[2], axis=1),
    "cum_sum": lambda g, x: g.CumSum(x, g.setting(1)),
    "unsqueeze": lambda g, x: g.Unsqueeze(x, axes=[1]),
    "squeeze": lambda g, x: g.Squeeze(_cut(g, x, 0, 1, 1), axes=[1]),
    "flatten": lambda g, x: g.Flatten(x, axis=1),
    "shape": lambda g, x: g.Shape(x, start=1),
    "resize": lambda g, x: g.Resize(x, scales=[1.0, 2.0, 1.0], mode="nearest"),
    "max_pool": lambda g, x: g.MaxPool(x, kernel_shape=[2]),
    "layer_norm": lambda g, x: g.LayerNormalization(x, g.row(x)),
    "batch_norm": lambda g, x: g.BatchNormalization(
        x, *[g.leaf(abs(g.s.operands(x.extent(1))), "const")] * 4
    ),
}

MOVED = "Permutations compose in order, and the axes of a node between them move with them."
recipe.add(
    MOVED,
    (2, 3, 4),
    cubes,
    {
        "transpose_transpose": _transposed(lambda _, x: x),
        "transposes_around_shift": _transposed(lambda g, x: x + g.row(x)),
        "transpose_reshape": lambda g, x: g.Reshape(g.Transpose(x, perm=_THERE), shape=list(x.shape)),
    },
)
recipe.add(
    MOVED,
    (2, 3, 4),
    cubes,
    {f"transposes_around_{n}": _transposed(m) for n, m in _MIDDLES.items()},
    minor=True,
)
recipe.add(
    MOVED,
    (3, 1, 4),
    cubes,
    {
        "transpose_of_unit_axis": lambda g, x: g.Relu(g.Transpose(x, perm=[1, 0, 2])),
        "reshape_as_transpose": lambda g, x: g.Reshape(
            g.Transpose(x, perm=[2, 1, 0]), shape=[1, x.extent(2), -1]
        ),
        "reshape_transpose_reshape": lambda g, x: g.Reshape(
            g.Transpose(g.Reshape(x, shape=[x.extent(0), -1]), perm=[1, 0]), shape=[-1, 1]
        ),
    },
    minor=True,
)


def _rows_of(g: Tracer, x: Traced) -> Results:
    return [g.Relu(g.Gather(x, g.setting(index), axis=1)) for index in range(x.extent(1))]


def _range_gather(g: Tracer, x: Traced) -> Traced:
    return g.Gather(
        x,
        g.Range(g.setting(0), g.leaf(g.s.tensor(x.extent(-1), "int64"), "fed setting"), g.setting(2)),
        axis=-1,
    )


def _scattered_whole(g: Tracer, x: Traced, order: int) -> Traced:
    return g.ScatterND(x, g.setting([[index] for index in range(x.extent(0))][::order]), g.like(x))


MERGED = "Nodes that only move elements give the same when they are merged into one."
recipe.add(
    MERGED,
    (2, 3, 4),
    cubes,
    {
        "reshape_reshape": lambda g, x: g.Reshape(
            g.Reshape(x, shape=[-1, x.extent(-1)]), shape=[x.extent(0), -1]
        ),
        "slice_slice": lambda g, x: _cut(g, _cut(g, x, 1, _END), 0, 2),
        "slices_as_split": lambda g, x: (g.Relu(_cut(g, x, 0, 1)), g.Relu(_cut(g, x, 1, x.extent(-1)))),
        "gathers_as_split": _rows_of,
        "pad_pad": lambda g, x: g.Pad(
            g.Pad(x, None, 1, pads=[0, 1, 0, 0, 0, 1]), None, 1, pads=[0, 0, 1, 0, 1, 0]
        ),
        "concat_concat": lambda g, x: g.Concat(g.Concat(x, g.like(x), axis=1), g.like(x), axis=1),
    },
)
recipe.add(
    MERGED,
    (2, 3, 4),
    cubes,
    {
        "reshape_copies_extent": lambda g, x: g.Reshape(
            g.Reshape(x, shape=[-1, x.extent(0)]), shape=[0, 1, -1]
        ),
        "reshape_relu_reshape": lambda g, x: g.Reshape(
            g.Relu(g.Reshape(x, shape=[-1])), shape=[x.extent(1), -1]
        ),
        "reshape_shift_reshape": lambda g, x: g.Reshape(
            (y := g.Reshape(x, shape=[-1, x.extent(0)])) + g.row(y), shape=list(x.shape)
        ),
        "empty_reshape_reshape": lambda g, x: g.Reshape(
            g.Reshape(g.fed(0, *x.shape), shape=[3, 0], allowzero=1), shape=[0, 2, 5], allowzero=1
        ),
        "flatten_reshape": lambda g, x: g.Reshape(g.Flatten(x, axis=2), shape=[0, -1, 1]),
        "unsqueeze_unsqueeze": lambda g, x: g.Unsqueeze(g.Unsqueeze(x, axes=[2]), axes=[0, 3]),
        "unsqueeze_squeeze": lambda g, x: g.Squeeze(g.Unsqueeze(x, axes=[0, 3]), axes=[3]),
        "squeeze_squeeze": lambda g, x: g.Squeeze(g.Squeeze(g.fed(1, 3, 1, 1, 2), axes=[0]), axes=[2]),
        "squeeze_all_unsqueeze": lambda g, x: g.Unsqueeze(g.Squeeze(g.fed(1, 3, 1)), axes=[0]),
        "squeeze_reshape": lambda g, x: g.Reshape(g.Squeeze(g.fed(1, *x.shape), axes=[0]), shape=[0, -1]),
        "constant_unsqueeze": lambda g, x: x + g.Unsqueeze(g.const(x.extent(1)), axes=[-1]),
        "strided_slice_slice": lambda g, x: _cut(g, _cut(g, g.fed(2, 8), 1, _END, step=2), 1, 3),
        "reversed_slice_slice": lambda g, x: _cut(g, _cut(g, x, -1, -_END, step=-1), 1, -1),
        "slices_of_two_axes": lambda g, x: _cut(g, _cut(g, x, 1, 3), 1, 2, 1),
        "slices_overlap": lambda g, x: (g.Relu(_cut(g, x, 0, 2)), g.Relu(_cut(g, x, 1, x.extent(-1)))),
        "slices_rolled": lambda g, x: g.Concat(_cut(g, x, 1, _END), _cut(g, x, 0, 1), axis=-1),
        "gather_and_slice_as_split": lambda g, x: (
            g.Relu(g.Gather(x, g.setting(-1), axis=1)),
            g.Relu(_cut(g, x, 0, -1, 1)),
        ),
        "gathers_of_one_element": lambda g, x: [
            g.Relu(g.Gather(x, g.setting([i]), axis=0)) for i in range(x.extent(0))
        ],
        "gather_gather": lambda g, x: g.Gather(g.Gather(x, g.setting([2, 0]), axis=1), g.setting(-1), axis=1),
        "range_gather": _range_gather,
        "shift_strided_slice": lambda g, x: _cut(g, x + g.row(x), 1, _END, step=2),
        "concat_strided_slice": lambda g, x: _cut(g, g.Concat(x, g.like(x), axis=1), 1, _END, 1, 2),
        "reduce_strided_slice": lambda g, x: _cut(g, g.ReduceSum(x, axes=[0], keepdims=0), 0, _END, 1, 2),
        "softmax_slice": lambda g, x: _cut(g, g.Softmax(x, axis=-1), 1, 3),
        "reshape_strided_slice": lambda g, x: _cut(g, g.Reshape(x, shape=[x.extent(0), -1]), 1, _END, step=3),
        "expand_slice": lambda g, x: _cut(
            g, g.Expand(g.fed(1, x.extent(-1)), shape=list(x.shape)), 1, _END, 1
        ),
        "pad_slice": lambda g, x: _cut(g, g.Pad(x, pads=[0, 0, 1, 0, 0, 2]), 1, -1),
        "concat_slice": lambda g, x: _cut(g, g.Concat(x, g.like(x), axis=1), x.extent(1), _END, 1),
        "concat_gather": lambda g, x: g.Gather(
            g.Concat(x, g.like(x), axis=1), g.setting(-x.extent(1)), axis=1
        ),
        "concat_split": lambda g, x: g.node(
            "Split", 2, g.Concat(x, g.like(x), axis=1), axis=1, split=[x.extent(1)] * 2
        ),
        "split_concat": lambda g, x: g.Concat(
            *g.node("Split", 2, x, axis=1, split=[1, x.extent(1) - 1]), axis=1
        ),
        "split_concat_swapped": lambda g, x: g.Concat(
            *g.node("Split", 2, x, axis=1, split=[1, x.extent(1) - 1])[::-1], axis=1
        ),
        "split_concat_on_other_axis": lambda g, x: g.Concat(
            *g.node("Split", x.extent(0), x, axis=0, split=[1] * x.extent(0)), axis=1
        ),
        "split_concat_of_some": lambda g, x: g.Concat(
            *g.node("Split", x.extent(1), x, axis=1, split=[1] * x.extent(1))[:-1], axis=1
        ),
        "concats_as_tiles": lambda g, x: g.Concat(
            g.Concat(x, g.like(x), axis=0), g.Concat(g.like(x), x, axis=0), axis=1
        ),
        "crop_pad": lambda g, x: g.Pad(g.Pad(x, pads=[0, 0, -1, 0, -1, 0]), pads=[0, 0, 1, 0, 2, 0]),
        "gather_last": lambda g, x: [g.Relu(g.Gather(x, g.setting(i), axis=1)) for i in ([-1], [-2, -1])],
        "concat_of_one_value": lambda g, x: g.Concat(x, x, x, axis=1),
        "tile_shift": lambda g, x: g.Tile(g.fed(1, x.extent(-1)), repeats=[x.extent(1), 1]) + x,
        "expand_expand": lambda g, x: g.Expand(g.Expand(g.fed(3, 1), shape=[1, 4]), shape=[2, 1, 1]),
        "scatter_whole": lambda g, x: _scattered_whole(g, x, 1),
        "scatter_whole_reversed": lambda g, x: _scattered_whole(g, x, -1),
        "sequence_of_slices": lambda g, x: g.SequenceAt(
            g.SplitToSequence(x, axis=1, keepdims=0), g.setting(-1)
        ),
        "sequence_joined": lambda g, x: g.ConcatFromSequence(
            g.SequenceConstruct(x, g.like(x)), axis=1, new_axis=1
        ),
    },
    minor=True,
)


def _focus(order: list[tuple[int, int]]) -> Body:
    def body(g: Tracer, x: Traced) -> Traced:
        parts = [g.Slice(x, starts=list(at), ends=[_END, _END], axes=[2, 3], steps=[2, 2]) for at in order]
        return g.Concat(*parts, axis=1)

    return body


def _regrouped(split: list[int], perm: list[int], merged: list[int]) -> Body:
    return lambda g, x: g.Reshape(g.Transpose(g.Reshape(x, shape=split), perm=perm), shape=merged)


def _upsampled(g: Tracer, x: Traced) -> Traced:
    spread = g.Expand(g.Unsqueeze(x, axes=[3, 5]), shape=[1, 1, 1, 2, 1, 2])
    return g.Reshape(spread, shape=[0, 0, 2 * x.extent(2), math.prod(spread.shape[4:])])


BLOCKS = "Slices or reshapes that amount to one operator keep their own order of elements."
recipe.add(
    BLOCKS, (1, 2, 2, 4), fixed, {"slices_as_space_to_depth": _focus([(0, 0), (0, 1), (1, 0), (1, 1)])}
)
recipe.add(
    BLOCKS,
    (1, 8, 2, 2),
    fixed,
    {
        "slices_in_other_order": _focus([(0, 0), (1, 0), (0, 1), (1, 1)]),
        "depth_to_space": _regrouped([1, 2, 2, 2, 2, 2], [0, 3, 4, 1, 5, 2], [1, 2, 4, 4]),
        "pixel_shuffle": _regrouped([1, 2, 2, 2, 2, 2], [0, 1, 4, 2, 5, 3], [1, 2, 4, 4]),
        "space_to_depth": _regrouped([1, 8, 1, 2, 1, 2], [0, 3, 5, 1, 2, 4], [1, 32, 1, 1]),
        "channel_shuffle": _regrouped([1, 2, 4, 2, 2], [0, 2, 1, 3, 4], [1, 8, 2, 2]),
        "upsampling_by_expand": _upsampled,
    },
    minor=True,
)
