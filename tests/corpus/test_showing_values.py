import sys
import textwrap

import numpy as np
import pytest
from onnx import numpy_helper, parser

from onnx_conformance.corpus.content import evaluation_content
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.showing import value_text, vector_sections, vector_text
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.judge.elements import element_text
from onnx_conformance.judge.tolerances import Exact, Expected
from onnx_conformance.model.features import Features
from onnx_conformance.values.types import ELEMENT_TYPES

SHAPES = [(), (0,), (2, 0), (1,), (70,), (256,), (257,), (3, 40), (6, 50), (7, 7, 7), (2, 1, 3, 9, 8)]


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("type_", ELEMENT_TYPES, ids=str)
def test_a_tensor_is_laid_out_as_numpy_would(type_, whole):
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        numbers = np.asarray(rng.normal(size=shape) * 10.0 ** rng.integers(-2, 3, shape))
        if type_.kind == "string":
            numbers = np.array(["a b" * int(abs(n)) for n in numbers.flat], object).reshape(shape)
        tensor = (numbers.astype(int) if type_.is_integer else numbers).astype(type_.dtype)
        expected = np.array2string(
            tensor,
            max_line_width=100,
            separator=", ",
            formatter={"all": element_text},
            threshold=sys.maxsize if whole else 256,
        )
        assert textwrap.dedent(value_text(tensor, whole).partition(" =")[2][1:]) == expected


def test_a_large_weight_is_abridged_and_is_no_input():
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (int32[900] W, int32 X) => (int32 Y) { Y = Identity(X) }'
    )
    model.graph.initializer.append(numpy_helper.from_array(np.arange(900, dtype=np.int32) % 3, "W"))
    x = np.array(7, np.int32)
    content = evaluation_content(model, [{"X": x}], [[Expected(x, Exact())]], compact=True)
    vector = Vector("a/b/1/c", "evaluation", "", content, Features())
    sections = dict(vector_sections(vector))
    assert sections["Further initializers"] == "W: int32 [900] = [0, 1, 2, ..., 0, 1, 2]"
    assert sections["Inputs"] == "X: int32 [] = 7"
    assert len(sections["Model"]) < 200
    assert dict(vector_sections(vector, whole=True))["Further initializers"].count("1,") == 300


def test_narrow_floats_and_harness_vectors_are_shown_as_numbers():
    vectors = {vector.id: vector for vector in iter_vectors(operators={"Conv", "interval"})}
    weights = vector_text(vectors["ai.onnx/Conv/22/bfloat16_values_pointwise"])
    assert "B: bfloat16 [2] = [-1.8828125, -0.75390625]" in weights
    assert "lower: float32 [1] = [0.99999994]" in vector_text(vectors["conformance.harness/interval/1/above"])
