"""What ran, and where: another interpreter, providers, devices and precisions."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest

from onnx_conformance.cli import main
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.ort import tiny_models
from onnx_conformance.runner.connection import Connection
from onnx_conformance.values.types import FLOAT32, STRING
from tests.adapters.test_runtimes import available, cast
from tests.runner.toy_vectors import one_node, tensor_type

SMALL = ["--jobs=1", "--op=Relu", "-k", "14/float32_values"]


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """An interpreter that has NumPy and ONNX Runtime, and nothing else."""
    if sys.platform == "win32":
        pytest.skip("needs symbolic links")
    root = tmp_path_factory.mktemp("bare env")
    venv.create(root, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": root}))
    for module in (np, onnxruntime):
        for path in Path(module.__file__).parents[1].glob(f"{module.__name__}*"):
            (packages / path.name).symlink_to(path)
    python = str(root / "bin/python")
    for absent in ("onnx", "ml_dtypes", "psutil"):
        assert subprocess.run([python, "-Ic", f"import {absent}"], capture_output=True).returncode
    return python


def test_onnxruntime_passes_narrow_types_and_strings_in_a_bare_interpreter(bare):
    x = np.float32([1, -2.5])
    with Connection("onnxruntime", python=bare) as connection:
        cast(connection, x.astype(ml_dtypes.bfloat16), x)
        cast(connection, np.array(["1", "-2.5"], object), x.astype(ml_dtypes.bfloat16))


def test_an_adapter_runs_in_the_named_interpreter_and_so_does_its_rerun(bare, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(
        "import ctypes, sys\n"
        "from onnx_conformance import Adapter\n"
        "class Mine(Adapter):\n"
        "    version = sys.executable\n"
        "    def load(self, model):\n"
        "        ctypes.CDLL(None).puts(b'from C')\n"
        "        return lambda inputs: list(inputs.values())\n"
    )
    assert (
        main(["run", "--impl=adapter:mine:Mine", "--python", bare, "--report=r.json", "--log=log", *SMALL])
        == 1
    )
    assert f"--python '{bare}'" in capsys.readouterr().out
    assert json.loads(Path("r.json").read_text())["implementation"]["version"] == bare
    assert "== ai.onnx/Relu/14/float32_values\n  from C\n" in Path("log").read_text()
    assert main(["validate", "r.json"]) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            ["--impl=openvino", "--python=BARE"],
            "No module named 'openvino'. Install it with: pip install openvino",
        ),
        (["--impl=onnxruntim", "--python=BARE"], 'knows no such implementation; did you mean "onnxruntime"?'),
        (["--impl=exec:worker", "--python=BARE"], "--python is for Python adapters"),
        (["--impl=onnxruntime", "--python=no-such-python"], "cannot start: no-such-python: "),
        (["--impl=onnxruntime", "--python=."], "is a folder; name the interpreter"),
        (["--impl=onnxruntime", "--log=r.json", "--report=r.json"], "--log would overwrite r.json"),
    ],
)
def test_a_set_up_that_cannot_work_is_named(bare, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    assert main(["run", *(word.replace("BARE", bare) for word in words), *SMALL]) == 2
    assert message in capsys.readouterr().err


def test_models_that_are_serialised_by_hand_are_what_onnx_reads():
    text = tiny_models.tensor(STRING, [1, 2], [b"a", b"b" * 200])
    nodes = [
        tiny_models.node("Constant", [], "c", value=text),
        tiny_models.node("SequenceEmpty", [], "out", dtype=1),
    ]
    output = tiny_models.declared("out", FLOAT32, [3], sequence=True)
    model = onnx.load_from_string(tiny_models.model(nodes, [tiny_models.declared("x", STRING, [])], output))
    onnx.checker.check_model(model, full_check=True)
    assert onnx.numpy_helper.to_array(model.graph.node[0].attribute[0].t).tolist() == [["a", "b" * 200]]


@pytest.fixture
def gpu_build(tmp_path, monkeypatch):
    """The name of ONNX Runtime's adapter, over a stand-in for a build with CUDA, which loads or does not."""
    monkeypatch.chdir(tmp_path)

    def name(loads):
        Path("gpu_build.py").write_text(
            "import onnxruntime as ort\n"
            "ort.get_available_providers = lambda: ['CUDAExecutionProvider', 'CPUExecutionProvider']\n"
            "class Session(ort.InferenceSession):\n"
            "    def __init__(self, source, options, providers, provider_options, **_):\n"
            "        super().__init__(source, options, ['CPUExecutionProvider'])\n"
            f"        if {loads}:\n"
            "            self.get_providers = lambda: providers\n"
            "            stated = {'use_tf32': '1', 'arena': 'default', **provider_options[0]}\n"
            "            self.get_provider_options = lambda: {providers[0]: stated}\n"
            "ort.InferenceSession = Session\n"
            "from onnx_conformance.adapters.ort import OnnxRuntime\n"
        )
        return "adapter:gpu_build:OnnxRuntime"

    return name


CUDA = {"providers": "CUDAExecutionProvider,CPUExecutionProvider"}


def settings(name, options):
    with Connection(name, options) as connection:
        return connection.identity.settings


def test_a_provider_that_is_built_in_but_does_not_load_stops_the_start(gpu_build):
    with pytest.raises(InputError, match="fell back from CUDAExecutionProvider to CPUExecutionProvider"):
        settings(gpu_build(loads=False), CUDA)


@pytest.mark.parametrize(("given", "tf32"), [({}, "1"), ({"CUDAExecutionProvider.use_tf32": "0"}, "0")])
def test_tf32_is_reported_as_the_session_has_it(gpu_build, given, tf32):
    found = settings(gpu_build(loads=True), CUDA | given)
    assert {key: value for key, value in found.items() if "." in key} == {
        "CUDAExecutionProvider.use_tf32": tf32
    }


def test_session_options_reach_the_session(tmp_path):
    options = ["--option=log_severity_level=1", "--option=session.disable_prepacking=1"]
    assert main(["run", "--impl=onnxruntime", *options, f"--log={tmp_path}/log", *SMALL]) == 0
    assert "session.disable_prepacking: 1" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (
            "onnxruntime",
            {"CUDAExecutionProvider.use_tf32": "0"},
            "a provider that the option providers does not",
        ),
        ("onnxruntime", {"library": "no-such.so"}, "no-such.so does not load|need ONNX Runtime 1.23"),
        ("onnxruntime", {"enable_mem_pattern": "0"}, "is one of true, false"),
        ("openvino", {"device": "AUTO:NOWHERE,CPU"}, "finds no device 'NOWHERE'"),
        ("openvino", {"device": "HETERO"}, "HETERO needs its devices"),
        ("openvino", {"NO_SUCH_PROPERTY": "1"}, "NO_SUCH_PROPERTY"),
        (
            "openvino",
            {"precision": "bf16", "INFERENCE_PRECISION_HINT": "f32"},
            "in f32 on this CPU, not in bf16",
        ),
    ],
)
def test_what_the_runtime_would_not_do_stops_the_start(name, options, message):
    with pytest.raises(InputError, match=message):
        settings(available(name), options)


@pytest.mark.parametrize(("device", "chosen"), [("AUTO:CPU", "CPU"), ("HETERO:CPU", None)])
def test_openvinos_virtual_devices_run_and_auto_says_which_it_chose(device, chosen):
    with Connection(available("openvino"), {"device": device}) as connection:
        assert connection.identity.settings.get("execution_devices") == chosen
        cast(connection, np.float32([1, 2]), np.int32([1, 2]))


@pytest.mark.parametrize("precision", ["f32", "f16", "bf16"])
def test_openvino_computes_in_the_precision_that_it_reports(precision):
    x = np.full((2, 2), 1 + 2**-12, np.float32)
    with Connection(available("openvino"), {"precision": precision}) as connection:
        try:
            reported = connection.identity.settings["precision"]
        except InputError as error:
            assert f"not in {precision}" in str(error)
            return
        model = one_node("MatMul", [tensor_type(x)] * 2, [tensor_type(x)])
        (y,) = connection.evaluate(model, {"x0": x, "x1": np.eye(2, dtype=np.float32)})
    assert (y == x).all() == (reported == "f32")
