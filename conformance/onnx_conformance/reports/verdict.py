"""The verdict that follows from a report's totals, and from what stands against one."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from onnx_conformance.claims.reach import Reasons, describe_untried

# What can keep a run from having a verdict, in the words that follow "the run".
RESTRICTIONS = {
    "foreign": "used vectors that are not an edition's",
    "probed": "was probed",
    "filtered": "was filtered",
    "sharded": "is one shard",
    "interrupted": "was interrupted",
}


class Conformance(StrEnum):
    CONFORMS = "conforms"
    CONFORMS_WITH_EXCLUSIONS = "conforms-with-exclusions"
    DOES_NOT_CONFORM = "does-not-conform"
    NONE = "none"


class Decision(NamedTuple):
    """A verdict and, if there is none, why."""

    verdict: Conformance
    reasons: Reasons


def decide(totals: Mapping[str, int], bars: Reasons, gaps: Reasons) -> Decision:
    """`bars` stand against any verdict. `gaps` are in the evidence, which one failure outweighs."""
    if bars:
        return Decision(Conformance.NONE, bars)
    if not totals["pass"]:
        return Decision(Conformance.NONE, {"nothing passed": "report.verdict"})
    if totals["fail"] or totals["error"]:
        return Decision(Conformance.DOES_NOT_CONFORM, {})
    if gaps:
        return Decision(Conformance.NONE, gaps)
    if totals["unsupported"]:
        return Decision(Conformance.CONFORMS_WITH_EXCLUSIONS, {})
    return Decision(Conformance.CONFORMS, {})


def gaps_in(totals: Mapping[str, int], untried: Sequence[str]) -> Reasons:
    """Why even a run without a failure would show too little."""
    gaps = [describe_untried(untried)] if untried else []
    if 10 * totals["unsupported"] > 9 * sum(totals.values()):
        gaps.append("the exclusions leave less than a tenth of the vectors")
    return dict.fromkeys(gaps, "report.evidence")


def excluded_share(totals: Mapping[str, int]) -> str:
    """A percentage, to the nearest tenth with halves rounded up. Rounding never makes it none or all."""
    excluded, selected = totals["unsupported"], sum(totals.values())
    tenths = (2000 * excluded + selected) // (2 * selected) if excluded else 0
    if 0 < excluded < selected:
        tenths = min(max(tenths, 1), 999)
    return f"{tenths // 10}.{tenths % 10}%"


def describe_verdict(totals: Mapping[str, int], bars: Reasons, gaps: Reasons) -> str:
    """The verdict as it is always shown: with the share excluded, and with the reasons if there is none."""
    verdict, reasons = decide(totals, bars, gaps)
    remarks = list(reasons)
    if totals["unsupported"] and not bars:
        counts = f"{totals['unsupported']:,} of {sum(totals.values()):,} vectors"
        remarks.append(f"{excluded_share(totals)} excluded: {counts}")
    return f"{verdict} ({'; '.join(remarks)})" if remarks else verdict
