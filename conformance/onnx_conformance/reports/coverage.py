"""What a report says about each node of a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from onnx import ModelProto

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.claims.selection import ExclusionIndex
from onnx_conformance.corpus.manifest import Manifest
from onnx_conformance.corpus.vector import Vector, VectorsById
from onnx_conformance.formats.escaping import plural
from onnx_conformance.model.catalogue import OperatorVersion, version_of
from onnx_conformance.model.derivation import inferred, node_features, operator_use
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.features import Features, OperatorUse
from onnx_conformance.model.walking import imports, nested, typed_nodes
from onnx_conformance.reports.likeness import (
    Aspects,
    Likeness,
    aspects_of,
    cannot_touch,
    constant_names,
    likeness,
)
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, Result

STATUSES = ("failed", "excluded", "untested", "passed")


@dataclass(frozen=True)
class NodeCoverage:
    """`use` gives the operator's version and types in words.

    `failures` are the ids of the vectors whose fault could touch the node. `elsewhere` are those that fail
    with the same types and modes, each with what sets it apart from the node.
    """

    node: str
    op_type: str
    use: str
    status: str
    reason: str
    failures: tuple[str, ...] = ()
    elsewhere: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Evidence:
    """A vector's use of the operator that it is for. `vector` is None if it is no longer installed."""

    use: OperatorUse
    features: Features
    result: Result
    vector: Vector | None

    @property
    def runs_again(self) -> bool:
        return self.vector is not None and len(self.vector.content.get("data_sets", ())) > 1

    @cached_property
    def aspects(self) -> Aspects:
        if self.vector:
            model = inferred(self.vector.model)
            opsets, constants = imports(model.opset_import), constant_names(model.graph)
            for node, types in typed_nodes(model.graph):
                version = version_of(node, opsets)
                if version and operator_use(node, version, types) == self.use:
                    return aspects_of(node, version, types, constants)
        return {}


def model_coverage(
    model: ModelProto, report: Report, claim: Claim, manifest: Manifest, find_vectors: VectorsById
) -> list[NodeCoverage]:
    """One record for each node, in subgraphs and local functions too.

    A node is judged by the vectors of its operator's version that bind the same types.
    """
    graph, opsets = inferred(model).graph, imports(model.opset_import)
    versions = [version for node in nested(graph.node) if (version := version_of(node, opsets))]
    evidence = _evidence({version.triple for version in versions}, report, manifest, find_vectors)
    operators, constants = {version.operator for version in versions}, constant_names(graph)
    exclusions = ExclusionIndex(claim.exclusions)
    judged: dict[str, NodeCoverage] = {}  # a large model has few kinds of node
    covered = []
    for position, (node, types) in enumerate(typed_nodes(graph)):
        domain = domain_name(node.domain)
        record = NodeCoverage(
            node.name or f"#{position}", node.op_type, f"{domain} {node.op_type}", "untested", ""
        )
        version = version_of(node, opsets)
        if version is None:
            covered.append(replace(record, reason="it is no standard operator of the imported operator sets"))
            continue
        features = node_features(model, node, version, types)
        (use,) = features.operators
        bindings = ", ".join(f"{variable} = {' and '.join(bound)}" for variable, bound in use.types.items())
        record = replace(record, use=f"{use.operator}-{use.version}" + (f" ({bindings})" if bindings else ""))
        if reason := _beyond(claim, domain, features):
            covered.append(replace(record, reason=reason))
        elif exclusion := exclusions.covering(features):
            covered.append(replace(record, status="excluded", reason=f"the claim excludes {exclusion}"))
        elif version.constraints and not use.types:
            covered.append(replace(record, reason="its types are neither declared nor can be inferred"))
        else:
            aspects = aspects_of(node, version, types, constants)
            if (key := repr((features, aspects))) not in judged:
                alike = [found for found in evidence.get(use.triple, ()) if _alike(use, found.use, version)]
                judged[key] = _judged(record, features, aspects, operators, alike)
            covered.append(replace(judged[key], node=record.node))
    return covered


def _evidence(
    triples: set[str], report: Report, manifest: Manifest, find_vectors: VectorsById
) -> dict[str, list[_Evidence]]:
    results = {result.id: result for result in report.results if result.id.rpartition("/")[0] in triples}
    vectors = {vector.id: vector for vector in find_vectors(results.keys())}
    evidence: dict[str, list[_Evidence]] = {}
    for entry in manifest.entries:
        for use in entry.features.operators if entry.id in results else ():
            if entry.id.startswith(f"{use.triple}/"):
                found = _Evidence(use, entry.features, results[entry.id], vectors.get(entry.id))
                evidence.setdefault(use.triple, []).append(found)
    return evidence


def _beyond(claim: Claim, domain: str, features: Features) -> str:
    imported, claimed = features.opsets[domain][0], claim.opsets.get(domain)
    if claimed is None:
        return f"the claim names no operator set of {domain}"
    if imported > claimed:
        return f"the model imports {domain} {imported}, and the claim ends at {claimed}"
    if features.ir_version > claim.ir_version:
        return f"the model has IR version {features.ir_version}, and the claim ends at {claim.ir_version}"
    if not PROFILES[claim.conformance_class][claim.profile].admits(features):
        return f"it is outside the profile {claim.profile}"
    return ""


def _judged(
    record: NodeCoverage,
    features: Features,
    aspects: Aspects,
    operators: set[str],
    alike: Sequence[_Evidence],
) -> NodeCoverage:
    def against_node(found: _Evidence) -> Likeness:
        others = {use.operator for use in found.features.operators} - operators
        return likeness(aspects, found.aspects, set(found.features.traits) - set(features.traits), others)

    sent = [found for found in alike if found.result.outcome is not Outcome.UNSUPPORTED]
    failed = [found for found in sent if found.result.failed and not found.result.passes_alone]
    passed = [found for found in sent if not found.result.failed or found.result.passes_alone]
    passing = list(map(against_node, passed))
    failed.sort(key=lambda found: (len(against_node(found).differences), found.result.id))
    steady = any(found.runs_again and not like.fed for found, like in zip(passed, passing, strict=True))

    def what_sets_apart(found: _Evidence) -> str:
        like, deviation = against_node(found), found.result.deviation
        if steady and like.fed and deviation and deviation.data_set:
            return f"{' and '.join(like.fed)} fed anew in a later run"
        return cannot_touch(aspects, like, passing) if passing else ""

    apart = {found.result.id: what_sets_apart(found) for found in failed}
    record = replace(record, elsewhere={vector_id: words for vector_id, words in apart.items() if words})
    if failures := tuple(vector_id for vector_id, words in apart.items() if not words):
        count = f"{len(failures):,} of {plural(len(alike), 'vector')}"
        reason = f"{count} did not pass and could touch it, such as {failures[0]}"
        return replace(record, status="failed", reason=reason, failures=failures)
    if not passed:
        if alike:
            return replace(record, status="excluded", reason="the claim excludes every vector like it")
        return replace(record, reason="the report has no vector with these types and modes")
    parts = [f"{plural(len(passed), 'vector')} passed"]
    if untried := [
        f"{name} {value}" for name, value in aspects.items() if all(name in p.differences for p in passing)
    ]:
        parts.append(f"none of them has {', '.join(untried)}")
    if record.elsewhere:
        needs = Counter(record.elsewhere.values()).most_common(3)
        parts.append(
            f"{len(record.elsewhere):,} failed with what it lacks ({', '.join(w for w, _ in needs)})"
        )
    if len(sent) < len(alike):  # an exclusion that turns on values may yet concern this node
        parts.append(f"the claim excludes {len(alike) - len(sent):,} more with these types")
    return replace(record, status="passed", reason="; ".join(parts))


def _alike(use: OperatorUse, tested: OperatorUse, version: OperatorVersion) -> bool:
    """The same types, and the same value of each attribute that names a mode."""
    for variable, bound in use.types.items():
        if set(bound).isdisjoint(tested.types.get(variable, bound)):
            return False
    for name, attribute in version.attributes.items():
        default = attribute.default and attribute.default.s.decode()
        if default and use.attributes.get(name, default) != tested.attributes.get(name, default):
            return False
    return True
