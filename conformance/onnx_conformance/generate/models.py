"""From a case to a model and its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, helper, parser

from onnx_conformance.model.catalogue import Formal, OperatorVersion, versions_of
from onnx_conformance.model.domains import DEFAULT_DOMAIN, stored_domain
from onnx_conformance.model.notation import notation_of, parse_type, shared_shape
from onnx_conformance.model.walking import nested
from onnx_conformance.recipes.cases import AnyCase, Case, Const, Graph, Setting, Typed
from onnx_conformance.values import Value
from onnx_conformance.values.proto import tensor_to_proto
from onnx_conformance.values.types import ElementType

_LOCAL = "local"
_DEFAULT_BESIDE = 21  # the default operator set beside an operator of another domain


@dataclass(frozen=True)
class Draft:
    """A model whose outputs have no types yet, with the inputs of each data set."""

    model: ModelProto
    feeds: list[dict[str, Value]]
    settings: frozenset[str]


def applies(case: AnyCase, entry: OperatorVersion | None) -> bool:
    """Whether the version has every attribute, input and output that the case uses."""
    if entry is None or not isinstance(case, Case):
        return True
    known = {name for version in versions_of(entry.operator) for name in _names(version)}
    if unknown := set(case.operands) - known:
        raise ValueError(f"no version of {entry.operator} has {sorted(unknown)}")
    fits = len(case.inputs) <= entry.schema.max_input and len(_wanted(case, entry)) <= entry.schema.max_output
    return fits and set(case.operands) <= _names(entry)


def draft(case: AnyCase, entry: OperatorVersion | None, version: int, *, dynamic: bool) -> Draft:
    """The model of a case, at the version of its triple. With `dynamic`, settings are graph inputs."""
    if isinstance(case, Graph):
        nodes = list(parser.parse_graph(f"g () => () {{ {case.nodes} }}").node)
        inputs, outputs = case.inputs, case.output_names
    else:
        assert isinstance(case, Case) and entry is not None
        node, inputs = _node(case, entry)
        nodes, outputs = [node], [name for name in node.output if name]
    graph = GraphProto(name="g", node=nodes)
    feeds: dict[str, Value] = {}
    settings = set()
    for name, given in inputs.items():
        operand = _classified(given)
        if isinstance(operand, Setting):
            settings.add(name)
        if isinstance(operand, Const) or (isinstance(operand, Setting) and not dynamic):
            graph.initializer.append(tensor_to_proto(np.asarray(operand.value), name))
            continue
        feeds[name] = operand.value if isinstance(operand, Setting | Typed) else operand
        dimensions = case.dimensions.get(name) if isinstance(case, Graph) else None
        text = operand.type if isinstance(operand, Typed) else notation_of(feeds[name])
        if text is None:
            raise ValueError("an empty or absent value does not show its type: use Typed")
        dimensions = shared_shape([feeds[name]]) if dimensions is None else dimensions
        graph.input.add(name=name, type=parse_type(text, dimensions))
    for name in outputs:
        graph.output.add(name=name)
    further = case.further_inputs if isinstance(case, Graph) else []
    model = _model(graph, case, entry.domain if entry else DEFAULT_DOMAIN, version)
    return Draft(model, [feeds, *(feeds | changed for changed in further)], frozenset(settings))


def _model(graph: GraphProto, case: AnyCase, domain: str, version: int) -> ModelProto:
    opsets = {stored_domain(domain): version}
    # The body of a function in a preview domain is made of default operators.
    if case.opset or domain.startswith("ai.onnx.preview") or any(not n.domain for n in nested(graph.node)):
        opsets[""] = case.opset or opsets.get("", _DEFAULT_BESIDE)
    texts = case.function_texts if isinstance(case, Graph) else ()
    if texts:
        opsets[_LOCAL] = 1
    imports = [helper.make_opsetid(name, opset) for name, opset in sorted(opsets.items())]
    model = ModelProto(graph=graph, opset_import=imports)
    for text in texts:
        function = parser.parse_function(f'<domain: "{_LOCAL}"> {text}')
        function.opset_import.extend(imports)
        model.functions.append(function)
    return model


def _names(entry: OperatorVersion) -> set[str]:
    return set(entry.attributes) | {parameter.name for parameter in entry.inputs}


def _wanted(case: Case, entry: OperatorVersion) -> list[bool]:
    wanted = max(1, entry.schema.min_output) if case.wanted is None else case.wanted
    return [True] * wanted if isinstance(wanted, int) else list(wanted)


def _node(case: Case, entry: OperatorVersion) -> tuple[NodeProto, dict[str, Any]]:
    by_position = dict(enumerate(case.inputs))
    formal = [parameter.name for parameter in entry.inputs]
    attributes = []
    for name, value in sorted(case.operands.items()):
        if name in entry.attributes:
            attributes.append(_attribute(name, value, entry.attributes[name].kind))
        else:
            by_position[formal.index(name)] = value
    given = {position: value for position, value in sorted(by_position.items()) if value is not None}
    names = _value_names(
        entry.inputs, [position in given for position in range(max(given, default=-1) + 1)], ()
    )
    outputs = _value_names(entry.outputs, _wanted(case, entry), names)
    node = NodeProto(op_type=entry.operator, input=names, output=outputs, attribute=attributes)
    if entry.domain != DEFAULT_DOMAIN:
        node.domain = entry.domain
    return node, {names[position]: value for position, value in given.items()}


def _value_names(parameters: Sequence[Formal], present: Sequence[bool], taken: Sequence[str]) -> list[str]:
    """The operator's own names for its inputs or outputs, numbered where one is variadic."""
    names = []
    for position, is_present in enumerate(present):
        last = min(position, len(parameters) - 1)
        name = parameters[last].name
        if parameters[last].variadic:
            name = f"{name}_{position - last}"
        names.append("" if not is_present else f"{name}_out" if name in taken else name)
    return names


def _attribute(name: str, value: Any, kind: Any) -> AttributeProto:
    if isinstance(value, Setting | Const):
        value = value.value
    if isinstance(value, ElementType):
        value = value.code
    if kind == AttributeProto.TENSOR:
        value = tensor_to_proto(value)
    elif kind == AttributeProto.FLOAT:
        value = float(np.asarray(value).item())
    elif kind == AttributeProto.INT:
        value = int(np.asarray(value).item())
    elif kind == AttributeProto.FLOATS:
        value = np.asarray(value, dtype=np.float64).reshape(-1).tolist()
    elif kind == AttributeProto.INTS:
        value = np.asarray(value, dtype=np.int64).reshape(-1).tolist()
    return helper.make_attribute(name, value, attr_type=kind)


def _classified(given: Any) -> Any:
    """A NumPy scalar is a tensor, and a Python number or list of numbers a setting."""
    if isinstance(given, np.generic):
        return np.asarray(given)
    is_sequence = isinstance(given, list) and given and isinstance(given[0], np.ndarray | dict)
    if is_sequence or not isinstance(given, int | float | list | tuple):
        return given
    value = np.asarray(given)
    dtype = (
        np.bool_
        if value.dtype == bool
        else np.float32
        if value.dtype.kind == "f" and value.size
        else np.int64
    )
    return Setting(value.astype(dtype))
