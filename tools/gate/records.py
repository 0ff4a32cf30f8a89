"""What editors write down by hand under spec/records: open questions, statuses and known divergences."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from onnx_conformance.errors import InputError
from tools import ROOT

RECORDS = ROOT / "spec" / "records"
T = TypeVar("T")


@dataclass(frozen=True)
class OpenQuestion:
    """Something that Part 1 or Part 2 leaves open. Informative vectors name it; `vectors` lists others."""

    id: str
    source: Path
    title: str
    text: str
    part: int = 2
    vectors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Status:
    """Why operator versions are `self-checked`, `underspecified` or `deprecated` rather than `witnessed`.

    With `question`, every vector of these versions is informative.
    """

    id: str
    source: Path
    status: str
    triples: tuple[str, ...]
    reason: str
    question: str | None = None


@dataclass(frozen=True)
class Unexercised:
    """Cells that no model can exercise, each written as `ai.onnx/Op/1 T=tensor(float)`."""

    id: str
    source: Path
    cells: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Divergence:
    """One cause for which a witness answers wrongly, crashes or hangs. `reason` cites the operator's text."""

    id: str
    source: Path
    reason: str
    vectors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Part1Entry:
    """A clause of Part 1: patterns for the search keys of the vectors that decide it, or why none can."""

    id: str
    source: Path
    title: str
    keys: tuple[str, ...] | None = None
    reason: str = ""


def questions(root: Path = RECORDS) -> dict[str, OpenQuestion]:
    return {q.id: q for q in load(OpenQuestion, root / "questions")}


def statuses(root: Path = RECORDS) -> dict[str, Status]:
    """By triple."""
    return {triple: status for status in load(Status, root / "status") for triple in status.triples}


def unexercised(root: Path = RECORDS) -> dict[str, Unexercised]:
    """By cell, in the form of `str(Cell)`."""
    return {cell: entry for entry in load(Unexercised, root / "cells") for cell in entry.cells}


def divergences(witness: str, root: Path = RECORDS) -> list[Divergence]:
    return list(load(Divergence, root / "divergences" / witness))


def load(record: type[T], folder: Path, files: str = "*.toml") -> Iterator[T]:
    seen: dict[str, Path] = {}
    for path in sorted(folder.glob(files)):
        try:
            tables = tomllib.loads(path.read_text("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path}: {error}") from None
        for name, table in tables.items():
            if seen.setdefault(name, path) != path:
                raise InputError(f"{path}: [{name}] is in {seen[name]} too")
            if not isinstance(table, dict):
                raise InputError(f"{path}: `{name}` stands before the first [heading]")
            try:
                yield record(**{"id": name, "source": path} | {k: _frozen(v) for k, v in table.items()})
            except TypeError as error:
                raise InputError(f"{path}: [{name}]: {error}") from None


def _frozen(value: object) -> object:
    if isinstance(value, str):
        return " ".join(value.split())
    return tuple(value) if isinstance(value, list) else value
