"""Operators that write updates into a copy of a tensor."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import FLOATS, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.movement import INDEX_TYPES, Draw, floats, moves_data
from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.tabled import (
    AXIS_OF,
    VAST,
    Extents,
    Turn,
    at_real_sizes,
    in_later_runs,
    in_pairs,
    moved,
    peaked,
    with_ones,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="scattering")

BY_ELEMENT = ("Scatter", "ScatterElements")
REDUCING = ("ScatterElements", "ScatterND")
_SINCE = {"add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
_RESULTS = {"add": "sum", "mul": "product", "max": "maximum", "min": "minimum", "mean": "mean"}
_PLACES = [3, 0, 3, 1, 3, 0]  # of five elements: one, two and three updates, and none


def _into_vector(
    s: Subject, data: Array, places: Sequence[int], updates: Array, reduction: str | None
) -> Case:
    """The same scatter into a vector, for either operator."""
    indices = s.tensor(places, "int64")
    return Case(
        data, indices.reshape(-1, 1) if s.op == "ScatterND" else indices, updates, reduction=reduction
    )


def _reductions(s: Subject) -> list[str]:
    return [name for name, first in _SINCE.items() if s.version >= first]


@moves_data(recipe, *BY_ELEMENT, "ScatterND")
def scatter(s: Subject, draw: Draw, n: int) -> Case:
    """By default each update replaces its target, and the other elements are copied."""
    return _into_vector(s, draw((n + 2,)), range(n, 0, -1), draw((n,)), None)


@recipe(*BY_ELEMENT, types=INDEX_TYPES, over="Tind", name="indices")
def element_indices(s: Subject) -> Iterator[Case]:
    def case(shape: Sequence[int], indices: Array, **attributes: object) -> Case:
        return Case(floats(s, *shape), indices, floats(s, *indices.shape), **attributes)

    square = s.tensor([[1, 0, 2], [0, 2, 1]])
    yield case((3, 3), square).named("default", "By default each index replaces its coordinate on axis 0.")
    for axis in (1, -1):
        name = f"axis_{axis}".replace("-", "minus_")
        yield case((2, 4), square, axis=axis).named(
            name, "Each index replaces its coordinate on the last axis."
        )
    middle = case((2, 3, 2), s.tensor([[[2, 0]], [[1, 2]]]), axis=-2)
    yield middle.named("middle_axis", "The coordinates on both sides of the axis are the update's own.")
    narrow = case((3, 3, 3), s.tensor([[[2], [0]], [[1], [2]]]), axis=1)
    yield narrow.named(
        "narrower", "The updates may cover only the front of the other axes, and do not broadcast."
    )
    constant = Case(Const(floats(s, 3, 3)), Const(square), floats(s, 2, 3))
    yield constant.named("constant", "The data and the indices may be initializers.")
    yield case((2, 3), s.integers((0, 3), 0, 0)).named("none", "With no updates the data is copied.")
    if s.version >= 11:
        negative = case((2, 4), s.tensor([[-1, 0], [-4, -2]]), axis=1)
        yield negative.named("negative", "A negative index counts from the end of its own row.")
    for reduction in _reductions(s):
        combined = case((2, 3), s.tensor([[2, -1, 0, 2], [1, 0, -2, -3]]), axis=1, reduction=reduction)
        yield combined.named(
            reduction, "Indices of either sign that address one element are reduced together."
        )


@recipe("Scatter", "ScatterElements", name="square", tag="lookalikes")
def scatter_square(s: Subject) -> Case:
    """An axis of -1 scatters within the rows of a square matrix."""
    return Case(s.data((3, 3)), s.tensor([[1, 2], [2, 0]], "int64"), s.data((2, 2)), axis=-1)


@recipe("ScatterND", types=INDEX_TYPES, over="Tind", since=29, name="tuples")
@recipe("ScatterND", types=["int64"], until=18, name="tuples")
def scatter_tuples(s: Subject) -> Iterator[Case]:
    def case(tuples: Array, **attributes: object) -> Case:
        x = floats(s, 2, 3, 2)
        return Case(x, tuples, floats(s, *tuples.shape[:-1], *x.shape[tuples.shape[-1] :]), **attributes)

    yield case(s.tensor([[1, 2, 0], [0, 1, 1]])).named("elements", "A full tuple addresses one element.")
    yield case(s.tensor([[1]])).named("slice", "A shorter tuple addresses a slice.")
    grid = s.tensor([[[1, 2], [0, 0]], [[0, 2], [1, 1]]])
    yield case(grid).named("grid", "The leading axes of the indices are those of the updates.")
    yield case(s.tensor([1, 0, 1])).named("rank_0", "A single full tuple takes a scalar update.")
    negative = s.tensor([[-1, -1, -1], [-2, 1, -2], [0, -3, 1]])
    yield case(negative).named("negative", "Each negative index counts from the end of its own axis.")
    constant = Case(Const(floats(s, 3, 2)), Const(s.tensor([[2], [0]])), floats(s, 2, 2))
    yield constant.named("constant", "The data and the indices may be initializers.")
    yield case(s.integers((0, 2), 0, 0)).named("none", "With no updates the data is copied.")
    if s.version >= 29:
        yield case(s.integers((1, 0), 0, 0)).named("whole", "An empty tuple addresses the whole tensor.")
        summed = case(s.integers((2, 0), 0, 0), reduction="add")
        yield summed.named("whole_add", "Several empty tuples are reduced over the whole tensor.")
    for reduction in _reductions(s):
        combined = case(s.tensor([[1, 2], [0, 1], [-1, -1]]), reduction=reduction)
        yield combined.named(reduction, "Tuples of either sign that address one slice are reduced together.")


@recipe(*BY_ELEMENT, "ScatterND", until=13)
def duplicates(s: Subject) -> Case:
    """Of several updates to one element, the last remains."""
    return _into_vector(s, s.data(3), [1, 1], s.data(2), None).asks("scatter-duplicates")


def _operands(s: Subject, reduction: str, count: int) -> Array:
    """Operands that use the width of the type, of which four still have a result that it holds."""
    if reduction in ("max", "min"):
        return s.data(count)
    if s.type.is_float:
        return s.numbers(count)
    if reduction == "mul":
        top = math.isqrt(math.isqrt(s.type.max))
        signs = [-1 if s.type.min and i % 3 == 0 else 1 for i in range(count)]
        return s.integers(count, max(top // 2, 2), top) * s.tensor(signs)
    return s.integers(count, -(s.type.max // 4), s.type.max // 4)


@recipe(*REDUCING, types=[*FLOATS, "int64", "int32", "int8", "uint64"], since=16)
def reduction(s: Subject) -> Iterator[Case]:
    for name in _reductions(s):
        case = _into_vector(s, _operands(s, name, 5), _PLACES, _operands(s, name, 6), name)
        yield case.named(name, f"An element becomes the {_RESULTS[name]} of itself and all of its updates.")


@recipe(*REDUCING, since=16, name="reduction")
def reduction_edges(s: Subject) -> Iterator[Case]:
    yield _into_vector(s, s.data(3), [2, 0], s.data(2), "none").named("none", "`none` replaces the target.")
    many = _into_vector(s, s.integers(2, 1, 9), [1] * LONG, s.integers(LONG, 2**12, 2**14), "add")
    yield many.named("add_many", "No update is lost when many address one element.")
    data, updates = s.tensor([NAN, 1, INF, INF, 2]), s.tensor([1, NAN, 2, -INF, -INF])
    for name in _reductions(s):
        if name in ("max", "min"):
            side = -1 if name == "max" else 1
            old, new = (s.tensor([side * v for v in values]) for values in ([1, 5, INF], [3, 2, 4, 7]))
            case = _into_vector(s, old, [0, 1, 1, 2], new, name)
            yield case.named(
                f"{name}_one_sign", "The element itself is among the candidates, and zero is not."
            )
        else:
            case = _into_vector(s, data, range(5), updates, name).checks("ieee.nan")
            yield case.named(f"{name}_non_finite", "NaN and the infinities follow IEEE 754.")
    if s.version >= 18:
        case = _into_vector(s, data[:2], [0, 1], updates[:2], "max").asks("nan-in-ordering")
        yield case.named("max_nan", "NaN is the maximum of any group that holds it.")


@recipe(*REDUCING, types=["int32", "int64", "uint8"], since=29)
def mean_rounds_down(s: Subject) -> Case:
    """An integer mean is rounded once, toward negative infinity."""
    sign = -1 if s.type.min else 1
    updates = s.tensor([2, 2 * sign, 1, 0, 0, 5 * sign])
    return _into_vector(s, s.tensor([5, 5 * sign, 1, 0, 7]), [0, 1, 2, 2, 3, 3], updates, "mean")


@recipe(*REDUCING, types=["complex64"], since=16, name="reduction")
def complex_reduction(s: Subject) -> Iterator[Case]:
    """Complex elements are added and multiplied as complex numbers."""
    for name in ("add", "mul"):
        yield _into_vector(s, s.tensor([1 + 2j, 3 - 1j]), [1, 1], s.tensor([2 + 1j, -1 + 4j]), name).named(
            name
        )


@recipe(*REDUCING, types=["bool"], since=16, name="reduction")
def boolean_reduction(s: Subject) -> Iterator[Case]:
    operands = s.tensor([0, 0, 1, 1]), range(4), s.tensor([0, 1, 0, 1])
    yield _into_vector(s, *operands, "mul").named("mul", "A product of truth values is true when all are.")
    summed = _into_vector(s, *operands, "add").asks("scatter-boolean-sum")
    yield summed.named("add", "A sum of truth values is true when any is.")


@moves_data(recipe, "TensorScatter")
def tensor_scatter(s: Subject, draw: Draw, n: int) -> Case:
    """By default each sample's update is written along the last axis but one, from its own index."""
    return Case(draw((2, n, 1)), draw((2, n - 1, 1)), s.tensor([1, 0], "int64"))


@recipe("TensorScatter")
def write(s: Subject) -> Iterator[Case]:
    def case(
        cache: Sequence[int], update: Sequence[int], starts: list[int] | None, **attributes: object
    ) -> Case:
        indices = None if starts is None else s.tensor(starts, "int64")
        return Case(s.data(cache), s.data(update), indices, **attributes)

    cache, update = (2, 4, 2), (2, 2, 2)
    yield case(cache, update, None).named(
        "from_front", "Without indices, each update is written from index 0."
    )
    yield case((2, 2, 3, 2), (2, 2, 1, 2), [2, 1]).named("heads", "All heads of a sample share its index.")
    yield case(cache, update, [2, 1], mode="linear").named("linear", "An update may end at the cache's end.")
    yield case(cache, update, [3, 1], mode="circular").named(
        "circular", "An update wraps round the cache's end."
    )
    beyond = case(cache, update, [9, 2**32 + 3], mode="circular")
    yield beyond.named("circular_beyond", "An index beyond the cache is taken modulo its length.")
    wide = case((3, 3, 2, 1), (3, 3, 1, 1), [1, 2, 3], mode="circular")
    yield wide.named("circular_many_heads", "Only the sequence coordinate wraps, not those before it.")
    yield case((2, 3, 2, 2), (2, 1, 2, 2), [2, 0], axis=1).named(
        "axis_1", "The sequence may follow the batch."
    )
    last = case((2, 2, 3), (2, 2, 2), [2, 0], axis=-1, mode="circular")
    yield last.named("axis_minus_1", "The sequence may be the last axis.")
    yield case(cache, cache, [0, 0]).named("whole", "An update as long as the cache replaces it.")
    yield case(cache, (2, 0, 2), [1, 3]).named("nothing", "An empty update leaves the cache unchanged.")


@recipe("TensorScatter", tag="lookalikes")
def whole_cache(s: Subject) -> Iterator[Case]:
    """A circular update as long as the cache is rotated along the sequence axis alone."""
    for axis, name in ((None, "default_axis"), (1, "axis_1")):
        cache, update = s.data((1, 3, 3, 3)), s.data((1, 3, 3, 3))
        yield Case(cache, update, s.tensor([1], "int64"), axis=axis, mode="circular").named(name)


def _permuted(shape: Extents, axis: int, extent: int) -> Array:
    """Indices that differ along the axis: every second place, from the end backward."""
    line = np.arange(extent - 1, -1, -2, dtype=np.int64)[: shape[axis]]
    return np.broadcast_to(line.reshape(-1, *[1] * (len(shape) - axis - 1)), shape).copy()


# The shapes of the data and the updates, and the axis. ScatterND has only those of axis 0.
Writes = tuple[Extents, Extents, int]
_ROWS: dict[str, Writes] = {
    "many_rows": ((1031, 67), (259, 67), 0),
    "long_rows": ((19, 4099), (9, 4099), 0),
    "vast": ((VAST,), (131,), 0),
}
_ELEMENTS: dict[str, Writes] = {
    "columns": ((1031, 67), (1031, 33), 1),
    "part": ((3, 131, 259), (2, 35, 131), 1),
}


def _scatter(
    s: Subject, data: object, indices: Array, updates: Array, axis: int, reduction: str | None
) -> Case:
    """`indices` has the shape of the updates. For ScatterND it varies along axis 0 alone."""
    if s.op == "ScatterND":
        return Case(data, indices.reshape(len(indices), -1)[:, :1].copy(), updates, reduction=reduction)
    return Case(data, indices, updates, axis=axis, reduction=reduction)


@at_real_sizes(recipe, "ScatterElements", rows=_ROWS | _ELEMENTS, also=("uint8", "int64"))
@at_real_sizes(recipe, "ScatterND", rows=_ROWS, also=("uint8", "float16"))
def large(s: Subject, row: Writes) -> Case:
    """Each of many updates reaches its place in a tensor of a real size, and the rest is copied."""
    shape, written, axis = row
    return _scatter(s, moved(s, shape), _permuted(written, axis, shape[axis]), moved(s, written), axis, None)


# The reduction, the number of targets, and the shape of the updates.
Crowd = tuple[str, int, Extents]
_SUMS: dict[str, Crowd] = {
    "add_to_one": ("add", 1, (VAST,)),
    "add_to_few": ("add", 5, (VAST, 4)),
    "add_rows": ("add", 2, (4099, 67)),
    "add_long_rows": ("add", 1, (259, 1031)),
    "add_to_many": ("add", 131, (VAST,)),
    "mul_rows": ("mul", 3, (259, 131)),
}
_MEANS: dict[str, Crowd] = {"mean_rows": ("mean", 5, (1031, 19))}
_EXTREMES: dict[str, Crowd] = {"max_to_few": ("max", 5, (VAST,)), "min_rows": ("min", 2, (4099, 19))}


@at_real_sizes(recipe, *REDUCING, rows=_SUMS, also=("int32", "int64"))
@at_real_sizes(recipe, *REDUCING, rows=_EXTREMES, since=18)
@at_real_sizes(recipe, *REDUCING, rows=_MEANS, since=29)
def large_crowd(s: Subject, row: Crowd) -> Case:
    """Of very many updates to one place none is lost, however the work is shared among threads."""
    reduction, targets, shape = row
    order = np.arange(shape[0], dtype=np.int64) % targets
    indices = np.broadcast_to(order.reshape(-1, *[1] * (len(shape) - 1)), shape).copy()
    if reduction == "mul":
        updates = peaked(s, (shape, (0,)), -1, -1, 4)
    else:
        updates = peaked(s, (shape, (0,)), 1, 5, {"max": 9, "min": -9}.get(reduction, 0))
    return _scatter(s, s.whole((targets + 1, *shape[1:]), 3), indices, updates, 0, reduction)


_RACES: dict[str, Crowd] = {
    "add_to_one_again": ("add", 1, (4 * VAST,)),
    "add_to_two_again": ("add", 2, (VAST, 4)),
    "add_rows_again": ("add", 1, (4099, 67)),
}


@recipe("ScatterND", since=16, until=16, name="large")
def large_race(s: Subject) -> Iterator[Case]:
    """No update to a shared place is lost in any of many runs. A race between threads shows only in some."""
    for name, row in _RACES.items():
        case = large_crowd(s, row)
        yield case.runs_on(*[case] * 19).named(name).large()


_CACHES = {"step": ((2, 2, 1031, 64), 1, "linear"), "wrapping": ((3, 1, 259, 67), 131, "circular")}


@at_real_sizes(recipe, "TensorScatter", rows=_CACHES, also=("float16",))
def large_cache(s: Subject, row: tuple[Extents, int, str]) -> Case:
    """An update reaches its place far into a cache of a real size, and the rest is copied."""
    (batch, heads, room, width), length, mode = row
    cache, update = (moved(s, (batch, heads, n, width)) for n in (room, length))
    return Case(cache, update, s.tensor([room - 1 - 67 * n for n in range(batch)], "int64"), mode=mode)


@in_later_runs(recipe, *REDUCING)
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    def case(shape: Extents, reduction: str | None, *, constant: bool) -> Case:
        data, written = s.numbers(shape), (min(shape[0], turn.pick(2, 1)), shape[1])
        order = s.tensor(s.shuffled(range(shape[0]))[: written[0]], "int64")
        indices = np.repeat(order[:, None], shape[1], 1)
        return _scatter(s, Const(data) if constant else data, indices, s.numbers(written), 0, reduction)

    return {
        "fed": case(turn.shape[1:], None, constant=False),
        "constant": case((5, 3), None, constant=True),
        "constant_add": case((5, 3), "add", constant=True),
    }


@in_later_runs(recipe, "TensorScatter")
def cache_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    batch, room, width = turn.shape
    starts = s.integers(batch, 0, room - 1, "int64")
    update, start = s.data((2, turn.pick(1, 2), 3)), s.tensor([turn.number, 4 - turn.number], "int64")
    return {
        "fed": Case(s.data(turn.shape), s.data((batch, 1, width)), starts),
        "constant": Case(Const(s.data((2, 5, 3))), update, start, mode="circular"),
    }


@in_pairs(
    recipe,
    "ScatterElements",
    since=18,
    reduction="add mul max min",
    axis="first middle last",
    ones="thin lone full",
)
def element_pairs(s: Subject, choice: Choice) -> Case:
    """The reduction, the axis and extents of 1 combine freely, with indices that repeat in either sign."""
    axis = AXIS_OF[choice["axis"]]
    shape = with_ones(choice["ones"], [axis], (3, 3, 3))
    written = [4 if n == axis % 3 else min(extent, 2) for n, extent in enumerate(shape)]
    indices = s.integers(written, -shape[axis], shape[axis] - 1, "int64")
    return _scatter(s, s.numbers(shape), indices, s.numbers(written), axis, choice["reduction"])


@in_pairs(
    recipe,
    "ScatterND",
    since=18,
    reduction="add mul max min",
    tuples="1 3",
    indices="flat nested",
    ones="thin full",
)
def tuple_pairs(s: Subject, choice: Choice) -> Case:
    """The reduction, the length of a tuple, the rank of the indices and extents of 1 combine freely."""
    shape, length = with_ones(choice["ones"], [1, 2], (2, 2, 3)), int(choice["tuples"])
    places = np.stack([s.integers(3, -extent, extent - 1, "int64") for extent in shape[:length]], -1)
    indices = places[[0, 1, 0, 2] if choice["indices"] == "flat" else [[0, 1], [0, 2]],]
    updates = s.numbers(indices.shape[:-1] + shape[length:])
    return Case(s.numbers(shape), indices, updates, reduction=choice["reduction"])


@in_pairs(
    recipe,
    "TensorScatter",
    mode="linear circular",
    axis="second third",
    start="zero given",
    length="step whole",
    batch="single batch",
)
def cache_pairs(s: Subject, choice: Choice) -> Case:
    """The mode, the axis, the write indices and extents of 1 combine freely."""
    batch, axis = 1 if choice["batch"] == "single" else 2, 1 if choice["axis"] == "second" else -2
    length = 1 if choice["length"] == "step" else 3
    shape = (batch, length, 3, 2) if axis == 1 else (batch, 3, length, 2)
    latest = 3 - length if choice["mode"] == "linear" else 5
    starts = s.tensor([latest, latest // 2][:batch], "int64") if choice["start"] == "given" else None
    return Case(s.data((batch, 3, 3, 2)), s.data(shape), starts, axis=axis, mode=choice["mode"])
