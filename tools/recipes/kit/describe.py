"""The features of a finished model, which selection reads in its place."""

import json
import re
from collections.abc import Sequence

import numpy as np
from onnx import AttributeProto, ModelProto, inliner, shape_inference

from onnx_conformance.corpus.features import DEFAULT_DOMAIN, Features, OperatorUse
from onnx_conformance.corpus.uses import notation, operator_use, typed_nodes
from onnx_conformance.reference.graph import imports
from onnx_conformance.reference.rounding import is_subnormal
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_ONNX_NAME, element_type
from tools.catalogue import OperatorVersion, newest_opset, release_ir_version, selected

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


def describe(model: ModelProto, traits: set[str]) -> Features:
    """The features of a model; `traits` are those that its values show."""
    opsets = imports(model.opset_import)
    flat = inliner.inline_local_functions(model) if model.functions else model
    uses: dict[str, OperatorUse] = {}
    entries: list[OperatorVersion] = []
    type_texts: set[str] = set()
    traits, sparse = set(traits), bool(model.graph.sparse_initializer)
    for node, types in typed_nodes(shape_inference.infer_shapes(flat).graph):
        domain = node.domain or DEFAULT_DOMAIN
        entry = selected(domain, node.op_type, opsets[domain])
        if entry is None:
            raise ValueError(f"{domain} {opsets[domain]} has no operator {node.op_type}")
        use = operator_use(node, entry.schema, types)
        uses[json.dumps([use.triple, use.types, use.attributes, use.operands])] = use
        entries.append(entry)
        type_texts |= {notation(types[name]) or "" for name in (*node.input, *node.output) if name in types}
        kinds = {attribute.type for attribute in node.attribute}
        sparse |= AttributeProto.SPARSE_TENSOR in kinds
        shown = {
            "control-flow": AttributeProto.GRAPH in kinds,
            "data-dependent": node.op_type in DATA_DEPENDENT,
            "training": node.op_type in _TRAINING,
            "function": bool(model.functions),
        }
        traits |= {trait for trait, is_shown in shown.items() if is_shown}
    type_texts |= {notation(value.type) or "" for value in (*model.graph.input, *model.graph.output)}
    all_types = " ".join(type_texts)
    traits |= {trait for marker, trait in _CONTAINERS.items() if marker in all_types}
    elements = {BY_ONNX_NAME[word] for word in re.findall(r"\w+", all_types) if word in BY_ONNX_NAME}
    standard = {domain: opset for domain, opset in opsets.items() if domain.startswith(DEFAULT_DOMAIN)}
    ir_version = max(
        4,
        *(release_ir_version(domain, opset) for domain, opset in standard.items()),
        *(element.ir_version for element in elements),
        _IR_OF_FUNCTIONS if model.functions else 0,
        _IR_OF_OPTIONALS if "optional" in traits else 0,
        _IR_OF_SPARSE if sparse else 0,
    )
    spans = {}
    for domain, opset in standard.items():
        last = min((entry.last for entry in entries if entry.domain == domain), default=newest_opset(domain))
        spans[domain] = (opset, opset if model.functions else last)  # a function has imports of its own
    names = tuple(sorted(element.name for element in elements))
    return Features(ir_version, spans, tuple(uses.values()), names, tuple(sorted(traits)))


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
    return {trait for trait, is_shown in shown.items() if is_shown}
