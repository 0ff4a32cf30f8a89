"""The coverage of each operator version: its status, its cells and its attributes."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.catalogue import OperatorVersion, exercised_cells, operator_versions
from tools.gate import records
from tools.gate.obligations import is_reason
from tools.gate.problem import BuildProblem, line_of
from tools.gate.summary import STATUSES, CellCoverage, Version

UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Reasons:
    """What the editors have written on why a version is not witnessed, or a cell has no vector."""

    statuses: Mapping[str, records.Status]
    cells: Mapping[str, records.Unexercised]

    def problems(self) -> Iterator[BuildProblem]:
        for status in {status.id: status for status in self.statuses.values()}.values():
            for misfit in _misfits(status):
                yield _at(status.source, status.id, misfit, "Mend the record, or remove it")
            if status.status not in STATUSES.keys() - {"witnessed"} or not is_reason(status.reason):
                cure = "Give a reason, and one of self-checked, underspecified and deprecated"
                yield _at(status.source, status.id, f"has no reason, or the status {status.status!r}", cure)
        for entry in {entry.id: entry for entry in self.cells.values()}.values():
            if not is_reason(entry.reason):
                yield _at(entry.source, entry.id, "has no reason", "Say why no model can exercise the cells")


def _misfits(status: records.Status) -> Iterator[str]:
    """A `question` takes every vector of a version out of the count, so it has to be about that version."""
    question = records.questions(status.source.parents[1]).get(status.question) if status.question else None
    for triple in status.triples:
        if not (entry := operator_versions().get(triple)):
            yield f"names {triple}, which is no operator version"
        elif status.status == "deprecated":
            yield from () if entry.deprecated else [f"calls {triple} deprecated, which it is not"]
        elif status.question and status.status != "underspecified":
            yield f"makes the vectors of {triple} informative, and does not call it underspecified"
        elif question and not re.search(rf"\b{entry.operator}\b", f"{question.title} {question.text}"):
            yield f"ties {triple} to the question {question.id}, which does not speak of {entry.operator}"


def _at(source: Path, name: str, message: str, cure: str) -> BuildProblem:
    return BuildProblem("record", str(source), line_of(source, f"[{name}]"), f"[{name}] {message}", cure)


def _attributes(entry: OperatorVersion, vectors: Sequence[Vector]) -> dict[str, dict[str, int]]:
    uses = [use for vector in vectors for use in vector.features.operators if use.triple == entry.triple]

    def shown(value: object) -> str:
        if value is None or value is True:
            return "given" if value else "left out"
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")

    counts = {
        name: Counter(shown(use.attributes.get(name)) for use in uses) for name in sorted(entry.attributes)
    }
    return {name: dict(values.most_common()) for name, values in counts.items()}


def outline(entry: OperatorVersion, vectors: Sequence[Vector], witnessed: bool, reasons: Reasons) -> Version:
    """`vectors` are the version's own that gave their expected result."""
    bound = Counter(cell for vector in vectors for cell in exercised_cells(entry.triple, [vector.features]))
    excuses = {cell: excuse.reason for cell in entry.cells if (excuse := reasons.cells.get(str(cell)))}
    cells = tuple(
        CellCoverage(cell.variable, cell.type, bound[cell], excuses.get(cell, "")) for cell in entry.cells
    )
    record = reasons.statuses.get(entry.triple)
    status = record.status if record else "witnessed" if witnessed else UNEXPLAINED
    counted = sum(not vector.informative for vector in vectors)
    return Version(
        entry.triple, status, record.reason if record else "", cells, _attributes(entry, vectors), counted
    )


def version_problems(version: Version, path: str) -> Iterator[BuildProblem]:
    """For a version that has vectors, which lie in `path`."""
    if missing := [f"{c.constraint}={c.type}" for c in version.cells if not c.vectors and not c.excuse]:
        cure = "Add a recipe, or state under spec/records/cells why no model can exercise them"
        yield BuildProblem("cell", path, 1, f"{version.triple} has no vector for {', '.join(missing)}", cure)
    if version.status == UNEXPLAINED:
        message = f"{version.triple} is not witnessed: no runtime passes any of its vectors that count"
        yield BuildProblem(
            "status", path, 1, message, "Give it a status and a reason under spec/records/status"
        )
