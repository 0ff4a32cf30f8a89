"""Checkers that are wrong about types, shapes or the values of attributes."""

from onnx_conformance.checker import value_types
from onnx_conformance.checker.rules import attribute_values, flow, signatures, tensors, types
from tools.faults.checker.fault import slipping

_type = slipping(types, types, tensors)
_flow, _signature, _attribute, _conflict = (
    slipping(module, flow) for module in (flow, signatures, attribute_values, value_types)
)

_NEGATIVE = "if extent and extent < 0"
_HELD = 'inner_kind in ("optional", "opaque")'

FAULTS = (
    _type(
        "elem-type-invalid",
        "UNDEFINED is a type",
        "if code not in BY_CODE:",
        "if code and code not in BY_CODE or not (code := code or 1):",
    ),
    _type(
        "elem-type-invalid",
        "containers not entered",
        "type_faults(where, inner, ir_version)",
        "type_faults(where, inner, ir_version) if tensor_part(inner) is None else ()",
    ),
    _type(
        "ir-feature-too-new",
        "an element type one version early will do",
        "> max(ir_version, 3)",
        "> max(ir_version, 3) + 1",
    ),
    _type(
        "type-incomplete",
        "only sequences need a content",
        "if not inner_kind:",
        "if not inner_kind and kind == 'sequence_type':",
    ),
    _type("map-key-type", "only int64 and string", "t.is_integer and t.bits >= 8", "t.name == 'int64'"),
    _type("map-key-type", "a Boolean is an integer", 't.kind == "string"', "t.kind in ('string', 'bool')"),
    _type("optional-element", "only tensors", _HELD, "inner_kind != 'tensor'"),
    _type("optional-element", "an opaque type allowed", _HELD, "inner_kind == 'optional'"),
    _type("dim-negative", "zero too", _NEGATIVE, "if extent is not None and extent <= 0"),
    _type("dim-negative", "-1 stands for unknown", _NEGATIVE, "if extent and extent < -1"),
    _attribute(
        "attribute-value",
        "one range for every axis",
        "return range(-rank, rank + 1)",
        "return range(-rank, rank)",
    ),
    _attribute("attribute-value", "the newest choices for every version", "if since <= operator.version", ""),
    _flow(
        "type-constraint",
        "a sparse initializer has a sparse type",
        "helper.make_tensor_type_proto(dense.data_type, tensor.dims)",
        "(helper.make_tensor_type_proto if dense is tensor else "
        "helper.make_sparse_tensor_type_proto)(dense.data_type, tensor.dims)",
    ),
    _signature(
        "type-variable-mismatch",
        "all inputs alike",
        "bound.setdefault(parameter.variable, actual)",
        "bound.setdefault(parameter.variable, next(iter(bound.values()), actual))",
    ),
    _flow(
        "type-conflict",
        "a default may have any type",
        'self.reconcile(name, _stored(tensor), declared, "has an initializer of")',
        "self.reconcile(name, _stored(tensor), {} if name in inputs else declared, '')",
    ),
    _conflict("shape-conflict", "an unknown extent contradicts a known one", "None not in pair and", ""),
    _flow(
        "shape-incompatible",
        "inferred shapes not passed on",
        "[KnownValues(type_, constant) for",
        "[KnownValues(type_ and helper.make_tensor_type_proto(type_.tensor_type.elem_type, None) if "
        "type_ and type_.HasField('tensor_type') else type_, constant) for",
    ),
)
