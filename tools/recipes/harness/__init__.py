"""The harness vectors: questions on Part 3's own rules, from the `vectors()` of each module but the kit.

Every answer here is worked out from the text and written down. None is computed by the code that it checks.
"""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from onnx_conformance.corpus.vector import Vector


def vectors() -> Iterator[Vector]:
    for module in iter_modules(__path__):
        if module.name != "kit":
            yield from import_module(f"{__name__}.{module.name}").vectors()
