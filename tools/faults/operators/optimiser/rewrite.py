"""A sound rewrite with its named mistakes, and the model that it makes of one place in a graph."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, helper

from onnx_conformance.model.attributes import make_attribute
from onnx_conformance.model.catalogue import selected
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.walking import read, written
from onnx_conformance.operators.interpreter import Environment, RunnableGraph
from onnx_conformance.operators.registry import Definition
from onnx_conformance.values import Array
from onnx_conformance.values.proto import tensor_to_proto
from tools.faults.operators.fault import OPENINGS
from tools.faults.operators.optimiser.wiring import NoMatch, Op, Wire, Wiring, need

_FUSED = "optimiser"  # the domain of fused kernels

# The mistakes of every rewrite that calls `Edit.overwrites`.
OVERWRITING = {
    "reader": "though another node reads the value that is lost",
    "output": "though the value that is lost is an output",
    "capture": "though a subgraph reads the value that is lost",
}


class Edit:
    """The changes at one node, by a rewrite that makes one mistake or none."""

    def __init__(self, node: Op, mistake: str | None) -> None:
        self.node, self.graph, self.mistake = node, node.graph, mistake
        self.erred = False
        self._added: list[NodeProto] = []
        self._kernels: dict[tuple[str, str], Definition] = {}
        self._replaced: dict[str, Wire] = {}
        self._spoilt: set[str] = set()

    def errs(self, mistake: str) -> bool:
        """Whether this is the mistake to make."""
        self.erred |= mistake == self.mistake
        return mistake == self.mistake

    def check(self, **conditions: object) -> None:
        """Give up unless each condition holds, or overlooking it is the mistake."""
        for mistake, holds in conditions.items():
            need(holds or self.errs(mistake))

    def add(self, proto: NodeProto) -> Wire:
        """A node, under new names for its outputs."""
        stem = f"{_FUSED}.{len(self._added)}"
        proto.output[:] = [name and f"{stem}.{i}" for i, name in enumerate(proto.output or ["result"])]
        self._added.append(proto)
        return Wire(self.graph, proto.output[0])

    def siblings(self, first: Wire) -> list[Wire]:
        """All the outputs of an added node."""
        proto = next(proto for proto in self._added if proto.output[0] == first.name)
        return [Wire(self.graph, name) for name in proto.output]

    def wire(self, value: Wire | Array) -> Wire:
        if isinstance(value, Wire):
            return value
        return self.add(helper.make_node("Constant", [], [], value=tensor_to_proto(np.asarray(value))))

    def like(self, node: Op, *inputs: Wire | Array, **changes: Any) -> Wire:
        """A copy of a node with other leading inputs, and other attributes or inputs by name."""
        proto = NodeProto()
        proto.CopyFrom(node.proto)
        return self._filled(proto, inputs, changes)

    def op(self, operator: str, *inputs: Wire | Array, **named: Any) -> Wire:
        return self._filled(NodeProto(op_type=operator), inputs, named)

    def _filled(self, proto: NodeProto, inputs: tuple[Wire | Array, ...], named: Mapping[str, Any]) -> Wire:
        entry = selected(proto.domain, proto.op_type, self.graph.opsets[DEFAULT_DOMAIN])
        if entry is None:
            raise NoMatch
        proto.input[: len(inputs)] = [self.wire(value).name for value in inputs]
        kept = [attribute for attribute in proto.attribute if attribute.name not in named]
        for name, value in named.items():
            if name not in entry.attributes:
                formals = [formal.name for formal in entry.inputs]
                need(name in formals)
                position = formals.index(name)
                proto.input.extend([""] * (position + 1 - len(proto.input)))
                proto.input[position] = "" if value is None else self.wire(value).name
            elif value is not None:
                kept.append(make_attribute(name, value, entry.attributes[name].kind))
        return self.add(
            NodeProto(op_type=proto.op_type, input=proto.input, output=proto.output, attribute=kept)
        )

    def kernel(self, function: Callable[..., Array], *inputs: Wire) -> Wire:
        """A fused node. It computes in float64, and gives the type of the node that it stands for."""
        dtype, name = self.node.out.dtype, f"Kernel{len(self._kernels)}"
        self._kernels[_FUSED, name] = Definition(
            lambda *tensors: np.asarray(function(*(x.astype(np.float64) for x in tensors))).astype(dtype)
        )
        return self.add(helper.make_node(name, [wire.name for wire in inputs], [], domain=_FUSED))

    def replace(self, old: Wire, new: Wire) -> None:
        """Whatever read `old` reads `new`. Only the nodes of this edit still see the old value."""
        if old.name:
            self._replaced[old.name] = new

    def spoil(self, buffer: Wire, new: Wire) -> None:
        """Like `replace`, for the nodes after this one and for the caller."""
        self.replace(buffer, new)
        self._spoilt.add(buffer.name)

    def overwrites(self, lost: Wire, result: Wire) -> Wire:
        """The result takes the place of a value, which nothing but this node may need."""
        others = [node for node in self.graph.readers[lost.name] if node is not self.node]
        self.check(
            reader=not any(lost in node.inputs for node in others),
            capture=all(lost in node.inputs for node in others),
            output=lost.name not in self.graph.outputs,
        )
        self.replace(lost, result)
        return result

    def runnable(self) -> RunnableGraph:
        model = ModelProto()
        model.CopyFrom(self.graph.model)
        model.opset_import.add(domain=_FUSED, version=1)
        old = {name: f"{name}.old" for name in self._replaced}
        for tensor in model.graph.initializer:
            tensor.name = old.get(tensor.name, tensor.name)
        for node in model.graph.node:
            node.output[:] = [old.get(name, name) for name in node.output]
        for node in model.graph.node[: self.graph.nodes.index(self.node) + 1]:
            node.input[:] = [old[name] if name in self._spoilt else name for name in node.input]
        for node in self._added:
            node.input[:] = [old.get(name, name) for name in node.input]
        copies = (
            helper.make_node("Identity", [old.get(new.name, new.name)], [name])
            for name, new in self._replaced.items()
        )
        nodes = _needed([*model.graph.node, *self._added, *copies], self.graph.outputs)
        del model.graph.node[:]
        model.graph.node.extend(nodes)
        return RunnableGraph(model.graph, Environment.of(model, self._kernels))


def _needed(nodes: list[NodeProto], outputs: set[str]) -> list[NodeProto]:
    """The nodes that lead to an output, in an order in which they can run."""
    makers = {name: position for position, node in enumerate(nodes) for name in written(node)}
    sources: dict[int, list[int]] = {}
    pending = [makers[name] for name in sorted(outputs) if name in makers]
    while pending:
        if (position := pending.pop()) not in sources:
            sources[position] = [makers[name] for name in read(nodes[position]) if name in makers]
            pending += sources[position]
    return [nodes[position] for position in TopologicalSorter(sources).static_order()]


Body = Callable[[Edit, Op], Wire]


@dataclass(frozen=True)
class Rewrite:
    """`body` gives what replaces the first output of a node, or raises `NoMatch`.

    `operators` has the choices for that node, and then for each other node that a graph must hold.
    """

    name: str
    operators: tuple[frozenset[str], ...]
    mistakes: Mapping[str, str]
    body: Body

    def fault_name(self, mistake: str) -> str:
        return f"{OPENINGS['graph']}{self.name} {self.mistakes[mistake]}"

    def may_match(self, present: set[str]) -> bool:
        return not any(map(present.isdisjoint, self.operators))

    def edits(self, graph: Wiring, mistake: str | None = None) -> Iterator[Edit]:
        """One for each node at which the mistake is made; without one, at which the rewrite applies."""
        for node in graph.nodes:
            if node.type in self.operators[0]:
                edit = Edit(node, mistake)
                try:
                    edit.replace(node.out, self.body(edit, node))
                except NoMatch:
                    continue
                except (ValueError, TypeError, IndexError):
                    if not edit.erred:
                        raise
                    continue  # the mistake stops the optimiser, which gives no answer
                if edit.erred or mistake is None:
                    yield edit


def rewrite(name: str, *operators: str, **mistakes: str) -> Callable[[Body], Rewrite]:
    """`name` and the words of a mistake together complete "The optimiser ..."."""
    return lambda body: Rewrite(name, tuple(frozenset(text.split()) for text in operators), mistakes, body)
