"""Series of cases that come from a table: their names, their share of the corpus, and their use as runs."""

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from onnx_conformance.recipes.cases import AnyCase
from onnx_conformance.recipes.pairs import Choice
from onnx_conformance.recipes.subject import Subject

T = TypeVar("T")
Kind = TypeVar("Kind", bound=AnyCase)

_WIDELY_LOADED = 21  # the last operator set that most runtimes load
_MAIN_TYPES = ("float32", "uint8", "int8")


def name_of(choice: Choice) -> str:
    """The levels of a choice. An empty level is the plain one, and goes unsaid."""
    return "_".join(filter(None, choice.values())) or "plain"


def thinned(s: Subject, rows: Iterable[T], step: int = 4) -> Iterable[T]:
    """Every row for a main type in a version that most runtimes load, and otherwise one row in `step`.

    A rarer type has no row in a later version. Types of different widths start at different rows.
    """
    is_late, is_rare = s.version > _WIDELY_LOADED, s.type.name not in _MAIN_TYPES
    if is_late and is_rare:
        return ()
    return islice(rows, s.type.bits.bit_length() % step, None, step) if is_late or is_rare else rows


def at_size(s: Subject, rows: Iterable[T], step: int = 4) -> Iterable[T]:
    """Like `thinned`, but float32 has every row in a later version too, since each has its own threshold."""
    return rows if s.type.name == "float32" else thinned(s, rows, step)


def in_turn(runs: Iterable[Kind]) -> Kind:
    """One loaded model that takes each of these cases, and then the first again."""
    first, *others = runs
    return first.runs_on(*others, first)
