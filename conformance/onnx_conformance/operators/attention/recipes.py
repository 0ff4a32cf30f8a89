"""Attention, FlexAttention and RotaryEmbedding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from onnx import GraphProto

from onnx_conformance.recipes import EVERY, INF, NAN, Case, Const, RecipeBook, Subject, subgraph
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import BFLOAT16, FLOAT16, FLOAT32, FLOAT64

recipe = RecipeBook(tag="attention")

BOTH = ("Attention", "FlexAttention")
WITH_SCORES = (True, False, False, True)
ALLOWED = [[1, 0, 1, 1], [0, 1, 0, 0], [1, 1, 0, 1]]  # for three queries and four keys
MASK_SHAPES = {
    "keys": (4,),
    "one_query": (1, 4),
    "heads": (2, 3, 4),
    "batches": (2, 1, 3, 4),
    "batches_of_keys": (2, 1, 1, 4),
    "full": (2, 2, 3, 4),
}


def _attend(
    s: Subject,
    *,
    batch: int = 1,
    heads: tuple[int, int] = (1, 1),
    lengths: tuple[int, int] = (3, 4),
    sizes: tuple[int, int] = (3, 2),
    past: int | None = None,
    packed: bool = False,
    **named: Any,
) -> Case:
    """Each pair gives the figure for the queries, then that for the values."""
    q, k, v = (
        s.uniform((batch, heads[i], lengths[i], sizes[j]), -1.5, 1.5) for i, j in ((0, 0), (1, 0), (1, 1))
    )
    if packed:
        q, k, v = (x.swapaxes(1, 2).reshape(batch, x.shape[2], -1) for x in (q, k, v))
        named |= {"q_num_heads": heads[0], "kv_num_heads": heads[1]}
    if past is not None:
        named["past_key"], named["past_value"] = (s.uniform((batch, heads[1], past, n), -1, 1) for n in sizes)
    return Case(**({"Q": q, "K": k, "V": v} | named)).outputs(1 if past is None else 3)


def _allowed(rows: Sequence[Sequence[int]] = ALLOWED) -> Array:
    return np.asarray(rows, dtype=bool)


@recipe(*BOTH, types=EVERY)
def values(s: Subject) -> Case:
    """The values are weighted by the softmax of the scaled scores, to the precision of the type."""
    if s.type.bits == 16:
        return _attend(s, lengths=(4, 2), sizes=(1, 3))
    # The root of this scale is exact, so that no float32 constant blunts the bound.
    return _attend(s, batch=2, heads=(2, 2), lengths=(2, 3), scale=0.25)


@recipe(*BOTH)
def scale(s: Subject) -> Iterator[Case]:
    yield _attend(s).named("default", "The default scale comes from the head size of Q, not that of V.")
    yield _attend(s, scale=0.8).named("given", "`scale` replaces the default, and applies once.")
    purpose = "A negative scale has no root to apply to Q and K; here it scales the scores."
    yield _attend(s, scale=-0.5).named("negative", purpose).may_ask("attention-negative-scale")


@recipe(*BOTH)
def heads(s: Subject) -> Iterator[Case]:
    purpose = "Each head of keys and values serves a run of adjacent query heads."
    yield _attend(s, heads=(4, 2), lengths=(2, 3)).named("grouped", purpose).tagged("shape")
    purpose = "One head of keys and values serves every query head."
    yield _attend(s, batch=2, heads=(3, 1), lengths=(1, 3)).named("shared", purpose).tagged("shape")


@recipe(*BOTH)
def size(s: Subject) -> Iterator[Case]:
    yield _attend(s, lengths=(2, 1)).named("one_key", "A single key takes all the weight.")
    yield _attend(s, lengths=(1, 67), sizes=(1, 1)).named("many_keys", "All of 67 keys count.")
    yield _attend(s, lengths=(1, 2), sizes=(19, 19)).named("wide_heads", "All of 19 features count.")
    yield _attend(s, lengths=(0, 2)).named("no_queries", "No queries give an empty result.")


@recipe(*BOTH)
def special(s: Subject) -> Iterator[Case]:
    q, k = s.tensor([[[[32], [-32]]]]), s.tensor([[[[32], [32.03125], [31.96875]]]])
    purpose = "Scores whose exponentials overflow give ordinary weights."
    yield _attend(s, lengths=(2, 3), sizes=(1, 2), Q=q, K=k).named("large", purpose)
    case = _attend(s, lengths=(2, 3), sizes=(1, 2), Q=s.tensor([[[[NAN], [1]]]]))
    yield case.named("nan", "NaN in a query spreads to its own row only.").checks("ieee.nan")


@recipe("Attention")
def packed(s: Subject) -> Iterator[Case]:
    """Operands of rank 3 hold their heads side by side, and so does the result."""
    yield _attend(s, batch=2, heads=(2, 2), lengths=(2, 3), packed=True).named("heads").tagged("shape")
    yield _attend(s, heads=(4, 2), lengths=(2, 3), packed=True).named("grouped").tagged("shape")
    case = _attend(s, heads=(4, 2), lengths=(2, 2), packed=True, past=1, is_causal=1).outputs(4)
    yield case.named("with_cache", "The cache and the scores have rank 4 beside operands of rank 3.")


@recipe("Attention", types=["float32", "float16"])
def value_type(s: Subject) -> Case:
    """V may have another type than Q and K, and the result has theirs."""
    other = FLOAT16 if s.type is FLOAT32 else FLOAT32
    return _attend(s, lengths=(2, 2), sizes=(1, 2), V=s.uniform((1, 1, 2, 2), -1, 1, other))


@recipe("Attention", types=EVERY, over="U")
def mask(s: Subject) -> Iterator[Case]:
    floats = replace(s, type=FLOAT32)
    if s.type.is_float:
        case = _attend(s, lengths=(3, 2), sizes=(1, 2), attn_mask=s.uniform((3, 2), -1, 1))
        yield case.named("", "A floating-point mask is added to the scores.")
    elif s.type.is_integer:
        purpose = "An integer mask of ones changes nothing, whether it is added or taken for true."
        yield _attend(floats, attn_mask=s.tensor([[1] * 4] * 3)).named("ones", purpose)
    else:
        yield _attend(floats, attn_mask=_allowed()).named("", "Only keys marked true take part.")
    if s.type.name == "int32":
        case = _attend(floats, attn_mask=s.tensor(ALLOWED)).may_ask("attention-integer-mask")
        yield case.named("", "The text gives an integer mask no meaning; the function body adds it.")


@recipe("Attention")
def mask_shape(s: Subject) -> Iterator[Case]:
    for name, dims in MASK_SHAPES.items():
        case = _attend(s, batch=2, heads=(2, 1), sizes=(2, 1), attn_mask=s.uniform(dims, -2, 2))
        yield case.named(name, f"A mask of shape {list(dims)} is broadcast.").tagged("shape")
    case = _attend(s, attn_mask=_allowed([[1], [0], [1]])).may_ask("attention-mask-of-one-key")
    purpose = "A mask with one column is broadcast in version 23, and padded by the later function bodies."
    yield case.named("one_key", purpose).tagged("shape")
    if s.version >= 24:
        purpose = "Keys past the end of a short mask take no part."
        yield _attend(s, attn_mask=s.uniform((3, 2), -2, 2)).named("short", purpose).tagged("shape")
        yield _attend(s, attn_mask=_allowed()[:, :3].copy()).named("short_bool", purpose).tagged("shape")


@recipe("Attention")
def masked(s: Subject) -> Iterator[Case]:
    for name, low in {"by_infinity": -INF, "by_lowest": s.type.min}.items():
        case = _attend(s, attn_mask=s.tensor(np.where(_allowed(), 0.5, low)))
        yield case.named(name, "A key whose bias is hugely negative gets no weight.")
    rows = _allowed([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]])
    purpose = "A query that may attend to no key gives zeros, not NaN."
    yield _attend(s, attn_mask=rows).named("row", purpose)
    yield _attend(s, attn_mask=s.tensor(np.where(rows, 0, -INF))).named("row_by_infinity", purpose)
    case = _attend(s, attn_mask=_allowed([[0, 1, 1, 1], [1, 1, 1, 1], [1, 0, 1, 1]]), is_causal=1)
    yield case.named("row_with_causal", purpose)
    case = _attend(s, attn_mask=rows, qk_matmul_output_mode=3).outputs(WITH_SCORES)
    yield case.named("row_of_weights", purpose)


@recipe("Attention")
def causal(s: Subject) -> Iterator[Case]:
    """With no cache, query i attends to the keys up to i, however many keys there are."""
    for name, lengths in {"square": (3, 3), "more_keys": (2, 4), "fewer_keys": (4, 2)}.items():
        yield _attend(s, lengths=lengths, is_causal=1).named(name)
    purpose = "A mask and `is_causal` both apply."
    yield _attend(s, is_causal=1, attn_mask=_allowed()).named("with_bool_mask", purpose)
    yield _attend(s, is_causal=1, attn_mask=s.uniform((3, 4), -2, 2)).named("with_float_mask", purpose)


@recipe("Attention")
def cache(s: Subject) -> Iterator[Case]:
    purpose = "The past keys and values come first, and the present ones hold both."
    yield _attend(s, batch=2, heads=(2, 1), lengths=(2, 2), past=2).named("joined", purpose)
    purpose = "The causal frontier is moved by the length of the past."
    yield _attend(s, lengths=(2, 2), past=3, is_causal=1).named("causal", purpose)
    yield _attend(s, lengths=(2, 3), past=1, is_causal=1).named("causal_more_keys", purpose)
    yield _attend(s, heads=(4, 2), lengths=(1, 1), past=2, is_causal=1).named("decoding", purpose)
    purpose = "A mask covers the past keys and the new ones."
    yield _attend(s, lengths=(3, 2), past=2, attn_mask=_allowed()).named("masked", purpose)
    yield _attend(s, past=0).named("empty", "The past may be empty.")


@recipe("Attention")
def softcap(s: Subject) -> Iterator[Case]:
    yield _attend(s, softcap=0.75).named("", "`softcap` squashes the scaled scores.")
    purpose = "The mask is added after the cap, so that a masked key still gets no weight."
    bias = s.tensor(np.where(_allowed(), s.uniform((3, 4), -2, 2), -INF))
    yield _attend(s, softcap=0.75, attn_mask=bias, scale=1.5).named("before_mask", purpose)


@recipe("Attention")
def scores(s: Subject) -> Iterator[Case]:
    stages = {"default": None, "raw": 0, "capped": 1, "biased": 2, "weights": 3}
    for name, mode in stages.items():
        case = _attend(s, softcap=0.75, attn_mask=s.uniform((3, 4), -2, 2), qk_matmul_output_mode=mode)
        yield case.outputs(WITH_SCORES).named(
            name, f"The fourth output shows stage {mode or 0} of the scores."
        )
    case = _attend(s, attn_mask=_allowed(), is_causal=1, qk_matmul_output_mode=2).outputs(WITH_SCORES)
    yield case.named("masked", "At stage 2, a key that takes no part has a score of minus infinity.")


@recipe(*BOTH)
def softmax_precision(s: Subject) -> Iterator[Case]:
    """The softmax may be computed in another type, and the results keep that of Q."""
    for precision in (FLOAT64, FLOAT16, BFLOAT16):
        yield _attend(s, lengths=(3, 2), softmax_precision=precision).named(precision.name)


@recipe("Attention", types=["float16"], name="softmax_precision")
def wider_softmax(s: Subject) -> Case:
    """Weights computed in float32 come out in the type of Q."""
    case = _attend(s, lengths=(3, 2), sizes=(1, 2), softmax_precision=FLOAT32, qk_matmul_output_mode=3)
    return case.outputs(WITH_SCORES)


@recipe("Attention", since=24)
def valid_keys(s: Subject) -> Iterator[Case]:
    def padded(counts: Sequence[int], **named: Any) -> Case:
        return _attend(s, batch=2, nonpad_kv_seqlen=s.tensor(counts, "int64"), **named)

    yield padded([2, 4]).named("", "Keys past each sample's count take no part.")
    yield padded([0, 3]).named("none", "A sample with no valid key gives zeros.")
    purpose = "The last query is aligned with each sample's last valid key."
    yield padded([4, 3], is_causal=1).named("causal", purpose)
    purpose = "With fewer valid keys than queries, the first queries give zeros."
    yield padded([1, 2], is_causal=1).named("causal_too_few", purpose)
    purpose = "A mask need only reach the largest count."
    yield padded([2, 3], attn_mask=s.uniform((3, 3), -2, 2)).named("short_mask", purpose)


@recipe("Attention", since=25)
def window(s: Subject) -> Iterator[Case]:
    """A query attends to the keys within the window's sizes of its own position."""
    sizes = {"left": (1, None), "right": (None, 1), "both": (2, 1), "self": (0, 0), "unbounded": (-1, -1)}
    for name, (left, right) in sizes.items():
        yield _attend(s, lengths=(4, 5), left_window_size=left, right_window_size=right).named(name)
    purpose = "`is_causal` hides the later keys of a window."
    yield _attend(s, is_causal=1, left_window_size=1, right_window_size=1).named("causal", purpose)
    purpose = "A query's position counts the keys before the queries."
    yield _attend(s, lengths=(2, 2), past=3, left_window_size=1, right_window_size=0).named("past", purpose)
    counts = s.tensor([4, 3], "int64")
    case = _attend(s, batch=2, lengths=(2, 4), nonpad_kv_seqlen=counts, left_window_size=1)
    yield case.named("valid_keys", purpose)
    purpose = "A mask and a window both apply."
    yield _attend(s, attn_mask=_allowed(), left_window_size=0, right_window_size=1).named("masked", purpose)
    purpose = "A query whose window holds no key gives zeros."
    yield _attend(s, lengths=(4, 2), left_window_size=0).named("empty", purpose)


def _modifier(nodes: str, type_: str = "float", heads: int = 1) -> GraphProto:
    shape = f"{type_}[1, {heads}, 3, 4]"
    return subgraph(f"modifier ({shape} x) => ({shape} y) {{ {nodes} }}")


BIAS = "b = Constant <value = float[4] {0.5, -1, 0, 2}> ()  y = Add (x, b)"
SQUARE = "y = Mul (x, x)"


@recipe("FlexAttention")
def modifier(s: Subject) -> Iterator[Case]:
    yield _attend(s, score_mod=_modifier(BIAS)).named("scores", "`score_mod` changes the scaled scores.")
    purpose = "`prob_mod` changes the weights, which are not normalised again."
    yield _attend(s, prob_mod=_modifier(SQUARE)).named("weights", purpose)
    case = _attend(s, score_mod=_modifier("y = Tanh (x)"), prob_mod=_modifier(BIAS), scale=1.5)
    yield case.named("both", "Each modifier applies at its own stage.")
    masking = """m = Constant <value = bool[3, 4] {1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0}> ()
        low = Constant <value = float {-inf}> ()  y = Where (m, x, low)"""
    yield _attend(s, score_mod=_modifier(masking)).named(
        "masking", "A score of minus infinity masks its key."
    )
    by_head = "b = Constant <value = float[4, 1, 1] {0.5, -1, 0, 2}> ()  y = Mul (x, b)"
    case = _attend(s, heads=(4, 2), sizes=(2, 1), score_mod=_modifier(by_head, heads=4))
    yield case.named("grouped", "A modifier sees every query head.")


@recipe("FlexAttention", types=["float16", "float64"])
def modifier_type(s: Subject) -> Case:
    """A modifier works in float32, or in float64 for operands of that type."""
    return _attend(s, sizes=(1, 2), score_mod=_modifier(SQUARE, "double" if s.type is FLOAT64 else "float"))


def _rotation(
    s: Subject, dims: tuple[int, ...] = (2, 2, 2, 4), *, positions: bool = True, **named: Any
) -> Case:
    """The caches hold unrelated numbers, since the operator only multiplies by them."""
    batch, tokens = dims[0], dims[-2]
    half = (
        named.get("rotary_embedding_dim") or dims[-1] // (named["num_heads"] if len(dims) == 3 else 1)
    ) // 2
    cos, sin = (s.uniform((5, half) if positions else (batch, tokens, half), -1, 1) for _ in range(2))
    if not positions:
        return Case(s.numbers(dims), cos, sin, **named)
    return Case(s.numbers(dims), Const(cos), Const(sin), s.integers((batch, tokens), 0, 4, "int64"), **named)


@recipe("RotaryEmbedding", types=EVERY, name="values", tag="linear_attention")
def rotary_values(s: Subject) -> Case:
    """The two halves of each head are rotated by the angles at the token's position."""
    return _rotation(s)


@recipe("RotaryEmbedding", tag="linear_attention")
def rotary(s: Subject) -> Iterator[Case]:
    for prefix, interleaved in {"halves": None, "interleaved": 1}.items():
        paired = "Neighbours are paired" if interleaved else "The halves are paired"
        case = _rotation(s, (1, 2, 3, 4), interleaved=interleaved)
        yield case.named(prefix, f"{paired}, in each head.")
        case = _rotation(s, (1, 2, 2, 6), interleaved=interleaved, rotary_embedding_dim=4)
        yield case.named(
            f"{prefix}_partial", f"{paired} within `rotary_embedding_dim`, and the rest is copied."
        )
        case = _rotation(s, (2, 2, 8), interleaved=interleaved, num_heads=2).tagged("shape")
        yield case.named(f"{prefix}_packed", f"{paired} within each of the heads that lie side by side.")
        case = _rotation(s, (1, 2, 12), interleaved=interleaved, num_heads=2, rotary_embedding_dim=4)
        yield case.named(f"{prefix}_packed_partial", f"{paired} in the first part of each packed head.")
        case = _rotation(s, interleaved=interleaved, positions=False)
        yield case.named(f"{prefix}_no_positions", f"{paired}, with caches that have a row for each token.")
        case = _rotation(s, (1, 1, 1, 38), interleaved=interleaved)
        yield case.named(f"{prefix}_wide", f"{paired}, past the last full SIMD register.")
    case = _rotation(s, (2, 2, 12), positions=False, num_heads=2, rotary_embedding_dim=2)
    yield case.named("packed_partial_no_positions", "A partial rotation needs no positions.")
    yield _rotation(s, rotary_embedding_dim=4).named("whole_head", "The rotated part may be the whole head.")
    yield _rotation(s, (1, 2, 0, 4)).named("no_tokens", "No tokens give an empty result.")
    x, cache = s.tensor([[[[NAN, 1, 2, 3]]]]), s.tensor([[[0.6, 0.8]]])
    yield Case(x, cache, cache).named("nan", "NaN spreads to its own pair only.").checks("ieee.nan")


_HEADS = {"": (1, 1), "heads": (2, 2), "grouped": (4, 2), "shared": (3, 1)}
_LENGTHS = {"": (2, 2), "decode": (1, 1), "onequery": (1, 3), "onekey": (2, 1), "cross": (2, 3)}
_SIZES = {"": (2, 2), "thinv": (2, 1), "widev": (1, 3)}
_SHAPE_FACTORS = {"batch": ["", "batch"], "heads": [*_HEADS], "lengths": [*_LENGTHS], "sizes": [*_SIZES]}
_FACTORS = _SHAPE_FACTORS | {
    "rank": ["", "packed"],
    # A past with no present is left out: where the cache is updated inside, the text needs all four.
    "cache": ["", "cache", "present", "nonpad"],
    "mask": ["", "bool", "float"],
    # The axes of the mask: batch, heads, queries, keys, an extent of 1, or keys that stop short.
    "axes": ["", "qk", "hqk", "1qk", "11qk", "b1qk", "1hqk", "bhqk"],
    "causal": ["", "causal"],
    "scores": ["", "mode0", "mode1", "mode2", "mode3"],
    "softcap": ["", "cap"],
    "scale": ["", "scale"],
    "window": ["", "left", "band"],
}
# Some runtimes refuse a mask that lacks queries or keys. In a round of their own, these hide no other pair.
_THIN_MASKS = {name: [""] for name in _FACTORS} | {
    "batch": ["batch"],
    "heads": ["grouped"],
    "lengths": ["onequery", "cross"],
    "cache": ["", "cache", "nonpad"],
    "mask": ["bool", "float"],
    "axes": ["k", "b11k", "qs"],
    "causal": ["", "causal"],
}


def _is_allowed(version: int, c: Choice) -> bool:
    return (
        bool(c["mask"]) == bool(c["axes"])
        and (version >= 24 or (c["axes"] != "qs" and c["cache"] != "nonpad"))
        and (not c["window"] or version >= 25)
    )


def _shaped(s: Subject, c: Choice, **named: Any) -> Case:
    extents: dict[str, Any] = {"heads": _HEADS[c["heads"]], "lengths": _LENGTHS[c["lengths"]]}
    case = _attend(s, batch=2 if c["batch"] else 1, sizes=_SIZES[c["sizes"]], **extents, **named)
    return case.named(name_of(c)).tagged("pairs")


def _mask(s: Subject, kind: str, dims: Sequence[int]) -> Array:
    """The first key always takes part, so that no query is left with none."""
    allowed = s.data(dims, "bool")
    allowed[..., 0] = True
    return allowed if kind == "bool" else s.uniform(dims, -2, 2)


def _combination(s: Subject, c: Choice) -> Case:
    batch, (queries, keys) = 2 if c["batch"] else 1, _LENGTHS[c["lengths"]]
    past = 2 if c["cache"] == "cache" else None
    total = keys + (past or 0)
    extents = {"b": batch, "h": _HEADS[c["heads"]][0], "q": queries, "k": total, "s": total - 1, "1": 1}
    counts = [max(keys - 1, 1), 1 if c["axes"] == "qs" else keys][:batch]
    case = _shaped(
        s,
        c,
        past=past,
        packed=bool(c["rank"]),
        attn_mask=_mask(s, c["mask"], [extents[axis] for axis in c["axes"]]) if c["mask"] else None,
        nonpad_kv_seqlen=s.tensor(counts, "int64") if c["cache"] == "nonpad" else None,
        is_causal=1 if c["causal"] else None,
        qk_matmul_output_mode=int(c["scores"][-1]) if c["scores"] else None,
        softcap=0.75 if c["softcap"] else None,
        scale=1.25 if c["scale"] else None,
        left_window_size=1 if c["window"] else None,
        right_window_size=1 if c["window"] == "band" else None,
    )
    present = c["cache"] in ("cache", "present")
    return case.outputs((True, present, present, True) if c["scores"] else 3 if present else 1)


@recipe("Attention", name="pairs")
@recipe("Attention", types=["float16"], until=23, name="pairs")
def combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of shape, cache, mask, attribute and output work together."""
    allowed = partial(_is_allowed, s.version)
    for choice in pairs(_FACTORS, allowed, sample=5000):
        yield _combination(s, choice)
    for choice in pairs(_THIN_MASKS, allowed) if s.type is FLOAT32 else ():
        yield _combination(s, choice)


@recipe("FlexAttention", name="pairs")
def flex_combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of shape and modifier work together."""
    for c in pairs(_SHAPE_FACTORS | {"scores": ["", "scores"], "weights": ["", "weights"]}):
        score_mod = _any_shape("y = Tanh (x)") if c["scores"] else None
        yield _shaped(s, c, score_mod=score_mod, prob_mod=_any_shape(SQUARE) if c["weights"] else None)


def _any_shape(nodes: str) -> GraphProto:
    return subgraph(f"modifier (float[B, H, L, S] x) => (float[B, H, L, S] y) {{ {nodes} }}")


@recipe(*BOTH)
def later_runs(s: Subject) -> Iterator[Case]:
    """One loaded model takes other values, batches and lengths, and then the first again."""

    def runs(**named: Any) -> Case:
        return in_turn(
            _attend(s, batch=batch, heads=(2, 1), lengths=lengths, sizes=(2, 2), **named)
            for batch, lengths in ((1, (2, 3)), (1, (2, 3)), (1, (3, 2)), (2, (4, 4)), (1, (1, 1)))
        )

    yield runs()
    joined = in_turn(_attend(s, heads=(n, n), sizes=(size, n)) for n, size in ((2, 3), (1, 5), (3, 1)))
    yield joined.named("heads", "The default scale follows the head size of each run.")
    if s.op == "Attention":
        yield runs(is_causal=1).named("causal")
        yield runs(packed=True, softcap=0.75).named("packed")
    else:
        yield runs(score_mod=_any_shape(SQUARE)).named("modified")


@recipe("Attention", name="later_runs")
def later_masks(s: Subject) -> Iterator[Case]:
    """Each run has its own mask and its own cache, and leaves nothing for the next."""
    for kind in ("bool", "float"):
        joined = in_turn(
            _attend(s, batch=2, lengths=(q, k), attn_mask=_mask(s, kind, (b, 1, q, k)), is_causal=1)
            for b, q, k in ((1, 3, 3), (1, 3, 3), (2, 3, 3), (2, 2, 4))
        )
        yield joined.named(f"{kind}_mask")
    bias = Const(s.uniform((3, 4), -2, 2))
    joined = in_turn(_attend(s, batch=n, attn_mask=bias, softcap=0.75, scale=1.25) for n in (1, 1, 2))
    yield joined.named("constant_mask")
    k, v = (Const(s.uniform((1, 1, 4, size), -1, 1)) for size in (3, 2))
    yield in_turn(_attend(s, lengths=(n, 4), K=k, V=v) for n in (3, 3, 1)).named("constant_keys")
    for name, packed in (("decoding", False), ("decoding_packed", True)):
        joined = in_turn(
            _attend(s, heads=(4, 2), lengths=(new, new), sizes=(2, 2), past=past, packed=packed, is_causal=1)
            for past, new in ((0, 3), (3, 1), (4, 1), (1, 2))
        )
        yield joined.named(name)
    joined = in_turn(
        _attend(s, batch=2, lengths=(1, 4), nonpad_kv_seqlen=s.tensor(counts, "int64"), is_causal=1)
        for counts in ([2, 3], [3, 4], [1, 1])
    )
    yield joined.named("valid_keys")


def _real_size(
    s: Subject, batch: int, heads: tuple[int, int], queries: int, keys: int, size: int, **named: Any
) -> Case:
    """The first, middle and last keys stand out, and the values rise with the key, so a lost block shows."""
    past, value_size = named.pop("past", 0), named.pop("value_size", size)
    q = s.whole((batch, heads[0], queries, size), 2) * s.tensor(2.0 ** -(size.bit_length() // 2))
    k, v = (s.whole((batch, heads[1], keys, n), 2) for n in (size, value_size))
    k[:, :, [0, keys // 2, -1]] *= s.tensor(4)
    v += s.tensor(3 + np.arange(keys)[:, None] * 3 // keys)
    if past:
        named |= {"past_key": k[:, :, :past], "past_value": v[:, :, :past]}
        k, v = k[:, :, past:], v[:, :, past:]
    if named.pop("packed", False):
        q, k, v = (x.swapaxes(1, 2).reshape(batch, x.shape[2], -1) for x in (q, k, v))
        named |= {"q_num_heads": heads[0], "kv_num_heads": heads[1]}
    return Case(q, k, v, **named).outputs(3 if past else 1).large()


@recipe(*BOTH)
def large(s: Subject) -> Iterator[Case]:
    """At a real size, every key counts for every query of every head."""
    yield _real_size(s, 1, (2, 2), 5, 1031, 19).named("keys")
    yield _real_size(s, 2, (4, 2), 131, 263, 67, value_size=35).named("all")
    if s.op == "FlexAttention":
        return
    yield _real_size(s, 1, (2, 1), 1031, 19, 16).named("queries")
    yield _real_size(s, 1, (2, 1), 19, 131, 32, scale=0.375).named("scaled")
    yield _real_size(s, 1, (1, 1), 5, 19, 263, value_size=1031).named("head_size")
    yield _real_size(s, 9, (34, 17), 3, 5, 8, packed=True).named("heads")
    yield _real_size(s, 1, (1, 1), 263, 263, 64, is_causal=1).named("causal")
    yield _real_size(s, 2, (8, 2), 1, 521, 64, past=520, is_causal=1, packed=True).named("decoding")
    yield _real_size(s, 1, (2, 1), 35, 166, 32, past=131, is_causal=1, softcap=2.0).named("cached")
    padding = np.arange(263) >= np.reshape([131, 0], (2, 1, 1, 1))
    case = _real_size(s, 2, (2, 2), 35, 263, 32, attn_mask=padding.repeat(35, axis=2), packed=True)
    yield case.named("padded", "A query gets its result though its first blocks of keys are all masked.")
    yield _real_size(s, 2, (2, 1), 67, 131, 16, attn_mask=s.whole((2, 67, 131), 2)).named("biased")
    counts = s.tensor([131, 263, 35], "int64")
    yield _real_size(s, 3, (2, 1), 19, 263, 16, nonpad_kv_seqlen=counts, is_causal=1).named("valid_keys")
    yield _real_size(s, 1, (1, 1), 263, 263, 16, left_window_size=67, right_window_size=19).named("window")


@recipe("Attention", types=["float16"], name="large")
def large_in_16_bits(s: Subject) -> Case:
    """Every query of every head gets its result. The sums are short, to keep their bounds narrow."""
    return _real_size(s, 2, (4, 2), 263, 3, 2, value_size=67, packed=True)


def _rotation_of(s: Subject, c: Choice, batch: int, tokens: int) -> Case:
    heads = 2 if c["heads"] else 1
    return _rotation(
        s,
        (batch, tokens, heads * 6) if c["rank"] else (batch, heads, tokens, 6),
        positions=not c["positions"],
        num_heads=heads if c["rank"] else None,
        interleaved=1 if c["order"] else None,
        rotary_embedding_dim={"": None, "onepair": 2, "partial": 4}[c["part"]],
    )


_ROTARY_FACTORS = {
    "rank": ["", "packed"],
    "heads": ["", "heads"],
    "order": ["", "interleaved"],
    "part": ["", "onepair", "partial"],
    "positions": ["", "nopositions"],
}


@recipe("RotaryEmbedding", types=["float32", "float16"], name="pairs")
def rotary_combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of shape, pairing and positions work together."""
    for c in pairs(_ROTARY_FACTORS | {"batch": ["", "batch"], "tokens": ["", "onetoken"]}):
        case = _rotation_of(s, c, 2 if c["batch"] else 1, 1 if c["tokens"] else 3)
        yield case.named(name_of(c)).tagged("pairs")


@recipe("RotaryEmbedding", name="later_runs")
def later_rotations(s: Subject) -> Iterator[Case]:
    """One loaded model takes other positions, batches and lengths, and then the first again."""
    for c in pairs(_ROTARY_FACTORS):
        joined = in_turn(_rotation_of(s, c, *extents) for extents in ((1, 2), (1, 2), (2, 3), (1, 1)))
        yield joined.named(name_of(c))


@recipe("RotaryEmbedding", types=["float32", "float16"], name="large")
def large_rotations(s: Subject) -> Iterator[Case]:
    """Every pair of every head is rotated, by angles from anywhere in a long cache."""
    layouts: dict[str, tuple[tuple[int, ...], int, dict[str, int]]] = {
        "halves": ((2, 5, 131, 128), 64, {}),
        "interleaved": ((2, 131, 3 * 70), 35, {"interleaved": 1, "num_heads": 3}),
        "partial": ((1, 17, 67, 80), 19, {"rotary_embedding_dim": 38}),
    }
    for name, (dims, half, attributes) in layouts.items():
        cos, sin = (Const(s.whole((2053, half), 3)) for _ in range(2))
        positions = s.repeating((dims[0], dims[-2]), lambda base: s.integers(base, 0, 2052, "int64"))
        positions[-1, -1] = 2052
        yield Case(s.whole(dims, 3), cos, sin, positions, **attributes).named(name).large()
