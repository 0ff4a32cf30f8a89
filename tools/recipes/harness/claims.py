"""Checking claims."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import Json, checked, claim, header

_ML = {"ai.onnx.ml": 3}
_VALIDATING = "validating-consumer"

# name: purpose, requirements, claim
_ACCEPTED: dict[str, tuple[str, str, Json]] = {
    "evaluating": (
        "An exclusion without a domain is of ai.onnx.",
        "claim.schema claim.profile claim.exclusion-domain",
        claim("static", exclusions=[{"operator": "Resize", "attributes": {"mode": ["cubic"]}}]),
    ),
    "ml_alone": (
        "The profile ml needs no ai.onnx, and an exclusion can have no domain at all.",
        "claim.opsets claim.exclusion-domain",
        claim("ml", opsets=_ML, exclusions=[{"element_type": "float64"}]),
    ),
    "rejection_alone": (
        "A validating consumer need not name diagnostics.",
        "claim.rejection-only claim.profile",
        claim("strict", _VALIDATING, rejection_only=True),
    ),
    "common": (
        "The profile common begins at operator set 13, and an empty list holds no exclusion.",
        "claim.least-opset claim.no-exclusions",
        claim("common", opsets={"ai.onnx": 13}, exclusions=[]),
    ),
    "rejection_only_false": (
        "False is as good as absent.",
        "claim.rejection-only",
        claim(rejection_only=False),
    ),
}
_REFUSED: dict[str, tuple[str, str, Json]] = {
    "misspelt_member": (
        "A misspelt member is not skipped.",
        "claim.schema",
        claim(exclusion=[{"operator": "If"}]),
    ),
    "version_as_text": ("A version is a number.", "claim.schema", claim(opsets={"ai.onnx": "21"})),
    "empty_exclusion": ("It would cover everything.", "claim.schema", claim(exclusions=[{"reason": "All."}])),
    "profile_of_validators": ("An evaluator has no profile base.", "claim.profile", claim("base")),
    "profile_of_evaluators": ("A producer has no profile core.", "claim.profile", claim("core", "producer")),
    "ml_without_domain": ("The profile ml would select nothing.", "claim.opsets", claim("ml")),
    "full_without_domain": ("The profile full includes ai.onnx.", "claim.opsets", claim(opsets=_ML)),
    "common_too_early": (
        "It has no operator set 12.",
        "claim.least-opset",
        claim("common", opsets={"ai.onnx": 12}),
    ),
    "common_with_exclusion": (
        "It is owed whole.",
        "claim.no-exclusions",
        claim("common", exclusions=[{"operator": "Conv"}]),
    ),
    "common_with_exclusions": (
        "It allows no exclusion of a type or a trait, either.",
        "claim.no-exclusions",
        claim("common", exclusions=[{"element_type": "float16"}, {"trait": "empty"}]),
    ),
    "producer_rejects": (
        "A producer judges no model.",
        "claim.rejection-only",
        claim("strict", "producer", rejection_only=True),
    ),
    "domain_unclaimed": (
        "A domain that is not claimed cannot be excluded as a whole.",
        "claim.exclusion-domain",
        claim(exclusions=[{"domain": "ai.onnx.ml"}]),
    ),
    "evaluator_rejects": (
        "An evaluator gives no verdicts.",
        "claim.rejection-only",
        claim(rejection_only=True),
    ),
    "exclusion_elsewhere": (
        "The domain of the exclusion is not claimed.",
        "claim.exclusion-domain",
        claim(exclusions=[{"domain": "ai.onnx.ml", "operator": "Scaler"}]),
    ),
    "exclusion_without_domain": (
        "An operator without a domain is of ai.onnx, even in the profile ml.",
        "claim.exclusion-domain",
        claim("ml", opsets=_ML, exclusions=[{"operator": "Scaler"}]),
    ),
}


def vectors() -> Iterator[Vector]:
    for table in (_ACCEPTED, _REFUSED):
        for name, (purpose, cites, members) in table.items():
            given = {"as": "claim", "document": {**header("claim"), **members}}
            yield checked(f"claim/{name}", purpose, cites, given, accepted=table is _ACCEPTED)
