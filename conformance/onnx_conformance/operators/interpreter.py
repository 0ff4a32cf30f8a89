"""Evaluation of graphs, subgraphs and functions, node by node."""

from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeAlias, cast

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, TypeProto

from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.arithmetic.enclosures import Operand
from onnx_conformance.model.attributes import attribute_value, dense
from onnx_conformance.model.catalogue import OperatorVersion, newest_opset, selected
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.walking import FunctionKey, call_key, expiring, function_key, imports
from onnx_conformance.operators.registry import Definition, definition_of
from onnx_conformance.values import Array
from onnx_conformance.values.proto import tensor_from_proto

Scope: TypeAlias = Mapping[str, Operand]
Attribute: TypeAlias = "float | str | Array | Sequence[float | str | Array] | TypeProto | RunnableGraph"
Evaluate: TypeAlias = Callable[["Step", Scope], list[Operand]]

_IGNORED_ATTRIBUTES = {"consumed_inputs"}  # a hint about memory in the first operator sets
_MAX_CALL_DEPTH = 64


class NodeError(ValueError):
    """A node's inputs or attributes are not ones that its operator accepts."""


@dataclass(frozen=True)
class Environment:
    """What gives a node its meaning: the imports, the model's functions, and the caller's attributes.

    `evaluate` takes the place of `Step.outputs` in every graph, for a caller who watches or disturbs a run.
    """

    opsets: Mapping[str, int]
    functions: Mapping[FunctionKey, FunctionProto] = field(default_factory=dict)
    extra: Mapping[tuple[str, str], Definition] = field(default_factory=dict)
    caller: Mapping[str, Attribute] = field(default_factory=dict)
    depth: int = 0
    evaluate: Evaluate | None = None

    @classmethod
    def of(
        cls, model: ModelProto, extra: Mapping[tuple[str, str], Definition] | None = None
    ) -> "Environment":
        functions = {function_key(f): f for f in model.functions}
        return cls(imports(model.opset_import), functions, extra or {})


@dataclass(frozen=True)
class Node:
    """What a definition may need to know beside inputs and attributes."""

    proto: NodeProto
    version: int
    scope: Scope
    graph: "RunnableGraph"

    def wants(self, output: int) -> bool:
        """Whether the node names this output."""
        return output < len(self.proto.output) and bool(self.proto.output[output])


@dataclass(frozen=True)
class Subgraph:
    """A graph attribute. Calling it on its inputs gives its outputs."""

    graph: "RunnableGraph"
    outer: Scope

    @property
    def proto(self) -> GraphProto:
        return self.graph.proto

    def __call__(self, *inputs: Operand) -> list[Operand]:
        feeds = dict(zip((i.name for i in self.proto.input), inputs, strict=False))
        scope = self.graph.run(feeds, self.outer)
        return [scope[output.name] for output in self.proto.output]


def within(own: dict[str, Operand], outer: Scope) -> MutableMapping[str, Operand]:
    """A scope that also sees the values of an outer one, and writes only to its own."""
    return ChainMap(own, cast("MutableMapping[str, Operand]", outer))


@cache
def _defaults(entry: OperatorVersion) -> Mapping[str, Attribute]:
    given = {name: a.default for name, a in entry.attributes.items() if a.default}
    return {name: attribute_value(default) for name, default in given.items()}


class Step:
    """One node, with its definition found and its attributes decoded."""

    def __init__(self, proto: NodeProto, graph: "RunnableGraph") -> None:
        self.proto, self.graph = proto, graph
        self._inputs, self.output_names = proto.input[:], proto.output[:]  # lists are quicker to read
        environment, domain = graph.environment, domain_name(proto.domain)
        opset = environment.opsets.get(domain)
        if opset is None:
            raise NodeError(f"{self}: the model does not import domain {domain}")
        entry = selected(domain, proto.op_type, opset)
        if entry and opset > (newest := newest_opset(domain)):
            raise Unsupported(f"operator set {domain} {opset} is newer than the newest known, {newest}")
        self.version, defaults = (entry.version, _defaults(entry)) if entry else (opset, {})
        self.attributes = {**defaults, **self._given_attributes()}
        self.function = environment.functions.get(call_key(proto))
        self.definition = environment.extra.get((domain, proto.op_type))
        self.body: RunnableGraph | None = None
        if self.definition is None and self.function is not None:
            self.body = self._bind(self.function)
        elif self.definition is None:
            self.definition = definition_of(domain, proto.op_type, self.version)
            if self.definition is None:
                raise Unsupported(f"no definition of {domain}/{proto.op_type}/{self.version}")

    def __str__(self) -> str:
        label = self.proto.name or next(iter(self.proto.output), "")
        return f"node {label!r} ({self.proto.op_type})"

    def _given_attributes(self) -> dict[str, Attribute]:
        environment, given = self.graph.environment, {}
        for attribute in self.proto.attribute:
            if attribute.ref_attr_name:
                if attribute.ref_attr_name in environment.caller:
                    given[attribute.name] = environment.caller[attribute.ref_attr_name]
            elif attribute.name not in _IGNORED_ATTRIBUTES:
                value = attribute_value(attribute)
                given[attribute.name] = (
                    RunnableGraph(value, environment) if isinstance(value, GraphProto) else value
                )
        return given

    def _bind(self, function: FunctionProto) -> "RunnableGraph":
        outer = self.graph.environment
        if outer.depth >= _MAX_CALL_DEPTH:
            raise NodeError(f"{self}: functions call each other more than {_MAX_CALL_DEPTH} deep")
        caller = {a.name: attribute_value(a) for a in function.attribute_proto} | self.attributes
        opsets = {**outer.opsets, **imports(function.opset_import)}
        inner = replace(outer, opsets=opsets, caller=caller, depth=outer.depth + 1)
        return RunnableGraph(GraphProto(node=function.node), inner)

    def outputs(self, scope: Scope) -> list[Operand]:
        """Evaluate the node on the values in `scope`."""
        try:
            inputs = [scope[name] if name else None for name in self._inputs]
        except KeyError as error:
            raise NodeError(f"{self} reads {error.args[0]!r}, which nothing before it defines") from None
        if self.definition is None:
            return self._call(inputs)
        while inputs and not self._inputs[len(inputs) - 1]:
            inputs.pop()
        attributes: dict[str, object] = {
            k: Subgraph(v, scope) if isinstance(v, RunnableGraph) else v for k, v in self.attributes.items()
        }
        if self.definition.wants_node:
            attributes["node"] = Node(self.proto, self.version, scope, self.graph)
        try:
            return self.definition(inputs, attributes, list(map(bool, self.output_names)))
        except NodeError:
            raise
        except (ValueError, TypeError, LookupError, ArithmeticError) as error:
            raise NodeError(f"{self}: {error}") from error

    def _call(self, inputs: Sequence[Operand]) -> list[Operand]:
        assert self.function is not None and self.body is not None
        feeds: dict[str, Operand] = dict.fromkeys(self.function.input)
        scope = self.body.run(feeds | dict(zip(self.function.input, inputs, strict=False)))
        return [scope[name] for name in self.function.output]


class RunnableGraph:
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
        own: dict[str, Operand] = {**self.initializers, **feeds}
        scope = own if outer is None else within(own, outer)
        done = self._expiring(keep) if keep is not None else {}
        evaluate = self.environment.evaluate or Step.outputs
        for position, step in enumerate(self.steps):
            own.update(zip(step.output_names, evaluate(step, scope), strict=False))
            own.pop("", None)  # an output that the node leaves out
            for name in done.get(position, ()):
                own.pop(name, None)
        return scope

    def _expiring(self, keep: set[str]) -> dict[int, list[str]]:
        if any(step.proto.op_type == "Gradient" for step in self.steps):  # it names its values in attributes
            return {}
        return expiring(self.proto.node, keep)
