"""From a case to a model and its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, helper, parser

from onnx_conformance.model.attributes import make_attribute
from onnx_conformance.model.catalogue import Formal, OperatorVersion, versions_of
from onnx_conformance.model.domains import DEFAULT_DOMAIN, ML_DOMAIN, stored_domain
from onnx_conformance.model.notation import Dimensions, notation_of, parse_type, shared_shape
from onnx_conformance.model.walking import nested, written
from onnx_conformance.recipes.cases import (
    LOCAL,
    ML_BESIDE,
    AnyCase,
    Case,
    Const,
    Graph,
    Setting,
    Typed,
    as_setting,
)
from onnx_conformance.values import Value
from onnx_conformance.values.proto import tensor_to_proto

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
    nodes, inputs, outputs = _parts(case, entry)
    runs = [inputs]
    for later in case.later:
        same_nodes, other_inputs, _ = _parts(later, entry)
        if same_nodes != nodes:
            raise ValueError("a later run is of another model")
        runs.append(other_inputs)
    graph = GraphProto(name="g", node=nodes)
    feeds: list[dict[str, Value]] = [{} for _ in runs]
    symbols: dict[tuple[int, ...], str] = {}
    for name, operand in inputs.items():
        values = [
            run[name].value if isinstance(run[name], Const | Setting | Typed) else run[name] for run in runs
        ]
        stays = isinstance(operand, Setting) and all(np.array_equal(v, operand.value) for v in values[1:])
        if isinstance(operand, Const) or (stays and not dynamic and not operand.fed):
            graph.initializer.append(tensor_to_proto(np.asarray(operand.value), name))
            continue
        for run, value in zip(feeds, values, strict=True):
            run[name] = value
        text = operand.type if isinstance(operand, Typed) else notation_of(values[0])
        if text is None:
            raise ValueError("an empty or absent value does not show its type: use Typed")
        stated = case.dimensions.get(name) if isinstance(case, Graph) else None
        graph.input.add(
            name=name, type=parse_type(text, _dimensions(values, symbols) if stated is None else stated)
        )
    for name in outputs:
        graph.output.add(name=name)
    feeds += (feeds[0] | changed for changed in (case.further_inputs if isinstance(case, Graph) else ()))
    settings = frozenset(name for name, operand in inputs.items() if isinstance(operand, Setting))
    return Draft(_model(graph, case, entry.domain if entry else DEFAULT_DOMAIN, version), feeds, settings)


def _parts(case: AnyCase, entry: OperatorVersion | None) -> tuple[list[NodeProto], dict[str, Any], list[str]]:
    """The nodes, the inputs by name, and the names of the outputs."""
    if isinstance(case, Graph):
        nodes = (
            parser.parse_graph(f"g () => () {{ {case.nodes} }}").node
            if isinstance(case.nodes, str)
            else case.nodes
        )
        inputs, outputs = case.inputs, case.output_names
    else:
        assert isinstance(case, Case) and entry is not None
        node, inputs = _node(case, entry)
        nodes, outputs = [node], written(node)
    return list(nodes), {name: _classified(given) for name, given in inputs.items()}, outputs


def _dimensions(values: Sequence[Value], symbols: dict[tuple[int, ...], str]) -> Dimensions | None:
    """Extents that change from run to run have one name where they change alike."""
    tensors = [value for value in values if isinstance(value, np.ndarray)]
    if len(tensors) < len(values):
        return shared_shape(values)
    if len({tensor.ndim for tensor in tensors}) > 1:
        raise ValueError("an input keeps its rank in every run")
    return [
        extents[0] if len(set(extents)) == 1 else symbols.setdefault(extents, f"n{len(symbols)}")
        for extents in zip(*(tensor.shape for tensor in tensors), strict=True)
    ]


def _model(graph: GraphProto, case: AnyCase, domain: str, version: int) -> ModelProto:
    opsets = {stored_domain(domain): version}
    # The body of a function in a preview domain is made of default operators.
    if (
        case.opset
        or domain.startswith("ai.onnx.preview")
        or any(n.domain in ("", LOCAL) for n in nested(graph.node))
    ):
        opsets[""] = case.opset or opsets.get("", _DEFAULT_BESIDE)
    if any(node.domain == ML_DOMAIN for node in nested(graph.node)):
        opsets.setdefault(ML_DOMAIN, ML_BESIDE)
    functions = case.local_functions if isinstance(case, Graph) else ()
    if functions:
        opsets[LOCAL] = 1
    imports = [helper.make_opsetid(name, opset) for name, opset in sorted(opsets.items())]
    model = ModelProto(graph=graph, opset_import=imports)
    for given in functions:
        model.functions.append(
            parser.parse_function(f'<domain: "{LOCAL}"> {given}') if isinstance(given, str) else given
        )
        model.functions[-1].opset_import.extend(imports)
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
            plain = value.value if isinstance(value, Setting | Const) else value
            attributes.append(make_attribute(name, plain, entry.attributes[name].kind))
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


def _classified(given: object) -> object:
    """A NumPy scalar is a tensor, and a Python number or list of numbers a setting."""
    if isinstance(given, np.generic):
        return np.asarray(given)
    is_sequence = isinstance(given, list) and given and isinstance(given[0], np.ndarray | dict)
    return given if is_sequence or not isinstance(given, int | float | list | tuple) else as_setting(given)
