"""Operators that write updates into a copy of a tensor."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.arithmetic.combine import concatenate, either, where
from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import Tensor, as_ball, final_rounding, monotone, value_of
from onnx_conformance.arithmetic.sums import sum_of_terms
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.addressing import element_coordinates, tuple_coordinates
from onnx_conformance.operators.shared.positions import integers
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type

_FIRST_VERSION = {"none": 9, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
_UFUNCS: dict[str, np.ufunc] = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


@operator("Scatter", 9, 11)
@operator("ScatterElements", 11, 13, 16, 18, 29)
def scatter_elements(
    data: Tensor, indices: Array, updates: Tensor, *, axis: int, reduction: str = "none", node: Node
) -> Tensor:
    targets = _offsets(data.shape)[element_coordinates(data.shape, indices, axis)]
    return _scattered(data, targets, updates, reduction, node)


@operator("ScatterND", 11, 13, 16, 18, 29)
def scatter_nd(
    data: Tensor, indices: Array, updates: Tensor, *, reduction: str = "none", node: Node
) -> Tensor:
    targets = _offsets(data.shape)[tuple_coordinates(data.shape, indices)]
    shape = indices.shape[:-1] + data.shape[indices.shape[-1] :]  # each empty tuple addresses the whole
    return _scattered(data, np.broadcast_to(targets, shape), updates, reduction, node)


@operator("TensorScatter", 24, monotone=True)
def tensor_scatter(
    past_cache: Array, update: Array, write_indices: Array | None = None, *, axis: int, mode: str
) -> Array:
    axis = normalize_axis_index(axis, past_cache.ndim)
    if axis == 0 or mode not in ("linear", "circular"):
        raise ValueError("the sequence axis must not be the batch axis, and the mode is linear or circular")
    present = past_cache.copy()
    cache, news = np.moveaxis(present, axis, 1), np.moveaxis(update, axis, 1)
    room, length = cache.shape[1], news.shape[1]
    if length > room or cache[:, :length].shape != news.shape:
        raise ValueError(f"an update of shape {list(update.shape)} does not fit the cache")
    starts = [0] * len(cache) if write_indices is None else integers(write_indices)
    for sample, new, start in zip(cache, news, starts, strict=True):
        if mode == "linear" and not 0 <= start <= room - length:
            raise ValueError(f"{length} entries from index {start} do not fit a cache of {room}")
        sample[[(start + t) % room for t in range(length)]] = new
    return present


def _offsets(shape: tuple[int, ...]) -> Array:
    """Each element's place in row-major order."""
    return np.arange(math.prod(shape)).reshape(shape)


@dataclass(frozen=True)
class _Groups:
    """A group is one addressed element with its updates. Members are listed elements first, then updates."""

    offsets: Array
    of_update: Array

    @property
    def sizes(self) -> Array:
        return 1 + np.bincount(self.of_update, minlength=len(self.offsets))

    def fold(self, function: np.ufunc, members: Array) -> Array:
        results = members[: len(self.offsets)].copy()
        function.at(results, self.of_update, members[len(self.offsets) :])
        return results


def _scattered(data: Tensor, targets: Array, updates: Tensor, reduction: str, node: Node) -> Tensor:
    """`data` after each update has replaced, or been combined with, the element at its target offset."""
    if node.version < _FIRST_VERSION.get(reduction, math.inf):
        raise ValueError(f"version {node.version} has no reduction {reduction!r}")
    if targets.shape != updates.shape:
        raise ValueError(f"updates must have shape {list(targets.shape)}, not {list(updates.shape)}")
    groups = _Groups(*np.unique(targets.reshape(-1), return_inverse=True))
    if reduction == "none":
        open_question("scatter-duplicates", len(groups.offsets) < targets.size)
        last = np.zeros_like(groups.offsets)
        np.maximum.at(last, groups.of_update, np.arange(targets.size))
        results = monotone(lambda new: new.reshape(-1)[last], [updates])
    else:
        members = monotone(lambda old, new: np.append(old.reshape(-1)[groups.offsets], new), [data, updates])
        results = _reduced(members, groups, reduction)

    def placed(old: Array, new: Array) -> Array:
        output = old.flatten()
        output[groups.offsets] = new
        return output.reshape(old.shape)

    return monotone(placed, [data, results])


def _reduced(members: Tensor, groups: _Groups, reduction: str) -> Tensor:
    type_, values = element_type(members), value_of(members)
    if (type_.is_float or type_.is_integer) and reduction in _ARITHMETIC:
        return final_rounding(_ARITHMETIC[reduction](as_ball(members), groups))
    is_extreme = reduction in ("max", "min")
    if type_.kind == "string" or reduction == "mean" or (type_.kind == "complex" and is_extreme):
        raise ValueError(f"reduction {reduction!r} is not defined on {type_}")
    open_question("nan-in-ordering", is_extreme and np.any(values != values))
    open_question("scatter-boolean-sum", type_.kind == "bool" and reduction == "add")
    if type_.kind == "complex":
        reach = groups.fold(_UFUNCS[reduction], np.maximum(np.abs(values.real) + np.abs(values.imag), 1))
        is_exact = np.all(values == np.rint(values)) and np.all(reach < 2**24)
        no_bound("complex arithmetic has no bound unless it is on small whole numbers", not is_exact)
    return monotone(lambda tensor: groups.fold(_UFUNCS[reduction], tensor), [members])


def _sum(members: Ball, groups: _Groups) -> Ball:
    return sum_of_terms(lambda values: groups.fold(np.add, values), members, groups.sizes)


def _product(members: Ball, groups: _Groups) -> Ball:
    """Multiplied in one order, and widened for the orders in which more of the partial products round."""
    factors = groups.sizes - 1
    by_group = members[len(groups.offsets) + np.argsort(groups.of_update, kind="stable")]
    first, product = np.cumsum(factors) - factors, members[: len(groups.offsets)]
    for k in range(factors.max(initial=0)):
        product = product * where(k < factors, by_group[first + np.minimum(k, factors - 1)], 1)
    if product.is_exact:
        return product
    reordering = (factors - 1) * members.type.unit_roundoff * product.magnitude
    return product.widened(np.where(product.radius > 0, reordering, 0.0))


def _mean(members: Ball, groups: _Groups) -> Ball:
    total = _sum(members, groups)
    if members.type.is_integer:  # rounded toward negative infinity
        return Ball(total.mid // groups.sizes.astype(object), None, members.type)
    sizes = constant(groups.sizes, members.type)
    of_member = concatenate([sizes, sizes[groups.of_update]])
    return either(total / sizes, lambda: _sum(members / of_member, groups))


_ARITHMETIC: dict[str, Callable[[Ball, _Groups], Ball]] = {"add": _sum, "mul": _product, "mean": _mean}
