"""What the pinned `onnx` defines and no vector exercises: `python -m tools.gaps`."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.catalogue import OperatorVersion, exercised_cells, operator_versions
from onnx_conformance.operators.registry import definitions
from onnx_conformance.resources import VECTORS
from tools import records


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
    uses = [
        use for entry_features in features for use in entry_features.operators if use.triple == entry.triple
    ]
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


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.gaps", description=__doc__)
    parser.add_argument("--op", nargs="+", default=[], help="only these operators")
    parser.add_argument("--root", type=Path, default=VECTORS)
    options = parser.parse_args(arguments)
    by_triple = defaultdict(list)
    for vector in iter_vectors(options.root, options.op):
        by_triple[vector.triple].append(vector)
    excused = set(records.unexercised())
    entries = [e for e in operator_versions().values() if not options.op or e.operator in options.op]
    found = {entry.triple: list(gaps(entry, by_triple[entry.triple], excused)) for entry in entries}
    for triple, lacks in found.items():
        if lacks:
            print(f"{triple}: {'; '.join(lacks)}")
    print(f"{sum(map(bool, found.values()))} of {len(found)} operator versions have gaps")
    return 1 if any(found.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
