"""Comparisons, Boolean and bitwise operators, and selection."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from onnx_conformance.recipes import EVERY, FLOATS, INF, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.elementwise import (
    FEW_LARGE_BROADCASTS,
    LARGE_BROADCASTS,
    Broadcast,
    at_size,
    binary_shapes,
    binary_turns,
    ending_in,
    length,
    unary_shapes,
)
from onnx_conformance.recipes.tabled import (
    ONE_LINE,
    VAST,
    Extents,
    Turn,
    at_real_sizes,
    in_later_runs,
    moved,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="logic")

COMPARISONS = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
BIT_BY_BIT = ("And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor")


def _every_pair(s: Subject, values: Sequence[object]) -> tuple[Array, Array]:
    first, second = zip(*product(values, repeat=2), strict=True)
    return s.tensor(first), s.tensor(second)


@recipe(*COMPARISONS, types=EVERY)
def values(s: Subject) -> Case:
    """Greater, lesser and equal pairs, from the whole range of the type, compare rightly."""
    a, b = s.data(length(s)), s.data(length(s))
    b[::3] = a[::3]
    return Case(a, b)


@recipe(*COMPARISONS)
def shape(s: Subject) -> Iterator[Case]:
    def operands(left: Sequence[int], right: Sequence[int]) -> tuple[Array, Array]:
        return s.integers(left, -1, 1), s.integers(right, -1, 1)

    return binary_shapes(s, operands)


@recipe(*COMPARISONS, types=[*FLOATS, "int64", "uint64", "int32", "uint32"])
def neighbours(s: Subject) -> Case:
    """Values that differ only in their last bit, or only in their top bit, are told apart."""
    if s.type.is_float:
        step = 2 * s.type.unit_roundoff
        return Case(*_every_pair(s, [1, 1 + step, -1 - step, s.type.smallest_normal, 0]))
    top = s.type.max
    return Case(*_every_pair(s, [top, top - 1, top // 2 + 1, s.type.min, 1, 2 ** (s.type.bits // 2 - 1)]))


@recipe(*COMPARISONS, types=["float32", "float16"])
def special(s: Subject) -> Iterator[Case]:
    nans = Case(*_every_pair(s, [NAN, 1, INF])).checks("ieee.nan")
    yield nans.named("nan", "Every comparison with NaN is false, even that of NaN with itself.")
    yield Case(*_every_pair(s, [INF, -INF, s.type.max])).named(
        "infinities", "An infinity equals only itself."
    )
    yield Case(*_every_pair(s, [0.0, -0.0])).named("zeros", "The two zeros are equal.")


@recipe("Equal", types=["string"])
def bytewise(s: Subject) -> Case:
    """Strings are equal only byte for byte: case, trailing space and Unicode normal form all count."""
    return Case(*_every_pair(s, ["é", "e\u0301", "É", "é ", ""]))


@recipe(*BIT_BY_BIT, types=EVERY, name="values")
def bit_values(s: Subject) -> Case:
    """Every bit of the result follows from the same bit of the operands."""
    return Case(s.data(length(s)), s.data(length(s)))


@recipe(*BIT_BY_BIT, name="shape")
def bit_shape(s: Subject) -> Iterator[Case]:
    return binary_shapes(s, lambda left, right: (s.data(left), s.data(right)))


@recipe("Or", until=1, tag="lookalikes")
def all_false_with_axis(s: Subject) -> Case:
    """With `broadcast`, B is matched with A from `axis`, though it would fit the last axis too."""
    return Case(s.tensor(np.zeros((2, 2))), s.tensor([1, 0]), broadcast=1, axis=0).tagged("shape")


@recipe("Not", "BitwiseNot", types=EVERY, name="values")
def inverted(s: Subject) -> Case:
    """Every bit is inverted."""
    return Case(s.data(length(s)))


@recipe("Not", "BitwiseNot", "IsNaN", "IsInf", name="shape")
def unary_shape(s: Subject) -> Iterator[Case]:
    return unary_shapes(s.data)


@recipe("BitShift", types=EVERY)
def direction(s: Subject) -> Iterator[Case]:
    """Bits move by any amount within the width, and a right shift keeps the sign of a signed value."""
    for name in ("LEFT", "RIGHT"):
        amounts = np.append(s.integers(17, 0, s.type.bits - 1), s.tensor([0, s.type.bits - 1]))
        yield Case(s.data(19), amounts, direction=name).named(name.lower())


@recipe("BitShift", types=["uint8", "uint32", "uint64", "int32"])
def past_width(s: Subject) -> Iterator[Case]:
    """A shift by the width or more, or by a negative amount, leaves only the sign."""
    bits = s.type.bits
    amounts = [bits, bits + 1, 2 * bits, s.type.max, *([-1, -bits] if s.type.kind == "int" else [])]
    x = s.tensor([[s.type.max], [s.type.min + 1]])
    for name in ("LEFT", "RIGHT"):
        yield Case(x, s.tensor(amounts), direction=name).named(name.lower()).may_ask("shift-past-width")


@recipe("BitShift", types=["uint32"], name="shape")
def shift_shape(s: Subject) -> Iterator[Case]:
    return binary_shapes(s, lambda left, right: (s.data(left), s.integers(right, 0, 31)), direction="RIGHT")


def _classes(s: Subject) -> Array:
    """NaN, the infinities where the type has them, and the finite values nearest to them."""
    infinities = [INF, -INF] if s.type.bits > 8 or s.type.name == "float8e5m2" else []
    x = s.tensor([NAN, *infinities, s.type.max, s.type.min, 0.0, -0.0, 1.5, s.type.smallest_normal])
    return np.concatenate([x, -x[:1], x, x])


@recipe("IsNaN", "IsInf", types=EVERY)
def classes(s: Subject) -> Case:
    """NaN of either sign, the infinities and the extreme finite values are told apart."""
    return Case(_classes(s))


@recipe("IsInf", types=["float32", "float16", "float8e5m2"])
def detect(s: Subject) -> Iterator[Case]:
    """Each sign of infinity is detected only if its attribute is set."""
    yield Case(_classes(s), detect_negative=0).named("positive")
    yield Case(_classes(s), detect_positive=0).named("negative")
    yield Case(_classes(s), detect_negative=0, detect_positive=0).named("neither")


@recipe("IsInf", "IsNaN", tag="lookalikes")
def tail(s: Subject) -> Case:
    return ending_in(s, INF if s.op == "IsInf" else NAN)


@recipe("Where", types=EVERY, over="T", name="values")
def where_values(s: Subject) -> Case:
    """Each element comes whole from X where the condition holds, and from Y elsewhere."""
    n = length(s)
    return Case(s.data(n, "bool"), s.data(n), s.data(n))


@recipe("Where", types=["float32", "int64"], over="T", name="shape")
def where_shape(s: Subject) -> Iterator[Case]:
    """The result has the shape of all three operands broadcast together."""
    shapes = {
        "rank_0": ((), (), ()),
        "empty": ((0, 1), (1, 3), ()),
        "scalar_condition": ((), (2, 3), (2, 3)),
        "scalar_branches": ((2, 5), (), ()),
        "row_condition": ((4,), (4, 4), (4, 4)),
        "three_ways": ((4, 1, 1), (3, 1), (2,)),
    }
    for name, (condition, x, y) in shapes.items():
        yield Case(s.data(condition, "bool"), s.data(x), s.data(y)).named(name).tagged("shape")
    yield Case(Const(s.data(9, "bool")), s.data(9), Const(s.data(()))).named("constant").tagged("shape")


@recipe("Where", types=["float32", "float16"], over="T")
def keeps(s: Subject) -> Iterator[Case]:
    condition = s.tensor([1, 0, 1, 0], "bool")
    zeros = Case(condition, s.tensor([-0.0, 1, 0.0, -0.0]), s.tensor([1, -0.0, -0.0, 0.0])).zeros_signed()
    yield zeros.named("signed_zero", "A minus zero keeps its sign, from either branch.")
    unchosen = Case(condition, s.tensor([1, NAN, NAN, INF]), s.tensor([NAN, 2, -INF, -INF]))
    yield unchosen.named("non_finite", "NaN or an infinity in the branch not taken leaves no trace.")
    tiny = s.type.smallest_normal / 4
    subnormal = Case(condition, s.tensor([tiny] * 4), s.tensor([-tiny] * 4)).checks("ieee.subnormal")
    yield subnormal.named("subnormal", "Selection moves a subnormal unchanged.")


def _operands(s: Subject, left: Sequence[int], right: Sequence[int]) -> tuple[Array, Array]:
    """Operands of a comparison are often equal, and a shift stays within the width."""
    if s.op in COMPARISONS:
        return s.integers(left, -1, 1), s.integers(right, -1, 1)
    return s.data(left), s.integers(right, 0, 7) if s.op == "BitShift" else s.data(right)


def _direction(s: Subject) -> dict[str, str]:
    return {"direction": "RIGHT"} if s.op == "BitShift" else {}


_BOTH_WAYS = {name: LARGE_BROADCASTS[name] for name in ("alike", "outer", "row")}


@at_real_sizes(recipe, *COMPARISONS, rows=_BOTH_WAYS, also=("int64",))
@at_real_sizes(recipe, *BIT_BY_BIT, "BitShift", rows=FEW_LARGE_BROADCASTS, types=("bool", "uint8"))
def large(s: Subject, row: Broadcast) -> Case:
    """Each element of a result of a real size comes from its own two operands."""
    return at_size(s, row, partial(_operands, s), **_direction(s))


def _tested(s: Subject, count: int) -> Array:
    return s.tensor(s.shuffled([NAN, INF, 1, -INF, -2] * count)[:count]) if s.type.is_float else s.data(count)


@at_real_sizes(
    recipe, "Not", "BitwiseNot", "IsNaN", "IsInf", rows=ONE_LINE, types=("float32", "bool", "int32")
)
def large_unary(s: Subject, shape: Extents) -> Case:
    """Every element of a long tensor gets its result."""
    x = np.resize(_tested(s, 61), shape)
    x[-1] = {"IsNaN": NAN, "IsInf": INF}.get(s.op, 0)
    return Case(x)


# The shapes of the condition and of the two choices.
_CHOICES: dict[str, tuple[Extents, Extents, Extents]] = {
    "alike": ((VAST,), (VAST,), (VAST,)),
    "mask": ((1, 131, 133), (3, 131, 133), ()),
    "rows": ((1031, 1), (1031, 67), (67,)),
    "scalars": ((263, 259), (), ()),
}


@at_real_sizes(recipe, "Where", rows=_CHOICES, also=("float16", "int64", "uint8"), over="T")
def large_where(s: Subject, shapes: tuple[Extents, Extents, Extents]) -> Case:
    """Each element of a result of a real size is chosen by its own condition."""
    condition = s.repeating(shapes[0], lambda base: np.indices(base).sum(0) % 3 == 0)
    return Case(condition, moved(s, shapes[1]), moved(s, shapes[2]))


@in_later_runs(recipe, *COMPARISONS, *BIT_BY_BIT, "BitShift", latest=False)
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    return binary_turns(turn, partial(_operands, s), **_direction(s))


@in_later_runs(recipe, "Not", "BitwiseNot", "IsNaN", "IsInf", latest=False)
def unary_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    return {"": Case(_tested(s, math.prod(turn.shape)).reshape(turn.shape))}


@in_later_runs(recipe, "Where", over="T")
def where_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    return {
        "fed": Case(s.data(turn.narrowed, "bool"), s.data(turn.shape), s.data(turn.shape[2:])),
        "constant": Case(
            s.data((3, 4), "bool"), Const(s.data((3, 4))), s.data(turn.pick((3, 4), (1, 4), (3, 1)))
        ),
    }


@recipe("GreaterOrEqual", since=16, tag="fuzzed")
def empty_raises_rank(s: Subject) -> Case:
    """An empty initializer broadcasts like any other operand."""
    return Case(s.numbers((0, 4)), Const(s.numbers((2, 0, 4))))
