import json
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.cli import main
from onnx_conformance.formats.schemas import schema_problems
from onnx_conformance.runner.connection import Connection
from tests.diagnose.faulty import FAULTY, Faulty


@pytest.fixture
def build(tmp_path):
    """Saves a model from the text of its graph, with the named arrays as initializers."""

    def saved(text, opsets='"" : 21', **weights):
        model = parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> {text}")
        model.graph.initializer.extend(numpy_helper.from_array(w, name) for name, w in weights.items())
        onnx.save(model, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return saved


@pytest.fixture
def layer(build):
    weights = np.random.default_rng(0).standard_normal((256, 16), np.float32) / 16
    text = """layer (float[batch, 256] X) => (float[batch, 16] Y) {
        [product] P = MatMul (X, W)  [squash] T = Tanh (P)  S = Add (T, P)  [last] Y = Softmax (S) }"""
    return build(text, W=weights)


@pytest.fixture
def data_sets(tmp_path):
    """Saves a folder with a data set for each array, as the model's only input."""

    def saved(*arrays):
        for number, array in enumerate(arrays):
            (folder := tmp_path / "sets" / f"test_data_set_{number}").mkdir(parents=True)
            onnx.save_tensor(numpy_helper.from_array(array), folder / "input_0.pb")
        return tmp_path / "sets"

    return saved


def connect(name, options, **limits):
    """A worker takes a second to start, so the faulty runtime gets one only in which to crash."""
    if name == FAULTY and options.get("fault") != "crash":
        return InProcess(Faulty(options))
    return Connection(name, options, **limits)


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs a command. JSON that it writes is parsed, and held to its schema."""
    monkeypatch.setattr("onnx_conformance.cli.model_options.Connection", connect)

    def run(name, *words, **options):
        settings = [word for key, value in options.items() for word in ("--option", f"{key}={value}")]
        status = main([name, *map(str, words), *settings])
        out, err = capsys.readouterr()
        document = json.loads(out) if "--json" in words and out else None
        if document and name != "reduce":
            assert schema_problems(document, {"compare": "comparison", "run": "report"}.get(name, name)) == []
        return SimpleNamespace(status=status, out=out, err=err, json=document)

    return run


@pytest.fixture
def compare(command):
    return lambda model, *words, impl=FAULTY, **options: command(
        "compare", model, "--impl", impl, *words, **options
    )
