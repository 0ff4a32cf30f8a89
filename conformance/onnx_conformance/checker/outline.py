"""A model taken apart once, for all rules: its graphs and function bodies, nodes, tensors and types."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from google.protobuf.message import Message
from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    SparseTensorProto,
    TensorProto,
    TypeProto,
    ValueInfoProto,
)

from onnx_conformance.checker.findings import ModelRefused, quoted
from onnx_conformance.checker.operators import Operator, find_operator
from onnx_conformance.model.catalogue import newest_opset, newest_opsets
from onnx_conformance.model.domains import DEFAULT_DOMAIN, domain_name
from onnx_conformance.model.walking import FunctionKey, call_key, function_key, imports

# A detached graph (for training, or the default of a function's attribute) has no node that holds it.
Role = Literal["main", "subgraph", "function", "detached"]
_Key = TypeVar("_Key")


@dataclass(eq=False)
class Body:
    """A graph or a function body. `holder` is the position in `parent` of the node that holds a subgraph."""

    proto: GraphProto | FunctionProto
    where: str
    role: Role
    opsets: dict[str, int]
    parent: "Body | None" = None
    holder: int = sys.maxsize
    sites: "list[Site]" = field(default_factory=list)

    @property
    def root(self) -> "Body":
        return self.parent.root if self.parent else self

    def names(self, side: Literal["input", "output"]) -> list[tuple[str, str]]:
        """The place and name of each input or output."""
        entries = listed(self.proto, side, self.where)
        return [(where, entry if isinstance(entry, str) else entry.name) for where, entry in entries]

    def declarations(self) -> Iterator[tuple[str, ValueInfoProto]]:
        for member in ("value_info",) if self.role == "function" else ("input", "output", "value_info"):
            yield from listed(self.proto, member, self.where)

    def initializers(self) -> Iterator[tuple[str, str, TensorProto | SparseTensorProto]]:
        """The place, name and tensor of each initializer, dense or sparse."""
        if self.role != "function":
            for where, dense in listed(self.proto, "initializer", self.where):
                yield where, dense.name, dense
            for where, sparse in listed(self.proto, "sparse_initializer", self.where):
                yield where, sparse.values.name, sparse


@dataclass(eq=False, slots=True)
class Site:
    """A node in its place, with the operator or the function that it stands for, if there is one."""

    node: NodeProto
    body: Body
    position: int
    domain: str
    inputs: list[str]
    outputs: list[str]
    operator: Operator | None = None
    callee: Body | None = None
    subgraphs: list[tuple[str, Body]] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"{self.body.where}.node[{self.position}]"

    def __str__(self) -> str:
        op_type = self.node.op_type
        kind = op_type if op_type.isidentifier() and len(op_type) < 80 else quoted(op_type)
        if self.node.name:
            return f"the {kind} node {quoted(self.node.name)}"
        output = next(filter(None, self.outputs), None)
        return f"the {kind} node" + (f" that gives {quoted(output)}" if output else "")


class Outline:
    """`folder` is where external data lies, and `fields` says where each protobuf field is first used."""

    def __init__(self, model: ModelProto, folder: Path | None, fields: dict[str, str]) -> None:
        self.model, self.folder, self.fields = model, folder, fields
        self.ir_version = model.ir_version if model.ir_version > 0 else sys.maxsize
        self.opsets = imports(model.opset_import) or ({DEFAULT_DOMAIN: 1} if self.ir_version < 3 else {})
        self.bodies: list[Body] = []
        self.sites: list[Site] = []
        self.attributes: list[tuple[str, AttributeProto, Body]] = []
        self.tensors: list[tuple[str, TensorProto]] = []
        self.sparse_tensors: list[tuple[str, SparseTensorProto]] = []
        self.types: list[tuple[str, TypeProto]] = []
        self.function_bodies = [
            Body(function, where, "function", imports(function.opset_import))
            for where, function in listed(model, "functions")
        ]
        self._functions: dict[FunctionKey, Body] = {}
        for function, body in zip(model.functions, self.function_bodies, strict=True):
            self._functions.setdefault(function_key(function), body)
        main = self._add(Body(model.graph, "graph", "main", self.opsets)) if model.HasField("graph") else None
        for where, training in listed(model, "training_info"):
            for place, graph in present(training, where, "initialization", "algorithm"):
                if graph.ByteSize():
                    self._add(Body(graph, place, "detached", self.opsets, main))
        for body in self.function_bodies:
            self._add(body)
            for where, default in listed(body.proto, "attribute_proto", body.where):
                self._add_attribute(where, default, body, None)

    def _add(self, body: Body) -> Body:
        self.bodies.append(body)
        for where, info in body.declarations():
            self.types.extend(present(info, where, "type"))
        for where, _, tensor in body.initializers():
            self._add_tensor(where, tensor)
        for position, node in enumerate(body.proto.node):
            site = Site(node, body, position, domain_name(node.domain), node.input[:], node.output[:])
            self._resolve(site)
            body.sites.append(site)
            self.sites.append(site)
            for index, attribute in enumerate(node.attribute):
                self._add_attribute(f"{site.where}.attribute[{index}]", attribute, body, site)
        return body

    def _resolve(self, site: Site) -> None:
        node, opset = site.node, site.body.opsets.get(site.domain, 0)
        if opset > newest_opsets().get(site.domain, opset):
            raise ModelRefused(
                f"the model uses version {opset} of {site.domain}, and this edition "
                f"knows versions up to {newest_opset(site.domain)}"
            )
        site.operator = find_operator(site.domain, node.op_type, opset)
        if site.operator is None:
            site.callee = self._functions.get(call_key(node))

    def _add_attribute(self, where: str, attribute: AttributeProto, body: Body, site: Site | None) -> None:
        self.attributes.append((where, attribute, body))
        for member, _ in attribute.ListFields():
            if member.message_type is None:
                continue
            values = listed(attribute, member.name, where) if member.is_repeated else None
            for place, value in values or present(attribute, where, member.name):
                if isinstance(value, TypeProto):
                    self.types.append((place, value))
                elif not isinstance(value, GraphProto):
                    self._add_tensor(place, value)
                elif site:
                    subgraph = Body(value, place, "subgraph", body.opsets, body, site.position)
                    site.subgraphs.append((attribute.name, self._add(subgraph)))
                else:
                    self._add(Body(value, place, "detached", body.opsets, body))

    def _add_tensor(self, where: str, tensor: TensorProto | SparseTensorProto) -> None:
        if isinstance(tensor, TensorProto):
            self.tensors.append((where, tensor))
        else:
            self.sparse_tensors.append((where, tensor))
            self.tensors.extend(present(tensor, where, "values", "indices"))


def listed(message: Message, member: str, where: str = "") -> Iterator[tuple[str, Any]]:
    """The place and value of each entry of a repeated field."""
    prefix = f"{where}.{member}" if where else member
    return ((f"{prefix}[{index}]", entry) for index, entry in enumerate(getattr(message, member)))


def present(message: Message, where: str, *members: str) -> list[tuple[str, Any]]:
    """The place and value of each of these singular fields that is set."""
    return [(f"{where}.{member}", getattr(message, member)) for member in members if message.HasField(member)]


def repeats(entries: Iterable[tuple[str, _Key]]) -> Iterator[tuple[str, _Key, str]]:
    """Of (place, key) pairs, those whose key came before, each with the place where it first came."""
    first: dict[_Key, str] = {}
    for where, key in entries:
        if key in first:
            yield where, key, first[key]
        else:
            first[key] = where
