"""What every rendering of a report says about the run as a whole."""

from collections.abc import Iterable, Mapping

from onnx_conformance.claims.claim import Claim
from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Result


def describe_totals(totals: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in totals.items())


def describe_settings(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(settings.items()))


def describe_claim(claim: Claim) -> str:
    opsets = ", ".join(f"{domain} {version}" for domain, version in sorted(claim.opsets.items()))
    alone = " (rejection alone)" if claim.rejection_only else ""
    return f"{claim.conformance_class}{alone}, profile {claim.profile}, IR {claim.ir_version}, {opsets}"


def describe_after(result: Result) -> str:
    """Empty unless the vector passes alone."""
    if result.after is None:
        return ""
    before = ", ".join(["..."] * (len(result.after) > 3) + list(result.after[-3:]))
    return "It passes alone in a new worker" + (f"; here it came after {before}" if before else "")


def describe_package(report: Report) -> str:
    package = report.package
    vectors = f"edition {package.edition}" if package.edition else f"vectors from {report.run.vectors}"
    return f"onnx-conformance {package.version}, {vectors}, digest {package.digest}"


def facts_of(report: Report) -> dict[str, str]:
    """Labels and plain text, for whatever the report records."""
    run = report.run
    facts = {
        "Implementation": str(report.implementation),
        "Its settings": describe_settings(report.implementation.settings),
        "Options": describe_settings(run.options),
        "Set-up": describe_settings(run.settings),
        "Probed claim" if run.probed else "Claim": describe_claim(report.claim) if report.claim else "",
        "Package": describe_package(report),
        "Date": run.date,
        "Platform": run.platform,
        "Command": run.command,
    }
    return {label: text for label, text in facts.items() if text}


def by_operator(results: Iterable[Result]) -> dict[str, list[Result]]:
    """Results under the second part of their ids, in alphabetical order. A producer's are all `models`."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(operator_of(result.id) or "models", []).append(result)
    return dict(sorted(groups.items(), key=lambda group: group[0].casefold()))
