"""Normalisation by mean and variance, by a norm, and across neighbouring channels."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.arithmetic.combine import either, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.sums import mean, sum_of_terms, total
from onnx_conformance.model.walking import read
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.windows import windows
from onnx_conformance.values.types import BY_CODE, FLOAT32, ElementType

_FOLDED_ROUNDINGS = 3
_SLIDING_ROUNDINGS = 4  # two steps, at the magnitude of two neighbouring sums


@operator("BatchNormalization", 1, 6, 7, 9, 14, 15)
def batch_normalization(
    x: Ball,
    scale: Ball,
    b: Ball,
    input_mean: Ball,
    input_var: Ball,
    *,
    epsilon: float,
    momentum: float,
    node: Node,
    spatial: int = 1,
    is_test: int | None = None,
    training_mode: int | None = None,
) -> tuple[Ball, ...]:
    """Operands of different types may be combined in the coarsest of them."""
    training = _is_training(node, is_test, training_mode)
    scale, b, old_mean, old_var = (
        _per_channel(p, x, spatial=bool(spatial)) for p in (scale, b, input_mean, input_var)
    )
    if training:
        axes = (0, *range(2, x.ndim)) if spatial else (0,)
        moments = Moments.of(x.to(FLOAT32) if x.type.name == "float16" and node.version >= 15 else x, axes)
    else:
        moments = Moments(old_mean, old_var)
    work = _coarsest(x, scale, old_mean)
    operands = (x, moments.mean, moments.deviation(epsilon), scale, b)
    y = _affine(*(operand.to(work) for operand in operands)).to(x.type)
    if not training:
        return (y,)

    def running(old: Ball, new: Ball) -> Ball:
        work = _coarsest(old, new)
        blend = old.to(work) * momentum + new.to(work) * (1 - constant(momentum, work))
        return blend.to(old.type).reshape(input_mean.shape)

    saved = (statistic.reshape(input_mean.shape) for statistic in (moments.mean, moments.variance))
    return y, running(old_mean, moments.mean), running(old_var, moments.variance), *saved


@operator("InstanceNormalization", 1, 6, 22)
def instance_normalization(x: Ball, scale: Ball, b: Ball, *, epsilon: float) -> Ball:
    moments = Moments.of(x, tuple(range(2, x.ndim)))
    return _affine(x, moments.mean, moments.deviation(epsilon), _per_channel(scale, x), _per_channel(b, x))


@operator("LayerNormalization", 17)
def layer_normalization(
    x: Ball, scale: Ball, b: Ball | None = None, *, axis: int, epsilon: float, stash_type: int
) -> tuple[Ball, Ball, Ball]:
    stashed = x.to(_stash(stash_type))
    moments = Moments.of(stashed, _axes_from(axis, x.ndim))
    _ask_about_flattening(x.shape[axis:], scale, b)
    deviation = moments.deviation(epsilon)
    bias = None if b is None else b.broadcast_to(x.shape)
    y = _affine(stashed, moments.mean, deviation, scale.broadcast_to(x.shape), bias)
    return y, moments.mean, 1 / deviation


@operator("GroupNormalization", 18, 21)
def group_normalization(
    x: Ball,
    scale: Ball,
    bias: Ball,
    *,
    epsilon: float,
    num_groups: int,
    node: Node,
    stash_type: int | None = None,
) -> Ball:
    """`scale` and `bias` have an element for each group in version 18, and for each channel after it."""
    batch, channels, *sizes = x.shape
    if num_groups < 1 or channels % num_groups:
        raise ValueError(f"num_groups {num_groups} does not divide {channels} channels")
    open_question("body-misses-shape", batch == 0)
    needed = (num_groups if node.version == 18 else channels,)
    if scale.shape != needed or bias.shape != needed:
        raise ValueError(f"scale and bias have shapes {scale.shape} and {bias.shape}, not {needed}")
    stashed = x if stash_type is None else x.to(_stash(stash_type))
    groups = stashed.reshape(batch, num_groups, channels // num_groups, math.prod(sizes))
    moments = Moments.of(groups, (2, 3))
    scale, bias = scale.reshape(num_groups, -1, 1), bias.reshape(num_groups, -1, 1)
    return _affine(groups, moments.mean, moments.deviation(epsilon), scale, bias).reshape(x.shape)


@operator("RMSNormalization", 23)
def rms_normalization(x: Ball, scale: Ball, *, axis: int, epsilon: float, stash_type: int) -> Ball:
    stashed = x.to(_stash(stash_type))
    root = functions.sqrt(mean(stashed * stashed, _axes_from(axis, x.ndim), keepdims=True) + epsilon)
    return (stashed / root).to(scale.type) * scale.broadcast_to(x.shape)


@operator("MeanVarianceNormalization", 9, 13, 29)
def mean_variance_normalization(
    x: Ball, *, axes: list[int], node: Node, epsilon: float | None = None
) -> Ball:
    """Epsilon is added to the root. Version 9 has it in its function body alone, so may leave it out."""
    work = x.to(FLOAT32) if node.version >= 29 and x.type.bits < 32 else x
    moments = Moments.of(work, tuple(_axes_from(axis, x.ndim)[0] for axis in axes) or tuple(range(x.ndim)))
    guard = constant(Fraction("1e-9") if epsilon is None else epsilon, FLOAT32).to(work.type)
    deviation = functions.sqrt(moments.variance) + guard
    if node.version == 9:
        deviation = deviation.widened(guard.approx)
    return _affine(work, moments.mean, deviation, work.term(1)).to(x.type)


@operator("LRN", 1, 13)
def lrn(x: Ball, *, alpha: float, beta: float, bias: float, size: int) -> Ball:
    batch, channels, *sizes = x.shape
    over = windows([channels], [size], auto_pad="SAME_UPPER")
    squares = (x * x).reshape(batch, channels, math.prod(sizes)).swapaxes(1, 2)
    share = constant(alpha, FLOAT32).over(size).to(x.type)  # in the attribute's own precision
    # The bias may be one more term of the sum, and each square may be scaled by itself.
    scaled = sum_of_terms(lambda array: over.gather(array).sum(axis=2), squares * share, size + 1)
    return x / functions.power(_or_running(scaled.swapaxes(1, 2).reshape(x.shape) + bias), beta)


def _or_running(sums: Ball) -> Ball:
    """A sum may slide along the channels, gaining one term and losing another, and keep every rounding."""
    if sums.is_exact or sums.type.bits < 32:
        return sums
    return sums.widened(_SLIDING_ROUNDINGS * sums.type.unit_roundoff * np.cumsum(sums.magnitude, axis=1))


@operator("LpNormalization", 1, 22)
def lp_normalization(x: Ball, *, axis: int, p: int) -> Ball:
    if p not in (1, 2):
        raise ValueError(f"p must be 1 or 2, not {p}")
    axis = _axes_from(axis, x.ndim)[0]
    size = total(abs(x) if p == 1 else x * x, axis, keepdims=True)
    norm = size if p == 1 else functions.root_of_squares(size)
    return where((x.approx != 0).any(axis, keepdims=True), x / norm, 0)


@dataclass(frozen=True)
class Moments:
    mean: Ball
    variance: Ball

    @classmethod
    def of(cls, x: Ball, axes: tuple[int, ...]) -> "Moments":
        """The variance is that of the population, and may be computed as E[x²] - E[x]²."""
        centre = mean(x, axes, keepdims=True)
        deviation = x - centre
        variance = mean(deviation * deviation, axes, keepdims=True)
        return cls(centre, either(variance, lambda: mean(x * x, axes, keepdims=True) - centre * centre))

    def deviation(self, epsilon: float) -> Ball:
        return functions.sqrt(self.variance + epsilon)


def _affine(x: Ball, centre: Ball, deviation: Ball, scale: Ball, bias: Ball | None = None) -> Ball:
    """(x - centre) / deviation, then in the type of `scale` times it and plus `bias`.

    It may be folded into x·k + (bias - centre·k), whose two products cancel.
    """
    scaled = ((x - centre) / deviation).to(scale.type) * scale
    result = scaled if bias is None else scaled + bias
    if result.rad is None:
        return result
    offset = 0.0 if bias is None else bias.abs_mid
    size = (x.abs_mid + centre.abs_mid) * scale.abs_mid / deviation.abs_mid + offset
    return result.widened(np.where(np.isfinite(size), _FOLDED_ROUNDINGS * x.type.unit_roundoff * size, 0.0))


def _per_channel(parameter: Ball, x: Ball, *, spatial: bool = True) -> Ball:
    """A parameter of shape (C), or without `spatial` of shape (C, D1, ..., Dn), aligned with x."""
    channels = x.shape[1:2] or (1,)
    if parameter.shape == channels:
        return parameter.reshape(-1, *[1] * (x.ndim - 2))
    if spatial or parameter.shape != x.shape[1:]:
        raise ValueError(f"a parameter of shape {parameter.shape} does not fit an input of shape {x.shape}")
    return parameter


def _coarsest(*operands: Ball) -> ElementType:
    return min((operand.type for operand in operands), key=lambda type_: type_.precision)


def _axes_from(axis: int, rank: int) -> tuple[int, ...]:
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is outside rank {rank}")
    return tuple(range(axis % rank, rank))


def _stash(code: int) -> ElementType:
    if code not in BY_CODE or not BY_CODE[code].is_float:
        raise ValueError(f"stash_type {code} is no floating-point type")
    return BY_CODE[code]


def _ask_about_flattening(normalised: tuple[int, ...], *parameters: Ball | None) -> None:
    """The function body flattens each parameter, so it takes one of one element or of all the normalised."""
    for p in parameters:
        if p is not None and p.size != 1:
            is_whole = p.size == math.prod(p.shape[-len(normalised) :]) == math.prod(normalised)
            open_question("body-misses-shape", not is_whole)


def _is_training(node: Node, is_test: int | None, training_mode: int | None) -> bool:
    """An attribute says so, or in the versions between the two attributes, the naming of further outputs."""
    if training_mode is not None:
        return bool(training_mode)
    if is_test is not None:
        open_question("batchnorm-early-training", not is_test)
        return not is_test
    if statistics := node.proto.output[2:]:
        used = {output.name for output in node.graph.proto.output}.union(*map(read, node.graph.proto.node))
        open_question("batchnorm-early-training", not used.isdisjoint(statistics))
    return any(node.proto.output[1:])
