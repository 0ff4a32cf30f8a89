"""Shapes and constants that are folded at load time, and equal nodes that are computed once."""

from functools import partial

import numpy as np

from onnx_conformance.graphs.book import PatternBook, cubes, rows
from onnx_conformance.graphs.tracing import Results, Traced, Tracer
from onnx_conformance.values.types import BY_NAME, FLOAT16, FLOAT64, INT64

recipe = PatternBook(tag="folding_patterns")


def extent(g: Tracer, x: Traced, axis: int) -> Traced:
    return g.Gather(g.Shape(x), g.setting(axis), axis=0)


def shape_of(g: Tracer, *extents: Traced | int) -> Traced:
    parts = (g.setting([n]) if isinstance(n, int) else g.Unsqueeze(n, axes=[0]) for n in extents)
    return g.Concat(*parts, axis=0)


def _expanded_as_torch(g: Tracer, x: Traced) -> Traced:
    """-1 keeps an extent, which the exporter turns into 1 by Equal and Where."""
    wanted = shape_of(g, extent(g, x, 0), -1, -1)
    ones = g.ConstantOfShape(g.Shape(wanted), value=np.ones(1, np.int64))
    return g.Expand(g.const(1, 2, 1), shape=g.Where(g.Equal(wanted, ones * -1), ones, wanted))


def _resized_to(g: Tracer, x: Traced) -> Traced:
    kept = g.Slice(g.Shape(x), starts=[0], ends=[2], axes=[0])
    return g.Resize(x, sizes=g.Concat(kept, g.Shape(x, start=2) * 2, axis=0), mode="nearest")


def _padded_to_multiple(g: Tracer, x: Traced) -> Traced:
    return g.Pad(x, pads=shape_of(g, 0, 0, 0, 0, g.Mod(-extent(g, x, 1), 4), 0))


def _whole(g: Tracer, *values: int) -> Traced:
    return g.literal(values, INT64)


SHAPES = "A shape that is computed from other shapes gives the same, folded or not."
recipe.add(
    SHAPES,
    (2, 3, 4),
    cubes,
    {
        "reshape_by_extents": lambda g, x: g.Reshape(
            x, shape=shape_of(g, extent(g, x, 0), extent(g, x, 1), -1, 1)
        ),
        "reshape_like": lambda g, x: g.Reshape(g.Flatten(x, axis=1), shape=g.Shape(g.like(x))),
    },
)
recipe.add(
    SHAPES,
    (2, 3, 4),
    cubes,
    {
        "reshape_by_swapped_extents": lambda g, x: g.Reshape(
            x, shape=shape_of(g, extent(g, x, 1), extent(g, x, 0), -1)
        ),
        "reshape_by_product": lambda g, x: g.Reshape(
            x, shape=shape_of(g, extent(g, x, 0) * extent(g, x, 1), extent(g, x, -1))
        ),
        "reshape_by_other_input": lambda g, x: g.Reshape(
            x, shape=shape_of(g, extent(g, g.fed(x.extent(1), 1), 0), -1)
        ),
        "reshape_by_quotient": lambda g, x: g.Reshape(
            x, shape=shape_of(g, g.Size(x) / extent(g, x, 1), 1, -1)
        ),
        "reshape_by_shape_slice": lambda g, x: g.Reshape(
            x, shape=g.Concat(g.Shape(x, end=-2), g.setting([-1]), axis=0)
        ),
        "reshape_by_reversed_shape": lambda g, x: g.Reshape(
            x, shape=g.Slice(g.Shape(x), starts=[-1], ends=[-9], steps=[-1])
        ),
        "reshape_by_cast_shape": lambda g, x: g.Reshape(
            -x, shape=g.Cast(g.Cast(g.Shape(x), to=BY_NAME["int32"]), to=INT64)
        ),
        "shape_of_part": lambda g, x: g.Gather(g.Shape(-x, start=1), g.setting([-1, 0])),
        "shape_of_broadcast": lambda g, x: g.Shape(g.fed(x.extent(1), 1) + x),
        "shape_of_selection": lambda g, x: g.Shape(g.NonZero(g.Relu(x))),
        "shape_of_constant": lambda g, x: x + g.Cast(g.Size(g.row(x)), to=x.type),
        "filled_like": lambda g, x: g.fed(1) + g.ConstantOfShape(g.Shape(x), value=g.s.tensor([2.5])),
        "zeros_like": lambda g, x: g.fed(1) + g.ConstantOfShape(g.Shape(x), value=g.s.tensor([0])),
        "expand_as": lambda g, x: g.Expand(g.row(x), shape=g.Shape(x)),
        "expand_keeping": _expanded_as_torch,
        "positions": lambda g, x: (
            x + g.Cast(g.Range(g.setting(0), extent(g, x, -1), g.setting(1)), to=x.type)
        ),
        "scale_by_extent": lambda g, x: x / g.Sqrt(g.Cast(extent(g, x, -1), to=x.type)),
        "slice_to_half": lambda g, x: g.Slice(
            x, starts=[0], ends=shape_of(g, extent(g, x, -1) / 2), axes=[-1]
        ),
        "slice_from_end": lambda g, x: (
            g.Slice(g.const(8), starts=shape_of(g, -extent(g, x, -1)), ends=[8]) + x
        ),
        "resize_by_sizes": _resized_to,
        "pad_to_multiple": _padded_to_multiple,
        "tile_by_extent": lambda g, x: g.Tile(g.const(1, 2), repeats=shape_of(g, extent(g, x, 1), 1)),
    },
    minor=True,
)

recipe.add(
    "Constants that are folded at load time are computed as they would be in a run.",
    (3, 4),
    rows,
    {
        "folded_weights": lambda g, x: x @ g.Transpose(g.weights(x) * g.row(x), perm=[1, 0]),
        "folded_integer_quotient": lambda g, x: (
            x + g.Cast(_whole(g, -7, 7, -9, 5) / _whole(g, 2, -2, -4, 3), to=x.type)
        ),
        "folded_remainder": lambda g, x: (
            x + g.Cast(g.Mod(_whole(g, -7, 7, -9, 5), _whole(g, 2, -2, -4, 3)), to=x.type)
        ),
        "folded_wide_integers": lambda g, x: (
            g.fed(2, type_=INT64) + (_whole(g, 2**53 + 1, -(2**40)) + _whole(g, 2, 1))
        ),
        "folded_cast": lambda g, x: x * g.Cast(g.Cast(g.const(4, type_=FLOAT64), to=FLOAT16), to=x.type),
        "folded_split": lambda g, x: [
            x * half for half in g.node("Split", 2, g.const(8), axis=0, split=[4, 4])
        ],
        "folded_mask": lambda g, x: g.Where(g.Trilu(g.literal(np.ones(x.shape), "bool"), upper=0), x, -9),
        "folded_output": lambda g, x: (constant := -g.row(x), x + constant),
        "folded_range": lambda g, x: x + g.Range(g.literal(3), g.literal(-5), g.literal(-2)),
    },
    minor=True,
)


def _same_bytes(g: Tracer, x: Traced) -> Results:
    """Constants that differ only in their shape or type."""
    one, bits = g.s.tensor(1), g.s.tensor(1).view(f"i{x.array.itemsize}")
    whole = g.fed(2, type_=f"int{8 * x.array.itemsize}")
    return x + g.leaf(one, "const"), g.fed() + g.leaf(one.reshape(1), "const"), whole + g.leaf(bits, "const")


def _twin_pools(g: Tracer, x: Traced) -> Results:
    image = g.Unsqueeze(x, axes=[0])
    values, indices = g.node("MaxPool", 2, image, kernel_shape=[2])
    return -g.MaxPool(image, kernel_shape=[2]), -values, -indices


def _twin_branches(g: Tracer, x: Traced) -> Results:
    flag = g.flag()
    return [-g.branch(flag, partial(op, x), lambda: -x)[0] for op in (g.Abs, g.Relu)]


def _twin_fills(g: Tracer, x: Traced) -> Results:
    values = (g.s.tensor([1]), g.s.tensor([2]), g.s.tensor([1], INT64))
    return [-g.ConstantOfShape(g.Shape(x), value=value) for value in values]


TWINS = "Nodes are merged only if their inputs, attributes and outputs are all alike."
recipe.add(TWINS, (3, 4), rows, {"twin_differences": lambda g, x: (x - (row := g.row(x))) * g.Abs(x - row)})
recipe.add(
    TWINS,
    (3, 4),
    rows,
    {
        "twin_softmaxes": lambda g, x: g.Softmax(x, axis=-1) + g.Softmax(x, axis=-1),
        "twin_reductions": lambda g, x: [-g.ReduceMax(x, axes=[-1]) for _ in range(2)],
        "twin_activations": lambda g, x: g.LeakyRelu(x) + g.LeakyRelu(x),
        "twin_transposes": lambda g, x: [-g.Transpose(x, perm=[1, 0]) for _ in range(2)],
        "twin_slices": lambda g, x: [
            -g.Slice(x, starts=[0], ends=[3], axes=[-1], steps=[1]) for _ in range(2)
        ],
        "twin_casts": lambda g, x: [-g.Cast(g.Floor(x), to=type_) for type_ in (INT64, FLOAT64)],
        "twin_clips": lambda g, x: g.Clip(x, limit := g.literal(1)) - g.Clip(x, None, limit),
        "twin_splits": lambda g, x: [-g.node("Split", n, x, axis=-1, split=[4 // n] * n)[0] for n in (2, 4)],
        "twin_pools": _twin_pools,
        "twin_branches": _twin_branches,
        "twin_fills": _twin_fills,
        "twin_constants": _same_bytes,
    },
    minor=True,
)
