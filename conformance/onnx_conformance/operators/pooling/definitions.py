"""Pooling over windows and over whole images, and the inverse of maximum pooling."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from onnx_conformance.arithmetic import functions, real
from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.arithmetic.combine import either
from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import Tensor, is_exact, monotone, value_of
from onnx_conformance.arithmetic.sums import mean, sum_of_terms, total
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import Ints
from onnx_conformance.operators.shared.windows import (
    PADDING,
    SAME,
    Axis,
    WindowAttributes,
    Windows,
    flattened,
    stated_axes,
    windows,
)
from onnx_conformance.values import Array


class PoolAttributes(WindowAttributes, total=False):
    kernel_shape: Ints


@operator("AveragePool", 1, 7, 10, 11, 19, 22)
def average_pool(
    x: Ball, *, node: Node, count_include_pad: int = 0, **geometry: Unpack[PoolAttributes]
) -> Ball:
    over = _pooling_windows(x.shape, node, **geometry)
    counted = over.table != PADDING
    if count_include_pad:
        ends = np.array([axis.size + axis.after for axis in over.axes])
        counted = (over.positions < ends[:, None, None]).all(axis=0)
        open_question("averagepool-overhang", ~counted)
    cells, divisor = x.map(over.gather), constant(counted.sum(axis=0), x.type)
    means = either(total(cells, 2) / divisor, lambda: total(cells / divisor, 2))
    return means.reshape(*x.shape[:2], *over.counts)


@operator("MaxPool", 1, 8, 10, 11, 12, 22)
def max_pool(
    x: Tensor, *, node: Node, storage_order: int = 0, **geometry: Unpack[PoolAttributes]
) -> tuple[Tensor, Array | None]:
    over = _pooling_windows(x.shape, node, **geometry)
    open_question("nan-in-ordering", value_of(x) != value_of(x))
    # A cell in the padding repeats an element of its window, so it never wins.
    table = np.where(over.table != PADDING, over.table, over.table.max(axis=0))
    shape = (*x.shape[:2], *over.counts)
    maxima = monotone(lambda array: np.take(flattened(array), table, axis=2).max(axis=2).reshape(shape), [x])
    return maxima, _maximum_indices(x, over, table, storage_order).reshape(shape) if node.wants(1) else None


def _maximum_indices(x: Tensor, over: Windows, table: Array, column_major: int) -> Array:
    """Where the first greatest element of each window stands in the flattened input."""
    cells, images = np.take(flattened(value_of(x)), table, axis=2), math.prod(x.shape[:2])
    winners = (over.table != PADDING) & ((cells == cells.max(axis=2, keepdims=True)) | (cells != cells))
    no_bound("the position of a maximum among rounded values", not is_exact(x))
    open_question("maxpool-tied-indices", winners.sum(axis=2) > 1)
    open_question("maxpool-column-major", column_major and images > 1)
    index = np.maximum(table, 0)[winners.argmax(axis=2), np.arange(table.shape[1])]
    if column_major:
        index = np.ravel_multi_index(np.unravel_index(index, over.sizes), over.sizes, order="F")
    return np.asarray(np.arange(images).reshape(*x.shape[:2], 1) * math.prod(over.sizes) + index, np.int64)


@operator("LpPool", 1, 2, 11, 18, 22)
def lp_pool(x: Ball, *, p: float, node: Node, **geometry: Unpack[PoolAttributes]) -> Ball:
    over = _pooling_windows(x.shape, node, **geometry)
    norms = _norm(x, p, lambda powers: sum_of_terms(lambda a: over.gather(a).sum(axis=2), powers, over.cells))
    return norms.reshape(*x.shape[:2], *over.counts)


@operator("GlobalAveragePool", 1, 22)
def global_average_pool(x: Ball) -> Ball:
    return mean(x, _spatial_axes(x.shape), keepdims=True)


@operator("GlobalMaxPool", 1, 22, monotone=True)
def global_max_pool(x: Array) -> Array:
    open_question("nan-in-ordering", x != x)
    return np.asarray(x.max(_spatial_axes(x.shape), keepdims=True))


@operator("GlobalLpPool", 1, 2, 22)
def global_lp_pool(x: Ball, *, p: float) -> Ball:
    return _norm(x, p, lambda powers: total(powers, _spatial_axes(x.shape), keepdims=True))


def _spatial_axes(shape: Sequence[int]) -> tuple[int, ...]:
    if len(shape) < 2:
        raise ValueError("the input needs a batch axis and a channel axis")
    return tuple(range(2, len(shape)))


def _norm(x: Ball, p: float, add: Callable[[Ball], Ball]) -> Ball:
    """(Σ|x|^p)^(1/p). The budget of Pow grows with ln |y|, which covers the rounding of 1/p."""
    if not p > 0:
        raise ValueError(f"p must be positive, not {p}")
    powers = functions.apply("Pow", lambda m: real.power(np.abs(m), p), x)
    inverse = real.divide(1, p)
    return functions.apply("Pow", lambda m: real.power(np.abs(m), inverse), add(powers))


@operator("MaxUnpool", 9, 11, 22, monotone=True)
def max_unpool(
    x: Array,
    indices: Array,
    output_shape: Array | None = None,
    *,
    kernel_shape: Sequence[int],
    strides: Ints = None,
    pads: Ints = None,
) -> Array:
    """The indices count through the output, as those of MaxPool count through its input."""
    pads = pads if output_shape is None else None
    axes = stated_axes(x.shape[2:], kernel_shape, strides, None, pads, "NOTSET")
    inferred = (*x.shape[:2], *(axis.span(axis.size) - axis.before - axis.after for axis in axes))
    shape = inferred if output_shape is None else tuple(output_shape.tolist())
    if indices.shape != x.shape or len(shape) != x.ndim:
        raise ValueError(f"indices of shape {indices.shape} and an output of {shape} do not fit {x.shape}")
    if np.any((indices < 0) | (indices >= math.prod(shape))):
        raise ValueError(f"an index lies outside an output of shape {shape}")
    result = np.zeros(math.prod(shape), x.dtype)
    result[indices] = x
    open_question("maxunpool-repeated-index", (result[indices] != x) & (x == x))
    _ask_about_output_shape(indices, shape, inferred)
    return result.reshape(shape)


def _pooling_windows(
    shape: Sequence[int], node: Node, kernel_shape: Ints = None, **geometry: Unpack[WindowAttributes]
) -> Windows:
    """The windows of a pooling node, less any that `ceil_mode` would start beyond the input."""
    if kernel_shape is None:
        raise ValueError("the node needs a kernel_shape")
    axes, ceil_mode = [], geometry.get("ceil_mode", 0)
    for axis in windows(shape[2:], kernel_shape, **geometry).axes:
        _ask_about_auto_pad(axis, node, geometry["auto_pad"], ceil_mode)
        if ceil_mode and (axis.count - 1) * axis.stride >= axis.before + axis.size:
            open_question("window-starts-in-padding", node.proto.op_type == "LpPool" or node.version < 22)
            axis = replace(axis, count=max(0, axis.count - 1))
        axes.append(axis)
    over = Windows(tuple(axes))
    open_question("window-without-input", (over.table == PADDING).all(axis=0))
    return over


def _ask_about_auto_pad(axis: Axis, node: Node, auto_pad: str, ceil_mode: int) -> None:
    op, version = node.proto.op_type, node.version
    if auto_pad in SAME:
        open_question("pool-negative-same-padding", axis.span(axis.count) < axis.size)
        open_question("same-padding-with-stride", op == "LpPool" and version < 11 and axis.stride > 1)
    if auto_pad == "VALID" and ceil_mode:
        open_question("pool-valid-ceil-mode", axis.span(axis.count) < axis.size)
    if (op, version) == ("AveragePool", 11) and auto_pad != "NOTSET" and not ceil_mode:
        starts = axis.size if auto_pad in SAME else axis.size - axis.reach + 1
        open_question("averagepool-11-auto-pad", starts % axis.stride)


def _ask_about_output_shape(indices: Array, shape: tuple[int, ...], inferred: tuple[int, ...]) -> None:
    """The indices may count through an output of the inferred shape."""
    if shape != inferred:
        ours, other = (np.unravel_index(indices.ravel() % math.prod(s), s) for s in (shape, inferred))
        open_question("maxunpool-output-shape", not np.array_equal(ours, other))
