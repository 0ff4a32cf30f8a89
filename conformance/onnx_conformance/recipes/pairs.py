"""Few combinations of attributes and operands in which every two choices meet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product

Choice = Mapping[str, str]


def pairs(
    factors: Mapping[str, Sequence[str]], valid: Callable[[Choice], bool] = lambda _: True
) -> Iterator[Choice]:
    """Choices of one level of each factor. Any two levels that some valid choice has stand together in one.

    The choices follow from the arguments alone. Name a case by its levels, so that its id says what it holds.
    """
    rows = [row for row in product(*factors.values()) if valid(dict(zip(factors, row, strict=True)))]
    meetings = {row: frozenset(combinations(enumerate(row), 2)) for row in rows}
    wanted = set().union(*meetings.values())
    while wanted:
        best = max(rows, key=lambda row: len(meetings[row] & wanted))
        wanted -= meetings[best]
        yield dict(zip(factors, best, strict=True))
