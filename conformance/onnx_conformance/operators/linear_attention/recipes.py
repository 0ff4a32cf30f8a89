"""LinearAttention."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from onnx_conformance.recipes import EVERY, NAN, Case, RecipeBook, Subject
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
    **named: Any,
) -> Case:
    """`heads` are those of the queries and the keys, and `sizes` the widths of a key and a value."""
    states, (key_width, value_width) = named.get("v_num_heads") or heads[1], sizes
    inputs = {
        "query": s.uniform((batch, tokens, heads[0] * key_width), -1, 1),
        "key": s.uniform((batch, tokens, heads[1] * key_width), -0.6, 0.6),
        "value": s.uniform((batch, tokens, states * value_width), -2, 2),
    }
    if state is not None:
        inputs["past_state"] = s.uniform((batch, states, key_width, value_width), -1, 1, state)
    if rule in (None, "gated", "gated_delta"):
        inputs["decay"] = s.uniform(
            (batch, tokens, states * (key_width if decay_by_element else 1)), -1, -0.1
        )
    if rule in (None, "delta", "gated_delta"):
        inputs["beta"] = s.uniform((batch, tokens, 1 if shared_beta else states), 0.2, 0.9)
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
