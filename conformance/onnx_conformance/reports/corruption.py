"""A vector that corrupts the heap passes in some runs, and in others brings its worker down."""

import re
from collections.abc import Iterable

from onnx_conformance.reports.results import Result

# The last words of glibc's allocator when it finds its own records overwritten.
_DAMAGED = re.compile(r"stderr ends:.*^(corrupted |double free|(free|malloc\w*|realloc)\(\): )", re.S | re.M)


def may_have_lain_hidden(result: Result, crashed: Iterable[str]) -> bool:
    """Whether it is such a crash, in an operator of which some vector `crashed` in the earlier run too."""
    operator = result.id.split("/")[:2]
    return bool(_DAMAGED.search(result.message)) and any(id_.split("/")[:2] == operator for id_ in crashed)
