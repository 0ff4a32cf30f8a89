"""Attention as a recurrence over a state."""

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, constant, zeros
from onnx_conformance.arithmetic.combine import concatenate
from onnx_conformance.arithmetic.sums import matmul
from onnx_conformance.operators.interpreter import Node
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.heads import default_scale, joined_heads, shared_heads, split_heads
from onnx_conformance.values.types import FLOAT32

# Whether each update rule of LinearAttention takes a decay, and whether it takes a rate.
_UPDATE_RULES = {
    "linear": (False, False),
    "gated": (True, False),
    "delta": (False, True),
    "gated_delta": (True, True),
}


@operator("LinearAttention", 27, 29)
def linear_attention(
    query: Ball,
    key: Ball,
    value: Ball,
    past_state: Ball | None = None,
    decay: Ball | None = None,
    beta: Ball | None = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    v_num_heads: int = 0,
    scale: float,
    update_rule: str,
    chunk_size: int,
    node: Node,
) -> tuple[Ball, ...]:
    if _UPDATE_RULES.get(update_rule) != (decay is not None, beta is not None):
        raise ValueError(f"update_rule {update_rule!r} is unknown, or does not take these of decay and beta")
    if v_num_heads and q_num_heads != kv_num_heads:
        raise ValueError("v_num_heads needs as many query heads as key heads")
    state_type = query.type if past_state is None else past_state.type
    # Only the text of version 29 demands float32 for the recurrence.
    working = FLOAT32 if node.version >= 29 else min(query.type, state_type, key=lambda t: t.precision)
    heads, readers = v_num_heads or kv_num_heads, v_num_heads or q_num_heads
    q = shared_heads(split_heads(query.to(working), q_num_heads), readers, 1)
    k = shared_heads(split_heads(key.to(working), kv_num_heads), heads, 1)
    v = split_heads(value.to(working), heads)
    fade = None if decay is None else functions.exp(split_heads(decay.to(working), heads))
    rate = None if beta is None else split_heads(beta.to(working), beta.shape[-1])
    batch, _, tokens, width = k.shape
    factor = (constant(scale, FLOAT32) if scale else default_scale(width)).to(working)

    shape = (batch, heads, width, v.shape[-1])
    state = zeros(shape, working) if past_state is None else past_state.to(working)
    if state.shape != shape:
        raise ValueError(f"past_state must have the shape {shape}")
    outputs = [zeros((batch, readers, 0, v.shape[-1]), working)]
    snapshots = [state[:, None][:, :0]]
    for t in range(tokens):
        k_t, written = k[:, :, t, None], v[:, :, t, None]  # rows
        if fade is not None:
            state = fade[:, :, t, :, None] * state
        if rate is not None:
            written = rate[:, :, t, None] * (written - matmul(k_t, state))
        state = matmul(k_t.swapaxes(2, 3), written, state)
        outputs.append(matmul(q[:, :, t, None] * factor, shared_heads(state, readers, 1)))
        if node.wants(2):
            snapshots.append(state[:, None])
    output = joined_heads(concatenate(outputs, 2)).to(query.type)
    return output, state.to(state_type), concatenate(snapshots, 1).to(state_type)
