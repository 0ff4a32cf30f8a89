"""Operators that select elements by index or by value."""

import math
from collections.abc import Iterator

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Setting, Subject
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
    with_ones,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="indexing")


def _backward(s: Subject, n: int) -> Array:
    """Every index of an axis of n, from the last to the first."""
    return s.tensor(range(n - 1, -1, -1), "int64")


@moves_data(recipe, "Gather")
def gather(s: Subject, draw: Draw, n: int) -> Case:
    """By default each index selects a slice of axis 0."""
    return Case(draw((n, 2)), _backward(s, n))


@recipe("Gather", types=INDEX_TYPES, over="Tind", name="indices")
def gather_indices(s: Subject) -> Iterator[Case]:
    x, matrix = floats(s, 3, 4, 2), s.tensor([[1, 0, 1], [0, 0, 1]])
    yield Case(x, matrix).named("matrix", "The axes of the indices take the place of axis 0.")
    for axis in (1, 2, -1, -3):
        name = f"axis_{axis}".replace("-", "minus_")
        yield Case(x, matrix, axis=axis).named(
            name, f"The axes of the indices take the place of axis {axis}."
        )
    yield Case(x, s.tensor(3), axis=1).named("scalar", "A scalar index removes the axis.")
    yield Case(x, Const(s.tensor([3])), axis=1).named("one", "A vector of one index keeps the axis.")
    yield Case(floats(s, 4), Const(s.tensor(2))).named(
        "rank_0", "A scalar index into a vector gives a scalar."
    )
    yield Case(Const(floats(s, 4, 3)), s.tensor([[3, 0]])).named("table", "The data may be an initializer.")
    yield Case(x, s.integers((2, 0), 0, 0), axis=1).named("none", "No indices give an empty tensor.")
    yield Case(floats(s, 3, 0), s.tensor([2, 0])).named("empty_slices", "The slices may be empty.")
    if s.version >= 11:
        mixed = s.tensor([-1, 0, -4, 2, -2])
        yield Case(x, mixed, axis=1).named("negative", "A negative index counts from the end of the axis.")
        yield Case(x, Const(s.tensor(-1))).named("negative_constant", "A constant index may be negative.")


@moves_data(recipe, "GatherElements")
def gather_elements(s: Subject, draw: Draw, n: int) -> Case:
    """By default each index replaces its own coordinate on axis 0."""
    return Case(draw((2, n)), s.tensor([[(row + i + 1) % 2 for i in range(n)] for row in range(2)], "int64"))


@recipe("GatherElements", types=INDEX_TYPES, over="Tind", name="indices")
def element_indices(s: Subject) -> Iterator[Case]:
    x = floats(s, 3, 3, 3)
    for axis in (0, 1, 2, -1, -2):
        name = f"axis_{axis}".replace("-", "minus_")
        case = Case(x, s.integers((3, 3, 3), 0, 2), axis=axis)
        yield case.named(name, f"Each index replaces its own coordinate on axis {axis}.")
    matrix = floats(s, 3, 4)
    negative = s.tensor([[-1, 0], [-4, -2], [3, -3]])
    yield Case(matrix, negative, axis=1).named(
        "negative", "A negative index counts from the end of its own row."
    )
    yield Case(matrix, Const(s.tensor([[-1, -3, 1, -2]]))).named(
        "negative_constant", "Constant indices may be negative."
    )
    yield Case(matrix, s.integers((5, 4), 0, 2)).named("longer", "The indices may outnumber the axis.")
    narrow = Case(x, s.integers((2, 2, 1), 0, 2), axis=1)
    yield narrow.named(
        "narrower", "The indices may cover only the front of the other axes, and do not broadcast."
    )
    yield Case(floats(s, 4), s.tensor([3, 3, 0])).named("rank_1", "An element may be selected twice.")
    yield Case(matrix, s.integers((0, 4), 0, 0)).named("none", "No indices give an empty tensor.")


@moves_data(recipe, "GatherND")
def gather_nd(s: Subject, draw: Draw, n: int) -> Case:
    """A tuple shorter than the rank selects a slice."""
    return Case(draw((n, 2)), _backward(s, n).reshape(n, 1))


@recipe("GatherND", types=INDEX_TYPES, over="Tind", since=29, name="tuples")
@recipe("GatherND", types=["int64"], until=13, name="tuples")
def gather_tuples(s: Subject) -> Iterator[Case]:
    x = floats(s, 2, 3, 4)
    yield Case(x, s.tensor([[1, 2, 3], [0, 1, 0]])).named("elements", "A full tuple selects one element.")
    grid = Case(x, s.tensor([[[1, 2]], [[0, 1]]]))
    yield grid.named(
        "grid", "The leading axes of the indices lead the output, and by default none is a batch."
    )
    yield Case(x, s.tensor([1, 0, 2])).named("rank_0", "A single full tuple gives a scalar.")
    negative = s.tensor([[-1, -1, -1], [-2, 1, -4], [0, -3, 2]])
    yield Case(x, negative).named("negative", "Each negative index counts from the end of its own axis.")
    yield Case(x, Const(s.tensor([[-1], [1]]))).named(
        "constant", "Constant tuples may select one slice twice."
    )
    yield Case(x, s.integers((0, 2), 0, 0)).named("none", "No tuples give an empty tensor.")
    batches = {
        "0": (0, [[1], [0]]),
        "1": (1, [[2], [0]]),
        "1_elements": (1, [[[2, 3], [0, 1]], [[1, 0], [2, 2]]]),
        "1_negative": (1, [[-1, -4], [-3, -2]]),
        "2": (2, [[[3], [0], [-2]], [[1], [-1], [2]]]),
    }
    for name, (count, tuples) in batches.items():
        case = Case(x, s.tensor(tuples), batch_dims=count)
        yield case.named(f"batch_dims_{name}", f"Each tuple indexes its own batch from axis {count} on.")


@recipe("GatherND", since=12, name="square", tag="lookalikes")
def gather_square(s: Subject) -> Case:
    """With `batch_dims`, indices that would fit the batch axis too address the axis after it."""
    return Case(s.data((2, 2, 2)), s.tensor([[1], [0]], "int64"), batch_dims=1)


def _flags(s: Subject, *flags: int) -> Array:
    return s.tensor(flags, "bool")


@moves_data(recipe, "Compress")
def compress(s: Subject, draw: Draw, n: int) -> Case:
    """The slices whose condition is true are kept, in order."""
    return Case(draw((2, n)), _flags(s, *(i % 3 != 1 for i in range(n))), axis=1)


@recipe("Compress")
def condition(s: Subject) -> Iterator[Case]:
    x = s.data((2, 3))
    yield Case(x, _flags(s, 0, 1, 0, 0, 1, 1)).named("flattened", "Without an axis the input is flattened.")
    yield Case(x, _flags(s, 1, 0, 0, 1)).named(
        "flattened_short", "Elements beyond the condition are dropped."
    )
    yield Case(x, _flags(s, 0, 1), axis=0).named("axis_0", "A single slice keeps its axis.")
    yield Case(x, _flags(s, 0, 1), axis=1).named("short", "Slices beyond the condition are dropped.")
    yield Case(x, _flags(s, 0, 0, 0), axis=1).named("all_false", "With nothing kept, the axis is empty.")
    yield Case(x, Const(_flags(s, 1, 1, 1)), axis=1).named(
        "all_true", "With everything kept, nothing changes."
    )
    yield Case(s.data((0, 2)), _flags(s, 1, 0), axis=1).named("empty", "The slices may be empty.")
    if s.version >= 11:
        middle = Case(s.data((2, 3, 2)), _flags(s, 1, 0, 1), axis=-2)
        yield middle.named("negative_axis", "A negative axis counts from the back.")


@recipe("Compress", since=11, name="square", tag="lookalikes")
def compress_square(s: Subject) -> Case:
    """An axis of -1 selects columns of a square matrix."""
    return Case(s.data((3, 3)), s.tensor([1, 0, 1], "bool"), axis=-1)


@recipe("NonZero", types=EVERY, name="values")
def non_zero(s: Subject) -> Case:
    """Column j holds the coordinates of the j-th element that is not zero, in row-major order."""
    if s.type.kind == "string":
        return Case(s.tensor([["ash", "0"], ["松", " "]]))
    # Values that would be zero in a narrower type, or by their real part alone.
    small = 1j if s.type.kind == "complex" else s.type.smallest_normal or 1 << max(s.type.bits - 2, 0)
    return Case(s.tensor([[0, small, 1], [-1 if s.type.kind in ("int", "float") else 1, 0, small]]))


@recipe("NonZero", types=["float32", "bool"], name="of")
def non_zero_shapes(s: Subject) -> Iterator[Case]:
    yield Case(s.tensor(1)).named("rank_0", "A scalar that is not zero gives shape [0, 1].")
    yield Case(s.tensor(0)).named("rank_0_zero", "A scalar zero gives shape [0, 0].")
    yield Case(s.integers(LONG, 0, 1)).named("rank_1", "A vector gives one row of indices.")
    yield Case(s.integers((2, 3, 1, 2), 0, 1)).named("rank_4", "There is one row for each axis.")
    yield Case(s.integers((2, 3), 0, 0)).named("zeros", "Zeros alone give rows with no entries.")
    yield Case(s.integers((2, 0, 3), 0, 0)).named("empty", "An empty tensor gives rows with no entries.")


@recipe("NonZero", types=["float32", "float16"])
def special(s: Subject) -> Iterator[Case]:
    yield Case(s.tensor([-0.0, 2, 0.0, -0.0])).named("minus_zero", "Minus zero is zero.")
    yield Case(s.tensor([NAN, 0, INF, -INF])).named("non_finite", "NaN and the infinities are not zero.")


@recipe("NonZero", types=["string"])
def empty_string(s: Subject) -> Case:
    """The empty string counts as zero."""
    return Case(s.tensor(["ash", "", "elm"])).asks("zero-of-type")


@recipe("Unique", types=EVERY, name="values")
def unique(s: Subject) -> Case:
    """Each distinct value is listed once, with its first place, its uses and its count."""
    has_order = s.type.kind not in ("string", "complex")
    return Case(s.data(4)[[2, 0, 2, 3, 1, 0, 2]], sorted=None if has_order else 0).outputs(4)


@recipe("Unique", types=["float32", "int64"], name="of")
def unique_options(s: Subject) -> Iterator[Case]:
    x = s.tensor([[3, -1, 3], [7, -1, -5]])
    yield Case(x).outputs(4).named("flattened", "By default the input is flattened and the values ascend.")
    yield Case(x, sorted=1).outputs(4).named("sorted", "With `sorted` 1 the values ascend.")
    case = Case(x, sorted=0).outputs(4)
    yield case.named("unsorted", "With `sorted` 0 they are in order of first occurrence.")
    rows = s.tensor([[2, 1], [1, 9], [2, 1], [1, -3], [2, 0]])
    slabs = np.stack([rows, s.tensor([[5, 0], [4, 4], [5, 0], [9, 9], [0, 0]])])
    for name, tensor, axis in (("0", rows, 0), ("1", slabs, 1), ("minus_1", rows.T.copy(), -1)):
        ordered = Case(tensor, axis=axis).outputs(4)
        yield ordered.named(
            f"axis_{name}", "Whole slices are compared, and ascend by their first difference."
        )
        unordered = Case(tensor, axis=axis, sorted=0).outputs(4)
        yield unordered.named(
            f"axis_{name}_unsorted", "Whole slices are listed in order of first occurrence."
        )
    yield Case(s.integers(LONG, -9, 9)).outputs(4).named("long", "Every element of a long input is counted.")
    yield Case(s.data(())).outputs(4).named("rank_0", "A scalar is flattened to a vector of one value.")
    yield Case(s.data((2, 0))).outputs(4).named("empty", "An empty tensor has no values.")


@recipe("Unique")
def outputs(s: Subject) -> Iterator[Case]:
    """An optional output is the same whichever others are left out."""
    x = s.tensor([4, 2, 4, 4, 1, 2])
    yield Case(x).named("values_only")
    for place, name in enumerate(("indices", "inverse_indices", "counts")):
        yield Case(x).outputs([True, *[False] * place, True]).named(name)


@recipe("Unique", types=["int64", "uint64", "float64"])
def neighbours(s: Subject) -> Case:
    """Values that differ only in their last bit are distinct, and ordered over the whole range."""
    high, step = (1.0, 2.0**-52) if s.type.is_float else (s.type.max - 1, 1)
    return Case(s.tensor([high + step, 0, high, high + step, high - step])).outputs(4)


@recipe("Unique", types=["string"])
def words(s: Subject) -> Iterator[Case]:
    case = Case(s.tensor(["elm", "ash", "", "ashes", "elm"])).outputs(4)
    yield case.named("sorted", "A prefix comes first.")
    alike = s.tensor(["\u00e9", "e\u0301", "E", "e", "\u00e9"])
    case = Case(alike, sorted=0).outputs(4)
    yield case.named("alike", "Strings that differ in case or composition are distinct.")


@recipe("Unique", name="special")
def unique_special(s: Subject) -> Iterator[Case]:
    case = Case(s.tensor([INF, 1, -INF, INF])).outputs(4)
    yield case.named("infinities", "The infinities are the two ends.")
    yield Case(s.tensor([1, -0.0, 1, -0.0])).zeros_signed().named("minus_zero", "A zero keeps its sign.")
    mixed = Case(s.tensor([NAN, 0.0, NAN, -0.0])).outputs(4).asks("unique-equality")
    yield mixed.named("nan_and_zeros", "Both zeros are one value, and so are all NaNs.")


@recipe("Unique", types=["complex64"], name="sorted")
def unique_complex(s: Subject) -> Case:
    """Complex numbers ascend by their real parts, and then by their imaginary parts."""
    return Case(s.tensor([2 + 1j, 1 + 5j, 2 - 1j])).asks("unique-order")


@moves_data(recipe, "OneHot", over="T3")
def one_hot(s: Subject, draw: Draw, n: int) -> Case:
    """By default a new last axis holds the second value at each index, and the first elsewhere."""
    return Case(s.tensor([n - 1, 0], "int64"), n, s.tensor([0, 1]) if s.type.kind == "bool" else draw((2,)))


def _off_on(s: Subject) -> Const:
    return Const(s.tensor([-0.5, 3], "float32"))


@recipe("OneHot", types=EVERY, over="T1", name="indices")
def one_hot_indices(s: Subject) -> Iterator[Case]:
    """Indices of any numeric type select their classes, and one beyond the depth selects none."""
    yield Case(s.tensor([2, 0, 3, 1]), 3, _off_on(s))
    if s.version >= 11 and s.type.kind != "uint":
        negative = Case(s.tensor([-1, -3, -4, -2]), 3, _off_on(s))
        yield negative.named(
            "negative", "An index from -depth on counts from the back, and a lower one selects none."
        )


@recipe("OneHot", types=EVERY, over="T2")
def depth(s: Subject) -> Case:
    """A depth of any numeric type is the extent of the new axis."""
    return Case(s.tensor([3, 1], "int64"), Setting(s.tensor(4)), _off_on(s))


@recipe("OneHot", types=["int64"], name="layout")
def one_hot_layout(s: Subject) -> Iterator[Case]:
    x, pair = s.tensor([[0, 3, 1], [2, 2, 0]]), _off_on(s)
    yield Case(x, 4, pair).also_dynamic().named("default", "By default the new axis is the last.")
    for axis in (0, 1, 2, -1, -2, -3) if s.version >= 11 else (0, 1, 2, -1):
        name = f"axis_{axis}".replace("-", "minus_")
        yield Case(x, 4, pair, axis=axis).named(name, f"The new axis is axis {axis} of the output.")
    yield Case(x, [4], pair).named("depth_vector", "The depth may be a vector of one element.")
    yield Case(s.tensor([0, 1]), 1, pair).named("depth_1", "A single class keeps its axis.")
    yield Case(s.integers((2, 0), 0, 0), 3, pair).named("empty", "No indices give an empty tensor.")
    yield Case(s.tensor([2**32 + 1, 1]), 3, pair).named("past_32_bits", "An index is not cut to 32 bits.")
    if s.version < 11:
        case = Case(s.tensor([-1, 1]), 3, pair).asks("onehot-9-negative")
        yield case.named("negative", "A negative index selects no class.")


@recipe("OneHot")
def fractions(s: Subject) -> Case:
    """An index and a depth that are not whole are truncated."""
    return Case(s.tensor([0.9, 1.5]), Setting(s.tensor(3.7)), _off_on(s)).asks("onehot-cast")


def _far_indices(s: Subject, shape: Extents, extent: int) -> Array:
    """Indices of either sign from all over an axis. The last is that of its end."""
    indices = s.repeating(shape, lambda base: s.integers(base, -extent, extent - 1, "int64"))
    indices.flat[-1] = extent - 1
    return indices


# The shapes of the data and the indices, and the axis or the number of batch axes.
Lookup = tuple[Extents, Extents, int]
_LOOKUPS: dict[str, dict[str, Lookup]] = {
    "Gather": {
        "embedding": ((1031, 67), (2, 131), 0),
        "long_slices": ((19, 4099), (5,), 0),
        "vast_table": ((VAST,), (1031,), 0),
        "vast_indices": ((259,), (VAST,), 0),
        "columns": ((263, 259), (67,), 1),
        "middle": ((3, 131, 67), (259,), 1),
        "channels": ((2, 32, 9, 11), (16,), 1),
        "scalar": ((263, 259), (), 1),
    },
    "GatherElements": {
        "rows": ((263, 259), (263, 131), 1),
        "columns": ((1031, 67), (259, 67), 0),
        "part": ((3, 131, 259), (2, 67, 131), 1),
        "vast": ((VAST,), (VAST,), 0),
    },
    "GatherND": {
        "elements": ((263, 259), (22003, 2), 0),
        "slices": ((1031, 67), (1031, 1), 0),
        "batches": ((131, 35, 19), (131, 67, 1), 1),
        "vast": ((VAST,), (1031, 1), 0),
    },
}


def _lookup(s: Subject, x: Array, shape: Extents, axis: int) -> Case:
    """Indices into x. GatherND takes `axis` as its number of batch axes."""
    if s.op != "GatherND":
        return Case(x, _far_indices(s, shape, x.shape[axis]), axis=axis)
    columns = [_far_indices(s, shape[:-1], extent) % extent for extent in x.shape[axis : axis + shape[-1]]]
    return Case(x, np.stack(columns, -1), batch_dims=axis)


@at_real_sizes(recipe, "Gather", rows=_LOOKUPS["Gather"], also=("uint8", "float16", "int64"))
@at_real_sizes(recipe, "GatherElements", rows=_LOOKUPS["GatherElements"], also=("uint8", "int64"))
@at_real_sizes(recipe, "GatherND", rows=_LOOKUPS["GatherND"], also=("uint8",))
def large_lookup(s: Subject, row: Lookup) -> Case:
    """Each of many indices reaches its place in a tensor of a real size."""
    return _lookup(s, moved(s, row[0]), *row[1:])


@at_real_sizes(recipe, "Gather", rows={"constant_table": (4099, 64)}, also=("float16", "int8"))
def large_table(s: Subject, shape: Extents) -> Case:
    """A table of a real size may be an initializer, with indices of 32 bits."""
    return Case(Const(moved(s, shape)), _far_indices(s, (1, 259), shape[0]).astype(np.int32))


_SIEVES: dict[str, tuple[Extents, int | None]] = {
    "flat": ((263, 259), None),
    "rows": ((1031, 67), 0),
    "columns": ((67, 1031), 1),
}


@at_real_sizes(recipe, "Compress", rows=_SIEVES)
def large_compress(s: Subject, row: tuple[Extents, int | None]) -> Case:
    """What a long condition keeps stays in order from block to block."""
    shape, axis = row
    kept = np.arange(math.prod(shape) if axis is None else shape[axis])[::-1] % 37 % 7 % 3 == 0
    return Case(moved(s, shape), kept, axis=axis)


# The shape, and the distance along every axis between elements that are not zero.
_SPARSE = {
    "vast": ((VAST,), 263),
    "matrix": ((263, 259), 19),
    "dense": ((3, 9, 11), 1),
    "rank_4": ((2, 19, 35, 37), 7),
}


@at_real_sizes(recipe, "NonZero", rows=_SPARSE, also=("bool", "int64"))
def large_non_zero(s: Subject, row: tuple[Extents, int]) -> Case:
    """The places found in each block of a tensor of a real size follow those of the block before."""
    shape, distance = row
    return Case(np.flip(np.all(np.indices(shape) % distance == 0, axis=0)).astype(s.type.dtype))


# The shape, the axis and `sorted`.
_REPEATS: dict[str, tuple[Extents, int | None, int]] = {
    "vast": ((VAST,), None, 1),
    "unsorted": ((4099,), None, 0),
    "rows": ((1031, 19), 0, 1),
    "columns": ((19, 1031), 1, 0),
}


@at_real_sizes(recipe, "Unique", rows=_REPEATS, also=("int64",))
def large_unique(s: Subject, row: tuple[Extents, int | None, int]) -> Case:
    """Repeats are counted across the blocks of a tensor of a real size, and its last element is new."""
    shape, axis, in_order = row
    x = moved(s, shape) if axis is not None else np.resize(s.data(131), shape)
    x.flat[-1] = 0
    return Case(x, axis=axis, sorted=in_order).outputs(4)


_CLASSES = {"deep": ((7,), 4099, -1), "many": ((4099,), 19, -1), "middle": ((3, 259), 131, 1)}


@at_real_sizes(recipe, "OneHot", rows=_CLASSES, over="T3")
def large_one_hot(s: Subject, row: tuple[Extents, int, int]) -> Case:
    """Each of many indices marks its own of many classes."""
    shape, classes, axis = row
    return Case(_far_indices(s, shape, classes), classes, _off_on(s), axis=axis)


@in_later_runs(recipe, *_LOOKUPS)
def lookup_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    def fed(shape: Extents) -> Case:
        count = turn.pick(2, 3, 1)
        indices = {"Gather": (count,), "GatherND": (shape[0], count, 1)}.get(
            s.op, (shape[0], count, shape[2])
        )
        return _lookup(s, s.data(shape), indices, 1)

    table = fed((2, 3, 4))
    # A negative index that stays means another place whenever the extent changes.
    last = Const(s.tensor([[[-1]]], "int64"))
    return {
        "fed": fed(turn.shape),
        "constant_data": Case(Const(table.inputs[0]), table.inputs[1], **table.operands),
        "constant_indices": Case(s.data(turn.shape), last),
    }


@in_later_runs(recipe, "Compress", "NonZero", "Unique")
def selection_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = s.integers(turn.shape, 0, turn.pick(2, 9, 1))
    if s.op == "Compress":
        return {"": Case(s.data(turn.shape), np.append(s.data(turn.shape[2] - 1, "bool"), True), axis=2)}
    return {"": Case(x).outputs(4 if s.op == "Unique" else 1)}


@in_later_runs(recipe, "OneHot")
def one_hot_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    indices = s.integers(turn.shape[:2], -2, 1, "int64")
    return {"": Case(indices, turn.pick(3, 5, 2), s.data(2, "float32"), axis=1)}


_WANTED = {"first": [1, 1], "inverse": [1, 0, 1], "counts": [1, 0, 0, 1]}


@in_pairs(
    recipe,
    "Unique",
    axis="flat first last",
    order="sorted unsorted",
    outputs="first inverse counts",
    ones="lone full",
)
def unique_pairs(s: Subject, choice: Choice) -> Case:
    """The axis, `sorted`, the outputs that are asked for and extents of 1 combine freely."""
    axis = AXIS_OF.get(choice["axis"])
    slices = -np.sort(s.numbers(with_ones(choice["ones"], [axis or 0], (3, 2, 3))), axis or 0)
    x = np.take(slices, [0, 2, 0, 1, 2, 0], axis or 0)
    case = Case(x, axis=axis, sorted=int(choice["order"] == "sorted"))
    return case.outputs([bool(flag) for flag in _WANTED[choice["outputs"]]])


@in_pairs(recipe, "GatherND", batch="0 1 2", tuples="short whole", indices="flat nested", ones="thin full")
def tuple_pairs(s: Subject, choice: Choice) -> Case:
    """Batch axes, the length of a tuple, the rank of the indices and extents of 1 combine freely."""
    batch = int(choice["batch"])
    x = s.data(with_ones(choice["ones"], [0, 2], (2, 3, 2, 4)))
    nesting = (2, 1) if choice["indices"] == "nested" else () if batch else (3,)
    return _lookup(s, x, (*x.shape[:batch], *nesting, 1 if choice["tuples"] == "short" else 4 - batch), batch)


@recipe("Compress", since=11, until=11, tag="fuzzed")
def short_and_false(s: Subject) -> Case:
    """A condition that is shorter than the axis may select nothing."""
    return Case(s.data((2, 2)), Const(np.array([False])), axis=0)


@recipe("Gather", since=13, tag="fuzzed")
def nothing_of_nothing(s: Subject) -> Case:
    """No indices into an empty axis leave that axis empty."""
    return Case(s.data((0, 4)), Const(np.zeros(0, np.int64)))


@recipe("Unique", since=11, until=11, tag="fuzzed")
def unsorted_values_alone(s: Subject) -> Case:
    """The values stand in the order of their first occurrence, though no index is asked for."""
    return Case(s.tensor([2, -1, 2, 5]), sorted=0)
