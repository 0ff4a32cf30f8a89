"""Random operators. No seed fixes their values, so they are judged by their distribution."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.context import current, open_question
from onnx_conformance.arithmetic.enclosures import Representative, Tensor, value_of
from onnx_conformance.arithmetic.rounding import round_to, ulp
from onnx_conformance.judge.tolerances import Distribution
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.values import Array
from onnx_conformance.values.types import BOOL, BY_CODE, ElementType, element_type

Draw = Callable[[np.random.Generator], Array]

_LOG_TWO_OVER_ALPHA = 21.4165  # a right implementation fails one check with probability α = 1e-9
_NEVER = 1e-30  # a probability that no run will meet


@operator("RandomUniform", 1, 22)
def uniform(
    *, shape: Sequence[int], dtype: int, low: float, high: float, seed: float | None = None
) -> Array | Representative:
    type_ = BY_CODE[dtype]
    atom = float(ulp(np.asarray(max(abs(low), abs(high))), type_)) / (high - low) if high > low else 1.0
    return _sample(
        lambda g: g.uniform(low, high, shape), seed, shape, type_, "uniform", (low, high), (), atom
    )


@operator("RandomNormal", 1, 22)
def normal(
    *, shape: Sequence[int], dtype: int, mean: float, scale: float, seed: float | None = None
) -> Array | Representative:
    type_ = BY_CODE[dtype]
    # The spacing at x is at most 2u|x|, and |x| times the density at most 0.4|mean|/scale + 0.25.
    atom = 2 * type_.unit_roundoff * (0.4 * abs(mean) / scale + 0.25) if scale else 1.0
    return _sample(
        lambda g: g.normal(mean, scale, shape), seed, shape, type_, "normal", (mean, scale), (), atom
    )


@operator("RandomUniformLike", 1, 22)
def uniform_like(x: Tensor, *, dtype: int = 0, **attributes: float) -> Array | Representative:
    return uniform(shape=x.shape, dtype=dtype or element_type(x).code, **attributes)


@operator("RandomNormalLike", 1, 22)
def normal_like(x: Tensor, *, dtype: int = 0, **attributes: float) -> Array | Representative:
    return normal(shape=x.shape, dtype=dtype or element_type(x).code, **attributes)


@operator("Bernoulli", 15, 22)
def bernoulli(x: Array, *, dtype: int = 0, seed: float | None = None) -> Array | Representative:
    p, type_ = x.astype(np.float64), BY_CODE[dtype] if dtype else element_type(x)
    open_question("bernoulli-body", p != 0.5)
    if np.all((p == 0) | (p == 1)):
        return p.astype(type_.dtype)
    open_question("mixed-laws", p != p.flat[0])
    chance = float(p.flat[0])
    return _sample(
        lambda g: g.random(p.shape) < p, seed, p.shape, type_, "discrete", (0, 1), (1 - chance, chance)
    )


@operator("Multinomial", 7, 22)
def multinomial(
    x: Array, *, dtype: int, sample_size: int, seed: float | None = None
) -> Array | Representative:
    logits, type_, shape = x.astype(np.float64), BY_CODE[dtype], (len(x), sample_size)
    weights = real.exp(real.numbers(logits) - logits.max(axis=1, keepdims=True))
    p = np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float64)
    if np.all((p > _NEVER).sum(axis=1) == 1):
        return np.broadcast_to(p.argmax(axis=1)[:, None], shape).astype(type_.dtype)
    open_question("mixed-laws", p != p[0])
    possible = np.flatnonzero(p[0])

    def draw(generator: np.random.Generator) -> Array:
        return np.array([generator.choice(len(row), sample_size, p=row) for row in p])

    return _sample(draw, seed, shape, type_, "discrete", possible.tolist(), p[0, possible].tolist())


@operator("Dropout", 12, 13, 22)
def dropout(
    data: Tensor,
    ratio: Array | None = None,
    training_mode: Array | None = None,
    *,
    node: Node,
    seed: int | None = None,
) -> tuple[Tensor | Representative, Array | Representative]:
    if training_mode is None or not training_mode:
        return data, np.ones(data.shape, bool)
    # Before version 22, an omitted ratio is said both to copy the input and to default to 0.5.
    open_question("dropout-mode", ratio is None and node.version < 22)
    return _dropped(value_of(data), 0.5 if ratio is None else float(ratio), seed, BOOL)


@operator("Dropout", 1, 6, 7, 10)
def dropout_by_attributes(
    data: Tensor, *, ratio: float, node: Node, is_test: int = 1
) -> tuple[Tensor | Representative, Array | Representative]:
    mask_type = BOOL if node.version == 10 else element_type(data)
    open_question("dropout-mode", node.wants(1) or not is_test)
    if is_test:
        return data, np.ones(data.shape, mask_type.dtype)
    return _dropped(value_of(data), ratio, None, mask_type)


def _dropped(
    data: Array, ratio: float, seed: int | None, mask_type: ElementType
) -> tuple[Array | Representative, Array | Representative]:
    if ratio == 0 or data.size == 0:
        return data, np.ones(data.shape, mask_type.dtype)
    type_, scaled = element_type(data), data.astype(np.float64) / (1 - ratio)
    kept, value = np.asarray(_generator(seed).random(data.shape) >= ratio), float(scaled.flat[0])
    open_question("mixed-laws", value <= 0 or np.any(round_to(scaled, type_).astype(np.float64) != value))
    chances = (ratio, 1 - ratio)
    output = _sample(lambda _: scaled * kept, seed, data.shape, type_, "discrete", (0, value), chances)
    return output, _sample(lambda _: kept, seed, data.shape, mask_type, "discrete", (0, 1), chances)


def _sample(
    draw: Draw,
    seed: float | None,
    shape: Sequence[int],
    type_: ElementType,
    law: Literal["uniform", "normal", "discrete"],
    parameters: Sequence[float],
    probabilities: Sequence[float] = (),
    largest_atom: float = 0.0,
) -> Array | Representative:
    """A sample or, where bounds are asked for, a stand-in of its type and shape with the law."""
    count = math.prod(shape)
    if not current().bounds or count == 0:
        sample = np.asarray(draw(_generator(seed)), np.float64)
        return round_to(sample, type_) if type_.is_float else sample.astype(type_.dtype)
    distance = _limit(count, largest_atom if type_.bits == 16 else 0.0)
    tolerance = Distribution(law, tuple(parameters), distance, _limit(count // 2), tuple(probabilities))
    return Representative(np.zeros(tuple(shape), type_.dtype), tolerance)


def _generator(seed: float | None) -> np.random.Generator:
    """Bounds are worked out for generation and diagnosis, both of which have to be repeatable."""
    if seed is None and not current().bounds:
        return np.random.default_rng()
    return np.random.default_rng(np.array([seed or 0], np.float64).view(np.uint64))


def _limit(samples: int, extra: float = 0.0) -> float:
    """The Dvoretzky-Kiefer-Wolfowitz bound, which is also Hoeffding's, rounded up to four decimals."""
    return min(1.0, math.ceil((math.sqrt(_LOG_TWO_OVER_ALPHA / (2 * max(samples, 1))) + extra) * 1e4) / 1e4)
