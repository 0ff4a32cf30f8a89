"""The conformance statement of Part 1, Annex A, as Markdown."""

from collections import Counter
from collections.abc import Iterable, Sequence

from onnx_conformance.claims.claim import EVALUATING, PRODUCER, Claim
from onnx_conformance.formats.escaping import markdown_text, plural
from onnx_conformance.reports.facts import (
    by_operator,
    describe_package,
    describe_settings,
    describe_totals,
)
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import count_outcomes
from onnx_conformance.reports.verdict import Conformance

BLANK = "**[To be completed by the vendor: {}]**"
_NOT_SHOWN = "No non-conforming model was sent, so the report says nothing of Part 1, 15.3 and 15.5."


def render_statement(report: Report, claim: Claim) -> str:
    """Its eleven items, with a marked blank wherever only the vendor knows the answer."""
    run, settings = report.run, report.run.settings
    name = markdown_text(str(report.implementation))
    alone = ", which rejects non-conforming models without naming the rule" if claim.rejection_only else ""
    untested = f"\n\n{_NOT_SHOWN}" if claim.conformance_class == EVALUATING else ""

    def stated(key: str, wanted: str) -> str:
        return markdown_text(settings[key]) if key in settings else BLANK.format(wanted)

    items = {
        "Implementation": _list(
            {
                "Name": markdown_text(report.implementation.name),
                "Version": markdown_text(report.implementation.version) or BLANK.format("the version"),
                "Settings": markdown_text(
                    describe_settings({**report.implementation.settings, **run.options})
                ),
                "Harness ran on": markdown_text(run.platform),
                "Build and target": markdown_text(describe_settings(settings))
                or BLANK.format("toolchain, flags and target"),
            }
        ),
        "Conformance classes": f"{claim.conformance_class}{alone}{untested}",
        "Profiles": claim.profile,
        "IR versions": f"Up to {claim.ir_version}",
        "Operator set versions": _table(
            ["Domain", "Versions"],
            [(domain, f"up to {last}") for domain, last in sorted(claim.opsets.items())],
        ),
        "Unsupported operators": _exclusions(claim),
        "Accuracy for each element type": _accuracy(report, claim),
        "Results of Part 3": _list(
            {
                "Verdict": report.verdict_in_words,
                "Results": describe_totals(report.totals),
                "Informative vectors, not counted": f"{len(report.observations):,}",
                "Package": markdown_text(describe_package(report)),
                "Date": run.date,
                "Command": markdown_text(run.command),
            }
        ),
        "Known divergences": _divergences(report, claim),
        "Resource limits": stated("limits", "limits on model size, rank, nesting and memory"),
        "External data": stated("external-data", "whether it is supported, and how paths are resolved"),
    }
    warning = (
        f"> **This statement supports no claim of conformance.** Verdict: {report.verdict_in_words}.\n\n"
        if report.verdict in (Conformance.NONE, Conformance.DOES_NOT_CONFORM)
        else ""
    )
    sections = (f"## {number}. {title}\n\n{text}\n" for number, (title, text) in enumerate(items.items(), 1))
    return (
        f"# Conformance statement for {name}\n\n{warning}"
        "In the form of ONNX 1 Part 1, Annex A. ONNX 1 is an unofficial working draft.\n\n"
        + "\n".join(sections)
    )


def _exclusions(claim: Claim) -> str:
    if not claim.exclusions:
        return "None."
    rows = [(str(exclusion), exclusion.reason) for exclusion in claim.exclusions]
    note = "An exclusion that names no version holds for every claimed operator set."
    return f"{_table(['Not supported', 'Reason'], rows)}\n\n{note}"


def _accuracy(report: Report, claim: Claim) -> str:
    if claim.conformance_class != EVALUATING:
        return "Not applicable to this class."
    if not report.accuracy:
        return BLANK.format("the accuracy reached, of which the report records none")
    rows = [(name, f"{found.ulps:g}", found.vector) for name, found in report.accuracy.items()]
    return (
        f"{_table(['Element type', 'Largest error in ULPs', 'Vector'], rows)}\n\n"
        "These are the largest errors among the vectors that passed. The unit is the ULP of the expected "
        "value, or of 1 if that is greater. Vectors that did not pass are under item 9."
    )


def _divergences(report: Report, claim: Claim) -> str:
    further = BLANK.format("any divergence that the vectors do not show")
    if not report.failures:
        return f"The run found none.\n\n{further}"
    rows = []
    for operator, results in by_operator(report.failures).items():
        counts = +Counter(count_outcomes(results))
        rows.append((operator, describe_totals(counts), f"{results[0].id}: {results[0].explanation[:200]}"))
    noun = "model" if claim.conformance_class == PRODUCER else "vector"
    table = _table(["Subject", "Outcomes", "Example"], rows)
    return f"{plural(len(report.failures), noun)} did not pass.\n\n{table}\n\n{further}"


def _list(entries: dict[str, str]) -> str:
    return "\n".join(f"- {label}: {text}" for label, text in entries.items() if text)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *([markdown_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
