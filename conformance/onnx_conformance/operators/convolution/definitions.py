"""Convolutions. All but the transposed one are cross-correlations: the kernel is not mirrored."""

import math
from dataclasses import replace
from typing import Required, Unpack

import numpy as np

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, zeros
from onnx_conformance.arithmetic.combine import concatenate, either
from onnx_conformance.arithmetic.context import current, open_question
from onnx_conformance.arithmetic.enclosures import Tensor, monotone, value_of
from onnx_conformance.arithmetic.sums import growth_factor, in_fixed_order, sum_of_products, sum_of_terms
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.components import by_component, scalar_like
from onnx_conformance.operators.shared.interpolation import COORDINATE, coordinates, sample, taps
from onnx_conformance.operators.shared.positions import Ints
from onnx_conformance.operators.shared.windows import (
    PADDING,
    SAME,
    Axis,
    WindowAttributes,
    Windows,
    flattened,
    per_axis,
    stated_axes,
    windows,
)
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type

_WINOGRAD_GROWTH = 4  # times γ
_WINOGRAD_WHOLE_RADIUS = 0.25
_SWISH_SLOPE = 1.1


class ConvAttributes(WindowAttributes, total=False):
    group: Required[int]
    kernel_shape: Ints


@operator("Conv", 1, 11, 22)
def conv(
    x: Ball, w: Ball, b: Ball | None = None, *, node: Node, **attributes: Unpack[ConvAttributes]
) -> Ball:
    _ask_about_strided_same(node, attributes["auto_pad"], attributes.get("strides"))
    return convolve(x, w, b, **attributes)


def convolve(
    x: Ball,
    w: Ball,
    b: Ball | None,
    *,
    group: int,
    kernel_shape: Ints = None,
    **geometry: Unpack[WindowAttributes],
) -> Ball:
    over = windows(x.shape[2:], _kernel(x, w, kernel_shape), **geometry)
    _check_groups(x.shape[1], w.shape[1], w.shape[0], group)

    def form(images: Array, filters: Array) -> Array:
        maps = _filtered(over.gather(images), filters, group)
        return maps.reshape(*maps.shape[:2], *over.counts)

    terms = w.shape[1] * over.cells
    result = sum_of_products(form, x, w, terms, _per_channel(b, w.shape[0], x.ndim))
    return _or_by_winograd(result, x, w.reshape(w.shape[0], terms), b, over)


def _filtered(columns: Array, filters: Array, group: int) -> Array:
    """From columns (N, C, cells, windows) and filters (M, C / group, ...) to maps (N, M, windows)."""
    batch, _, _, count = columns.shape
    maps, terms = filters.shape[0], math.prod(filters.shape[1:])
    product = np.matmul(
        filters.reshape(group, maps // group, terms), columns.reshape(batch, group, terms, count)
    )
    return np.asarray(product).reshape(batch, maps, count)


@operator("ConvTranspose", 1, 11, 22)
def conv_transpose(
    x: Ball,
    w: Ball,
    b: Ball | None = None,
    *,
    auto_pad: str,
    group: int,
    node: Node,
    kernel_shape: Ints = None,
    strides: Ints = None,
    dilations: Ints = None,
    pads: Ints = None,
    output_padding: Ints = None,
    output_shape: Ints = None,
) -> Ball:
    """The transpose of a convolution whose input has the shape of this operator's output."""
    kernel = _kernel(x, w, kernel_shape)
    batch, channels, *counts = x.shape
    if group < 1 or channels % group or w.shape[0] != channels:
        raise ValueError(f"{channels} channels in {group} groups do not fit weights of shape {w.shape}")
    _ask_about_strided_same(node, auto_pad, strides)
    extras = per_axis("output_padding", output_padding, len(counts), 0)
    targets = per_axis("output_shape", output_shape, len(counts), 0)
    axes = []
    for i, axis in enumerate(stated_axes(counts, kernel, strides, dilations, pads, auto_pad)):
        full = axis.span(counts[i]) + extras[i]
        if output_shape is not None or auto_pad in SAME:
            total = full - (counts[i] * axis.stride if output_shape is None else targets[i])
            _ask_about_derived_padding(node, total, extras[i] if output_shape is None else 0)
            axis = axis.padded(total, extra_at_end=auto_pad == "SAME_UPPER")
        if full < axis.before + axis.after:
            raise ValueError("the pads are longer than the output")
        axes.append(replace(axis, size=full - axis.before - axis.after, count=counts[i]))
    over, maps, depth = Windows(tuple(axes)), w.shape[1] * group, channels // group

    def form(images: Array, filters: Array) -> Array:
        rows = filters.reshape(group, depth, w.shape[1] * over.cells).swapaxes(1, 2)
        columns = np.matmul(rows, images.reshape(batch, group, depth, math.prod(counts)))
        return over.scatter(columns.reshape(batch, maps, over.cells, math.prod(counts)))

    result = sum_of_products(form, x, w, depth * _coverage(over), _per_channel(b, maps, x.ndim))
    by_map = w.reshape(group, depth, w.shape[1], over.cells).swapaxes(1, 2)
    return _or_by_winograd(result, x, by_map.reshape(maps, depth * over.cells), b, over)


@operator("DeformConv", 19, 22)
def deform_conv(
    x: Ball,
    w: Ball,
    offset: Ball,
    b: Ball | None = None,
    mask: Ball | None = None,
    *,
    group: int,
    offset_group: int,
    kernel_shape: Ints = None,
    **geometry: Unpack[WindowAttributes],
) -> Ball:
    """The channels of `offset` count by offset group, then by kernel cell, then by spatial axis."""
    batch, channels, *sizes = x.shape
    over = windows(sizes, _kernel(x, w, kernel_shape), **geometry)
    _check_groups(channels, w.shape[1], w.shape[0], group)
    if offset_group < 1 or channels % offset_group:
        raise ValueError(f"offset_group {offset_group} does not divide {channels} channels")
    if offset.shape != (needed := (batch, offset_group * over.cells * len(sizes), *over.counts)):
        raise ValueError(f"offset has shape {offset.shape}, not {needed}")
    images, count = batch * offset_group, math.prod(over.counts)
    shifts = offset.to(COORDINATE).reshape(images, over.cells, len(sizes), count)
    around = []
    for i, axis in enumerate(over.axes):
        at = (shifts[:, :, i] + coordinates(over.positions[i])).reshape(images, over.cells * count)
        _ask_about_edge(at.approx, axis)
        around.append(taps(at).zero_outside(axis.size))
    columns = sample(x.reshape(images, channels // offset_group, *sizes), around)
    if mask is not None:
        columns = columns * mask.reshape(images, 1, over.cells * count)

    def form(samples: Array, filters: Array) -> Array:
        maps = _filtered(samples.reshape(batch, channels, over.cells, count), filters, group)
        return maps.reshape(*maps.shape[:2], *over.counts)

    return sum_of_products(form, columns, w, w.shape[1] * over.cells, _per_channel(b, w.shape[0], x.ndim))


@operator("CausalConvWithState", 27, 29)
def causal_conv(
    x: Ball,
    weight: Ball,
    bias: Ball | None = None,
    past_state: Ball | None = None,
    *,
    activation: str,
    dilation: int = 1,
) -> tuple[Ball, Ball]:
    if activation not in ("none", "silu", "swish"):
        raise ValueError(f"activation cannot be {activation!r}")
    batch, channels, length = x.shape
    state_shape = (batch, channels, (weight.shape[2] - 1) * dilation)
    if past_state is not None and past_state.shape != state_shape:
        raise ValueError(f"past_state has shape {past_state.shape}, not {state_shape}")
    samples = concatenate([zeros(state_shape, x.type) if past_state is None else past_state, x], axis=2)
    z = convolve(samples, weight, bias, group=channels, dilations=[dilation]) if length else x
    if activation != "none":
        z = functions.apply("Swish", lambda m: m * functions.logistic(m), z, slope=_SWISH_SLOPE)
    return z, samples[:, :, length:]


@operator("Col2Im", 18)
def col2im(
    columns: Tensor, image_shape: Array, block_shape: Array, **geometry: Unpack[WindowAttributes]
) -> Ball | Tensor:
    """Blocks that overlap are added, and an element that no block covers is zero."""
    over = windows(image_shape.tolist(), block_shape.tolist(), **geometry)
    batch, rows, count = columns.shape
    if rows % over.cells or count != math.prod(over.counts):
        raise ValueError(f"shape {columns.shape} does not hold {over.counts} blocks of {over.cells} elements")
    shape, coverage = (batch, rows // over.cells, over.cells, count), _coverage(over)
    kind = element_type(value_of(columns)).kind
    if kind in ("bool", "string"):
        open_question("col2im-without-addition", coverage != 1)
    elif np.any(coverage > 1):
        return by_component(
            lambda values: sum_of_terms(over.scatter, values.reshape(shape), coverage), columns
        )

    def placed(values: Array) -> Array:
        image = np.full((*shape[:2], coverage.size + 1), scalar_like(values), values.dtype)
        image[:, :, over.table.ravel()] = flattened(values.reshape(shape))
        return image[:, :, :PADDING].reshape(*shape[:2], *over.sizes)

    return monotone(placed, [columns])


def _coverage(over: Windows) -> Array:
    """How many cells of windows lie on each element."""
    return np.asarray(over.scatter(np.ones((1, 1, *over.table.shape), np.int64))[0, 0])


def _kernel(x: Ball, w: Ball, kernel_shape: Ints) -> tuple[int, ...]:
    if x.ndim != w.ndim or x.ndim < 3:
        raise ValueError(f"input and weights need one rank of at least 3, not shapes {x.shape} and {w.shape}")
    if kernel_shape is not None and tuple(kernel_shape) != w.shape[2:]:
        raise ValueError(f"kernel_shape {list(kernel_shape)} is not that of weights of shape {w.shape}")
    return w.shape[2:]


def _check_groups(channels: int, depth: int, maps: int, group: int) -> None:
    if group < 1 or channels != depth * group or maps % group:
        raise ValueError(f"{channels} channels in {group} groups do not fit {maps} filters of depth {depth}")


def _per_channel(b: Ball | None, maps: int, rank: int) -> Ball | None:
    if b is not None and b.shape != (maps,):
        raise ValueError(f"the bias has shape {b.shape}, not {(maps,)}")
    return None if b is None else b.reshape(maps, *[1] * (rank - 2))


def _or_by_winograd(result: Ball, x: Ball, filters: Ball, b: Ball | None, over: Windows) -> Ball:
    """Allow for a Winograd transform, which mixes the elements of a tile. Each map has a row of `filters`.

    In 16 bits it would hide a lost term of an inexact sum, so only the exact ones have it.
    """
    type_, terms = result.type, filters.shape[1] + (b is not None)
    if result.rad is None or not type_.is_float or over.cells == 1:
        return result
    if current().statistical:  # the allowance would hide a real fault in a deep layer from the finer test too
        return result
    mass = in_fixed_order(lambda sizes: np.sum(sizes, axis=1), filters.magnitude)
    size = mass * np.max(x.magnitude, initial=0.0) + (0.0 if b is None else b.magnitude)
    radius = (_WINOGRAD_GROWTH * growth_factor(terms, type_) * size).reshape(-1, *[1] * len(over.axes))
    inexact = radius if type_.bits >= 32 else 0.0
    radius = np.where(result.rad == 0, np.fmin(radius, _WINOGRAD_WHOLE_RADIUS), inexact)
    radius = np.where(np.isfinite(result.approx), radius, 0.0)
    if x.is_exact and filters.is_exact:
        return either(result, lambda: Ball(result.mid, radius, type_))
    return result.widened(radius)


def _ask_about_strided_same(node: Node, auto_pad: str, strides: Ints) -> None:
    if node.version == 1 and auto_pad in SAME:
        open_question("same-padding-with-stride", max(strides or [1]) > 1)


def _ask_about_derived_padding(node: Node, total: int, extra_beside_same: int) -> None:
    open_question("convtranspose-negative-padding", total < 0)
    open_question("convtranspose-same-output-padding", extra_beside_same)
    open_question("convtranspose-odd-padding", total % 2 and node.version == 1)


def _ask_about_edge(at: Array, axis: Axis) -> None:
    """A position may lie beyond the padding and still within a pixel of the image."""
    beyond = np.maximum(-axis.before - at, at - (axis.size - 1 + axis.after))
    open_question("deformconv-edge", (beyond > 0) & (at > -1) & (at < axis.size))
