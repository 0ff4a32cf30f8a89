"""The tables of docs/figures.md."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from onnx import shape_inference

from onnx_conformance.arithmetic.enclosures import map_tensors
from onnx_conformance.corpus.collect import open_source
from onnx_conformance.corpus.files import iter_vectors, vector_files
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.catalogue import Cell, operator_versions, version_of
from onnx_conformance.model.derivation import operator_use
from onnx_conformance.model.features import OperatorUse
from onnx_conformance.model.walking import imports, typed_nodes
from onnx_conformance.values import Array, tensors_in
from tools.gate import records
from tools.gate.witnesses import WITNESSES


@dataclass
class Reach:
    """What a set of cases exercises, and how many of them notice a float32 result rounded through float16."""

    cases: int = 0
    triples: set[str] = field(default_factory=set)
    cells: set[Cell] = field(default_factory=set)
    normative_cells: set[Cell] = field(default_factory=set)
    changed: int = 0
    noticed: int = 0

    def add(self, vector: Vector, uses: Iterable[OperatorUse]) -> None:
        self.cases += 1
        for use in uses:
            self.triples.add(use.triple)
            cells = {Cell(use.triple, name, t) for name, types in use.types.items() for t in types}
            self.cells |= cells
            self.normative_cells |= set() if vector.informative else cells
        if not vector.informative:
            self._blunt(vector)

    def _blunt(self, vector: Vector) -> None:
        outputs = vector.data_sets[0].outputs
        right = [output.value for output in outputs]
        blunted = map_tensors(_through_float16, right)
        pairs = zip(tensors_in(right), tensors_in(blunted), strict=True)
        if any(a.dtype == np.float32 and not np.array_equal(a, b, equal_nan=True) for a, b in pairs):
            self.changed += 1
            self.noticed += compare_outputs(blunted, outputs) is not None

    def column(self) -> dict[str, str]:
        known = operator_versions()
        operators = {triple.rpartition("/")[0] for triple in self.triples}
        every_operator = {triple.rpartition("/")[0] for triple in known}
        every_cell = {cell for entry in known.values() for cell in entry.cells}
        ml = {name for name in every_operator if name.startswith("ai.onnx.ml/")}
        return {
            "Evaluation cases": f"{self.cases:,}",
            f"Operators, of {len(every_operator)}": str(len(operators)),
            f"Operator versions, of {len(known)}": str(len(self.triples)),
            f"`ai.onnx.ml` operators, of {len(ml)}": str(len(operators & ml)),
            f"Cells, of {len(every_cell):,}": f"{len(self.cells & every_cell):,}",
            "Cells with a normative case": f"{len(self.normative_cells & every_cell):,}",
            "Cases that notice float32 cut to float16": f"{self.noticed:,} of {self.changed:,}",
        }


@np.errstate(all="ignore")
def _through_float16(tensor: Array) -> Array:
    return tensor.astype(np.float16).astype(np.float32) if tensor.dtype == np.float32 else tensor


def _uses_in(case: Vector) -> Iterator[OperatorUse]:
    model = shape_inference.infer_shapes(case.model)
    opsets = imports(model.opset_import)
    for node, types in typed_nodes(model.graph):
        if entry := version_of(node, opsets):
            yield operator_use(node, entry, types)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def reach(cases: str | Path) -> str:
    ours, theirs = Reach(), Reach()
    for vector in iter_vectors():
        if vector.kind == "evaluation":
            ours.add(vector, (use for use in vector.features.operators if use.triple == vector.triple))
    with open_source(cases) as source:
        for case in source.vectors():
            if "_expanded" not in case.name:
                theirs.add(case, _uses_in(case))
    other = theirs.column()
    return _table(["", "This corpus", "Upstream"], ((k, v, other[k]) for k, v in ours.column().items()))


def contents() -> str:
    kinds = Counter((vector.kind, vector.informative) for vector in iter_vectors())
    statuses = Counter(status.status for status in records.statuses().values())
    rows = [
        ("Normative evaluation vectors", kinds["evaluation", False]),
        ("Informative evaluation vectors", kinds["evaluation", True]),
        ("Validation vectors", kinds["validation", False]),
        ("Harness vectors", kinds["harness", False]),
        ("Size of the corpus, in MB", round(sum(path.stat().st_size for path in vector_files()) / 1e6)),
        ("Operator versions that are `witnessed`", len(operator_versions()) - statuses.total()),
        *((f"Operator versions that are `{status}`", count) for status, count in sorted(statuses.items())),
        ("Open questions", len(records.questions())),
    ]
    return _table(["", "Count"], ((label, f"{count:,}") for label, count in rows))


def faults_found() -> str:
    rows = []
    for name, witness in WITNESSES.items():
        causes = [entry for entry in records.divergences(name) if entry.source.stem != "validation"]
        if causes:
            rows.append(
                (f"`{name}` {witness.version}", len(causes), sum(len(entry.vectors) for entry in causes))
            )
    return _table(["Runtime", "Causes", "Vectors"], rows)
