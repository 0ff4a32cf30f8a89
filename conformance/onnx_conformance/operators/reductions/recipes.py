"""Reductions over a set of axes, and running totals along one."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Setting, Subject
from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.tabled import (
    ALONG_ONE_AXIS,
    AXIS_OF,
    VAST,
    Extents,
    Lines,
    Turn,
    at_real_sizes,
    in_later_runs,
    in_pairs,
    marks,
    peaked,
    with_ones,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="reductions")

SUMS = ("ReduceSum", "ReduceL1", "ReduceSumSquare", "ReduceMean")
LOGARITHMS = ("ReduceLogSum", "ReduceLogSumExp")
EXTREMES = ("ReduceMax", "ReduceMin")
ARITHMETIC = (*SUMS, "ReduceL2", "ReduceProd", *LOGARITHMS)
REDUCTIONS = (*ARITHMETIC, *EXTREMES)
CUMULATIVE = ("CumSum", "CumProd")
INT64S = ("int64", "uint64")

# The axes of a tensor of shape (2, 3, 4), and `keepdims`.
AXES = {
    "all": (None, None, "With no axes, every axis is reduced and kept."),
    "all_dropped": (None, 0, "With every axis reduced and dropped, the result is a scalar."),
    "first": ([0], None, "The reduced axis is kept by default."),
    "middle_dropped": ([1], 0, "With `keepdims` = 0, the reduced axis goes."),
    "last_kept": ([2], 1, "With `keepdims` = 1, the reduced axis has length one."),
    "apart": ([0, 2], 0, "Axes that are not neighbours are reduced together."),
    "unsorted": ([2, 1], None, "The order of the axes does not matter."),
    "negative": ([-1, -3], 0, "Negative axes count from the back."),
}
# Vectors whose length is a whole number.
WHOLE_NORMS = ((1, 2, 2), (2, 3, 6), (4, 4, 7), (0, 0, 0), (122, 610, 671))


def _floats(s: Subject, shape: int | Sequence[int]) -> Array:
    return s.spread(shape, 1 / 8, 4, signed=False) if s.op == "ReduceLogSum" else s.numbers(shape)


def _states_edges(s: Subject) -> bool:
    """Whether this version's text speaks of scalars and empty sets. One version of each operator does not."""
    return s.entry is not None and "empty set" in (s.entry.schema.doc or "")


def _signed(s: Subject, rows: Sequence[Sequence[int]]) -> Array:
    """The rows, with every other element negated if the type has a sign."""
    sign = 1 if s.type.kind == "uint" else -1
    return s.tensor([[value * sign ** (i + j) for j, value in enumerate(row)] for i, row in enumerate(rows)])


def _integer_rows(s: Subject) -> Array:
    """Rows whose result is whole, and if the operator allows it uses the width of the type."""
    top = s.type.max
    if s.op == "ReduceL2":
        return _signed(s, WHOLE_NORMS)
    if s.op == "ReduceLogSum":
        cancelling = [[7, -9, 3], [2**22, 1 - 2**22, 0]]
        return s.tensor([[0, 1, 0], [1, 0, 0]] if s.type.kind == "uint" else cancelling)
    if s.op == "ReduceLogSumExp":
        return s.tensor([[0], [0], [0]])
    if s.op == "ReduceMean":
        most = min(top, 2**53) // 9
        return s.integers((4, 3), -most, most) * s.tensor(3)
    size = {"ReduceSumSquare": 2 ** (s.type.bits // 2 - 2), "ReduceProd": 2 ** (s.type.bits // 3 - 1)}
    return s.integers((4, 3), -size.get(s.op, top // 3), size.get(s.op, top // 3))


@recipe(*REDUCTIONS, types=EVERY)
def values(s: Subject) -> Case:
    """Each row is reduced to the precision of the type."""
    if s.type.kind == "bool":
        return Case(s.tensor([[0, 0, 0], [0, 1, 0], [1, 1, 1], [1, 1, 0]]), axes=[1])
    if s.op in EXTREMES:
        return Case(s.data((4, 5)), axes=[1])
    if s.type.is_integer:
        return Case(_integer_rows(s), axes=[1])
    if s.op == "ReduceL2" and s.version >= 18 and s.type.bits == 64:
        return Case(_signed(s, WHOLE_NORMS), axes=[1]).named("", "A norm that is a whole number is found.")
    return Case(_floats(s, (6, 3 if s.type.name == "bfloat16" else 5)), axes=[1])


@recipe("ReduceMean", types=["int64"], in_use=True)
def beyond_float64(s: Subject) -> Case:
    """The mean of integers has more digits than float64, in which NumPy would take it."""
    return Case(s.tensor([2**60 + 2, 2**60])).may_ask("integers-as-floats")


@recipe(*REDUCTIONS)
def axes(s: Subject) -> Iterator[Case]:
    for name, (listed, keepdims, purpose) in AXES.items():
        if name != "negative" or s.version >= 11:
            case = Case(_floats(s, (2, 3, 4)), axes=listed, keepdims=keepdims).named(name, purpose)
            yield (case.also_dynamic() if name in ("middle_dropped", "negative") else case).tagged("shape")
    purpose = "Axes of length one go only if they are reduced, and the operator still applies to them."
    yield Case(_floats(s, (1, 3, 1)), axes=[2], keepdims=0).named("length_one", purpose).tagged("shape")
    purpose = "Reduced and kept axes may alternate."
    yield Case(_floats(s, (2, 2, 2, 2, 2)), axes=[1, 3]).named("rank_5", purpose).tagged("shape")


@recipe(*REDUCTIONS, since=11, tag="lookalikes")
def lone_negative_axis(s: Subject) -> Case:
    """A lone axis of -1 is the last one, in a tensor whose axes are equally long."""
    return Case(s.uniform((3, 3, 3), 0.25, 4), axes=[-1])


@recipe(*REDUCTIONS, since=13)
def no_axes(s: Subject) -> Iterator[Case]:
    """With `noop_with_empty_axes` and no axes, each element is reduced on its own."""
    if not s.has("noop_with_empty_axes"):
        return
    x = _floats(s, (2, 3))
    yield Case(x, noop_with_empty_axes=1).named("noop")
    yield Case(x, axes=[], noop_with_empty_axes=1, keepdims=0).named("noop_empty_list").also_dynamic()
    yield Case(x, axes=[]).named("empty_list", "By default, an empty list means every axis.").also_dynamic()
    purpose = "`noop_with_empty_axes` changes nothing when axes are given."
    yield Case(x, axes=[1], noop_with_empty_axes=1).named("noop_beside_axes", purpose)


@recipe(*REDUCTIONS)
def long(s: Subject) -> Iterator[Case]:
    """The last of 67 elements counts as much as the others."""
    x = s.uniform((2, LONG), 0.75, 1.25)
    x[0, -1], x[1, -1] = 3, 0.25
    yield Case(x, axes=[1]).named("rows")
    purpose = "Each of 19 columns is reduced, past the last full SIMD register."
    yield Case(_floats(s, (2, 19)), axes=[0]).named("columns", purpose)


@recipe(*REDUCTIONS)
def rank_0(s: Subject) -> Iterator[Case]:
    """A scalar is reduced to a scalar."""
    if _states_edges(s):
        yield Case(s.tensor(1.7 if s.op == "ReduceLogSum" else -1.7))


@recipe(*REDUCTIONS)
def empty(s: Subject) -> Iterator[Case]:
    """Reducing an axis of length zero gives the value of the empty set."""
    x = s.numbers((2, 0, 3))
    yield Case(x, axes=[1]).named("axis").may_ask("reduction-of-nothing")
    if _states_edges(s) and s.op != "ReduceMean":
        yield Case(x, keepdims=0).named("all")
    purpose = "An axis of length zero that is not reduced leaves the result empty."
    yield Case(x, axes=[2], keepdims=0).named("other_axis", purpose)


@recipe(*EXTREMES, "ReduceProd", types=["int32", "int64", "uint8", "bool", "float16"])
def empty_axis(s: Subject) -> Iterator[Case]:
    """The value of the empty set is that of the element type."""
    if _states_edges(s):
        yield Case(s.data((2, 0)), axes=[1])


@recipe(*ARITHMETIC)
def nan(s: Subject) -> Case:
    """NaN at any place in a row gives NaN, and leaves the other rows alone."""
    x = s.tensor([[NAN, 1, 2], [1, NAN, 2], [1, 2, NAN], [1, 2, 3]])
    return Case(x, axes=[1]).checks("ieee.nan")


@recipe(*EXTREMES, name="nan")
def extreme_nan(s: Subject) -> Case:
    """The text does not say whether NaN wins; here it does."""
    return Case(s.tensor([[NAN, 1], [1, NAN], [1, 2]]), axes=[1]).may_ask("nan-in-ordering")


@recipe(*REDUCTIONS)
def infinities(s: Subject) -> Case:
    """Infinite elements give the limit of the result."""
    rows = [[1, INF, 2], [INF, INF, INF], [1, 2, 3]]
    rows += [[0, 0, 0]] if s.op == "ReduceLogSum" else [[1, -INF, 2], [-INF, -INF, -INF]]
    return Case(s.tensor(rows), axes=[1])


@recipe(*EXTREMES, types=["float32", "int32"])
def one_sign(s: Subject) -> Case:
    """Elements that all lie on the far side of zero show a wrong starting value."""
    low, high = (-90, -1) if s.op == "ReduceMax" else (1, 90)
    return Case(s.uniform((2, 9), low, high), axes=[1])


@recipe(*EXTREMES, types=INT64S)
def wide(s: Subject) -> Case:
    """Integers that differ only in their lowest bit, or in bit 31, are told apart."""
    top = s.type.max
    pairs = [(top, top - 1), (2**53, 2**53 + 1), (2**31, 1), (2**32 + 2**31, 2**32), (1, top)]
    return Case(s.tensor([pair * 2 for pair in pairs]), axes=[1])


@recipe("ReduceSum", "ReduceL1")
def whole_numbers(s: Subject) -> Case:
    """A long sum of 14-bit whole numbers is exact in every order."""
    return Case(s.integers(259, -(2**14), 2**14), keepdims=0)


@recipe(*SUMS, "ReduceProd", "ReduceLogSum", *EXTREMES, types=["float64"])
def beyond_float32(s: Subject) -> Case:
    """Values outside the range of float32 are reduced in float64."""
    return Case(s.tensor([[3e100, 7e99], [1.25e-100, 3e-101]]), axes=[1])


@recipe("ReduceL2", types=["float64"], since=18)
def full_precision(s: Subject) -> Case:
    """The text asks for the norm in float64, and the function body takes the root in float32."""
    return Case(s.numbers((2, 3)), axes=[1]).may_ask("reduce-l2-root-in-float32")


@recipe("ReduceL2")
def large(s: Subject) -> Case:
    """The squares overflow although the norm does not."""
    return Case(s.tensor([3e30, 4e30])).may_ask("formula-overflows")


@recipe("ReduceLogSumExp", name="large")
def large_scores(s: Subject) -> Iterator[Case]:
    """Elements whose exponentials leave the range of the type still give a finite result."""
    for name, middle in {"hundreds": 200, "thousands": 2000}.items():
        x = s.uniform((2, 3), middle - 2, middle + 2) * s.tensor([[1], [-1]])
        if name == "hundreds" or s.version >= 18:
            yield Case(x, axes=[1]).named(name).may_ask("formula-overflows")


@recipe("ReduceMean", "ReduceL2", *LOGARITHMS, types=["int32"])
def fractional(s: Subject) -> Case:
    """The text does not say how a fractional result becomes an integer; this one is truncated."""
    return Case(s.tensor([[1, 3, 4], [5, 2, 1]]), axes=[1]).may_ask("integer-rounding")


@recipe("ReduceSum", "ReduceMean", "ReduceProd", "ReduceMax")
def constant(s: Subject) -> Case:
    """The data may be an initializer."""
    return Case(Const(s.numbers((2, 3))), axes=[1], keepdims=0)


@recipe("ReduceMax", tag="lookalikes")
def greatest_last(s: Subject) -> Case:
    """The greatest element is the last of a row that fills no whole number of SIMD registers."""
    return Case(np.sort(s.uniform(LONG, 1, 9)))


@recipe(*CUMULATIVE, "LogCumSumExp", types=EVERY, name="values")
def running_values(s: Subject) -> Case:
    """Each element takes in all those before it, to the precision of the type."""
    if s.type.is_float:
        return Case(s.numbers((3, min(s.terms, 5))), axis=1)
    size = s.type.max // 3 if s.op == "CumSum" else 2 ** (s.type.bits // 3 - 1)
    return Case(s.integers((4, 3), -size, size), axis=1)


@recipe(*CUMULATIVE, types=EVERY, over="T2")
def axis_type(s: Subject) -> Iterator[Case]:
    """The axis may have either index type, and a negative one counts from the back."""
    for name, axis in {"positive": 1, "negative": -3}.items():
        yield Case(s.numbers((2, 3, 2), "float32"), Setting(s.tensor(axis))).named(name).also_dynamic()


@recipe(*CUMULATIVE, types=["float32", "int32"])
def mode(s: Subject) -> Iterator[Case]:
    x = s.numbers((2, 4, 2))
    yield Case(x, 1, exclusive=1).named("exclusive", "With `exclusive`, an element does not take in itself.")
    yield Case(x, 1, reverse=1).named("reverse", "With `reverse`, an element takes in those after it.")
    purpose = "With both attributes, an element takes in those after it but not itself."
    yield Case(x, 1, exclusive=1, reverse=1).named("exclusive_reverse", purpose)
    purpose = "On an axis of length one, `exclusive` leaves only the value of the empty set."
    yield Case(x[:, :1], 1, exclusive=1, reverse=0).named("exclusive_length_one", purpose)


@recipe("CumSum", "CumProd")
def exclusive(s: Subject) -> Case:
    """An exclusive result does not depend on its own element, so it cannot come from undoing that."""
    x = [[1, 2, 1e20], [1, 2, INF]] if s.op == "CumSum" else [[2, 3, 0], [2, 0, 3]]
    return Case(s.tensor(x), 1, exclusive=1).named("own_element")


@recipe(*CUMULATIVE, "LogCumSumExp")
def running(s: Subject) -> Iterator[Case]:
    purpose = "All of 67 elements are taken in."
    yield Case(s.uniform(LONG, 0.75, 1.25), axis=0).named("long", purpose)
    yield Case(s.numbers((3, 2, 2)), axis=-1).named("last_axis", "Axis -1 is the last.").tagged("shape")
    yield Case(s.numbers((2, 0)), axis=1).named("empty_axis", "An axis of length zero stays empty.")
    yield Case(s.numbers((2, 0)), axis=0).named("empty", "An empty tensor keeps its shape.")
    x = s.tensor([[1, NAN, 2], [NAN, 1, 2], [1, 2, 3]])
    yield Case(x, axis=1).named("nan", "NaN spreads only onward.").checks("ieee.nan")
    x = s.tensor([[1, INF, 2, -INF], [-INF, -INF, 2, -INF], [INF, INF, 1, NAN]])
    yield Case(x, axis=1).named("infinities", "An infinity counts from its own place onward.")


@recipe("LogCumSumExp")
def prefixes(s: Subject) -> Iterator[Case]:
    yield Case(s.numbers((3, 2, 2))).named("default_axis", "The axis is 0 by default.")
    x = s.tensor([[1000, 1001, 999], [-1000, -1001, -999], [-1000, 0, 1000]])
    yield Case(x, axis=1).named("large", "No prefix overflows, or is lost beside a later and larger element.")


@recipe("LogCumSumExp", types=["float16", "bfloat16"])
def accumulates_in_float32(s: Subject) -> Case:
    """A prefix is not rounded to 16 bits before the next element is added."""
    return Case(s.tensor([0] * LONG) + s.tensor(64))


_SHORT_LINES: dict[str, Lines] = {"many_rows": ((4099, 19), (1,)), "many_columns": ((19, 4099), (0,))}
_LARGE: dict[str, Lines] = {
    **{name: ALONG_ONE_AXIS[name] for name in ("long_rows", "many_rows", "first", "middle")},
    "apart": ((35, 67, 37), (0, 2)),
    "spatial": ((2, 32, 19, 21), (2, 3)),
    "all": ((263, 259), (0, 1)),
}


def _factors(s: Subject, lines: Lines) -> Array:
    """Signs, and a few small factors in each line, so that every partial product is exact."""
    return peaked(s, lines, 1, 1, 2) * np.where(marks(*lines, 1), s.tensor(2), s.whole(lines[0], 1))


def _terms(s: Subject, lines: Lines) -> Array:
    """Where the result is rounded, one term of each line weighs as much as all the others."""
    length = math.prod(lines[0][axis] for axis in lines[1])
    if s.op in EXTREMES:
        low, peak = (-90, 60) if s.op == "ReduceMax" else (61, -60)
        low += 100 * (s.type.kind == "uint")
        return peaked(s, lines, low, low + 29, peak)
    if s.op == "ReduceProd":
        return _factors(s, lines)
    if s.op == "ReduceLogSumExp":
        return peaked(s, lines, -2, 0, length.bit_length() * 2 // 3)
    if s.op in ("ReduceMean", "ReduceLogSum"):
        return peaked(s, lines, 1, 5, 3 * length)
    return s.whole(lines[0], 9 if s.type.bits > 16 or length < 25 else 1)


@at_real_sizes(recipe, *REDUCTIONS, rows=_LARGE)
@at_real_sizes(recipe, "ReduceSum", "ReduceProd", rows=_LARGE, types=(), also=("float64", "int32", "int64"))
@at_real_sizes(recipe, *EXTREMES, rows=_LARGE, types=(), also=("float16", "int32", "int64", "int8", "uint8"))
@at_real_sizes(recipe, "ReduceSum", "ReduceL1", rows={"first": _LARGE["first"]}, types=("float16",))
@at_real_sizes(recipe, *SUMS, "ReduceL2", rows=_SHORT_LINES, types=(), also=("float16",))
def large_reduction(s: Subject, lines: Lines) -> Case:
    """A reduction of a real size takes in every block of every line."""
    shape, along = lines
    listed = None if len(along) == len(shape) else list(along)
    return Case(_terms(s, lines), axes=listed, keepdims=len(shape) % 2)


# The shape, the axis, `exclusive` and `reverse`. Totals do not repeat, so few lines are long.
_RUNNING = {
    "long_rows": ((2, 1031), 1, 0, 0),
    "many_rows": ((4099, 19), 1, 1, 0),
    "many_columns": ((19, 4099), 0, 0, 1),
    "middle": ((2, 67, 259), 1, 1, 1),
    "vast": ((VAST,), 0, 0, 0),
    "vast_backward": ((VAST,), 0, 1, 1),
}


@at_real_sizes(recipe, "CumSum", rows=_RUNNING, also=("float64", "int32", "int64"))
@at_real_sizes(recipe, "CumProd", rows=_RUNNING)
def large_running(s: Subject, row: tuple[Extents, int, int, int]) -> Case:
    """A running total of a real size is carried from each block to the next. Whole numbers keep it exact."""
    shape, axis, exclusive, reverse = row
    if s.op == "CumProd":
        x = _factors(s, (shape, (axis,)))
    elif shape == (VAST,):  # steps that cancel, between ends that lift every total clear of zero
        steps = s.integers(19, 1, 9)
        x = np.resize(np.concatenate([steps, -steps]), VAST)
        x[[0, -1]] = 1000
    else:
        x = s.whole(shape, 9)
    return Case(x, axis, exclusive=exclusive, reverse=reverse)


@at_real_sizes(recipe, "LogCumSumExp", rows={"long_rows": ((1, 1031), (1,)), **_SHORT_LINES})
def large_prefixes(s: Subject, lines: Lines) -> Case:
    """A prefix of a real size is carried from each block to the next."""
    return Case(peaked(s, lines, -2, 2, 6), axis=lines[1][0])


@in_later_runs(recipe, *REDUCTIONS)
def reduction_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = _floats(s, turn.shape)
    cases = {"shapes": Case(x, axes=[0, -1], keepdims=0)}
    if s.has("noop_with_empty_axes"):
        cases["axes"] = Case(x, axes=turn.pick([1], [2], [0, 1], [-3], [0, 2]))
    else:
        cases["all"] = Case(x)
    return cases


@in_later_runs(recipe, *CUMULATIVE, "LogCumSumExp")
def running_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = s.numbers(turn.shape)
    if s.op == "LogCumSumExp":
        return {"shapes": Case(x, axis=-2)}
    axis = turn.pick(1, -1, 0)
    return {"axes": Case(x, axis), "constant": Case(Const(x), axis, exclusive=1, reverse=1)}


@in_pairs(
    recipe,
    *REDUCTIONS,
    since=13,
    axes="leading apart none",
    keepdims="kept dropped",
    ones="thin lone",
)
def reduction_pairs(s: Subject, choice: Choice) -> Case:
    """The axes, `keepdims` and extents of 1 combine freely."""
    listed = {"leading": [1, 0], "apart": [-1, 0], "none": None}[choice["axes"]]
    x = _floats(s, with_ones(choice["ones"], listed or [1]))
    return Case(x, axes=listed, keepdims=int(choice["keepdims"] == "kept"))


@in_pairs(
    recipe,
    *CUMULATIVE,
    axis="first middle last",
    exclusive="inclusive exclusive",
    reverse="forward reverse",
    ones="thin lone full",
)
def running_pairs(s: Subject, choice: Choice) -> Case:
    """The axis, `exclusive`, `reverse` and extents of 1 combine freely."""
    axis = AXIS_OF[choice["axis"]]
    flags = {name: int(choice[name] == name) for name in ("exclusive", "reverse")}
    return Case(s.numbers(with_ones(choice["ones"], [axis])), axis, **flags)


@recipe("ReduceL1", "ReduceLogSumExp", "ReduceSumSquare", since=18, until=18, tag="fuzzed")
def empty_last_axis(s: Subject) -> Case:
    """An empty last axis is reduced like any other."""
    return Case(s.numbers((2, 0)), axes=[-1])
