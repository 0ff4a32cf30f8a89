"""LinearAttention."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from onnx_conformance.recipes import EVERY, NAN, Case, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT16, FLOAT32, ElementType

recipe = RecipeBook(tag="linear_attention")


def _recurrence(
    s: Subject,
    rule: str | None = None,
    *,
    batch: int = 1,
    tokens: int = 3,
    heads: tuple[int, int] = (2, 2),
    sizes: tuple[int, int] = (3, 2),
    state: ElementType | None = None,
    decay_by_element: bool = False,
    shared_beta: bool = False,
    large: bool = False,
    **named: Any,
) -> Case:
    """`heads` are those of the queries and the keys, and `sizes` the widths of a key and a value."""

    def draw(dims: tuple[int, ...], low: float, high: float, type_: ElementType | None = None) -> Array:
        values = partial(s.uniform, low=low, high=high, type_=type_)
        return s.repeating(dims, values) if large else values(dims)

    key_limit = 1 / sizes[0] if large else 0.6  # a long key would make the delta rule diverge
    states, (key_width, value_width) = named.get("v_num_heads") or heads[1], sizes
    inputs = {
        "query": draw((batch, tokens, heads[0] * key_width), -1, 1),
        "key": draw((batch, tokens, heads[1] * key_width), -key_limit, key_limit),
        "value": draw((batch, tokens, states * value_width), -2, 2),
    }
    if state is not None:
        inputs["past_state"] = draw((batch, states, key_width, value_width), -1, 1, state)
    if rule in (None, "gated", "gated_delta"):
        inputs["decay"] = draw((batch, tokens, states * (key_width if decay_by_element else 1)), -1, -0.1)
    if rule in (None, "delta", "gated_delta"):
        inputs["beta"] = draw((batch, tokens, 1 if shared_beta else states), 0.2, 0.9)
    return Case(**(inputs | named), q_num_heads=heads[0], kv_num_heads=heads[1], update_rule=rule)


@recipe("LinearAttention", types=EVERY)
def values(s: Subject) -> Case:
    """The default rule is the gated delta rule, from a state of zeros."""
    return _recurrence(s, tokens=2, sizes=(2, 2))


@recipe("LinearAttention", types=EVERY, over="S")
def state(s: Subject) -> Iterator[Case]:
    """The recurrence starts from `past_state`, whose type the final state keeps."""
    yield _recurrence(s, tokens=2, sizes=(2, 2), state=s.type).named("same_type")
    other = replace(s, type=FLOAT16 if s.type is FLOAT32 else FLOAT32)
    yield _recurrence(other, tokens=2, sizes=(2, 2), state=s.type).named(f"beside_{other.type}")


@recipe("LinearAttention")
def rule(s: Subject) -> Iterator[Case]:
    for name in ("linear", "gated", "delta", "gated_delta"):
        yield _recurrence(s, name, state=s.type).named(name, f"The state is updated by the {name} rule.")
    for name in ("gated", "gated_delta"):
        case = _recurrence(s, name, state=s.type, sizes=(2, 2), decay_by_element=True)
        yield case.named(f"{name}_by_element", "A decay for each element of a key scales a row of the state.")
    yield _recurrence(s, "delta", shared_beta=True).named("shared_beta", "One rate may serve every head.")


@recipe("LinearAttention")
def setting(s: Subject) -> Iterator[Case]:
    yield _recurrence(s, scale=0.8).named("scale", "`scale` applies to the output and not to the state.")
    yield _recurrence(s, scale=0.0).named("scale_zero", "A `scale` of zero means the default.")
    case = _recurrence(s, tokens=5, heads=(1, 1), chunk_size=2)
    yield case.named("chunk_size", "`chunk_size` does not change the results.")


@recipe("LinearAttention")
def shape(s: Subject) -> Iterator[Case]:
    purpose = "Adjacent query heads read one state."
    yield _recurrence(s, heads=(4, 2), tokens=2).named("grouped", purpose).tagged("shape")
    yield _recurrence(s, heads=(3, 1), tokens=2).named("shared", purpose).tagged("shape")
    case = _recurrence(s, batch=2, tokens=1, state=s.type)
    yield case.named("decoding", "One token updates the state of each sample.")
    case = _recurrence(s, tokens=1, heads=(1, 1), sizes=(2, 19), state=s.type)
    yield case.named("wide", "All of 19 features of a value are computed.")
    value = s.tensor([[[1], [NAN], [2]]])
    case = _recurrence(s, heads=(1, 1), sizes=(2, 1), value=value).checks("ieee.nan")
    yield case.named("nan", "NaN spreads only to later tokens.")


@recipe("LinearAttention", since=29)
def value_heads(s: Subject) -> Iterator[Case]:
    """Adjacent value heads share a head of queries and keys."""
    yield _recurrence(s, tokens=2, v_num_heads=4, state=s.type).tagged("shape")
    yield _recurrence(s, tokens=2, v_num_heads=4, decay_by_element=True, shared_beta=True).named("by_element")


@recipe("LinearAttention", since=29)
def trajectory(s: Subject) -> Iterator[Case]:
    """The third output holds the state after each token."""
    yield _recurrence(s, batch=2, tokens=2, sizes=(2, 2), state=s.type).outputs(3)
    purpose = "With no tokens, the state is returned as it came."
    yield _recurrence(s, tokens=0, state=s.type).outputs(3).named("no_tokens", purpose)


@recipe("LinearAttention", types=["float16", "bfloat16"], since=29)
def accumulates_in_float32(s: Subject) -> Case:
    """The state is not rounded to 16 bits between tokens."""
    value = s.tensor([[[2.0**s.type.precision], [1], [1], [1], [1]]])
    ones = s.tensor([[[1]] * 5])
    return Case(ones, ones, value, q_num_heads=1, kv_num_heads=1, update_rule="linear").outputs(3)


@recipe("LinearAttention", since=29, tag="lookalikes")
def value_heads_alone(s: Subject) -> Case:
    """`v_num_heads` divides the values into heads, also where no other input shows their number."""
    query, key, value = s.numbers((1, 2, 2)), s.numbers((1, 2, 2)), s.numbers((1, 2, 4))
    return Case(query, key, value, q_num_heads=1, kv_num_heads=1, v_num_heads=2, update_rule="linear")


_HEADS = {"": (1, 1), "heads": (2, 2), "grouped": (4, 2), "shared": (2, 1)}
_RULES = ("linear", "gated", "delta", "gated_delta")
_FACTORS = {
    "rule": _RULES,
    "heads": [*_HEADS],
    "batch": ["", "batch"],
    "tokens": ["", "onetoken"],
    "sizes": ["", "think", "thinv"],
    "state": ["", "state"],
    "decay": ["", "byelement"],
    "beta": ["", "onebeta"],
    "scale": ["", "scale"],
}


def _is_allowed(c: Choice) -> bool:
    return (
        (not c["decay"] or "gated" in c["rule"])
        and (not c["beta"] or "delta" in c["rule"])
        and (not c.get("values") or c["heads"] in ("", "heads"))
    )


@recipe("LinearAttention", name="pairs")
def combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of rule, shape, optional input and output work together."""
    recent = {"values": ["", "vheads"], "outputs": ["", "trajectory"]} if s.has("v_num_heads") else {}
    for c in pairs(_FACTORS | recent, _is_allowed, sample=2000):
        case = _recurrence(
            s,
            c["rule"],
            batch=2 if c["batch"] else 1,
            tokens=1 if c["tokens"] else 3,
            heads=_HEADS[c["heads"]],
            sizes={"": (2, 2), "think": (1, 2), "thinv": (3, 1)}[c["sizes"]],
            state=s.type if c["state"] else None,
            decay_by_element=bool(c["decay"]),
            shared_beta=bool(c["beta"]),
            scale=0.8 if c["scale"] else None,
            v_num_heads=2 * _HEADS[c["heads"]][1] if c.get("values") else None,
        )
        yield case.outputs(3 if c.get("outputs") else 2).named(name_of(c)).tagged("pairs")


@recipe("LinearAttention")
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run of one loaded model starts from its own state, with its own batch and tokens."""
    for name, state in (("from_zero", None), ("from_state", s.type)):
        joined = in_turn(
            _recurrence(s, batch=batch, tokens=tokens, sizes=(2, 2), state=state)
            for batch, tokens in ((1, 2), (1, 2), (2, 3), (1, 1))
        )
        yield joined.named(name)


@recipe("LinearAttention", name="large")
def real_size(s: Subject) -> Iterator[Case]:
    """At a real size, the state passes through every chunk of tokens, and all of it is read."""
    layer = partial(_recurrence, s, state=s.type, large=True)
    yield layer("linear", tokens=131, heads=(1, 1), sizes=(5, 3)).named("tokens").large()
    yield layer(tokens=67, heads=(2, 1), sizes=(16, 16), chunk_size=16).named("chunks").large()
    yield (
        layer(batch=2, tokens=2, heads=(4, 2), sizes=(67, 131), decay_by_element=True).named("heads").large()
    )
