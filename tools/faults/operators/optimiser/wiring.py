"""A model's main graph as an optimiser sees it: values, the nodes that make them, and inferred types."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TypeProto, helper, shape_inference

from onnx_conformance.model.attributes import attribute_value
from onnx_conformance.model.catalogue import OperatorVersion, version_of
from onnx_conformance.model.interface import output_names
from onnx_conformance.model.walking import imports, read, written
from onnx_conformance.values import Array
from onnx_conformance.values.proto import tensor_from_proto
from tools.faults.operators.fault import defaults_of


class NoMatch(Exception):
    """The graph is not what a rewrite looks for."""


def need(condition: object) -> None:
    if not condition:
        raise NoMatch


class Wiring:
    def __init__(self, model: ModelProto) -> None:
        self.model, self.opsets = model, imports(model.opset_import)
        self.nodes = [Op(self, proto) for proto in model.graph.node]
        self.makers = {name: node for node in self.nodes for name in written(node.proto)}
        self.initializers = {tensor.name: tensor for tensor in model.graph.initializer}
        self.outputs = set(output_names(model))

    @cached_property
    def readers(self) -> dict[str, list["Op"]]:
        """Those whose subgraphs capture a value included."""
        readers = defaultdict(list)
        for node in self.nodes:
            for name in read(node.proto):
                readers[name].append(node)
        return readers

    @cached_property
    def by_operator(self) -> dict[str, list["Op"]]:
        nodes = defaultdict(list)
        for node in self.nodes:
            nodes[node.type].append(node)
        return nodes

    @cached_property
    def types(self) -> dict[str, TypeProto]:
        graph = shape_inference.infer_shapes(self.model, data_prop=True).graph
        types = {value.name: value.type for value in (*graph.value_info, *graph.output, *graph.input)}
        return types | {t.name: helper.make_tensor_type_proto(t.data_type, t.dims) for t in graph.initializer}


@dataclass(frozen=True)
class Wire:
    """A value. Asking for what is not known of it raises `NoMatch`."""

    graph: Wiring
    name: str

    def is_from(self, *operators: str) -> bool:
        return self.name in self.graph.makers and self.graph.makers[self.name].type in operators

    def by(self, *operators: str) -> "Op":
        """The node whose first output this is."""
        need(self.is_from(*operators) and self.graph.makers[self.name].out == self)
        return self.graph.makers[self.name]

    @property
    def is_constant(self) -> bool:
        return self.name in self.graph.initializers or self.is_from("Constant")

    @property
    def value(self) -> Array:
        if self.name in self.graph.initializers:
            return tensor_from_proto(self.graph.initializers[self.name])
        return np.asarray(attribute_value(self.by("Constant").proto.attribute[0]))

    @property
    def number(self) -> float:
        """Of a constant with one element."""
        need((value := self.value).size == 1)
        return float(value.item())

    @property
    def _type(self) -> TypeProto.Tensor:
        tensor = self.graph.types.get(self.name, TypeProto()).tensor_type
        need(tensor.elem_type)
        return tensor

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(helper.tensor_dtype_to_np_dtype(self._type.elem_type))

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype.name

    @property
    def rank(self) -> int:
        need(self._type.HasField("shape"))
        return len(self._type.shape.dim)

    @property
    def shape(self) -> tuple[int, ...]:
        dims = self._type.shape.dim
        need(self.rank == sum(dim.HasField("dim_value") for dim in dims))
        return tuple(dim.dim_value for dim in dims)


@dataclass(frozen=True, eq=False)
class Op:
    """A node. `op[0]` is an input, and `op.get("axes")` an attribute or a constant input."""

    graph: Wiring
    proto: NodeProto

    @cached_property
    def entry(self) -> OperatorVersion | None:
        return version_of(self.proto, self.graph.opsets)

    @cached_property
    def type(self) -> str:
        """`call` for the call of a function."""
        return self.proto.op_type if self.entry else "call"

    @property
    def out(self) -> Wire:
        return Wire(self.graph, self.proto.output[0])

    @property
    def inputs(self) -> list[Wire]:
        return [Wire(self.graph, name) for name in self.proto.input]

    def has(self, position: int) -> bool:
        return position < len(self.proto.input) and bool(self.proto.input[position])

    def __getitem__(self, position: int) -> Wire:
        need(self.has(position))
        return Wire(self.graph, self.proto.input[position])

    def get(self, name: str, default: object = None) -> Any:
        assert self.entry
        for attribute in self.proto.attribute:
            if attribute.name == name:
                return attribute_value(attribute)
        for position, formal in enumerate(self.entry.inputs):
            if formal.name == name and self.has(position):
                return self[position].value.tolist()
        return defaults_of(self.entry).get(name, default)

    def axes(self, name: str = "axes") -> list[int]:
        """Counted from the front of the first input; all, where none is named."""
        rank, named = self[0].rank, self.get(name, [])
        need(rank and not self.get("noop_with_empty_axes"))
        return [axis % rank for axis in np.ravel(named).tolist()] or list(range(rank))

    @property
    def perm(self) -> list[int]:
        return list(self.get("perm") or range(self[0].rank)[::-1])

    def split(self, is_wanted: Callable[[Wire], bool]) -> tuple[Wire, Wire]:
        """Of two operands, the wanted one and the other."""
        need(len(self.proto.input) == 2)
        wanted, other = self.inputs if is_wanted(self[0]) else self.inputs[::-1]
        need(is_wanted(wanted))
        return wanted, other

    def beside(self, *operators: str) -> tuple["Op", Wire]:
        """Of two operands, the node that makes one, and the other."""
        made, other = self.split(lambda wire: wire.is_from(*operators))
        return made.by(*operators), other

    def with_constant(self) -> tuple[Wire, Wire]:
        """Of two operands, the one that varies and the constant."""
        constant, other = self.split(lambda wire: wire.is_constant)
        need(not other.is_constant)
        return other, constant


def factors(wire: Wire) -> Iterator[Wire]:
    """The leaves of a tree of Muls."""
    if wire.is_from("Mul"):
        for operand in wire.by("Mul").inputs:
            yield from factors(operand)
    else:
        yield wire


def only(wires: Sequence[Wire]) -> Wire:
    need(len(wires) == 1)
    return wires[0]
