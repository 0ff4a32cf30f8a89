"""Sampling an image on a grid of positions, and making such grids."""

import math
from collections.abc import Sequence

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.arithmetic.combine import concatenate, either, stack
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor, decided, monotone, value_of
from onnx_conformance.arithmetic.sums import matmul, sum_of_terms
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.components import scalar_like
from onnx_conformance.operators.shared.interpolation import (
    COORDINATE,
    LINEAR,
    Taps,
    Weighting,
    cubic,
    interpolated,
    sample,
    taps,
)
from onnx_conformance.operators.shared.windows import flattened
from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType, element_type

_CUBIC = cubic(-0.75)  # the coefficient of PyTorch's `grid_sample`, to which the text refers
_FILTERS_16 = {"nearest": None, "bilinear": LINEAR, "bicubic": _CUBIC}
_FILTERS = {"nearest": None, "linear": LINEAR, "cubic": _CUBIC}


@operator("GridSample", 16, 20, 22)
def grid_sample(
    x: Tensor, grid: Ball, *, mode: str, padding_mode: str, align_corners: int, node: Node
) -> Ball | Tensor:
    filters = _FILTERS_16 if node.version == 16 else _FILTERS
    if mode not in filters or padding_mode not in ("zeros", "border", "reflection"):
        raise ValueError(f"mode {mode!r} with padding_mode {padding_mode!r} is no way to sample")
    batch, channels, *sizes = x.shape
    if grid.ndim != len(x.shape) or (grid.shape[0], grid.shape[-1]) != (batch, len(sizes)):
        raise ValueError(f"a grid of shape {grid.shape} does not fit an input of shape {x.shape}")
    shape = (batch, channels, *grid.shape[1:-1])
    points = grid.to(COORDINATE).reshape(batch, math.prod(shape[2:]), len(sizes))
    filter_, around = filters[mode], []
    for axis, size in enumerate(sizes):
        normalised = points[..., -1 - axis]  # a point lists the innermost axis first
        at = _pixel(normalised, size, align_corners, padding_mode)
        near = _nearest_tap(at, node.version) if filter_ is None else taps(at, filter_)
        _ask_about_padding(near, normalised, size, filter_, padding_mode, align_corners)
        around.append(_padded(near, size, padding_mode, align_corners))
    if filter_ is None:
        return _picked(x, around, shape)
    return interpolated(lambda values, exactly: sample(values, around, exactly=exactly).reshape(shape), x)


def _pixel(normalised: Ball, size: int, align_corners: int, padding_mode: str) -> Ball:
    """From the range -1 to 1 to a coordinate in which the centre of the first pixel is 0."""
    half, shift = ((size - 1) / 2, 0) if align_corners else (size / 2, 0.5)
    at = either(normalised * half + (size - 1) / 2, lambda: (normalised + 1) * half - shift)
    if padding_mode != "reflection":
        return at
    # Folding an inexact coordinate into the image takes a shift, a remainder and a shift back.
    return at.widened((at.radius > 0) * 3 * COORDINATE.unit_roundoff * (at.abs_mid + size))


def _nearest_tap(at: Ball, version: int) -> Taps:
    if not np.isfinite(at.approx).all():
        raise ValueError("a sampling position is not finite")
    open_question("gridsample-16-ties", version == 16 and np.any(at.approx % 1 == 0.5))
    index = decided(at, np.rint).astype(np.int64)[..., None]
    return Taps(index, at.term(1).broadcast_to(index.shape), 1)


def _padded(near: Taps, size: int, padding_mode: str, align_corners: int) -> Taps:
    if padding_mode == "zeros":
        return near.zero_outside(size)
    if padding_mode == "border":
        return near.clamped(size)
    # The mirrors stand on the centres of the outermost pixels with `align_corners`, else on their edges.
    period = max(2 * size - 2, 1) if align_corners else 2 * size
    folded = near.index % period
    mirrored = period - folded - (0 if align_corners else 1)
    return Taps(np.where(folded < size, folded, mirrored), near.weight, near.terms)


def _picked(x: Tensor, around: Sequence[Taps], shape: Sequence[int]) -> Tensor:
    value = value_of(x)
    if element_type(value).is_integer:
        open_question("gridsample-wide-integers", np.abs(value.astype(np.float64)) > 2**COORDINATE.precision)
    index = np.ravel_multi_index([near.index[..., 0] for near in around], value.shape[2:])[:, None]
    inside = np.all([near.weight.approx[..., 0] != 0 for near in around], axis=0)[:, None]

    def pick(values: Array) -> Array:
        return np.where(inside, np.take_along_axis(flattened(values), index, 2), scalar_like(values)).reshape(
            shape
        )

    return monotone(pick, [x])


@operator("AffineGrid", 20)
def affine_grid(theta: Ball, size: Array, *, align_corners: int) -> Ball:
    batch, _, *sizes = size.tolist()
    rank = len(sizes)
    if rank not in (2, 3) or theta.shape != (batch, rank, rank + 1):
        raise ValueError(f"theta of shape {theta.shape} does not fit size {size.tolist()}")
    open_question("body-misses-shape", batch == 1 and rank == 2)
    indices = np.indices(sizes).reshape(rank, -1)
    along = [_centres(n, align_corners, theta.type)[index] for n, index in zip(sizes, indices, strict=True)]
    points = stack(along[::-1], axis=-1)
    grid = matmul(points, theta[:, :, :rank].swapaxes(1, 2), theta[:, None, :, rank])
    return grid.reshape(batch, *sizes, rank)


def _centres(count: int, align_corners: int, type_: ElementType) -> Ball:
    """The centres of `count` pixels between -1 and 1, which may be reached by repeated addition."""
    open_question("affinegrid-one-corner", align_corners and count == 1)
    step = constant([2], type_).over(max(count - 1 if align_corners else count, 1))
    first = constant([-1], type_) if align_corners else step.over(2) - 1
    steps = concatenate([first, step.broadcast_to([max(count - 1, 0)])])
    # The last term allows for other formulas, which need not be exact where this one is.
    return sum_of_terms(np.cumsum, steps, np.arange(steps.size) + 1).widened(8 * type_.unit_roundoff)


def _ask_about_padding(
    near: Taps, normalised: Ball, size: int, filter_: Weighting | None, padding_mode: str, align_corners: int
) -> None:
    """Note where padding the image, as here, differs from what the text says of a position outside it."""
    counts, inside = near.weight.approx != 0, near.inside(size)
    if padding_mode == "reflection":
        mirror_image = near.index // size
        beside_edge = (np.abs(mirror_image) == 1) | (mirror_image != mirror_image[..., :1])
        open_question("gridsample-reflection", not align_corners and np.any(counts & beside_edge))
    elif padding_mode == "zeros" or filter_ is _CUBIC:
        open_question("gridsample-just-outside", (normalised.abs_mid > 1) & (counts & inside).any(axis=-1))
