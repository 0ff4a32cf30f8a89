"""What a probed run makes of its refusals: exclusions, and domains that are not claimed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.drafting import draft_exclusions
from onnx_conformance.claims.evidence import Refusal
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.claims.selection import ExclusionIndex, within
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.reports.report import Report, Run
from onnx_conformance.reports.results import Outcome, Result


def fitted(
    claim: Claim, run: Run, results: Sequence[Result], vectors: Mapping[str, Listed]
) -> tuple[Claim, list[Result]]:
    """The claim that these results bear out, and the results under it.

    A domain of which every vector was refused is left out, with its results. One with a wrong answer or a
    crash stays, so that the report shows them.
    """
    claim = replace(claim, exclusions=())
    results = [replace(result, outcome=Outcome.ERROR) if result.refused else result for result in results]
    if run.interrupted or not PROFILES[claim.conformance_class][claim.profile].exclusions_allowed:
        return claim, results
    if not run.shard and any(result.outcome is Outcome.PASS for result in results):
        tried = {domain for result in results for domain in vectors[result.id].features.opsets}
        answered = {domain for r in results if not r.refused for domain in vectors[r.id].features.opsets}
        claim = _without(claim, tried - answered)
        results = [result for result in results if within(claim, vectors[result.id].features)]
    refusals = [Refusal(r.id, vectors[r.id].features, r.message) for r in results if r.refused]
    others = [vectors[result.id].features for result in results if not result.refused]
    exclusions = draft_exclusions(refusals, others, by_operator=bool(run.filter or run.shard))
    index = ExclusionIndex(exclusions)
    return replace(claim, exclusions=exclusions), [
        replace(result, outcome=Outcome.UNSUPPORTED)
        if result.refused and index.covering(vectors[result.id].features)
        else result
        for result in results
    ]


def claim_to_adopt(report: Report, claim: Claim) -> Claim:
    """The claim of a probed report, less each domain of operators in which nothing passed."""
    passed = {result.id.partition("/")[0] for result in report.results if result.outcome is Outcome.PASS}
    # The ids of validation vectors do not tell which domains their models import.
    return _without(claim, claim.opsets.keys() - passed) if passed & claim.opsets.keys() else claim


def probed_opsets(report: Report) -> Mapping[str, int]:
    """The operator sets that a probed run found to work; none for a run on a given claim."""
    return claim_to_adopt(report, report.claim).opsets if report.claim and report.run.probed else {}


def _without(claim: Claim, domains: set[str]) -> Claim:
    domains = domains - {DEFAULT_DOMAIN, PROFILES[claim.conformance_class][claim.profile].domain}
    return replace(
        claim,
        opsets={domain: version for domain, version in claim.opsets.items() if domain not in domains},
        exclusions=tuple(exclusion for exclusion in claim.exclusions if exclusion.domain not in domains),
    )
