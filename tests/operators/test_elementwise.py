import math

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.reference import ReferenceEvaluator
from onnx_conformance.operators.interpreter import NodeError


def evaluate(op, *inputs, opset=28, **attributes):
    names = [f"x{i}" for i in range(len(inputs))]
    graph = onnx.GraphProto(node=[helper.make_node(op, names, ["y"], **attributes)])
    graph.input.extend(onnx.ValueInfoProto(name=name) for name in names)
    graph.output.add(name="y")
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    return ReferenceEvaluator(model).run(None, dict(zip(names, inputs, strict=True)))[0]


def floats(*values):
    return np.array(values, np.float32)


def test_integer_division_and_remainders_follow_their_signs():
    a, b = np.array([11, -11, 11, -11]), np.array([3, 3, -3, -3])
    assert evaluate("Div", a, b).tolist() == [3, -3, -3, 3]
    assert evaluate("Mod", a, b).tolist() == [2, 1, -1, -2]
    assert evaluate("Mod", a, b, fmod=1).tolist() == [2, -2, 2, -2]


def test_old_broadcasting_starts_at_the_axis():
    result = evaluate("Add", np.zeros((2, 2), np.float32), floats(1, 2), opset=6, broadcast=1, axis=0)
    assert result.tolist() == [[1, 1], [2, 2]]


@pytest.mark.parametrize(
    ("op", "x", "y"),
    [
        ("Gelu", 1.0, 0.5 * (1 + math.erf(0.5**0.5))),
        ("Mish", -1.0, -math.tanh(math.log(1 + math.exp(-1)))),
        ("Softplus", 700.0, 700.0),
        ("HardSwish", 1.5, 1.125),
        ("Celu", -1.0, math.exp(-1) - 1),
        ("Log1p", 1e-20, 1e-20),
    ],
)
def test_activation_has_its_value_in_float64(op, x, y):
    assert evaluate(op, np.array(x), opset=29) == pytest.approx(y, rel=1e-15)


def test_float8_tables_changed_in_version_24():
    to = TensorProto.FLOAT8E4M3FNUZ
    assert np.isnan(evaluate("Cast", floats(np.inf), opset=23, to=to).astype(np.float32)).all()
    assert evaluate("Cast", floats(np.inf, -1000), opset=24, to=to).astype(np.float32).tolist() == [240, -240]


def test_cast_keeps_and_drops_the_right_bits():
    assert evaluate("Cast", np.array([200], np.int16), to=TensorProto.INT8).tolist() == [-56]
    assert evaluate("Cast", np.array([2**60 + 2**36 + 1]), to=TensorProto.FLOAT).tolist() == [2.0**60 + 2**37]
    assert evaluate("Cast", np.array([str(2**64 - 1)], object), to=TensorProto.UINT64).tolist() == [2**64 - 1]


def test_quantisation_rounds_before_the_zero_point_and_saturates():
    zero = np.array(1, ml_dtypes.int4)
    assert evaluate("QuantizeLinear", floats(0.5, 1.5, 2.5, 99), np.float32(1), zero).tolist() == [1, 3, 3, 7]


def test_signed_shift_past_the_width_leaves_the_sign():
    x, amounts = np.array([-8, -8, 8], np.int8), np.array([1, 9, 9], np.int8)
    assert evaluate("BitShift", x, amounts, direction="RIGHT").tolist() == [-4, -1, 0]


def test_seed_repeats_a_sample_and_no_seed_does_not():
    assert np.array_equal(*(evaluate("RandomNormal", shape=[9], seed=1.0) for _ in range(2)))
    assert not np.array_equal(*(evaluate("RandomNormal", shape=[9]) for _ in range(2)))


def test_errors_name_their_cause():
    with pytest.raises(NodeError, match=r"node 'y' \(Cast\): 'ten' is not a number"):
        evaluate("Cast", np.array(["ten"], object), to=TensorProto.FLOAT)
    with pytest.raises(Unsupported, match=r"no definition of ai\.onnx/Nonesuch"):
        evaluate("Nonesuch", floats(1))
    with pytest.raises(Unsupported, match="newer than the newest known"):
        evaluate("Relu", floats(1), opset=999)


@pytest.mark.parametrize(("op", "dtype"), [("QuantizeLinear", np.float32), ("DequantizeLinear", np.uint8)])
def test_a_zero_point_has_the_shape_of_its_scale(op, dtype):
    x, zero_point = np.ones((1, 2), dtype), np.zeros(1, np.uint8)
    assert evaluate(op, x, floats(1), zero_point).tolist() == [[1, 1]]
    with pytest.raises(NodeError, match=r"zero point of shape \[1\] does not match its scale of \[2\]"):
        evaluate(op, x, floats(1, 1), zero_point)


def test_custom_operator_intermediate_values_and_missing_input():
    model = onnx.parser.parse_model("""<opset_import: ["": 21, "my": 1]> g (float[1] x) => (float[1] y) {
        t = my.Scale <by = 3.0> (x)
        y = Neg(t) }""")
    evaluator = ReferenceEvaluator(model, operators={("my", "Scale"): lambda x, *, by: x * by})
    values = evaluator.run(None, {"x": floats(2)}, intermediate=True)
    assert {name: value.tolist() for name, value in values.items()} == {"x": [2], "t": [6], "y": [-6]}
    with pytest.raises(InputError, match="input 'x' is missing"):
        evaluator.run(None, {})
