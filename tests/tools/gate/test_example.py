"""The executable annex."""

import re

import pytest

from onnx_conformance.evaluators.ort.evaluator import OnnxruntimeEvaluator
from tools import ROOT
from tools.publish.sphinx import executable_annex

ANNEX = re.sub(r"\{clause\}`.*?`", "the text", (ROOT / "spec/editors/example.md").read_text("utf-8"))


@pytest.fixture
def with_annex(published, tmp_path, monkeypatch):
    monkeypatch.delitem(executable_annex.EVALUATORS, "TorchEvaluator")  # its import is slow
    project = published.copy(tmp_path / "project")
    project.write("spec/annexes/h-example.md", ANNEX)
    return project


def test_results_are_drawn_and_kept_over_an_edit_of_the_prose(with_annex, monkeypatch):
    assert with_annex.build("prose").status == 0
    monkeypatch.delattr(executable_annex, "evaluate")
    with_annex.write("spec/annexes/h-example.md", f"{ANNEX}\nOne more sentence.\n")
    build = with_annex.build("prose")
    assert build.status == 0, build.output
    page = (with_annex.root / "_build/prose/annexes/h-example.html").read_text("utf-8")
    assert "One more sentence" in page and page.count('class="heat-map"') == 4


def test_build_fails_when_an_evaluator_disagrees(with_annex, monkeypatch):
    right = OnnxruntimeEvaluator._outputs
    monkeypatch.setattr(
        OnnxruntimeEvaluator,
        "_outputs",
        lambda self, i, scope: [y * (1 + i / 1000) for y in right(self, i, scope)],
    )
    with_annex.build("prose").problem("example", "OnnxruntimeEvaluator is wrong at Tanh")
