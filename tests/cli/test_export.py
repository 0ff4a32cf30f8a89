import json
import shlex

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from onnx_conformance.cli import main
from onnx_conformance.judge.tolerances import AnyOf, Interval
from tests.runner.toy_vectors import neg_vector, write_corpus


@pytest.fixture
def export(tmp_path):
    vectors = [
        neg_vector("plain"),
        neg_vector("wide", tolerance=Interval(np.float32([-1.1, 2]), np.float32([-1, 2]))),
        neg_vector("choice", tolerance=AnyOf((np.float32([7, 7]),))),
        neg_vector("open", question="some-question"),
    ]
    corpus = write_corpus(tmp_path / "corpus", vectors)
    return lambda *words: main(["export", str(tmp_path / "out"), "--vectors", str(corpus), *map(str, words)])


def test_export_writes_upstreams_layout_and_says_what_it_cannot_carry(export, tmp_path, capsys):
    assert export() == 0
    out, said = tmp_path / "out", capsys.readouterr().out
    assert sorted(path.name for path in out.glob("*/")) == ["test_Neg_13_plain", "test_Neg_13_wide"]
    expected = onnx.load_tensor(out / "test_Neg_13_plain/test_data_set_0/output_0.pb")
    assert (expected.name, numpy_helper.to_array(expected).tolist()) == ("y0", [-1, 2])
    assert json.loads((out / "test_Neg_13_wide/data.json").read_text())["rtol"] >= 0.1
    assert "cannot carry the tolerances" in said
    assert "1 vector (1 any-of)" in said
    assert "ai.onnx/Neg/13/choice (any-of)" in (out / "README.txt").read_text()


def test_a_claim_raises_the_import_and_informative_vectors_come_on_request(export, tmp_path):
    claim = {"format": "onnx-conformance-claim", "format_version": 1, "class": "evaluating-consumer"}
    (tmp_path / "claim.json").write_text(
        json.dumps({**claim, "profile": "full", "ir_version": 10, "opsets": {"ai.onnx": 21}})
    )
    assert export("--claim", tmp_path / "claim.json", "--informative") == 0
    assert onnx.load(tmp_path / "out/test_Neg_13_open/model.onnx").opset_import[0].version == 21


def test_export_leaves_a_folder_with_other_files_alone(export, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.txt").write_text("mine")
    assert export() == 2
    assert "is not an empty folder" in capsys.readouterr().err
    assert (tmp_path / "out/README.txt").read_text() == "mine"


def test_the_printed_command_judges_the_outputs_of_exported_inputs(export, tmp_path, capsys):
    assert export("--inputs-only", "-k", "plain") == 0
    command = shlex.split(
        capsys.readouterr().out.partition("Judge them with: onnx-conformance")[2].splitlines()[0]
    )
    assert main(command) == 1
    assert "missing output" in capsys.readouterr().out
    np.float32([-1, 2]).tofile(tmp_path / "out/ai.onnx/Neg/13/plain/set_0/output_0.bin")
    assert main(command) == 0
