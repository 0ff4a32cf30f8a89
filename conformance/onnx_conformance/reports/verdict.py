"""The verdict that follows from a report's totals."""

from collections.abc import Collection, Mapping
from enum import StrEnum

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


def verdict_of(totals: Mapping[str, int], restrictions: Collection[str] = ()) -> Conformance:
    """From the count of each outcome among the results, and the keys of `RESTRICTIONS` that apply."""
    if restrictions or not totals["pass"]:
        return Conformance.NONE
    if totals["fail"] or totals["error"]:
        return Conformance.DOES_NOT_CONFORM
    return Conformance.CONFORMS_WITH_EXCLUSIONS if totals["unsupported"] else Conformance.CONFORMS


def describe_verdict(totals: Mapping[str, int], restrictions: Collection[str] = ()) -> str:
    """The verdict as it is always shown: with the share excluded, or with the reason why there is none."""
    verdict = verdict_of(totals, restrictions)
    if verdict is Conformance.NONE:
        reasons = " and ".join(RESTRICTIONS[name] for name in restrictions)
        return f"none (the run {reasons})" if reasons else "none (nothing passed)"
    if not totals["unsupported"]:
        return verdict
    excluded, selected = totals["unsupported"], sum(totals.values())
    share = min(max(excluded / selected, 0.001), 0.999)  # rounding must not make it none or all
    return f"{verdict} ({share:.1%} excluded: {excluded:,} of {selected:,} vectors)"
