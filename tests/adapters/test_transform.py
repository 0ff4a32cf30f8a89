"""Each function of this module is a transform: `--impl transform:tests.adapters.test_transform:NAME`."""

import json
import os

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, parser

from onnx_conformance import ReferenceEvaluator, collect_vectors
from onnx_conformance.adapters import create_adapter
from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.cli import main
from onnx_conformance.errors import InputError
from onnx_conformance.runner.connection import Connection, NoAnswer
from onnx_conformance.runner.run import run_vectors

HERE = "transform:tests.adapters.test_transform"
MODEL = parser.parse_model("""<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
    g (float[n, 2] A, float[2] B) => (float[n, 2] Y) { D = Sub (A, B)  Y = local.Twice (D) }
    <domain: "local", opset_import: ["" : 21]> Twice (x) => (y) { y = Add (x, x) }""")
FEEDS = {"A": np.float32([[5, 7]]), "B": np.float32([1, 2])}


def editing(edit):
    def transform(model):
        edit(model)
        return model

    return transform


def raising(model):
    raise NotImplementedError("no such pass")


def wrapping(model):
    raise RuntimeError("pass 3 failed") from KeyError("W")


def folding_wrongly(model):
    if not model.graph.input:
        (value,) = ReferenceEvaluator(model).run(None, {})
        folded = helper.make_node(
            "Constant", [], [model.graph.output[0].name], value=numpy_helper.from_array(-value)
        )
        model.graph.ClearField("node")
        model.graph.node.append(folded)
    return model


def to_vendor(model):
    model.graph.node[0].domain = "vendor"
    model.opset_import.add(domain="vendor", version=1)
    return model


def in_place(model):
    model.doc_string = "seen"


def dim(value):
    return value.type.tensor_type.shape.dim[0]


same = editing(lambda m: None)
loosening = editing(lambda m: dim(m.graph.input[1]).Clear())
swapping = editing(lambda m: m.graph.node[0].input.reverse())
unsorting = editing(lambda m: m.graph.node.reverse())
describing_twice = editing(
    lambda m: m.graph.value_info.extend([helper.make_tensor_value_info("D", 1, None)] * 2)
)
dropping_functions = editing(lambda m: m.ClearField("functions"))
reordering = editing(lambda m: m.graph.input.reverse())
exposing = editing(lambda m: m.graph.output.append(helper.make_tensor_value_info("D", 1, ["n", 2])))
fixing_batch = editing(lambda m: setattr(dim(m.graph.input[0]), "dim_value", 1))
misdeclaring = editing(lambda m: setattr(dim(m.graph.output[0]), "dim_value", 3))


@editing
def misdeclaring_elements(model):
    model.graph.output[0].type.sequence_type.elem_type.tensor_type.shape.dim[0].dim_value = 3


@editing
def widening(model):
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.elem_type = TensorProto.DOUBLE


def connect(name, **options):
    return InProcess(create_adapter(f"{HERE}:{name}", options))


@pytest.mark.parametrize(
    ("name", "options", "result"),
    [
        ("same", {}, [[8, 10]]),
        ("loosening", {}, [[8, 10]]),
        ("swapping", {}, [[-8, -10]]),
        ("describing_twice", {"ignore": "value-info-duplicate"}, [[8, 10]]),
        ("folding_wrongly", {}, [[8, 10]]),
        ("folding_wrongly", {"constants": "on"}, [[-8, -10]]),
    ],
)
def test_model_that_comes_out_is_the_one_that_runs(name, options, result):
    assert connect(name, **options).evaluate(MODEL, FEEDS)[0].tolist() == result


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("raising", "it raised NotImplementedError: no such pass"),
        ("wrapping", "it raised RuntimeError: pass 3 failed, from KeyError: 'W'"),
        ("in_place", "it returned None, not a ModelProto"),
        ("unsorting", "its model is invalid: node-order"),
        ("describing_twice", "its model is invalid: value-info-duplicate"),
        ("dropping_functions", "calls the function local.Twice, but no longer defines it"),
        ("reordering", "the inputs ['A', 'B'] have become ['B', 'A']"),
        ("exposing", "the outputs ['Y'] have become ['Y', 'D']"),
        ("fixing_batch", "input 'A' was float32[n, 2], and is float32[1, 2]"),
        ("widening", "input 'A' was float32[n, 2], and is float64[n, 2]"),
        ("misdeclaring", "declares output 'Y' as float32[3, 2], but gives float32[1, 2]"),
    ],
)
def test_fault_is_an_error_and_no_refusal(name, message):
    with pytest.raises(NoAnswer) as raised:
        connect(name).evaluate(MODEL, FEEDS)
    assert message in str(raised.value) and not raised.value.refused


def test_misdeclared_sequence_is_shown_by_its_elements():
    model = parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
        g (float[2] B) => (seq(float[n]) Y) { Y = SequenceConstruct (B, B) }""")
    with pytest.raises(NoAnswer, match=r"but gives \[float32\[2\], float32\[2\]\]"):
        connect("misdeclaring_elements", ignore="shape-conflict").evaluate(model, {"B": FEEDS["B"]})


def test_operator_beyond_the_reference_is_a_refusal():
    with pytest.raises(NoAnswer, match="no definition of vendor/Sub") as raised:
        connect("to_vendor").evaluate(MODEL, FEEDS)
    assert raised.value.refused


@pytest.mark.parametrize("constants", ["off", "on"])
def test_function_that_changes_nothing_passes(constants):
    vectors = collect_vectors(["Reshape", "Loop", "SequenceInsert", "OptionalGetElement"])[::7]
    assert {r.outcome for r in run_vectors(connect("same", constants=constants), vectors)} == {"pass"}


def naming_its_process(model):
    if model.graph.node[0].op_type == "Relu":
        raise ValueError(os.getpid())
    return model


def test_errors_do_not_each_cost_a_worker():
    vectors = collect_vectors("Abs", name="13/float32_values$") + collect_vectors("Relu")[:5]
    with Connection(f"{HERE}:naming_its_process", jobs=1) as connection:
        passed, *errors = run_vectors(connection, vectors)
    assert (passed.outcome, [result.outcome for result in errors]) == ("pass", ["error"] * 5)
    assert len({result.message for result in errors}) == 1


def test_run_excludes_nothing_for_an_exception(capsys):
    words = ["--impl", f"{HERE}:raising", "--op", "Relu", "-k", "14/float32_", "--jobs", "1", "--json"]
    assert main(["run", *words]) == 1
    report = json.loads(capsys.readouterr().out)
    assert ({r["outcome"] for r in report["results"]}, report["claim"]["exclusions"]) == ({"error"}, [])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("FEEDS", {}, "is no function"),
        ("absent", {}, "cannot be imported"),
        ("same", {"constants": "yes"}, "is one of off, on"),
        ("same", {"ignore": "node-ordr"}, "node-order"),
    ],
)
def test_bad_usage_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        connect(name, **options)
