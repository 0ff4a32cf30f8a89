"""Resize and Upsample. Each axis is resampled by itself."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import cast

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.combine import either, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor, decided, is_exact, monotone, value_of
from onnx_conformance.arithmetic.sums import total
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.resizing.stretches import CROP, TRANSFORMS, Stretch, stretches_of, symmetric
from onnx_conformance.operators.shared.components import scalar_like
from onnx_conformance.operators.shared.interpolation import (
    LINEAR,
    Taps,
    Weighting,
    coordinates,
    cubic,
    interpolated,
    taps,
    weighted_sum,
    weights_in,
)
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type

Rounding = Callable[[Array], Array]
Sources = Sequence[tuple[Stretch, Ball]]  # for each axis, the coordinates in the input that are sampled

_VERSIONS_WITH = {"tf_half_pixel_for_nn": (11,), "half_pixel_symmetric": (19,)}
_ROUNDINGS: dict[str, Rounding] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


@operator("Resize", 11, 13, 18, 19)
def resize(
    x: Tensor,
    roi: Array | None = None,
    scales: Array | None = None,
    sizes: Array | None = None,
    *,
    mode: str,
    coordinate_transformation_mode: str,
    nearest_mode: str,
    cubic_coeff_a: float,
    exclude_outside: int,
    extrapolation_value: float,
    node: Node,
    antialias: int = 0,
    axes: Sequence[int] | None = None,
    keep_aspect_ratio_policy: str = "stretch",
) -> Ball | Tensor:
    """Beyond the edges the outermost elements repeat, unless `exclude_outside` is set."""
    transform = coordinate_transformation_mode
    if transform not in TRANSFORMS or node.version not in _VERSIONS_WITH.get(transform, (node.version,)):
        raise ValueError(f"coordinate_transformation_mode cannot be {transform!r}")
    if mode not in ("nearest", "linear", "cubic") or nearest_mode not in _ROUNDINGS:
        raise ValueError(f"mode {mode!r} with nearest_mode {nearest_mode!r} is no way to interpolate")
    region = roi if transform == CROP else None
    stretches = stretches_of(x.shape, axes, region, scales, sizes, keep_aspect_ratio_policy)
    if transform != "tf_half_pixel_for_nn":  # which alone shifts an axis that keeps its scale
        stretches = [s for s in stretches if s.scale != 1 or (s.start, s.end) != (0, 1)]
    _ask_about_lengths(x, stretches, transform, _ROUNDINGS[nearest_mode] if mode == "nearest" else None)
    sources = [(s, TRANSFORMS[transform](s)) for s in stretches]

    def resampled(data: Tensor) -> Ball | Tensor:
        if mode == "nearest":
            return _nearest(data, sources, _ROUNDINGS[nearest_mode])
        filter_ = LINEAR if mode == "linear" else cubic(cubic_coeff_a)
        return _filtered(data, [(s, _taps(s, at, filter_, antialias, exclude_outside)) for s, at in sources])

    return _extrapolated(resampled, x, sources, extrapolation_value) if transform == CROP else resampled(x)


@operator("Resize", 10)
@operator("Upsample", 9, 10)
def resize_by_input(x: Tensor, scales: Array, *, mode: str) -> Ball | Tensor:
    """The text gives no coordinates, only an example of doubling. Ours are `asymmetric`, rounded down."""
    if mode not in ("nearest", "linear"):
        raise ValueError(f"mode cannot be {mode!r}")
    stretches = [s for s in stretches_of(x.shape, None, None, scales, None, "stretch") if s.scale != 1]
    sources = []
    for s in stretches:
        repeats = mode == "nearest" and s.scale.denominator == 1
        open_question("resize-unstated-coordinates", not (repeats and s.scale == 2) and _varies(x, s.axis))
        at = coordinates(np.arange(s.length) // int(s.scale)) if repeats else TRANSFORMS["asymmetric"](s)
        sources.append((s, at))
    if mode == "nearest":
        return _nearest(x, sources, np.floor)
    return _filtered(x, [(s, taps(at).clamped(s.size)) for s, at in sources])


@operator("Upsample", 7)
def upsample_by_attribute(x: Tensor, *, scales: Sequence[float], mode: str) -> Ball | Tensor:
    return resize_by_input(x, np.asarray(scales), mode=mode)


@operator("Upsample", 1)
def upsample_image(x: Tensor, *, height_scale: float, width_scale: float, mode: str) -> Ball | Tensor:
    scales = np.array([1, 1, height_scale, width_scale])
    return resize_by_input(x, scales, mode="linear" if mode == "bilinear" else mode)


def _nearest(x: Tensor, sources: Sources, rounding: Rounding) -> Tensor:
    def indices(s: Stretch, at: Ball) -> Array:
        if not _varies(x, s.axis):
            return np.zeros(s.length, np.int64)
        return decided(at, lambda c: np.clip(rounding(c), 0, s.size - 1)).astype(np.int64)

    chosen = {s.axis: indices(s, at) for s, at in sources}

    def pick(values: Array) -> Array:
        for axis, index in chosen.items():
            values = np.take(values, index, axis)
        return values

    return monotone(pick, [x])


def _taps(s: Stretch, at: Ball, filter_: Weighting, antialias: int, exclude_outside: int) -> Taps:
    stretched = antialias and 0 < s.scale < 1
    around = taps(at, filter_, s.factor if stretched else 1)
    around = around.zero_outside(s.size) if exclude_outside else around.clamped(s.size)
    if not (stretched or exclude_outside):
        return around
    mass = total(around.weight, -1, keepdims=True)
    # Only a sample that is extrapolated anyway can have no weight at all.
    mass = mass + coordinates(mass.approx == 0)
    return Taps(around.index, around.weight.over(mass), around.terms)


def _filtered(x: Tensor, passes: Sequence[tuple[Stretch, Taps]]) -> Ball | Array:
    def resample(values: Ball, exactly: bool) -> Ball:
        terms = 1  # the axes may be taken together, in one sum over every combination of their taps
        for s, around in passes:
            terms *= around.terms
            weight = around.weight.to(values.type) if exactly else weights_in(around.weight, values.type)
            neighbours = values.swapaxes(s.axis, -1)[..., around.index]
            values = weighted_sum(neighbours, weight, terms).swapaxes(s.axis, -1)
        return values

    return interpolated(resample, x)


def _extrapolated(
    resampled: Callable[[Tensor], Ball | Tensor], x: Tensor, sources: Sources, value: float
) -> Ball | Tensor:
    """`resampled(x)`, with `value` wherever a sample lies outside the input."""
    result, fill = resampled(x), scalar_like(value_of(x), value)
    outside = np.zeros(result.shape, bool)
    for s, at in sources:
        outside |= _is_outside(s, at).reshape(-1, *[1] * (outside.ndim - 1 - s.axis))
    if not isinstance(result, Ball):
        return monotone(lambda values: np.where(outside, fill, values), [result])
    # A value that is filled in along one axis may still pass through the weights of the others.
    filled = ball(fill).broadcast_to(result.shape)
    return where(outside, either(filled, lambda: cast(Ball, resampled(np.full(x.shape, fill)))), result)


def _is_outside(s: Stretch, at: Ball) -> Array:
    return np.asarray(decided(at, lambda c: (c > s.size - 1).astype(int) - (c < 0)) != 0)


def _ask_about_lengths(
    x: Tensor, stretches: Sequence[Stretch], transform: str, rounding: Rounding | None
) -> None:
    """The text fixes no scale for a length that is rounded, and no place for a lone corner."""
    for s in stretches:
        varies = _varies(x, s.axis)
        scale_matters = s.is_fractional and varies and transform not in ("align_corners", CROP)
        if scale_matters and rounding and transform == "half_pixel_symmetric":
            scale_matters = not _either_scale_serves(x, s, rounding)
        open_question("resize-fractional-length", scale_matters)
        open_question("resize-one-corner", transform == "align_corners" and s.length == 1 and varies)


def _either_scale_serves(x: Tensor, s: Stretch, rounding: Rounding) -> bool:
    """Whether centred samples find equal elements at the given scale and at the quotient of the lengths."""
    if not (s.length and is_exact(x)):
        return False
    scales = s.scale, Fraction(s.length, s.size)
    given, quotient = (value_of(_nearest(x, [(s, symmetric(s, scale))], rounding)) for scale in scales)
    return np.array_equal(given, quotient)


def _varies(x: Tensor, axis: int) -> bool:
    """Whether it matters where along an axis the samples are taken."""
    lines = np.moveaxis(value_of(x), axis, 0)
    if not is_exact(x) or np.any(lines != lines[:1]):
        return len(lines) > 1
    return element_type(lines).is_float and bool(np.any(np.signbit(lines) != np.signbit(lines[:1])))
