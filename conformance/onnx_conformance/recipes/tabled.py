"""Recipes that make a case from each row of a table: of real sizes, of later runs, or of pairs of choices."""

import functools
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from onnx_conformance.model.catalogue import versions_of
from onnx_conformance.recipes import Case, RecipeBook, Subject
from onnx_conformance.recipes.book import COMMON_OPSET
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.values import Array

Row = TypeVar("Row")
Extents = tuple[int, ...]
Lines = tuple[Extents, Extents]  # a shape, and the axes that an operator runs along

VAST = 2**16 + 1031  # past every 16-bit offset, and past the size from which threads share the work
ONE_LINE: Mapping[str, Extents] = {"line": (VAST,)}
# Each crosses the blocks of the axis worked along, or of those beside it. `blocks` fills them exactly.
ALONG_ONE_AXIS: Mapping[str, Lines] = {
    "long_rows": ((7, 4099), (1,)),
    "many_rows": ((4099, 19), (1,)),
    "first": ((1031, 67), (0,)),
    "middle": ((3, 131, 259), (1,)),
    "blocks": ((2, 32, 16, 16), (1,)),
    "vast": ((2, VAST), (1,)),
}


def _versions(operator: str, since: int) -> list[int]:
    """The version that most runtimes have, and then the latest if that is another."""
    entries = [entry for entry in versions_of(operator) if entry.version >= since]
    common = next(entry for entry in entries if entry.last >= COMMON_OPSET)
    return sorted({common.version, entries[-1].version})


def at_real_sizes(
    recipe: RecipeBook,
    *operators: str,
    rows: Mapping[str, Row],
    types: Sequence[str] = ("float32",),
    also: Sequence[str] = (),
    since: int = 1,
    over: str | None = None,
) -> Callable[[Callable[[Subject, Row], Case]], Callable[[Subject, Row], Case]]:
    """Every row in each of `types`, at the version that most runtimes have, and in the first at the latest.

    Types mostly share a kernel's way of splitting work, so each type of `also` gets one row. Which one
    differs from operator to operator.
    """

    def register(use: Callable[[Subject, Row], Case]) -> Callable[[Subject, Row], Case]:
        @functools.wraps(use)
        def every_row(s: Subject) -> Iterator[Case]:
            return (use(s, row).named(name).large() for name, row in rows.items())

        @functools.wraps(use)
        def one_row(s: Subject) -> Case:
            name = list(rows)[zlib.crc32(f"{s.op}/{s.version}/{s.type}".encode()) % len(rows)]
            return use(s, rows[name]).named(name).large()

        for operator in operators:
            common, *latest = _versions(operator, since)
            add = functools.partial(recipe, operator, over=over, name="large")
            add(types=types, since=common, until=common)(every_row)
            add(types=also, since=common, until=common)(one_row)
            if latest and len(rows) > 1:
                add(types=types[:1], since=latest[0])(every_row)
        return use

    return register


@dataclass(frozen=True)
class Turn:
    """One run of a loaded model. `number` changes whenever the shape-like inputs should."""

    shape: Extents
    number: int

    def pick(self, *options: Row) -> Row:
        return options[self.number % len(options)]

    @property
    def narrowed(self) -> Extents:
        """A shape that broadcasts to `shape`, along other axes in each turn."""
        kept = self.pick((0, 1, 2), (2,), (0, 1), (1,), ())
        return tuple(extent if axis in kept else 1 for axis, extent in enumerate(self.shape))


# Other values; other settings; as many elements in another shape; more elements; fewer.
_TURNS = (
    *(Turn((2, 3, 4), number) for number in (0, 0, 1)),
    Turn((4, 2, 3), 2),
    Turn((3, 4, 5), 3),
    Turn((1, 2, 2), 4),
)
_AGAIN = "One loaded model takes other values, settings and shapes, and then the first again."
Turns = Callable[[Subject, Turn], Mapping[str, Case]]


def in_later_runs(
    recipe: RecipeBook, *operators: str, since: int = 1, latest: bool = True, over: str | None = None
) -> Callable[[Turns], Turns]:
    """A vector for each name that the function returns, with a data set for each turn and the first again."""

    def register(use: Turns) -> Turns:
        def later_runs(s: Subject) -> Iterator[Case]:
            turns = [use(s, turn) for turn in _TURNS]
            for name in turns[0]:
                yield in_turn(cases[name] for cases in turns).named(name, _AGAIN)

        for operator in operators:
            for version in _versions(operator, since)[: 2 if latest else 1]:
                recipe(operator, since=version, until=version, over=over)(later_runs)
        return use

    return register


def in_pairs(
    recipe: RecipeBook,
    *operators: str,
    since: int = 1,
    valid: Callable[[Choice], bool] = lambda _: True,
    **factors: str,
) -> Callable[[Callable[[Subject, Choice], Case]], Callable[[Subject, Choice], Case]]:
    """Cases in which every two levels meet. Each factor lists its levels with spaces between."""

    def register(use: Callable[[Subject, Choice], Case]) -> Callable[[Subject, Choice], Case]:
        @functools.wraps(use)
        def cook(s: Subject) -> Iterator[Case]:
            for choice in pairs({name: levels.split() for name, levels in factors.items()}, valid):
                yield use(s, choice).named("_".join(choice.values())).tagged("pairs")

        for operator in operators:
            version = _versions(operator, since)[0]
            recipe(operator, since=version, until=version, name="pairs")(cook)
        return use

    return register


AXIS_OF = {"first": 0, "middle": -2, "last": -1}


def with_ones(level: str, axes: Iterable[int], shape: Extents = (3, 4, 5)) -> Extents:
    """Extents of 1 on these axes (`thin`), on the others (`lone`), or on none (`full`)."""
    along = {axis % len(shape) for axis in axes}
    ones = {"thin": along, "lone": set(range(len(shape))) - along, "full": set()}[level]
    return tuple(1 if axis in ones else extent for axis, extent in enumerate(shape))


def cycled(draw: Callable[[int], Array], shape: Extents) -> Array:
    """A line of 61 values again and again. It ends in the greatest, whose result is least likely a zero."""
    line = np.resize(draw(61), shape)
    line[..., -1] = line.max()
    return line


def moved(s: Subject, shape: Sequence[int]) -> Array:
    """`data` of a real size. Above rank 3 the inner axes repeat sooner, to stay small on disk."""
    return s.repeating(shape, s.data, windows=3 if len(shape) > 3 else 0)


def marks(shape: Extents, axes: Extents, shift: int = 0) -> Array:
    """True at one place of each line: its end, its start, or beside the edge of a block, by turns."""
    length = math.prod(shape[axis] for axis in axes)
    edge = 1 << max(length - 1, 1).bit_length() - 1
    places = np.array([length - 1, edge, 0, edge - 1, length // 2, length - 2, length // 3]) % length
    grid = np.indices(shape, sparse=True)
    # This is the order of `Subject.repeating`, so the marks add no slices to the axes beside the lines.
    order = [index % 37 % 7 for axis, index in enumerate(grid) if axis not in axes]
    place = np.ravel_multi_index([grid[axis] for axis in axes], [shape[axis] for axis in axes])
    return np.asarray(place == places[(sum(order) + shift) % len(places)])


def peaked(s: Subject, lines: Lines, low: int, high: int, peak: float) -> Array:
    """Whole numbers from `low` to `high`, with `peak` added to one in each line."""
    ground = s.repeating(lines[0], lambda base: s.integers(base, low, high, "float64"))
    return np.asarray(ground + peak * marks(*lines)).astype(s.type.dtype)
