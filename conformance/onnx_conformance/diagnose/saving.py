"""A node that diverges, as a vector file that `run --vectors` reads."""

from dataclasses import replace
from pathlib import Path

from onnx_conformance.corpus.content import evaluation_content
from onnx_conformance.corpus.files import render_vector_file
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.diagnose.findings import NodeCase, NodeFinding
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.model.catalogue import version_of
from onnx_conformance.model.derivation import model_features
from onnx_conformance.model.domains import DEFAULT_DOMAIN, is_standard
from onnx_conformance.model.walking import imports


def save_case(folder: Path, node: NodeFinding, case: NodeCase) -> Path:
    """Write the case, with the worst-case bounds as its tolerance, and return its file."""
    vector = _vector(node, case)
    path = folder / f"{vector.triple}.json"
    content = render_vector_file(vector.triple, [vector])
    if path.exists() and path.read_bytes() != content:
        raise InputError(f"{path} holds another case already; save this one to another folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return path


def _vector(node: NodeFinding, case: NodeCase) -> Vector:
    model, graph = case.model, case.model.graph
    (proto,), opsets = graph.node, imports(model.opset_import)
    standard = version_of(proto, opsets)
    # A function or a vendor's operator is filed as a graph, and no claim of its domain is needed to run it.
    triple = standard.triple if standard else f"conformance.graph/saved/{opsets.get(DEFAULT_DOMAIN, 1)}"
    # The case runs as it was saved, and is never raised to another operator set.
    spans = {domain: (opset, opset) for domain, opset in opsets.items() if is_standard(domain)}
    features = replace(model_features(model), ir_version=model.ir_version, opsets=spans)
    return Vector(
        f"{triple}/node_{node.index}",
        "evaluation",
        f"The node {one_line(node.node, 100)} of a real model, on the inputs that it had there.",
        evaluation_content(model, [case.feeds], [case.expected]),
        features,
        requirements=(triple if standard else "evaluate.graph",),
    )
