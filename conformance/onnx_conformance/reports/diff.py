"""What changed from one report to another."""

from dataclasses import dataclass, replace

from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.reports.baseline import FindRevisions
from onnx_conformance.reports.corruption import broken_operators, may_have_lain_hidden
from onnx_conformance.reports.report import EDITION_1, Report
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.worsening import symptom_of, worsening

# Where one of two results has no symptom. A wrong answer and a crash are worse than a declared gap.
_MERIT = {Outcome.PASS: 2, Outcome.UNSUPPORTED: 1, Outcome.FAIL: 0, Outcome.ERROR: 0}
KINDS = ("worse", "better", "changed", "stray", "revised", "added", "removed")


@dataclass(frozen=True)
class Change:
    """`kind` is one of `KINDS`. `how` says in what a failure is worse than the failure before it."""

    id: str
    kind: str
    before: Result | None
    after: Result | None
    how: str = ""


def diff_reports(old: Report, new: Report, find_revisions: FindRevisions) -> list[Change]:
    """Every counted vector whose result differs, or that only one of the reports has, by id."""
    before, after = ({result.id: result for result in report.results} for report in (old, new))
    differing = sorted(key for key in before | after if before.get(key) != after.get(key))
    revised = _revised(old, new, differing, find_revisions)
    strays_before = old.met_faults
    upgraded = old.package.digest == EDITION_1 != new.package.digest
    broken = broken_operators(old.results)
    changes = []
    for key in differing:
        was, now = before.get(key), after.get(key)
        if was is None or now is None:
            kind, how = "added" if now else "removed", ""
        elif (was.outcome is Outcome.PASS or was.passes_alone) and may_have_lain_hidden(now, broken):
            kind, how = "stray", ""
        elif now.passes_alone and not strays_before:
            spoilt = any(earlier not in before for earlier in now.after or () if earlier in after)
            kind, how = ("stray", "") if spoilt else _compared(was, now)
        elif was.passes_alone or now.passes_alone:
            # Such errors move from run to run. The vector that one strikes passes by itself.
            own = not now.passes_alone and now.outcome is not Outcome.PASS
            kind, how = ("worse", "it passed alone before") if own else ("stray", "")
        elif upgraded and _told_more_fully(was.deviation, now.deviation):
            continue
        else:
            kind, how = _compared(was, now)
        if kind:
            changes.append(Change(key, "revised" if key in revised else kind, was, now, how))
    return changes


def _told_more_fully(was: Deviation | None, now: Deviation | None) -> bool:
    """The package of edition 1 recorded the first wrong output, and of a wrong type not the values."""
    if was is None or now is None:
        return False
    later = (now.data_set, now.output or 0) > (was.data_set, was.output or 0)
    return later or replace(now, values_right=None) == was


def _compared(was: Result, now: Result) -> tuple[str, str]:
    """The kind of the change, which is empty if there is none to speak of, and how it is worse."""
    earlier, later = symptom_of(was), symptom_of(now)
    if earlier and later:
        if how := worsening(earlier, later):
            return "worse", how
        if worsening(later, earlier):
            return "better", ""
        return "" if (was.outcome, earlier.kind) == (now.outcome, later.kind) else "changed", ""
    gain = _MERIT[now.outcome] - _MERIT[was.outcome]
    return "better" if gain > 0 else "worse" if gain < 0 else "", ""


def _revised(old: Report, new: Report, ids: list[str], find_revisions: FindRevisions) -> set[str]:
    if not (ids and old.package.edition and new.package.edition) or old.package.digest == new.package.digest:
        return set()
    then, now = (find_revisions(report.package.digest, set(ids)) or {} for report in (old, new))
    return {key for key in then.keys() & now.keys() if then[key] != now[key]}
