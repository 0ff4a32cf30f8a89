import json
import re
import subprocess
import sys
import unittest
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import onnx_conformance
from onnx_conformance import InputError, collect_vectors, make_test_class
from tests.runner.toy_vectors import neg_vector, write_corpus


def run_model(model, inputs):
    if model.graph.name == "refused":
        raise NotImplementedError("no kernel")
    return [inputs[0] if model.graph.name.startswith("wrong") else -inputs[0]]


BACKEND = SimpleNamespace(run_model=run_model)


def run_class(test_class):
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(test_class).run(result)
    assert not result.errors, result.errors[0][1]
    return result


def test_importing_the_package_loads_no_runtime():
    script = "import sys, onnx_conformance; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "onnx_conformance" in modules
    assert not {"numpy", "onnx", "onnxruntime"} & set(modules)


def test_every_public_name_resolves():
    assert all(getattr(onnx_conformance, name).__name__ == name for name in onnx_conformance.__all__)
    assert not hasattr(onnx_conformance, "no_such_name")


def test_vectors_are_collected_by_operator_tag_and_name():
    everything = collect_vectors(op=["Abs", "Add"])
    chosen = collect_vectors(op="Add", tag="nan_inf", name="float32")
    wanted = [v.id for v in everything if v.operator == "Add" and "nan_inf" in v.tags and "float32" in v.id]
    assert [vector.id for vector in chosen] == wanted != []
    assert chosen[0].model.graph.node[0].op_type == "Add"
    assert len(chosen[0].data_sets[0].inputs) == 2
    assert not any(vector.informative for vector in everything)


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"op": "abs"}, 'did you mean "Abs"'),
        ({"op": "Abs", "tag": "nan-inf"}, "nan_inf"),
        ({"name": "("}, "not a regular"),
    ],
)
def test_a_filter_that_selects_nothing_is_an_error(filters, message):
    with pytest.raises(InputError, match=message):
        collect_vectors(**filters)


def test_wrong_answers_and_refusals_fail_and_known_failures_are_expected():
    vectors = [
        *map(neg_vector, ["right", "wrong", "wrong_known", "refused"]),
        neg_vector("wrong_open", question="q"),
    ]
    result = run_class(make_test_class(BACKEND, vectors, known_failures={"ai.onnx/Neg/13/wrong_known"}))
    failures = {test.id().rpartition(".")[2]: text for test, text in result.failures}
    assert failures.keys() == {"test_Neg_13_wrong", "test_Neg_13_refused"}
    assert (
        "ai.onnx/Neg/13/refused: refused: NotImplementedError: no kernel" in failures["test_Neg_13_refused"]
    )
    assert (result.testsRun, len(result.expectedFailures), len(result.skipped)) == (5, 1, 1)


def test_filters_that_leave_nothing_say_why(tmp_path):
    write_corpus(tmp_path, [neg_vector("settled"), replace(neg_vector("open"), question="unsettled")])
    with pytest.raises(InputError, match="all of these vectors are informative"):
        collect_vectors(name="open", directory=tmp_path)
    with pytest.raises(InputError, match="selects no validation vector, only evaluation vectors"):
        collect_vectors(op="Neg", kind="validation", directory=tmp_path)
    assert len(collect_vectors(name=re.compile("SET TLED", re.I | re.X), directory=tmp_path)) == 1


def test_known_failures_is_not_taken_for_a_file():
    with pytest.raises(InputError, match="a list or a set of ids"):
        make_test_class(BACKEND, [neg_vector("right")], known_failures="known.json")


def test_known_failures_refuses_the_id_of_no_vector():
    installed = "ai.onnx/Relu/14/float32_values"
    make_test_class(BACKEND, [neg_vector("right")], known_failures=[installed])
    with pytest.raises(InputError, match=f'the id of no vector; did you mean "{installed}"'):
        make_test_class(BACKEND, [neg_vector("right")], known_failures=[installed[:-1]])


def test_help_needs_no_pytorch(monkeypatch):
    monkeypatch.setattr(onnx_conformance, "find_spec", lambda name: None)
    assert "TorchEvaluator" not in dir(onnx_conformance)
    assert set(onnx_conformance.__all__) <= set(dir(onnx_conformance))


def test_a_backend_that_implements_nothing_passes_nothing():
    def skip(model, inputs):
        raise unittest.SkipTest

    result = run_class(make_test_class(SimpleNamespace(run_model=skip), op="Abs", name="float32"))
    assert len(result.failures) == result.testsRun > 0


def test_what_the_claim_excludes_is_skipped(tmp_path):
    claim = {"format": "onnx-conformance-claim", "format_version": 1, "class": "evaluating-consumer"}
    claim |= {
        "profile": "full",
        "ir_version": 10,
        "opsets": {"ai.onnx": 21},
        "exclusions": [{"operator": "Neg"}],
    }
    (tmp_path / "claim.json").write_text(json.dumps(claim))
    result = run_class(make_test_class(BACKEND, [neg_vector("refused")], claim=tmp_path / "claim.json"))
    assert [reason for _, reason in result.skipped] == ["the claim excludes Neg"]


def test_shape_inference_that_contradicts_the_outputs_fails():
    def infer(model):
        model.graph.output[0].type.tensor_type.shape.dim.add().dim_value = (
            2 if model.graph.name == "right" else 3
        )
        return model

    result = run_class(make_test_class(None, map(neg_vector, ["right", "wrong"]), infer_shapes=infer))
    assert [test.id().rpartition(".")[2] for test, _ in result.failures] == ["test_Neg_13_wrong_inference"]


def test_the_class_runs_under_xdist_with_a_worker_process(tmp_path):
    pytest.importorskip("xdist")
    write_corpus(tmp_path / "vectors", [neg_vector(f"case_{n}") for n in range(4)])
    (tmp_path / "test_runtime.py").write_text(
        "from onnx_conformance import collect_vectors, make_test_class\n"
        "TestRuntime = make_test_class('onnxruntime', collect_vectors(directory='vectors'))\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-n", "2", "-p", "no:cacheprovider"]
    assert "4 passed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


def test_the_examples_in_the_manual_run():
    manual = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    result = run_class(names["TestOnnxRuntime"])
    assert result.wasSuccessful()
    assert result.testsRun > len(result.skipped)
    assert all(f"`{name}`" in manual for name in onnx_conformance.__all__)
