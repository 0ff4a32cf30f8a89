import subprocess
import sys

import numpy as np
import pytest

import onnx_conformance
from onnx_conformance import (
    InputError,
    OnnxruntimeEvaluator,
    ReferenceEvaluator,
    collect_vectors,
    compare_outputs,
)
from onnx_conformance.diagnose.heat_maps import heat_map

X = np.random.default_rng(0).standard_normal((2, 256), np.float32)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["ReferenceEvaluator", "OnnxruntimeEvaluator", "TorchEvaluator"])
def evaluator(request):
    if request.param == "TorchEvaluator":
        pytest.importorskip("torch")
    return getattr(onnx_conformance, request.param)


def test_any_value_can_be_asked_for(evaluator, layer):
    running = evaluator(layer)
    values = {
        name: np.asarray(value) for name, value in running.run(None, {"X": X}, intermediate=True).items()
    }
    assert set(values) == set("XWPTSY")
    np.testing.assert_allclose(values["T"], np.tanh(X @ values["W"]), atol=1e-5)
    assert np.array_equal(running.run(["T", "P"], {"X": X})[1], values["P"])
    assert tuple(running.run(None, {"X": X[:1]})[0].shape) == (1, 16)


def test_wrong_input_or_output_is_named(evaluator, layer):
    with pytest.raises(InputError, match=r"is float32\[2, 3\], not .*expects\n  X: float32\[batch, 256\]"):
        evaluator(layer).run(None, {"X": X[:, :3]})
    with pytest.raises(InputError, match="no value 'Q'"):
        evaluator(layer).run(["Q"], {"X": X})
    with pytest.raises(InputError, match="is not an ONNX model"):
        evaluator(b"junk")


def test_reference_works_without_other_runtimes(layer):
    script = (
        "import sys; sys.modules.update(onnxruntime=None, torch=None); import numpy as np;"
        "from onnx_conformance import ReferenceEvaluator as E;"
        "print(E(sys.argv[1]).run(None, {'X': np.zeros((1, 256), 'f')})[0][0, 0])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, layer], text=True) == "0.0625\n"


def test_onnxruntime_answers_tensors_with_tensors(torch, layer):
    (tensor,) = OnnxruntimeEvaluator(layer).run(None, {"X": torch.from_numpy(X)})
    assert np.array_equal(tensor.numpy(), OnnxruntimeEvaluator(layer).run(None, {"X": X})[0])


def test_torch_keeps_data_on_its_device(torch, build):
    """A tensor on the device `meta` has no data, so any copy to main memory or to NumPy would raise."""
    text = """heads (float[n, 32] X, int64[n] I) => (float[?, ?] Y) {
        first = Constant <value_ints = [0]> ()  rest = Constant <value_ints = [4, -1]> ()
        half = Constant <value_float = 0.5> ()  S = Shape (X)  N = Gather (S, first)
        shape = Concat <axis = 0> (N, rest)  E = Gather (W, I)  A = Add (X, E)  H = Reshape (A, shape)
        M = Mul (half, H)  P = Softmax (M)  Y = Flatten (P) }"""
    running = onnx_conformance.TorchEvaluator(build(text, W=np.ones((5, 32), np.float32)), device="meta")
    (y,) = running.run(None, {"X": torch.empty(3, 32), "I": torch.zeros(3, dtype=torch.int64)})
    assert (y.device.type, y.shape) == ("meta", (3, 32))


def test_torch_names_what_it_lacks(torch, build, monkeypatch):
    model = build("two (float[2, 2] X) => (float Y) { A = Atan (X)  Y = Det (A) }")
    with pytest.raises(NotImplementedError, match="lacks Atan, Det"):
        onnx_conformance.TorchEvaluator(model)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no CUDA device"):
        onnx_conformance.TorchEvaluator(model, providers=["CUDAExecutionProvider"])


def test_torch_passes_every_vector_that_it_does_not_refuse(torch):
    from onnx_conformance.evaluators.pytorch.kernels import KERNELS
    from onnx_conformance.evaluators.pytorch.tensors import to_array

    passed = set()
    for vector in collect_vectors(op=list(KERNELS)):
        try:
            running = onnx_conformance.TorchEvaluator(vector.model)
            for data_set in vector.data_sets:
                outputs = running.run(None, dict(zip(running.input_names, data_set.inputs, strict=True)))
                assert compare_outputs(list(map(to_array, outputs)), data_set.outputs) is None, vector.id
        except NotImplementedError:
            continue
        passed.add(vector.operator)
    assert passed == set(KERNELS)


def test_torch_runs_behind_the_protocol(torch, command, layer):
    assert command("compare", layer, "--impl", "torch", "--strict").status == 0


def test_onnxruntime_takes_narrow_types_between_nodes(build):
    model = build(
        "trip (float[2, 256] X) => (float[2, 256] Y) { B = Cast <to = 16> (X)  Y = Cast <to = 1> (B) }"
    )
    ours, theirs = (
        kind(model).run(["B", "Y"], {"X": X}) for kind in (ReferenceEvaluator, OnnxruntimeEvaluator)
    )
    assert all(a.dtype == b.dtype and np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True))


def test_one_element_cannot_hide_in_a_heat_map():
    tensor = np.zeros((1000, 1000))
    tensor[517, 3] = -2
    assert heat_map(tensor).limit == 2
    assert heat_map(tensor).png != heat_map(tensor * 0).png
