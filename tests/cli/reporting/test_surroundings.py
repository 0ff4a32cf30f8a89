"""Every command copes with what surrounds it: files that are no models, and streams that are closed."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from onnx_conformance.reports.files import write_report
from tests.reports.samples import VECTORS, report

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 12\n"
NO_MODELS = {
    "empty": b"",
    "truncated": VECTORS[0].model_bytes[:40],
    "begins with 'version https://git-lfs": POINTER,
    r"begins with '\x1f\x8b": gzip.compress(VECTORS[0].model_bytes),
    "protobuf's text format": str(VECTORS[0].model).encode(),
}


@pytest.mark.parametrize("cause", NO_MODELS)
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("check-model case/model.onnx", 1),
        ("covers r.json case/model.onnx", 2),
        ("compare case/model.onnx --impl ECHO", 2),
        ("bench case/model.onnx --impl ECHO", 2),
        ("run --impl ECHO --jobs 1 --vectors case", 1),
    ],
)
def test_a_file_that_is_no_model_is_named_for_what_it_is(shell, command, status, cause):
    write_report(Path("r.json"), report())
    Path("case").mkdir()
    Path("case/model.onnx").write_bytes(NO_MODELS[cause])
    done = shell(command)
    assert done.status == status
    assert cause in done.out + done.err


def test_a_pointer_in_place_of_a_report_is_named(shell):
    Path("r.json").write_bytes(POINTER)
    assert 'found "version https://git-lfs' in shell("validate r.json").err


def with_closed(redirection, *words):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "onnx_conformance", *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_closed_stdout_loses_only_the_text(tmp_path):
    done = with_closed("<&- >&-", "run", "--impl=reference", "--op=Not", f"--report={tmp_path}/r.json")
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "r.json").read_text())["totals"]["pass"] > 0


def test_closed_stderr_leaves_json_alone_on_stdout():
    done = with_closed("2>&-", "run", "--impl=reference", "--op=Not", "--json")
    assert json.loads(done.stdout)["totals"]["pass"] > 0
