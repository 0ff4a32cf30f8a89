"""Shows each requirement's evidence on the site, and writes the requirements' pages and coverage.json."""

from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from onnx_conformance.formats.escaping import plural
from onnx_conformance.formats.schemas import header
from onnx_conformance.formats.writing import render_json, write_atomically
from tools.gate.summary import Summary, Support, group_of
from tools.publish.pages.requirements import Stated, write_requirement_pages, write_search_entries
from tools.publish.pages.site import requirement_url
from tools.publish.sphinx.gate import GateProcess, gate_of
from tools.publish.sphinx.numbering import clause_name, clause_number, numbered_headings
from tools.publish.sphinx.requirements import requirement, stated_requirements
from tools.publish.sphinx.vectors import page_link


def _evidence(docname: str, id_: str, support: Support) -> nodes.paragraph:
    passed, caught, seeded = support.in_numbers
    link = page_link(docname, requirement_url(id_), plural(passed, "vector"))
    faults = f"{caught} of {plural(seeded, 'seeded fault')}"
    words = nodes.Text(f" gave the expected result, and caught {faults}.")
    return nodes.paragraph("", "", link, words, classes=["evidence", *([] if caught else ["unproven"])])


def _add_evidence(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format == "html" and (gate := gate_of(app)) and gate.summary:
        for node in doctree.findall(requirement):
            node += _evidence(docname, node["requirement"], gate.summary.support_of(node["requirement"]))


def _requirements(app: Sphinx, summary: Summary) -> list[Stated]:
    found = {}
    for record in stated_requirements(app.env):
        number = clause_number(app.env, record.docname)
        url = f"{app.builder.get_target_uri(record.docname)}#{record.anchor}"
        clause = clause_name(number) if number else app.env.titles[record.docname].astext()
        found[record.id] = Stated(record.id, record.title, record.html, clause, url)
    for id_, title in summary.generated.items():
        found.setdefault(id_, Stated(id_, title, clause="Part 2" if group_of(id_) == "operator" else ""))
    return list(found.values())


def _clauses(app: Sphinx) -> list[Stated]:
    return [
        Stated(name, title, url=app.builder.get_target_uri(docname) + anchor)
        for docname in sorted(app.env.toc_secnumbers.keys() & app.env.tocs.keys())
        for name, title, anchor in numbered_headings(app.env, docname)
    ]


def _coverage(gate: GateProcess, summary: Summary, ids: list[str]) -> dict[str, object]:
    statuses = {version.triple: {"status": version.status} for version in summary.versions}
    return header("coverage") | {
        "edition": summary.edition,
        "digest": summary.digest,
        "problems": list(map(str, gate.problems)),
        "requirements": [
            {
                "id": id_,
                **statuses.get(id_, {}),
                "vectors": sorted(summary.support_of(id_).vectors),
                "faults_caught": summary.support_of(id_).faults_caught,
            }
            for id_ in sorted(ids)
        ],
    }


def _write(app: Sphinx, error: Exception | None) -> None:
    gate = gate_of(app)
    if error or not gate or not gate.summary or app.builder.format != "html":
        return
    requirements = _requirements(app, gate.summary)
    write_requirement_pages(Path(app.outdir), requirements, gate.summary)
    write_search_entries(Path(app.outdir), requirements, _clauses(app), gate.summary)
    coverage = _coverage(gate, gate.summary, [stated.id for stated in requirements])
    write_atomically(Path(app.outdir, "coverage.json"), render_json(coverage, ["problems", "requirements"]))


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _add_evidence)
    app.connect("build-finished", _write)
