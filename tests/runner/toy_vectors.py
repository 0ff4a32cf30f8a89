"""Small vectors for the tests of the runner, the adapters and their commands."""

import numpy as np
import onnx
from onnx import helper

from onnx_conformance.corpus.files import render_vector_file
from onnx_conformance.corpus.vector import Vector, content_digest
from onnx_conformance.judge.tolerances import Exact, Expected, store_expected
from onnx_conformance.model.features import Features, OperatorUse
from onnx_conformance.values.stored import encode_bytes, store_value
from onnx_conformance.values.types import element_type


def tensor_type(array):
    return helper.make_tensor_type_proto(element_type(array).code, array.shape)


def one_node(operator, inputs, outputs, opset=21, ir_version=10, **attributes):
    """A model of one node, from the types of its inputs and outputs."""
    ins = [helper.make_value_info(f"x{n}", type_) for n, type_ in enumerate(inputs)]
    outs = [helper.make_value_info(f"y{n}", type_) for n, type_ in enumerate(outputs)]
    node = helper.make_node(operator, [v.name for v in ins], [v.name for v in outs], **attributes)
    imports = [helper.make_opsetid("", opset)]
    if "domain" in attributes:
        imports.append(helper.make_opsetid(attributes["domain"], 1))
    graph = helper.make_graph([node], "g", ins, outs)
    return helper.make_model(graph, opset_imports=imports, ir_version=ir_version)


def neg_vector(name, *inputs, tolerance=None, model=None, **members):
    """Neg-13, with one data set for each input. The graph bears the name, for a test double to see."""
    tensors = [np.asarray(x, np.float32) for x in inputs or [[1, -2]]]
    model = model or one_node("Neg", [tensor_type(tensors[0])], [tensor_type(tensors[0])], 13, 7)
    model.graph.name = name
    data_sets = [
        {"inputs": [store_value(x)], "outputs": [store_expected(Expected(-x, tolerance or Exact()))]}
        for x in tensors
    ]
    content = {"model": encode_bytes(model.SerializeToString()), "data_sets": data_sets}
    use = OperatorUse("ai.onnx", "Neg", 13, {"T": ["tensor(float)"]})
    features = Features(7, {"ai.onnx": (13, 24)}, (use,), ("float32",))
    return Vector(
        f"ai.onnx/Neg/13/{name}",
        "evaluation",
        "The sign is reversed.",
        content,
        features,
        ("ai.onnx/Neg/13",),
        digest=content_digest(content),
        **members,
    )


def write_corpus(root, vectors):
    path = root / "ai.onnx/Neg/13.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(render_vector_file("ai.onnx/Neg/13", vectors))
    return root


def relu_model(input_name="x"):
    graph = f"g (float[2] x) => (float[2] y) {{ y = Relu({input_name}) }}"
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}')
