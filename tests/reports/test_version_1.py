"""Files of format version 1, which every later version must open. Never regenerate them."""

from pathlib import Path

from onnx_conformance.claims.files import read_claim
from onnx_conformance.cli import main
from onnx_conformance.corpus.edition import corpus_breaches, find_revisions, published_manifest
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.reports.baseline import EDITION_1, read_baseline
from onnx_conformance.reports.files import read_report
from onnx_conformance.reports.regressions import against_baseline
from onnx_conformance.reports.validation import report_problems

FILES = Path(__file__).with_name("version_1")


def test_report_is_valid_against_its_manifest():
    manifest = published_manifest("sample", FILES)
    assert corpus_breaches(manifest.entries, FILES) == []
    assert report_problems(read_json(FILES / "report.json"), {manifest.digest: manifest}.get) == []


def test_claim_and_baseline_keep_their_meaning():
    report = read_report(FILES / "report.json")
    assert report.totals == {"pass": 4, "fail": 1, "unsupported": 2, "error": 1}
    assert read_claim(FILES / "claim.json") == report.claim
    check = against_baseline(report, read_baseline(FILES / "baseline.json"), find_revisions)
    assert (len(check.regressions), len(check.known), len(check.fixed)) == (0, 2, 0)


def test_edition_1_is_as_it_was_published():
    digest = "1f6eedc9d8088baf3cf2339957a3b630ccef55acc99af82d661779cb7e4d8918"
    assert published_manifest("1").digest == digest == EDITION_1


def test_report_on_edition_1_validates_with_the_shipped_manifest(capsys):
    assert main(["validate", str(FILES / "edition-1-report.json")]) == 0
    assert "with edition 1" in capsys.readouterr().out


def test_vector_file_of_edition_1_opens_whole():
    path = FILES / "edition-1-vectors.json"
    assert main(["validate", str(path)]) == 0
    vectors = read_vector_file(path)
    assert len(vectors) == 4
    for (data_set,) in (vector.data_sets for vector in vectors if vector.name != "bool_shape_constant"):
        assert (data_set.outputs[0].value == ~data_set.inputs[0]).all()


def test_report_on_edition_1_keeps_a_verdict_that_would_now_lack_evidence(capsys):
    assert main(["validate", str(FILES / "lenient-report.json")]) == 0
    printed = capsys.readouterr().out
    assert "Verdict: conforms\n" in printed
    assert "later editions would give no verdict, since ai.onnx 99 is beyond the edition's 29; and" in printed
