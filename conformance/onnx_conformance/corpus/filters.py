"""Narrowing a run to some of the selected vectors: by operator, tag and pattern, or to one shard."""

import hashlib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import quoted
from onnx_conformance.formats.problems import suggestion


@dataclass(frozen=True)
class Filter:
    """Keeps a vector of any of the operators, with any of the tags, in whose id the pattern is found."""

    operators: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    pattern: str = ""

    def __bool__(self) -> bool:
        return bool(self.operators or self.tags or self.pattern)

    def __str__(self) -> str:
        parts = [*(f"--op {name}" for name in self.operators), *(f"--tag {tag}" for tag in self.tags)]
        return " ".join([*parts, f"-k {self.pattern}"] if self.pattern else parts)

    def keeps(self, vector: Listed) -> bool:
        return (
            (not self.operators or operator_of(vector.id) in self.operators)
            and (not self.tags or any(tag in self.tags for tag in vector.tags))
            and (not self.pattern or re.search(self.pattern, vector.id) is not None)
        )

    def check_operators(self, known: Collection[str]) -> None:
        """A misspelt operator is an error even where the others select something."""
        for name in self.operators:
            if name not in known:
                raise InputError(f"no vector is for the operator {quoted(name)}{suggestion(name, known)}")

    def nothing_kept(self, vectors: Iterable[Listed]) -> InputError:
        """The error for a filter that keeps none of these vectors, with the nearest name that would."""
        operators: set[str] = set()
        tags: set[str] = set()
        for vector in vectors:
            operators.add(operator_of(vector.id))
            tags.update(vector.tags)
        hints = [
            *(suggestion(name, operators) for name in self.operators if name not in operators),
            *(suggestion(tag, tags) for tag in self.tags if tag not in tags),
            suggestion(self.pattern, operators) if self.pattern not in operators else "",
        ]
        return InputError(f"the filter {self} selects no vector{next(filter(None, hints), '')}")


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, from 1. The id alone decides a vector's shard, whatever else is run."""

    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def keeps(self, vector: Listed) -> bool:
        leading = int.from_bytes(hashlib.sha256(vector.id.encode()).digest()[:4], "big")
        return leading % self.count == self.index - 1


def operator_of(vector_id: str) -> str:
    """The second part of an id."""
    return vector_id.partition("/")[2].partition("/")[0]
