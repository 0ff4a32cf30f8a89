"""The failed vectors of several nodes whose arrangement a model has too, and which a fusion may share."""

from onnx import ModelProto

from onnx_conformance.corpus.manifest import Manifest
from onnx_conformance.corpus.vector import VectorsById
from onnx_conformance.model.derivation import inferred, model_features
from onnx_conformance.model.walking import nested
from onnx_conformance.reports.report import Report


def failed_graphs(
    model: ModelProto, report: Report, manifest: Manifest, find_vectors: VectorsById
) -> list[str]:
    """Their ids. The vectors of one operator are left to the nodes."""
    features = model_features(model)
    operators, types = {use.operator for use in features.operators}, set(features.element_types)
    failed = {result.id for result in report.failures if not result.passes_alone}
    candidates = {
        entry.id
        for entry in manifest.entries
        if entry.id in failed
        and not any(entry.id.startswith(f"{use.triple}/") for use in entry.features.operators)
        and operators.issuperset(use.operator for use in entry.features.operators)
        and types.issuperset(entry.features.element_types)
    }
    links = _links(model) if candidates else set()
    return sorted(vector.id for vector in find_vectors(candidates) if set() < _links(vector.model) <= links)


def _links(model: ModelProto) -> set[tuple[str, str]]:
    """The pairs of operators of which the second reads an output of the first."""
    nodes = [node for node in nested(inferred(model).graph.node) if node.op_type != "Constant"]
    writers = {name: node.op_type for node in nodes for name in node.output if name}
    return {(writers[name], node.op_type) for node in nodes for name in node.input if name in writers}
