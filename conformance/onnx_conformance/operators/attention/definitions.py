"""Attention by softmax, and rotary position embeddings."""

import numpy as np

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, constant, zeros
from onnx_conformance.arithmetic.combine import concatenate, either, stack, where
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor, as_ball, as_tensor, final_rounding, value_of
from onnx_conformance.arithmetic.sums import matmul
from onnx_conformance.operators.interpreter import Node, Subgraph
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.exponentials import as_scores, scores_in, softmax
from onnx_conformance.operators.shared.heads import (
    default_scale,
    joined_heads,
    scalar_root,
    shared_heads,
    split_heads,
)
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE, FLOAT32, FLOAT64, ElementType, element_type


@operator("Attention", 23, 24, 25)
def attention(
    q: Ball,
    k: Ball,
    v: Ball,
    attn_mask: Tensor | None = None,
    past_key: Ball | None = None,
    past_value: Ball | None = None,
    nonpad_kv_seqlen: Array | None = None,
    *,
    is_causal: int,
    qk_matmul_output_mode: int,
    softcap: float,
    q_num_heads: int | None = None,
    kv_num_heads: int | None = None,
    scale: float | None = None,
    softmax_precision: int | None = None,
    left_window_size: int = -1,
    right_window_size: int = -1,
    node: Node,
) -> tuple[Ball, ...]:
    packed = q.ndim == 3
    if packed:
        q, k, v = split_heads(q, q_num_heads), split_heads(k, kv_num_heads), split_heads(v, kv_num_heads)
    if (past_key is None) != (past_value is None):
        raise ValueError("past_key and past_value must be given together")
    if not q.shape[0] == k.shape[0] == v.shape[0]:
        raise ValueError("Q, K and V differ in their batch size")
    offset: int | Array = 0
    if past_key is not None and past_value is not None:
        k, v, offset = concatenate([past_key, k], 2), concatenate([past_value, v], 2), past_key.shape[2]
    raw = _scores(q, k, scale)
    _, heads, queries, keys = raw.shape

    key, visible = np.arange(keys), np.full(keys, True)
    if nonpad_kv_seqlen is not None:
        valid = nonpad_kv_seqlen.reshape(-1, 1, 1, 1)
        visible, offset = key < valid, valid - queries if past_key is None else offset
    behind = offset + np.arange(queries)[:, None] - key  # how far each key lies behind each query
    if left_window_size >= 0:
        visible = visible & (behind <= left_window_size)
    if is_causal or right_window_size >= 0:
        visible = visible & (-behind <= (0 if is_causal else right_window_size))

    capped = functions.tanh(raw / softcap) * softcap if softcap else raw
    biased = capped
    if attn_mask is not None:
        bias = _bias(attn_mask, q.type, keys, node.version).broadcast_to(raw.shape)
        biased, visible = capped + bias, visible & ~np.isneginf(bias.approx)
        if element_type(attn_mask).is_integer and qk_matmul_output_mode == 2:
            open_question("attention-integer-mask")
    biased = where(visible, biased, -np.inf)
    weights = softmax(scores_in(biased, _precision(softmax_precision, q.type)), -1).to(q.type)
    weights = where(visible.any(-1, keepdims=True), weights, 0)

    y = _weighted(weights, shared_heads(v, heads, 1)).to(q.type)
    return joined_heads(y) if packed else y, k, v, (raw, capped, biased, weights)[qk_matmul_output_mode]


def _bias(mask: Tensor, type_: ElementType, keys: int, version: int) -> Ball:
    """What a mask adds to the scores. From version 24, a short one is padded with minus infinity."""
    own = element_type(mask)
    if own.kind == "bool":
        bias = where(value_of(mask), zeros((), type_), -np.inf)
    else:
        # A mask of ones changes nothing, whether it is added or taken for true.
        open_question("attention-integer-mask", own.is_integer and value_of(mask) != 1)
        bias = as_ball(mask).to(type_)
    if version < 24 or bias.ndim == 0 or bias.shape[-1] >= keys:
        return bias
    open_question("attention-mask-of-one-key", bias.shape[-1] == 1)
    padding = constant(-np.inf, type_).broadcast_to((*bias.shape[:-1], keys - bias.shape[-1]))
    return concatenate([bias, padding], -1)


@operator("FlexAttention", 1, domain="ai.onnx.preview")
def flex_attention(
    q: Ball,
    k: Ball,
    v: Ball,
    *,
    scale: float | None = None,
    softmax_precision: int | None = None,
    score_mod: Subgraph | None = None,
    prob_mod: Subgraph | None = None,
) -> Ball:
    precision = _precision(softmax_precision, FLOAT64 if q.type is FLOAT64 else FLOAT32)
    scores = _scores(q, k, scale).to(precision)
    weights = softmax(scores if score_mod is None else as_scores(_modified(scores, score_mod)), -1)
    if prob_mod is not None:
        weights = as_ball(_modified(weights, prob_mod))
    return _weighted(weights, shared_heads(v, q.shape[1], 1)).to(q.type)


def _modified(x: Ball, modifier: Subgraph) -> Tensor:
    return as_tensor(*modifier(final_rounding(x)))


def _scores(q: Ball, k: Ball, scale: float | None) -> Ball:
    """scale·Q·Kᵀ. The widest bound is that of scaling each operand by a root that is computed in float32."""
    if not q.ndim == k.ndim == 4:
        raise ValueError(f"Q and K cannot have the shapes {q.shape} and {k.shape}")
    negative = scale is not None and scale < 0
    open_question("attention-negative-scale", negative)
    size = default_scale(q.shape[-1]) if scale is None else constant(abs(scale), FLOAT32)
    root = scalar_root(size).to(q.type)
    return matmul(q * (-root if negative else root), shared_heads(k * root, q.shape[1], 1).swapaxes(2, 3))


def _precision(code: int | None, default: ElementType) -> ElementType:
    type_ = default if code is None else BY_CODE.get(code)
    if type_ is None or not type_.is_float or type_.bits < 16:
        raise ValueError(f"softmax_precision {code} is no floating-point type of at least 16 bits")
    return type_


def _weighted(weights: Ball, v: Ball) -> Ball:
    """The product of weights and values, in the type of either."""
    product = matmul(weights, v.to(weights.type))
    return product if v.type is weights.type else either(product, lambda: matmul(weights.to(v.type), v))


@operator("RotaryEmbedding", 23)
def rotary_embedding(
    x: Ball,
    cos: Ball,
    sin: Ball,
    position_ids: Array | None = None,
    *,
    interleaved: int,
    rotary_embedding_dim: int,
    num_heads: int | None = None,
) -> Ball:
    heads = x if x.ndim == 4 else split_heads(x, num_heads)
    width = rotary_embedding_dim or heads.shape[-1]
    if position_ids is not None:
        cos, sin = cos[position_ids], sin[position_ids]
    if width > heads.shape[-1] or any(c.ndim != 3 or 2 * c.shape[-1] != width for c in (cos, sin)):
        raise ValueError(f"the caches do not hold an angle for each token and each pair of {width} elements")
    cos, sin, turning = cos[:, None], sin[:, None], heads[..., :width]
    if interleaved:
        first, second = turning[..., 0::2], turning[..., 1::2]
    else:
        first, second = turning[..., : width // 2], turning[..., width // 2 :]
    turned = stack([cos * first - sin * second, sin * first + cos * second], -1 if interleaved else -2)
    y = concatenate([turned.reshape(turning.shape), heads[..., width:]], -1)
    return y if x.ndim == 4 else joined_heads(y)
