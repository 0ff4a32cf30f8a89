"""Fresh graphs: one drawn node, or varied patterns and drawn nodes that are spliced together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onnx_conformance.fuzzing.moves import MOVES
from onnx_conformance.fuzzing.sketch import Float64Tracer, Sketch, is_finite
from onnx_conformance.graphs.book import Pattern, Variation
from onnx_conformance.graphs.tracing import Traced, several
from onnx_conformance.operators.interpreter import NodeError
from onnx_conformance.recipes.cases import Impossible

_TRIES = 4  # to fit a piece to what is there
_MOST_NODES = 24  # beyond them no piece is added, since few bounds stay sharp


@dataclass(frozen=True)
class Piece:
    """A pattern, with what is found out about it when it is first drawn."""

    pattern: Pattern

    @cached_property
    def operators(self) -> set[str]:
        return {call.entry.operator for call, _ in self.pattern.calls(Float64Tracer)}

    @cached_property
    def variations(self) -> list[Variation]:
        """Of the nodes and the place. Type, operator set and later runs are drawn for the whole graph."""
        plain, *others = self.pattern.variations(Float64Tracer)
        return [plain, *(v for v in others if v.hook or v.body or v.place is not plain.place)]

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        return list(self.pattern.layouts(self.pattern.shape).values())


def single(operator: str, g: Sketch, stretch: int) -> Sequence[Traced]:
    """`stretch` is added to the first extent of the input, for a later run."""
    move, dice, type_ = MOVES[operator], g.dice, g.s.type
    shape = list(_stretched(dice.shape(dice.pick(move.ranks)), stretch))
    if shape and move.empty and dice.chance(0.05):
        shape[dice.axis(len(shape))] = 0
    if move.domain:
        values = g.s.uniform(shape, *move.domain)
    else:
        values = g.s.data(shape) if move.any_values and dice.chance(0.4) else g.values(shape, type_)
    return several(move.write(g, operator, g.leaf(values, "const" if dice.chance(0.04) else "fed")))


def spliced(pieces: Sequence[Piece], operators: Sequence[str], g: Sketch, stretch: int) -> Sequence[Traced]:
    """Each part reads a result of an earlier one, mostly the last. What none reads is an output."""
    dice, g.stays_finite = g.dice, True
    parts = [dice.pick(pieces) for _ in range(dice.pick((1, 1, 2, 2, 3)) if pieces else 0)]
    moves = [None] * (dice.between(len(parts) == 1, 2) + 2 * (not parts)) if operators else []
    shape = (
        dice.pick([parts[0].pattern.shape] * 9 + parts[0].shapes) if parts else dice.shape(dice.between(1, 4))
    )
    values = [g.fed(*_stretched(dice.near(shape), stretch))]
    loose: list[Traced] = []
    for part in dice.shuffled([*parts, *moves]):
        for _ in range(_TRIES if len(g.calls) < _MOST_NODES else 0):
            x, calls = values[-1] if dice.chance(0.8) else dice.pick(values), len(g.calls)
            with suppress(Impossible, NodeError):
                results = _varied(g, part, x) if part else _moved(g, dice.pick(operators), x)
                is_read = any(x in call.inputs for call, _ in g.calls[calls:])
                loose = [y for y in loose if y is not x or not is_read or dice.chance(0.1)] + list(results)
                values += filter(_is_ordinary, results)
                break
    if len(g.calls) < 2:
        raise Impossible("too few parts fit")
    return loose


def _stretched(shape: Sequence[int], stretch: int) -> tuple[int, ...]:
    return tuple(extent + stretch * (axis == 0) for axis, extent in enumerate(shape))


def _varied(g: Sketch, piece: Piece, x: Traced) -> Sequence[Traced]:
    dice = g.dice
    variation, other = (dice.pick(piece.variations) for _ in range(2))
    hook, body = variation.hook or other.hook, variation.body or other.body or piece.pattern.body
    with g.piece(hook):
        with g.unhooked():
            if x.type is not g.s.type:
                x = g.Cast(x, to=g.s.type)
            rank = len(piece.pattern.shape)
            if x.ndim != rank and (dice.chance(0.7) or all(len(shape) != x.ndim for shape in piece.shapes)):
                x = g.Reshape(x, shape=dice.factors(x.array.size, rank))
        try:
            return several((other if variation.hook or variation.body else variation).place(g, x, body))
        except (
            Exception
        ) as error:  # A pattern, and a hook, presume much of the input that they were written for.
            raise Impossible(str(error)) from error


def _moved(g: Sketch, operator: str, x: Traced) -> Sequence[Traced]:
    move = MOVES[operator]
    if x.ndim not in move.ranks or not (x.array.size or move.empty):
        raise Impossible(f"{operator} does not take this shape")
    with g.piece():
        return several(move.write(g, operator, x))


def _is_ordinary(y: Traced) -> bool:
    return isinstance(y.value, np.ndarray) and y.type.kind != "string" and y.value.size > 0 and is_finite(y)
