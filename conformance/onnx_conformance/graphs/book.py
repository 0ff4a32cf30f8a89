"""A pattern is written once. Its book derives a recipe for each of its variations."""

import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from onnx_conformance.graphs import variations
from onnx_conformance.graphs.tracing import Hook, Results, Traced, Tracer, several
from onnx_conformance.model.catalogue import selected
from onnx_conformance.operators.interpreter import NodeError
from onnx_conformance.recipes.book import COMMON_OPSET, FLOATS, GRAPH_DOMAIN, Recipe, RecipeBook
from onnx_conformance.recipes.cases import Const, Graph, Impossible, Setting
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.recipes.subject import Subject
from onnx_conformance.values.types import BY_NAME, FLOAT32

Shape: TypeAlias = tuple[int, ...]
Body: TypeAlias = Callable[[Tracer, Traced], Results]
Chain: TypeAlias = Callable[[Tracer, Traced], Traced]  # a body with one result
Place: TypeAlias = Callable[[Tracer, Traced, Body], Results]
Layouts: TypeAlias = Callable[[Shape], Mapping[str, Shape]]

_OTHER_OPSETS = (12, 21, 25)  # an optimiser lists the versions that it rewrites, and may misread some
_TYPES = (*FLOATS, "int32", "int64")


def rows(shape: Shape) -> dict[str, Shape]:
    """For a pattern that works along the last axis. A square hides a wrong axis from a check of shapes."""
    *lead, width = shape
    return {
        "rank_1": (width,),
        "rank_2": (3, width),
        "rank_3": (2, 3, width),
        "rank_5": (2, 1, 2, 1, width),
        "square": (width,) * len(shape),
        "unit": (*lead, 1),
        "one_row": (*[1] * len(lead), width),
        "rank_0": (),
        "no_rows": (0, *shape[1:]),
    }


def images(shape: Shape) -> dict[str, Shape]:
    """For a pattern on (batch, channels, ...). From 8 or 16 channels on, runtimes change the layout."""
    batch, channels, *extents = shape
    return {
        "one_axis": (batch, channels, 5),
        "three_axes": (batch, channels, 2, 3, 2),
        "batch": (2, channels, *extents),
        "square": (batch, *[3] * (len(shape) - 1)),
        "unit": (batch, channels, *extents[:-1], 1),
        "channels_16": (batch, 16, *extents),
        "channels_20": (batch, 20, *extents),
    }


def cubes(shape: Shape) -> dict[str, Shape]:
    """For a pattern that names its axes, and so has one rank."""
    return {
        "square": (3,) * len(shape),
        "unit": (*shape[:-1], 1),
        "unit_first": (1, *shape[1:]),
        "no_rows": (0, *shape[1:]),
    }


def fixed(_: Shape) -> dict[str, Shape]:
    return {}


def _in_branch(g: Tracer, x: Traced, body: Body, *, constant: bool) -> Results:
    condition = g.literal(True, "bool") if constant else g.flag()
    return g.branch(condition, lambda: body(g, x), lambda: body(g, g.Neg(x)))


def _in_loop(g: Tracer, x: Traced, body: Body) -> Results:
    return g.loop(g.literal(2, "int64"), lambda _, state: (g.Neg(state), *several(body(g, state))), x)[1:]


def _with_constant_nodes(g: Tracer, x: Traced, body: Body) -> Results:
    results = body(g, x)
    constants = [leaf for leaf in g.leaves() if leaf.role in ("const", "setting")]
    if not constants:
        raise Impossible("nothing changes")
    for leaf in constants:
        leaf.role = "node"
    return results


def _all_constant(g: Tracer, x: Traced, body: Body) -> Results:
    results = several(body(g, x))
    for leaf in g.leaves():
        leaf.role = "const" if leaf.role == "fed" else leaf.role
    return [g.Concat(result, g.like(result), axis=0) if result.ndim else result for result in results]


def _side_by_side(g: Tracer, x: Traced, body: Body) -> Results:
    """A second copy, on another input, reads the constants of the first."""
    first = several(body(g, x))
    with g.sharing_constants():
        return (*first, *several(body(g, g.like(x))))


def _with_constants_used(g: Tracer, x: Traced, body: Body, use: Chain) -> Results:
    """A fusion that rewrites a constant in place, or renames it, spoils it for its other uses."""
    results = several(body(g, x))
    constants = [leaf for leaf in g.leaves() if leaf.role == "const"]
    if not constants:
        raise Impossible("nothing changes")
    return (*results, *(use(g, leaf) for leaf in constants if leaf.type.bits >= 8))


def _with_ends_read(g: Tracer, x: Traced, body: Body) -> Results:
    results = several(body(g, source := -x))
    return (*results, source, g.Concat(results[0], results[0], axis=0))


_PLACES: dict[str, tuple[str, Place]] = {
    "in_if": ("It stands in the branches of an If.", partial(_in_branch, constant=False)),
    "in_constant_if": (
        "It stands in an If whose condition is a constant.",
        partial(_in_branch, constant=True),
    ),
    "in_loop": ("It stands in the body of a Loop.", _in_loop),
    "in_function": ("It stands in a local function.", lambda g, x, body: g.function(lambda: body(g, x))),
    "constant_nodes": ("Its constants are Constant nodes.", _with_constant_nodes),
    "all_constant": ("All its inputs are constants, so it can be folded.", _all_constant),
    "side_by_side": ("A second copy shares its constants.", _side_by_side),
    "constants_are_outputs": (
        "Its constants are outputs too.",
        partial(_with_constants_used, use=lambda _, leaf: leaf),
    ),
    "constants_read_twice": (
        "Other nodes read its constants too.",
        partial(
            _with_constants_used,
            use=lambda g, leaf: g.Expand(leaf, shape=g.leaf(np.ones(1, np.int64), "fed setting")),
        ),
    ),
    "ends_read_twice": ("Its computed input is an output too, and its result is read on.", _with_ends_read),
    "twice_over": ("A second copy takes its result.", lambda g, x, body: body(g, several(body(g, x))[0])),
    "between_nodes": (
        "Other nodes come before and after it.",
        lambda g, x, body: [g.Identity(y) if not y.type.is_float else -y for y in several(body(g, -x))],
    ),
}


@dataclass(frozen=True)
class Form:
    """A variation that the pattern's author states: another body, which may need a later operator set."""

    name: str
    purpose: str
    body: Body
    opset: int | None = None
    type: str = FLOAT32.name
    later_runs: bool = False


@dataclass(frozen=True)
class Variation:
    """`shapes` are those of the input on which it is tried, in order."""

    name: str
    purpose: str
    shapes: tuple[Shape, ...]
    type: str = FLOAT32.name
    opset: int | None = None
    hook: Hook | None = None
    place: Place = lambda g, x, body: body(g, x)
    later_runs: bool = False
    body: Body | None = None

    @property
    def tags(self) -> tuple[str, ...]:
        """The pattern itself, and the forms that its author states, are not derived by machine."""
        return () if self.body or self == Variation("plain", "", self.shapes) else ("variation",)


@dataclass(frozen=True)
class Pattern:
    """A `minor` pattern is one of a row of siblings, and is varied only in what sets siblings apart."""

    name: str
    purpose: str
    body: Body
    shape: Shape
    layouts: Layouts
    opset: int
    minor: bool
    forms: Sequence[Form]
    types: Sequence[str]

    def calls(self, tracer: type[Tracer] = Tracer) -> variations.Calls:
        """The nodes of the plain pattern."""
        g = tracer(Subject(None, self.opset, FLOAT32, random.Random(0)))
        self.body(g, g.fed(*self.shape))
        return g.calls

    def variations(self, tracer: type[Tracer] = Tracer) -> Iterator[Variation]:
        plain = Variation("plain", "", (self.shape,))
        calls, layouts = self.calls(tracer), {"": self.shape, **self.layouts(self.shape)}
        yield plain
        for form in self.forms:
            yield Variation(
                form.name,
                form.purpose,
                plain.shapes,
                form.type,
                form.opset,
                later_runs=form.later_runs,
                body=form.body,
            )
        yield from (replace(plain, type=name) for name in self.types[1 : 3 if self.minor else None])
        for name, shape in layouts.items():
            if shape != self.shape and (not self.minor or name in ("square", "channels_16")):
                yield Variation(name, f"The input has the shape {list(shape)}.", (shape,))
        versions: set[object] = {tuple(call.entry for call, _ in calls)}
        for opset in _OTHER_OPSETS:
            entries = tuple(selected(c.entry.domain, c.entry.operator, opset) for c, _ in calls)
            if entries not in versions and (not self.minor or opset == 21):
                versions.add(entries)
                yield replace(plain, opset=opset)
        yield replace(
            plain, name="later_runs", purpose="One loaded model runs on several inputs.", later_runs=True
        )
        neighbours = [*variations.attribute_neighbours(calls), *variations.group_neighbours(calls)]
        if not self.minor:
            for name, (purpose, place) in _PLACES.items():
                yield replace(plain, name=name, purpose=purpose, place=place)
            for kind in (
                variations.operand_neighbours,
                variations.omission_neighbours,
                variations.setting_neighbours,
                variations.idle_neighbours,
                variations.use_neighbours,
            ):
                neighbours += kind(calls)
        for neighbour in neighbours:
            if shapes := tuple(dict.fromkeys(layouts[name] for name in neighbour.layouts if name in layouts)):
                yield Variation(neighbour.name, neighbour.purpose, shapes, hook=neighbour.hook)

    def case(self, variation: Variation, s: Subject) -> Graph:
        """Raises Impossible where the variation makes no graph."""
        causes = []
        for shape in variation.shapes:
            try:
                case = self._runs(variation, s) if variation.later_runs else self._case(variation, s, shape)
            except (Impossible, NodeError) as error:
                causes.append(str(error))
            else:
                purpose = f"{self.purpose} {variation.purpose}".strip()
                return case.named("", purpose).tagged(*variation.tags).rewritable()
        raise Impossible("; ".join(causes))

    def _case(self, variation: Variation, s: Subject, shape: Shape, run: int = 0) -> Graph:
        g = Tracer(s, variation.hook, run=run, varying=variation.later_runs)
        return g.case(variation.place(g, g.fed(*shape), variation.body or self.body))

    def _runs(self, variation: Variation, s: Subject) -> Graph:
        """Other extents where the same model serves them, then other values, and then the first run again."""
        first, shape = self._case(variation, s, self.shape), self.shape
        later = [self._case(variation, s, shape, run=1)]
        for axes in (range(len(shape)), range(len(shape) - 1), (0, *range(2, len(shape))), (0,)):
            try:
                other = self._case(
                    variation, s, tuple(n + (axis in axes) for axis, n in enumerate(shape)), run=2
                )
            except (Impossible, NodeError):
                continue
            if axes and model_of(other) == model_of(first):
                later.append(other)
                break
        return in_turn([first, *later])


def model_of(case: Graph) -> object:
    """All that two runs of one model have in common. The values of weights are those of the first."""
    leaves = {
        name: leaf.value.tolist()
        if isinstance(leaf, Setting)
        else leaf.value.shape
        if isinstance(leaf, Const)
        else np.ndim(leaf)
        for name, leaf in case.inputs.items()
    }
    return list(case.nodes), leaves


class PatternBook(RecipeBook):
    """Each pattern is a topic of its own: `conformance.graph/<pattern>/<opset>/<type>_<variation>`."""

    def __init__(self, tag: str, types: Sequence[str] = _TYPES) -> None:
        super().__init__(tag)
        self.types = types
        self.patterns: dict[str, Pattern] = {}

    def add(
        self,
        purpose: str,
        shape: Sequence[int],
        layouts: Layouts,
        bodies: Mapping[str, Body],
        *,
        opset: int = COMMON_OPSET,
        minor: bool = False,
        forms: Sequence[Form] = (),
    ) -> None:
        """Each body takes the tracer and an input of this shape, and gives the outputs."""
        for name, body in bodies.items():
            if name in self.patterns:
                raise ValueError(f"two patterns are named {name}")
            self.patterns[name] = Pattern(
                name, purpose, body, tuple(shape), layouts, opset, minor, forms, self.types
            )

    def contents(self) -> set[tuple[str, str]]:
        return {(name, self.tag) for name in self.patterns}

    def recipes_for(self, topics: Collection[str]) -> Iterator[Recipe]:
        for pattern in self.patterns.values():
            if not topics or pattern.name in topics:
                for number, variation in enumerate(pattern.variations()):
                    triple = f"{GRAPH_DOMAIN}/{pattern.name}/{variation.opset or pattern.opset}"
                    cook, types = partial(pattern.case, variation), (BY_NAME[variation.type],)
                    yield Recipe(cook, triple, None, types, variation.name, self.tag, tentative=number > 0)
