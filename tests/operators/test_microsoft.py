"""ONNX Runtime defines these operators, so its results must lie within our bounds, and wrong ones not."""

import numpy as np
import pytest
from onnx import helper

from onnx_conformance import OnnxruntimeEvaluator, compare_outputs
from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import expected
from onnx_conformance.operators.interpreter import Environment, RunnableGraph

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def ids(limit, *shape):
    return RANDOM.integers(0, limit, shape, np.int32)


def codes(*shape):
    return RANDOM.integers(0, 256, shape, np.uint8)


def blocked(bits, **attributes):
    """Three blocks, of which the last is half full, so that packed zero points are padded too."""
    return {"K": 40, "N": 5, "block_size": 16, "bits": bits, **attributes}


MASK = np.int32([[1, 1, 1], [1, 1, 0]])
PROJECTION = [floats(2, 3, 8), floats(8, 24), floats(24)]
IMAGE = [floats(1, 2, 5, 5), floats(4, 2, 3, 3), floats(4)]
EMBEDDINGS = [ids(7, 2, 3), ids(2, 2, 3), floats(7, 8), floats(5, 8), floats(2, 8), floats(8), floats(8)]
# The operator, its inputs, its attributes, and a letter for each output that is asked for.
CASES = [
    ("Gelu", [4 * floats(67)], {}, "Y"),
    ("BiasGelu", [4 * floats(3, 9), floats(9)], {}, "Y"),
    ("FastGelu", [4 * floats(3, 9)], {}, "Y"),
    ("FastGelu", [4 * floats(3, 9), floats(9)], {}, "Y"),
    ("QuickGelu", [4 * floats(67)], {}, "Y"),
    ("QuickGelu", [4 * floats(67)], {"alpha": 0.5}, "Y"),
    ("FusedMatMul", [floats(2, 4, 3), floats(5, 4)], {"transA": 1, "transB": 1, "alpha": 0.3}, "Y"),
    ("FusedMatMul", [floats(3, 2, 6, 4), floats(2, 6, 4, 5)], {"transBatchA": 1}, "Y"),
    ("FusedMatMul", [floats(2, 3, 4), floats(5, 2, 4)], {"transBatchB": 1, "transB": 1}, "Y"),
    ("MatMulNBits", [floats(2, 3, 40), codes(5, 3, 8), floats(5, 3)], blocked(4), "Y"),
    ("MatMulNBits", [floats(3, 40), codes(5, 3, 8), floats(15), codes(10), None, floats(5)], blocked(4), "Y"),
    ("MatMulNBits", [floats(3, 40), codes(5, 3, 8), floats(5, 3), 8 * floats(5, 3)], blocked(4), "Y"),
    ("MatMulNBits", [floats(3, 40), codes(5, 3, 8), floats(5, 3), None, ids(3, 48)], blocked(4), "Y"),
    ("MatMulNBits", [floats(3, 40), codes(5, 3, 16), floats(5, 3), codes(5, 3)], blocked(8), "Y"),
    ("MatMulNBits", [floats(3, 40), codes(5, 3, 4), floats(5, 3), codes(5, 1)], blocked(2), "Y"),
    ("FusedGemm", [floats(3, 4), floats(5, 4), floats(5)], {"transB": 1, "activation": "Relu"}, "Y"),
    ("FusedGemm", [floats(3, 4), floats(4, 5)], {"activation": "LeakyRelu", "activation_alpha": 0.2}, "Y"),
    ("FusedConv", IMAGE, {"activation": "Relu", "pads": [1, 1, 1, 1]}, "Y"),
    ("FusedConv", IMAGE, {"activation": "Sigmoid", "strides": [2, 2], "auto_pad": "SAME_UPPER"}, "Y"),
    ("FusedConv", [*IMAGE, floats(1, 4, 3, 3)], {"activation": "Tanh"}, "Y"),
    ("FusedConv", IMAGE, {"activation": "Clip", "activation_params": [-0.5, 0.7]}, "Y"),
    ("FusedConv", IMAGE, {"activation": "LeakyRelu", "activation_params": [0.1]}, "Y"),
    ("FusedConv", IMAGE, {"activation": "HardSigmoid", "activation_params": [0.2, 0.4]}, "Y"),
    ("SkipLayerNormalization", [floats(2, 3, 8), floats(2, 3, 8), floats(8)], {}, "Y"),
    ("SkipLayerNormalization", [floats(2, 3, 8), floats(3, 8), *floats(3, 8)], {"epsilon": 0.1}, "Y__S"),
    ("EmbedLayerNormalization", [*EMBEDDINGS, MASK], {"epsilon": 0.1}, "YMS"),
    ("EmbedLayerNormalization", [*EMBEDDINGS, None, ids(5, 2, 3)], {}, "YM"),
    ("EmbedLayerNormalization", [EMBEDDINGS[0], None, *EMBEDDINGS[2:4], None, *EMBEDDINGS[5:]], {}, "YM"),
    ("Attention", PROJECTION, {"num_heads": 2}, "Y"),
    ("Attention", [*PROJECTION, MASK], {"num_heads": 2, "scale": 0.3}, "Y"),
    ("Attention", [*PROJECTION, MASK], {"num_heads": 2, "mask_filter_value": -1.0}, "Y"),
    ("Attention", [*PROJECTION, MASK], {"num_heads": 2, "mask_filter_value": -3.4028234663852886e38}, "Y"),
    ("Attention", [*PROJECTION, np.int32([3, 2])], {"num_heads": 4, "unidirectional": 1}, "Y"),
    ("Attention", [*PROJECTION, np.int32([3, 2, 1, 0])], {"num_heads": 2}, "Y"),
    ("Attention", [*PROJECTION, ids(2, 2, 3, 3) | np.eye(3, dtype=np.int32)], {"num_heads": 2}, "Y"),
    ("Attention", [*PROJECTION, None, None, floats(1, 2, 3, 3)], {"num_heads": 2}, "Y"),
    ("Attention", [*PROJECTION, None, floats(2, 2, 2, 5, 4)], {"num_heads": 2, "unidirectional": 1}, "YP"),
    ("Attention", PROJECTION, {"num_heads": 2, "qkv_hidden_sizes": [6, 6, 12]}, "Y"),
]


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "letters"), CASES, ids=[case[0] for case in CASES]
)
def test_onnxruntime_is_within_bounds_that_reject_an_error(operator, inputs, attributes, letters):
    names = ["" if value is None else f"input{position}" for position, value in enumerate(inputs)]
    feeds = {name: value for name, value in zip(names, inputs, strict=True) if name}
    outputs = [letter.strip("_") for letter in letters]
    node = helper.make_node(operator, names, outputs, domain="com.microsoft", **attributes)
    declared = [[helper.make_empty_tensor_value_info(n) for n in group if n] for group in (feeds, outputs)]
    imports = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(
        helper.make_graph([node], "one", *declared), opset_imports=imports, ir_version=10
    )
    with Context(bounds=True).active() as context:
        scope = RunnableGraph(model.graph, Environment.of(model)).run(feeds)
        bounds = [expected(scope[name]) for name in outputs if name]
    first, *others = OnnxruntimeEvaluator(model).run(None, feeds)
    assert (context.unbounded, context.questions) == ([], set())
    assert compare_outputs([first, *others], bounds) is None
    assert compare_outputs([first * np.float32(1.001), *others], bounds) is not None
