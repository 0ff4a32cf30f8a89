"""These need torch, onnxscript and huggingface_hub. They run only on request, so none is skipped."""

import numpy as np
import onnx
import pytest

import onnx_conformance
from tests.diagnose.faulty import FAULTY
from tools.benchmarks import real_models

pytestmark = pytest.mark.models


@pytest.fixture(scope="module", params=["resnet", "resnet-dynamo", "minilm"])
def real(request, tmp_path_factory):
    """A model's path, its inputs, and their file."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "minilm":
        path, feeds = real_models.minilm(), real_models.sentence(64)
    else:
        path, feeds = folder / "resnet18.onnx", real_models.picture()
        logits = real_models.export_resnet18(path, dynamo=request.param != "resnet")
        assert_close(onnx_conformance.ReferenceEvaluator(path).run(None, feeds)[0], logits)
    np.savez(folder / "inputs.npz", **feeds)
    return path, feeds, folder / "inputs.npz"


def assert_close(actual, reference):
    assert np.abs(np.asarray(actual) - reference).max() <= 1e-5 * np.abs(reference).max()


def test_three_evaluators_agree(real):
    path, feeds, _ = real
    (reference,) = onnx_conformance.ReferenceEvaluator(path).run(None, feeds)
    for evaluator in (onnx_conformance.OnnxruntimeEvaluator, onnx_conformance.TorchEvaluator):
        assert_close(evaluator(path).run(None, feeds)[0], reference)


def test_torch_needs_no_data_in_main_memory(real):
    path, feeds, _ = real
    assert onnx_conformance.TorchEvaluator(path, device="meta").run(None, feeds)[0].device.type == "meta"


@pytest.mark.parametrize("implementation", ["onnxruntime", "torch"])
def test_no_false_alarm(real, command, implementation):
    done = command("compare", real[0], "--impl", implementation, "--inputs", real[2], "--strict")
    assert done.status == 0, done.out


def test_fault_in_one_deep_node_is_found(real, command):
    nodes = onnx.load(real[0], load_external_data=False).graph.node
    node = [node for node in nodes if node.op_type in ("Conv", "MatMul")][-1]
    done = command("compare", real[0], "--impl", FAULTY, "--inputs", real[2], "--json", op=node.name)
    assert done.json["first_divergence"] == {"node": node.name, "op_type": node.op_type}
    assert [found["node"] for found in done.json["nodes"] if found["verdict"] != "agrees"] == [node.name]
