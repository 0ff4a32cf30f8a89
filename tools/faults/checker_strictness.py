"""Careless checks that reject conforming models. Each takes a model, and is true if it would reject it."""

from collections.abc import Callable, Iterable, Iterator

from google.protobuf.unknown_fields import UnknownFieldSet
from onnx import AttributeProto, GraphProto, TensorProto, ValueInfoProto

from onnx_conformance.checker.outline import Body, Outline
from onnx_conformance.checker.rules.nodes import filled_fields
from onnx_conformance.checker.rules.tensors import filled_data_fields, is_external
from onnx_conformance.model.notation import known_extents, notation


def _repeats(items: Iterable[object]) -> bool:
    listed = list(items)
    return len(set(listed)) < len(listed)


def _produced(body: Body) -> list[str]:
    return [name for site in body.sites for name in site.outputs]


def _given(body: Body) -> list[str]:
    return [name for _, name in body.names("input")] + [name for _, name, _ in body.initializers()]


def _subgraph_outputs(model: Outline) -> Iterator[ValueInfoProto]:
    graphs = (body.proto for body in model.bodies if body.role == "subgraph")
    return (output for graph in graphs if isinstance(graph, GraphProto) for output in graph.output)


def _extents(model: Outline) -> Iterator[int | None]:
    return (extent for _, type_ in model.types for extent in known_extents(type_) or ())


def _external(model: Outline, key: str) -> Iterator[str]:
    return (entry.value for _, tensor in model.tensors for entry in tensor.external_data if entry.key == key)


def _reads_outer_values(model: Outline) -> bool:
    return any(set(site.inputs) - {"", *_given(site.body), *_produced(site.body)} for site in model.sites)


def _mixes_input_types(model: Outline) -> bool:
    types = {info.name: notation(info.type) for info in model.model.graph.input}
    return any(len({types[name] for name in site.inputs if name in types}) > 1 for site in model.sites)


def _axis_reaches_rank(model: Outline) -> bool:
    rank = max((len(known_extents(type_) or ()) for _, type_ in model.types), default=0)
    return any(attribute.name == "axis" and attribute.i >= rank for _, attribute, _ in model.attributes)


def _broadcasts_variables(model: Outline) -> bool:
    shapes = [info.type.tensor_type.shape for info in model.model.graph.input]
    return len({dim.dim_param for shape in shapes for dim in shape.dim[:1] if dim.dim_param}) > 1


def _output_more_precise(model: Outline) -> bool:
    graph = model.model.graph
    known = [
        [None not in (known_extents(info.type) or ()) for info in side]
        for side in (graph.input, graph.output)
    ]
    return all(known[1]) and not all(known[0])


TOO_STRICT: dict[str, dict[str, Callable[[Outline], object]]] = {
    "encoding-malformed": {
        "unknown fields": lambda m: len(UnknownFieldSet(m.model)),
        "tags must ascend": lambda m: next(iter(m.fields)) != "ModelProto.ir_version",
    },
    "encoding-utf8": {"only ASCII": lambda m: not m.model.doc_string.isascii()},
    "ir-version-invalid": {"old IR versions": lambda m: m.model.ir_version < 4},
    "metadata-duplicate-key": {
        "case is ignored": lambda m: _repeats(e.key.lower() for e in m.model.metadata_props)
    },
    "io-type-missing": {
        "in subgraphs too": lambda m: any(not o.HasField("type") for o in _subgraph_outputs(m))
    },
    "io-shape-missing": {
        "a scalar has no shape": lambda m: any(known_extents(type_) == [] for _, type_ in m.types),
        "unknown extents": lambda m: None in _extents(m),
        "in subgraphs too": lambda m: any(known_extents(o.type) is None for o in _subgraph_outputs(m)),
    },
    "graph-cycle": {
        "a value met twice": lambda m: _repeats(name for site in m.sites for name in site.inputs)
    },
    "output-undefined": {
        "only nodes give outputs": lambda m: any(
            n not in _produced(b) for b in m.bodies for _, n in b.names("output")
        )
    },
    "initializer-not-input": {
        "in every IR version": lambda m: (
            {t.name for t in m.model.graph.initializer} - {i.name for i in m.model.graph.input}
        )
    },
    "name-empty": {"nodes need names": lambda m: any(not site.node.name for site in m.sites)},
    "value-undefined": {"no capture": _reads_outer_values},
    "value-redefined": {
        "inputs with defaults": lambda m: any(_repeats(_given(body)) for body in m.bodies),
        "the empty name counts": lambda m: any(_repeats(_produced(body)) for body in m.bodies),
    },
    "node-name-duplicate": {"across graphs": lambda m: _repeats(s.node.name for s in m.sites if s.node.name)},
    "name-shadowed": {"across siblings": lambda m: _repeats(name for b in m.bodies for name in _produced(b))},
    "subgraph-input-initializer": {
        "in IR version 3 too": lambda m: any(_repeats(_given(b)) for b in m.bodies if b.role == "subgraph")
    },
    "domain-not-imported": {
        "ai.onnx is another domain": lambda m: (
            {s.node.domain for s in m.sites} - {i.domain for i in m.model.opset_import}
        )
    },
    "op-not-in-version": {
        "only the exact version": lambda m: any(
            s.operator and s.operator.version != m.opsets[s.domain] for s in m.sites
        )
    },
    "required-io-empty": {"any empty name": lambda m: any("" in site.inputs for site in m.sites)},
    "attribute-missing": {
        "defaults are ignored": lambda m: any(
            s.operator and len(s.node.attribute) < len(s.operator.attributes) for s in m.sites
        )
    },
    "attribute-malformed": {
        "empty lists": lambda m: any(
            a.type == AttributeProto.INTS and not a.ints for _, a, _ in m.attributes
        ),
        "unset numbers": lambda m: any(
            a.type == AttributeProto.INT and not filled_fields(a) for _, a, _ in m.attributes
        ),
    },
    "attribute-value": {"one range for every axis": _axis_reaches_rank},
    "map-key-type": {
        "only int64 and string": lambda m: any(t.map_type.key_type == TensorProto.UINT8 for _, t in m.types)
    },
    "optional-element": {"only tensors": lambda m: any("optional(seq" in notation(t) for _, t in m.types)},
    "dim-negative": {"zero too": lambda m: 0 in _extents(m)},
    "type-constraint": {"sparse initializers": lambda m: m.sparse_tensors},
    "type-variable-mismatch": {"all inputs alike": _mixes_input_types},
    "shape-conflict": {"more precise than inference": _output_more_precise},
    "shape-incompatible": {"distinct variables": _broadcasts_variables},
    "tensor-data-size": {
        "empty tensors": lambda m: any(not filled_data_fields(t) and not is_external(t) for _, t in m.tensors)
    },
    "tensor-data-field": {
        "uint32 in int32_data": lambda m: any(
            t.data_type == TensorProto.UINT32 and t.uint64_data for _, t in m.tensors
        )
    },
    "function-duplicate": {"by name alone": lambda m: _repeats(f.name for f in m.model.functions)},
    "function-recursive": {"a function met twice": lambda m: _repeats(s.callee for s in m.sites if s.callee)},
    "function-opset-conflict": {
        "imports must be equal": lambda m: any(b.opsets.items() - m.opsets.items() for b in m.function_bodies)
    },
    "function-call": {
        "no input may be left out": lambda m: any(
            s.callee and len(s.inputs) < len(s.callee.proto.input) for s in m.sites
        )
    },
    "attribute-reference": {
        "not in a function's subgraphs": lambda m: any(
            a.ref_attr_name and b.role != "function" for _, a, b in m.attributes
        )
    },
    "external-path": {
        "two dots anywhere": lambda m: any(".." in location for location in _external(m, "location")),
        "subfolders": lambda m: any("/" in location for location in _external(m, "location")),
    },
    "external-range": {
        "unaligned offsets": lambda m: any(o.isdigit() and int(o) % 4096 for o in _external(m, "offset"))
    },
}
