"""How long each resized axis becomes, and where in the input its elements are sampled."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.combine import either
from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.operators.shared.interpolation import coordinates
from onnx_conformance.operators.shared.positions import Ints
from onnx_conformance.values import Array

CROP = "tf_crop_and_resize"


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


def symmetric(s: Stretch, scale: Fraction) -> Ball:
    """Half-pixel coordinates at a scale, shifted so that the rounding of the length keeps them centred."""
    adjustment = coordinates(s.length).over(s.factor * s.size)
    return (1 - adjustment) * (s.size / 2) + _half_pixel(replace(s, scale=scale))


def _spanning(s: Stretch) -> Ball:
    """From 0 to size - 1 in equal steps."""
    last, steps = s.size - 1, max(s.length - 1, 1)
    return either((s.resized * last).over(steps), lambda: s.resized * coordinates(last).over(steps))


def _cropped(s: Stretch) -> Ball:
    start, end = coordinates([s.start]), coordinates([s.end])
    if s.length == 1:
        return (start + end) * 0.5 * (s.size - 1)
    return start * (s.size - 1) + _spanning(s) * (end - start)


TRANSFORMS: dict[str, Callable[[Stretch], Ball]] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": lambda s: symmetric(s, s.scale),
    "pytorch_half_pixel": lambda s: _half_pixel(s) if s.length > 1 else s.resized,
    "align_corners": _spanning,
    "asymmetric": lambda s: s.resized.over(s.factor),
    "tf_half_pixel_for_nn": lambda s: (s.resized + 0.5).over(s.factor),
    CROP: _cropped,
}


def stretches_of(
    shape: Sequence[int],
    axes: Ints,
    roi: Array | None,
    scales: Array | None,
    sizes: Array | None,
    policy: str,
) -> list[Stretch]:
    rank = len(shape)
    chosen = range(rank) if axes is None else normalize_axis_tuple(axes, rank, "axes")
    given = [operand for operand in (scales, sizes) if operand is not None and operand.size]
    if len(given) != 1 or given[0].shape != (len(chosen),):
        raise ValueError(f"exactly one of scales and sizes must be given, with {len(chosen)} elements")
    extents = [shape[axis] for axis in chosen]
    regions = [(0, 1)] * rank if roi is None or not roi.size else roi.reshape(2, len(chosen)).T.tolist()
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
    return [scale] * len(extents), [math.floor(scale * extent + Fraction(1, 2)) for extent in extents]
