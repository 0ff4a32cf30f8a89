"""The manual's commands, in their order, with the echo standing in for a runtime."""

import json
import re
import shlex
from pathlib import Path

import pytest

from onnx_conformance.claims.files import claim_problems
from onnx_conformance.reports.baseline import baseline_problems
from tests.reports.samples import VECTORS

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["ci.md", "vendor-reports.md"])
def test_documented_commands_succeed(shell, page):
    Path("model.onnx").write_bytes(VECTORS[0].model_bytes)
    commands = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    assert len(commands) > 5
    for command in commands:
        program, *words = shlex.split(command, comments=True)
        done = shell(shlex.join("ECHO" if word == "onnxruntime" else word for word in words))
        assert (program, done.status) == ("onnx-conformance", 0), f"{command}\n{done.out}{done.err}"


def test_documented_claim_and_baseline_are_valid():
    claim, baseline = map(json.loads, blocks("ci.md", "json"))
    assert claim_problems(claim) == baseline_problems(baseline) == []
