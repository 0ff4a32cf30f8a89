"""What a report says about each node of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from onnx import ModelProto

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.claims.selection import ExclusionIndex
from onnx_conformance.corpus.manifest import Manifest
from onnx_conformance.formats.escaping import plural
from onnx_conformance.model.catalogue import OperatorVersion, version_of
from onnx_conformance.model.derivation import inferred, node_features
from onnx_conformance.model.domains import domain_name
from onnx_conformance.model.features import Features, OperatorUse
from onnx_conformance.model.walking import imports, typed_nodes
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, Result

STATUSES = ("failed", "excluded", "untested", "passed")

_Evidence = Sequence[tuple[OperatorUse, Result]]


@dataclass(frozen=True)
class NodeCoverage:
    """`use` gives the operator's version and types in words; `failures` are ids of vectors."""

    node: str
    op_type: str
    use: str
    status: str
    reason: str
    failures: tuple[str, ...] = ()


def model_coverage(model: ModelProto, report: Report, claim: Claim, manifest: Manifest) -> list[NodeCoverage]:
    """One record for each node, in subgraphs and local functions too.

    A node is judged by the vectors of its operator's version that bind the same types.
    """
    results = {result.id: result for result in report.results}
    evidence: dict[str, list[tuple[OperatorUse, Result]]] = {}
    for entry in manifest.entries:
        for use in entry.features.operators:
            if entry.id in results and entry.id.startswith(f"{use.triple}/"):
                evidence.setdefault(use.triple, []).append((use, results[entry.id]))
    opsets = imports(model.opset_import)
    exclusions = ExclusionIndex(claim.exclusions)
    covered = []
    for position, (node, types) in enumerate(typed_nodes(inferred(model).graph)):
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
        else:
            covered.append(_judged(record, use, version, evidence.get(use.triple, ())))
    return covered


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
    record: NodeCoverage, use: OperatorUse, version: OperatorVersion, evidence: _Evidence
) -> NodeCoverage:
    if version.constraints and not use.types:
        return replace(record, reason="its types are neither declared nor can be inferred")
    alike = [(tested, result) for tested, result in evidence if _alike(use, tested, version)]
    passed = [tested for tested, result in alike if result.outcome is Outcome.PASS]
    if failures := tuple(dict.fromkeys(result.id for _, result in alike if result.failed)):
        reason = f"{len(failures):,} of {plural(len(alike), 'vector')} did not pass, such as {failures[0]}"
        return replace(record, status="failed", reason=reason, failures=failures)
    if not passed:
        if alike:
            return replace(record, status="excluded", reason="the claim excludes every vector like it")
        return replace(record, reason="the report has no vector with these types and modes")
    untried = list(_untried(use, passed))
    caveat = f"; none of them has {', '.join(untried)}" if untried else ""
    if len(passed) < len(alike):  # an exclusion that turns on values may yet concern this node
        caveat += f"; the claim excludes {len(alike) - len(passed):,} more with these types"
    return replace(record, status="passed", reason=f"{plural(len(passed), 'vector')} passed{caveat}")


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


def _untried(use: OperatorUse, passed: Sequence[OperatorUse]) -> Iterator[str]:
    for name in use.attributes:
        if not any(name in tested.attributes for tested in passed):
            yield f"the attribute {name}"
    for name in use.operands:
        if not any(name in tested.operands for tested in passed):
            yield f"the operand {name}"
