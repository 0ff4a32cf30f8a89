"""What a definition is passed follows from its annotations. A user's function always gets arrays."""

import numpy as np
import pytest
from onnx import parser

from onnx_conformance import ReferenceEvaluator
from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Enclosure, Operand, Tensor
from onnx_conformance.operators import registry
from onnx_conformance.values import Array
from tests.operators.single_node import floats


class Ballast:
    pass


def recorder(annotation, received):
    def function(x):
        received.append(type(x))
        return floats(0)

    function.__annotations__ = {} if annotation is None else {"x": annotation}
    return function


@pytest.fixture(autouse=True)
def own_table(monkeypatch):
    monkeypatch.setattr(registry, "_DEFINITIONS", {})


@pytest.mark.parametrize(
    ("annotation", "passed"),
    [
        (Ball, Ball),
        (None | Ball, Ball),
        ("Ball", Ball),
        (Tensor, Enclosure),
        (Operand, Enclosure),
        (Array, np.ndarray),
    ],
)
def test_annotation_decides_how_an_inexact_input_arrives(annotation, passed):
    received = []
    registry.operator("Own", 1, domain="own")(recorder(annotation, received))
    with Context(bounds=True).active() as context:
        registry.definition_of("own", "Own", 1)([Enclosure(floats(2), floats(1), floats(3))], {}, [True])
    assert (received, bool(context.unbounded)) == ([passed], passed is np.ndarray)


@pytest.mark.parametrize(
    ("annotation", "monotone"),
    [(None, False), (Ballast, False), (list[Ball], False), (Ball | Array, False), (Ball, True)],
)
def test_definition_with_an_unknown_annotation_is_refused(annotation, monotone):
    with pytest.raises(TypeError, match="the definition of Own cannot be passed its input `x"):
        registry.operator("Own", 1, monotone=monotone)(recorder(annotation, []))


@pytest.mark.parametrize("annotation", [None, np.ndarray, Ballast, "NoSuchBall", [1]])
def test_function_of_a_user_gets_arrays_whatever_its_annotations(annotation):
    model = parser.parse_model('<opset_import: ["own": 1]> g (float x) => (float y) { y = own.Own(x) }')
    received = []
    ReferenceEvaluator(model, {("own", "Own"): recorder(annotation, received)}).run(None, {"x": floats(1)})
    assert received == [np.ndarray]
