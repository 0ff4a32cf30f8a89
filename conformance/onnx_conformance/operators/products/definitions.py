"""Matrix products, Einstein summation and the determinant."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.ball import Ball, with_radius, zeros
from onnx_conformance.arithmetic.combine import concatenate
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.sums import (
    growth_factor,
    in_fixed_order,
    matmul,
    sum_of_products,
    sum_of_terms,
)
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.integers import ask_about_digits
from onnx_conformance.values import Array

Labels: TypeAlias = list[str]

_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


@operator("MatMul", 1, 9, 13)
def mat_mul(a: Ball, b: Ball) -> Ball:
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("a scalar is no operand of a matrix product")
    return matmul(a, b)


@operator("Gemm", 1, 6, 7, 9, 11, 13, 29)
def gemm(
    a: Ball,
    b: Ball,
    c: Ball | None = None,
    *,
    alpha: float,
    beta: float,
    transA: int,
    transB: int,
    broadcast: int = 1,
    node: Node,
) -> Ball:
    if b.ndim != 2 or a.ndim == 0 or (a.ndim != 2 and node.version < 29):
        raise ValueError(f"A and B cannot have the shapes {a.shape} and {b.shape}")
    a = a.swapaxes(-1, -2) if transA and a.ndim > 1 else a
    b = b.swapaxes(0, 1) if transB else b
    shape = a.shape[:-1] + b.shape[1:]
    if c is not None and not broadcast and c.shape != shape:
        raise ValueError(f"without broadcast, C must have the shape {shape}")
    _ask_about_factors(a, b, c, alpha, beta, node.version)
    bias = None if c is None or beta == 0 else (c if beta == 1 else c * beta).broadcast_to(shape)
    return matmul(a if alpha == 1 else a * alpha, b, bias)


@operator("GroupedMatMul", 29)
def grouped_mat_mul(
    x: Ball, weights: Ball, group_indices: Array, bias: Ball | None = None, *, transB: int
) -> Ball:
    if (x.ndim, weights.ndim, group_indices.ndim) != (2, 3, 2) or len(group_indices) != x.shape[0]:
        raise ValueError("input, weights and group_indices must have the shapes [M, K], [G, K, N] and [M, S]")
    weights = weights.swapaxes(1, 2) if transB else weights
    groups, _, width = weights.shape
    if np.any((group_indices < 0) | (group_indices >= groups)):
        raise ValueError(f"a group index is outside the {groups} groups")
    products = [zeros((0, width), x.type)]
    for group in np.unique(group_indices):
        rows, _ = np.nonzero(group_indices == group)
        products.append(matmul(x[rows], weights[group], None if bias is None else bias[group]))
    place = np.argsort(np.argsort(group_indices, axis=None, kind="stable"))
    return concatenate(products)[place].reshape(*group_indices.shape, width)


@operator("Einsum", 12, 28)
def einsum(*operands: Ball, equation: str) -> Ball:
    terms, output = _parse(equation, [operand.ndim for operand in operands])
    extents: dict[str, int] = {}
    for term, operand in zip(terms, operands, strict=True):
        for label, extent in zip(term, operand.shape, strict=True):
            extents[label] = np.broadcast_shapes((extents.get(label, 1),), (extent,))[0]

    def summed(labels: Sequence[str], kept: Labels) -> int:
        return math.prod(extents[label] for label in set(labels) - set(kept))

    result, held, length = operands[0], terms[0], summed(list(extents), output)
    if len(operands) == 1:
        form = _summation([held], output)
        return result.map(form) if length == 1 else sum_of_terms(form, result, length)
    for position in range(1, len(operands) - 1):
        involved = held + terms[position]
        kept = sorted(set(involved) & set(output).union(*terms[position + 1 :]))
        form = _summation([held, terms[position]], kept)
        result, held = sum_of_products(form, result, operands[position], summed(involved, kept)), kept
    # The last step counts every term, since the whole may be computed as one sum.
    return sum_of_products(_summation([held, terms[-1]], output), result, operands[-1], length)


def _parse(equation: str, ranks: Sequence[int]) -> tuple[list[Labels], Labels]:
    """The label of each axis of each operand and of the output. Those of an ellipsis are numbers."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    matches = [match for text in (*left.split(","), right) if (match := _TERM.fullmatch(text))]
    if not len(matches) == left.count(",") + 2 == len(ranks) + 1:
        raise ValueError(f"{equation!r} is no equation for {len(ranks)} operands")
    spans = [rank - len(m[1] + m[3]) for m, rank in zip(matches, ranks, strict=False) if m[2]]
    dots = [str(axis) for axis in range(max(spans, default=0))]
    *terms, output = ([*m[1], *(dots if m[2] else ()), *m[3]] for m in matches)
    if [len(term) for term in terms] != list(ranks):
        raise ValueError(f"{equation!r} does not fit operands of the ranks {list(ranks)}")
    uses = Counter(label for term in terms for label in term)
    if not arrow:
        output = dots + sorted(label for label, n in uses.items() if n == 1 and label not in dots)
    if len(set(output)) < len(output) or not set(output) <= set(uses):
        raise ValueError(f"the output of {equation!r} repeats a letter, or has one that no operand has")
    return terms, output


def _summation(terms: Sequence[Labels], output: Labels) -> Callable[..., Array]:
    number = {label: n for n, label in enumerate(sorted(set().union(*terms)))}

    def form(*arrays: Array) -> Array:
        pairs = zip(arrays, ([number[label] for label in term] for term in terms), strict=True)
        arguments = [*(item for pair in pairs for item in pair), [number[label] for label in output]]
        return np.asarray(np.einsum(*arguments, optimize=arrays[0].dtype != object), dtype=arrays[0].dtype)

    return form


@operator("Det", 11, 22)
def det(x: Ball) -> Ball:
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"shape {x.shape} is not that of square matrices")
    batch, n = x.shape[:-2], x.shape[-1]
    result = Ball(_eliminate(x.mid.reshape(math.prod(batch), n, n)).reshape(batch), None, x.type)
    return with_radius(result, lambda: _determinant_error(x))


def _eliminate(matrices: Array) -> Array:
    """Determinants by Gaussian elimination with partial pivoting."""
    rest, each = matrices.copy(), np.arange(len(matrices))
    result = real.numbers(np.ones(len(matrices)))
    while rest.shape[-1]:
        best = np.argmax(np.abs(rest[:, :, 0].astype(np.float64)), axis=1)
        pivot_row = rest[each, best]
        rest[each, best] = rest[:, 0]
        pivot = pivot_row[:, :1]
        result = result * np.where(best == 0, pivot[:, 0], -pivot[:, 0])
        factors = rest[:, 1:, 0] / np.where(np.asarray(pivot == 0, dtype=bool), 1, pivot)
        rest = rest[:, 1:, 1:] - factors[:, :, None] * pivot_row[:, None, 1:]
    return result


def _determinant_error(x: Ball) -> Array:
    """It holds for pivoted elimination on rows or on columns, and for expansion by cofactors."""

    def volume(sizes: Array, axis: int) -> Array:
        """The product of the 1-norms of the rows or columns, which no sum of the terms exceeds."""
        return in_fixed_order(lambda values: np.prod(np.sum(values, axis), -1), sizes)

    size = np.maximum(volume(x.magnitude, -1), volume(x.magnitude, -2))
    spread = 0.0 if x.is_exact else volume(x.magnitude, -1) - volume(x.abs_mid, -1)
    radius = spread + growth_factor(x.shape[-1] ** 2 + 2, x.type) * size + x.type.smallest_normal
    return np.where(size > x.type.max, np.inf, radius)


def _ask_about_factors(a: Ball, b: Ball, c: Ball | None, alpha: float, beta: float, version: int) -> None:
    if a.type.is_integer:
        open_question("integer-rounding", alpha % 1 != 0 or (c is not None and beta % 1 != 0))
        ask_about_digits(abs(alpha) * (a.abs_mid @ b.abs_mid) + (0 if c is None else abs(beta) * c.abs_mid))
    if c is not None and beta == 0 and version < 29:
        open_question("gemm-zero-beta", ~np.isfinite(c.approx))
