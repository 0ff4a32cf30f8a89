"""What the pinned `onnx` defines and no vector exercises."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.catalogue import OperatorVersion, exercised_cells
from onnx_conformance.operators.registry import definitions
from tools.gate import records


def gaps(entry: OperatorVersion, vectors: Sequence[Vector], excused_cells: set[str]) -> Iterator[str]:
    """What one operator version lacks, given its own vectors."""
    if (entry.domain, entry.operator, entry.version) not in definitions():
        yield "no definition in the reference evaluator"
    if not vectors:
        yield "no vector"
        return
    features = [vector.features for vector in vectors]
    exercised = exercised_cells(entry.triple, features)
    missing = [cell for cell in entry.cells if cell not in exercised and str(cell) not in excused_cells]
    if missing:
        yield "cells " + " ".join(f"{cell.variable}={cell.type}" for cell in missing)
    uses = [use for own in features for use in own.operators if use.triple == entry.triple]
    never_given = [
        n for n in entry.attributes if n != "consumed_inputs" and all(n not in u.attributes for u in uses)
    ]
    optional = [p.name for p in entry.inputs + entry.outputs if p.optional]
    never_given += [name for name in optional if all(name not in use.operands for use in uses)]
    if never_given:
        yield "never given: " + " ".join(never_given)
    defaulted = [name for name, attribute in entry.attributes.items() if attribute.default]
    always_given = [name for name in defaulted if all(name in use.attributes for use in uses)]
    always_given += [name for name in optional if all(name in use.operands for use in uses)]
    if always_given:
        yield "never left out: " + " ".join(always_given)


def gaps_by_triple(entries: Sequence[OperatorVersion], root: Path) -> dict[str, list[str]]:
    own, excused = defaultdict(list), set(records.unexercised())
    for vector in iter_vectors(root, {entry.operator for entry in entries}):
        own[vector.triple].append(vector)
    return {
        entry.triple: lacks for entry in entries if (lacks := list(gaps(entry, own[entry.triple], excused)))
    }
