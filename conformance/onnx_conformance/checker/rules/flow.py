"""Follow types and shapes through graphs, subgraphs and calls. `onnx` infers them one node at a time.

A node with a structural error is not inferred, so that one fault earns one diagnostic.
"""

import re
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import onnx
from onnx import AttributeProto, SparseTensorProto, TensorProto, TypeProto, helper

from onnx_conformance.checker.findings import Diagnostic, ModelRefused, finding, quoted
from onnx_conformance.checker.operators import Operator
from onnx_conformance.checker.outline import Body, Outline, Site
from onnx_conformance.checker.rules.attribute_values import value_problems
from onnx_conformance.checker.rules.control import supplied_types
from onnx_conformance.checker.rules.functions import recursive_calls
from onnx_conformance.checker.rules.nodes import type_name
from onnx_conformance.checker.rules.signatures import (
    ABSENT,
    UNKNOWN,
    KnownValues,
    Problem,
    constraint_problems,
    infer_outputs,
)
from onnx_conformance.checker.rules.tensors import element_count, is_external, tensor_faults
from onnx_conformance.checker.rules.types import type_faults
from onnx_conformance.checker.value_types import conflict, merged
from onnx_conformance.model.catalogue import formal_at
from onnx_conformance.model.notation import known_extents, notation, type_text

MAX_NESTING = 64  # calls and subgraphs inside one another
MAX_EXPANSION = 1_000_000  # nodes visited beyond those in the file, since calls can multiply them
_SMALL = 1024  # elements of a constant that inference may look at
_NODE_PLACE = re.compile(r".*\.node\[\d+\]")
_HARMLESS = frozenset({"graph-name-missing", "node-name-duplicate", "node-order", "value-redefined"})

Attributes = Mapping[str, AttributeProto]
Scope = ChainMap[str, KnownValues]


@dataclass(frozen=True)
class _Frame:
    """`bindings` are the attributes of the call that is being followed; None if the body is taken alone."""

    scope: Scope
    bindings: Attributes | None
    depth: int


def check(outline: Outline, structural: Iterable[Diagnostic]) -> list[Diagnostic]:
    flow = _Flow(outline, structural)
    roots: dict[Body, Scope] = {}
    for body in outline.bodies:
        if body.role != "subgraph":
            outer = roots[body.parent] if body.parent in roots else ChainMap()
            roots[body] = scope = outer.new_child()
            flow.body(body, (), _Frame(scope, None, 0))
    return list(flow.found.values())


class _Flow:
    def __init__(self, outline: Outline, structural: Iterable[Diagnostic]) -> None:
        errors = (f.where for f in structural if f.severity == "error" and f.code not in _HARMLESS)
        self.broken = {match[0] for where in errors if (match := _NODE_PLACE.match(where))}
        self.broken.update(site.where for site in recursive_calls(outline))
        self.ir_version = outline.ir_version
        self.budget = len(outline.sites) + MAX_EXPANSION
        self.found: dict[tuple[str, str], Diagnostic] = {}
        # Layers repeat, so what was found for a call or an operation is kept for the next one like it.
        self.calls: dict[object, list[KnownValues]] = {}
        self.operations: dict[object, tuple[list[KnownValues], list[Problem]]] = {}

    def report(self, code: str, where: str, message: str) -> None:
        self.found.setdefault((code, where), finding(code, where, message))

    def body(self, body: Body, arguments: Sequence[KnownValues], frame: _Frame) -> list[KnownValues]:
        """Fill the innermost scope of the frame with the values of a body, and return its outputs."""
        self.budget -= len(body.sites)
        if frame.depth > MAX_NESTING:
            raise ModelRefused(
                f"calls and subgraphs are nested more than {MAX_NESTING} deep, which is the limit"
            )
        if self.budget < 0:
            raise ModelRefused(f"the calls expand to more than {MAX_EXPANSION} nodes, which is the limit")
        declared, scope = self.declarations(body), frame.scope
        inputs = {name: index for index, (_, name) in enumerate(body.names("input"))}
        for name, index in inputs.items():
            given = arguments[index] if index < len(arguments) else UNKNOWN
            scope[name] = self.reconcile(name, given, declared, "is passed as")
        for _, name, tensor in body.initializers():
            if isinstance(tensor, SparseTensorProto) and name in declared:  # it may be read as either kind
                declared[name] = declared[name][0], _as_dense(declared[name][1])
            value = self.reconcile(name, _stored(tensor), declared, "has an initializer of")
            if name not in inputs or self.ir_version < 4:
                scope[name] = value
            elif name in declared:  # a default says nothing about the value that the caller may pass
                scope[name] = KnownValues(declared[name][1])
        for site in body.sites:
            self.node(site, frame, declared)
        return [scope.get(name, UNKNOWN) for _, name in body.names("output")]

    def declarations(self, body: Body) -> dict[str, tuple[str, TypeProto]]:
        declared: dict[str, tuple[str, TypeProto]] = {}
        for where, info in body.declarations():
            if not info.type.WhichOneof("value") or any(type_faults(where, info.type, onnx.IR_VERSION)):
                continue
            first, type_ = declared.setdefault(info.name, (where, info.type))
            if kind := conflict(type_, info.type):
                both = f"{type_text(info.type)}, but at {first} as {type_text(type_)}"
                self.report(f"{kind}-conflict", where, f"{quoted(info.name)} is declared as {both}")
            else:
                declared[info.name] = first, merged(type_, info.type)
        return declared

    def reconcile(
        self, name: str, value: KnownValues, declared: dict[str, tuple[str, TypeProto]], verb: str
    ) -> KnownValues:
        if name not in declared or value.absent:
            return value
        where, type_ = declared[name]
        if value.type is None:
            return KnownValues(type_)
        if kind := conflict(type_, value.type):
            message = f"{quoted(name)} is declared as {type_text(type_)}, but {verb} {type_text(value.type)}"
            self.report(f"{kind}-conflict", where, message)
            return UNKNOWN
        return KnownValues(merged(value.type, type_), value.constant)

    def node(self, site: Site, frame: _Frame, declared: dict[str, tuple[str, TypeProto]]) -> None:
        scope = frame.scope
        inputs = [scope.get(name, UNKNOWN) if name else ABSENT for name in site.inputs]
        sound = not self.broken or site.where not in self.broken
        attributes = self.bound_attributes(site, frame.bindings) if sound else None
        for name, subgraph in site.subgraphs:
            supplied = supplied_types(site, [v.type for v in inputs], attributes) if attributes else []
            inner = _Frame(scope.new_child(), frame.bindings, frame.depth + 1)
            results = self.body(subgraph, [KnownValues(type_) for type_ in supplied], inner)
            if attributes is not None and site.operator:
                attributes = self.with_outline(site, attributes, name, len(supplied), results)
        outputs: list[KnownValues] = []
        if site.operator:
            outputs = self.operation(site, site.operator, inputs, attributes)
        elif site.callee and attributes is not None:
            outputs = self.call(site.callee, inputs, attributes, frame.depth)
        outputs = outputs[: len(site.outputs)] + [UNKNOWN] * (len(site.outputs) - len(outputs))
        for index, name in enumerate(site.outputs):
            if name:
                outputs[index] = scope[name] = self.reconcile(
                    name, outputs[index], declared, "is inferred as"
                )
        if site.operator and any(name in declared for name in site.outputs):
            for code, problem in constraint_problems("output", site.operator.outputs, outputs):
                self.report(code, site.where, f"{site} {problem}")

    def bound_attributes(self, site: Site, bindings: Attributes | None) -> dict[str, AttributeProto] | None:
        """The attributes of a node with references resolved; None if their values are not known."""
        attributes = {}
        for attribute in site.node.attribute:
            reference = attribute.ref_attr_name
            if not attribute.type or (
                reference and (bindings is None or attribute.type == AttributeProto.GRAPH)
            ):
                return None
            if not reference:
                attributes[attribute.name] = attribute
            elif bindings and (given := bindings.get(reference)):
                if given.type != attribute.type:
                    wanted, actual = type_name(attribute.type), type_name(given.type)
                    message = (
                        f"{site} needs {quoted(reference)} as {wanted}, and a call passes it as {actual}"
                    )
                    self.report("attribute-type", site.where, message)
                    return None
                attributes[attribute.name] = AttributeProto.FromString(given.SerializeToString())
                attributes[attribute.name].name = attribute.name
        return attributes

    def with_outline(
        self, site: Site, attributes: Attributes, name: str, inputs: int, results: Sequence[KnownValues]
    ) -> dict[str, AttributeProto] | None:
        """Replace a subgraph by one with only its output types, so that `onnx` does not walk it again."""
        types = [result.type for result in results if result.type]
        if len(types) < len(results):
            return None
        if site.node.op_type == "Loop" and notation(types[0]) != "tensor(bool)":
            self.report(
                "type-conflict", site.where, f"the body of {site} gives {notation(types[0])} as its condition"
            )
        count = (
            inputs
            if site.node.op_type in ("If", "Loop", "Scan", "SequenceMap")
            else len(attributes[name].g.input)
        )
        outline = helper.make_graph(
            [],
            name,
            [onnx.ValueInfoProto(name=f"in_{index}") for index in range(count)],
            [helper.make_value_info(f"out_{index}", type_) for index, type_ in enumerate(types)],
        )
        return {**attributes, name: helper.make_attribute(name, outline)}

    def operation(
        self, site: Site, operator: Operator, inputs: list[KnownValues], attributes: Attributes | None
    ) -> list[KnownValues]:
        if attributes is None or operator.name == "Constant":  # whose value may be too large for a key
            outputs, problems = _apply(site, operator, inputs, attributes)
        else:
            key = operator, *map(bool, site.outputs), _fingerprint(inputs, attributes)
            if key not in self.operations:
                self.operations[key] = _apply(site, operator, inputs, attributes)
            outputs, problems = self.operations[key]
        for code, problem in problems:
            self.report(code, site.where, f"{site} {problem}")
        return outputs

    def call(
        self, callee: Body, inputs: list[KnownValues], attributes: Attributes, depth: int
    ) -> list[KnownValues]:
        arguments = inputs + [ABSENT] * (len(callee.proto.input) - len(inputs))
        defaults = getattr(callee.proto, "attribute_proto", ())
        bindings = {**{default.name: default for default in defaults}, **attributes}
        key = callee, _fingerprint(arguments, bindings)
        if key not in self.calls:
            outputs = self.body(callee, arguments, _Frame(ChainMap(), bindings, depth + 1))
            self.calls[key] = [UNKNOWN if value.absent else value for value in outputs]
        return self.calls[key]


def _fingerprint(values: Sequence[KnownValues], attributes: Attributes) -> object:
    parts = [part for value in values for part in (value.type, value.constant)] + [*attributes.values()]
    return *(value.absent for value in values), *(part and part.SerializeToString() for part in parts)


def _apply(
    site: Site, operator: Operator, inputs: Sequence[KnownValues], attributes: Attributes | None
) -> tuple[list[KnownValues], list[Problem]]:
    """What is known of the outputs of a node, and what is wrong with its inputs and attributes."""
    problems = list(constraint_problems("input", operator.inputs, inputs))
    if attributes and not problems:
        first = inputs[0].type if inputs else None
        extents = known_extents(first) if first else None
        for problem in value_problems(operator, attributes, None if extents is None else len(extents)):
            problems.append(("attribute-value", f"is invalid: {problem}"))
    if attributes is None or problems or not _inferable(operator, inputs, attributes):
        return [], problems
    types, failure = infer_outputs(operator, attributes, inputs, site.outputs, site.body.opsets)
    constant = _constant(attributes) if operator.name == "Constant" and not failure else None
    return [KnownValues(type_, constant) for type_ in types], [failure] if failure else []


def _inferable(operator: Operator, inputs: Sequence[KnownValues], attributes: Attributes) -> bool:
    """Inference needs every type, and whatever is required. A call may have left something out."""
    for position, value in enumerate(inputs):
        if value.type is None:
            parameter = formal_at(operator.inputs, position)
            if not (value.absent and parameter and parameter.optional):
                return False
    return not operator.schema.deprecated and all(name in attributes for name in operator.required)


def _stored(tensor: TensorProto | SparseTensorProto) -> KnownValues:
    dense = tensor if isinstance(tensor, TensorProto) else tensor.values
    type_ = helper.make_tensor_type_proto(dense.data_type, tensor.dims)
    if any(type_faults("", type_, onnx.IR_VERSION)):
        return UNKNOWN
    return KnownValues(type_, _small(dense) if dense is tensor else None)


def _small(tensor: TensorProto) -> TensorProto | None:
    if is_external(tensor) or tensor.HasField("segment") or element_count(tensor.dims) > _SMALL:
        return None
    return None if any(tensor_faults("", tensor, onnx.IR_VERSION)) else tensor


def _constant(attributes: Attributes) -> TensorProto | None:
    """The value of a Constant node, in the forms that serve as shapes and axes."""
    if "value_ints" in attributes:
        numbers = attributes["value_ints"].ints
        return _small(TensorProto(data_type=TensorProto.INT64, dims=[len(numbers)], int64_data=numbers))
    if "value_int" in attributes:
        return TensorProto(data_type=TensorProto.INT64, int64_data=[attributes["value_int"].i])
    return _small(attributes["value"].t) if "value" in attributes else None


def _as_dense(type_: TypeProto) -> TypeProto:
    if not type_.HasField("sparse_tensor_type"):
        return type_
    return helper.make_tensor_type_proto(type_.sparse_tensor_type.elem_type, known_extents(type_))
