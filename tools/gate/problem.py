"""A reason for the build to fail."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from onnx_conformance.formats.escaping import one_line

_SHOWN = 25  # problems of one kind


@dataclass(frozen=True, order=True)
class BuildProblem:
    """What is wrong, where, and how to mend it. `kind` groups problems that share a cause."""

    kind: str
    path: str
    line: int
    message: str
    cure: str

    def __str__(self) -> str:
        path = self.path.removeprefix(os.getcwd() + os.sep)
        return one_line(f"{path}:{self.line}: {self.message}. {self.cure}. [{self.kind}]")


def line_of(path: Path, text: str) -> int:
    """The first line of a file that holds `text`, or else 1."""
    lines = path.read_bytes().splitlines() if path.is_file() else []
    return next((number for number, line in enumerate(lines, 1) if text.encode() in line), 1)


def describe(problems: Iterable[BuildProblem]) -> Iterator[str]:
    """Lines for a terminal, with the first few problems of each kind."""
    for kind, group in groupby(sorted(problems), lambda problem: problem.kind):
        alike = list(group)
        yield from map(str, alike[:_SHOWN])
        if len(alike) > _SHOWN:
            yield f"and {len(alike) - _SHOWN:,} more of the kind [{kind}], which coverage.json lists"
