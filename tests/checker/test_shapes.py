import numpy as np
import pytest
from onnx import helper, parser

from onnx_conformance.checker.shapes import check_inference
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.judge.tolerances import Exact, Expected, store_expected
from onnx_conformance.model.features import Features
from onnx_conformance.values.stored import encode_bytes, store_value


def vector(signature, node, given, expected):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 18]> main {signature} {{ {node} }}')
    data_set = {"inputs": [store_value(given)], "outputs": [store_expected(Expected(expected, Exact()))]}
    content = {"model": encode_bytes(model.SerializeToString()), "data_sets": [data_set]}
    return Vector("ai.onnx/Test/1/case", "evaluation", "", content, Features())


ONES = np.ones((2, 3), np.float32)
TRANSPOSE = vector("(float[N,3] x) => (float[3,2] y)", "y = Transpose(x)", ONES, ONES.T)


def claiming(shape, code=1):
    def infer(model):
        model.graph.output[0].type.CopyFrom(helper.make_tensor_type_proto(code, shape))
        return model

    return infer


@pytest.mark.parametrize(
    ("infer", "outcome", "message"),
    [
        (None, "exact", ""),
        (claiming([3, 2]), "exact", ""),
        (lambda model: model, "less-precise", "y: inferred no rank, expected [3, 2]"),
        (claiming([3, "other"]), "less-precise", "y: inferred [3, other], expected [3, 2]"),
        (claiming([2, None]), "contradicts", "y: inferred [2, ?], expected [3, 2]"),
        (claiming(["N", 2]), "contradicts", "y: inferred [N, 2], expected [3, 2]"),
        (claiming([3]), "contradicts", "y: inferred [3], expected [3, 2]"),
        (claiming([3, 2], code=7), "contradicts", "y: inferred int64, expected float32"),
        (lambda model: 1 / 0, "error", "ZeroDivisionError: division by zero"),
        (lambda model: None, "error", "the function returned NoneType, not a ModelProto"),
    ],
)
def test_inferred_shapes_are_held_against_the_expected_output(infer, outcome, message):
    result = check_inference(TRANSPOSE, infer)
    assert (result.outcome, result.message) == (outcome, message)
    assert result.failed == (outcome in ("contradicts", "error"))


def test_a_shape_that_depends_on_data_is_only_less_precise():
    nonzero = vector("(float[2,3] x) => (int64[2,6] y)", "y = NonZero(x)", ONES, np.argwhere(ONES).T)
    assert check_inference(nonzero).outcome == "less-precise"


def test_each_tensor_of_a_sequence_is_compared():
    signature = "(float[2,3] x) => (seq(float[?,3]) y)"
    wrong = vector(signature, "y = SequenceConstruct(x, x)", ONES, [ONES, ONES[:1]])
    assert check_inference(wrong).message == "y: inferred [2, 3], expected [1, 3]"
