"""The choices that decide a fresh model, such as extents and axes. Its values are drawn apart."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")
Shape = tuple[int, ...]

# Mostly small, and sometimes on either side of a register or a block.
_EXTENTS = (*[1, 2, 3, 4] * 6, *[2, 3, 5] * 3, 6, 6, 7, 8, 8, 9, 12, 15, 16, 16, 17, 24, 32, 33, 67)
_MOST_ELEMENTS = 1200


class Dice:
    """Only `random()` is used, whose stream Python keeps the same in every release."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed).random

    def chance(self, share: float = 0.5) -> bool:
        return self._random() < share

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self._random() * max(high - low + 1, 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def weighted(self, weights: Mapping[T, int]) -> T:
        return self.pick([option for option, weight in weights.items() for _ in range(weight)])

    def maybe(self, value: T, share: float = 0.5) -> T | None:
        return value if self.chance(share) else None

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return sorted(options, key=lambda _: self._random())

    def extent(self) -> int:
        return self.pick(_EXTENTS)

    def shape(self, rank: int) -> Shape:
        while math.prod(shape := tuple(self.extent() for _ in range(rank))) > _MOST_ELEMENTS:
            pass
        return shape

    def near(self, shape: Shape) -> Shape:
        """A shape of this rank that keeps some of the extents."""
        drawn = tuple(
            self.maybe(new, 0.35) or old for old, new in zip(shape, self.shape(len(shape)), strict=True)
        )
        return drawn if math.prod(drawn) <= _MOST_ELEMENTS else shape

    def factors(self, size: int, rank: int) -> list[int]:
        """So many extents, one at least, whose product is `size`."""
        extents = []
        for _ in range(rank - 1):
            extents.append(self.divisor(size))
            size //= extents[-1]
        return self.shuffled([*extents, size])

    def divisor(self, number: int) -> int:
        return self.pick([n for n in range(1, number + 1) if not number % n] or [1])

    def signed(self, position: int, length: int) -> int:
        """An axis or an index, counted from the front or from the back."""
        return position - length * self.chance(0.4)

    def axis(self, rank: int) -> int:
        return self.signed(self.between(0, rank - 1), rank)

    def axes(self, rank: int) -> list[int]:
        """One or more, in any order."""
        return [self.signed(axis, rank) for axis in self.shuffled(range(rank))[: self.between(1, rank)]]

    def narrowed(self, shape: Sequence[int]) -> Shape:
        """A shape that broadcasts to this one."""
        kept = shape[self.between(0, len(shape)) if self.chance() else 0 :]
        return tuple(1 if self.chance(0.25) else extent for extent in kept)

    def partner(self, shape: Sequence[int]) -> Shape:
        """A shape that broadcasts with this one, and may widen it."""
        widened = [self.between(1, 4) if extent == 1 else extent for extent in shape]
        return self.narrowed([self.between(1, 2)] * self.chance(0.15) + widened)
