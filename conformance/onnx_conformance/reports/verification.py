"""Whether a second run bears a report out."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from onnx_conformance.claims.claim import Claim
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.formats.escaping import plural
from onnx_conformance.reports.results import Outcome, Result

# What a rerun can show: the words for it, and whether it tells against the report.
FINDINGS = {
    "reproduced": ("reproduced", False),
    "differs": ("not reproduced", True),
    "refused": ("excluded, and refused", False),
    "answered": ("excluded, but answered correctly", False),
    "wrong": ("excluded, but answered wrongly instead of refused", True),
    "broke": ("excluded, and crashed or hung instead of refusing", False),
}


@dataclass(frozen=True)
class Rerun:
    reported: Result
    observed: Result

    @property
    def finding(self) -> str:
        """A key of `FINDINGS`."""
        # An error that a vector does not meet alone strikes another vector in each run.
        outcome = Outcome.PASS if self.observed.passes_alone else self.observed.outcome
        if self.reported.passes_alone:
            return "reproduced" if outcome is Outcome.PASS else "differs"
        if self.reported.outcome is not Outcome.UNSUPPORTED:
            return "reproduced" if outcome is self.reported.outcome else "differs"
        if self.observed.refused:
            return "refused"
        return {Outcome.PASS: "answered", Outcome.FAIL: "wrong"}.get(outcome, "broke")


@dataclass(frozen=True)
class TwinRun:
    """The results of fresh twins, which were drawn for as many as possible of `originals` passed vectors."""

    seed: int
    originals: int
    results: Sequence[Result]

    @property
    def failed(self) -> list[Result]:
        return sorted((r for r in self.results if r.failed and not r.passes_alone), key=lambda r: r.id)

    @property
    def notes(self) -> Iterator[str]:
        if self.results:
            yield f"--fresh --seed {self.seed} draws the same twins again"
        if lacking := self.originals - len(self.results):
            share = f"{lacking:,} of {plural(self.originals, 'passed vector')}"
            yield f"no twin for {share}: other values would ask another question"


def draw_sample(results: Sequence[Result], size: int, seed: int) -> list[Result]:
    """`size` of the results that were sent, and as many of the excluded: neither crowds the other out."""
    generator = random.Random(seed)
    ordered = sorted(results, key=lambda result: result.id)  # the vendor's order must not steer the draw
    sent = [result for result in ordered if result.outcome is not Outcome.UNSUPPORTED]
    excluded = [result for result in ordered if result.outcome is Outcome.UNSUPPORTED]
    return [r for group in (sent, excluded) for r in generator.sample(group, min(size, len(group)))]


def outgrown(claim: Claim, reruns: Mapping[str, Sequence[Rerun]], entries: Iterable[Listed]) -> list[str]:
    """In words, each exclusion of which some vectors now pass."""
    excluded = {
        rerun.observed.id: finding == "answered"
        for finding, group in reruns.items()
        for rerun in group
        if rerun.reported.outcome is Outcome.UNSUPPORTED
    }
    sent = [entry for entry in entries if entry.id in excluded]
    passing = [entry for entry in sent if excluded[entry.id]]
    lines = []
    for exclusion in claim.exclusions:
        if passed := [entry.id for entry in passing if exclusion.covers(entry.features)]:
            tried = sum(exclusion.covers(entry.features) for entry in sent)
            share = f"{len(passed):,} of the {tried:,} tried now pass, such as {passed[0]}"
            lines.append(f"{exclusion}: {share}")
    return lines


def findings_of(reported: Mapping[str, Result], observed: Iterable[Result]) -> dict[str, list[Rerun]]:
    groups: dict[str, list[Rerun]] = {finding: [] for finding in FINDINGS}
    for result in sorted(observed, key=lambda result: result.id):
        rerun = Rerun(reported[result.id], result)
        groups[rerun.finding].append(rerun)
    return groups
