"""Vectors with their search keys and results, in the compact form that `static/listing.js` reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TypeVar

from onnx_conformance.claims.profiles import KIND_OF_CLASS, PROFILES
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.operators import FAMILIES
from tools.gate.findings import Findings
from tools.gate.summary import OUTCOMES
from tools.publish.pages.site import confirmation
from tools.publish.pages.standings import standings_of

GRAPHS = "conformance.graph"
PROFILES_BY_KIND = {kind: PROFILES[name] for name, kind in KIND_OF_CLASS.items()}

_FAMILY = {operator: family for family, operators in FAMILIES.items() for operator in operators.split()}
T = TypeVar("T")


class Listing:
    """`confirmers` are the keys of the independent implementations that pass each vector."""

    def __init__(self, findings: Findings, cache: Path) -> None:
        implementations, vectors = findings.summary.implementations, findings.corpus.vectors
        self.standings = {one.key: standings_of(findings, one, cache) for one in implementations}
        self.confirmers: dict[str, list[str]] = {vector.id: [] for vector in vectors}
        for key in (one.key for one in implementations if one.independent):
            for id_, outcome in findings.runs.outcomes[key].items():
                if outcome == "pass":
                    self.confirmers[id_].append(key)
        implied = {f"{one.key}:{outcome}" for one in implementations for outcome in OUTCOMES}
        self.keys = {
            v.id: [*(key for key in findings.keys[v.id] if key not in implied), *self._more_keys(v)]
            for v in vectors
        }

    def _more_keys(self, vector: Vector) -> Iterator[str]:
        if vector.kind == "harness":
            return
        yield f"confirmed:{confirmation(self.confirmers[vector.id])}"
        for name, profile in PROFILES_BY_KIND[vector.kind].items():
            if profile.admits(vector.features):
                yield f"profile:{name}"
        if vector.id.startswith(f"{GRAPHS}/"):
            yield "family:graph_patterns"
            yield from dict.fromkeys(f"uses:{use.operator}" for use in vector.features.operators)
        elif family := _FAMILY.get(vector.operator):
            yield f"family:{family}"

    def data(self, vectors: Sequence[Vector]) -> dict[str, object]:
        """Keys, purposes and standings are written once, and a vector refers to them by position."""
        keys, purposes = _positions(str), _positions(str)
        rows = [[v.id, purposes[v.purpose], *map(keys.__getitem__, self.keys[v.id])] for v in vectors]
        ids, results = [vector.id for vector in vectors], {}
        for key, own in self.standings.items():
            standings = _positions(object)
            column = list(map(standings.__getitem__, map(own.get, ids)))
            results[key] = [list(standings), column]
        return {"keys": list(keys), "purposes": list(purposes), "rows": rows, "results": results}


def _positions(_: type[T]) -> dict[T, int]:
    """Gives each new key the next number."""
    return defaultdict(count().__next__)
