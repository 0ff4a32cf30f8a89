"""The geometry of sliding windows, which convolution, pooling and Col2Im share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

import numpy as np

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.operators.shared.positions import Ints
from onnx_conformance.values import Array

SAME = ("SAME_UPPER", "SAME_LOWER")
PADDING = -1  # in a table of positions


class WindowAttributes(TypedDict, total=False):
    strides: Ints
    dilations: Ints
    pads: Ints
    auto_pad: str
    ceil_mode: int


@dataclass(frozen=True)
class Axis:
    """Windows of `kernel` cells along `size` elements, which have padding `before` and `after` them."""

    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    count: int = 0

    @property
    def reach(self) -> int:
        """The extent of one window, gaps included."""
        return (self.kernel - 1) * self.dilation + 1

    def span(self, count: int) -> int:
        """The extent of so many windows."""
        return (count - 1) * self.stride + self.reach

    @property
    def positions(self) -> Array:
        """The element under each cell of each window, as (kernel, count). Padding is out of range."""
        cells, starts = np.arange(self.kernel) * self.dilation, np.arange(self.count) * self.stride
        return np.asarray(cells[:, None] + starts - self.before)

    def padded(self, total: int, *, extra_at_end: bool) -> "Axis":
        before = total // 2 if extra_at_end else total - total // 2
        return replace(self, before=before, after=total - before)


@dataclass(frozen=True)
class Windows:
    """Windows over the spatial axes of (N, C, D1, ..., Dn). Cells and windows count in row-major order."""

    axes: tuple[Axis, ...]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(axis.count for axis in self.axes)

    @property
    def cells(self) -> int:
        return math.prod(axis.kernel for axis in self.axes)

    @cached_property
    def positions(self) -> Array:
        """The position of each cell of each window along each axis, as (axes, cells, windows)."""
        cells = np.indices([axis.kernel for axis in self.axes]).reshape(len(self.axes), -1, 1)
        windows = np.indices(self.counts).reshape(len(self.axes), 1, -1)
        return np.stack([a.positions[c, w] for a, c, w in zip(self.axes, cells, windows, strict=True)])

    @cached_property
    def table(self) -> Array:
        """The flat spatial index under each cell of each window, or `PADDING`, as (cells, windows)."""
        flat, inside = np.zeros((), np.int64), np.ones((), bool)
        for axis, position in zip(self.axes, self.positions, strict=True):
            flat, inside = flat * axis.size + position, inside & (position >= 0) & (position < axis.size)
        return np.where(inside, flat, PADDING)

    def gather(self, x: Array) -> Array:
        """From (N, C, D1, ..., Dn) to (N, C, cells, windows), with zeros for the padding."""
        zero = np.zeros((*x.shape[:2], 1), x.dtype)
        return np.take(np.concatenate([flattened(x), zero], axis=2), self.table, axis=2)

    def scatter(self, columns: Array) -> Array:
        """The transpose of `gather`: each element is the sum of the cells that lie on it."""
        image = np.zeros((*columns.shape[:2], math.prod(self.sizes) + 1), columns.dtype)
        for cell, targets in enumerate(self.table):
            image[:, :, targets] += columns[:, :, cell]
        return image[:, :, :PADDING].reshape(*columns.shape[:2], *self.sizes)


def flattened(x: Array) -> Array:
    """(N, C, D1, ..., Dn) as (N, C, D1·...·Dn)."""
    return x.reshape(*x.shape[:2], math.prod(x.shape[2:]))


def per_axis(name: str, values: Ints, length: int, default: int) -> list[int]:
    """An attribute of `length` integers, none less than its default."""
    if values is None:
        return [default] * length
    if len(values) != length or min(values, default=default) < default:
        raise ValueError(f"{name} must be {length} integers of at least {default}, not {list(values)}")
    return [int(value) for value in values]


def stated_axes(
    sizes: Sequence[int], kernel: Sequence[int], strides: Ints, dilations: Ints, pads: Ints, auto_pad: str
) -> list[Axis]:
    """The axes as the attributes state them, with no windows counted yet."""
    rank = len(sizes)
    if not rank:
        raise ValueError("the input needs a batch axis, a channel axis and at least one more")
    if auto_pad not in ("NOTSET", "VALID", *SAME):
        raise ValueError(f"auto_pad cannot be {auto_pad!r}")
    margins = per_axis("pads", pads, 2 * rank, 0)
    if auto_pad != "NOTSET" and any(margins):
        raise ValueError("pads and auto_pad cannot be used together")
    columns = (
        per_axis("the kernel's shape", kernel, rank, 1),
        per_axis("strides", strides, rank, 1),
        per_axis("dilations", dilations, rank, 1),
        margins[:rank],
        margins[rank:],
    )
    return [Axis(*row) for row in zip(sizes, *columns, strict=True)]


def windows(
    sizes: Sequence[int],
    kernel: Sequence[int],
    *,
    strides: Ints = None,
    dilations: Ints = None,
    pads: Ints = None,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
) -> Windows:
    """The windows that slide over an input. `ceil_mode` counts only beside explicit padding."""
    axes = []
    for axis in stated_axes(sizes, kernel, strides, dilations, pads, auto_pad):
        if auto_pad in SAME:
            count = -(-axis.size // axis.stride)
            total = max(0, axis.span(count) - axis.size)
            axis = axis.padded(total, extra_at_end=auto_pad == "SAME_UPPER")
        else:
            room = axis.before + axis.size + axis.after - axis.reach
            open_question("kernel-larger-than-input", room < 0)
            rounds_up = ceil_mode and auto_pad == "NOTSET"
            count = 1 + (-(-room // axis.stride) if rounds_up else room // axis.stride)
        axes.append(replace(axis, count=max(0, count)))
    return Windows(tuple(axes))
