"""The tolerance `unordered`: outputs that are exact after one common reordering of each line."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.elements import components, element_text
from onnx_conformance.values import Array


def compare_unordered(actual: Sequence[Array], expected: Sequence[Array], axis: int) -> Deviation | None:
    """Compare a group of tensors, all of one shape, as a multiset of tuples on each line along `axis`."""
    shape, size = expected[0].shape, expected[0].size
    if not size:
        return None
    got, wanted = _tuples(actual), _tuples(expected)
    unmatched: list[tuple[int, int]] = []
    for line in np.moveaxis(np.arange(size).reshape(shape), axis, -1).reshape(-1, shape[axis]).tolist():
        unmatched += zip(_surplus(got, wanted, line), _surplus(wanted, got, line), strict=True)
    if not unmatched:
        return None
    extra, missing = min(unmatched)
    return Deviation(
        "compare.unordered",
        f"{_text(expected, missing)} somewhere along axis {axis}",
        _text(actual, extra),
        index=tuple(map(int, np.unravel_index(extra, shape))),
        failed=len(unmatched),
        total=size,
    )


def _tuples(group: Sequence[Array]) -> list[Hashable]:
    """For each flat position, a key that is equal exactly where the elements of the whole group are."""
    columns = [column for tensor in group for column in components(tensor).T.tolist()]
    return [tuple(None if part != part else part for part in row) for row in zip(*columns, strict=True)]


def _surplus(these: list[Hashable], those: list[Hashable], line: list[int]) -> list[int]:
    """The positions on a line at which `these` has a tuple that `those` has run out of."""
    stock = Counter(those[position] for position in line)
    positions = []
    for position in line:
        stock[these[position]] -= 1
        if stock[these[position]] < 0:
            positions.append(position)
    return positions


def _text(group: Sequence[Array], position: int) -> str:
    return "(" + ", ".join(element_text(tensor.flat[position]) for tensor in group) + ")"
