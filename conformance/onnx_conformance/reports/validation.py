"""Whether a report is consistent: with its schema, with its edition's manifest, and with itself."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from onnx_conformance.claims.claim import PRODUCER, Claim
from onnx_conformance.claims.files import meaning_problems
from onnx_conformance.claims.reach import untried
from onnx_conformance.claims.selection import ExclusionIndex, selects
from onnx_conformance.corpus.edition import installed_vectors
from onnx_conformance.corpus.manifest import DRAFT, Entry, Manifest
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.escaping import quoted
from onnx_conformance.formats.problems import Problem, json_path
from onnx_conformance.formats.records import Stored, part
from onnx_conformance.formats.schemas import schema_problems
from onnx_conformance.reports.contradictions import FindVectors, contradictions
from onnx_conformance.reports.report import Report, load_report
from onnx_conformance.reports.results import Outcome, Result, least_format_version
from onnx_conformance.reports.verdict import Conformance, excluded_share

FindManifest = Callable[[str], Manifest | None]


def report_problems(
    document: JsonObject, find_manifest: FindManifest, find_vectors: FindVectors = installed_vectors
) -> list[Problem]:
    """Every problem of a report. `find_manifest` gives the manifest that has a digest, if one is known."""
    problems = [_with_own_requirement(problem) for problem in schema_problems(document, "report")]
    if any(problem.requirement == "report.schema" for problem in problems):
        return problems
    report = load_report(document)
    problems += _run_problems(report)
    problems += _repeats(report)
    problems += _version_problems(report, document)
    claim_problems = list(meaning_problems(report.claim, "claim")) if report.claim else []
    problems += claim_problems
    if report.claim and report.claim.conformance_class == PRODUCER:
        problems += _producer_problems(report)
    if report.package.edition:
        manifest = find_manifest(report.package.digest)
        problems += _edition_problems(report, manifest)
        if manifest and report.claim and not claim_problems:
            entries = {entry.id: entry for entry in manifest.entries}
            if report.claim.conformance_class != PRODUCER:
                problems += _selection_problems(report, report.claim, manifest.edition, entries)
            problems += contradictions(report, report.claim, entries, find_vectors)
            due = untried(report.claim, manifest.entries) if report.lists_untried else ()
            problems += _untried_problems(report, due)
    problems += _summary_problems(report, document)
    return problems


def _with_own_requirement(problem: Problem) -> Problem:
    """A missing deviation breaks the schema, but has a requirement of its own and hides nothing else."""
    if problem.message == 'lacks the member "deviation"':
        return replace(problem, requirement="report.deviation", message="is a fail without a deviation")
    return problem


def _run_problems(report: Report) -> Iterator[Problem]:
    run = report.run
    try:
        datetime.fromisoformat(run.date)
    except ValueError:
        yield Problem("$.run.date", "report.schema", "is no date of the calendar", quoted(run.date))
    if run.shard and run.shard.index > run.shard.count:
        yield Problem("$.run.shard", "report.schema", "has an index greater than its count", str(run.shard))
    for member, position, result in report.placed:
        if result.deviation and result.outcome is not Outcome.FAIL:
            yield Problem(
                json_path(member, position), "report.deviation", "has a deviation but is no fail", result.id
            )
        if result.refused and result.outcome in (Outcome.PASS, Outcome.FAIL):
            message = "is marked as refused, though it was answered"
            yield Problem(json_path(member, position), "report.refusal", message, result.id)
        if result.passes_alone and (result.outcome is not Outcome.ERROR or result.refused):
            message = "has `after`, though it met no breakdown"
            yield Problem(json_path(member, position), "report.after", message, result.id)


def _version_problems(report: Report, document: Stored) -> Iterator[Problem]:
    for name in ("beyond_limits", "excluded_share", "untried"):
        if name in document and document["format_version"] != 3:
            yield Problem(json_path(name), "report.version", "needs format_version 3")
    if document["format_version"] != 1:
        return
    if report.run.python:
        yield Problem("$.run.python", "report.version", "needs format_version 2", quoted(report.run.python))
    for member, position, result in report.placed:
        if least_format_version(result) != 1:
            yield Problem(json_path(member, position), "report.version", "needs format_version 2", result.id)


def _repeats(report: Report) -> Iterator[Problem]:
    seen: set[str] = set()
    for member, position, result in report.placed:
        if result.id in seen:
            yield Problem(json_path(member, position), "report.repeated", "repeats an earlier id", result.id)
        seen.add(result.id)


def _edition_problems(report: Report, manifest: Manifest | None) -> Iterator[Problem]:
    stated = report.package.edition
    if manifest is None:
        cure = (
            f"a draft is known only to the package that ran it (version {report.package.version})"
            if stated == DRAFT
            else f"either edition {stated} is newer than this package, or the digest is wrong"
        )
        yield Problem("$.package.digest", "report.edition", "is the digest of no known edition", cure)
    elif stated not in (
        manifest.edition,
        *manifest.names,
        DRAFT,
    ):  # a draft may since have been published as it was
        detail = f"found {quoted(stated)}, but the digest is that of {quoted(manifest.edition)}"
        yield Problem("$.package.edition", "report.edition", "does not go with the digest", detail)


def _selection_problems(
    report: Report, claim: Claim, edition: str, entries: Mapping[str, Entry]
) -> Iterator[Problem]:
    run = report.run
    # A stranger's pattern is not run: dialects differ, and some patterns never finish.
    narrowed = replace(run.filter, pattern="")
    due = {
        entry.id
        for entry in entries.values()
        if selects(claim, entry) and narrowed.keeps(entry) and (not run.shard or run.shard.keeps(entry))
    }
    exclusions = ExclusionIndex(claim.exclusions)
    for member, position, result in report.placed:
        breach: tuple[str, str] | None
        if result.id not in entries:
            breach = "report.unknown", f"is no vector of edition {edition}"
        elif result.id not in due:
            breach = "report.unknown", "is not selected by the claim and the run"
        else:
            breach = _entry_breach(member, result, entries[result.id], exclusions)
        if breach:
            yield Problem(json_path(member, position), *breach, result.id)
    if not run.interrupted and not run.filter.pattern:
        for vector_id in sorted(due - {result.id for _, _, result in report.placed}):
            member = "observations" if entries[vector_id].informative else "results"
            yield Problem(json_path(member), "report.missing", "lacks a selected vector", vector_id)


def _entry_breach(
    member: str, result: Result, entry: Entry, exclusions: ExclusionIndex
) -> tuple[str, str] | None:
    """The requirement that a selected vector's result breaks and a message, or None."""
    if entry.informative != (member == "observations"):
        message = "is informative and belongs in observations" if entry.informative else "is not informative"
        return "report.informative", message
    excluded = exclusions.covering(entry.features) is not None
    if result.outcome is Outcome.UNSUPPORTED and not excluded:
        return "report.undeclared", "is unsupported, but no exclusion of the claim covers it"
    if result.outcome is not Outcome.UNSUPPORTED and excluded:
        return "report.declared", f"is excluded by the claim, so it must be unsupported, not {result.outcome}"
    return None


def _untried_problems(report: Report, due: Sequence[str]) -> Iterator[Problem]:
    wanted, listed = Counter(due), Counter(report.untried)
    for triple in wanted - listed:
        yield Problem("$.untried", "report.untried", "lacks a triple that the claim leaves untried", triple)
    for triple in listed - wanted:
        message = "repeats a triple, or has one that the claim does not leave untried"
        yield Problem("$.untried", "report.untried", message, quoted(triple))


def _producer_problems(report: Report) -> Iterator[Problem]:
    for member, position, result in report.placed:
        algorithm, _, digest = result.id.partition(":")
        if algorithm != "sha256" or len(digest) != 64 or digest.strip("0123456789abcdef"):
            message = "does not name a model as sha256: and 64 hexadecimal digits"
        elif member == "observations" or result.outcome is Outcome.UNSUPPORTED:
            message = "sets aside a model, but a producer answers for all that it emits"
        else:
            continue
        yield Problem(json_path(member, position), "report.producer", message, result.id)


def _summary_problems(report: Report, document: Stored) -> Iterator[Problem]:
    for outcome, count in report.totals.items():
        if (stated := part(document, "totals")[outcome]) != count:
            detail = f"found {stated:,}, counted {count:,}"
            yield Problem(json_path("totals", outcome), "report.totals", "differs from the results", detail)
    if document["verdict"] != report.verdict:
        detail = f"found {document['verdict']}, but it is {report.verdict_in_words}"
        requirement = next(iter(report.decision.reasons.values()), "report.verdict")
        yield Problem("$.verdict", requirement, "does not follow from the results", detail)
    if ("beyond_limits" in document) != bool(report.beyond_limits):
        detail = "; ".join(report.beyond_limits)
        yield Problem("$.beyond_limits", "report.beyond", "does not go with the claim", detail)
    share = excluded_share(report.totals)
    owed = (
        document["format_version"] == 3
        and report.totals["unsupported"]
        and report.verdict is not Conformance.NONE
    )
    if (stated := document.get("excluded_share", None if owed else share)) != share:
        detail = f"found {'none' if stated is None else quoted(stated)}, counted {share}"
        yield Problem("$.excluded_share", "report.share", "differs from the results", detail)
    passed = {result.id for result in report.results if result.outcome is Outcome.PASS}
    for name, accuracy in report.accuracy.items():
        if accuracy.vector not in passed:
            message = "cites a vector that did not pass"
            yield Problem(json_path("accuracy", name), "report.accuracy", message, accuracy.vector)
