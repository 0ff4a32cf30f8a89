"""Softmax, LogSoftmax, and the losses that are built on them."""

import math
from collections.abc import Callable

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.arithmetic.combine import either, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor
from onnx_conformance.arithmetic.sums import total
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.exponentials import as_scores, exp_range, log_softmax, softmax
from onnx_conformance.values import Array


@operator("Softmax", 1, 11, 13)
def softmax_(x: Tensor, *, axis: int, node: Node) -> Ball:
    return _along(softmax, as_scores(x), axis, node.version)


@operator("LogSoftmax", 1, 11, 13)
def log_softmax_(x: Tensor, *, axis: int, node: Node) -> Ball:
    return _along(_log_of_softmax, as_scores(x), axis, node.version)


def _log_of_softmax(scores: Ball, axis: int) -> Ball:
    """The texts take the logarithm of a probability, which is minus infinity if that has underflowed."""
    result = log_softmax(scores, axis)
    open_question("formula-overflows", result.abs_mid > exp_range(result.type))
    return result


def _along(function: Callable[[Ball, int], Ball], x: Ball, axis: int, version: int) -> Ball:
    """Before version 13, all axes from `axis` on count as one."""
    axis = normalize_axis_index(axis, x.ndim)
    if version >= 13:
        return function(x, axis)
    return function(x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:])), 1).reshape(x.shape)


@operator("NegativeLogLikelihoodLoss", 12, 13, 22)
def negative_log_likelihood(
    log_prob: Ball,
    target: Array,
    weight: Ball | None = None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> Ball:
    if reduction not in ("none", "sum", "mean"):
        raise ValueError(f"reduction {reduction!r} is not one of none, sum and mean")
    if log_prob.ndim < 2 or target.shape != log_prob.shape[:1] + log_prob.shape[2:]:
        raise ValueError(f"targets of shape {target.shape} do not fit scores of shape {log_prob.shape}")
    classes = log_prob.shape[1]
    counts = np.full(target.shape, True) if ignore_index is None else target.astype(np.int64) != ignore_index
    chosen = np.where(counts, target, 0)
    if np.any((chosen < 0) | (chosen >= classes)):
        raise ValueError(f"a target is outside the {classes} classes")
    loss = -log_prob.map(lambda array: np.take_along_axis(array, chosen[:, None], 1)[:, 0])
    applied = constant(1, loss.type).broadcast_to(target.shape) if weight is None else weight[chosen]
    loss = where(counts, loss if weight is None else loss * applied, 0)
    if reduction == "none":
        return loss
    if reduction == "sum":
        return total(loss)
    if ignore_index is not None and (weight is None or 0 <= ignore_index < classes):
        open_question("loss-mean-of-ignored", ~counts)
    divisor = total(where(counts, applied, 0))
    return either(total(loss) / divisor, lambda: total(loss / divisor))


@operator("SoftmaxCrossEntropyLoss", 12, 13)
def softmax_cross_entropy(
    scores: Tensor,
    labels: Array,
    weights: Ball | None = None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> tuple[Ball, Ball]:
    open_question("body-misses-shape", scores.shape[:1] == (0,))
    log_prob = _log_of_softmax(as_scores(scores), 1)
    loss = negative_log_likelihood(log_prob, labels, weights, reduction=reduction, ignore_index=ignore_index)
    return loss, log_prob
