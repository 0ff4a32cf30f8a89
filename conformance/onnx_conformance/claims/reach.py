"""Where a claim reaches further than the vectors that it selects (Clause 5)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from onnx_conformance.claims.claim import EVALUATING, VALIDATING, Claim
from onnx_conformance.claims.profiles import KIND_OF_CLASS, PROFILES
from onnx_conformance.claims.selection import select
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.limits import NEWEST_IR_VERSION, NEWEST_OPSETS

# What stands against a verdict: each reason in words, with the requirement that makes it one.
Reasons: TypeAlias = Mapping[str, str]

ACCEPTS = "accepts_"  # begins the name of a validation vector whose model breaks no rule
LOWEST = 3, 1  # the IR version and the version of ai.onnx of the lowest claim

# The validation rules that no model within the lowest claim can break, and the versions from which one can.
APPLIES_FROM = {
    "subgraph-input-initializer": (4, 1),
    "sparse-structure": (6, 1),
    "sparse-index": (6, 1),
    "extension-invalid": (7, 1),
    "optional-element": (8, 1),
    "function-duplicate": (8, 1),
    "function-recursive": (8, 1),
    "function-attribute-duplicate": (8, 1),
    "function-call": (8, 1),
    "function-opset-conflict": (8, 2),
    "tensor-padding": (10, 1),
    "op-deprecated": (3, 10),
}


def beyond_limits(claim: Claim) -> Reasons:
    """Each version of the claim that the edition does not have."""
    found = {}
    if claim.ir_version > NEWEST_IR_VERSION:
        found[f"IR version {claim.ir_version} is beyond the edition's {NEWEST_IR_VERSION}"] = (
            "report.ir-version"
        )
    for domain, version in sorted(claim.opsets.items()):
        if domain not in NEWEST_OPSETS:
            found[f"the edition has no domain {domain}"] = "report.opsets"
        elif version > NEWEST_OPSETS[domain]:
            found[f"{domain} {version} is beyond the edition's {NEWEST_OPSETS[domain]}"] = "report.opsets"
    return found


def untried(claim: Claim, edition: Iterable[Listed]) -> tuple[str, ...]:
    """The triples of the operator versions or rules that the claim owes and that no vector would try."""
    kind = KIND_OF_CLASS.get(claim.conformance_class)
    profile = PROFILES[claim.conformance_class][claim.profile]
    trials = [
        vector
        for vector in edition
        if vector.kind == kind
        and not vector.informative
        and profile.admits(vector.features)
        and _tries_what_is_owed(vector, claim)
    ]
    selection = select(claim, trials)
    # An evaluator can declare that it lacks an operator. A validator owes a rule whatever models it lacks.
    tried = selection.sent + (selection.excluded if claim.conformance_class == EVALUATING else ())
    return tuple(sorted(set(map(_triple, trials)) - set(map(_triple, tried))))


def describe_untried(triples: Sequence[str]) -> str:
    noun = "rule" if triples[0].startswith("conformance.model/") else "operator version"
    return f"the claim leaves {plural(len(triples), noun)} untried, such as {one_line(triples[0], 80)}"


def _triple(vector: Listed) -> str:
    return vector.id.rpartition("/")[0]


def _tries_what_is_owed(vector: Listed, claim: Claim) -> bool:
    domain, subject, version, name = vector.id.split("/")
    if claim.conformance_class == VALIDATING:
        ir_version, opset = APPLIES_FROM.get(subject, LOWEST)
        applies = ir_version <= claim.ir_version and opset <= claim.opsets[DEFAULT_DOMAIN]
        return applies and not name.startswith(ACCEPTS)
    return int(version) <= claim.opsets.get(domain, 0)
