"""Few combinations of attributes and operands in which every two choices meet."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product

Choice = Mapping[str, str]


def pairs(
    factors: Mapping[str, Sequence[str]], valid: Callable[[Choice], bool] = lambda _: True, *, sample: int = 0
) -> Iterator[Choice]:
    """Choices of one level of each factor. Any two levels that some valid choice has stand together in one.

    The choices follow from the arguments alone. Name a case by its levels, so that its id says what it holds.
    Where the combinations are too many to list, only a `sample` of them is searched.
    """
    candidates = _drawn(factors.values(), sample) if sample else product(*factors.values())
    rows = [row for row in candidates if valid(dict(zip(factors, row, strict=True)))]
    meetings = {row: frozenset(combinations(enumerate(row), 2)) for row in rows}
    wanted = set().union(*meetings.values())
    while wanted:
        best = max(rows, key=lambda row: len(meetings[row] & wanted))
        wanted -= meetings[best]
        yield dict(zip(factors, best, strict=True))


def _drawn(factors: Iterable[Sequence[str]], count: int) -> Iterator[tuple[str, ...]]:
    rng = random.Random(0)
    columns = [[levels[rng.getrandbits(32) % len(levels)] for _ in range(count)] for levels in factors]
    return zip(*columns, strict=True)
