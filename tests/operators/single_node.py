"""Models of one node, evaluated with or without bounds."""

import numpy as np
import onnx
from onnx import helper

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.operators.interpreter import Environment, RunnableGraph


def floats(values):
    return np.array(values, np.float32)


def run(op, *inputs, opset=29, outputs=1, bounds=False, context=None, **attributes):
    """The outputs and the context. An input of None is left out."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    results = [f"y{i}" for i in range(outputs)]
    graph = onnx.GraphProto(node=[helper.make_node(op, names, results, **attributes)])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    with (context or Context(bounds=bounds)).active() as context:
        scope = RunnableGraph(graph, Environment.of(model)).run(dict(zip(names, inputs, strict=True)))
    return [scope[name] for name in results], context


def evaluate(op, *inputs, **options):
    return run(op, *inputs, **options)[0][0]


def questions(op, *inputs, **options):
    return run(op, *inputs, **options)[1].questions


def encloses(enclosure, values):
    return bool(np.all((enclosure.lower <= values) & (values <= enclosure.upper)))
