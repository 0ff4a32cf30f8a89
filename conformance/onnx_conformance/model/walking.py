"""What a model imports and holds, and which values its nodes read and write."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from operator import attrgetter

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TypeProto, helper

from onnx_conformance.model.domains import domain_name

FunctionKey = tuple[str, str, str]


def imports(entries: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    """The version of each domain; the highest, where a domain is imported twice."""
    return {domain_name(entry.domain): entry.version for entry in sorted(entries, key=attrgetter("version"))}


def function_key(function: FunctionProto) -> FunctionKey:
    return domain_name(function.domain), function.name, function.overload


def call_key(node: NodeProto) -> FunctionKey:
    """The key of the function that a node would call."""
    return domain_name(node.domain), node.op_type, node.overload


def initializer_names(graph: GraphProto) -> set[str]:
    names = {tensor.name for tensor in graph.initializer[:]}  # a list is quicker to walk
    return names | {t.values.name for t in graph.sparse_initializer} if graph.sparse_initializer else names


def subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def nested(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """The nodes, each followed by those of its subgraphs."""
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from nested(graph.node)


def all_nodes(model: ModelProto) -> Iterator[NodeProto]:
    """The nodes of the graph, of the functions, and of the subgraphs of either."""
    for body in (model.graph.node, *(function.node for function in model.functions)):
        yield from nested(body)


def typed_nodes(
    graph: GraphProto, outer: Mapping[str, TypeProto] | None = None
) -> Iterator[tuple[NodeProto, Mapping[str, TypeProto]]]:
    """Like `nested`, with the types that are declared or inferred in each node's scope."""
    types = dict(outer or {})
    types |= {value.name: value.type for value in (*graph.value_info, *graph.output, *graph.input)}
    types |= {t.name: helper.make_tensor_type_proto(t.data_type, t.dims) for t in graph.initializer}
    for node in graph.node:
        yield node, types
        for inner in subgraphs(node):
            yield from typed_nodes(inner, types)


def written(node: NodeProto) -> list[str]:
    return [name for name in node.output[:] if name]


def read(node: NodeProto) -> list[str]:
    """The inputs in their order, then what the subgraphs capture."""
    names = [name for name in node.input[:] if name]
    if node.attribute:
        names += sorted(name for graph in subgraphs(node) for name in _captured(graph))
    return list(dict.fromkeys(names))


def _captured(graph: GraphProto) -> set[str]:
    own = initializer_names(graph).union((value.name for value in graph.input), *map(written, graph.node))
    return {value.name for value in graph.output}.union(*map(read, graph.node)) - own


def expiring(nodes: Iterable[NodeProto], keep: Collection[str]) -> dict[int, list[str]]:
    """For each position, the values that no later node reads."""
    last = {name: at for at, node in enumerate(nodes) for name in (*read(node), *written(node))}
    done: dict[int, list[str]] = {}
    for name, position in last.items():
        if name not in keep:
            done.setdefault(position, []).append(name)
    return done
