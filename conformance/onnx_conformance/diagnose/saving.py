"""A node that diverges, as a vector file that `run --vectors` reads."""

import re
from collections.abc import Mapping
from pathlib import Path

from onnx import NodeProto, TypeProto, ValueInfoProto, defs, helper

from onnx_conformance.corpus.features import DEFAULT_DOMAIN, Features, OperatorUse
from onnx_conformance.corpus.files import render_vector_file
from onnx_conformance.corpus.uses import notation, operator_use
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.diagnose.excerpts import nested
from onnx_conformance.diagnose.findings import Exhibit, NodeFinding
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.judge.tolerances import store_expected
from onnx_conformance.reference.graph import imports
from onnx_conformance.values.stored import encode_bytes, store_value
from onnx_conformance.values.types import BY_ONNX_NAME


def save_case(folder: Path, node: NodeFinding, exhibit: Exhibit) -> Path:
    """Write the case, with the worst-case bounds as its tolerance, and return its file."""
    vector = _vector(node, exhibit)
    path = folder / f"{vector.triple}.json"
    content = render_vector_file(vector.triple, [vector])
    if path.exists() and path.read_bytes() != content:
        raise InputError(f"{path} holds another case already; save this one to another folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return path


def _vector(node: NodeFinding, exhibit: Exhibit) -> Vector:
    model, graph = exhibit.model, exhibit.model.graph
    (proto,), opsets = graph.node, imports(model.opset_import)
    types: dict[str, TypeProto] = {value.name: value.type for value in (*graph.input, *graph.output)}
    types |= {t.name: helper.make_tensor_type_proto(t.data_type, None) for t in graph.initializer}
    nodes = nested([proto, *(inner for function in model.functions for inner in function.node)])
    uses: dict[str, OperatorUse] = {}
    for inner in nodes:
        if schema := _schema(inner, opsets):
            bare = OperatorUse(inner.domain or DEFAULT_DOMAIN, inner.op_type, schema.since_version)
            uses.setdefault(bare.triple, operator_use(inner, schema, types) if inner is proto else bare)
    standard = _schema(proto, opsets) is not None
    # A function or a vendor's operator is filed as a graph, and no claim of its domain is needed to run it.
    triple = next(iter(uses)) if standard else f"conformance.graph/saved/{opsets.get(DEFAULT_DOMAIN, 1)}"
    words = re.findall(r"\w+", " ".join(notation(type_) or "" for type_ in types.values()))
    features = Features(
        model.ir_version,
        {name: (opset, opset) for name, opset in opsets.items() if name.startswith(DEFAULT_DOMAIN)},
        tuple(uses.values()),
        tuple(sorted({BY_ONNX_NAME[word].name for word in words if word in BY_ONNX_NAME})),
    )
    data_set = {
        "inputs": [store_value(exhibit.feeds[value.name], _kind(value)) for value in graph.input],
        "outputs": [store_expected(e, _kind(v)) for e, v in zip(exhibit.expected, graph.output, strict=True)],
    }
    return Vector(
        f"{triple}/node_{node.index}",
        "evaluation",
        f"The node {one_line(node.node, 100)} of a real model, on the inputs that it had there.",
        {"model": encode_bytes(model.SerializeToString()), "data_sets": [data_set]},
        features,
        requirements=(triple if standard else "evaluate.graph",),
    )


def _schema(node: NodeProto, opsets: Mapping[str, int]) -> defs.OpSchema | None:
    domain = "" if node.domain == DEFAULT_DOMAIN else node.domain
    opset = opsets.get(domain or DEFAULT_DOMAIN, 0)
    return defs.get_schema(node.op_type, opset, domain) if defs.has(node.op_type, opset, domain) else None


def _kind(declared: ValueInfoProto) -> str | None:
    return "optional" if declared.type.HasField("optional_type") else None
