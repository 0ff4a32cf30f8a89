"""Comparisons, Boolean and bitwise operators, and selection."""

from collections.abc import Callable

import numpy as np

from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import Tensor, as_ball, decided, is_exact, monotone, value_of
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.broadcasting import aligned
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type

Binary = Callable[[Array, Array], Array]

_COMPARISONS: dict[str, tuple[Binary, tuple[int, ...]]] = {
    "Equal": (np.equal, (1, 7, 11, 13, 19)),
    "Greater": (np.greater, (1, 7, 9, 13)),
    "GreaterOrEqual": (np.greater_equal, (12, 16)),
    "Less": (np.less, (1, 7, 9, 13)),
    "LessOrEqual": (np.less_equal, (12, 16)),
}
_BIT_BY_BIT: dict[str, tuple[Binary, tuple[int, ...]]] = {
    "And": (np.logical_and, (1, 7)),
    "Or": (np.logical_or, (1, 7)),
    "Xor": (np.logical_xor, (1, 7)),
    "BitwiseAnd": (np.bitwise_and, (18,)),
    "BitwiseOr": (np.bitwise_or, (18,)),
    "BitwiseXor": (np.bitwise_xor, (18,)),
}


def _define_comparison(name: str, compare: Binary, versions: tuple[int, ...]) -> None:
    @operator(name, *versions)
    def definition(a: Tensor, b: Tensor, *, broadcast: int = 0, axis: int | None = None) -> Array:
        rank = len(a.shape)
        if not is_exact([a, b]):  # the operands have to keep clear of each other
            decided(as_ball(a) - aligned(as_ball(b), rank, broadcast, axis), np.sign)
        return np.asarray(compare(value_of(a), aligned(value_of(b), rank, broadcast, axis)), bool)


def _define_bit_by_bit(name: str, combine: Binary, versions: tuple[int, ...]) -> None:
    @operator(name, *versions)
    def definition(a: Array, b: Array, *, broadcast: int = 0, axis: int | None = None) -> Array:
        return np.asarray(combine(a, aligned(b, a.ndim, broadcast, axis)))


for _name, _row in _COMPARISONS.items():
    _define_comparison(_name, *_row)
for _name, _row in _BIT_BY_BIT.items():
    _define_bit_by_bit(_name, *_row)


@operator("Not", 1)
@operator("BitwiseNot", 18)
def invert(x: Array) -> Array:
    return np.asarray(np.invert(x))


@operator("BitShift", 11, 28)
def bit_shift(x: Array, amount: Array, *, direction: str, node: Node) -> Array:
    bits = element_type(x).bits
    too_far = (amount < 0) | (amount >= bits)
    open_question("shift-past-width", too_far & (node.version < 28))
    within = np.where(too_far, bits - 1, amount).astype(x.dtype)
    if direction == "LEFT":
        return np.where(too_far, 0, x << within).astype(x.dtype)
    if direction == "RIGHT":
        return np.where(too_far & (x >= 0), 0, x >> within).astype(x.dtype)
    raise ValueError(f"`direction` is {direction!r}, not 'LEFT' or 'RIGHT'")


@operator("IsNaN", 9, 13, 20)
def is_nan(x: Tensor) -> Array:
    return np.asarray(np.isnan(value_of(x).astype(np.float64)))


@operator("IsInf", 10, 20)
def is_inf(x: Tensor, *, detect_negative: int, detect_positive: int) -> Array:
    values = value_of(x).astype(np.float64)
    return np.asarray(
        (np.isposinf(values) & bool(detect_positive)) | (np.isneginf(values) & bool(detect_negative))
    )


@operator("Where", 9, 16)
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    no_bound("rounding decides a condition", not is_exact(condition))
    return monotone(lambda a, b: np.where(value_of(condition), a, b), [x, y])
