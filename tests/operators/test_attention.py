import numpy as np
import pytest

from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import encloses, evaluate, floats, run


def visible(queries, keys, *more, **attributes):
    """Which keys each query attends to, read from values that are an identity matrix."""
    q, k = np.zeros((1, 1, queries, 1), np.float32), np.zeros((1, 1, keys, 1), np.float32)
    y = evaluate("Attention", q, k, np.eye(keys, dtype=np.float32)[None, None], *more, **attributes)
    return [np.flatnonzero(row).tolist() for row in y[0, 0]]


def test_a_window_matches_the_picture_in_the_text():
    expected = [[0, 1], [0, 1, 2], [0, 1, 2, 3], [1, 2, 3, 4]]
    assert visible(4, 6, left_window_size=2, right_window_size=1) == expected


def test_the_last_query_is_aligned_with_the_last_valid_key():
    assert visible(3, 4, None, None, None, np.array([2]), is_causal=1) == [[], [0], [0, 1]]


@pytest.mark.parametrize("low", [-np.inf, np.finfo(np.float32).min])
def test_bounds_hold_torch_with_grouped_heads_and_a_mask(low):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    q, k, v = torch.randn(2, 4, 5, 8), torch.randn(2, 2, 6, 8), torch.randn(2, 2, 6, 8)
    mask = floats(np.where(np.tri(5, 6), 0, low))
    theirs = torch.nn.functional.scaled_dot_product_attention(q, k, v, torch.tensor(mask), enable_gqa=True)
    (y,), context = run("Attention", q.numpy(), k.numpy(), v.numpy(), mask, bounds=True)
    assert context.unbounded == []
    assert encloses(y, theirs.numpy())
    assert not encloses(y, y.value.astype(np.float16))


def test_the_delta_rule_moves_the_state_toward_each_value():
    ones, value, rate = floats([[[1], [1]]]), floats([[[8], [2]]]), floats([[[0.5], [0.5]]])
    options = {"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "delta", "scale": 2.0}
    (y, state), _ = run("LinearAttention", ones, ones, value, None, None, rate, outputs=2, **options)
    assert (y.ravel().tolist(), state.item()) == ([8, 6], 3)


@pytest.mark.parametrize(("interleaved", "turned"), [(0, [-3, -4, 1, 2, 5, 6]), (1, [-2, 1, -4, 3, 5, 6])])
def test_a_quarter_turn_pairs_halves_or_neighbours(interleaved, turned):
    operands = floats([[[[1, 2, 3, 4, 5, 6]]]]), floats([[[0, 0]]]), floats([[[1, 1]]])
    result = evaluate("RotaryEmbedding", *operands, interleaved=interleaved, rotary_embedding_dim=4)
    assert result.ravel().tolist() == turned


def test_heads_that_cannot_be_grouped_are_refused():
    q, k = np.zeros((1, 3, 1, 1), np.float32), np.zeros((1, 2, 1, 1), np.float32)
    with pytest.raises(NodeError, match="3 heads cannot share 2"):
        evaluate("Attention", q, k, k)


def test_a_batch_of_queries_does_not_broadcast():
    q, k = np.ones((1, 1, 1, 2), np.float32), np.ones((2, 1, 2, 2), np.float32)
    with pytest.raises(NodeError, match="differ in their batch size"):
        evaluate("Attention", q, k, k)
