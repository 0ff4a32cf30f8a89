"""What a passing build leaves: coverage.json, the standard, the editors' pages and the PDF."""

import gzip
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest

from onnx_conformance.claims.claim import EVALUATING, Claim
from onnx_conformance.corpus.edition import current_edition
from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import read_document
from onnx_conformance.reports.files import render_report
from onnx_conformance.reports.report import Implementation, Package, Report, Run
from onnx_conformance.reports.results import Outcome, Result
from tests.tools.gate.small_project import CYCLE, NOT
from tools.publish.edition import freeze


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.resources = set(), [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.ids.add(given.get("id"))
        if tag == "a":
            self.links.append(given["href"])
        elif "src" in given or given.get("rel") == "stylesheet":
            self.resources.append(given.get("src") or given["href"])


def test_coverage_gives_each_requirement_its_vectors_and_faults(published):
    coverage = read_document(published.site / "coverage.json", "coverage")
    by_id = {entry["id"]: entry for entry in coverage["requirements"]}
    assert list(by_id) == [NOT, "demo.rule", CYCLE]
    assert by_id[NOT] == {
        "id": NOT,
        "status": "witnessed",
        "vectors": sorted(vector.id for vector in published.vectors if vector.triple == NOT),
        "faults_caught": ["a wrong answer"],
    }


def test_the_text_has_numbers_letters_mathml_and_evidence(published):
    rules = (published.site / "rules.html").read_text()
    assert "<mfrac>" in rules and ">1.1</a>" in rules and ">Annex A</a>" in rules
    assert 'href="requirements/demo.rule.html">1 vector</a> gave the expected result' in rules
    assert re.search(
        r"A\.2\s*</span>Operator versions", (published.site / "annexes/p-coverage.html").read_text()
    )


def test_every_link_leads_somewhere_and_nothing_is_loaded_from_the_network(published):
    pages = {path: Page(path) for path in published.site.rglob("*.html")}
    assert published.site / f"vectors/{NOT}.html" in pages
    for path, page in pages.items():
        assert not [address for address in page.resources if urlsplit(address).netloc]
        for address in map(urlsplit, page.links + page.resources):
            if not address.scheme:
                target = (path.parent / unquote(address.path)).resolve() if address.path else path
                assert target.is_file(), (path, address)
                assert not address.fragment or address.fragment in pages[target].ids, (path, address)


def test_a_report_adds_a_column_and_one_on_another_draft_is_left_out(published, tmp_path):
    project = published.copy(tmp_path / "project")
    edition = current_edition(project.root / "vectors", project.root / "editions")
    ids = [vector.id for vector in project.vectors if vector.kind == "evaluation"]
    results = tuple(Result(id_, Outcome.ERROR, message="<img src=x>") for id_ in ids)
    claim = Claim(EVALUATING, "full", 10, {"ai.onnx": 21})
    for name, digest in (("vendor", edition.digest), ("old", "0" * 64)):
        report = Report(
            Implementation(f"<{name}>", "2"), Package(digest, "draft"), Run("run"), claim, results
        )
        project.write(f"results/{name}.json.gz", gzip.compress(render_report(report).encode()))
    build = project.build()
    assert build.status == 0 and "results/old.json.gz is left out" in build.output, build.output
    matrix = (project.site / "explore/results.html").read_text()
    assert "&lt;vendor&gt;" in matrix and "3 error" in matrix and "&lt;old&gt;" not in matrix
    page = (project.site / f"vectors/{NOT}.html").read_text()
    assert "img src=x>" in page and "<img" not in page


def test_the_pdf_has_contents_clauses_and_annexes(project):
    build = project.build("pdf")
    assert build.status == 0 and "WARNING" not in build.output, build.output
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    pdf = project.root / "_build/pdf/onnx-1-part-3.pdf"
    text = " ".join(subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True).split())
    for words in ("Contents", "1.1 The first rule", "Annex A Coverage", "#let x = [", "≤"):
        assert words in text
    assert "1 vector gave" not in text


def test_an_edition_is_frozen_only_from_a_passing_build_of_the_same_corpus(published, tmp_path):
    project, coverage = published.copy(tmp_path / "project"), published.site / "coverage.json"
    with pytest.raises(InputError, match="run `make html` first"):
        freeze("1", project.root, project.site / "coverage.json")
    project.write(
        "failed.json", json.dumps({**json.loads(coverage.read_text()), "problems": ["a loose SHALL"]})
    )
    with pytest.raises(InputError, match="failed the gate: a loose SHALL"):
        freeze("1", project.root, project.root / "failed.json")
    freeze("1", project.root, coverage)
    assert current_edition(project.root / "vectors", project.root / "editions").name == "1"
    project.write_vectors(project.vectors[1:])
    with pytest.raises(InputError, match="changed since the last build"):
        freeze("2", project.root, coverage)
