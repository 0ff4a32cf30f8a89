"""Check the types at one node against its operator, and have `onnx` infer those of its outputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from onnx import AttributeProto, NodeProto, TensorProto, TypeProto, helper, shape_inference
from onnx.checker import ValidationError
from onnx.numpy_helper import from_array, to_array

from onnx_conformance.checker.operators import Operator
from onnx_conformance.checker.value_types import without_shapes
from onnx_conformance.model.catalogue import Formal, formal_at
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.notation import known_extents, notation, tensor_part, type_text

Problem = tuple[str, str]  # a code, and the words that follow the name of the node


@dataclass(frozen=True, slots=True)
class KnownValues:
    """What is known of a value: its type, and its elements if it is a small constant."""

    type: TypeProto | None = None
    constant: TensorProto | None = None
    absent: bool = False


UNKNOWN, ABSENT = KnownValues(), KnownValues(absent=True)

# Operators for which `onnx` takes an unknown rank or extent of an input for 0, or for an error. The input
# is given by its position, or None for any. Where it is not fully known, only types are used.
_NEEDS_EXTENTS: dict[str, int | None] = {
    "Attention": None,
    "Einsum": None,
    "FlexAttention": None,
    "Resize": 3,
    "STFT": 2,
    "StringNormalizer": None,
}


def constraint_problems(
    side: str, parameters: Sequence[Formal], values: Sequence[KnownValues]
) -> Iterator[Problem]:
    bound: dict[str, str] = {}
    for position, value in enumerate(values):
        parameter = formal_at(parameters, position)
        if value.type is None or parameter is None:
            continue
        actual = notation(value.type)
        if actual not in parameter.allowed:
            allowed = sorted(parameter.allowed)
            hint = f"; it may be {', '.join(allowed)}" if len(allowed) <= 6 else ""
            yield "type-constraint", f"cannot have {actual} as its {side} {parameter.name}{hint}"
        elif parameter.variable and bound.setdefault(parameter.variable, actual) != actual:
            both = f"{bound[parameter.variable]} and {actual}"
            yield (
                "type-variable-mismatch",
                f"has {side}s of {both}, which must be one type {parameter.variable}",
            )


def infer_outputs(
    operator: Operator,
    attributes: Mapping[str, AttributeProto],
    inputs: Sequence[KnownValues],
    outputs: Sequence[str],
    opsets: Mapping[str, int],
) -> tuple[list[TypeProto | None], Problem | None]:
    """The types of the outputs, from inputs that are typed or absent, and any reason why inference failed.

    The cause of a failure is found by experiment, not from its text: if it goes away with the shapes and
    constants of the inputs, they were the cause.
    """
    inputs = _as_onnx_needs_them(operator, inputs)
    node = NodeProto(
        op_type=operator.name,
        domain=operator.schema.domain,
        input=["" if value.absent else f"input_{index}" for index, value in enumerate(inputs)],
        output=[name and f"output_{index}" for index, name in enumerate(outputs)],
        attribute=attributes.values(),
    )
    types = {name: value.type for name, value in zip(node.input, inputs, strict=True) if value.type}
    constants = {
        name: value.constant for name, value in zip(node.input, inputs, strict=True) if value.constant
    }
    imports = [helper.make_opsetid(operator.schema.domain, opsets[domain_name(operator.schema.domain)])]

    def attempt(
        types: dict[str, TypeProto], data: dict[str, TensorProto]
    ) -> list[TypeProto | None] | Exception:
        try:
            found = shape_inference.infer_node_outputs(operator.schema, node, types, data, None, imports)
        except Exception as error:  # C++ errors of every kind arrive here, under several Python classes
            return error
        return [_usable(found.get(name)) for name in node.output]

    first = attempt(types, constants) if _shapes_reliable(operator, attributes, inputs) else None
    if isinstance(first, list):
        return first, None
    second = attempt({name: without_shapes(type_) for name, type_ in types.items()}, {})
    inferred: list[TypeProto | None] = (
        [t and without_shapes(t) for t in second] if isinstance(second, list) else [None] * len(outputs)
    )
    if not isinstance(first, shape_inference.InferenceError | ValidationError):
        return inferred, None  # `onnx` broke down, which says nothing about the model
    reason = f"onnx says: {ascii(' '.join(str(first).split())[:300])[1:-1]}"
    if isinstance(second, list) or operator.name in ("FlexAttention", "STFT"):  # these fail without shapes
        shown = ", ".join(type_text(type_) for type_ in list(types.values())[:8])
        return inferred, ("shape-incompatible", f"cannot be applied to {shown}; {reason}")
    if isinstance(second, ValidationError):
        return inferred, ("type-constraint", f"would give a type that {operator} does not allow; {reason}")
    if any(attribute.HasField("g") for attribute in attributes.values()):
        return inferred, ("type-conflict", f"does not agree with its subgraphs; {reason}")
    return inferred, ("attribute-value", f"has attributes that {operator} does not permit; {reason}")


def _shapes_reliable(
    operator: Operator, attributes: Mapping[str, AttributeProto], inputs: Sequence[KnownValues]
) -> bool:
    if (
        {"ceil_mode", "auto_pad"} <= attributes.keys()
        and attributes["ceil_mode"].i
        and attributes["auto_pad"].s == b"VALID"
    ):
        return False  # `onnx` rounds the extents up here, and the formula of the pooling operators does not
    if operator.name in _NEEDS_EXTENTS:
        position = _NEEDS_EXTENTS[operator.name]
        needed = inputs if position is None else inputs[position : position + 1]
        shapes = [known_extents(value.type) for value in needed if value.type]
        if any(shape is None or None in shape for shape in shapes):
            return False
    return True


def _as_onnx_needs_them(operator: Operator, inputs: Sequence[KnownValues]) -> Sequence[KnownValues]:
    """Withhold or restate what `onnx` would draw a wrong conclusion from."""
    if operator.name == "Loop":  # it gives a carried optional or sequence its initial shape, which may change
        return [replace(value, type=value.type and without_shapes(value.type)) for value in inputs]
    if operator.name == "Pad" and len(inputs) == 4 and (axes := inputs[3].constant):  # it reads int64 only
        return [*inputs[:3], replace(inputs[3], constant=from_array(to_array(axes).astype("int64")))]
    return inputs


def _usable(type_: TypeProto | None) -> TypeProto | None:
    """The inferred type if it is complete, with any negative extent made unknown."""
    if type_ is None or "?" in notation(type_):
        return None
    if (tensor := tensor_part(type_)) is not None:
        for dim in tensor.shape.dim:
            if dim.dim_value < 0:
                dim.Clear()
    return type_
