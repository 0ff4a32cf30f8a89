"""Operators that report a shape, or change it and keep the elements in their order."""

from collections.abc import Iterator

from onnx_conformance.recipes import EVERY, LONG, Case, Const, Graph, RecipeBook, Subject, Typed
from onnx_conformance.recipes.elementwise import (
    unary_shapes,
)
from onnx_conformance.recipes.movement import FEW, Draw, about_shapes, moves_data
from onnx_conformance.recipes.tabled import (
    VAST,
    Extents,
    Turn,
    at_real_sizes,
    in_later_runs,
    moved,
)

recipe = RecipeBook(tag="shapes")


@moves_data(recipe, "Identity")
def identity(s: Subject, draw: Draw, n: int) -> Case:
    """The output is the input, bit for bit."""
    return Case(draw((n,)))


@recipe("Identity", name="shape")
def identity_shape(s: Subject) -> Iterator[Case]:
    return unary_shapes(s.data)


@recipe("Identity", types=FEW, since=14)
def sequence(s: Subject) -> Case:
    """A sequence keeps its tensors, their shapes and their order."""
    return Case([s.data(2), s.data(3), s.data(1)])


@recipe("Identity", since=14)
def empty_sequence(s: Subject) -> Case:
    """A sequence of no tensors stays one."""
    return Case(Typed([], f"seq({s.type.tensor_type})"))


@recipe("Identity", types=["float32", "int64"], since=16)
def optional(s: Subject) -> Iterator[Case]:
    """An optional keeps its content, or its lack of one."""
    tensor = s.type.tensor_type
    yield Case(Typed(s.data(3), f"optional({tensor})")).named("tensor")
    yield Case(Typed([s.data(2), s.data(3)], f"optional(seq({tensor}))")).named("sequence")
    yield Case(Typed(None, f"optional({tensor})")).named("absent")


@recipe("Shape", "Size", types=EVERY)
def values(s: Subject) -> Case:
    """The result counts elements, whatever their width."""
    return Case(s.data((3, 1, 3) if s.type.bits < 8 else (2, 1, 3))).tagged("shape")


@recipe("Shape", "Size")
@about_shapes
def of(s: Subject) -> Iterator[Case | Graph]:
    yield Case(s.data(())).named("rank_0", "A scalar has no extents and one element.")
    yield Case(s.data(5)).named("rank_1", "A vector's shape is a vector, and its size a scalar.")
    yield Case(s.data((2, 0, 3))).named("empty", "An extent of zero counts like any other.")
    yield Case(Const(s.data((3, 2)))).named("constant", "The operand may be an initializer.")
    varying = Graph(f"y = {s.op}(x)", "y", x=s.data((2, 3))).symbolic(x=["N", 3]).again(x=s.data((1, 3)))
    yield varying.named("symbolic", "The result follows the tensor that each run is given.")


@recipe("Shape", since=15)
@about_shapes
def window(s: Subject) -> Iterator[Case]:
    x = s.data((2, 1, 4, 3))
    yield Case(x, start=1).named("start", "`start` drops the extents before it.")
    yield Case(x, end=3).named("end", "`end` drops its own extent and those after it.")
    yield Case(x, end=0).named("end_0", "An `end` of zero is not an omitted one: no extent remains.")
    yield Case(x, start=-3, end=-1).named("negative", "Negative bounds count from the last axis.")
    yield Case(x, start=-9, end=9).named("clamped", "Bounds beyond the rank are clamped to it.")
    yield Case(x, start=3, end=1).named("crossed", "A start after the end gives an empty shape.")


@moves_data(recipe, "Reshape")
def reshape(s: Subject, draw: Draw, n: int) -> Case:
    """The elements keep their row-major order in the new shape."""
    return Case(draw((3, n)), shape=[n, 1, 3]).tagged("shape")


@recipe("Reshape")
@about_shapes
def to(s: Subject) -> Iterator[Case]:
    x = s.data((2, 3, 2))
    yield Case(x, shape=[3, -1]).also_dynamic().named("inferred", "An extent of -1 takes what remains.")
    yield Case(x, shape=[1, 0, 4]).also_dynamic().named("copied", "An extent of 0 is that of the input.")
    yield Case(x, shape=[-1, 0]).named("inferred_and_copied", "A copied extent counts toward the inferred.")
    yield Case(s.data((1, 1)), shape=[]).also_dynamic().named("rank_0", "An empty shape gives a scalar.")
    yield Case(s.data(()), shape=[1, -1]).named("from_rank_0", "A scalar has one element to reshape.")
    empty = s.data((2, 0, 3))
    yield Case(empty, shape=[3, -1]).named("empty", "The inferred extent of an empty tensor is zero.")
    yield Case(empty, shape=[0, 0]).named("empty_copied", "By default 0 copies, in an empty tensor too.")
    yield Case(x, shape=[0, 6], allowzero=0).named(
        "allowzero_0", "With `allowzero` 0, an extent of 0 copies."
    )
    literal = Case(empty, shape=[0, 0, 5], allowzero=1).also_dynamic()
    yield literal.named("allowzero_1", "With `allowzero`, an extent of 0 is zero.")
    inferring = Case(x, shape=[-1, 4], allowzero=1)
    yield inferring.named("allowzero_inferred", "With `allowzero`, -1 is still inferred where there is no 0.")


@moves_data(recipe, "Flatten")
def flatten(s: Subject, draw: Draw, n: int) -> Case:
    """By default every axis after the first becomes part of the columns."""
    return Case(draw((3, 1, n))).tagged("shape")


@recipe("Flatten")
@about_shapes
def at(s: Subject) -> Iterator[Case]:
    x = s.data((2, 3, 2))
    yield Case(x).named("default", "By default the first axis alone makes the rows.")
    yield Case(x, axis=0).named("axis_0", "At axis 0 the result is one row.")
    yield Case(x, axis=2).named("axis_2", "The axes before `axis` make the rows.")
    yield Case(x, axis=3).named("axis_rank", "At an axis equal to the rank the result is one column.")
    yield Case(s.data(3)).named("rank_1", "By default a vector becomes one column.")
    yield Case(s.data(()), axis=0).named("rank_0", "A scalar becomes a matrix of one element.")
    yield Case(s.data((0, 2, 3))).named("empty_rows", "With no rows, the columns are still counted.")
    yield Case(s.data((2, 0, 3))).named("empty_columns", "With no columns, the rows are still counted.")
    if s.version >= 11:
        yield Case(x, axis=-1).named("axis_minus_1", "Axis -1 is the last axis, not the place after it.")
        yield Case(x, axis=-3).named("axis_minus_rank", "The most negative axis is axis 0.")


@moves_data(recipe, "Squeeze")
def squeeze(s: Subject, draw: Draw, n: int) -> Case:
    """Only the named axis of extent one is removed."""
    return Case(draw((1, n, 1)), axes=[2]).tagged("shape")


@recipe("Squeeze", name="axes")
@about_shapes
def squeeze_axes(s: Subject) -> Iterator[Case]:
    x = s.data((1, 2, 1, 3, 1))
    yield Case(x).named("omitted", "Without `axes`, every axis of extent one is removed.")
    yield Case(x, axes=[0, 2]).also_dynamic().named("several", "Each axis is numbered as in the input.")
    yield Case(s.data((2, 3))).named("none_to_remove", "A tensor with no axis of extent one is unchanged.")
    yield Case(s.data((1, 1))).named("to_rank_0", "Removing every axis leaves a scalar.")
    yield Case(s.data(())).named("rank_0", "A scalar stays a scalar.")
    yield Case(s.data((1, 0, 2))).named("empty", "An axis of extent zero is kept.")
    if s.version >= 11:
        yield Case(x, axes=[4, 0]).named("descending", "The axes need not be in order.")
        yield Case(x, axes=[-1, -5]).named("negative", "Negative axes count from the back of the input.")
    if s.version >= 13:
        case = Case(x, axes=[]).asks("squeeze-empty-axes")
        yield case.named("no_entries", "An empty list removes no axis.")


@moves_data(recipe, "Unsqueeze")
def unsqueeze(s: Subject, draw: Draw, n: int) -> Case:
    """An axis of extent one is inserted."""
    return Case(draw((n,)), axes=[1]).tagged("shape")


@recipe("Unsqueeze", name="axes")
@about_shapes
def unsqueeze_axes(s: Subject) -> Iterator[Case]:
    x = s.data((2, 3))
    yield Case(x, axes=[0, 2, 4]).also_dynamic().named("several", "Each axis is numbered as in the output.")
    yield Case(x, axes=[2, 0]).named("descending", "The order of the axes does not matter.")
    yield Case(s.data(()), axes=[0]).named("rank_0", "A scalar becomes a vector of one element.")
    yield Case(s.data((2, 0)), axes=[1]).named("empty", "An empty tensor keeps its other extents.")
    if s.version >= 11:
        yield Case(x, axes=[-1, -3]).named("negative", "Negative axes count from the back of the output.")
        yield Case(x, axes=[3, -4]).named("mixed_signs", "Axes of both signs refer to the same output.")


@recipe("Squeeze", "Unsqueeze", since=11, tag="lookalikes")
def lone_negative_axis(s: Subject) -> Case:
    """A lone axis of -1 is the last one, though the first would do as well."""
    return Case(s.data((1, 3, 1)), axes=[-1]).tagged("shape")


@moves_data(recipe, "Expand")
def expand(s: Subject, draw: Draw, n: int) -> Case:
    """Each element is repeated along the axis of extent one."""
    return Case(draw((n, 1)), shape=[n, 3]).tagged("shape")


_EXPANSIONS = {
    "new_axes": ((3,), [2, 2, 3]),
    "middle": ((2, 1, 3), [2, 2, 3]),
    "ones_in_shape": ((3, 1), [2, 1, 4]),
    "shorter_shape": ((2, 3, 1), [2]),
    "ones_raise_rank": ((3,), [1, 1, 1]),
    "rank_6": ((2, 1, 2, 1, 2, 1), [1, 2, 1, 2, 1, 2]),
    "scalar": ((), [2, 3]),
    "long_row": ((1,), [LONG]),
    "rank_0": ((), []),
    "no_extents": ((2, 3), []),
    "to_empty": ((2, 1), [2, 0]),
    "from_empty": ((0, 1), [1, 3]),
}


@recipe("Expand")
@about_shapes
def broadcast(s: Subject) -> Iterator[Case]:
    for name, (own, shape) in _EXPANSIONS.items():
        case = Case(s.data(own), shape=shape).also_dynamic()
        yield case.named(name, f"A tensor of shape {list(own)} and the shape {shape} broadcast.")


_LARGE_EXPANSIONS: dict[str, tuple[Extents, Extents]] = {
    "scalar": ((), (VAST,)),
    "rows": ((1031,), (67, 1)),
    "columns": ((1031, 1), (1, 67)),
    "middle": ((19, 1, 35), (1, 131, 1)),
    "alternating": ((1, 19, 1, 5), (35, 1, 37, 1)),
}


@at_real_sizes(recipe, "Expand", rows=_LARGE_EXPANSIONS, also=("bool", "float16", "int64"))
def large_expansion(s: Subject, row: tuple[Extents, Extents]) -> Case:
    """The last of many copies is as whole as the first, though their number is no power of two."""
    return Case(moved(s, row[0]), list(row[1]))


_LARGE_SETTINGS = {"Reshape": [[-1, 3, 1]], "Squeeze": [[1]], "Unsqueeze": [[1]]}


@at_real_sizes(recipe, "Identity", "Flatten", "Shape", "Size", *_LARGE_SETTINGS, rows={"vast": (VAST, 1, 3)})
def large(s: Subject, shape: Extents) -> Case:
    """An extent may need more than 16 bits."""
    return Case(moved(s, shape), *_LARGE_SETTINGS.get(s.op, ()))


@in_later_runs(recipe, "Identity", "Flatten", "Shape", "Size")
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    x = s.data(turn.shape)
    from_the_back = {"Flatten": {"axis": -1}, "Shape": {"start": -2}}.get(s.op)
    return {"": Case(x)} | ({"negative": Case(x, **from_the_back)} if from_the_back else {})


@in_later_runs(recipe, "Reshape", "Squeeze", "Unsqueeze", "Expand")
def setting_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    """A setting that stays while the shape changes, and one that changes."""
    n, c, d = turn.shape
    shape, steady, changing = {
        "Reshape": (turn.shape, [0, -1], turn.pick([-1, 2], [0, -1], [d, n * c])),
        "Squeeze": ((1, c, 1, d), [-2], turn.pick([0], [2])),
        "Unsqueeze": ((c, d), [-1], turn.pick([0], [-1], [1])),
        "Expand": (turn.narrowed, [2, 1, 1, 1], turn.pick([1, 1, 1], [n, c, d], [n, 1, d])),
    }[s.op]
    x = s.data(shape)
    return {"shapes": Case(x, steady), "settings": Case(x, changing)}


@recipe("Expand", since=13, tag="fuzzed")
def empty_input(s: Subject) -> Case:
    """An empty input stays empty."""
    return Case(s.data((0, 5)), shape=[0, 1])


@recipe("Flatten", since=13, until=13, tag="fuzzed")
def empty_column(s: Subject) -> Case:
    """At an axis equal to the rank, an empty tensor becomes one column of no rows."""
    return Case(s.data((1, 0)), axis=2)
