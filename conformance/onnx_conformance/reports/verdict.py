"""The verdict that follows from a report's totals, and from what stands against one."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum

from onnx_conformance.claims.reach import describe_untried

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


def verdict_of(
    totals: Mapping[str, int], bars: Collection[str] = (), gaps: Collection[str] = ()
) -> Conformance:
    """`bars` are reasons against any verdict. `gaps` are in the evidence, which one failure outweighs."""
    if bars or not totals["pass"]:
        return Conformance.NONE
    if totals["fail"] or totals["error"]:
        return Conformance.DOES_NOT_CONFORM
    if gaps:
        return Conformance.NONE
    return Conformance.CONFORMS_WITH_EXCLUSIONS if totals["unsupported"] else Conformance.CONFORMS


def gaps_in(totals: Mapping[str, int], untried: Sequence[str]) -> list[str]:
    """In words, why even a run without a failure would show too little."""
    gaps = [describe_untried(untried)] if untried else []
    if 10 * totals["unsupported"] > 9 * sum(totals.values()):
        gaps.append("the exclusions leave less than a tenth of the vectors")
    return gaps


def excluded_share(totals: Mapping[str, int]) -> str:
    """A percentage, to the nearest tenth with halves rounded up. Rounding never makes it none or all."""
    excluded, selected = totals["unsupported"], sum(totals.values())
    tenths = (2000 * excluded + selected) // (2 * selected) if excluded else 0
    if 0 < excluded < selected:
        tenths = min(max(tenths, 1), 999)
    return f"{tenths // 10}.{tenths % 10}%"


def describe_verdict(
    totals: Mapping[str, int], bars: Collection[str] = (), gaps: Collection[str] = ()
) -> str:
    """The verdict as it is always shown: with the share excluded, and with the reasons if there is none."""
    verdict = verdict_of(totals, bars, gaps)
    remarks = list(bars)
    if verdict is Conformance.NONE and not bars:
        remarks += gaps if totals["pass"] else ["nothing passed"]
    if totals["unsupported"] and not bars:
        counts = f"{totals['unsupported']:,} of {sum(totals.values()):,} vectors"
        remarks.append(f"{excluded_share(totals)} excluded: {counts}")
    return f"{verdict} ({'; '.join(remarks)})" if remarks else verdict
