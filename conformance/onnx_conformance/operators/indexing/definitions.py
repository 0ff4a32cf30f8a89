"""Operators that select elements by index or by value."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor, monotone
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.addressing import element_coordinates, tuple_coordinates
from onnx_conformance.operators.shared.positions import from_front, sole, zero_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type


@operator("Gather", 1, 11, 13)
def gather(data: Tensor, indices: Array, *, axis: int) -> Tensor:
    positions = from_front(indices, data.shape[normalize_axis_index(axis, len(data.shape))])
    return monotone(lambda x: np.take(x, positions, axis), [data])


@operator("GatherElements", 11, 13)
def gather_elements(data: Tensor, indices: Array, *, axis: int) -> Tensor:
    return monotone(lambda x: x[element_coordinates(x.shape, indices, axis)], [data])


@operator("GatherND", 11, 12, 13, 29)
def gather_nd(data: Tensor, indices: Array, *, batch_dims: int = 0) -> Tensor:
    if indices.shape[-1:] == (0,):
        raise ValueError("a tuple of indices must not be empty")
    return monotone(lambda x: x[tuple_coordinates(x.shape, indices, batch_dims)], [data])


@operator("Compress", 9, 11, 28)
def compress(x: Tensor, condition: Array, *, axis: int | None = None) -> Tensor:
    return monotone(lambda tensor: np.compress(condition, tensor, axis), [x])


@operator("NonZero", 9, 13)
def non_zero(x: Array) -> Array:
    is_zero = np.asarray(x == zero_of(x))
    open_question("zero-of-type", x.dtype == object and is_zero.any())
    return np.argwhere(~is_zero).T.astype(np.int64)


@operator("Unique", 11, 28)
def unique(x: Array, *, sorted: int, axis: int | None = None) -> tuple[Array, Array, Array, Array]:
    """Slices compare by their elements in row-major order."""
    x, axis = (x.reshape(-1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))
    comparable = x.astype(np.float64) if element_type(x).is_float else x
    _ask_about_unique(comparable, sorted)
    ranks = np.unique(comparable, return_inverse=True)[1].reshape(x.shape)
    _, first, inverse, counts = np.unique(ranks, True, True, True, axis)
    order = np.arange(len(first)) if sorted else np.argsort(first)
    indices = (first[order], np.argsort(order)[inverse.reshape(-1)], counts[order])
    first, inverse, counts = (output.astype(np.int64) for output in indices)
    return np.take(x, first, axis), first, inverse, counts


@operator("OneHot", 9, 11, 28)
def one_hot(indices: Array, depth: Array, values: Tensor, *, axis: int, node: Node) -> Tensor:
    classes = int(sole(depth, "depth"))
    if values.shape != (2,) or classes < 0:
        raise ValueError("values must be [off_value, on_value], and depth must not be negative")
    hot = indices.astype(np.int64)
    open_question("onehot-cast", np.any(hot != indices) or classes != depth.item())
    if node.version >= 11:
        hot = np.where(hot < 0, hot + classes, hot)
    else:
        open_question("onehot-9-negative", hot < 0)
    is_on = np.moveaxis(hot[..., np.newaxis] == np.arange(classes), -1, axis)
    return monotone(lambda pair: pair[is_on.astype(np.intp)], [values])


def _ask_about_unique(x: Array, in_order: int) -> None:
    if element_type(x).is_float:
        open_question("unique-equality", np.isnan(x).any() or len(np.unique(np.signbit(x[x == 0]))) > 1)
    open_question("unique-order", in_order and element_type(x).kind == "complex")
