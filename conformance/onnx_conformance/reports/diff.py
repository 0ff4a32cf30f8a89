"""What changed from one report to another."""

from dataclasses import dataclass

from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, Result

# A wrong answer and a crash are equally bad, and worse than a declared gap.
_MERIT = {Outcome.PASS: 2, Outcome.UNSUPPORTED: 1, Outcome.FAIL: 0, Outcome.ERROR: 0}
KINDS = ("worse", "better", "changed", "added", "removed")


@dataclass(frozen=True)
class Change:
    id: str
    before: Result | None
    after: Result | None

    @property
    def kind(self) -> str:
        if self.before is None or self.after is None:
            return "added" if self.after else "removed"
        gain = _MERIT[self.after.outcome] - _MERIT[self.before.outcome]
        return "better" if gain > 0 else "worse" if gain < 0 else "changed"


def diff_reports(old: Report, new: Report) -> list[Change]:
    """Every counted vector whose outcome differs, or that only one of the reports has, by id."""
    before, after = ({result.id: result for result in report.results} for report in (old, new))
    changes = (Change(key, before.get(key), after.get(key)) for key in sorted(before | after))
    return [c for c in changes if not (c.before and c.after and c.before.outcome is c.after.outcome)]
