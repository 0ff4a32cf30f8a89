"""Outputs that come back as files, and failures that go out as files."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from onnx_conformance.claims.claim import EVALUATING, Claim
from onnx_conformance.corpus.upstream import read_cases
from onnx_conformance.formats.schemas import schema_problems
from onnx_conformance.runner.bug_report import save_failure
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.exchange_folder import export_inputs
from onnx_conformance.runner.run import run_trials, run_vectors
from tests.runner.toy_vectors import neg_vector, one_node

CLAIM = Claim(EVALUATING, "full", 10, {"ai.onnx": 21})


def board(root, sign=-1):
    """Stands for a target that knows only the manifest and raw files."""
    for vector in json.loads((root / "manifest.json").read_text())["vectors"]:
        for data_set in vector["sets"]:
            x = np.fromfile(root / data_set["inputs"][0]["value"]["data"], "<f4")
            (sign * x).tofile(root / data_set["outputs"][0]["file"])


def judged(root, vector):
    (result,) = run_vectors(f"outputs:{root}", [vector])
    return result


def test_raw_outputs_are_judged_like_any_others(tmp_path):
    vector = neg_vector("two_sets", [1, 2], [3, 4])
    export_inputs(tmp_path, [vector], CLAIM)
    assert not schema_problems(json.loads((tmp_path / "manifest.json").read_text()), "inputs")
    assert onnx.load(tmp_path / vector.id / "model.onnx").opset_import[0].version == 21
    assert not any(
        np.float32(-3).tobytes() in path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file()
    )
    assert judged(tmp_path, vector).message == f"missing output: there is no {vector.id}/set_0/output_0.bin"
    board(tmp_path)
    assert judged(tmp_path, vector).outcome == "pass"
    board(tmp_path, sign=1)
    assert judged(tmp_path, vector).outcome == "fail"
    with Connection(f"outputs:{tmp_path}", {"name": "board", "version": "3"}) as connection:
        assert (connection.identity.name, connection.folder.claim) == ("board", CLAIM)


def test_short_stale_and_refused_outputs_are_errors(tmp_path):
    vector = neg_vector("plain")
    export_inputs(tmp_path, [vector], None)
    (tmp_path / vector.id / "set_0/output_0.bin").write_bytes(b"abc")
    assert "output_0.bin: 3 bytes do not make a float32 tensor" in judged(tmp_path, vector).message
    assert "another revision" in judged(tmp_path, neg_vector("plain", [5, 6])).message
    assert "was not exported" in judged(tmp_path, neg_vector("other")).message
    (tmp_path / vector.id / "refused.txt").write_text("no Neg\n")
    assert (judged(tmp_path, vector).refused, judged(tmp_path, vector).message) == (True, "no Neg")


@pytest.mark.parametrize(
    ("data", "shape", "outcome"),
    [("y.bin", [2], "pass"), ("y.bin", [1, 2], "fail"), ("../y.bin", [2], "error")],
)
def test_an_output_of_open_shape_is_described_by_the_target(tmp_path, data, shape, outcome):
    open_shape = helper.make_tensor_type_proto(1, ["N"])
    vector, root = (
        neg_vector("symbolic", model=one_node("Neg", [open_shape], [open_shape], 13, 7)),
        tmp_path / "in",
    )
    export_inputs(root, [vector], None)
    (output,) = json.loads((root / "manifest.json").read_text())["vectors"][0]["sets"][0]["outputs"]
    np.float32([-1, 2]).tofile(root / data)
    (root / output["file"]).write_text(
        json.dumps({"kind": "tensor", "type": "float32", "shape": shape, "data": data})
    )
    assert judged(root, vector).outcome == outcome


def test_a_saved_failure_is_a_case_in_upstreams_layout_with_the_answer(tmp_path):
    vector = neg_vector("wrong")
    export_inputs(tmp_path / "in", [vector], None)
    board(tmp_path / "in", sign=2)
    with Connection(f"outputs:{tmp_path / 'in'}") as connection:
        (trial,) = run_trials(connection, [vector])
        folder = save_failure(tmp_path / "bugs", trial, connection.identity, CLAIM, command="again")
    (case,) = read_cases(folder)
    assert case.id == "upstream/Neg/21/test_Neg_13_wrong"
    assert case.data_sets[0].outputs[0].value.tolist() == [-1, 2]
    assert numpy_helper.to_array(onnx.load_tensor(folder / "test_data_set_0/actual_0.pb")).tolist() == [2, -4]
    notes = (folder / "README.txt").read_text()
    assert all(
        text in notes for text in (trial.result.explanation, "Rerun: again", "y0: float32 [2] = [2.0, -4.0]")
    )
