"""Attention, rotary embeddings and embedding sums, as exporters spell them out."""

import math

import numpy as np

from onnx_conformance.graphs.book import PatternBook, cubes, fixed
from onnx_conformance.graphs.patterns.folding import extent
from onnx_conformance.graphs.patterns.normalisation import layer_norm, spelled_layer_norm
from onnx_conformance.graphs.tracing import Results, Traced, Tracer

recipe = PatternBook(tag="attention_patterns")

_BERT_OPSET = 12  # the fusions of whole layers know the masks that exporters wrote then
_HEADS_FIRST, _KEYS_LAST = [0, 2, 1, 3], [0, 1, 3, 2]


def projected(g: Tracer, x: Traced, width: int | None = None) -> Traced:
    """A dense layer whose results stay near 1, so that no softmax after it saturates."""
    shrunk = g.s.operands((x.extent(-1), width or x.extent(-1))) * g.s.tensor(
        2.0 ** -x.extent(-1).bit_length()
    )
    product = x @ g.leaf(shrunk, "const")
    return product + g.row(product)


def heads(g: Tracer, x: Traced, count: int, perm: list[int] = _HEADS_FIRST) -> Traced:
    return g.Transpose(g.Reshape(x, shape=[0, 0, count, x.extent(-1) // count]), perm=perm)


def merged(g: Tracer, x: Traced) -> Traced:
    return g.Reshape(g.Transpose(x, perm=_HEADS_FIRST), shape=[0, 0, x.extent(1) * x.extent(3)])


def padding_mask(g: Tracer, x: Traced, hidden: int = -1) -> Traced:
    """From ones, and a zero for the token at `hidden`, to what is added to the scores."""
    kept = np.ones(x.shape[:2], np.int64)
    kept[0, hidden] = 0
    wide = g.Unsqueeze(g.Unsqueeze(g.leaf(kept, "fed"), axes=[1]), axes=[2])
    return g.Sub(1, g.Cast(wide, to=x.type)) * -10000


def self_attention(g: Tracer, x: Traced, count: int, mask: Traced) -> Traced:
    """With its residual, as BERT has it."""
    q, k = heads(g, projected(g, x), count), heads(g, projected(g, x), count, [0, 2, 3, 1])
    weights = g.Softmax(q @ k / math.sqrt(q.extent(-1)) + mask, axis=3)
    return projected(g, merged(g, weights @ heads(g, projected(g, x), count))) + x


def rotated(g: Tracer, x: Traced, cos: Traced, sin: Traced) -> Traced:
    half = x.extent(-1) // 2
    first, second = (g.Slice(x, starts=[a], ends=[b], axes=[-1]) for a, b in ((0, half), (half, 2**63 - 1)))
    return x * cos + g.Concat(-second, first, axis=-1) * sin


def shared(g: Tracer, x: Traced, times: int) -> Traced:
    """Each head of keys or values, repeated for the heads of queries that it serves."""
    spread = g.Expand(g.Unsqueeze(x, axes=[2]), shape=[1, 1, times, 1, 1])
    return g.Reshape(spread, shape=[0, times * x.extent(1), -1, x.extent(-1)])


def _scores(g: Tracer, q: Traced, k: Traced) -> Traced:
    return q @ g.Transpose(k, perm=_KEYS_LAST)


def _causal(g: Tracer, x: Traced) -> Traced:
    allowed = g.Trilu(g.literal(np.ones((x.extent(2),) * 2), "bool"), upper=0)
    return g.Softmax(g.Where(allowed, _scores(g, x, g.like(x)) / 8, -math.inf), axis=-1) @ g.like(x)


def _grouped(g: Tracer, x: Traced) -> Traced:
    k, v = (shared(g, g.like(x), 2) for _ in range(2))
    return g.Softmax(_scores(g, g.like(k), k) * 0.125, axis=-1) @ v


def _cached(g: Tracer, x: Traced) -> Results:
    step = (*x.shape[:2], 1, x.extent(3))
    k, v = (g.Concat(past, g.fed(*step), axis=2) for past in (x, g.like(x)))
    return g.Softmax(_scores(g, g.fed(*step), k) * 0.125, axis=-1) @ v, k, v


def _normalised(g: Tracer, x: Traced) -> Traced:
    return layer_norm(g, x) if g.s.version >= 17 else spelled_layer_norm(g, x)


def _tokens(g: Tracer, shape: tuple[int, ...], count: int) -> Traced:
    return g.leaf(g.s.integers(shape, 0, count - 1, "int64"), "fed")


def _embedded(g: Tracer, x: Traced, *, segments: bool = True, first: int = 0) -> Traced:
    *tokens, width = x.shape
    words = g.Gather(g.const(5, width), _tokens(g, tuple(tokens), 5))
    total = words + g.Gather(g.const(8, width), g.literal([range(first, first + tokens[1])], "int64"))
    return _normalised(
        g, total + g.Gather(g.const(2, width), _tokens(g, tuple(tokens), 2)) if segments else total
    )


def _positions_by_range(g: Tracer, x: Traced) -> Traced:
    ids = _tokens(g, x.shape[:2], 5)
    positions = g.Unsqueeze(g.Range(g.setting(0), extent(g, ids, 1), g.setting(1)), axes=[0])
    placed = g.Gather(g.const(8, x.extent(-1)), g.Expand(positions, shape=g.Shape(ids)))
    return _normalised(g, g.Gather(g.const(5, x.extent(-1)), ids) + placed)


def _attended(g: Tracer, x: Traced, hidden: int = -1) -> Traced:
    return self_attention(g, x, 2, padding_mask(g, x, hidden))


SPELLED = "Attention that is spelled out in nodes keeps its own scale, mask and axes when it is fused."
recipe.add(
    SPELLED,
    (1, 2, 3, 2),
    cubes,
    {
        "scaled_attention": lambda g, x: (
            g.Softmax(_scores(g, x, g.like(x)) * 0.125 + g.fed(1, x.extent(2)), axis=-1) @ g.like(x)
        )
    },
)
recipe.add(
    SPELLED,
    (1, 2, 3, 2),
    cubes,
    {
        "attention_scaled_twice": lambda g, x: (
            g.Softmax(_scores(g, x * 0.25, g.like(x) * 0.5), axis=-1) @ g.like(x)
        ),
        "attention_causal": _causal,
        "attention_grouped": _grouped,
        "attention_cached": _cached,
        "rotary_halves": lambda g, x: rotated(g, x, g.fed(*x.shape[2:]), g.fed(*x.shape[2:])),
    },
    minor=True,
)
recipe.add(
    SPELLED,
    (1, 3, 4),
    fixed,
    {
        "encoder_attention": lambda g, x: _attended(g, _normalised(g, x)),
        "encoder_attention_mask_first": lambda g, x: _attended(g, _normalised(g, x), 0),
    },
    opset=_BERT_OPSET,
    minor=True,
)
recipe.add(
    "Embeddings that are summed and normalised keep their own positions when they are fused.",
    (1, 3, 4),
    fixed,
    {
        "embedding_layer": lambda g, x: _attended(g, _embedded(g, x)),
        "embedding_layer_no_segments": lambda g, x: _attended(g, _embedded(g, x, segments=False)),
        "embedding_layer_later_positions": lambda g, x: _attended(g, _embedded(g, x, first=2)),
        "embedding_layer_by_range": lambda g, x: _attended(g, _positions_by_range(g, x)),
    },
    opset=_BERT_OPSET,
    minor=True,
)
recipe.add(
    "A lookup in a table gives the same when it is fused with what follows.",
    (1, 3, 4),
    fixed,
    {
        "embedding_from_the_back": lambda g, x: layer_norm(
            g, g.Gather(g.const(5, 4), -_tokens(g, x.shape[:2], 5)) + x
        ),
        "embedding_bag": lambda g, x: g.ReduceSum(
            g.Gather(g.const(5, 4), _tokens(g, (2, 3), 5)), axes=[1], keepdims=0
        ),
        "embedding_by_one_hot": lambda g, x: (
            g.OneHot(_tokens(g, (3,), 4), g.setting(4), g.literal([0, 1])) @ g.weights(x)
        ),
    },
    minor=True,
)
