"""Operators that reorder, join, cut or repeat the elements of tensors."""

from itertools import accumulate

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import Integers, integers, sole
from onnx_conformance.values import Array

# By mode, the order in which the depth axis holds a block's row i, its column j and the channel c.
_DEPTH_ORDERS = {"DCR": "ijc", "CRD": "cij"}
_SPACE_ORDER = "nchiwj"


@operator("Transpose", 1, 13, 21, 23, 24, 25, monotone=True)
def transpose(data: Array, *, perm: list[int] | None = None) -> Array:
    if perm is not None and sorted(perm) != list(range(data.ndim)):
        raise ValueError(f"perm {perm} is no permutation of {data.ndim} axes")
    return np.transpose(data, perm)


@operator("Concat", 1, 4, 11, 13, monotone=True)
def concat(*inputs: Array, axis: int = 1) -> Array:
    return np.concatenate(inputs, axis)


def pieces(x: Array, lengths: list[int], axis: int) -> list[Array]:
    """Consecutive parts of x with these lengths along the axis."""
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    if sum(lengths) != extent or min(lengths, default=0) < 0:
        raise ValueError(f"an axis of size {extent} cannot be split into lengths {lengths}")
    return np.split(x, list(accumulate(lengths)), axis)[:-1]


@operator("Split", 13, 18, monotone=True)
def split_(
    x: Array, split: Integers | None = None, *, axis: int, num_outputs: int | None = None, node: Node
) -> tuple[Array, ...]:
    if node.version >= 18 and (split is None) == (num_outputs is None):
        raise ValueError("exactly one of split and num_outputs must be given")
    extent, count = x.shape[normalize_axis_index(axis, x.ndim)], len(node.proto.output)
    if split is not None:
        lengths = integers(split)
    elif num_outputs is None:
        lengths = [extent // count] * count
    else:
        full = -(-extent // num_outputs)
        lengths = [full] * (num_outputs - 1) + [extent - full * (num_outputs - 1)]
    if len(lengths) != count:
        raise ValueError(f"there are {len(lengths)} parts for {count} outputs")
    return tuple(pieces(x, lengths, axis))


@operator("Split", 1, 2, 11, monotone=True)
def split_1(
    x: Array, lengths: Array | None = None, *, axis: int = 0, split: Integers | None = None, node: Node
) -> tuple[Array, ...]:
    """Version 1 takes the lengths as an attribute or as an input of the data's type."""
    return split_(x, split if lengths is None else lengths, axis=axis, node=node)


@operator("Slice", 10, 11, 13, monotone=True)
def slice_(
    data: Array,
    starts: Integers,
    ends: Integers,
    axes: Integers | None = None,
    steps: Integers | None = None,
    *,
    node: Node,
) -> Array:
    chosen = normalize_axis_tuple(list(range(len(starts))) if axes is None else integers(axes), data.ndim)
    strides = [1] * len(starts) if steps is None else integers(steps)
    window = [slice(None)] * data.ndim
    for axis, start, end, step in zip(chosen, integers(starts), integers(ends), strides, strict=True):
        extent = data.shape[axis]
        start, end = (bound + extent if bound < 0 else bound for bound in (start, end))
        if step < 0:
            open_question("slice-backward-from-before-front", node.version < 13 and start < 0 and end < 0)
            window[axis] = slice(max(start, 0), end if end >= 0 else None, step)
        else:
            window[axis] = slice(max(start, 0), max(end, 0), step)
    return data[tuple(window)]  # Python clamps at the back as the text does, and refuses a step of zero


@operator("Slice", 1, monotone=True)
def slice_1(
    data: Array, *, starts: Integers, ends: Integers, axes: Integers | None = None, node: Node
) -> Array:
    return slice_(data, starts, ends, axes, node=node)


@operator("Tile", 6, 13, monotone=True)
def tile(x: Array, repeats: Integers) -> Array:
    if len(repeats) != x.ndim:
        raise ValueError(f"there are {len(repeats)} repeats for {x.ndim} axes")
    return np.tile(x, integers(repeats))


@operator("Tile", 1, monotone=True)
def tile_1(x: Array, tiles: Array, axis: Array) -> Array:
    open_question("tile-1-meaning")
    repeats = [1] * x.ndim
    repeats[normalize_axis_index(int(sole(axis, "axis")), x.ndim)] = int(sole(tiles, "tiles"))
    return tile(x, repeats)


@operator("ReverseSequence", 10, 28, monotone=True)
def reverse_sequence(x: Array, sequence_lens: Array, *, batch_axis: int, time_axis: int) -> Array:
    if {batch_axis, time_axis} != {0, 1}:
        raise ValueError("one of batch_axis and time_axis must be 0, and the other 1")
    batches = np.swapaxes(x, 0, batch_axis).copy()
    for sequence, length in zip(batches, integers(sequence_lens), strict=True):
        if not 0 <= length <= len(sequence):
            raise ValueError(f"a sequence of length {length} does not fit a time axis of {len(sequence)}")
        sequence[:length] = sequence[:length][::-1]
    return np.swapaxes(batches, 0, batch_axis)


def _regrouped(x: Array, extents: dict[str, int], source: str, target: str) -> Array:
    """x, read as having the axes that `source` names, with those in the order of `target`."""
    return x.reshape([extents[axis] for axis in source]).transpose([source.index(axis) for axis in target])


def _depth_order(mode: str, channels: int, blocksize: int, node: Node) -> str:
    if mode not in _DEPTH_ORDERS:
        raise ValueError(f"mode {mode!r} is neither DCR nor CRD")
    open_question("block-order", node.version == 1 and channels > 1 and blocksize > 1)
    return f"n{_DEPTH_ORDERS[mode]}hw"


@operator("DepthToSpace", 1, 11, 13, 28, monotone=True)
def depth_to_space(x: Array, *, blocksize: int, mode: str = "DCR", node: Node) -> Array:
    n, depth, h, w = x.shape
    c = depth // blocksize**2
    extents = {"n": n, "c": c, "h": h, "w": w, "i": blocksize, "j": blocksize}
    blocks = _regrouped(x, extents, _depth_order(mode, c, blocksize, node), _SPACE_ORDER)
    return blocks.reshape(n, c, h * blocksize, w * blocksize)


@operator("SpaceToDepth", 1, 13, 28, monotone=True)
def space_to_depth(x: Array, *, blocksize: int, mode: str = "DCR", node: Node) -> Array:
    n, c, height, width = x.shape
    h, w = height // blocksize, width // blocksize
    extents = {"n": n, "c": c, "h": h, "w": w, "i": blocksize, "j": blocksize}
    blocks = _regrouped(x, extents, _SPACE_ORDER, _depth_order(mode, c, blocksize, node))
    return blocks.reshape(n, c * blocksize**2, h, w)
