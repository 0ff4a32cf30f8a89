"""The com.microsoft operators that optimised transformers and convolutional networks contain.

They are no part of the standard and have no vectors. `onnx` has no schemas for them, so the defaults of their
attributes stand here.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from onnx_conformance.arithmetic import functions, real
from onnx_conformance.arithmetic.ball import Ball, ball, constant, rounded
from onnx_conformance.arithmetic.combine import clip, concatenate, stack, where
from onnx_conformance.arithmetic.context import Unsupported, current
from onnx_conformance.arithmetic.sums import growth_factor, matmul, total
from onnx_conformance.operators.activations import definitions as activations
from onnx_conformance.operators.convolution.definitions import conv
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.normalisation.definitions import layer_normalization
from onnx_conformance.operators.products.definitions import gemm
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.exponentials import softmax
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_NAME, FLOAT32

_EPSILON = float(np.float32(1e-12))
_QUICK_GELU_ALPHA = float(np.float32(1.702))
_CONV_VERSION = 11
_LEVEL_TYPES = {2: "float16", 3: "bfloat16"}  # by `accuracy_level`
_LEVEL_INT8 = 4
_ACTIVATIONS: dict[str, Callable[..., Ball]] = {
    "": lambda x: x,
    "Relu": activations.relu_of_ball,
    "Tanh": functions.tanh,
    "Sigmoid": functions.sigmoid,
    "LeakyRelu": lambda x, alpha: activations.leaky_relu(x, alpha=alpha),
    "Clip": clip,
    "HardSigmoid": lambda x, alpha, beta: activations.hard_sigmoid(x, alpha=alpha, beta=beta),
}


_contributed = partial(operator, domain="com.microsoft")


@_contributed("Gelu", 1)
def gelu(x: Ball) -> Ball:
    return activations.gelu(x, approximate="none")


@_contributed("BiasGelu", 1)
def bias_gelu(x: Ball, bias: Ball) -> Ball:
    return gelu(x + bias)


@_contributed("FastGelu", 1)
def fast_gelu(x: Ball, bias: Ball | None = None) -> Ball:
    return activations.gelu(x if bias is None else x + bias, approximate="tanh")


@_contributed("QuickGelu", 1)
def quick_gelu(x: Ball, *, alpha: float = _QUICK_GELU_ALPHA) -> Ball:
    return activations.swish(x, alpha=alpha)


@_contributed("FusedMatMul", 1)
def fused_mat_mul(
    a: Ball,
    b: Ball,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Ball:
    def arranged(x: Ball, batch: int, transposed: int) -> Ball:
        """`batch` moves the first axis behind the other batch axes, where it counts the rows."""
        x = x.map(lambda array: np.moveaxis(array, 0, -2)) if batch else x
        return x.swapaxes(-1, -2) if transposed and x.ndim > 1 else x

    a = arranged(a, transBatchA, transA)
    return matmul(a if alpha == 1 else a * alpha, arranged(b, transBatchB, transB))


@_contributed("MatMulNBits", 1)
def mat_mul_n_bits(
    a: Ball,
    b: Array,
    scales: Ball,
    zero_points: Array | None = None,
    g_idx: Array | None = None,
    bias: Ball | None = None,
    *,
    K: int,
    N: int,
    block_size: int,
    bits: int = 4,
    accuracy_level: int = 0,
) -> Ball:
    """Row n of `b` holds column n of the weights, as codes in blocks that share a scale and a zero point.

    `accuracy_level` names the least precision in which A may be taken.
    """
    if bits not in (2, 4, 8):
        raise Unsupported(f"no definition of MatMulNBits with {bits} bits")
    block = np.arange(K) // block_size if g_idx is None else g_idx[:K]
    if zero_points is None:
        zero = np.array(2.0 ** (bits - 1))
    else:
        rows = zero_points.reshape(N, -1)
        zero = (_codes(rows, bits) if rows.dtype == np.uint8 else rows.astype(np.float64))[:, block]
    codes, scale = _codes(b.reshape(N, -1), bits)[:, :K], scales.reshape(N, -1)[:, block]
    own = a.type
    working = BY_NAME[_LEVEL_TYPES[accuracy_level]] if accuracy_level in _LEVEL_TYPES else own
    weights = (ball(codes - zero).to(own) * scale).to(working)
    if current().bounds:
        # The zero point may be taken off after the sum, which has then rounded the larger terms.
        weights = weights.widened(growth_factor(K, working) * 2 * np.abs(zero) * scale.abs_mid)
        a = a.widened(_int8_error(a, K)) if accuracy_level == _LEVEL_INT8 else a
    return matmul(a.to(working), weights.swapaxes(0, 1), None if bias is None else bias.to(working)).to(own)


def _codes(rows: Array, bits: int) -> Array:
    """The fields of each byte, from the least significant."""
    fields = rows[..., None] >> np.arange(0, 8, bits, dtype=np.uint8) & (2**bits - 1)
    return np.asarray(fields.reshape(len(rows), -1), np.float64)


def _int8_error(a: Ball, terms: int) -> Array:
    """Half a step, where 127 reach the largest element of the row. No larger group shares a scale."""
    share = min(1.0, 4 / np.sqrt(max(terms, 1))) if current().statistical else 1.0
    return np.asarray(share * np.max(a.magnitude, axis=-1, keepdims=True, initial=0.0) / 253)


@_contributed("FusedGemm", 1)
def fused_gemm(
    a: Ball,
    b: Ball,
    c: Ball | None = None,
    *,
    node: Node,
    activation: str = "",
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
    **attributes: Any,
) -> Ball:
    product = gemm(a, b, c, node=node, **{"alpha": 1.0, "beta": 1.0, "transA": 0, "transB": 0, **attributes})
    return _activated(product, activation, [p for p in (activation_alpha, activation_beta) if p is not None])


@_contributed("FusedConv", 1)
def fused_conv(
    x: Ball,
    w: Ball,
    b: Ball | None = None,
    z: Ball | None = None,
    *,
    node: Node,
    activation: str = "",
    activation_params: Sequence[float] = (),
    **attributes: Any,
) -> Ball:
    """Z may be where the sum starts, so it takes part in every rounding of it."""
    attributes = {"auto_pad": "NOTSET", "group": 1, **attributes}
    y = conv(x, w, b, node=replace(node, version=_CONV_VERSION), **attributes)
    if z is not None:
        y = (y + z).widened(growth_factor(w.size // w.shape[0] + 2, y.type) * z.magnitude)
    return _activated(y, activation, activation_params)


def _activated(x: Ball, name: str, parameters: Sequence[float]) -> Ball:
    if name not in _ACTIVATIONS:
        raise Unsupported(f"no definition of the fused activation {name!r}")
    return _ACTIVATIONS[name](x, *parameters)


@_contributed("SkipLayerNormalization", 1)
def skip_layer_normalization(
    x: Ball,
    skip: Ball,
    gamma: Ball,
    beta: Ball | None = None,
    bias: Ball | None = None,
    *,
    epsilon: float = _EPSILON,
) -> tuple[Ball, ...]:
    summed = _sum(x, skip, bias)
    return *_normalised(summed, gamma, beta, epsilon), summed


@_contributed("EmbedLayerNormalization", 1)
def embed_layer_normalization(
    input_ids: Array,
    segment_ids: Array | None,
    words: Ball,
    positions: Ball,
    segments: Ball | None,
    gamma: Ball,
    beta: Ball,
    mask: Array | None = None,
    position_ids: Array | None = None,
    *,
    epsilon: float = _EPSILON,
    mask_index_type: int = 1,
) -> tuple[Ball, Array, Ball]:
    batch, length = input_ids.shape
    at = np.arange(length) if position_ids is None else position_ids
    segment = None if segments is None or segment_ids is None else _rows(segments, segment_ids)
    summed = _sum(_rows(words, input_ids), _rows(positions, at), segment)
    lengths = np.zeros(batch) if mask is None else np.sum(mask == 1, axis=1)
    return _normalised(summed, gamma, beta, epsilon)[0], lengths.astype(np.int32), summed


def _rows(table: Ball, ids: Array) -> Ball:
    if np.any((ids < 0) | (ids >= table.shape[0])):
        raise ValueError(f"an id is outside the {table.shape[0]} rows of its embedding")
    return table[ids]


def _sum(first: Ball, *others: Ball | None) -> Ball:
    """A sum in any order."""
    return total(stack([first, *(x.broadcast_to(first.shape) for x in others if x is not None)]), 0)


def _normalised(x: Ball, gamma: Ball, beta: Ball | None, epsilon: float) -> tuple[Ball, Ball, Ball]:
    return layer_normalization(x, gamma, beta, axis=-1, epsilon=epsilon, stash_type=FLOAT32.code)


@_contributed("Attention", 1)
def attention(
    x: Ball,
    weights: Ball,
    bias: Ball | None = None,
    mask_index: Array | None = None,
    past: Ball | None = None,
    attention_bias: Ball | None = None,
    past_sequence_length: Array | None = None,
    *,
    num_heads: int,
    unidirectional: int = 0,
    qkv_hidden_sizes: Sequence[int] = (),
    scale: float = 0.0,
    mask_filter_value: float = -10000.0,
    do_rotary: int = 0,
    rotary_embedding_dim: int = 0,
    past_present_share_buffer: int = 0,
    node: Node,
) -> tuple[Ball, ...]:
    """A masked score has `mask_filter_value` added to it, and a later token has no weight at all."""
    if do_rotary or past_present_share_buffer:
        raise Unsupported("no definition of com.microsoft Attention with do_rotary or a shared buffer")
    batch, length, _ = x.shape
    projected = matmul(x, weights, bias)
    ends = np.cumsum([0, *(qkv_hidden_sizes or [weights.shape[1] // 3] * 3)])
    q, k, v = (
        projected[..., start:end].reshape(batch, length, num_heads, -1).swapaxes(1, 2)
        for start, end in pairwise(ends)
    )
    if past is not None:
        k, v = concatenate([past[0], k], axis=2), concatenate([past[1], v], axis=2)
    keys = k.shape[2]
    factor = constant(scale, x.type) if scale else 1 / functions.sqrt(constant(q.shape[-1], x.type))
    scores = matmul(q * factor, k.swapaxes(2, 3))
    if attention_bias is not None:
        scores = scores + attention_bias
    if mask_index is not None:
        attended = _attended(mask_index, batch, keys)
        scores = where(attended, scores, _filtered(scores, mask_filter_value))
    if unidirectional:
        scores = where(np.tri(length, keys, keys - length, dtype=bool), scores, -np.inf)
    y = matmul(softmax(scores, -1), v).swapaxes(1, 2).reshape(batch, length, -1)
    return (y, stack([k, v])) if node.wants(1) else (y,)


def _filtered(scores: Ball, value: float) -> Ball:
    """Unlike a sum of balls, this does not count it as an overflow when the value is the type's least."""
    return rounded(scores.mid + real.number(value), lambda: scores.rad, scores.type, 2)


def _attended(mask: Array, batch: int, keys: int) -> Array:
    """Which keys count, in a shape that broadcasts to (batch, heads, queries, keys)."""
    if mask.ndim in (2, 3):
        return np.asarray(mask > 0).reshape(mask.shape[0], 1, -1, mask.shape[-1])
    if mask.shape not in ((batch,), (2 * batch,)):
        raise Unsupported(f"no definition of com.microsoft Attention with a mask of shape {list(mask.shape)}")
    ends, starts = mask[:batch], mask[batch:] if mask.size > batch else np.zeros(batch)
    position = np.arange(keys)
    return np.asarray((position >= starts[:, None]) & (position < ends[:, None]))[:, None, None]
