"""The nodes of a graph that goes wrong, each as a model of its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from onnx import ModelProto, NodeProto

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Operand, plain_value
from onnx_conformance.diagnose.examples import Example, Values
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.walking import all_nodes, read, written
from onnx_conformance.operators.interpreter import Environment, RunnableGraph, Scope, Step


def nodes_alone(example: Example, first: Iterable[str] = ()) -> Iterator[Example]:
    """Each node that the first run reaches, on the reference's values; those of the `first` operators first.

    Those in subgraphs and functions count too. One that reads what a function's call omits is left out.
    """
    met: dict[Step, tuple[Values, Values]] = {}

    def watch(step: Step, scope: Scope) -> list[Operand]:
        results = step.outputs(scope)
        inputs = {name: plain_value(scope[name]) for name in read(step.proto)}
        if step.proto.op_type != "Constant" and all(value is not None for value in inputs.values()):
            met.setdefault(
                step, (inputs, dict(zip(step.output_names, map(plain_value, results), strict=False)))
            )
        return results

    model, ranks = example.model, {operator: rank for rank, operator in enumerate(first)}
    with Context().active():
        RunnableGraph(model.graph, replace(Environment.of(model), evaluate=watch)).run(example.sets[0])
    excerpts = Excerpts(model)
    for step in sorted(met, key=lambda step: ranks.get(step.proto.op_type, len(ranks))):
        alone, feeds = excerpts.single(step.proto, met[step][0], excerpts.constants, met[step][1])
        yield Example(alone, (feeds,))


def working_nodes(model: ModelProto) -> list[NodeProto]:
    """Those of every graph and function, but for the constants."""
    return [node for node in all_nodes(model) if node.op_type != "Constant"]


def makeup(model: ModelProto) -> frozenset[tuple[str, ...]]:
    """Each operator, and each two of which the second reads a result of the first."""
    nodes = working_nodes(model)
    writers = {name: node.op_type for node in nodes for name in written(node)}
    links = {(writers[name], node.op_type) for node in nodes for name in node.input if name in writers}
    return frozenset(links | {(node.op_type,) for node in nodes})
