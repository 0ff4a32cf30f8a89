"""Questions that every operator which moves data is asked."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, RecipeBook, Setting, Subject
from onnx_conformance.recipes.cases import AnyCase
from onnx_conformance.values import Array

INDEX_TYPES = ("int32", "int64")
FEW = ("float32", "int64", "string")  # the element types in which containers are tried

Draw = Callable[[Sequence[int]], Array]
# A typical use of an operator: given where to draw its data from, and an extent for one of the data's axes.
Use = Callable[[Subject, Draw, int], AnyCase]


def _cycled(s: Subject, shape: Sequence[int], *values: float) -> Array:
    return s.tensor([values[i % len(values)] for i in range(math.prod(shape))]).reshape(shape)


def _subnormals(s: Subject, shape: Sequence[int]) -> Array:
    return s.spread(shape, s.type.smallest_normal / 2**20, s.type.smallest_normal / 2)


@dataclass(frozen=True)
class _Kind:
    """A kind of data. Without a purpose of its own, it takes the docstring of the use."""

    name: str
    draw: Callable[[Subject, Sequence[int]], Array]
    purpose: str | None = None
    types: Sequence[str] | None = None
    extent: int = 3
    finish: Callable[[AnyCase], AnyCase] = lambda case: case


_KINDS = (
    _Kind("values", Subject.data, types=EVERY),
    _Kind("long", Subject.data, f"An axis of {LONG} elements is moved to its very end.", extent=LONG),
    _Kind(
        "non_finite",
        lambda s, shape: _cycled(s, shape, NAN, INF, NAN, -INF, NAN),
        "NaN and the infinities are moved like any other value.",
    ),
    _Kind(
        "minus_zero",
        lambda s, shape: _cycled(s, shape, -0.0, 0.0, -0.0, -0.0, 1.5),
        "A zero keeps its sign when it is moved.",
        finish=AnyCase.zeros_signed,
    ),
    _Kind(
        "subnormal",
        _subnormals,
        "A subnormal number is moved unchanged.",
        finish=lambda case: case.checks("ieee.subnormal"),
    ),
)


def moves_data(recipe: RecipeBook, *operators: str, over: str | None = None) -> Callable[[Use], Use]:
    """Make recipes of one use: in every element type, on a long axis, and on each kind of special value."""

    def cook_of(use: Use, kind: _Kind) -> Callable[[Subject], AnyCase]:
        @functools.wraps(use)
        def cook(s: Subject) -> AnyCase:
            case = use(s, functools.partial(kind.draw, s), kind.extent)
            return kind.finish(case.named("", kind.purpose))

        return cook

    def register(use: Use) -> Use:
        for kind in _KINDS:
            recipe(*operators, types=kind.types, over=over, name=kind.name)(cook_of(use, kind))
        return use

    return register


def about_shapes(cook: Callable[[Subject], Iterable[AnyCase]]) -> Callable[[Subject], Iterator[AnyCase]]:
    """Give every case of a recipe the tag `shape`."""

    @functools.wraps(cook)
    def tagged(s: Subject) -> Iterator[AnyCase]:
        return (case.tagged("shape") for case in cook(s))

    return tagged


def setting(s: Subject, values: object) -> Setting:
    """A setting in the subject's type, for a recipe that ranges over an operator's index types."""
    return Setting(s.tensor(values))


def floats(s: Subject, *shape: int) -> Array:
    """float32 data, whichever type the recipe ranges over."""
    return s.data(shape, "float32")


def axes_of_a_square(s: Subject) -> Iterator[tuple[int, str]]:
    yield 1, "axis_1"
    if s.version >= 11:
        yield -1, "axis_minus_1"
