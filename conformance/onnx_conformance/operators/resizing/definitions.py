"""Resize and Upsample. Each axis is resampled by itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.combine import either, where
from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import Operand, decided, is_exact, monotone, part
from onnx_conformance.arithmetic.sums import total
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.components import blank
from onnx_conformance.operators.shared.interpolation import (
    LINEAR,
    Kernel,
    Taps,
    coordinates,
    cubic,
    interpolated,
    taps,
    weighted_sum,
    weights_in,
)
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type

_CROP = "tf_crop_and_resize"
_HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Stretch:
    """One axis, from `size` to `length` elements. `start` and `end` bound its region of interest."""

    axis: int
    size: int
    length: int
    scale: Fraction
    start: float = 0.0
    end: float = 1.0

    @property
    def resized(self) -> Ball:
        return coordinates(np.arange(self.length))

    @property
    def factor(self) -> Ball:
        """The scale, whether it is given or is the quotient of two lengths."""
        return coordinates(self.scale.numerator).over(self.scale.denominator)

    @property
    def is_fractional(self) -> bool:
        """Whether the scale differs, by more than its own rounding, from the quotient of the lengths."""
        return abs(self.scale * self.size - self.length) > Fraction(self.length, 2**24)


def _half_pixel(s: Stretch) -> Ball:
    return (s.resized + 0.5).over(s.factor) - 0.5


def _centring(s: Stretch) -> Ball:
    """The offset of `half_pixel_symmetric`."""
    adjustment = coordinates(s.length).over(s.factor * s.size)
    return (1 - adjustment) * (s.size / 2)


def _spanning(s: Stretch) -> Ball:
    """From 0 to size - 1 in equal steps."""
    steps = max(s.length - 1, 1)
    return either((s.resized * (s.size - 1)).over(steps), s.resized * coordinates(s.size - 1).over(steps))


def _cropped(s: Stretch) -> Ball:
    start, end = coordinates([s.start]), coordinates([s.end])
    if s.length == 1:
        return (start + end) * 0.5 * (s.size - 1)
    return start * (s.size - 1) + _spanning(s) * (end - start)


_TRANSFORMS: dict[str, Callable[[Stretch], Ball]] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": lambda s: _centring(s) + _half_pixel(s),
    "pytorch_half_pixel": lambda s: _half_pixel(s) if s.length > 1 else s.resized,
    "align_corners": _spanning,
    "asymmetric": lambda s: s.resized.over(s.factor),
    "tf_half_pixel_for_nn": lambda s: (s.resized + 0.5).over(s.factor),
    _CROP: _cropped,
}
_VERSIONS_WITH = {"tf_half_pixel_for_nn": (11,), "half_pixel_symmetric": (19,)}
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


@operator("Resize", 11, 13, 18, 19)
def resize(
    x: Operand,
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
) -> Operand:
    """Beyond the edges the outermost elements repeat, unless `exclude_outside` is set."""
    transform = coordinate_transformation_mode
    if transform not in _TRANSFORMS or node.version not in _VERSIONS_WITH.get(transform, (node.version,)):
        raise ValueError(f"coordinate_transformation_mode cannot be {transform!r}")
    if mode not in ("nearest", "linear", "cubic") or nearest_mode not in _ROUNDINGS:
        raise ValueError(f"mode {mode!r} with nearest_mode {nearest_mode!r} is no way to interpolate")
    stretches = _stretches(
        x.shape, axes, roi if transform == _CROP else None, scales, sizes, keep_aspect_ratio_policy
    )
    if transform != "tf_half_pixel_for_nn":
        stretches = [s for s in stretches if (s.scale, s.start, s.end) != (1, 0, 1)]
    for s in stretches:
        varies = _varies(x, s.axis)
        scale_matters = s.is_fractional and varies and transform not in ("align_corners", _CROP)
        if scale_matters and (mode, transform) == ("nearest", "half_pixel_symmetric"):
            scale_matters = not _either_scale_serves(x, s, _ROUNDINGS[nearest_mode])
        open_question("resize-fractional-length", scale_matters)
        open_question("resize-one-corner", transform == "align_corners" and s.length == 1 and varies)
    sources = [(s, _TRANSFORMS[transform](s)) for s in stretches]
    if mode == "nearest":
        passes, result = [], _nearest(x, sources, _ROUNDINGS[nearest_mode])
    else:
        filter_ = LINEAR if mode == "linear" else cubic(cubic_coeff_a)
        passes = [(s, _taps(s, at, filter_, antialias, exclude_outside)) for s, at in sources]
        result = _filtered(x, passes)
    if transform != _CROP:
        return result
    outside, fill = _outside(result.shape, sources), blank(part(x, "value"), extrapolation_value)
    if isinstance(result, Ball):
        # A value that is filled in along one axis may still pass through the weights of the others.
        filled = either(ball(fill).broadcast_to(result.shape), _filtered(np.full(x.shape, fill), passes))
        return where(outside, filled, result)
    return monotone(lambda values: np.where(outside, fill, values), [result])


@operator("Resize", 10)
@operator("Upsample", 9, 10)
def resize_by_input(x: Operand, scales: Array, *, mode: str) -> Operand:
    """The text gives no coordinates, only an example of doubling. Ours are `asymmetric`, rounded down."""
    if mode not in ("nearest", "linear"):
        raise ValueError(f"mode cannot be {mode!r}")
    stretches = [s for s in _stretches(x.shape, None, None, scales, None, "stretch") if s.scale != 1]
    sources = []
    for s in stretches:
        repeats = mode == "nearest" and s.scale.denominator == 1
        open_question("resize-unstated-coordinates", not (repeats and s.scale == 2) and _varies(x, s.axis))
        at = coordinates(np.arange(s.length) // int(s.scale)) if repeats else _TRANSFORMS["asymmetric"](s)
        sources.append((s, at))
    if mode == "nearest":
        return _nearest(x, sources, np.floor)
    return _filtered(x, [(s, taps(at).clamped(s.size)) for s, at in sources])


@operator("Upsample", 7)
def upsample_by_attribute(x: Operand, *, scales: Sequence[float], mode: str) -> Operand:
    return resize_by_input(x, np.asarray(scales), mode=mode)


@operator("Upsample", 1)
def upsample_image(x: Operand, *, height_scale: float, width_scale: float, mode: str) -> Operand:
    scales = np.array([1, 1, height_scale, width_scale])
    return resize_by_input(x, scales, mode="linear" if mode == "bilinear" else mode)


def _stretches(
    shape: Sequence[int],
    axes: Sequence[int] | None,
    roi: Array | None,
    scales: Array | None,
    sizes: Array | None,
    policy: str,
) -> list[Stretch]:
    rank = len(shape)
    if axes is not None and (
        any(not -rank <= a < rank for a in axes) or len({a % rank for a in axes}) < len(axes)
    ):
        raise ValueError(f"axes {list(axes)} are not distinct axes of rank {rank}")
    chosen = list(range(rank)) if axes is None else [axis % rank for axis in axes]
    given = [operand for operand in (scales, sizes) if operand is not None and operand.size]
    if len(given) != 1 or given[0].shape != (len(chosen),):
        raise ValueError(f"exactly one of scales and sizes must be given, with {len(chosen)} elements")
    extents = [shape[axis] for axis in chosen]
    has_region = roi is not None and roi.size
    regions = (
        np.reshape(roi, (2, len(chosen))).T.tolist() if roi is not None and has_region else [(0, 1)] * rank
    )
    if given[0] is sizes:
        factors, lengths = _fitted(extents, given[0].tolist(), policy)
    else:
        if not np.all((given[0] > 0) & np.isfinite(given[0])):
            raise ValueError(f"scales must be positive, not {given[0].tolist()}")
        factors = [Fraction(scale) for scale in given[0].tolist()]
        shares = [Fraction(end) - Fraction(start) for start, end in regions]
        open_question("resize-crop-with-scales", [share != 1 for share in shares])
        lengths = [_floored(n * share * f) for n, share, f in zip(extents, shares, factors, strict=False)]
    rows = zip(chosen, extents, lengths, factors, regions, strict=False)
    return [Stretch(axis, size, length, scale, *region) for axis, size, length, scale, region in rows]


def _floored(length: Fraction) -> int:
    """The floor of a product that is rounded to float32 first, so that 10 times 0.7 is 7."""
    result = math.floor(np.float32(length))
    no_bound("rounding decides the length of a resized axis", result != math.floor(length))
    return result


def _fitted(extents: Sequence[int], sizes: Sequence[int], policy: str) -> tuple[list[Fraction], list[int]]:
    """The scale and the length of each axis under a `keep_aspect_ratio_policy`."""
    if any(size < 0 or (size and not extent) for extent, size in zip(extents, sizes, strict=True)):
        raise ValueError(f"extents {list(extents)} cannot be resized to {list(sizes)}")
    ratios = [Fraction(size, n) if n else Fraction(1) for n, size in zip(extents, sizes, strict=True)]
    if policy == "stretch":
        return ratios, list(sizes)
    if policy not in ("not_larger", "not_smaller"):
        raise ValueError(f"keep_aspect_ratio_policy cannot be {policy!r}")
    scale = min(ratios) if policy == "not_larger" else max(ratios)
    return [scale] * len(extents), [math.floor(scale * extent + _HALF) for extent in extents]


def _varies(x: Operand, axis: int) -> bool:
    """Whether it matters where along an axis the samples are taken."""
    lines = np.moveaxis(part(x, "value"), axis, 0)
    if not is_exact(x) or np.any(lines != lines[:1]):
        return len(lines) > 1
    return element_type(lines).is_float and bool(np.any(np.signbit(lines) != np.signbit(lines[:1])))


def _nearest(
    x: Operand, sources: Sequence[tuple[Stretch, Ball]], rounding: Callable[[Array], Array]
) -> Operand:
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


def _either_scale_serves(x: Operand, s: Stretch, rounding: Callable[[Array], Array]) -> bool:
    """Whether centred samples find equal elements at the given scale and at the quotient of the lengths."""
    if not (s.length and is_exact(x)):
        return False
    given, quotient = (
        part(_nearest(x, [(s, _centring(s) + _half_pixel(reading))], rounding), "value")
        for reading in (s, replace(s, scale=Fraction(s.length, s.size)))
    )
    return np.array_equal(given, quotient)


def _taps(s: Stretch, at: Ball, filter_: Kernel, antialias: int, exclude_outside: int) -> Taps:
    stretched = antialias and 0 < s.scale < 1
    around = taps(at, filter_, s.factor if stretched else 1)
    around = around.zero_outside(s.size) if exclude_outside else around.clamped(s.size)
    if not (stretched or exclude_outside):
        return around
    mass = total(around.weight, -1, keepdims=True)
    # Only a sample that is extrapolated anyway can have no weight at all.
    mass = mass + coordinates(mass.approx == 0)
    return Taps(around.index, around.weight.over(mass), around.terms)


def _filtered(x: Operand, passes: Sequence[tuple[Stretch, Taps]]) -> Operand:
    def resample(values: Ball, exactly: bool) -> Ball:
        terms = 1  # the axes may be taken together, in one sum over every combination of their taps
        for s, around in passes:
            terms *= around.terms
            weight = around.weight.to(values.type) if exactly else weights_in(around.weight, values.type)
            neighbours = values.swapaxes(s.axis, -1)[..., around.index]
            values = weighted_sum(neighbours, weight, terms).swapaxes(s.axis, -1)
        return values

    return interpolated(resample, x)


def _outside(shape: Sequence[int], sources: Sequence[tuple[Stretch, Ball]]) -> Array:
    """Where the output is sampled outside the input."""

    def beyond(s: Stretch, at: Ball) -> Array:
        side = decided(at, lambda c: (c > s.size - 1).astype(int) - (c < 0))
        return np.reshape(side != 0, (-1, *[1] * (len(shape) - 1 - s.axis)))

    outside = np.zeros(shape, bool)
    for s, at in sources:
        outside |= beyond(s, at)
    return outside
