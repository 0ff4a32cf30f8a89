"""Files that commit a43b797, the first release, wrote. Every later one opens them. Never regenerate them."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from onnx_conformance.cli import main
from onnx_conformance.corpus.edition import published_manifest
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.formats.strict_json import read_json
from onnx_conformance.reports.files import read_report

FILES = Path(__file__).with_name("released") / "a43b797"
REPORTS = [
    "probed.json",
    "producer.json",
    "shard-1.json",
    "shard-2.json",
    "validating.json",
    "report.json.gz",
]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))


def run(command):
    return main(shlex.split(command))


@pytest.mark.parametrize("name", REPORTS)
def test_report_is_valid_and_opens_whole(name):
    assert run(f"validate {name}") == 0
    assert len(read_report(Path(name)).results) == sum(read_json(Path(name))["totals"].values())


def test_shards_merge_and_the_result_is_rendered():
    assert run("merge shard-1.json shard-2.json --report merged.json") == 0
    assert run("render merged.json --html report.html --junit junit.xml") == 0
    ids = {r.id for name in ("shard-1.json", "shard-2.json") for r in read_report(Path(name)).results}
    assert {r.id for r in read_report(Path("merged.json")).results} == ids
    assert Path("junit.xml").read_text().count("<testcase") == len(ids)


@pytest.mark.parametrize("path", sorted(FILES.glob("vectors/*/*/*.json")), ids=lambda path: path.parent.name)
def test_vector_file_opens_whole(path):
    triple = "/".join(path.with_suffix("").parts[-3:])
    listed = {e.id: e.digest for e in published_manifest("1").entries if e.id.startswith(f"{triple}/")}
    assert main(["validate", str(path)]) == 0
    assert {vector.id: vector.digest for vector in read_vector_file(path)} == listed


def test_outputs_of_a_board_are_judged_by_their_edition_though_a_vector_is_revised():
    assert (
        run("run --impl outputs:board --op ReduceMean -k '/18/(float32|int64)_values$' --report r.json") == 0
    )
    report = read_report(Path("r.json"))
    assert (report.package.edition, report.totals["pass"]) == ("1", 2)


def test_export_in_the_layout_of_upstream_runs():
    assert run("run --impl reference --vectors cases --report r.json") == 0
    assert read_report(Path("r.json")).totals["pass"] == 2


def test_worker_of_protocol_1_runs():
    Path("rules.json").write_text(json.dumps({"opset": 21}))
    worker = "exec:" + shlex.join([sys.executable, "echo.py"])
    options = ["--op", "Identity", "-k", "/21/float32_(values|shape_rank)", "--report", "r.json"]
    assert main(["run", "--impl", worker, *options]) == 0
    assert read_report(Path("r.json")).totals["pass"] > 1


def test_ci_job_passes_with_its_claim_and_baseline(capsys):
    """The operators are some that have known failures, revised vectors and new vectors that fail."""
    job = "run --impl onnxruntime --claim claim.json --op Gather --op ReduceMean --op Einsum --op layer_norm"
    assert run(f"{job} --baseline known.json --report r.json") == 0
    assert "new since the baseline: " in capsys.readouterr().out
    assert read_report(Path("r.json")).totals["fail"] > 10


def test_ci_job_still_passes_once_its_baseline_is_renewed_in_part(capsys):
    job = "run --impl onnxruntime --claim claim.json --baseline known.json"
    assert run(f"{job} --op layer_norm --report r.json") == 0
    assert "the baseline is of edition 1, and these vectors are of edition" in capsys.readouterr().out
    assert run("baseline r.json --output known.json") == 0
    assert "It stays on edition 1" in capsys.readouterr().out
    assert run(f"{job} --op rms_norm --op layer_norm --report r.json") == 0
    assert any("/rms_norm/" in result.id for result in read_report(Path("r.json")).failures)


def test_baseline_moves_to_the_edition_of_a_run_that_covers_it():
    known = read_json(Path("known.json"))
    known["failures"] = [entry for entry in known["failures"] if "/Gather/" in entry["id"]]
    Path("known.json").write_text(json.dumps(known))
    assert run("run --impl onnxruntime --claim claim.json --op Gather --report r.json") == 1
    assert run("baseline r.json --output known.json") == 0
    assert read_json(Path("known.json"))["digest"] == read_report(Path("r.json")).package.digest
