"""Operators that make a tensor from a description of it."""

from collections.abc import Iterator, Sequence

from onnx import SparseTensorProto

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, RecipeBook, Setting, Subject
from onnx_conformance.recipes.movement import Draw, about_shapes, floats, moves_data
from onnx_conformance.recipes.tabled import (
    ONE_LINE,
    Extents,
    Turn,
    at_real_sizes,
    in_later_runs,
    moved,
)
from onnx_conformance.values import Array
from onnx_conformance.values.proto import tensor_to_proto
from onnx_conformance.values.types import FLOAT16, FLOAT32

recipe = RecipeBook(tag="constants")


@moves_data(recipe, "Constant")
def constant(s: Subject, draw: Draw, n: int) -> Case:
    """The output is the tensor in the attribute, bit for bit."""
    return Case(value=draw((n,)))


@recipe("Constant")
def value(s: Subject) -> Iterator[Case]:
    yield Case(value=s.data(())).named("rank_0", "A scalar stays a scalar.")
    yield Case(value=s.data((2, 1, 3))).named("rank_3", "The tensor keeps its shape.")
    yield Case(value=s.data((2, 0))).named("empty", "An empty tensor keeps its shape.")
    yield Case(value_float=floats(s)).named("float", "`value_float` gives a float32 scalar.")
    case = Case(value_float=-0.0).zeros_signed()
    yield case.named("float_zero", "A `value_float` of zero is given, and signed.")
    yield Case(value_floats=floats(s, 3)).named("floats", "`value_floats` gives a float32 vector.")
    yield Case(value_floats=[1.5]).named("one_float", "A list of one number gives a vector.")


@recipe("Constant", types=["int64"], since=12, name="value")
def integer_value(s: Subject) -> Iterator[Case]:
    yield Case(value_int=-(2**62) - 1).named("int", "`value_int` gives an int64 scalar with every bit.")
    yield Case(value_int=0).named("int_zero", "A `value_int` of zero is given, not absent.")
    yield Case(value_ints=[s.type.max, -1, s.type.min]).named("ints", "`value_ints` gives an int64 vector.")
    yield Case(value_ints=[]).named("no_ints", "An empty list gives an empty vector.")


@recipe("Constant", types=["string"], since=12, name="value")
def string_value(s: Subject) -> Iterator[Case]:
    yield Case(value_string="frêne 松").named("string", "`value_string` gives a scalar, read as UTF-8.")
    yield Case(value_strings=["дуб", "", "yew🌲"]).named(
        "strings", "`value_strings` gives a vector of strings."
    )


def _sparse(values: Array, indices: Array, shape: Sequence[int]) -> SparseTensorProto:
    return SparseTensorProto(
        values=tensor_to_proto(values, "v"), indices=tensor_to_proto(indices), dims=shape
    )


@recipe("Constant", types=["float32", "int64"], since=11)
def sparse(s: Subject) -> Iterator[Case]:
    """A sparse value gives a dense tensor, with zeros where it has no entry."""
    yield Case(sparse_value=_sparse(s.data(2), s.tensor([1, 5], "int64"), (2, 3))).named("offsets")
    yield Case(sparse_value=_sparse(s.data(2), s.tensor([[0, 2], [1, 0]], "int64"), (2, 3))).named(
        "coordinates"
    )


@moves_data(recipe, "ConstantOfShape", over="T2")
def constant_of_shape(s: Subject, draw: Draw, n: int) -> Case:
    """Every element is the given value, in its type."""
    element = draw((1,))
    is_plain_zero = not (s.type.is_float and s.type.bits >= 16) and element.astype("float64")[0] == 0
    return Case([1, n], value=s.tensor([1]) if is_plain_zero else element)


@recipe("ConstantOfShape", over="T2", name="shape")
@about_shapes
def filled_shape(s: Subject) -> Iterator[Case]:
    yield Case([2, 1, 3]).also_dynamic().named("default_value", "By default the value is a float32 zero.")
    yield Case([], value=s.data(1)).also_dynamic().named("rank_0", "An empty shape gives a scalar.")
    case = Case([2, 0, 3], value=s.data(1)).also_dynamic()
    yield case.named("empty", "An extent of zero gives no elements.")


@recipe("ConstantOfShape", over="T2", tag="lookalikes")
def infinite_value(s: Subject) -> Case:
    """An infinity fills the tensor like any other value."""
    return Case([2, 3], value=s.tensor([-INF])).tagged("nan_inf")


@recipe("EyeLike", types=EVERY)
def values(s: Subject) -> Case:
    """By default the main diagonal holds ones of the input's type, whatever the input's elements."""
    return Case(s.data((2, 3)))


@recipe("EyeLike", types=EVERY, over="T2")
def dtype(s: Subject) -> Case:
    """`dtype` is the type of the output."""
    return Case(s.data((3, 2), "int32" if s.type is FLOAT32 else FLOAT32), dtype=s.type)


@recipe("EyeLike")
def diagonal(s: Subject) -> Iterator[Case]:
    for name, shape in (("wide", (3, 5)), ("tall", (5, 3))):
        for k in (0, 1, -1, 3, -3, 7, -7):
            case = Case(s.data(shape), k=k)
            yield case.named(
                f"{name}_{k}".replace("-", "minus_"), f"Element [i, j] is one where j - i is {k}."
            )
    yield Case(s.data((0, 3))).named("empty", "An empty matrix keeps its shape.")
    yield Case(s.data((9, 9))).named("long", "The diagonal runs to the last element.")
    yield Case(s.tensor([[NAN, INF], [-INF, NAN]])).named("non_finite", "The input's elements are not read.")


def _range(s: Subject, start: float, limit: float, delta: float, **attributes: object) -> Case:
    return Case(*(Setting(s.tensor(scalar)) for scalar in (start, limit, delta)), **attributes)


@recipe("Range", types=EVERY, name="values")
def range_(s: Subject) -> Case:
    """Element i is start + i·delta, for as long as that lies before the limit."""
    if s.type.is_integer:
        start = s.type.max // 2 + 2
        return _range(s, start, start + 17, 3).also_dynamic()
    start, delta = float(s.uniform((), 1, 2)), float(s.uniform((), 0.5, 1))
    return _range(s, start, start + 5.5 * delta, delta).also_dynamic()


@recipe("Range", types=["float32", "int32", "int64"])
def count(s: Subject) -> Iterator[Case]:
    yield _range(s, -4, 4, 2).named("limit_excluded", "A limit that a step reaches is left out.")
    yield _range(s, 5, -3, -2).named("descending", "A negative delta counts down, and leaves the limit out.")
    case = _range(s, 4, -4, -3).also_dynamic()
    yield case.named("descending_uneven", "The count is rounded up going down too.")
    yield _range(s, 3, 4, 9).named("one", "A delta beyond the limit gives a vector of the start alone.")
    yield _range(s, 3, 3, 1).named("none", "A start at the limit gives an empty vector.")
    yield _range(s, 7, 2, 1).also_dynamic().named("away", "A delta that leads away gives an empty vector.")
    yield _range(s, 0, LONG, 1).named("long", "A long range is exact to its last element.")


@recipe("Range", types=["int64"])
def wide_delta(s: Subject) -> Case:
    """A delta beyond 2^53 keeps every bit."""
    return _range(s, -(2**61) + 1, 2**61, 2**60 + 2**58 + 1)


@recipe("Range", types=["float32", "float64"])
def fractional(s: Subject) -> Case:
    """A delta below one is not truncated."""
    return _range(s, -0.5, 1, 0.25)


@recipe("Range", types=["float16", "bfloat16"], since=27)
def stash(s: Subject) -> Iterator[Case]:
    """In float32 the elements go on growing where adding delta in the 16-bit type would change nothing."""
    start = 2**s.type.precision
    yield _range(s, start, start + 12, 0.5).named("default")
    yield _range(s, start, start + 12, 0.5, stash_type=FLOAT32).named("float32")


@recipe("Range", types=["float32"], since=27)
def stash_unused(s: Subject) -> Case:
    """`stash_type` has no effect on a type of more than 16 bits."""
    return _range(s, 4097, 4102, 1, stash_type=FLOAT16)


@at_real_sizes(recipe, "ConstantOfShape", rows=ONE_LINE, also=("float16", "int64", "uint8"), over="T2")
def large_fill(s: Subject, shape: Extents) -> Case:
    """A long tensor is filled to its end."""
    return Case(Setting(s.tensor(shape, "int64"), fed=True), value=s.tensor([3]))


@at_real_sizes(recipe, "EyeLike", rows={"tall": ((4099, 19), -4085), "wide": ((19, 4099), 4085)})
def large_eye(s: Subject, row: tuple[Extents, int]) -> Case:
    """A diagonal may lie far from the main one, and leave the matrix before its corner."""
    return Case(moved(s, row[0]), k=row[1])


@at_real_sizes(recipe, "Range", rows={"long": 1031}, types=("float32", "int32"))
def large_range(s: Subject, count: int) -> Case:
    """A long range of whole numbers is exact to its end."""
    return _range(s, -7, 3 * count - 8, 3)


@in_later_runs(recipe, "ConstantOfShape", "EyeLike", "Range")
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    if s.op == "ConstantOfShape":
        return {"": Case(list(turn.shape), value=s.tensor([1.5], "float32"))}
    if s.op == "EyeLike":
        return {"": Case(s.data(turn.shape[::2]), k=1)}
    return {
        "limit": _range(s, 0, turn.pick(4, 9, 2), 1),
        "all": _range(s, *turn.pick((0, 4, 1), (3, 7, 1), (8, 0, -2), (1, 20, 3), (2, 2, 1))),
    }
