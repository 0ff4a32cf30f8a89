"""Harnesses that check claims and reports wrongly."""

from onnx_conformance.claims import files
from onnx_conformance.reports import contradictions, validation, verdict
from tools.faults.harness.fault import dropping, misreading, slipping
from tools.harness.operations import Json

_claim, _report, _contradiction, _verdict = (
    slipping("check", module) for module in (files, validation, contradictions, verdict)
)


def _known_members_only(given: Json) -> None:
    if given["as"] == "claim":
        known = {"format", "format_version", "class", "profile", "ir_version", "opsets", "exclusions"}
        for member in given["document"].keys() - known - {"rejection_only"}:
            del given["document"][member]


FAULTS = (
    misreading("claim.schema", "unknown members ignored", "check", _known_members_only),
    _claim(
        "claim.profile",
        "a profile of any class will do",
        "PROFILES[claim.conformance_class]",
        "{name: profile for own in PROFILES.values() for name, profile in own.items()}",
    ),
    _claim("claim.opsets", "every profile needs ai.onnx", "profile.domain", "DEFAULT_DOMAIN"),
    _claim(
        "claim.rejection-only",
        "open to any consumer",
        "claim.conformance_class != VALIDATING",
        "claim.conformance_class == 'producer'",
    ),
    _claim(
        "claim.exclusion-domain",
        "only a whole domain is examined",
        "if exclusion.domain and",
        "if exclusion.domain and not exclusion.operator and",
    ),
    _report(
        "report.schema",
        "the form of a date is enough",
        "datetime.fromisoformat(run.date)",
        "datetime.fromisoformat(run.date[:4] + '-01-01')",
    ),
    _report("report.repeated", "only neighbours compared", "seen.add(result.id)", "seen = {result.id}"),
    _report(
        "report.deviation",
        "a deviation does no harm",
        "result.deviation and result.outcome is not Outcome.FAIL",
        "result.deviation and result.outcome is Outcome.UNSUPPORTED",
    ),
    _report(
        "report.refusal", "only a fail is an answer", "in (Outcome.PASS, Outcome.FAIL)", "is Outcome.FAIL"
    ),
    _report("report.after", "a refusal is a breakdown", "Outcome.ERROR or result.refused", "Outcome.ERROR"),
    _report("report.version", "only the run is examined", "least_format_version(result) != 1", "False"),
    _report(
        "report.edition",
        "any name goes with a known digest",
        "elif stated not in (",
        "elif stated not in (stated,",
    ),
    misreading("report.missing", "filter ignored", "check", dropping("filter")),
    _report(
        "report.missing",
        "observations not owed",
        "sorted(due -",
        "sorted({id_ for id_ in due if not entries[id_].informative} -",
    ),
    _report(
        "report.unknown", "any vector of the edition will do", "elif result.id not in due:", "elif False:"
    ),
    _report(
        "report.informative",
        "anything can be observed",
        'entry.informative != (member == "observations")',
        "entry.informative and member != 'observations'",
    ),
    _report(
        "report.undeclared",
        "any exclusion will do",
        "Outcome.UNSUPPORTED and not excluded",
        "Outcome.UNSUPPORTED and not exclusions._by_operator",
    ),
    _report(
        "report.declared",
        "an excluded vector may pass",
        "is not Outcome.UNSUPPORTED and excluded",
        "in (Outcome.FAIL, Outcome.ERROR) and excluded",
    ),
    _report(
        "report.producer",
        "a model can be unsupported",
        'member == "observations" or result.outcome is Outcome.UNSUPPORTED',
        "member == 'observations'",
    ),
    _report(
        "report.totals",
        "only the sum compared",
        "[outcome]) != count",
        "[outcome]) != count and sum(document['totals'].values()) != len(report.results)",
    ),
    _verdict(
        "report.verdict", "an error is no failure", 'totals["fail"] or totals["error"]', "totals['fail']"
    ),
    misreading("report.verdict", "a probe has a verdict", "check", dropping("probed")),
    misreading("report.verdict", "a shard has a verdict", "check", dropping("shard")),
    _report(
        "report.accuracy",
        "any result will do",
        "report.results if result.outcome is Outcome.PASS",
        "report.results",
    ),
    _contradiction(
        "report.message",
        "only an error can have one",
        "result.outcome is Outcome.PASS",
        "result.outcome is not Outcome.ERROR",
    ),
    _contradiction(
        "report.accuracy-type",
        "any floating-point type will do",
        "name not in cited.features.element_types",
        "not any(BY_NAME[own].is_float for own in cited.features.element_types)",
    ),
    _report(
        "report.consistent",
        "a report of failures is invalid",
        'if document["verdict"] != report.verdict',
        "if report.totals['error'] or document['verdict'] != report.verdict",
    ),
)
