"""Operators that surround or mask a tensor's elements with others."""

from collections.abc import Callable

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.rounding import round_to
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import Integers, integers, sole, zero_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type

# By mode, the element of an axis of n that a position before or beyond the axis shows.
_SOURCES: dict[str, Callable[[Array, int], Array]] = {
    "edge": lambda position, n: np.clip(position, 0, n - 1),
    "reflect": lambda position, n: np.abs((position + n - 1) % max(2 * n - 2, 1) - (n - 1)),
    "wrap": lambda position, n: position % n,
}


@operator("Pad", 11, 13, 18, 19, 21, 23, 24, 25, monotone=True)
def pad(
    data: Array,
    pads: Integers,
    constant_value: Array | None = None,
    axes: Integers | None = None,
    *,
    mode: str,
) -> Array:
    chosen = range(data.ndim) if axes is None else normalize_axis_tuple(integers(axes), data.ndim)
    counts = integers(pads)
    if len(counts) != 2 * len(chosen):
        raise ValueError(f"there are {len(counts)} pads for {len(chosen)} axes")
    if mode != "constant" and mode not in _SOURCES:
        raise ValueError(f"there is no mode {mode!r}")
    for axis, before, after in zip(chosen, counts, counts[len(chosen) :], strict=False):
        if data.shape[axis] + before + after < 0:
            raise ValueError(f"pads {before} and {after} remove more than the {data.shape[axis]} elements")
        if before or after:
            positions = np.arange(-before, data.shape[axis] + after)
            if mode == "constant":
                data = _filled(data, axis, positions, constant_value)
            else:
                data = np.take(data, _sources(positions, data.shape[axis], mode), axis)
    return data


def _filled(data: Array, axis: int, positions: Array, value: Array | None) -> Array:
    """The elements at these positions of an axis, and the constant wherever the axis has none."""
    extent = data.shape[axis]
    inside = (positions >= 0) & (positions < extent)
    if value is None:
        open_question("zero-of-type", element_type(data).name == "float8e8m0" and not inside.all())
        value = zero_of(data)
    layer = np.broadcast_to(value.reshape(()), (*data.shape[:axis], 1, *data.shape[axis + 1 :]))
    return np.take(np.concatenate([data, layer], axis), np.where(inside, positions, extent), axis)


def _sources(positions: Array, extent: int, mode: str) -> Array:
    """The elements that these positions show. A negative pad removes its elements first."""
    kept = positions[(positions >= 0) & (positions < extent)]
    if len(kept) == len(positions):
        return positions
    if not len(kept):
        raise ValueError(f"mode {mode} has no element to pad with")
    sources = kept[_SOURCES[mode](positions - kept[0], len(kept))]
    widest = max(kept[0] - positions[0], positions[-1] - kept[-1])
    open_question("pad-reflect-beyond-axis", mode == "reflect" and widest >= extent)
    open_question("pad-removal-order", sources != _SOURCES[mode](positions, extent))
    return sources


@operator("Pad", 2, monotone=True)
def pad_2(data: Array, *, pads: list[int], mode: str, value: float) -> Array:
    return pad(data, pads, round_to(np.asarray(value), element_type(data)), mode=mode)


@operator("Pad", 1, monotone=True)
def pad_1(data: Array, *, paddings: list[int], mode: str, value: float) -> Array:
    open_question("pad-1-layout", paddings != paddings[::2] + paddings[1::2])
    return pad_2(data, pads=paddings, mode=mode, value=value)


@operator("CenterCropPad", 18, monotone=True)
def center_crop_pad(data: Array, shape: Array, *, axes: list[int] | None = None) -> Array:
    chosen = range(data.ndim) if axes is None else normalize_axis_tuple(axes, data.ndim)
    for axis, target in zip(chosen, integers(shape), strict=True):
        excess = data.shape[axis] - target
        first = excess // 2 if excess > 0 else -(-excess // 2)
        data = _filled(data, axis, first + np.arange(target), None)
    return data


@operator("Trilu", 14, monotone=True)
def trilu(x: Array, k: Array | None = None, *, upper: int) -> Array:
    if x.ndim < 2:
        raise ValueError(f"the input has rank {x.ndim}, and a matrix needs 2")
    limit = 0 if k is None else sole(k, "k")
    diagonal = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, np.newaxis]
    kept = diagonal >= limit if upper else diagonal <= limit
    open_question("zero-of-type", x.dtype == object and not kept.all())
    return np.where(kept, x, zero_of(x))
