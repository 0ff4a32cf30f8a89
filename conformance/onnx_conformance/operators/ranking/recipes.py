"""ArgMax, ArgMin, Hardmax and TopK."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.tabled import (
    ALONG_ONE_AXIS,
    AXIS_OF,
    VAST,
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

recipe = RecipeBook(tag="ranking")

ARGS = ("ArgMax", "ArgMin")
TIES = [[2, 7, 7, 1, 7, 1], [3, 3, 3, 3, 3, 3], [1, 1, 9, 4, 9, 5]]


def _distinct(s: Subject, shape: Sequence[int]) -> Array:
    """Values of either sign, no two of them equal."""
    size = prod(shape)
    return s.tensor(s.shuffled([(n - size // 2) * 0.37 for n in range(size)])).reshape(shape)


def _close_rows(s: Subject) -> Array:
    """Rows that span the type, and rows whose elements are neighbours in it."""
    if s.type.is_float:
        step = 2 * s.type.unit_roundoff
        near = [1.5 + n * step for n in range(5)]
        rows = [near, [-value for value in near], [s.type.min, -0.3, 0, 0.3, s.type.max]]
    else:
        low, top = s.type.min, s.type.max
        middle = (low + top + 1) // 2
        rows = [[top - n for n in range(5)], [low + n for n in range(5)], [low, middle - 1, middle, 3, top]]
    # No extreme is the first or the last, where a tie would put it.
    return s.tensor([[row[n] for n in (2, 4, 1, 0, 3)] for row in rows])


def _k(s: Subject, k: int) -> dict[str, object]:
    return {"k": k} if s.version == 1 else {"K": [k]}


def _ranked(s: Subject, x: Array, **attributes: int | None) -> Case:
    """The operator along the rows of a matrix."""
    if s.op == "TopK":
        return Case(x, **_k(s, min(3, x.shape[1])), **attributes)
    return Case(x, axis=1, **attributes)


@recipe(*ARGS, "Hardmax", "TopK", types=EVERY)
def values(s: Subject) -> Case:
    """Values at the ends of the type, and values one step apart, are put in order."""
    return _ranked(s, _close_rows(s))


@recipe(*ARGS)
def axis(s: Subject) -> Iterator[Case]:
    x = _distinct(s, (2, 3, 4))
    yield Case(x).named("default", "By default, axis 0 is searched and kept.")
    yield Case(x, keepdims=0).named("default_dropped", "With `keepdims` = 0, the searched axis goes.")
    yield Case(x, axis=1, keepdims=0).named("middle", "An inner axis is searched.")
    yield Case(x, axis=2, keepdims=1).named("last", "The last axis is searched and kept.")
    if s.version >= 11:
        yield Case(x, axis=-1, keepdims=0).named("minus_one", "Axis -1 is the last.")
        yield Case(x, axis=-2).named("negative", "A negative axis counts from the back.")
    yield Case(x[0, 0], keepdims=0).named("to_scalar", "A vector gives a scalar.").tagged("shape")
    yield Case(x[:, :1], axis=1).named("length_one", "On an axis of length one, the index is 0.")


@recipe(*ARGS, since=12)
def empty(s: Subject) -> Case:
    """An axis of length zero that is not searched leaves the result empty."""
    return Case(s.numbers((0, 3)), axis=1)


@recipe(*ARGS, "Hardmax", "TopK")
def long(s: Subject) -> Case:
    """The extreme may be the last of 67 elements, in a row of either sign."""
    x = np.abs(_distinct(s, (LONG,)) + s.tensor(0.1))
    x[-1] = 0.01 if s.op == "ArgMin" else 20
    return _ranked(s, np.stack([x + s.tensor(1), x - s.tensor(30)]))


@recipe(*ARGS, "Hardmax", "TopK")
def infinities(s: Subject) -> Case:
    """An infinity lies beyond the largest finite value."""
    top = s.type.max
    return _ranked(s, s.tensor([[top, -top, INF, -INF, 0], [-top, -INF, 1, top, INF]]))


@recipe(*ARGS, "Hardmax", "TopK")
def nan(s: Subject) -> Case:
    """The text does not say where NaN stands in the order; here it is found first."""
    return _ranked(s, s.tensor([[1, NAN, 3, 2]])).may_ask("nan-in-ordering")


@recipe(*ARGS, types=["float32", "int64"])
def ties(s: Subject) -> Iterator[Case]:
    """Of equal extremes, the first is taken unless `select_last_index` is set."""
    x = s.tensor(TIES)
    if s.version < 12:
        if s.type.is_float:
            purpose = "The text does not say which of equal extremes is taken; here it is the first."
            yield Case(x, axis=1).named("", purpose).may_ask("arg-extreme-ties")
        return
    yield Case(x, axis=1).named("first")
    yield Case(x, axis=1, select_last_index=1).named("last")
    yield Case(x.T.copy(), select_last_index=0, keepdims=0).named("first_in_columns")
    yield Case(x.T.copy(), select_last_index=1, keepdims=0).named("last_in_columns")
    yield Case(s.integers((2, LONG), 0, 3), axis=1).named("first_of_many")
    yield Case(s.integers((2, LONG), 0, 3), axis=1, select_last_index=1).named("last_of_many")
    low, top = (-INF, INF) if s.type.is_float else (s.type.min, s.type.max)
    ends = s.tensor([[1, low, top, low, top], [low] * 5, [top] * 5])
    yield Case(ends, axis=1).named("first_at_the_ends")
    yield Case(ends, axis=1, select_last_index=1).named("last_at_the_ends")


@recipe("Hardmax", name="axis")
def hardmax_axis(s: Subject) -> Iterator[Case]:
    """Before version 13, all axes from `axis` on are searched together; from then on, that axis alone."""
    x = _distinct(s, (2, 3, 4))
    axes = {"default": None, "first": 0, "middle": 1, "last": 2}
    for name, number in (axes | ({"minus_one": -1, "negative": -2} if s.version >= 11 else {})).items():
        yield Case(x, axis=number).named(name)
    yield Case(x[0, 0], axis=0).named("vector", "A vector has one maximum.")
    yield Case(s.numbers((0, 3))).named("empty", "An empty tensor keeps its shape.")


@recipe("Hardmax", name="ties")
def hardmax_ties(s: Subject) -> Case:
    """Of equal maxima, only the first is marked."""
    return Case(s.tensor([*TIES, [-INF] * 6]))


@recipe("TopK")
def top(s: Subject) -> Iterator[Case]:
    x = _distinct(s, (3, 4, 3))
    yield Case(x, **_k(s, 2)).named("default_axis", "The last axis is the default.").also_dynamic()
    yield Case(x, **_k(s, 2), axis=0).named("first_axis", "The first axis is sorted.")
    yield Case(x, **_k(s, 4), axis=1).named("all", "With k the length of the axis, the whole is sorted.")
    yield Case(x, **_k(s, 1), axis=1).named("one", "With k = 1, the axis is kept.")
    yield Case(_distinct(s, (LONG,)), **_k(s, 40)).named("many", "Most of a long vector is sorted.")
    yield Case(s.numbers((0, 3)), **_k(s, 2)).named("empty", "No rows give no rows.")
    if s.version < 11:
        return
    yield Case(x, K=[2], axis=-2).named("negative_axis", "A negative axis counts from the back.")
    purpose = "With `largest` = 0, the least come first."
    yield Case(x, K=[3], axis=1, largest=0, sorted=1).named("least", purpose).also_dynamic()
    purpose = "With `sorted` = 0, values and indices may come in any common order."
    yield Case(_distinct(s, (2, 9)), K=[4], sorted=0).named("unsorted", purpose)
    yield Case(x, K=[3], axis=1, largest=0, sorted=0).named("least_unsorted", purpose)


@recipe("TopK", types=["int64", "uint64", "uint8", "int32"], since=11)
def least(s: Subject) -> Case:
    """The least integers are found, though they cannot all be negated."""
    return _ranked(s, _close_rows(s), largest=0)


@recipe("TopK", types=["float32", "int64"], name="ties")
def top_ties(s: Subject) -> Iterator[Case]:
    """Of equal values, that with the lower index comes first, and is the one that makes the cut."""
    for name, largest in {"largest": None, "least": 0}.items():
        yield Case(s.tensor(TIES), **_k(s, 4), largest=largest).named(name)
        yield Case(s.tensor(TIES), **_k(s, 1), largest=largest).named(f"{name}_one")
        yield Case(s.integers(LONG, 0, 3), **_k(s, 25), largest=largest).named(f"{name}_of_many")


@recipe("TopK")
def signed_zero(s: Subject) -> Case:
    """A zero among the values keeps its sign."""
    return Case(s.tensor([[-1, -0.0, 2], [0.0, -3, 1]]), **_k(s, 2)).zeros_signed()


def _with_extremes(s: Subject, lines: Lines, count: int, *, largest: bool) -> Array:
    """Each line has its extreme at `count` places, and many ties among its other elements."""
    low = 60 if s.type.kind == "uint" else -40
    x = peaked(s, lines, low, low + 20, 0)
    for shift in range(count):
        x[marks(*lines, shift)] = low + (30 if largest else -30)
    return x


_SEARCHES = {
    **{name: (lines, 1, 0) for name, lines in ALONG_ONE_AXIS.items()},
    **{
        f"{name}_{end}_of_ties": (ALONG_ONE_AXIS[name], 2, last)
        for name in ("long_rows", "middle")
        for last, end in enumerate(("first", "last"))
    },
}


@at_real_sizes(recipe, *ARGS, rows=_SEARCHES, also=("float16", "int32", "int8", "uint8"))
def large_search(s: Subject, row: tuple[Lines, int, int]) -> Case:
    """The extreme is found in any block of a long line, and a tie between blocks goes by the rule."""
    lines, count, last = row
    x = _with_extremes(s, lines, count, largest=s.op == "ArgMax")
    return Case(x, axis=lines[1][0], keepdims=count - 1, select_last_index=last)


@at_real_sizes(recipe, "Hardmax", rows={n: ALONG_ONE_AXIS[n] for n in ("long_rows", "many_rows", "middle")})
def large_hardmax(s: Subject, lines: Lines) -> Case:
    """Of equal maxima in two blocks of a line of a real size, only the first is marked."""
    return Case(_with_extremes(s, lines, 2, largest=True), axis=lines[1][0])


# The lines, k, `largest` and `sorted`. Kernels scan for one element, keep a heap for few, and sort for many.
_TOPS: dict[str, tuple[Lines, int, int, int]] = {
    "one": (((7, 4099), (1,)), 1, 1, 1),
    "least_one": (((3, 131, 259), (1,)), 1, 0, 1),
    "few": (((7, 4099), (1,)), 5, 1, 1),
    "least_few": (((1031, 67), (0,)), 19, 0, 1),
    "many_rows": (((4099, 19), (1,)), 3, 1, 1),
    "many": (((2, 4099), (1,)), 259, 1, 1),
    "least_most": (((1, 1031), (1,)), 771, 0, 1),
    "all": (((1, 1031), (1,)), 1031, 1, 1),
    "blocks": (((2, 32, 16, 16), (1,)), 16, 1, 1),
    "vast": (((2, VAST), (1,)), 67, 1, 1),
    "few_unsorted": (((7, 4099), (1,)), 19, 1, 0),
    "many_unsorted": (((2, 259, 3), (1,)), 131, 0, 0),
}


@at_real_sizes(recipe, "TopK", rows=_TOPS, also=("float16", "float64", "int32", "int64", "uint8"))
def large_top(s: Subject, row: tuple[Lines, int, int, int]) -> Case:
    """The first k of a long line come from any block, and equal ones in the order of their indices."""
    lines, k, largest, in_order = row
    x = _with_extremes(s, lines, min(k, 3), largest=bool(largest))
    return Case(x, K=[k], axis=lines[1][0], largest=largest, sorted=in_order)


@at_real_sizes(recipe, "TopK", rows={"distinct_few": (1031, 35), "distinct_most": (1031, 521)})
def large_distinct(s: Subject, row: tuple[int, int]) -> Case:
    """A long line without ties is put in order."""
    return Case(_distinct(s, row[:1]), **_k(s, row[1]))


@in_later_runs(recipe, *ARGS, "Hardmax", "TopK")
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = _distinct(s, turn.shape) + s.tensor(turn.pick(0, 50, -50))  # an extreme that is kept shows
    if s.op != "TopK":
        return {"last": Case(x, axis=-1), "middle": Case(x, axis=1)}
    k = [turn.pick(2, 4, 1, 5, 1)]
    return {
        "shapes": Case(x, K=[2], axis=1),
        "k": Case(x, K=k),
        "constant": Case(Const(x), K=[min(k[0], 4)], largest=0),
    }


@in_pairs(
    recipe,
    *ARGS,
    axis="first middle last",
    keepdims="kept dropped",
    tie="earliest latest",
    ones="thin lone full",
)
def search_pairs(s: Subject, choice: Choice) -> Case:
    """The axis, `keepdims`, the rule for ties and extents of 1 combine freely."""
    along = AXIS_OF[choice["axis"]]
    x = s.integers(with_ones(choice["ones"], [along], (5, 5, 6)), 1, 2)
    kept, last = choice["keepdims"] == "kept", choice["tie"] == "latest"
    return Case(x, axis=along, keepdims=int(kept), select_last_index=int(last))


@in_pairs(
    recipe,
    "TopK",
    axis="first middle last",
    k="one some all",
    largest="largest least",
    order="sorted unsorted",
    ones="lone full",
)
def top_pairs(s: Subject, choice: Choice) -> Case:
    """The axis, k, `largest`, `sorted` and extents of 1 combine freely, among ties."""
    along = AXIS_OF[choice["axis"]]
    x = s.integers(with_ones(choice["ones"], [along]), -1, 1)
    k = {"one": 1, "some": 2, "all": x.shape[along]}[choice["k"]]
    largest, in_order = choice["largest"] == "largest", choice["order"] == "sorted"
    return Case(x, K=[k], axis=along, largest=int(largest), sorted=int(in_order))
