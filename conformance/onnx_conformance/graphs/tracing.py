"""Writing a graph as Python: `g.Relu(x @ g.weights(x) + g.row(x))`.

Each node is evaluated as it is written, so what follows can take its shape from it. Every node passes
through one hook, which is how a variation changes a pattern that it knows nothing about.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from onnx import FunctionProto, GraphProto, NodeProto, ValueInfoProto, helper

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import plain_value
from onnx_conformance.arithmetic.numbers import Numbers
from onnx_conformance.arithmetic.reproducible import REPRODUCIBLE
from onnx_conformance.model.attributes import make_attribute
from onnx_conformance.model.catalogue import OperatorVersion, selected, versions_of
from onnx_conformance.model.domains import DEFAULT_DOMAIN, ML_DOMAIN, stored_domain
from onnx_conformance.model.notation import notation_of, parse_type
from onnx_conformance.model.walking import function_key, read, written
from onnx_conformance.operators.interpreter import Environment, RunnableGraph, Step
from onnx_conformance.recipes.cases import LOCAL, ML_BESIDE, Const, Graph, Impossible, Setting, as_setting
from onnx_conformance.recipes.subject import Subject, TypeName
from onnx_conformance.values import Array, Value
from onnx_conformance.values.proto import tensor_to_proto
from onnx_conformance.values.types import ElementType, element_type

# How a value that no node computes enters the model. A setting decides a shape or an axis.
Role: TypeAlias = Literal["fed", "const", "node", "setting", "fed setting"]
Term: TypeAlias = "Traced | float"
Results: TypeAlias = "Traced | Sequence[Traced]"


@dataclass(eq=False)
class Traced:
    """A value of the graph, with what it is in the first run. Only a leaf has a `role`."""

    g: "Tracer"
    name: str
    value: Value
    role: Role | None = None

    @property
    def array(self) -> Array:
        if not isinstance(self.value, np.ndarray):
            raise Impossible(f"{self.name} is no tensor")
        return self.value

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    @property
    def ndim(self) -> int:
        return self.array.ndim

    @property
    def type(self) -> ElementType:
        return element_type(self.array)

    def extent(self, axis: int) -> int:
        if not -self.ndim <= axis < self.ndim:
            raise Impossible(f"{self.name} has no axis {axis}")
        return self.shape[axis]

    def __add__(self, other: Term) -> "Traced":
        return self.g.Add(self, other)

    def __sub__(self, other: Term) -> "Traced":
        return self.g.Sub(self, other)

    def __mul__(self, other: Term) -> "Traced":
        return self.g.Mul(self, other)

    def __truediv__(self, other: Term) -> "Traced":
        return self.g.Div(self, other)

    def __pow__(self, other: Term) -> "Traced":
        return self.g.Pow(self, other)

    def __matmul__(self, other: "Traced") -> "Traced":
        return self.g.MatMul(self, other)

    def __neg__(self) -> "Traced":
        return self.g.Neg(self)


@dataclass(frozen=True, eq=False)
class NodeCall:
    """A node that is about to be written. `site` names it within its pattern, such as `mul2`.

    A keyword is an attribute or a setting, whichever the operator's version has.
    """

    site: str
    entry: OperatorVersion
    inputs: tuple[Traced | None, ...]
    keywords: Mapping[str, object]
    outputs: int
    in_subgraph: bool

    def reading(self, position: int, value: Traced | None) -> "NodeCall":
        return replace(self, inputs=(*self.inputs[:position], value, *self.inputs[position + 1 :]))

    def stating(self, name: str, value: object) -> "NodeCall":
        return replace(self, keywords={**self.keywords, name: value})


Hook: TypeAlias = Callable[["Tracer", NodeCall], tuple[Traced, ...]]


def several(results: Results) -> tuple[Traced, ...]:
    return (results,) if isinstance(results, Traced) else tuple(results)


class Tracer:
    """`run` counts the data sets. With `varying`, a subgraph declares ranks and no extents."""

    numbers: Numbers = REPRODUCIBLE

    def __init__(self, s: Subject, hook: Hook | None = None, *, run: int = 0, varying: bool = False) -> None:
        self.s, self.run, self.varying = s, run, varying
        self.calls: list[tuple[NodeCall, tuple[Traced, ...]]] = []
        self.states_extents = False
        self.further_outputs: list[Traced] = []
        self._hook: Hook | None = hook or type(self).emit
        self._values: dict[str, Traced] = {}
        self._scopes: list[list[NodeProto]] = [[]]
        self._functions: list[FunctionProto] = []
        self._shared: Iterator[Traced] = iter(())
        self._counts, self._sites = Counter[str](), Counter[str]()
        self._earlier = 0  # the values that were there before the present piece

    # Leaves

    def leaf(self, value: Array, role: Role) -> Traced:
        if not role.startswith("fed") and (shared := next(self._shared, None)):
            return shared
        return self._named("x" if role.startswith("fed") else "c", np.asarray(value), role)

    @contextmanager
    def sharing_constants(self) -> Iterator[None]:
        """Meanwhile each constant that is asked for is the next of those written so far."""
        self._shared = iter([leaf for leaf in self.leaves() if leaf.role in ("const", "setting")])
        yield
        self._shared = iter(())

    def fed(self, *shape: int, type_: TypeName = None) -> Traced:
        return self.leaf(self.s.operands(shape, type_), "fed")

    def const(self, *shape: int, type_: TypeName = None) -> Traced:
        return self.leaf(self.s.operands(shape, type_), "const")

    def literal(self, values: object, type_: TypeName = None) -> Traced:
        return self.leaf(self.s.tensor(values, type_), "const")

    def setting(self, values: object) -> Traced:
        return self.leaf(as_setting(values).value, "setting")

    def flag(self, value: bool = True) -> Traced:
        """A condition that is fed, and is the opposite in every other run."""
        return self.leaf(np.asarray(value != bool(self.run % 2)), "fed")

    def like(self, x: Traced) -> Traced:
        """Another input of the same shape and type."""
        return self.fed(*x.shape, type_=x.type)

    def row(self, x: Traced) -> Traced:
        """A constant for each position of the last axis."""
        return self.const(x.extent(-1), type_=x.type)

    def weights(self, x: Traced, width: int | None = None) -> Traced:
        """A constant that x can be multiplied by. It is square unless `width` says otherwise."""
        return self.const(x.extent(-1), width or x.extent(-1), type_=x.type)

    # Nodes

    def __getattr__(self, operator: str) -> Callable[..., Traced]:
        if not versions_of(operator):
            raise AttributeError(operator)
        return lambda *inputs, **keywords: self.node(operator, 1, *inputs, **keywords)[0]

    def node(
        self, operator: str, outputs: int, /, *inputs: "Term | None", **keywords: object
    ) -> tuple[Traced, ...]:
        """A bare number among the inputs is a constant in the type of the last value that is no number."""
        domain = versions_of(operator)[0].domain
        entry = selected(domain, operator, self._opsets[domain])
        if entry is None or entry.deprecated:
            raise Impossible(f"operator set {self.s.version} has no {operator}")
        typed = [value for value in inputs if isinstance(value, Traced)]
        operands = tuple(self.literal(v, typed[-1].type) if isinstance(v, int | float) else v for v in inputs)
        call = NodeCall("", entry, operands, keywords, outputs, len(self._scopes) > 1)
        if self._hook is None:
            return self.emit(call)
        call, hook = replace(call, site=_numbered(self._sites, operator.lower())), self._hook
        with self.unhooked():
            results = hook(self, call)
        self.calls.append((call, results))
        return results

    @contextmanager
    def piece(self, hook: Hook | None = None) -> Iterator[None]:
        """A pattern among others, with sites, leaves and a hook of its own. An exception undoes it."""
        before = self._hook, list(self._scopes[0]), dict(self._values), list(self._functions)
        calls, further = len(self.calls), len(self.further_outputs)
        self._hook, self._sites, self._earlier = hook or type(self).emit, Counter(), len(self._values)
        try:
            yield
        except Exception:
            _, nodes, self._values, self._functions = before
            self._scopes, self._shared = [nodes], iter(())
            del self.calls[calls:], self.further_outputs[further:]
            raise
        finally:
            self._hook, self._earlier = before[0], 0

    @contextmanager
    def unhooked(self) -> Iterator[None]:
        """The nodes written meanwhile are no part of the pattern, and no variation sees them."""
        hook, self._hook = self._hook, None
        try:
            yield
        finally:
            self._hook = hook

    def emit(self, call: NodeCall) -> tuple[Traced, ...]:
        entry, inputs, attributes = call.entry, dict(enumerate(call.inputs)), []
        formals = [formal.name for formal in entry.inputs]
        for name, value in sorted(call.keywords.items()):
            if value is None:
                continue
            if name in formals:
                inputs[formals.index(name)] = value if isinstance(value, Traced) else self.setting(value)
            elif name in entry.attributes and not isinstance(value, Traced):
                attributes.append(make_attribute(name, value, entry.attributes[name].kind))
            else:
                raise Impossible(f"{entry.triple} does not take this {name}")
        given = {position: value.name for position, value in inputs.items() if value}
        names = [given.get(position, "") for position in range(max(given, default=-1) + 1)]
        node = NodeProto(op_type=entry.operator, input=names, attribute=attributes)
        if entry.domain != DEFAULT_DOMAIN:
            node.domain = stored_domain(entry.domain)
        return self._append(node, call.outputs)

    def hoist(self) -> None:
        """Move the last node, which reads only leaves, to the front, where an optimiser meets it first."""
        self._scopes[-1].insert(0, self._scopes[-1].pop())

    # Subgraphs and functions

    def subgraph(self, body: Callable[..., Results], *examples: Value, copies: bool = True) -> GraphProto:
        """The graph that `body` writes, on inputs like these.

        Without `copies`, a result that no node of the body computes is returned as it is.
        """
        inputs = [self._named("b", example) for example in examples]
        self._scopes.append([])
        further, outputs = len(self.further_outputs), several(body(*inputs))
        if len(self.further_outputs) > further:
            raise Impossible("a value inside a subgraph cannot be an output of the model")
        own = {name for node in self._scopes[-1] for name in written(node)}
        with self.unhooked():
            outputs = tuple(self.Identity(v) if copies and v.name not in own else v for v in outputs)
        return GraphProto(
            name=_numbered(self._counts, "body"),
            node=self._scopes.pop(),
            input=map(self._declared, inputs),
            output=map(self._declared, outputs),
        )

    def branch(
        self, condition: Traced, then: Callable[[], Results], otherwise: Callable[[], Results]
    ) -> tuple[Traced, ...]:
        first, second = self.subgraph(then), self.subgraph(otherwise)
        return self.node("If", len(first.output), condition, then_branch=first, else_branch=second)

    def loop(
        self, trips: Traced, body: Callable[..., Results], *state: Traced, copies: bool = True
    ) -> tuple[Traced, ...]:
        """`body` takes the trip's number and the state. It gives the new state, and then what is stacked."""

        def whole(trip: Traced, going: Traced, *carried: Traced) -> Results:
            with self.unhooked():
                still = self.Identity(going)
            return (still, *several(body(trip, *carried)))

        examples = (np.asarray(0, np.int64), np.asarray(True), *(value.value for value in state))
        graph = self.subgraph(whole, *examples, copies=copies)
        return self.node("Loop", len(graph.output) - 1, trips, self.literal(True, "bool"), *state, body=graph)

    def function(
        self, body: Callable[[], Results], *, spare_input: bool = False, omitted: Traced | None = None
    ) -> tuple[Traced, ...]:
        """A call of a local function that holds what `body` writes, and takes all that it reads.

        With `spare_input` its last node has one more input, which is the function's and which the call omits.
        In place of `omitted` the call has an empty name.
        """
        graph = self.subgraph(body)
        arguments = read(NodeProto(attribute=[helper.make_attribute("body", graph)]))
        function = FunctionProto(
            domain=LOCAL, name=_numbered(self._counts, "f"), input=arguments, node=graph.node
        )
        function.output.extend(value.name for value in graph.output)
        if spare_input:
            function.input.append("spare")
            function.node[-1].input.append("spare")
        self._functions.append(function)
        arguments = ["" if omitted and name == omitted.name else name for name in arguments]
        return self._append(
            NodeProto(domain=LOCAL, op_type=function.name, input=arguments), len(graph.output)
        )

    # The result

    def leaves(self) -> list[Traced]:
        return [value for value in list(self._values.values())[self._earlier :] if value.role]

    def case(self, results: Results) -> Graph:
        """The graph as written so far, less the leaves that nothing reads."""
        outputs = list(dict.fromkeys(value.name for value in (*several(results), *self.further_outputs)))
        (nodes,) = self._scopes
        used = set(outputs).union(*map(read, nodes))
        leaves = [leaf for leaf in self.leaves() if leaf.name in used]
        constants = [
            helper.make_node("Constant", [], [leaf.name], value=tensor_to_proto(leaf.array))
            for leaf in leaves
            if leaf.role == "node"
        ]
        inputs = {leaf.name: _operand(leaf) for leaf in leaves if leaf.role != "node"}
        case = Graph([*constants, *nodes], " ".join(outputs), **inputs).functions(*self._functions)
        return case.with_extents() if self.states_extents else case

    @property
    def _opsets(self) -> dict[str, int]:
        return {DEFAULT_DOMAIN: self.s.version, ML_DOMAIN: ML_BESIDE, LOCAL: 1}

    def _append(self, node: NodeProto, outputs: int) -> tuple[Traced, ...]:
        node.output.extend(_numbered(self._counts, "v", always=True) for _ in range(outputs))
        environment = Environment(self._opsets, {function_key(f): f for f in self._functions})
        step = Step(node, RunnableGraph(GraphProto(), environment, steps=False))
        with Context(self.numbers).active() as context:
            values = step.outputs({name: self._values[name].value for name in read(node)})
        if context.questions:
            raise Impossible(f"{node.op_type} meets the open questions {sorted(context.questions)}")
        self._scopes[-1].append(node)
        for name, value in zip(node.output, values, strict=True):
            self._values[name] = Traced(self, name, plain_value(value))
        return tuple(self._values[name] for name in node.output)

    def _named(self, stem: str, value: Value, role: Role | None = None) -> Traced:
        name = _numbered(self._counts, stem, always=True)
        return self._values.setdefault(name, Traced(self, name, value, role))

    def _declared(self, value: Traced) -> ValueInfoProto:
        shape = None
        if isinstance(value.value, np.ndarray):
            shape = [None] * value.ndim if self.varying else value.shape
        return ValueInfoProto(name=value.name, type=parse_type(notation_of(value.value) or "", shape))


def _numbered(counts: Counter[str], stem: str, *, always: bool = False) -> str:
    counts[stem] += 1
    return f"{stem}{counts[stem]}" if always or counts[stem] > 1 else stem


def _operand(leaf: Traced) -> Array | Const | Setting:
    if leaf.role in ("setting", "fed setting"):
        return Setting(leaf.array, fed=leaf.role == "fed setting")
    return Const(leaf.array) if leaf.role == "const" else leaf.array
