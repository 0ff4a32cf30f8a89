"""The stored vectors of Gradient, against PyTorch's automatic differentiation."""

import pytest
from onnx import helper, numpy_helper

from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.operators.training.definitions import _DERIVATIVES

torch = pytest.importorskip("torch")

VECTORS = [v for v in iter_vectors(operators=["Gradient"]) if not v.id.endswith(("_constant", "_chain"))]


def attributes(node):
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def forward(node, operands):
    if node.op_type == "Constant":
        return attributes(node)["value_ints"]
    if node.op_type == "ReduceSum":
        x, axes = (*operands, None)[:2]
        return x.sum(axes, keepdim=bool(attributes(node)["keepdims"]))
    name = "clone" if node.op_type == "Identity" else node.op_type.lower()
    return getattr(torch, name)(*operands)


@pytest.mark.parametrize(
    ("graph", "data"),
    [pytest.param(v.model.graph, data, id=v.name) for v in VECTORS for data in v.data_sets],
)
def test_autograd_meets_the_bounds(graph, data):
    arrays = dict(zip((info.name for info in graph.input), data.inputs, strict=False))
    arrays |= {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    values = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}
    *nodes, gradient = graph.node
    for node in nodes:
        values[node.output[0]] = forward(node, [values[name] for name in node.input])
    xs = [values[name.decode()] for name in attributes(gradient)["xs"]]
    values |= zip(gradient.output, torch.autograd.grad(values["y"].sum(), xs), strict=True)
    outputs = [values[info.name].detach().numpy() for info in graph.output]
    assert compare_outputs(outputs, data.outputs) is None


def test_every_rule_has_a_vector():
    assert {node.op_type for vector in VECTORS for node in vector.model.graph.node} >= set(_DERIVATIVES)
