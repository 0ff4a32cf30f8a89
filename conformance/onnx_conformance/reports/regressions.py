"""A report against a baseline: which of its failures are regressions."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from onnx_conformance.reports.baseline import Baseline, FindRevisions, KnownFailure
from onnx_conformance.reports.corruption import may_have_lain_hidden
from onnx_conformance.reports.probed import probed_opsets
from onnx_conformance.reports.report import EDITION_1, Report
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.worsening import symptom_of, worsening


@dataclass
class BaselineCheck:
    """Each result that did not pass is in one of `regressions`, `known`, `new` and `revised`.

    `fixed` are listed, and now pass. `worse` says, by id, how a listed failure became a regression. `lost`
    says which operator sets probing no longer finds; their vectors have no results that could regress.
    """

    regressions: list[Result] = field(default_factory=list)
    known: list[Result] = field(default_factory=list)
    new: list[Result] = field(default_factory=list)
    revised: list[Result] = field(default_factory=list)
    fixed: list[Result] = field(default_factory=list)
    worse: dict[str, str] = field(default_factory=dict)
    lost: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def regressed(self) -> bool:
        return bool(self.regressions or self.lost)


def against_baseline(report: Report, baseline: Baseline, find_revisions: FindRevisions) -> BaselineCheck:
    check = BaselineCheck(lost=lost_opsets(baseline.probed_opsets, report))
    setbacks = report.setbacks
    ids = {vector_id for result in setbacks for vector_id in (result.id, *(result.after or ()))}
    now = find_revisions(report.package.digest, ids) if report.package.edition and ids else None
    then = now
    if now and baseline.digest and baseline.digest != report.package.digest:
        then = find_revisions(baseline.digest, ids)
        if then is None:
            check.notes.append(
                f"the baseline's edition ({baseline.edition}) is not installed, so no vector counts as new"
            )
    # A domain of which probing found nothing to work has no entries.
    gained = probed_opsets(report).keys() - baseline.probed_opsets.keys() if baseline.probed_opsets else set()

    def unseen(vector_id: str) -> list[Result] | None:
        """Where a failure belongs if the baseline has not seen this vector as it is now."""
        entry = baseline.failures.get(vector_id)
        if not now or vector_id not in now:
            return None
        if entry:
            return check.revised if entry.revision < now[vector_id] else None
        if vector_id.partition("/")[0] in gained:
            return check.new
        if then is None:
            return None
        return (
            check.new
            if vector_id not in then
            else check.revised
            if then[vector_id] < now[vector_id]
            else None
        )

    upgraded = baseline.digest == EDITION_1 != report.package.digest
    broken = baseline.broken_operators if baseline.stray_errors else ()
    for result in setbacks:
        entry = baseline.failures.get(result.id)
        if (group := unseen(result.id)) is not None:
            group.append(result)
        elif result.passes_alone:
            if baseline.stray_errors or (entry and (entry.flaky or entry.outcome is Outcome.ERROR)):
                check.known.append(result)
            else:  # a vector that the baseline has not seen may have spoilt the worker
                spoilt = any(unseen(earlier) is not None for earlier in result.after or ())
                (check.new if spoilt else check.regressions).append(result)
        elif entry is None:
            (check.known if may_have_lain_hidden(result, broken) else check.regressions).append(result)
        elif (how := _how_worse(entry, result)) and not (upgraded and _in_a_later_output(entry, result)):
            check.regressions.append(result)
            check.worse[result.id] = how
        else:
            check.known.append(result)
    for result in report.results:
        entry = baseline.failures.get(result.id)
        if entry and not entry.flaky and result.outcome is Outcome.PASS:
            check.fixed.append(result)
    if (check.new or check.revised) and baseline.edition != report.package.edition:
        editions = f"edition {baseline.edition}, and these vectors are of edition {report.package.edition}"
        check.notes.append(f"the baseline is of {editions}; renew it from a whole run to guard them")
    if any(not known.symptom and not known.flaky for known in baseline.failures.values()):
        check.notes.append(
            "some entries do not say how their vectors fail; `baseline` brings them up to date"
        )
    return check


def lost_opsets(earlier: Mapping[str, int], report: Report) -> list[str]:
    """In words, each of these operator sets that the report's probing did not reach."""
    if not (report.claim and report.run.probed):
        return []
    found = report.claim.opsets
    return [
        f"{domain} {version} is no longer supported" + (f", only {found[domain]}" if domain in found else "")
        for domain, version in sorted(earlier.items())
        if found.get(domain, 0) < version
    ]


def _in_a_later_output(entry: KnownFailure, result: Result) -> bool:
    """Edition 1's package recorded only the first wrong output, and a later one may have been as wrong."""
    deviation = result.deviation
    return entry.outcome is Outcome.FAIL and bool(deviation and (deviation.data_set or deviation.output))


def _how_worse(entry: KnownFailure, result: Result) -> str:
    symptom = symptom_of(result)
    if entry.flaky or symptom is None:
        return ""
    if entry.symptom:
        return worsening(entry.symptom, symptom)
    refused_before = entry.outcome is Outcome.UNSUPPORTED
    return f"refusal has become {symptom.kind}" if refused_before and not result.refused else ""
