"""The features of a model or of one node, which selection reads in its place."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from onnx import AttributeProto, ModelProto, NodeProto, TypeProto, checker, inliner, shape_inference

from onnx_conformance.model.catalogue import (
    OperatorVersion,
    formal_at,
    newest_opset,
    newest_opsets,
    release_ir_version,
    version_of,
)
from onnx_conformance.model.features import AttributeFeature, Features, OperatorUse
from onnx_conformance.model.notation import element_types_in, known_extents, known_notation, notation
from onnx_conformance.model.walking import imports, subgraphs, typed_nodes
from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType, element_type, is_subnormal

_LONGEST_LIST = 8  # a longer attribute is data, on which no claim will turn


# Operators for which the elements of a data input decide the shape of an output.
DATA_DEPENDENT = {
    "Compress",
    "ImageDecoder",
    "NonMaxSuppression",
    "NonZero",
    "StringNormalizer",
    "StringSplit",
    "Unique",
}
_TRAINING = {"Adagrad", "Adam", "Gradient", "Momentum"}
_CONTAINERS = {"seq(": "sequence", "map(": "map", "optional(": "optional"}
_IR_OF_FUNCTIONS = _IR_OF_OPTIONALS = 8
_IR_OF_SPARSE = 6
_LEAST_IR = 4  # before it, every initializer is also an input


def inferred(model: ModelProto) -> ModelProto:
    """The model with its functions inlined and its types inferred; where that fails, as it is declared."""
    try:
        model = inliner.inline_local_functions(model) if model.functions else model
        return shape_inference.infer_shapes(model)
    except (checker.ValidationError, shape_inference.InferenceError, RuntimeError, ValueError):
        return model


def model_features(model: ModelProto, traits: Iterable[str] = ()) -> Features:
    """The features of a model, with the least IR version that it needs. `traits` are those of its values."""
    opsets = imports(model.opset_import)
    uses: dict[str, OperatorUse] = {}
    entries: list[OperatorVersion] = []
    declared = [value.type for value in (*model.graph.input, *model.graph.output)]
    shown, sparse = set(traits), bool(model.graph.sparse_initializer)
    for node, types in typed_nodes(inferred(model).graph):
        if entry := version_of(node, opsets):
            use = operator_use(node, entry, types)
            uses[repr(use)] = use
            entries.append(entry)
        declared += _operand_types(node, types)
        sparse |= any(attribute.type == AttributeProto.SPARSE_TENSOR for attribute in node.attribute)
        shown |= _operator_traits(node)
    shown |= _container_traits(declared) | ({"function"} if model.functions else set())
    elements = element_types_in(declared)
    standard = {domain: opset for domain, opset in opsets.items() if domain in newest_opsets()}
    ir_version = max(
        _LEAST_IR,
        *(release_ir_version(domain, opset) for domain, opset in standard.items()),
        *(element.ir_version for element in elements),
        _IR_OF_FUNCTIONS if model.functions else 0,
        _IR_OF_OPTIONALS if "optional" in shown else 0,
        _IR_OF_SPARSE if sparse else 0,
    )
    spans = {}
    for domain, opset in standard.items():
        last = min((entry.last for entry in entries if entry.domain == domain), default=newest_opset(domain))
        spans[domain] = (
            opset,
            opset if model.functions else max(opset, last),
        )  # a function has imports of its own
    return Features(ir_version, spans, tuple(uses.values()), _names(elements), tuple(sorted(shown)))


def node_features(
    model: ModelProto, node: NodeProto, entry: OperatorVersion, types: Mapping[str, TypeProto]
) -> Features:
    """What one node of a model shows without any values."""
    declared = _operand_types(node, types)
    extents = [extent for type_ in declared for extent in known_extents(type_) or ()]
    traits = _operator_traits(node) | _container_traits(declared)
    traits |= _shown_of({"empty": 0 in extents, "symbolic": None in extents})
    opset = imports(model.opset_import)[entry.domain]
    return Features(
        model.ir_version,
        {entry.domain: (opset, opset)},
        (operator_use(node, entry, types),),
        _names(element_types_in(declared)),
        tuple(sorted(traits)),
    )


@np.errstate(invalid="ignore")  # a signalling NaN is an input like any other
def value_traits(data: Sequence[Array], outputs: Sequence[Array]) -> set[str]:
    """The traits that the data inputs and the expected outputs show."""
    floats = [
        (t.astype(np.float64), element_type(t), i < len(data))
        for i, t in enumerate([*data, *outputs])
        if element_type(t).is_float
    ]
    shown = {
        "empty": any(t.size == 0 for t in (*data, *outputs)),
        "rank-0": any(t.ndim == 0 for t in (*data, *outputs)),
        "non-finite": any(not np.isfinite(values).all() for values, _, _ in floats),
        "subnormal": any(is_input and t.bits >= 16 and is_subnormal(v, t).any() for v, t, is_input in floats),
    }
    return _shown_of(shown)


def operator_use(node: NodeProto, entry: OperatorVersion, types: Mapping[str, TypeProto]) -> OperatorUse:
    bound: dict[str, set[str]] = {}
    operands = []
    for names, parameters in ((node.input, entry.inputs), (node.output, entry.outputs)):
        for position, name in enumerate(names):
            if (parameter := formal_at(parameters, position)) is None:
                continue
            if name and parameter.optional:
                operands.append(parameter.name)
            if (
                name in types
                and parameter.type in entry.constraints
                and (text := known_notation(types[name]))
            ):
                bound.setdefault(parameter.type, set()).add(text)
    return OperatorUse(
        entry.domain,
        entry.operator,
        entry.version,
        {variable: sorted(bound[variable]) for variable in sorted(bound)},
        {a.name: _attribute_feature(a) for a in sorted(node.attribute, key=lambda attribute: attribute.name)},
        tuple(operands),
    )


def _operand_types(node: NodeProto, types: Mapping[str, TypeProto]) -> list[TypeProto]:
    return [types[name] for name in (*node.input, *node.output) if name in types]


def _operator_traits(node: NodeProto) -> set[str]:
    return _shown_of(
        {
            "control-flow": any(True for _ in subgraphs(node)),
            "data-dependent": node.op_type in DATA_DEPENDENT,
            "training": node.op_type in _TRAINING,
        }
    )


def _container_traits(types: Iterable[TypeProto]) -> set[str]:
    texts = " ".join({notation(type_) for type_ in types})
    return {trait for marker, trait in _CONTAINERS.items() if marker in texts}


def _shown_of(traits: Mapping[str, bool]) -> set[str]:
    return {trait for trait, is_shown in traits.items() if is_shown}


def _names(elements: Iterable[ElementType]) -> tuple[str, ...]:
    return tuple(sorted(element.name for element in elements))


def _attribute_feature(attribute: AttributeProto) -> AttributeFeature:
    def plain(value: int | float | bytes) -> int | str:
        if isinstance(value, bytes):
            return value.decode(errors="backslashreplace")
        if isinstance(value, float):
            return str(np.float32(value))
        return str(value) if abs(value) >= 2**53 else value

    single: dict[int, int | float | bytes] = {
        AttributeProto.INT: attribute.i,
        AttributeProto.FLOAT: attribute.f,
        AttributeProto.STRING: attribute.s,
    }
    if attribute.type in single:
        return plain(single[attribute.type])
    if attribute.type in (AttributeProto.INTS, AttributeProto.FLOATS, AttributeProto.STRINGS):
        values: list[int | float | bytes] = [*attribute.ints, *attribute.floats, *attribute.strings]
        return [plain(value) for value in values] if len(values) <= _LONGEST_LIST else True
    return True
