"""The page of each triple. It holds the vector file as it is, and the browser decodes what is opened."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.manifest import Errata
from onnx_conformance.corpus.showing import vector_sections
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import printable, shorten
from onnx_conformance.reports.results import Outcome, Result
from tools.gate.answers import Answered
from tools.gate.cache import WrittenPages, files_digest, key_of
from tools.gate.findings import Findings
from tools.gate.sources import sources
from tools.gate.summary import Version
from tools.publish.pages.listing import Listing
from tools.publish.pages.site import as_json, fault_url, status_class, triple_url, write_page

_MESSAGE = 600  # characters shown of what an implementation said


@dataclass(frozen=True)
class TriplePage:
    """All that a page shows besides its vector file. `data` is JSON, and `withdrawn` has reasons by name."""

    triple: str
    siblings: Sequence[tuple[str, str]]
    version: Version | None
    confirmers: Sequence[str]
    remarks: Sequence[tuple[str, str]]
    faults: Mapping[str, Sequence[str]]
    names: Sequence[str]
    withdrawn: Mapping[str, str]
    evaluated: bool
    data: str

    def write(self, site: Path, file: Path) -> None:
        """Other vectors than evaluation vectors may be malformed on purpose, so the package decodes them."""
        others = [] if self.evaluated else [v for v in read_vector_file(file) if v.kind != "evaluation"]
        sections = as_json({vector.name: vector_sections(vector) for vector in others})
        stored = file.read_text("utf-8") if self.names else "null"
        write_page(
            site, triple_url(self.triple), "triple.html", stored=stored, sections=sections, **vars(self)
        )


@contextmanager
def writing_triple_pages(
    site: Path, findings: Findings, listing: Listing, errata: Errata, pool: Executor
) -> Iterator[None]:
    """The pool writes them while the caller does other work."""
    code = key_of(sources().digest(__name__), files_digest(Path(__file__).parent, "templates/*"))
    written, due = WrittenPages(site, "triple-pages", code), []
    for page in _pages(findings, listing, errata):
        file = findings.corpus.file(page.triple)
        if not written.is_current(triple_url(page.triple), findings.corpus.digests.get(file), page):
            due.append(pool.submit(page.write, site, file))
    yield
    for job in due:
        job.result()
    written.finish(["vectors"])


def _pages(findings: Findings, listing: Listing, errata: Errata) -> Iterator[TriplePage]:
    summary, notes = findings.summary, _notes(findings, errata)
    versions = {version.triple: version for version in summary.versions}
    members: dict[str, list[Vector]] = {triple: [] for triple in versions}
    for vector in findings.corpus.vectors:
        members.setdefault(vector.triple, []).append(vector)
    withdrawn: dict[str, dict[str, str]] = defaultdict(dict)
    for id_, reason in errata.withdrawals.items():
        triple, _, name = id_.rpartition("/")
        withdrawn[triple][name] = reason
        members.setdefault(triple, [])
    siblings = defaultdict(list)
    for triple in members:
        siblings[triple.rpartition("/")[0]].append((triple, status_class(versions.get(triple))))
    names = {one.key: one.name for one in summary.implementations}
    remarks = [(one.name, one.remark) for one in summary.implementations if one.remark and not one.report]

    for triple, vectors in members.items():
        version = versions.get(triple)
        yield TriplePage(
            triple,
            siblings[triple.rpartition("/")[0]],
            version,
            [names[key] for key in version.confirmed_by] if version else [],
            remarks,
            summary.support_of(triple).faults,
            [vector.name for vector in vectors],
            withdrawn[triple],
            all(vector.kind == "evaluation" for vector in vectors),
            as_json(listing.data(vectors) | {"notes": [notes[vector.id] for vector in vectors]}),
        )


def _notes(findings: Findings, errata: Errata) -> dict[str, dict[str, list[object]]]:
    """By vector: its errata, the faults that it catches, and what each implementation said."""
    notes: dict[str, dict[str, list[object]]] = defaultdict(lambda: defaultdict(list))
    for (id_, revision), reason in sorted(errata.revisions.items()):
        notes[id_]["errata"].append([revision, reason])
    for requirement, support in findings.summary.support.items():
        for fault, catchers in support.faults.items():
            caught = [fault, fault_url(requirement, fault)]
            for id_ in catchers:
                notes[id_]["catches"].append(caught)
    for implementation, results in findings.runs.results.items():
        for id_, result in results.items():
            if result.outcome is not Outcome.PASS:
                notes[id_]["said"].append(_said(implementation.key, result))
    return notes


def _said(key: str, result: Result) -> dict[str, object]:
    said: dict[str, object] = {"key": key, "message": printable(shorten(result.message, _MESSAGE))}
    if found := result.deviation:
        values = {
            "Expected": found.expected,
            "Least": found.lower,
            "Greatest": found.upper,
            "Answer": found.actual,
        }
        said["deviation"] = {
            "message": printable(shorten(found.message, _MESSAGE)),
            "rule": found.rule,
            "dataSet": found.data_set,
            "output": found.output,
            "values": {name: printable(shorten(v, _MESSAGE)) for name, v in values.items() if v is not None},
        }
    if isinstance(result, Answered):
        said["answer"] = result.answer
    return said
