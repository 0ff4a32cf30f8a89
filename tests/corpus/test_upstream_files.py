"""Upstream's layout as ONNX Runtime's test runner and the model zoo have it."""

import json
import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import external_data_helper, helper, numpy_helper

from onnx_conformance.cli import main
from onnx_conformance.corpus.upstream import cases_digest, read_cases
from onnx_conformance.corpus.upstream_writing import write_case
from onnx_conformance.corpus.vector import DataSet
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.tolerances import Allclose, Exact, Expected
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.run import run_vectors
from tests.runner.toy_vectors import neg_vector, one_node, tensor_type, write_corpus

X = np.arange(300, dtype=np.float32)


def sub_case(folder, inputs, y, *, model_file="model.onnx", default=None, data="test_data_set_0", **saving):
    """y0 = x0 - x1. `inputs` are the name and the value in each file."""
    model = one_node("Sub", [tensor_type(X)] * 2, [tensor_type(X)])
    if default is not None:
        model.graph.initializer.append(numpy_helper.from_array(default, "x1"))
    (folder / data).mkdir(parents=True)
    onnx.save(model, folder / model_file, format="protobuf", **saving)
    for number, (name, value) in enumerate(inputs):
        onnx.save_tensor(numpy_helper.from_array(value, name), folder / data / f"input_{number}.pb")
    onnx.save_tensor(numpy_helper.from_array(y), folder / data / "output_0.pb")
    return folder


def plain_case(folder, y=2 * X, **how):
    return sub_case(folder, [("", 3 * X), ("", X)], y, **how)


@pytest.fixture(scope="module")
def results():
    with Connection("onnxruntime", jobs=1) as connection:
        yield lambda root: {r.id.rpartition("/")[2]: r for r in run_vectors(connection, read_cases(root))}


@pytest.mark.parametrize(
    "inputs",
    [
        [("x1", X), ("x0", 3 * X)],
        [("data_0", 3 * X), ("data_1", X)],
        [("x1", 3 * X), ("x1", X)],
        [("", 3 * X), ("x1", X)],
    ],
    ids=["by_name", "unknown_names", "one_name_for_all", "one_unnamed"],
)
def test_a_tensor_goes_by_its_name_where_that_tells_and_else_by_its_number(tmp_path, results, inputs):
    assert results(sub_case(tmp_path / "case", inputs, 2 * X))["case"].outcome == "pass"


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([("x1", X), ("", X)], "input_1.pb and an earlier file are both the input 'x1'"),
        ([("", X)] * 3, "input_2.pb names no input of the model, which has only 2"),
        ([("x1", X)], "is the input 'x0'"),
    ],
)
def test_files_that_fit_no_inputs_are_an_error(tmp_path, results, inputs, message):
    result = results(sub_case(tmp_path / "case", inputs, X))["case"]
    assert (result.outcome, message in result.message) == ("error", True)


def test_outputs_and_sequences_go_by_name_too(tmp_path):
    types = [helper.make_sequence_type_proto(tensor_type(X)), tensor_type(X)]
    data_set = DataSet(([X], 2 * X), (Expected([3 * X], Exact()), Expected(4 * X, Exact())))
    write_case(tmp_path, one_node("Any", types, types), [data_set], None)
    for role in ("input", "output"):
        (tmp_path / f"test_data_set_0/{role}_0.pb").rename(tmp_path / f"test_data_set_0/{role}_2.pb")
    (read,) = read_cases(tmp_path)[0].data_sets
    assert compare_outputs([[X], 2 * X], [Expected(value, Exact()) for value in read.inputs]) is None
    assert compare_outputs([[3 * X], 4 * X], read.outputs) is None


@pytest.mark.parametrize("external", [False, True])
@pytest.mark.parametrize("name", ["x1", ""])
def test_one_data_set_overrides_an_initializer_and_another_keeps_it(tmp_path, results, name, external):
    sub_case(tmp_path / "case", [("", 3 * X), (name, 2 * X)], X, default=X)
    sub_case(tmp_path / "case", [("", 3 * X)], 2 * X, default=X, data="other", save_as_external_data=external)
    assert len(read_cases(tmp_path)[0].data_sets) == 2
    assert results(tmp_path)["case"].outcome == "pass"


def test_every_model_is_run_whatever_its_name_and_litter_is_not(tmp_path, results):
    plain_case(tmp_path / "resnet", model_file="resnet50-v2-7.ONNX")
    plain_case(tmp_path / "resnet/inner", X)
    plain_case(tmp_path / "two")
    (tmp_path / "two/int8.onnx").write_bytes((tmp_path / "two/model.onnx").read_bytes())
    (tmp_path / "two/._model.onnx").write_text("a resource fork")
    plain_case(tmp_path / "__MACOSX/two")
    found = {name: result.outcome for name, result in results(tmp_path).items()}
    assert found == {"resnet": "pass", "inner": "fail", "two": "pass", "two.int8": "pass"}


def test_a_part_of_a_case_is_not_passed_over_in_silence(tmp_path, capsys):
    plain_case(tmp_path / "whole")
    plain_case(tmp_path / "converted", model_file="model.ort")
    (tmp_path / "stray.onnx").touch()
    write_corpus(tmp_path, [neg_vector("ours")])
    assert main(["list", "--vectors", str(tmp_path)]) == 0
    said = capsys.readouterr().err
    assert "converted is passed over: it has test_data_set_0 but no .onnx file" in said
    assert "stray.onnx is passed over: there is no data set beside it" in said
    assert "Neg, are passed over" in said


def test_the_archives_of_older_zoo_models_are_data_sets(tmp_path, results):
    (tmp_path / "case").mkdir()
    onnx.save(one_node("Sub", [tensor_type(X)] * 2, [tensor_type(X)]), tmp_path / "case/model.onnx")
    np.savez(tmp_path / "case/test_data_0.npz", inputs=[3 * X, X], outputs=[2 * X])
    np.savez(tmp_path / "case/test_data_1.npz", inputs=[3 * X, X], outputs=[X])
    assert results(tmp_path)["case"].deviation.data_set == 1


def test_a_tensor_may_have_external_data(tmp_path, results):
    data = plain_case(tmp_path / "case") / "test_data_set_0"
    tensor = numpy_helper.from_array(X)
    external_data_helper.set_external_data(tensor, "x.bin")
    tensor.ClearField("raw_data")
    X.tofile(data / "x.bin")
    onnx.save_tensor(tensor, data / "input_1.pb")
    assert results(tmp_path)["case"].outcome == "pass"


def test_an_export_carries_external_data_and_the_tolerance_in_both_forms(tmp_path, results):
    case = sub_case(tmp_path / "in/case", [("", 3 * X)], 2.1 * X, default=X, save_as_external_data=True)
    (case / "data.json").write_text('{"rtol": 0.1}')
    assert main(["export", str(tmp_path / "out"), "--vectors", str(case)]) == 0
    assert json.loads((tmp_path / "out/case/data.json").read_text())["rtol"] == 0.1
    (tmp_path / "out/case/data.json").unlink()
    assert results(tmp_path / "out")["case"].outcome == "pass"


@pytest.mark.parametrize(
    "text",
    [
        b"per_sample_tolerance: 0.5\nrelative_per_sample_tolerance: 1e-2\npost_processing: false\n",
        b"\xef\xbb\xbf# wide\r\n\r\n relative_per_sample_tolerance :0.01 \r\nper_sample_tolerance:\t.5",
    ],
)
def test_config_txt_gives_the_tolerance(tmp_path, text):
    (plain_case(tmp_path) / "config.txt").write_bytes(text)
    assert read_cases(tmp_path)[0].data_sets[0].outputs[0].tolerance == Allclose(rtol=0.01, atol=0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "\nper_sample_tolerance: 0,5",
            'line 2: per_sample_tolerance is a number of 0 or more, such as 1e-3, not "0,5"',
        ),
        ("per_sample_tolerance = 1", 'line 1: "per_sample_tolerance = 1" is none of'),
        ("post_processing: true", "post_processing, which alters the outputs, is not supported"),
    ],
)
def test_a_config_txt_that_cannot_be_followed_is_an_error(tmp_path, results, text, message):
    (plain_case(tmp_path / "case") / "config.txt").write_text(text)
    assert message in results(tmp_path)["case"].message


def test_bfloat16_outputs_alone_get_upstreams_wider_tolerance(tmp_path):
    outputs = [np.ones(1, ml_dtypes.bfloat16), np.ones(1, np.float16)]
    model = one_node("Any", [], list(map(tensor_type, outputs)))
    write_case(tmp_path, model, [DataSet((), tuple(Expected(y, Exact()) for y in outputs))], None)
    assert [e.tolerance.rtol for e in read_cases(tmp_path)[0].data_sets[0].outputs] == [2**-6, 1e-3]


@pytest.mark.parametrize(
    "name", ["test_data_set_0/input_0.pb", "test_data_set_0/output_0.pb", "w", "config.txt"]
)
def test_the_digest_covers_every_file_that_bears_on_an_outcome(tmp_path, name):
    sub_case(tmp_path, [("", 3 * X)], 2 * X, default=X, save_as_external_data=True, location="w")
    before = cases_digest(read_cases(tmp_path))
    (tmp_path / "report.json").touch()
    assert cases_digest(read_cases(tmp_path)) == before
    with (tmp_path / name).open("ab") as file:
        file.write(b"\n")
    assert cases_digest(read_cases(tmp_path)) != before


def test_resume_refuses_a_report_of_other_data(tmp_path, capsys):
    command = [
        "run",
        "--impl=onnxruntime",
        f"--vectors={tmp_path}",
        f"--report={tmp_path}/r.json",
        "--resume",
    ]
    plain_case(tmp_path / "case")
    assert main(command) == 0
    onnx.save_tensor(numpy_helper.from_array(X), tmp_path / "case/test_data_set_0/output_0.pb")
    assert main(command) == 2
    assert "digest of the vectors" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="needs bash, and names that are not UTF-8")
def test_the_printed_command_works_when_pasted_whatever_the_path_holds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    root = os.fsdecode(b"-two  spaces\n'$(true)\x1b\xff")
    plain_case(tmp_path / root / "a  b\t(1)", X)
    assert main(["run", "--impl=onnxruntime", f"--vectors={root}"]) == 1
    line = next(line for line in capsys.readouterr().out.splitlines() if "onnx-conformance run" in line)
    script = f'onnx-conformance() {{ "$0" -m onnx_conformance "$@"; }}\n{line[line.index("onnx-conf") :]}'
    pasted = subprocess.run(["bash", "-c", script, sys.executable], capture_output=True, text=True)
    assert "0 pass, 1 fail" in pasted.stdout, pasted.stderr
