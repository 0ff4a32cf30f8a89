"""A vector counts only if upstream's function body passes it, when our evaluator runs the body's nodes."""

from dataclasses import replace
from functools import partial

import pytest
from onnx import FunctionProto, GraphProto, TypeProto, shape_inference

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import plain_value
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.model.walking import imports, typed_nodes
from onnx_conformance.operators.interpreter import Environment, NodeError, RunnableGraph
from onnx_conformance.resources import VECTORS

BODY_QUESTIONS = {"bernoulli-body", "castlike-body", "body-misses-shape"}


def body_opsets(schema):
    return {*schema.function_opset_versions, *schema.context_dependent_function_opset_versions}


def body_of(schema, opset, node, types):
    """Empty where upstream builds none for these types."""
    if opset in schema.function_opset_versions:
        return schema.get_function_with_opset_version(opset)
    given = [types.get(name, TypeProto()).SerializeToString() for name in node.input]
    return schema.get_context_dependent_function_with_opset_version(opset, node.SerializeToString(), given)


def expanding(bodies, step, scope):
    """A body may lack the outputs that its node leaves out, and a graph attribute sees the node's scope."""
    if not (stored := bodies.get(tuple(step.output_names))):
        return step.outputs(scope)
    body, outer = FunctionProto.FromString(stored), step.graph.environment
    opsets = {**outer.opsets, **imports(body.opset_import)}
    environment = replace(outer, opsets=opsets, caller=step.attributes, evaluate=None)
    feeds = dict.fromkeys(body.input) | dict(zip(body.input, map(scope.get, step.proto.input), strict=False))
    inner = RunnableGraph(GraphProto(node=body.node), environment).run(feeds, scope)
    return [inner.get(name) for name in body.output]


def miss(vector, schema, opset):
    """How the body for one operator set fails the vector, or None."""
    model = vector.model
    bodies = {
        tuple(node.output): body_of(schema, opset, node, types)
        for node, types in typed_nodes(shape_inference.infer_shapes(model).graph)
        if node.op_type == schema.name
    }
    graph = RunnableGraph(model.graph, replace(Environment.of(model), evaluate=partial(expanding, bodies)))
    fed = [value.name for value in model.graph.input if value.name not in graph.initializers]
    for data_set in vector.data_sets:
        try:
            with Context().active():
                scope = graph.run(dict(zip(fed, data_set.inputs, strict=True)))
        except NodeError as error:
            return str(error)
        outputs = [plain_value(scope[value.name]) for value in model.graph.output]
        if deviation := compare_outputs(outputs, data_set.outputs):
            return deviation.message
    return None


@pytest.mark.parametrize("triple", [t for t, e in operator_versions().items() if body_opsets(e.schema)])
def test_a_body_misses_exactly_the_vectors_that_ask_about_it(triple):
    schema = operator_versions()[triple].schema
    for vector in read_vector_file(VECTORS / f"{triple}.json"):
        if not vector.informative or vector.question in BODY_QUESTIONS:
            misses = [found for opset in body_opsets(schema) if (found := miss(vector, schema, opset))]
            assert bool(misses) == vector.informative, (vector.id, misses)
