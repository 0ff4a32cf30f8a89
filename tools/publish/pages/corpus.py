"""The pages that show the corpus and its results."""

import json
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.showing import vector_sections
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import shorten
from tools.gate.findings import Findings
from tools.gate.summary import ImplementationResults, Support, Tally, Version
from tools.publish.pages.site import STATIC, triple_url, write_page

_MESSAGE = 600  # characters shown of what an implementation said
_MENUS = ("kind", "domain", "type", "trait", "tag", "question", "counted")


class ShownResult(NamedTuple):
    """What one implementation did with one vector, and the editors' explanation of it."""

    implementation: str
    outcome: str
    message: str
    divergence: str


class Listing(NamedTuple):
    id: str
    keys: Sequence[str]
    seen: Sequence[ShownResult]
    catches: Sequence[str]


@dataclass(frozen=True)
class TriplePage:
    """What another process needs to write one page. It reads `file` sooner than it is sent the vectors."""

    site: Path
    file: Path
    triple: str
    siblings: Sequence[tuple[str, str]]
    version: Version | None
    support: Support
    tally: Tally
    implementations: Sequence[ImplementationResults]
    listings: Sequence[Listing]

    def write(self) -> None:
        vectors = {vector.id: vector for vector in read_vector_file(self.file)} if self.listings else {}
        shown = {"vectors": vectors, "sections": vector_sections}
        write_page(self.site, triple_url(self.triple), "triple.html", **shown, **vars(self))


def write_corpus_pages(site: Path, findings: Findings, pool: Executor) -> None:
    for folder in ("vectors", "explore"):
        shutil.rmtree(site / folder, ignore_errors=True)
    shutil.copytree(STATIC, site / "explore")

    summary, vectors = findings.summary, findings.corpus.vectors
    by_triple: dict[str, list[Vector]] = {version.triple: [] for version in summary.versions}
    for vector in vectors:
        by_triple.setdefault(vector.triple, []).append(vector)
    versions = {version.triple: version for version in summary.versions}
    operators = defaultdict(list)
    for triple in by_triple:
        operators[triple.rpartition("/")[0]].append(
            (triple, versions[triple].status if triple in versions else "")
        )

    catches = _catches(summary.support)
    pages = (
        TriplePage(
            site,
            findings.corpus.file(triple),
            triple,
            operators[triple.rpartition("/")[0]],
            versions.get(triple),
            summary.support_of(triple),
            findings.runs.tally(vector.id for vector in members if not vector.informative),
            summary.implementations,
            [_listing(findings, vector, catches.get(vector.id, ())) for vector in members],
        )
        for triple, members in by_triple.items()
    )
    written = pool.map(TriplePage.write, pages, chunksize=8)

    tallies = {
        operator: findings.runs.tally(
            v.id for triple, _ in own for v in by_triple[triple] if not v.informative
        )
        for operator, own in operators.items()
    }
    write_page(site, "explore/coverage.html", "coverage.html", summary=summary)
    kinds = {vector.triple.rpartition("/")[0]: vector.kind for vector in vectors}
    matrix = {"operators": operators, "tallies": tallies, "kinds": kinds}
    write_page(site, "explore/results.html", "results.html", summary=summary, **matrix)
    _write_search(site, findings)
    list(written)


def _catches(support: Mapping[str, Support]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for own in support.values():
        for fault, catchers in own.faults.items():
            for vector_id in catchers:
                found[vector_id].append(fault)
    return found


def _listing(findings: Findings, vector: Vector, catches: Sequence[str]) -> Listing:
    seen = [
        ShownResult(
            implementation.key,
            findings.runs.outcomes[implementation.key][vector.id],
            shorten(result.explanation, _MESSAGE),
            findings.divergences.get((implementation.key, vector.id), ""),
        )
        for implementation, results in findings.runs.results.items()
        if (result := results.get(vector.id))
    ]
    return Listing(vector.id, findings.keys[vector.id], seen, catches)


def _write_search(site: Path, findings: Findings) -> None:
    """Keys and purposes are written once, and each vector refers to them by position."""
    keys: dict[str, int] = {}
    purposes: dict[str, int] = {}
    rows = [
        [
            vector.id,
            purposes.setdefault(vector.purpose, len(purposes)),
            *(keys.setdefault(key, len(keys)) for key in findings.keys[vector.id]),
        ]
        for vector in findings.corpus.vectors
    ]
    names = [implementation.key for implementation in findings.summary.implementations]
    data = {"keys": list(keys), "purposes": list(purposes), "implementations": names, "rows": rows}
    script = f"window.VECTORS = {json.dumps(data, separators=(',', ':'))};\n"
    (site / "explore" / "vectors.js").write_text(script, encoding="ascii")
    menus = {name: sorted(key for key in keys if key.startswith(f"{name}:")) for name in _MENUS}
    menus["outcome"] = sorted(key for key in keys if key.partition(":")[0] in names)
    write_page(site, "explore/vectors.html", "vectors.html", summary=findings.summary, menus=menus)
