"""The harness vectors: questions on Part 3's own rules.

Every answer here is worked out from the text and written down. None is computed by the code that it checks.
"""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness import (
    claims,
    documents,
    editions,
    elements,
    files,
    outcomes,
    protocol,
    reports,
    selection,
    structure,
    tolerances,
    values,
)

_MODULES = (
    documents,
    values,
    files,
    editions,
    claims,
    selection,
    structure,
    elements,
    tolerances,
    outcomes,
    reports,
    protocol,
)


def vectors() -> Iterator[Vector]:
    for module in _MODULES:
        yield from module.vectors()
