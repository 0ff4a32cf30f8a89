"""The pages that show the corpus and its results."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from onnx_conformance.corpus.showing import vector_text
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import shorten
from tools.gate.findings import Findings
from tools.gate.runs import outcome_of
from tools.gate.summary import ImplementationResults, Support, Tally, Version
from tools.publish.pages.site import STATIC, triple_url, write_page

_MESSAGE = 600  # characters shown of what an implementation said
_MENUS = ("kind", "domain", "type", "trait", "tag", "question", "counted")


@dataclass(frozen=True)
class ShownResult:
    """What one implementation did with one vector, and the editors' explanation of it."""

    implementation: str
    outcome: str
    message: str
    divergence: str


@dataclass(frozen=True)
class Listing:
    vector: Vector
    keys: Sequence[str]
    seen: Sequence[ShownResult]
    catches: Sequence[str]


@dataclass(frozen=True)
class TriplePage:
    """All that one page needs, so that another process can write it."""

    site: Path
    triple: str
    siblings: Sequence[tuple[str, str]]
    version: Version | None
    support: Support
    tally: Tally
    implementations: Sequence[ImplementationResults]
    listings: Sequence[Listing]

    def write(self) -> None:
        write_page(self.site, triple_url(self.triple), "triple.html", sections=_sections, **vars(self))


def _sections(vector: Vector) -> Iterator[tuple[str, str]]:
    """The titled sections that `show` prints. The page gives the facts above them as links."""
    for section in re.split(r"\n\n(?=\S)", vector_text(vector))[1:]:
        title, _, text = section.partition("\n")
        yield title, text.removeprefix("  ").replace("\n  ", "\n")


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
    pages = [
        TriplePage(
            site,
            triple,
            operators[triple.rpartition("/")[0]],
            versions.get(triple),
            summary.support_of(triple),
            findings.runs.tally(vector.id for vector in members if not vector.informative),
            summary.implementations,
            [_listing(findings, vector, catches.get(vector.id, ())) for vector in members],
        )
        for triple, members in by_triple.items()
    ]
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
            outcome_of(result, implementation),
            shorten(result.explanation, _MESSAGE),
            findings.divergences.get((implementation.key, vector.id), ""),
        )
        for implementation, results in findings.runs.results.items()
        if (result := results.get(vector.id))
    ]
    return Listing(vector, findings.keys[vector.id], seen, catches)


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
