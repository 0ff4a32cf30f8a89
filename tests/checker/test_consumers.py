"""Each kind of implementation can be run as a validating consumer."""

import json
import shlex
import sys

import pytest

from onnx_conformance.cli import main

SERVE = "from onnx_conformance.adapters.worker import main; main('reference')"


@pytest.mark.parametrize(
    ("implementation", "rejection_only", "outcomes"),
    [
        ("reference", False, {"pass"}),
        (f"exec:{shlex.join([sys.executable, '-c', SERVE])}", False, {"pass"}),
        ("onnx.checker", True, {"fail"}),
        ("onnxruntime", True, {"fail"}),
    ],
    ids=["reference", "exec", "onnx.checker", "onnxruntime"],
)
def test_only_our_checker_verifies_checksums(tmp_path, implementation, rejection_only, outcomes):
    path = tmp_path / "report.json"
    words = [
        "--class",
        "validating-consumer",
        "--op",
        "external-checksum",
        "--op",
        "graph-cycle",
        "--jobs",
        "1",
    ]
    assert main(["run", "--impl", implementation, *words, "--report", str(path)]) == (outcomes != {"pass"})
    report = json.loads(path.read_text())
    assert report["claim"].get("rejection_only", False) == rejection_only
    assert {r["outcome"] for r in report["results"] if "/external-checksum/" in r["id"]} == outcomes
    cycles = {r["outcome"] for r in report["results"] if "/graph-cycle/" in r["id"]}
    assert cycles - {"unsupported"} == {"pass"}  # a runtime can lack the operators of the lowest opset
    assert main(["validate", str(path)]) == 0
