"""A vector that corrupts the heap passes in some runs, and in others brings its worker down."""

import re
from collections.abc import Container, Iterable

from onnx_conformance.reports.results import Outcome, Result

# The last words of glibc's allocator when it finds its own records overwritten.
_DAMAGED = re.compile(r"stderr ends:.*^(corrupted |double free|(free|malloc\w*|realloc)\(\): )", re.S | re.M)


def broken_operators(results: Iterable[Result]) -> set[str]:
    """Those, as `domain/operator`, in which a vector met a crash, a hang or a garbled reply."""
    return {_operator(result) for result in results if result.outcome is Outcome.ERROR and not result.refused}


def may_have_lain_hidden(result: Result, broken: Container[str]) -> bool:
    """Whether it is such a crash, in an operator that was `broken` in the earlier run too."""
    return _operator(result) in broken and bool(_DAMAGED.search(result.message))


def _operator(result: Result) -> str:
    return "/".join(result.id.split("/")[:2])
