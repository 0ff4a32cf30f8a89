"""Files of format version 1, which every later version must open. Never regenerate them."""

from pathlib import Path

from onnx_conformance.claims.files import read_claim
from onnx_conformance.corpus.edition import corpus_breaches, published_manifest
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.reports.baseline import against_baseline, read_baseline
from onnx_conformance.reports.files import read_report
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
    standing = against_baseline(report, read_baseline(FILES / "baseline.json"))
    assert (len(standing.regressions), len(standing.known), len(standing.fixed)) == (0, 2, 0)
