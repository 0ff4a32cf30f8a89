"""Known failures and their file. A baseline never changes a report."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.problems import Problem, json_path
from onnx_conformance.formats.records import Stored, load, non_empty, objects, store
from onnx_conformance.formats.schemas import header, read_document, schema_problems
from onnx_conformance.formats.writing import render_json, write_document
from onnx_conformance.reports.corruption import broken_operators
from onnx_conformance.reports.probed import probed_opsets
from onnx_conformance.reports.report import EDITION_1, Report
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.worsening import FailureSymptom, symptom_of, worsening, worst

# From an edition's digest and some ids to the revisions of those that it has; None if it is not known.
FindRevisions = Callable[[str, Collection[str]], Mapping[str, int] | None]


@dataclass(frozen=True)
class KnownFailure:
    """Without a `symptom`, any failure is the known one."""

    outcome: Outcome
    symptom: FailureSymptom | None = None
    revision: int = 1
    flaky: bool = False
    reason: str = ""


@dataclass(frozen=True)
class Baseline:
    """`edition` and `digest` are empty where the vectors were no edition's.

    `probed_opsets` are those that probing found to work. `stray_errors` admits errors of vectors that pass
    alone, and a damaged heap in the `broken_operators`.
    """

    failures: Mapping[str, KnownFailure]
    implementation: str = ""
    edition: str = ""
    digest: str = ""
    probed_opsets: Mapping[str, int] = field(default_factory=dict)
    stray_errors: bool = False
    broken_operators: tuple[str, ...] = ()


def update_baseline(old: Baseline, reports: Sequence[Report], find_revisions: FindRevisions) -> Baseline:
    """Record the worst failure of each vector in the reports; one that passes in another of them is flaky.

    Reasons and flaky entries are kept, and so are the entries of vectors that no report ran. So is its
    edition, unless the reports cover it: or else new vectors that none of them ran would be held against it.
    """
    renewed = not old.edition or _cover(reports, old)
    runs: dict[str, list[Result]] = {}
    revisions: dict[str, int] = {}
    for report in reports:
        for result in report.results:
            runs.setdefault(result.id, []).append(result)
        if report.package.edition:
            revisions |= find_revisions(report.package.digest, {r.id for r in report.setbacks}) or {}
        if report.package.edition and renewed:
            old = replace(old, edition=report.package.edition, digest=report.package.digest)
    failures = dict(old.failures)
    for vector_id, results in runs.items():
        entry, own = failures.get(vector_id), [result for result in results if not result.passes_alone]
        if symptoms := [symptom for result in own if (symptom := symptom_of(result))]:
            symptom = worst(symptoms)
            outcome = next(r.outcome for r in own if (s := symptom_of(r)) and s.kind is symptom.kind)
            flaky = any(result.outcome is Outcome.PASS or result.passes_alone for result in results)
            flaky = flaky or any(worsening(symptom, other) for other in symptoms)
            made = KnownFailure(outcome, symptom, revisions.get(vector_id, 1), flaky)
            failures[vector_id] = (
                replace(made, flaky=flaky or entry.flaky, reason=entry.reason) if entry else made
            )
        elif entry and not entry.flaky:
            del failures[vector_id]
    last = reports[-1]
    partial = _is_partial(last)
    # A crash that strikes its own vector in one run may strike a later one in the next.
    strays = any(report.met_faults for report in reports)
    broken = broken_operators(result for report in reports for result in report.results)
    working = {domain for report in reports for domain in probed_opsets(report)} | old.probed_opsets.keys()
    found = last.claim.opsets if last.claim and last.run.probed else {}
    return replace(
        old,
        failures=failures,
        implementation=str(last.implementation),
        probed_opsets={domain: version for domain, version in found.items() if domain in working},
        stray_errors=strays or (partial and old.stray_errors),
        broken_operators=tuple(sorted(broken.union(old.broken_operators if partial else ()))),
    )


def _is_partial(report: Report) -> bool:
    return bool(report.run.filter or report.run.shard or report.run.interrupted)


def _cover(reports: Sequence[Report], baseline: Baseline) -> bool:
    """Whether they are a whole run, or else, like a job that always filters, ran all that it lists."""
    if not all(map(_is_partial, reports)):
        return True
    return baseline.failures.keys() <= {result.id for report in reports for _, _, result in report.placed}


def baseline_problems(document: JsonObject) -> list[Problem]:
    problems = schema_problems(document, "baseline")
    seen = set()
    for position, entry in enumerate(() if problems else objects(document, "failures")):
        if entry["id"] in seen:
            path = json_path("failures", position)
            problems.append(Problem(path, "baseline.schema", "repeats an earlier id", str(entry["id"])))
        seen.add(entry["id"])
    return problems


def load_baseline(stored: Stored) -> Baseline:
    failures = {entry["id"]: entry for entry in objects(stored, "failures")}
    baseline = load(Baseline, {**stored, "failures": failures})
    if stored["format_version"] != 1:
        return baseline
    # It could not tell which of its errors were stray.
    errors = any(known.outcome is Outcome.ERROR for known in baseline.failures.values())
    # Version 1 of the format names no edition, since there was only one.
    return replace(baseline, edition="1", digest=EDITION_1, stray_errors=errors)


def read_baseline(path: Path) -> Baseline:
    return load_baseline(read_document(path, "baseline", baseline_problems))


def write_baseline(path: Path, baseline: Baseline) -> None:
    failures = [{"id": vector_id, **store(known)} for vector_id, known in sorted(baseline.failures.items())]
    members = non_empty(store(replace(baseline, failures={})))
    document = {**header("baseline"), **members, "failures": failures}
    write_document(path, render_json(document, by_line=["failures"]))
