"""Operators that report a shape, or change it and keep the elements in their order."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Operand, Tensor
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import Integers, integers
from onnx_conformance.values import Array


@operator("Identity", 1, 13, 14, 16, 19, 21, 23, 24, 25)
def identity(x: Operand = None) -> Operand:
    return x


@operator("Shape", 1, 13, 15, 19, 21, 23, 24, 25)
def shape_of(data: Tensor, *, start: int = 0, end: int | None = None) -> Array:
    return np.array(data.shape[start:end], dtype=np.int64)  # Python clamps a slice as the text does


@operator("Size", 1, 13, 19, 21, 23, 24, 25)
def size_of(data: Tensor) -> Array:
    return np.array(math.prod(data.shape), dtype=np.int64)


@operator("Reshape", 5, 13, 14, 19, 21, 23, 24, 25, monotone=True)
def reshape(data: Array, shape: Integers, *, allowzero: int = 0) -> Array:
    extents = integers(shape)
    if min(extents, default=0) < -1:
        raise ValueError(f"shape {extents} has an extent below -1")
    if not allowzero:
        if 0 in extents[data.ndim :]:
            raise ValueError(f"shape {extents} copies an extent that a tensor of rank {data.ndim} lacks")
        extents = [extent or data.shape[axis] for axis, extent in enumerate(extents)]
    return data.reshape(extents)


@operator("Reshape", 1, monotone=True)
def reshape_1(data: Array, *, shape: Integers) -> Array:
    return reshape(data, shape)


@operator("Flatten", 1, 9, 11, 13, 21, 23, 24, 25, monotone=True)
def flatten(x: Array, *, axis: int) -> Array:
    if abs(axis) > x.ndim:
        raise ValueError(f"axis {axis} is outside [-{x.ndim}, {x.ndim}]")
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@operator("Squeeze", 13, 21, 23, 24, 25, monotone=True)
def squeeze(data: Array, axes: Integers | None = None) -> Array:
    if axes is None:
        return np.squeeze(data)
    chosen = normalize_axis_tuple(integers(axes), data.ndim)
    open_question("squeeze-empty-axes", not chosen and 1 in data.shape)
    return np.squeeze(data, chosen)


@operator("Squeeze", 1, 11, monotone=True)
def squeeze_1(data: Array, *, axes: Integers | None = None) -> Array:
    return squeeze(data, axes)


@operator("Unsqueeze", 13, 21, 23, 24, 25, monotone=True)
def unsqueeze(data: Array, axes: Integers) -> Array:
    return np.expand_dims(data, integers(axes))


@operator("Unsqueeze", 1, 11, monotone=True)
def unsqueeze_1(data: Array, *, axes: Integers) -> Array:
    return unsqueeze(data, axes)


@operator("Expand", 8, 13, monotone=True)
def expand(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, integers(shape))).copy()
