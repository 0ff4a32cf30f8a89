"""Operators that find the greatest or least elements along an axis."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import (
    MARGIN,
    Representative,
    Tensor,
    as_ball,
    is_exact,
    monotone,
    value_of,
)
from onnx_conformance.judge.tolerances import Unordered
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type


@operator("ArgMax", 1, 11, 12, 13)
def arg_max(x: Tensor, *, axis: int, keepdims: int, select_last_index: int | None = None) -> Array:
    return _arg_extreme(x, axis, keepdims, select_last_index, largest=True)


@operator("ArgMin", 1, 11, 12, 13)
def arg_min(x: Tensor, *, axis: int, keepdims: int, select_last_index: int | None = None) -> Array:
    return _arg_extreme(x, axis, keepdims, select_last_index, largest=False)


def _arg_extreme(x: Tensor, axis: int, keepdims: int, last: int | None, *, largest: bool) -> Array:
    """`last` is None in the versions that have no rule for ties."""
    keys = _keys(x, axis, 1, largest=largest)
    find = np.argmax if largest else np.argmin
    first = find(keys, axis, keepdims=bool(keepdims))
    if last == 0:
        return np.asarray(first, dtype=np.int64)
    final = keys.shape[axis] - 1 - find(np.flip(keys, axis), axis, keepdims=bool(keepdims))
    open_question("arg-extreme-ties", last is None and first != final)
    return np.asarray(final if last else first, dtype=np.int64)


@operator("Hardmax", 1, 11, 13)
def hardmax(x: Tensor, *, axis: int, node: Node) -> Array:
    shape, axis = x.shape, normalize_axis_index(axis, len(x.shape))
    if node.version < 13:  # all axes from `axis` on count as one
        matrix = (math.prod(shape[:axis]), math.prod(shape[axis:]))
        x, axis = monotone(lambda array: array.reshape(matrix), [x]), 1
    result = np.zeros(x.shape, x.dtype)
    if result.size:
        np.put_along_axis(result, arg_max(x, axis=axis, keepdims=1, select_last_index=0), 1, axis)
    return result.reshape(shape)


@operator("TopK", 1, 10, 11, 24)
def top_k(
    x: Tensor, k: Array | int, *, axis: int, largest: int = 1, sorted: int = 1
) -> tuple[Tensor, Array] | tuple[Representative, Representative]:
    axis, wanted = normalize_axis_index(axis, len(x.shape)), int(np.asarray(k).item())
    length = x.shape[axis]
    if not 0 <= wanted <= length:
        raise ValueError(f"k is {wanted}, but the axis has {length} elements")
    keys = _keys(x, axis, wanted, largest=bool(largest))
    if largest:  # negation could overflow, so sort the reversed line and read the order backwards
        order = length - 1 - np.flip(np.argsort(np.flip(keys, axis), axis, kind="stable"), axis)
    else:
        order = np.argsort(keys, axis, kind="stable")
    indices = np.take(order, np.arange(wanted), axis).astype(np.int64)
    values = monotone(lambda array: np.take_along_axis(array, indices, axis), [x])
    if sorted:
        return values, indices
    no_bound("rounded values are given in no fixed order", not is_exact(values))
    any_order = Unordered(axis, (0, 1))
    return Representative(value_of(values), any_order), Representative(indices, any_order)


def _keys(x: Tensor, axis: int, places: int, *, largest: bool) -> Array:
    """The values in a type that NumPy orders. If they are inexact, the first `places` must stand clear."""
    values = value_of(x)
    if not element_type(values).is_float:
        no_bound("rounding decides an order", not is_exact(x))
        return values
    keys = values.astype(np.float64)
    open_question("nan-in-ordering", np.isnan(keys))
    if not is_exact(x):
        ranked = np.moveaxis(np.sort(-keys if largest else keys, axis), axis, 0)[: places + 1]
        reach = MARGIN * np.max(as_ball(x).radius, axis, initial=0.0)
        no_bound("rounding decides an order", (np.diff(ranked, axis=0) <= 2 * reach) & (reach > 0))
    return keys
