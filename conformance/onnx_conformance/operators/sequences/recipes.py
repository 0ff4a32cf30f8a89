"""Operators on sequences and optionals."""

from collections.abc import Callable, Iterator

from onnx_conformance.model.notation import parse_type
from onnx_conformance.recipes import EVERY, Case, Const, Graph, RecipeBook, Subject, Typed
from onnx_conformance.recipes.movement import (
    FEW,
    INDEX_TYPES,
    Draw,
    about_shapes,
    floats,
    moves_data,
    setting,
)
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.values import Array, Value

recipe = RecipeBook(tag="sequences")

_FLOAT_SEQUENCE = "seq(tensor(float))"


def _three(s: Subject) -> list[Array]:
    return [floats(s, 2), floats(s, 3), floats(s, 1)]


def _signed(number: int) -> str:
    return str(number).replace("-", "minus_")


@recipe("SequenceEmpty", types=EVERY)
def dtype(s: Subject) -> Iterator[Case | Graph]:
    """The sequence holds no tensor."""
    yield Case(dtype=s.type)
    for name, attribute in (("filled", f"<dtype = {s.type.code}>"), ("default", "")):
        if attribute or s.type.name == "float32":
            nodes = f"none = SequenceEmpty {attribute} () y = SequenceInsert(none, x)"
            yield Graph(nodes, "y", x=s.data(2)).named(
                name, "The sequence accepts a tensor of its element type."
            )


@moves_data(recipe, "SequenceConstruct")
def sequence_construct(s: Subject, draw: Draw, n: int) -> Case:
    """The sequence holds the inputs in order, each with its own shape."""
    return Case(draw((n,)), draw((2,)))


@recipe("SequenceConstruct", name="of")
def constructed(s: Subject) -> Iterator[Case | Graph]:
    yield Case(s.data(2)).named("one", "A single tensor makes a sequence of one.")
    ranks = Case(s.data(()), s.data((2, 0)), Const(s.data((1, 2, 1))))
    yield ranks.named("ranks", "The tensors may differ in rank, and be scalars or empty.")
    twice = Graph("y = SequenceConstruct(a, b, a)", "y", a=s.data(2), b=s.data(2))
    yield twice.named("repeated", "A value that is named twice is held twice.")


@recipe("SequenceLength", types=EVERY)
def values(s: Subject) -> Case:
    """The result is a scalar that counts tensors, not elements."""
    return Case([s.data(2), s.data(1), s.data(2)])


@recipe("SequenceLength", name="of")
def length_of(s: Subject) -> Iterator[Case]:
    yield Case(Typed([], _FLOAT_SEQUENCE)).named("none", "An empty sequence has length zero.")
    yield Case([s.data(0), s.data(0)]).named("empty_tensors", "An empty tensor counts as one.")


@moves_data(recipe, "SequenceAt")
def sequence_at(s: Subject, draw: Draw, n: int) -> Case:
    """The output is the tensor at the position."""
    return Case([draw((1,)), draw((n,)), draw((2,))], 1)


@moves_data(recipe, "SequenceErase")
def sequence_erase(s: Subject, draw: Draw, n: int) -> Case:
    """By default the last tensor is removed."""
    return Case([draw((n,)), draw((1,)), draw((2,))])


@moves_data(recipe, "SequenceInsert")
def sequence_insert(s: Subject, draw: Draw, n: int) -> Case:
    """By default the tensor is added at the back."""
    return Case([draw((1,)), draw((2,))], draw((n,)))


@recipe("SequenceAt", "SequenceErase", "SequenceInsert", types=INDEX_TYPES, over="I")
def position(s: Subject) -> Iterator[Case]:
    inserted = [floats(s, 4)] if s.op == "SequenceInsert" else []
    for place in range(-3, 3 + len(inserted)):
        case = Case(_three(s), *inserted, position=setting(s, place))
        case.named(
            _signed(place), f"Position {place} of three tensors is {place + 3 * (place < 0)} from the front."
        )
        yield case.also_dynamic() if abs(place) == 1 else case


@recipe("SequenceAt", name="of")
def at_of(s: Subject) -> Iterator[Case]:
    yield Case([s.data(()), s.data(())], 1).named("rank_0", "A scalar comes out as a scalar.")
    yield Case([s.data((2, 0)), s.data((2, 1))], 0).named("empty", "An empty tensor keeps its shape.")


@recipe("SequenceErase", name="of")
def erase_of(s: Subject) -> Iterator[Case | Graph]:
    yield Case([s.data(2)]).named("one", "Removing the only tensor leaves an empty sequence.")
    yield Case([s.data(()), s.data(())], 0).named("rank_0", "The scalars that remain are still scalars.")
    twice = Graph("a = SequenceErase(x, first) b = SequenceErase(x)", "a b", x=_three(s), first=0)
    yield twice.named("shared", "The input is unchanged for its other readers.")


@recipe("SequenceInsert", name="of")
def insert_of(s: Subject) -> Iterator[Case | Graph]:
    yield Case(Typed([], _FLOAT_SEQUENCE), s.data(2)).named(
        "none", "An empty sequence takes its first tensor."
    )
    yield Case(Typed([], _FLOAT_SEQUENCE), s.data(2), 0).named(
        "none_at_0", "An empty sequence has position 0."
    )
    yield Case([s.data(())], s.data(())).named("rank_0", "Scalars stay scalars.")
    nodes = "a = SequenceInsert(x, p) b = SequenceInsert(x, q)"
    twice = Graph(nodes, "a b", x=[s.data(2)], p=s.data(2), q=s.data(2))
    yield twice.named("shared", "The input is unchanged for its other readers.")


@moves_data(recipe, "SplitToSequence")
def split_to_sequence(s: Subject, draw: Draw, n: int) -> Case:
    """By default axis 0 is cut into parts of length one, which keep that axis."""
    return Case(draw((2, n))).tagged("shape")


@recipe("SplitToSequence")
@about_shapes
def unit_parts(s: Subject) -> Iterator[Case]:
    x = s.data((1, 3, 2))
    yield Case(x, axis=1, keepdims=1).named("kept", "With `keepdims` 1 each part keeps the axis.")
    yield Case(x, axis=1, keepdims=0).named("dropped", "With `keepdims` 0 each part loses that axis alone.")
    yield Case(x, axis=-1, keepdims=0).named("negative_axis", "A negative axis counts from the back.")
    yield Case(s.data(3), keepdims=0).named("rank_0", "The parts of a vector are then scalars.")
    yield Case(s.data((2, 0))).named("empty", "The parts of an empty tensor are empty.")


@recipe("SplitToSequence", types=INDEX_TYPES, over="I")
@about_shapes
def split(s: Subject) -> Iterator[Case]:
    def by(lengths: int | list[int], **attributes: int) -> Case:
        return Case(floats(s, 2, 6), setting(s, lengths), axis=1, **attributes)

    yield by(2).also_dynamic().named("scalar", "A scalar is the length of each part, not their number.")
    yield by(4).named("scalar_uneven", "Only the last part may be shorter.")
    yield by(9).named("scalar_beyond", "A length beyond the axis gives one part.")
    yield by([3, 1, 2]).also_dynamic().named("lengths", "A vector gives each part its length.")
    yield by([6]).named("one_length", "A vector of one length gives one part.")
    yield by(1, keepdims=0).named("scalar_keeps_axis", "`keepdims` is ignored when `split` is given.")
    yield by([1] * 6, keepdims=0).named("lengths_keep_axis", "`keepdims` is ignored when `split` is given.")
    if s.type.name == "int64":
        yield by([0, 6]).asks("split-to-sequence-zero").named("zero", "A length of zero gives an empty part.")


@moves_data(recipe, "ConcatFromSequence")
def concat_from_sequence(s: Subject, draw: Draw, n: int) -> Case:
    """By default the tensors are joined along an axis that they have."""
    return Case([draw((2, n)), draw((2, 1))], axis=1).tagged("shape")


@recipe("ConcatFromSequence")
@about_shapes
def along(s: Subject) -> Iterator[Case]:
    tensors = [s.data((2, 2)) for _ in range(3)]
    for axis in (0, -1, -2):
        case = Case(tensors, axis=axis, new_axis=0)
        yield case.named(f"axis_{_signed(axis)}", f"The tensors are joined along their axis {axis}.")
    for axis in (0, 1, 2, -1, -3):
        case = Case(tensors, axis=axis, new_axis=1)
        yield case.named(
            f"new_axis_{_signed(axis)}", f"The tensors are stacked on axis {axis} of the output."
        )
    yield Case([s.data(()), s.data(())], axis=0, new_axis=1).named("rank_0", "Scalars stack into a vector.")
    yield Case(tensors[:1], axis=0, new_axis=1).named("one", "A single tensor gains the new axis too.")
    yield Case([s.data((2, 0)), tensors[0]], axis=1).named("empty", "A tensor of length zero adds nothing.")


@recipe("ConcatFromSequence", tag="lookalikes")
def new_axis_omitted(s: Subject) -> Case:
    """By default no axis is added, also where the tensors could be stacked."""
    return Case([s.data((2, 2)), s.data((2, 2))], axis=1).tagged("shape")


def _optional(value: Value, content: str) -> Typed:
    return Typed(value, f"optional({content})")


@moves_data(recipe, "Optional")
def optional(s: Subject, draw: Draw, n: int) -> Case:
    """The optional holds the input."""
    return Case(draw((n,)))


@recipe("Optional", types=FEW, name="of")
def optional_of(s: Subject) -> Iterator[Case]:
    tensor, sequence = s.type.tensor_type, f"seq({s.type.tensor_type})"
    yield Case([s.data(2), s.data(1)]).named("sequence", "The optional may hold a sequence.")
    yield Case(Typed([], sequence)).named(
        "empty_sequence", "An optional that holds an empty sequence is present."
    )
    yield Case(s.data(0)).named("empty_tensor", "An optional that holds an empty tensor is present.")
    yield Case(s.data(())).named("rank_0", "A scalar stays a scalar.")
    typed = Case(s.data(2), type=parse_type(tensor, [2]))
    yield typed.named("typed", "An input makes the optional present though `type` is given.")
    for name, content in (("no_tensor", tensor), ("no_sequence", sequence)):
        yield Case(type=parse_type(content, [2])).named(name, "Without an input the optional is absent.")


@moves_data(recipe, "OptionalGetElement")
def optional_get_element(s: Subject, draw: Draw, n: int) -> Case:
    """The output is the tensor that the optional holds."""
    return Case(_optional(draw((n,)), s.type.tensor_type))


@recipe("OptionalHasElement", types=EVERY)
def present(s: Subject) -> Case:
    """An optional that holds a tensor gives true."""
    return Case(_optional(s.data(1), s.type.tensor_type))


@recipe("OptionalGetElement", "OptionalHasElement", types=EVERY, since=18)
def plain(s: Subject) -> Case:
    """A tensor counts as an optional that holds it."""
    return Case(s.data(3))


@recipe("OptionalGetElement", "OptionalHasElement", types=FEW)
def holding(s: Subject) -> Iterator[Case]:
    tensor, sequence = s.type.tensor_type, f"seq({s.type.tensor_type})"
    yield Case(_optional([s.data(2), s.data(1)], sequence)).named(
        "sequence", "The element may be a sequence."
    )
    yield Case(_optional([], sequence)).named("empty_sequence", "An empty sequence is an element.")
    yield Case(_optional(s.data(0), tensor)).named("empty_tensor", "An empty tensor is an element.")
    yield Case(_optional(s.data(()), tensor)).named("rank_0", "A scalar is an element.")
    if s.version >= 18:
        yield Case([s.data(2), s.data(1)]).named(
            "plain_sequence", "A sequence counts as an optional that holds it."
        )


@recipe("OptionalHasElement")
def absent(s: Subject) -> Iterator[Case | Graph]:
    """An optional that holds nothing gives false."""
    yield Case(_optional(None, s.type.tensor_type)).named("tensor")
    yield Case(_optional(None, _FLOAT_SEQUENCE)).named("sequence")
    if s.version >= 18:
        yield Case().named("no_input", "A node with no input gives false.")
        yield Graph('y = OptionalHasElement("")', "y").named(
            "empty_name", "An input left out by name gives false."
        )


def _several(s: Subject, count: int) -> list[Array]:
    return [s.data((1 + (count + i) % 3, 2)) for i in range(count)]


# For each operator, cases whose counts, shapes and positions follow from one number.
_BY_COUNT: dict[str, dict[str, Callable[[Subject, int], Case]]] = {
    "SequenceConstruct": {"": lambda s, n: Case(s.data(n), s.data(5 - n))},
    "SequenceLength": {"": lambda s, n: Case(_several(s, n))},
    "SequenceAt": {
        "last": lambda s, n: Case(_several(s, n), -1),
        "position": lambda s, n: Case(_several(s, n), n // 2),
    },
    "SequenceErase": {
        "last": lambda s, n: Case(_several(s, n + 1)),
        "position": lambda s, n: Case(_several(s, n + 1), -n),
    },
    "SequenceInsert": {
        "last": lambda s, n: Case(_several(s, n), s.data((n, 2))),
        "position": lambda s, n: Case(_several(s, n), s.data((n, 2)), n // 2),
    },
    "SplitToSequence": {
        "units": lambda s, n: Case(s.data((n, 2)), keepdims=0),
        "length": lambda s, n: Case(s.data((2, n + 1)), 2, axis=-1),
        "lengths": lambda s, n: Case(s.data((5, 2)), [n, 5 - n]),
    },
    "ConcatFromSequence": {
        "joined": lambda s, n: Case(_several(s, n), axis=0),
        "stacked": lambda s, n: Case([s.data(5 - n) for _ in range(n)], axis=-1, new_axis=1),
    },
    "Optional": {"": lambda s, n: Case(s.data(n))},
    "OptionalGetElement": {"": lambda s, n: Case(_optional(s.data(n), s.type.tensor_type))},
    "OptionalHasElement": {
        "": lambda s, n: Case(_optional(None if n == 4 else s.data(n), s.type.tensor_type))
    },
}


@recipe(*_BY_COUNT, in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """One loaded model takes other counts, shapes and positions, and then the first again."""
    for name, case in _BY_COUNT[s.op].items():
        yield in_turn(case(s, n) for n in (2, 2, 4, 1)).named(name)


@recipe("SplitToSequence", "ConcatFromSequence", in_use=True)
def large(s: Subject) -> Iterator[Case]:
    """Many parts, and long parts, keep their order and all their elements."""
    if s.op == "SplitToSequence":
        yield Case(s.data((2, 131)), axis=1, keepdims=0).named("count").large()
        yield Case(s.whole((3, 131, 5), 99), 32, axis=1).named("parts").large()
    else:
        yield Case([s.data(2) for _ in range(131)], axis=1, new_axis=1).named("count").large()
        yield Case([s.whole((3, n, 5), 99) for n in (64, 1, 67)], axis=1).named("parts").large()
