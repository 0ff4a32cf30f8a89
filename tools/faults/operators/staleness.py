"""What the score of each operator version rests on, and which scores no longer hold."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.model.catalogue import operator_versions
from tools.faults.operators.catches import GRAPHS
from tools.gate.cache import files_digest, key_of
from tools.gate.sources import ALL_FAMILIES, Sources, definitions_of, families_of

Suite = Literal["own", "upstream"]
SUITES: tuple[Suite, ...] = ("own", "upstream")

_SCORING = f"{__package__}.scoring"
_OPTIMISER = f"{__package__}.optimiser.trial"
_READERS = ("onnx_conformance.corpus.upstream", "onnx_conformance.corpus.upstream_writing")
_DIGITS = 24


class Stamp(NamedTuple):
    """`families` are those whose definitions the vectors use."""

    key: str = ""
    families: tuple[str, ...] = ()


Stamps = dict[tuple[str, Suite], Stamp]


def subjects() -> list[str]:
    """All that has faults."""
    return [GRAPHS, *operator_versions()]


@dataclass(frozen=True)
class Basis:
    """A corpus and the code, as they are now. Comments and layout do not count."""

    root: Path
    code: Sources

    def own_stamp(self, triple: str) -> Stamp:
        path = self.root / f"{triple}.json"
        vectors = read_vector_file(path) if path.is_file() else ()
        return self.stamp(triple, "own", families_of(use for v in vectors for use in v.features.operators))

    def stamp(self, triple: str, suite: Suite, families: Collection[str]) -> Stamp:
        """A rewrite may bring in any operator, so the score of the graphs rests on every family."""
        is_graph, is_own = triple == GRAPHS, suite == "own"
        modules = [_SCORING, *definitions_of(ALL_FAMILIES if is_graph else families)]
        code = self.code.meaning(
            *modules, *(() if is_own else _READERS), without=() if is_graph else [_OPTIMISER]
        )
        vectors = is_own and files_digest(self.root, f"{triple}/*/*.json" if is_graph else f"{triple}.json")
        return Stamp(key_of(triple, code, vectors)[:_DIGITS], () if is_graph else tuple(sorted(families)))

    def stale(self, stamps: Stamps, suite: Suite, triples: Iterable[str]) -> list[str]:
        stored = {triple: stamps.get((triple, suite), Stamp()) for triple in triples}
        return [triple for triple, old in stored.items() if old != self.stamp(triple, suite, old.families)]
