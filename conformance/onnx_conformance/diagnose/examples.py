"""A model with its data sets, and the examples that some of its nodes make."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto

from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.walking import initializer_names, read, written
from onnx_conformance.values import Value, tensors_in
from onnx_conformance.values.proto import tensor_to_proto

Values = Mapping[str, Value]


@dataclass(frozen=True, eq=False)
class Example:
    """`sets` are the inputs of consecutive runs of the model, which is loaded once."""

    model: ModelProto
    sets: tuple[Values, ...]

    @property
    def size(self) -> int:
        """The bytes of the model and of its inputs."""
        inputs = tensors_in([value for feeds in self.sets for value in feeds.values()])
        return self.model.ByteSize() + sum(tensor.nbytes for tensor in inputs)


def loose_ends(graph: GraphProto, nodes: Sequence[NodeProto]) -> list[str]:
    """The results of these nodes that are outputs of the graph, or that only its other nodes read."""
    read_inside = {name for node in nodes for name in read(node)}
    wanted = {name for node in graph.node for name in read(node)} - read_inside
    wanted |= {output.name for output in graph.output}
    return [name for node in nodes for name in written(node) if name in wanted]


def part_of(
    excerpts: Excerpts,
    nodes: Sequence[NodeProto],
    outputs: Iterable[str],
    values: Sequence[Values],
    constants: Collection[str] = (),
) -> Example:
    """Some nodes as a model. `values` has, for each data set, its inputs and what the other nodes gave.

    Such a result becomes an input, or an initializer if it is among the `constants`.
    """
    whole, outputs = excerpts.model.graph, list(outputs)
    made = {name for node in nodes for name in written(node)}
    needed = dict.fromkeys(n for n in [*(n for node in nodes for n in read(node)), *outputs] if n not in made)
    declared = {output.name: output for output in whole.output}
    graph = GraphProto(
        name=whole.name,
        node=nodes,
        input=[value for value in whole.input if value.name in needed],
        initializer=[tensor for tensor in whole.initializer if tensor.name in needed],
        sparse_initializer=[tensor for tensor in whole.sparse_initializer if tensor.values.name in needed],
        output=[declared.get(name) or excerpts.output(name, values[0].get(name)) for name in outputs],
        value_info=[value for value in whole.value_info if value.name in made and value.name not in outputs],
    )
    known = initializer_names(graph) | {value.name for value in graph.input}
    for name in needed:
        if name in known:
            continue
        if name in constants and isinstance(value := values[0][name], np.ndarray):
            graph.initializer.append(tensor_to_proto(value, name))
        else:
            graph.input.append(_input(excerpts, name, [each[name] for each in values]))
    sets = tuple({v.name: each[v.name] for v in graph.input if v.name in each} for each in values)
    return Example(excerpts.around(graph), sets)


def _input(excerpts: Excerpts, name: str, values: Sequence[Value]) -> ValueInfoProto:
    """It states the extents that all the values share."""
    declared = excerpts.output(name, values[0])
    shapes = [value.shape for value in values if isinstance(value, np.ndarray)]
    for dim, extents in zip(declared.type.tensor_type.shape.dim, zip(*shapes, strict=False), strict=False):
        if len(set(extents)) == 1:
            dim.dim_value = extents[0]
    return declared
