import numpy as np
import pytest
from onnx import helper

from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.evaluators.reference import ReferenceEvaluator
from onnx_conformance.operators.packing import definitions as packing


@pytest.mark.parametrize("length", [1, 6, 7])
def test_dft_agrees_with_numpy(length):
    x = np.random.default_rng(0).normal(size=(2, length, 2))
    x_info, y_info = (helper.make_tensor_value_info(name, 11, x.shape) for name in "xy")
    graph = helper.make_graph([helper.make_node("DFT", ["x"], ["y"])], "g", [x_info], [y_info])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)])
    (y,) = ReferenceEvaluator(model).run(None, {"x": x})
    np.testing.assert_allclose(y @ [1, 1j], np.fft.fft(x @ [1, 1j]), atol=1e-12)


def test_gradient_of_a_product_plus_a_factor():
    training = "ai.onnx.preview.training"
    nodes = [
        helper.make_node("Mul", ["a", "b"], ["p"]),
        helper.make_node("Add", ["p", "a"], ["y"]),
        helper.make_node("Gradient", ["a", "b"], ["da", "db"], domain=training, xs=["a", "b"], y="y"),
    ]
    infos = [helper.make_tensor_value_info(name, 11, []) for name in ("a", "b", "da", "db")]
    imports = [helper.make_opsetid("", 21), helper.make_opsetid(training, 1)]
    model = helper.make_model(helper.make_graph(nodes, "g", infos[:2], infos[2:]), opset_imports=imports)
    assert ReferenceEvaluator(model).run(None, {"a": np.array(3.0), "b": np.array(5.0)}) == [6, 3]


def test_pack_gives_the_example_of_its_text():
    assert packing.pack(np.arange(8, dtype=np.uint8), axis=-1, output_type=2, bits=3).tolist() == [
        136,
        198,
        250,
    ]


def test_codebook_formats_are_unsupported():
    with pytest.raises(Unsupported, match="codebook of the format gguf:iq2_s"):
        packing.dequantize_packed(np.zeros(82, np.uint8), format="gguf:iq2_s", shape=[256], output_dtype=1)
