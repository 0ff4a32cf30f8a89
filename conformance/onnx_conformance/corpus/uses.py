"""How the nodes of a model use their operators, in the terms of a vector's features."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from onnx import AttributeProto, GraphProto, NodeProto, TypeProto, defs, helper

from onnx_conformance.corpus.features import DEFAULT_DOMAIN, OperatorUse
from onnx_conformance.values.types import BY_CODE

_LONGEST_LIST = 8  # a longer attribute is data, on which no claim will turn


def notation(type_: TypeProto) -> str | None:
    """`seq(tensor(float))` and the like, or None for a type that is not wholly known."""
    kind = type_.WhichOneof("value")
    if kind == "tensor_type":
        element = BY_CODE.get(type_.tensor_type.elem_type)
        return element.tensor_type if element else None
    if kind == "map_type":
        key = BY_CODE.get(type_.map_type.key_type)
        value = BY_CODE.get(type_.map_type.value_type.tensor_type.elem_type)
        return f"map({key.onnx_name}, {value.onnx_name})" if key and value else None
    if kind in ("sequence_type", "optional_type"):
        inner = notation(getattr(type_, kind).elem_type)
        return inner and f"{'seq' if kind == 'sequence_type' else 'optional'}({inner})"
    return None


def typed_nodes(
    graph: GraphProto, outer: Mapping[str, TypeProto] | None = None
) -> Iterator[tuple[NodeProto, Mapping[str, TypeProto]]]:
    """Every node, those of subgraphs too, with the types that are declared or inferred in its scope."""
    types = dict(outer or {})
    types |= {value.name: value.type for value in (*graph.value_info, *graph.output, *graph.input)}
    types |= {t.name: helper.make_tensor_type_proto(t.data_type, t.dims) for t in graph.initializer}
    for node in graph.node:
        yield node, types
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from typed_nodes(attribute.g, types)


def operator_use(node: NodeProto, schema: defs.OpSchema, types: Mapping[str, TypeProto]) -> OperatorUse:
    variables = {constraint.type_param_str for constraint in schema.type_constraints}
    bound: dict[str, set[str]] = {}
    operands = []
    for names, parameters in ((node.input, schema.inputs), (node.output, schema.outputs)):
        for position, name in enumerate(names if parameters else ()):
            parameter = parameters[min(position, len(parameters) - 1)]
            if name and parameter.option == defs.OpSchema.FormalParameterOption.Optional:
                operands.append(parameter.name)
            if name in types and parameter.type_str in variables and (text := notation(types[name])):
                bound.setdefault(parameter.type_str, set()).add(text)
    return OperatorUse(
        schema.domain or DEFAULT_DOMAIN,
        schema.name,
        schema.since_version,
        {variable: sorted(bound[variable]) for variable in sorted(bound)},
        {a.name: _shown(a) for a in sorted(node.attribute, key=lambda attribute: attribute.name)},
        tuple(operands),
    )


def _shown(attribute: AttributeProto) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, bytes):
            return value.decode(errors="backslashreplace")
        if isinstance(value, float):
            return str(np.float32(value))
        return str(value) if abs(value) >= 2**53 else value

    single = {
        AttributeProto.INT: attribute.i,
        AttributeProto.FLOAT: attribute.f,
        AttributeProto.STRING: attribute.s,
    }
    if attribute.type in single:
        return plain(single[attribute.type])
    if attribute.type in (AttributeProto.INTS, AttributeProto.FLOATS, AttributeProto.STRINGS):
        values = [*attribute.ints, *attribute.floats, *attribute.strings]
        return [plain(value) for value in values] if len(values) <= _LONGEST_LIST else True
    return True
