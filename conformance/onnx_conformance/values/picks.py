"""A large tensor whose slices repeat, as its distinct slices and the order in which each axis picks them."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from onnx_conformance.values import Array

# An index, or [distance, count]: `count` more indices, each the same as the one `distance` before it.
Item: TypeAlias = int | list[int]
Picks: TypeAlias = Sequence[Item] | None  # None takes the axis as it is

_SHORTEST_COPY = 4
_MOST_TRIED = 48  # earlier places of one index from which a copy might begin


def factored(tensor: Array) -> tuple[Array, list[Picks]]:
    """The inverse of `picked`. Slices are alike only if all their bits are."""
    picks: list[Picks] = [None] * tensor.ndim
    for axis in sorted(range(tensor.ndim), key=lambda axis: -tensor.shape[axis]):
        slices = np.ascontiguousarray(np.moveaxis(tensor, axis, 0)).reshape(tensor.shape[axis], -1)
        numbers: dict[bytes, int] = {}
        keys = slices.view(f"V{slices[0].nbytes}").reshape(-1).tolist()
        indices = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        if len(numbers) < len(indices):
            tensor = np.take(tensor, np.unique(indices, return_index=True)[1], axis)
            picks[axis] = _items(indices)
    return tensor, picks


def picked_shape(base: Array, picks: Sequence[Picks]) -> list[int]:
    if len(picks) != base.ndim:
        raise ValueError(f"a base of rank {base.ndim} has picks for {len(picks)} axes")
    return [
        extent if items is None else sum(1 if isinstance(item, int) else item[1] for item in items)
        for extent, items in zip(base.shape, picks, strict=True)
    ]


def picked(base: Array, picks: Sequence[Picks], most: int) -> Array:
    """The whole tensor. Raises ValueError if the picks are malformed, or give more than `most` elements."""
    shape = picked_shape(base, picks)
    if math.prod(max(1, extent) for extent in shape) > most:
        raise ValueError(f"the picks give more than {most} elements")
    chosen = {
        a: _indices(items, shape[a], base.shape[a]) for a, items in enumerate(picks) if items is not None
    }
    for axis in sorted(chosen, key=lambda axis: (shape[axis] > base.shape[axis], -axis)):
        base = np.take(base, chosen[axis], axis)
        base.flags.writeable = False  # as a tensor that is stored in full is
    return base


def _indices(items: Sequence[Item], length: int, extent: int) -> Array:
    indices, at = np.empty(length, np.intp), 0
    for item in items:
        if isinstance(item, int):
            if not 0 <= item < extent:
                raise ValueError(f"an axis of extent {extent} has no index {item} to pick")
            indices[at] = item
            at += 1
        else:
            distance, count = item
            if not 0 < distance <= at:
                raise ValueError(f"a copy reaches back by {distance}, and {at} indices come before it")
            source = indices[at - distance : at]
            indices[at : at + count] = np.tile(source[:count], -(-count // distance))[:count]
            at += count
    return indices


def _items(indices: Array) -> list[Item]:
    """Greedily, the longest copy from among the earliest and the latest places of the next index."""
    order = np.argsort(indices, kind="stable")
    places = np.split(order, np.flatnonzero(np.diff(indices[order])) + 1)
    items: list[Item] = []
    at = 0
    while at < len(indices):
        same = places[indices[at]]
        earlier = same[: np.searchsorted(same, at)].tolist()
        starts = dict.fromkeys(earlier[:_MOST_TRIED] + earlier[-_MOST_TRIED:])
        count, start = max(((_match(indices, start, at), start) for start in starts), default=(0, 0))
        items.append([at - start, count] if count >= _SHORTEST_COPY else int(indices[at]))
        at += count if count >= _SHORTEST_COPY else 1
    return items


def _match(indices: Array, start: int, at: int) -> int:
    """For how long the indices from `at` on repeat those from `start` on."""
    done, step, room = 0, 16, len(indices) - at
    while done < room:
        end = min(done + step, room)
        differs = indices[start + done : start + end] != indices[at + done : at + end]
        if differs.any():
            return done + int(differs.argmax())
        done, step = end, step * 8
    return room
