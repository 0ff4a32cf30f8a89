"""Operators on boxes: pooling over regions of interest, and non-maximum suppression."""

import math

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, zeros
from onnx_conformance.arithmetic.combine import greatest, maximum, minimum, stack, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import MARGIN, Representative, Tensor, decided, monotone, value_of
from onnx_conformance.arithmetic.sums import mean
from onnx_conformance.judge.tolerances import Unordered
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.interpolation import COORDINATE, Taps, coordinates, sample, taps
from onnx_conformance.values import Array

_PIXEL_SHIFTS = {"half_pixel": 0.5, "output_half_pixel": 0.0}


@operator("MaxRoiPool", 1, 22)
def max_roi_pool(x: Tensor, rois: Array, *, pooled_shape: list[int], spatial_scale: float) -> Tensor:
    """The text does not place the bins. As in Fast R-CNN, ours round the corners and include both."""
    batch, channels, _, _ = x.shape
    if rois.ndim != 2 or rois.shape[1] != 5 or len(pooled_shape) != 2 or min(pooled_shape) < 1:
        raise ValueError(f"rois of shape {rois.shape} cannot be pooled to {pooled_shape}")
    regions = rois.astype(np.float64)
    images = _images(regions[:, 0], batch)
    scaled = regions[:, 1:] * spatial_scale
    corners = np.copysign(np.floor(np.abs(scaled) + 0.5), scaled).astype(np.int64).tolist()

    def pooled(values: Array, margin: int = 0) -> Array:
        result = np.zeros((len(corners), channels, *pooled_shape), values.dtype)
        for roi, (left, top, right, bottom) in enumerate(corners):
            for i, rows in enumerate(_bins(top, bottom, pooled_shape[0], margin)):
                for j, columns in enumerate(_bins(left, right, pooled_shape[1], margin)):
                    if (cell := values[images[roi], :, rows, columns]).size:
                        result[roi, :, i, j] = cell.max(axis=(1, 2))
        return result

    # Every reading agrees on a maximum that stays when its bin shrinks or grows by a pixel.
    open_question("maxroipool-bins", pooled(value_of(x), -1) != pooled(value_of(x), 1))
    return monotone(pooled, [x])


def _bins(first: int, last: int, count: int, margin: int) -> list[slice]:
    extent = max(last - first + 1, 1)
    ends = ((i * extent // count, -(-(i + 1) * extent // count)) for i in range(count))
    return [slice(max(first + start - margin, 0), max(first + stop + margin, 0)) for start, stop in ends]


def _images(indices: Array, batch: int) -> list[int]:
    if not np.all((indices >= 0) & (indices < batch)):
        raise ValueError(f"a region names an image outside a batch of {batch}")
    return [int(index) for index in indices]


@operator("RoiAlign", 10, 16, 22)
def roi_align(
    x: Ball,
    rois: Ball,
    batch_indices: Array,
    *,
    mode: str,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
    coordinate_transformation_mode: str = "output_half_pixel",
) -> Ball:
    """Each bin is cut into equal cells and sampled at their centres."""
    if mode not in ("avg", "max") or coordinate_transformation_mode not in _PIXEL_SHIFTS:
        raise ValueError(f"mode {mode!r} with {coordinate_transformation_mode!r} is no way to pool")
    batch, channels, height, width = x.shape
    if batch_indices.ndim != 1 or rois.shape != (len(batch_indices), 4):
        raise ValueError(
            f"rois of shape {rois.shape} do not fit batch_indices of shape {batch_indices.shape}"
        )
    shift = _PIXEL_SHIFTS[coordinate_transformation_mode]
    corners = rois.to(COORDINATE) * spatial_scale - shift
    pooled = []
    for roi, image in enumerate(_images(batch_indices, batch)):
        rows = _sample_positions(corners[roi, 1], corners[roi, 3], output_height, sampling_ratio, shift)
        columns = _sample_positions(corners[roi, 0], corners[roi, 2], output_width, sampling_ratio, shift)
        shape = (output_height, output_width, rows.shape[1], columns.shape[1])
        ys, xs = rows[:, None, :, None].broadcast_to(shape), columns[None, :, None].broadcast_to(shape)
        samples = sample(x[image, None], [_roi_taps(ys, height), _roi_taps(xs, width)])
        samples = samples.reshape(channels, *shape)
        pooled.append(_maximum(samples, ys, xs) if mode == "max" else _average(samples))
    return stack(pooled) if pooled else zeros((0, channels, output_height, output_width), x.type)


def _maximum(samples: Ball, ys: Ball, xs: Ball) -> Ball:
    """The maximum of each bin. Its readings agree only on samples that lie on pixels and are not negative."""
    open_question("roialign-max", np.any(ys.approx % 1) or np.any(xs.approx % 1) or samples.approx < 0)
    return greatest(samples, (3, 4))


def _average(samples: Ball) -> Ball:
    """The mean of each bin, which may be taken as one sum over the four neighbours of every sample."""
    count = math.prod(samples.shape[3:])
    return mean(samples.widened(6 * count * samples.type.unit_roundoff * samples.magnitude), (3, 4))


def _sample_positions(start: Ball, end: Ball, bins: int, sampling_ratio: int, shift: float) -> Ball:
    """The positions along one axis, as (bins, samples in a bin)."""
    extent = end - start
    if extent.approx < 1 and not shift:  # Mask R-CNN widens such a region to one pixel
        open_question("roialign-edges")
        extent = extent.term(1)
    pitch = extent.over(bins)
    count = sampling_ratio if sampling_ratio > 0 else int(decided(pitch, np.ceil))
    open_question("roialign-edges", count < 1)
    count = max(count, 1)
    within = (coordinates(np.arange(count) + 0.5) * pitch).over(count)
    return start + coordinates(np.arange(bins)[:, None]) * pitch + within


def _roi_taps(at: Ball, size: int) -> Taps:
    """The edge repeats for one pixel, and beyond that a sample is zero."""
    at = at.reshape(1, -1)
    open_question("roialign-edges", (at.approx < 0) | (at.approx > size - 1))
    near = taps(at).clamped(size)
    within = (at.approx >= -1) & (at.approx <= size)
    return Taps(near.index, where(within[..., None], near.weight, 0), near.terms)


@operator("NonMaxSuppression", 10, 11)
def non_max_suppression(
    boxes: Ball,
    scores: Array,
    max_output_boxes_per_class: Array | None = None,
    iou_threshold: Array | None = None,
    score_threshold: Array | None = None,
    *,
    center_point_box: int,
) -> Representative:
    """The text calls the result a set. Ours is in order of batch, class and falling score."""
    if scores.ndim != 3 or boxes.shape != (scores.shape[0], scores.shape[2], 4):
        raise ValueError(f"boxes of shape {boxes.shape} do not fit scores of shape {scores.shape}")
    limit = 0 if max_output_boxes_per_class is None else max_output_boxes_per_class.item()
    overlap = 0.0 if iou_threshold is None else iou_threshold.item()
    least = -np.inf if score_threshold is None else score_threshold.item()
    open_question("nan-in-ordering", np.isnan(scores))
    open_question("nms-equal-score", score_threshold is not None and np.any(scores == least))
    first, second = boxes[..., :2], boxes[..., 2:]
    if center_point_box:
        first, second = first - second * 0.5, first + second * 0.5
    low, high = minimum(first, second), maximum(first, second)
    selected = []
    for batch, class_ in np.ndindex(scores.shape[:2]):
        score = scores[batch, class_]
        waiting = np.argsort(-score, kind="stable")
        waiting = waiting[score[waiting] >= least]
        for _ in range(limit):
            if not waiting.size:
                break
            best, waiting = waiting[0], waiting[1:]
            open_question("nms-tied-scores", score[waiting[:1]] == score[best])
            selected.append((batch, class_, best))
            ratio = _iou(low[batch, best], high[batch, best], low[batch, waiting], high[batch, waiting])
            waiting = waiting[~decided(ratio, lambda iou: iou > overlap)]
    return Representative(np.array(selected, np.int64).reshape(-1, 3), Unordered(0, (0,)))


def _iou(low: Ball, high: Ball, other_low: Ball, other_high: Ball) -> Ball:
    """Intersection over union of one box with each of some others. It is exactly 0 for those apart."""

    def area(sides: Ball) -> Ball:
        return sides[..., 0] * sides[..., 1]

    sides = minimum(other_high, high) - maximum(other_low, low)
    apart = (sides.approx + MARGIN * sides.radius <= 0).any(axis=-1)
    common = area(maximum(sides, 0))
    union = area(high - low) + area(other_high - other_low) - common
    return where(~apart, common.over(union), 0)
