"""The move of each operator, and the first inputs that suit it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from onnx_conformance.fuzzing.sketch import Sketch
from onnx_conformance.graphs.tracing import Results, Traced

Write: TypeAlias = Callable[[Sketch, str, Traced], Results]

ANY_RANK, WITH_AXIS, IMAGES = (0, 1, 1, 2, 2, 3, 3, 4, 5), (1, 2, 2, 3, 3, 4, 4, 5), (3, 4, 4, 4, 5)


@dataclass(frozen=True)
class Move:
    """`ranks` are those of the first input, the likelier ones repeated.

    On its own, the operator gets values within `domain`; with `any_values`, also some that use every bit; and
    with `empty`, also a tensor that has no elements. Its `weight` is its share of the draws.
    """

    write: Write
    ranks: Sequence[int]
    domain: tuple[float, float] | None
    any_values: bool
    empty: bool
    weight: int


MOVES: dict[str, Move] = {}


def move(
    operators: str,
    ranks: Sequence[int] = ANY_RANK,
    *,
    domain: tuple[float, float] | None = None,
    any_values: bool = False,
    empty: bool = False,
    weight: int = 2,
) -> Callable[[Write], Write]:
    def register(write: Write) -> Write:
        MOVES.update(dict.fromkeys(operators.split(), Move(write, ranks, domain, any_values, empty, weight)))
        return write

    return register
