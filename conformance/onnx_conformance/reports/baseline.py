"""Known failures. A baseline decides whether a run is a regression, and never changes its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.problems import Problem, json_path
from onnx_conformance.formats.records import Stored, load, objects, store
from onnx_conformance.formats.schemas import (
    header,
    read_document,
    schema_problems,
)
from onnx_conformance.formats.writing import render_json, write_atomically
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, Result


@dataclass(frozen=True)
class KnownFailure:
    outcome: Outcome
    flaky: bool = False
    reason: str = ""


@dataclass(frozen=True)
class Baseline:
    failures: Mapping[str, KnownFailure]
    implementation: str = ""


@dataclass(frozen=True)
class BaselineCheck:
    """A report's results against a baseline. `known` did not pass, as expected; `fixed` now pass."""

    regressions: tuple[Result, ...]
    known: tuple[Result, ...]
    fixed: tuple[Result, ...]


def against_baseline(report: Report, baseline: Baseline) -> BaselineCheck:
    regressions: list[Result] = []
    known: list[Result] = []
    fixed: list[Result] = []
    for result in report.results:
        entry = baseline.failures.get(result.id)
        if _is_setback(result):
            # To answer wrongly, or to crash, is worse than to refuse.
            worse = entry and entry.outcome is Outcome.UNSUPPORTED and not (result.refused or entry.flaky)
            (regressions if entry is None or worse else known).append(result)
        elif entry and not entry.flaky and result.outcome is Outcome.PASS:
            fixed.append(result)
    return BaselineCheck(tuple(regressions), tuple(known), tuple(fixed))


def update_baseline(old: Baseline, reports: Sequence[Report]) -> Baseline:
    """Record the reports' failures; one that passes in another of the reports is flaky.

    Reasons and flaky entries are kept, and so are the entries of vectors that no report ran.
    """
    runs: dict[str, list[Result]] = {}
    for report in reports:
        for result in report.results:
            runs.setdefault(result.id, []).append(result)
    failures = dict(old.failures)
    for vector_id, results in runs.items():
        setbacks = [result.outcome for result in results if _is_setback(result)]
        entry = failures.get(vector_id)
        if setbacks:
            outcome = min(setbacks, key=lambda outcome: outcome is Outcome.UNSUPPORTED)
            entry = entry or KnownFailure(outcome)
            flaky = entry.flaky or any(result.outcome is Outcome.PASS for result in results)
            failures[vector_id] = replace(entry, outcome=outcome, flaky=flaky)
        elif entry and not entry.flaky:
            del failures[vector_id]
    return Baseline(failures, str(reports[-1].implementation))


def _is_setback(result: Result) -> bool:
    """Probing turns a new refusal into an exclusion, which must not hide that the vector used to pass."""
    return result.failed or result.refused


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
    return load(
        Baseline, {**stored, "failures": {entry["id"]: entry for entry in objects(stored, "failures")}}
    )


def read_baseline(path: Path) -> Baseline:
    return load_baseline(read_document(path, "baseline", baseline_problems))


def write_baseline(path: Path, baseline: Baseline) -> None:
    failures = [{"id": vector_id, **store(known)} for vector_id, known in sorted(baseline.failures.items())]
    document = header("baseline") | {"implementation": baseline.implementation, "failures": failures}
    write_atomically(path, render_json(document, by_line=["failures"]))
