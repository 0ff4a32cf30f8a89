import collections
from types import SimpleNamespace

import numpy as np
import pytest
from onnx import helper, numpy_helper
from onnx.backend import base

from onnx_conformance.adapters.backend import Backend
from onnx_conformance.adapters.coerce import as_value
from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.errors import InputError
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.run import run_vectors
from onnx_conformance.values.types import BFLOAT16
from tests.runner.toy_vectors import neg_vector

NOISY = """
import ctypes, os, sys
__version__ = "4.2"
print("imported")

def run_model(model, inputs):
    print("from Python")
    ctypes.CDLL(None).puts(b"from C")
    os.system("echo from a child")
    assert sys.stdin.read() == ""
    if model.graph.name == "abort":
        os.abort()
    inputs[0] *= -1
    return inputs
"""
PLUGIN = """
from onnx_conformance import Adapter

class Negator(Adapter):
    defaults = {"mode": "fast"}

    def load(self, model):
        return lambda inputs: [-x for x in inputs.values()]
"""


def result_of(backend, vector=None, **options):
    (result,) = run_vectors(InProcess(Backend(backend, "test", options)), [vector or neg_vector("plain")])
    return result


def returning(convert):
    return SimpleNamespace(run_model=lambda model, inputs: convert(-inputs[0]))


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: (y,),
        lambda y: y,
        lambda y: {"y0": y},
        lambda y: collections.namedtuple("Outputs", "y0")(y),
        lambda y: [y.tolist()],
        lambda y: [y.astype(">f4")],
        lambda y: [numpy_helper.from_array(y)],
        lambda y: [SimpleNamespace(numpy=lambda: y)],
        lambda y: [
            SimpleNamespace(
                detach=lambda: SimpleNamespace(cpu=lambda: SimpleNamespace(numpy=lambda: y)), cpu=None
            )
        ],
    ],
)
@pytest.mark.parametrize("x", [[0.1, -2], 0.1], ids=["vector", "scalar"])
def test_the_usual_forms_of_outputs_pass(convert, x):
    result = result_of(returning(convert), neg_vector("plain", x))
    assert result.outcome == "pass", result.explanation


@pytest.mark.parametrize(
    ("convert", "rule"),
    [
        (lambda y: [y.astype(np.float64)], "compare.element-type"),
        (lambda y: [y[None]], "compare.shape"),
        (lambda y: [y, y], "compare.output-count"),
        (lambda y: [], "compare.output-count"),
        (lambda y: [[y]], "compare.kind"),
    ],
)
def test_a_wrong_form_is_not_repaired(convert, rule):
    assert result_of(returning(convert)).deviation.rule == rule


def test_an_exception_is_a_refusal_unless_memory_ran_out_or_the_output_is_no_value():
    def raising(error):
        def run_model(model, inputs):
            raise error

        return SimpleNamespace(run_model=run_model)

    backends = [
        raising(KeyError("Neg")),
        raising(MemoryError()),
        returning(lambda y: [object()]),
        base.Backend,
    ]
    results = [result_of(backend) for backend in backends]
    assert [(r.outcome, r.refused) for r in results] == [
        ("error", True),
        ("error", False),
        ("error", False),
        ("error", True),
    ]
    assert results[0].message == "KeyError: 'Neg'"
    assert "an output is no ONNX value" in results[2].message


def test_a_class_is_prepared_once_with_its_device_and_options():
    calls = []

    class Prepared:
        def prepare(self, model, device, **options):
            calls.append((device, options))
            return SimpleNamespace(run=lambda inputs: [-inputs[0]])

    assert result_of(Prepared, neg_vector("two_sets", [1], [2]), device="NPU", level="3").outcome == "pass"
    assert calls == [("NPU", {"level": "3"})]
    with pytest.raises(InputError, match="neither `prepare` nor `run_model`"):
        result_of(collections)


def test_plain_objects_take_the_declared_type():
    scalar = helper.make_tensor_type_proto(1, [])
    (mapping,) = as_value(
        [{np.int64(3): 0.5}], helper.make_sequence_type_proto(helper.make_map_type_proto(7, scalar))
    )
    assert (type(next(iter(mapping))), mapping[3].dtype) == (int, np.float32)
    assert as_value(np.array([b"a"]), helper.make_tensor_type_proto(8, [1])).tolist() == ["a"]


def test_torch_tensors_keep_a_type_that_numpy_lacks():
    narrow = SimpleNamespace(
        dtype="torch.bfloat16", float=lambda: SimpleNamespace(numpy=lambda: np.float32([1.5]))
    )
    tensor = SimpleNamespace(detach=lambda: SimpleNamespace(cpu=lambda: narrow), cpu=None)
    value = as_value(tensor, helper.make_tensor_type_proto(BFLOAT16.code, [1]))
    assert (value.dtype, value.tolist()) == (BFLOAT16.dtype, [1.5])


def test_a_module_in_the_current_directory_may_print_and_crash(tmp_path, monkeypatch):
    (tmp_path / "noisy.py").write_text(NOISY)
    monkeypatch.chdir(tmp_path)
    with Connection("backend:noisy", jobs=1) as connection:
        passed, crashed = run_vectors(connection, map(neg_vector, ["plain", "abort"]))
        assert (connection.identity.name, connection.identity.version) == ("noisy", "4.2")
    assert passed.outcome == "pass"
    assert crashed.message.startswith("crash: it was killed by SIGABRT")


def test_a_third_party_adapter_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "negator.py").write_text(PLUGIN)
    (tmp_path / "negator-1.dist-info").mkdir()
    (tmp_path / "negator-1.dist-info/METADATA").write_text("Name: negator\nVersion: 1\n")
    (tmp_path / "negator-1.dist-info/entry_points.txt").write_text(
        "[onnx_conformance.adapters]\nneg = negator:Negator\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("neg", "adapter:negator:Negator"):
        with Connection(name, {"mode": "exact"}) as connection:
            assert [r.outcome for r in run_vectors(connection, [neg_vector("plain")])] == ["pass"]
            assert connection.identity.settings == {"mode": "exact"}
