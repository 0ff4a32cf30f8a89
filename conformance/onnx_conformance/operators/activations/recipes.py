"""Rectifiers, sigmoids and gated units."""

from collections.abc import Callable, Iterator

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.elementwise import (
    LARGE_BROADCASTS,
    Broadcast,
    at_size,
    ending_in,
    length,
    unary_shapes,
)
from onnx_conformance.recipes.subject import ZERO_IN_32_BITS
from onnx_conformance.recipes.tabled import (
    ONE_LINE,
    VAST,
    Extents,
    Turn,
    at_real_sizes,
    cycled,
    in_later_runs,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="activations")

SMOOTH = ("Sigmoid", "Softsign", "Softplus", "Mish", "Swish", "Gelu", "Elu", "Selu")
BY_COMPARISON = ("Relu", "LeakyRelu", "ThresholdedRelu", "Shrink", "Celu", "HardSigmoid", "HardSwish")
UNARY = (*SMOOTH, *BY_COMPARISON)
GATED = ("GeGLU", "SwiGLU")
_WIDE = ("float32", "float64")

_ATTRIBUTES: dict[str, dict[str, dict[str, float | str]]] = {
    "LeakyRelu": {
        "alpha": {"alpha": 0.3},
        "steep": {"alpha": 2.5},
        "negative": {"alpha": -0.5},
        "zero": {"alpha": 0},
    },
    "Elu": {"alpha": {"alpha": 2.25}, "negative": {"alpha": -0.5}},
    "Celu": {"alpha": {"alpha": 2.25}, "small": {"alpha": 0.375}},
    "Selu": {"alpha": {"alpha": 2.25}, "gamma": {"gamma": 3.5}, "both": {"alpha": 0.75, "gamma": 0.5}},
    "HardSigmoid": {
        "alpha": {"alpha": 0.5},
        "beta": {"beta": 0.125},
        "falling": {"alpha": -0.375, "beta": 0.25},
    },
    "ThresholdedRelu": {"alpha": {"alpha": 0.375}, "negative": {"alpha": -1.5}},
    "Shrink": {
        "lambd": {"lambd": 1.5},
        "bias": {"bias": 0.25},
        "bias_beyond_lambd": {"lambd": 0.25, "bias": 2},
    },
    "Swish": {"alpha": {"alpha": 1.702}, "negative": {"alpha": -0.5}},
    "SwiGLU": {"alpha": {"alpha": 1.702}},
    "Gelu": {"tanh": {"approximate": "tanh"}, "none": {"approximate": "none"}},
    "GeGLU": {"tanh": {"approximate": "tanh"}},
}
_KINKS: dict[str, list[float]] = {
    "ThresholdedRelu": [1],
    "Shrink": [-0.5, 0.5],
    "HardSwish": [-3, 3],
    "HardSigmoid": [-2.5, 2.5],
}


@recipe(*UNARY, types=EVERY)
def values(s: Subject) -> Case:
    """With default attributes, full-width values of either sign give the function's value."""
    if s.op == "Shrink" and s.type.is_integer:  # as many digits as float32, the type of its attributes, has
        return Case(s.integers(length(s), -(2**24), 2**24))
    return Case(s.data(length(s)) if s.type.is_integer else s.numbers(length(s)))


@recipe(*_ATTRIBUTES, types=["float32", "float64", "float16"])
def given(s: Subject) -> Iterator[Case]:
    for name, attributes in list(_ATTRIBUTES[s.op].items())[: None if s.type.name == "float32" else 1]:
        stated = " and ".join(f"`{key}` = {value}" for key, value in attributes.items())
        inputs = [s.numbers(19) for _ in range(2 if s.op in GATED else 1)]
        yield Case(*inputs, **attributes).named(name, f"The function follows {stated}.")


@recipe(*UNARY, types=_WIDE)
def wide_range(s: Subject) -> Case:
    """Magnitudes from 0.001 to 80 stay within the budget."""
    return Case(s.spread(35, 1e-3, 80))


@recipe(*UNARY)
def shape(s: Subject) -> Iterator[Case]:
    return unary_shapes(s.numbers)


@recipe(*UNARY)
def kinks(s: Subject) -> Case:
    """Zero, and each point where the formula changes, belong to the side that the text says."""
    points = np.array([0, *_KINKS.get(s.op, [])], np.float64)
    return Case(s.tensor([*points, *(points + 2**-10), *(points - 2**-10)]))


@recipe(*UNARY)
def nan(s: Subject) -> Case:
    """NaN gives NaN, and leaves its neighbours alone."""
    case = Case(np.concatenate([s.tensor([NAN]), s.numbers(17), s.tensor([NAN])]))
    if s.op in SMOOTH:
        return case.checks("ieee.nan")
    return case.may_ask("nan-in-ordering").named("", "The formula compares, and no comparison places NaN.")


@recipe(
    "Sigmoid",
    "Softplus",
    "Elu",
    "Selu",
    "Celu",
    "Relu",
    "LeakyRelu",
    "HardSigmoid",
    "ThresholdedRelu",
    "Shrink",
)
def infinities(s: Subject) -> Case:
    """An infinity gives the function's limit."""
    return Case(s.tensor([INF, -INF, 1.5, -INF, INF]))


@recipe(*UNARY, types=["float32", "float16"])
def large(s: Subject) -> Iterator[Case]:
    """Arguments whose exponential overflows or vanishes give the function's limit."""
    yield Case(s.tensor([-30, -100, -1000, -30000])).named("negative")
    yield Case(s.tensor([30, 100, 1000, 30000])).named("positive").may_ask("formula-overflows")


@recipe("ThresholdedRelu", tag="lookalikes")
def tail(s: Subject) -> Case:
    return ending_in(s, 2.5)


@recipe("Shrink", types=["int32", "int64"])
def whole_attributes(s: Subject) -> Case:
    """Integers shrink by a whole bias."""
    return Case(s.tensor([-5, -3, -2, 0, 2, 3, 5, 2**24 - 2, 3 - 2**24]), lambd=2, bias=1)


@recipe("Shrink", types=["int64"])
def past_32_bits(s: Subject) -> Case:
    """An int64 that float32 holds keeps its upper half."""
    return Case(s.tensor([ZERO_IN_32_BITS, -3 * ZERO_IN_32_BITS])).cancels("integers-as-floats")


@recipe("Relu", types=["int64"])
def bit_31(s: Subject) -> Case:
    """Bit 31 of a 64-bit integer is no sign."""
    return Case(s.tensor([2**31, 2**32 + 2**31, -(2**32) + 5, 2**53 + 1, s.type.min, s.type.max] * 3))


@recipe("PRelu", types=EVERY, name="values")
def prelu_values(s: Subject) -> Case:
    """Each negative element is multiplied by its own slope, and the others are kept."""
    n = length(s)
    return Case(
        s.numbers(n) if s.type.is_float else s.integers(n, -(s.type.max // 9), s.type.max), s.numbers(n)
    )


@recipe("PRelu")
def slope(s: Subject) -> Iterator[Case]:
    """The slope is broadcast to the input from its last axis, not matched with the channels."""
    x = s.numbers((2, 3, 3))
    yield Case(x, s.numbers(1)).named("shared", "A slope of one element serves every channel.")
    yield Case(s.uniform((), -4, -1), s.numbers(())).named("rank_0", "A scalar gives a scalar.")
    yield Case(s.numbers((0, 3)), s.numbers(1)).named("empty", "An empty tensor keeps its shape.")
    yield Case(s.tensor([INF, -INF]), s.tensor([0.5, 0.25])).named(
        "infinities", "An infinity keeps its sign."
    )
    nan_case = Case(s.tensor([NAN, 1]), s.tensor([0.5, 0.5])).may_ask("nan-in-ordering")
    yield nan_case.named("nan", "The formula compares, and no comparison places NaN.")
    if s.version < 7:
        yield Case(x, s.numbers(3)).may_ask("prelu-channels").named("vector", "One slope for each channel.")
        return
    yield Case(x, s.numbers(3)).named("vector").tagged("shape")
    yield Case(x, Const(s.numbers(3))).named("constant_vector").tagged("shape")
    yield Case(x, Const(s.numbers((3, 1)))).named("per_channel").tagged("shape")
    yield Case(x, s.numbers((2, 1, 3))).named("middle_axis").tagged("shape")


@recipe(*GATED, types=EVERY, name="values")
def gated_values(s: Subject) -> Case:
    """The first input is the gate, and the second is multiplied by its activation."""
    return Case(s.numbers(LONG), s.numbers(LONG))


@recipe(*GATED)
def edge(s: Subject) -> Iterator[Case]:
    yield Case(s.numbers(()), s.numbers(())).named("rank_0", "Two scalars give a scalar.")
    yield Case(s.numbers((2, 0)), s.numbers((2, 0))).named("empty", "Empty tensors keep their shape.")
    yield Case(s.tensor([100, -100, 1000]), s.numbers(3)).named(
        "large", "A large gate is fully open or shut."
    )
    nans = Case(s.tensor([NAN, 1, 2]), s.tensor([1, NAN, 2])).checks("ieee.nan")
    yield nans.named("nan", "NaN in either input gives NaN.")


def _activated(s: Subject, draw: Callable[[], Array]) -> Case:
    return Case(*(draw() for _ in range(2 if s.op in GATED else 1)))


@at_real_sizes(recipe, *UNARY, *GATED, rows=ONE_LINE)
@at_real_sizes(recipe, "Relu", "Sigmoid", "Gelu", "LeakyRelu", rows=ONE_LINE, types=("float16",))
def large_line(s: Subject, shape: Extents) -> Case:
    """Every element of a long tensor gets its result."""
    return _activated(s, lambda: cycled(s.numbers, shape))


@at_real_sizes(recipe, "Gelu", rows={"tanh": (VAST,)})
def large_tanh(s: Subject, shape: Extents) -> Case:
    """Every element of a long tensor gets the approximation."""
    return Case(cycled(s.numbers, shape), approximate="tanh")


@at_real_sizes(recipe, "PRelu", rows={name: LARGE_BROADCASTS[name] for name in ("alike", "row", "channels")})
def large_slope(s: Subject, row: Broadcast) -> Case:
    """Each element of a tensor of a real size has its own slope."""
    return at_size(s, row, lambda left, right: (s.numbers(left), s.numbers(right)))


@in_later_runs(recipe, *UNARY, *GATED, latest=False)
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    return {"": _activated(s, lambda: s.numbers(turn.shape[1:]))}


@in_later_runs(recipe, "PRelu")
def slope_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    n, _, d = turn.shape
    return {
        "fed": Case(s.numbers(turn.shape), s.numbers(turn.narrowed)),
        "constant": Case(s.numbers((n, 3, d)), Const(s.numbers((3, 1)))),
    }
