"""Moves of operators that move, select or surround elements."""

import math
from functools import partial
from itertools import pairwise

import numpy as np

from onnx_conformance.fuzzing.moves.table import WITH_AXIS, move
from onnx_conformance.fuzzing.sketch import Sketch
from onnx_conformance.graphs.tracing import Results, Traced
from onnx_conformance.recipes.cases import Impossible

_moving = partial(move, any_values=True, weight=3)
_INDEX_TYPES = ("int64", "int64", "int32")
_FAR = 2**63 - 1
_REDUCTIONS_SINCE = {"none": 11, "add": 16, "mul": 16, "max": 18, "min": 18}


def _with(shape: tuple[int, ...], axis: int, extent: int) -> list[int]:
    changed = list(shape)
    changed[axis] = extent
    return changed


@_moving("Identity Size", empty=True, weight=1)
@_moving("NonZero", WITH_AXIS, empty=True, weight=1)
def whole(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x)


@_moving("Shape", empty=True, weight=1)
def extents(g: Sketch, op: str, x: Traced) -> Results:
    start, end = (g.dice.maybe(g.dice.between(-x.ndim - 1, x.ndim + 1)) for _ in range(2))
    return g.drawn(op, x, start=start, end=end)


@_moving("Transpose", WITH_AXIS, empty=True, weight=5)
def transpose(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, perm=g.dice.maybe(g.dice.shuffled(range(x.ndim)), 0.9))


@_moving("Reshape", weight=4)
def reshape(g: Sketch, op: str, x: Traced) -> Results:
    shape = g.dice.factors(x.array.size, g.dice.between(1, 5))
    shape = [0 if x.shape[at : at + 1] == (n,) and g.dice.chance() else n for at, n in enumerate(shape)]
    if g.dice.chance():
        shape[g.dice.axis(len(shape))] = -1
    return g.drawn(op, x, shape=shape)


@_moving("Flatten", WITH_AXIS, empty=True, weight=2)
def flatten(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, axis=g.dice.between(-x.ndim, x.ndim))


@_moving("Squeeze", WITH_AXIS, weight=2)
def squeeze(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, axes=[axis for axis in g.dice.axes(x.ndim) if x.shape[axis] == 1] or None)


@_moving("Unsqueeze", (0, 1, 2, 3, 4), empty=True, weight=2)
def unsqueeze(g: Sketch, op: str, x: Traced) -> Results:
    rank = x.ndim + g.dice.between(1, 2)
    axes = g.dice.shuffled(range(rank))[x.ndim :]
    return g.drawn(op, x, axes=[g.dice.signed(axis, rank) for axis in axes])


@_moving("Expand", empty=True)
def expand(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, shape=list(g.dice.partner(x.shape)))


@_moving("Tile", WITH_AXIS, empty=True, weight=2)
def tile(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, repeats=[g.dice.pick((1, 1, 1, 2, 2, 3)) for _ in x.shape])


@_moving("Concat", WITH_AXIS, empty=True, weight=4)
def concat(g: Sketch, op: str, x: Traced) -> Results:
    axis = g.dice.axis(x.ndim)
    others = [
        x if g.dice.chance(0.2) else g.operand(x, *_with(x.shape, axis, g.dice.pick((0, 1, 1, 2, 3, 4, 8))))
        for _ in range(g.dice.between(0, 3))
    ]
    return g.drawn(op, *g.dice.shuffled([x, *others]), axis=axis)


@_moving("Split", WITH_AXIS)
def split(g: Sketch, op: str, x: Traced) -> Results:
    axis, parts = g.dice.axis(x.ndim), g.dice.between(1, 4)
    extent = x.extent(axis)
    is_even = not extent % parts
    if g.dice.chance() and (is_even or (g.s.version >= 18 and -(-extent // parts) * (parts - 1) < extent)):
        return g.drawn(op, x, outputs=parts, axis=axis, num_outputs=parts)
    cuts = sorted(g.dice.between(0, extent) for _ in range(parts - 1))
    return g.drawn(op, x, outputs=parts, axis=axis, split=[b - a for a, b in pairwise([0, *cuts, extent])])


@_moving("Slice", WITH_AXIS, empty=True, weight=6)
def slice_(g: Sketch, op: str, x: Traced) -> Results:
    def window(extent: int) -> tuple[int, int, int]:
        step = g.dice.pick((1, 1, 1, 1, 2, 2, 3, -1, -1, -2, -3))
        start, end = sorted((g.dice.between(0, extent - 1) for _ in range(2)), reverse=step < 0)
        end = g.dice.pick((end + 1, extent + 2, _FAR) if step > 0 else (end, -extent - 1, -_FAR - 1))
        if g.dice.chance(0.1):
            start, end = (g.dice.between(-extent - 2, extent + 2) for _ in range(2))
        start, end = (g.dice.signed(n, extent) if 0 <= n < extent else n for n in (start, end))
        return start, end, step

    axes = g.dice.maybe(g.dice.axes(x.ndim), 0.8)
    starts, ends, steps = map(list, zip(*(window(x.extent(a)) for a in axes or range(x.ndim)), strict=True))
    return g.drawn(op, x, starts=starts, ends=ends, axes=axes, steps=steps if set(steps) != {1} else None)


@_moving("Pad", WITH_AXIS, weight=5)
def pad(g: Sketch, op: str, x: Traced) -> Results:
    mode = g.dice.pick((None, "constant", "edge", "reflect", "wrap" if g.s.version >= 19 else None))
    axes = g.dice.maybe(g.dice.axes(x.ndim), 0.4 * (g.s.version >= 18))
    counts = (0, 0, 0, 1, 1, 2, 3, -1 * g.dice.chance(0.3))
    pads = [g.dice.pick(counts) for _ in range(2 * len(axes or x.shape))]
    if min(x.shape) < 3:  # a removal could then take more than the axis has, on one side or on both
        pads = [abs(count) for count in pads]
    value = g.dice.maybe(g.operand(x)) if mode in (None, "constant") else None
    return g.drawn(op, x, None, value, pads=pads, axes=axes, mode=mode)


@_moving("CenterCropPad", WITH_AXIS, weight=1)
def centre(g: Sketch, op: str, x: Traced) -> Results:
    axes = g.dice.maybe(g.dice.axes(x.ndim))
    return g.drawn(op, x, shape=[g.dice.between(1, 7) for _ in axes or x.shape], axes=axes)


@_moving("Trilu", (2, 2, 3, 4), empty=True, weight=1)
def triangle(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, g.dice.maybe(g.given(g.s.integers((), -5, 5, "int64")), 0.8))


@_moving("DepthToSpace SpaceToDepth", (4,))
def blocks(g: Sketch, op: str, x: Traced) -> Results:
    _, channels, height, width = x.shape
    room = channels if op == "DepthToSpace" else math.gcd(height, width) ** 2
    if not (sizes := [size for size in (2, 3, 4) if not room % size**2]):
        raise Impossible("no block fits")
    return g.drawn(op, x, blocksize=g.dice.pick(sizes), mode=g.dice.pick((None, "DCR", "CRD")))


@_moving("ReverseSequence", (2, 3, 4), weight=1)
def reverse(g: Sketch, op: str, x: Traced) -> Results:
    batch = g.dice.between(0, 1)
    lengths = g.given(g.s.integers(x.extent(batch), 1, x.extent(1 - batch), "int64"))
    return g.drawn(op, x, lengths, batch_axis=batch, time_axis=1 - batch)


@_moving("Gather", WITH_AXIS, weight=5)
def gather(g: Sketch, op: str, x: Traced) -> Results:
    axis, shape = g.dice.axis(x.ndim), [g.dice.between(1, 3) for _ in range(g.dice.between(0, 2))]
    return g.drawn(op, x, g.given(g.indices(shape, x.extent(axis), g.dice.pick(_INDEX_TYPES))), axis=axis)


def _reduction(g: Sketch, x: Traced) -> str | None:
    is_number = x.type.is_integer or x.type.is_float
    return (
        g.dice.pick([n for n, since in _REDUCTIONS_SINCE.items() if since <= g.s.version])
        if is_number
        else None
    )


@_moving("GatherElements", WITH_AXIS)
@move("ScatterElements", WITH_AXIS, weight=3)
def elements(g: Sketch, op: str, x: Traced) -> Results:
    axis, type_ = g.dice.axis(x.ndim), g.dice.pick(_INDEX_TYPES)
    shape = [g.dice.between(1, extent) if g.dice.chance(0.3) else extent for extent in x.shape]
    shape[axis] = g.dice.between(1, 3)
    indices = g.given(g.indices(shape, x.extent(axis), type_))
    if op == "GatherElements":
        return g.drawn(op, x, indices, axis=axis)
    return g.drawn(op, x, indices, g.operand(x, *shape), axis=axis, reduction=_reduction(g, x))


@_moving("GatherND", WITH_AXIS)
@move("ScatterND", WITH_AXIS, weight=3)
def tuples(g: Sketch, op: str, x: Traced) -> Results:
    batch = g.dice.between(0, x.ndim - 1) if op == "GatherND" and g.s.version >= 12 else 0
    depth = g.dice.between(batch + 1, x.ndim)
    lead = [*x.shape[:batch], *(g.dice.between(1, 3) for _ in range(g.dice.between(0, 2)))]
    indices = g.given(np.stack([g.indices(lead, extent, "int64") for extent in x.shape[batch:depth]], -1))
    if op == "GatherND":
        return g.drawn(op, x, indices, batch_dims=batch or None)
    return g.drawn(op, x, indices, g.operand(x, *lead, *x.shape[depth:]), reduction=_reduction(g, x))


@_moving("Compress", WITH_AXIS, weight=1)
def compress(g: Sketch, op: str, x: Traced) -> Results:
    axis = g.dice.maybe(g.dice.axis(x.ndim), 0.7)
    length = x.array.size if axis is None else x.extent(axis)
    return g.drawn(op, x, g.given(g.s.data(g.dice.between(1, length), "bool")), axis=axis)


@move("Unique", WITH_AXIS, weight=1)
def unique(g: Sketch, op: str, x: Traced) -> Results:
    axis = g.dice.maybe(g.dice.axis(x.ndim))
    return g.drawn(op, x, outputs=g.dice.between(1, 4), axis=axis, sorted=g.dice.between(0, 1))


@move("OneHot", (0, 1, 1, 2, 3), weight=2)
def one_hot(g: Sketch, op: str, x: Traced) -> Results:
    depth = g.leaf(g.s.tensor(g.dice.between(1, 9), "int64"), "setting")
    return g.drawn(
        op, x, depth, g.given(g.values([2], g.dice.pick(g.types(op, "T3")[:6]))), axis=g.dice.axis(x.ndim + 1)
    )
