"""Evaluation of graphs, subgraphs and functions, node by node."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, defs

from onnx_conformance.corpus.features import DEFAULT_DOMAIN
from onnx_conformance.reference.attributes import attribute_value, dense
from onnx_conformance.reference.bounded import Operand
from onnx_conformance.reference.context import Unsupported
from onnx_conformance.reference.registry import Definition, definitions
from onnx_conformance.values.proto import tensor_from_proto

Scope = MutableMapping[str, Operand]
_IGNORED_ATTRIBUTES = {"consumed_inputs"}  # a hint about memory in the first operator sets
_MAX_CALL_DEPTH = 64


class NodeError(ValueError):
    """A node's inputs or attributes are not ones that its operator accepts."""


@dataclass(frozen=True)
class Environment:
    """What gives a node its meaning: the imports, the model's functions, and the caller's attributes."""

    opsets: Mapping[str, int]
    functions: Mapping[tuple[str, str, str], FunctionProto] = field(default_factory=dict)
    extra: Mapping[tuple[str, str], Definition] = field(default_factory=dict)
    caller: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0

    @classmethod
    def of(
        cls, model: ModelProto, extra: Mapping[tuple[str, str], Definition] | None = None
    ) -> "Environment":
        functions = {(f.domain or DEFAULT_DOMAIN, f.name, f.overload): f for f in model.functions}
        return cls(imports(model.opset_import), functions, extra or {})


@dataclass(frozen=True)
class Node:
    """What a definition may need to know beside inputs and attributes."""

    proto: NodeProto
    version: int
    scope: Scope
    graph: "Graph"

    def wants(self, output: int) -> bool:
        """Whether the node names this output."""
        return output < len(self.proto.output) and bool(self.proto.output[output])


@dataclass(frozen=True)
class Subgraph:
    """A graph attribute. Calling it on its inputs gives its outputs."""

    graph: "Graph"
    outer: Scope

    @property
    def proto(self) -> GraphProto:
        return self.graph.proto

    def __call__(self, *inputs: Operand) -> list[Operand]:
        feeds = dict(zip((i.name for i in self.proto.input), inputs, strict=False))
        scope = self.graph.run(feeds, self.outer)
        return [scope[output.name] for output in self.proto.output]


def imports(entries: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    """The version of each domain; the highest, where a domain is imported twice."""
    return {
        entry.domain or DEFAULT_DOMAIN: entry.version for entry in sorted(entries, key=lambda e: e.version)
    }


def free_names(node: NodeProto) -> set[str]:
    """The values that a node reads: its inputs, and what its subgraphs capture."""
    names = set(node.input) - {""}
    for attribute in node.attribute:
        if attribute.HasField("g"):
            g = attribute.g
            own = (
                {v.name for v in g.input}
                | {t.name for t in g.initializer}
                | {o for n in g.node for o in n.output}
            )
            names |= {v.name for v in g.output}.union(*map(free_names, g.node)) - own
    return names


@cache
def _standard(domain: str, op_type: str, opset: int) -> tuple[int, Mapping[str, Any]] | None:
    """The version of an operator that an import selects, and its attributes' defaults."""
    onnx_domain = "" if domain == DEFAULT_DOMAIN else domain
    if not defs.has(op_type, opset, onnx_domain):
        return None
    newest = defs.C.schema_version_map()[onnx_domain][1]
    if opset > newest:
        raise Unsupported(f"operator set {domain} {opset} is newer than the newest known, {newest}")
    schema = defs.get_schema(op_type, opset, onnx_domain)
    given = {name: a.default_value for name, a in schema.attributes.items() if a.default_value.type}
    return schema.since_version, {name: attribute_value(default) for name, default in given.items()}


class Step:
    """One node, with its definition found and its attributes decoded."""

    def __init__(self, proto: NodeProto, graph: "Graph") -> None:
        self.proto, self.graph = proto, graph
        environment, domain = graph.environment, proto.domain or DEFAULT_DOMAIN
        opset = environment.opsets.get(domain)
        if opset is None:
            raise NodeError(f"{self}: the model does not import domain {domain}")
        self.version, defaults = _standard(domain, proto.op_type, opset) or (opset, {})
        self.attributes = {**defaults, **self._given_attributes()}
        self.function = environment.functions.get((domain, proto.op_type, proto.overload))
        self.definition = environment.extra.get((domain, proto.op_type))
        self.body: Graph | None = None
        if self.definition is None and self.function is not None:
            self.body = self._bind(self.function)
        elif self.definition is None:
            self.definition = definitions().get((domain, proto.op_type, self.version))
            if self.definition is None:
                raise Unsupported(f"no definition of {domain}/{proto.op_type}/{self.version}")

    def __str__(self) -> str:
        label = self.proto.name or next(iter(self.proto.output), "")
        return f"node {label!r} ({self.proto.op_type})"

    def _given_attributes(self) -> dict[str, Any]:
        environment, given = self.graph.environment, {}
        for attribute in self.proto.attribute:
            if attribute.ref_attr_name:
                if attribute.ref_attr_name in environment.caller:
                    given[attribute.name] = environment.caller[attribute.ref_attr_name]
            elif attribute.name not in _IGNORED_ATTRIBUTES:
                value = attribute_value(attribute)
                given[attribute.name] = Graph(value, environment) if isinstance(value, GraphProto) else value
        return given

    def _bind(self, function: FunctionProto) -> "Graph":
        outer = self.graph.environment
        if outer.depth >= _MAX_CALL_DEPTH:
            raise NodeError(f"{self}: functions call each other more than {_MAX_CALL_DEPTH} deep")
        caller = {a.name: attribute_value(a) for a in function.attribute_proto} | self.attributes
        opsets = {**outer.opsets, **imports(function.opset_import)}
        inner = replace(outer, opsets=opsets, caller=caller, depth=outer.depth + 1)
        return Graph(GraphProto(node=function.node), inner)

    def outputs(self, scope: Scope) -> list[Operand]:
        """Evaluate the node on the values in `scope`."""
        try:
            inputs = [scope[name] if name else None for name in self.proto.input]
        except KeyError as error:
            raise NodeError(f"{self} reads {error.args[0]!r}, which nothing before it defines") from None
        if self.definition is None:
            return self._call(inputs)
        while inputs and not self.proto.input[len(inputs) - 1]:
            inputs.pop()
        attributes = {
            k: Subgraph(v, scope) if isinstance(v, Graph) else v for k, v in self.attributes.items()
        }
        if self.definition.wants_node:
            attributes["node"] = Node(self.proto, self.version, scope, self.graph)
        try:
            return self.definition(inputs, attributes, [bool(name) for name in self.proto.output])
        except NodeError:
            raise
        except (ValueError, TypeError, LookupError, ArithmeticError) as error:
            raise NodeError(f"{self}: {error}") from error

    def _call(self, inputs: Sequence[Operand]) -> list[Operand]:
        assert self.function is not None and self.body is not None
        feeds: dict[str, Operand] = dict.fromkeys(self.function.input)
        scope = self.body.run(feeds | dict(zip(self.function.input, inputs, strict=False)))
        return [scope[name] for name in self.function.output]


class Graph:
    """A graph that is ready to run. Building one raises `Unsupported` for an operator with no definition.

    Without `steps` it only gives a `Step` its surroundings, for a caller who takes the nodes one by one.
    """

    def __init__(self, proto: GraphProto, environment: Environment, *, steps: bool = True) -> None:
        self.proto, self.environment = proto, environment
        self.initializers = {tensor.name: tensor_from_proto(tensor) for tensor in proto.initializer}
        self.initializers |= {sparse.values.name: dense(sparse) for sparse in proto.sparse_initializer}
        self.steps = [Step(node, self) for node in proto.node] if steps else []

    def run(
        self, feeds: Mapping[str, Operand], outer: Scope | None = None, keep: set[str] | None = None
    ) -> Scope:
        """Every value by name. With `keep`, any other value is dropped after its last use."""
        own = {**self.initializers, **feeds}
        scope: Scope = own if outer is None else ChainMap(own, outer)
        expiring = self._expiring(keep) if keep is not None else {}
        for position, step in enumerate(self.steps):
            results = zip(step.proto.output, step.outputs(scope), strict=False)
            own.update((name, value) for name, value in results if name)
            for name in expiring.get(position, ()):
                own.pop(name, None)
        return scope

    def _expiring(self, keep: set[str]) -> dict[int, list[str]]:
        if any(step.proto.op_type == "Gradient" for step in self.steps):  # it names its values in attributes
            return {}
        last_use = {
            name: position for position, step in enumerate(self.steps) for name in free_names(step.proto)
        }
        expiring: dict[int, list[str]] = {}
        for name, position in last_use.items():
            if name not in keep:
                expiring.setdefault(position, []).append(name)
        return expiring
