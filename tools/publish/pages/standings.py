"""How each implementation stands with each vector: the outcome and its cause, or why it was not run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.model.domains import is_standard
from onnx_conformance.reports.causes import causes_of
from onnx_conformance.reports.results import Outcome, Result
from tools.gate.cache import key_of, remembered
from tools.gate.findings import Findings
from tools.gate.sources import sources
from tools.gate.summary import ImplementationResults
from tools.gate.witnesses import opsets_of

NOT_RUN = "not-run"


class Standing(NamedTuple):
    """A vector is `beyond` an implementation that does not claim its IR version or its operator sets.

    A cause that is `recorded` is the reason of a divergence. Any other is made from a deviation or a message.
    """

    outcome: str
    cause: str = ""
    beyond: bool = False
    recorded: bool = False


_PASSED = Standing(Outcome.PASS.value)
_FAILED = (Outcome.FAIL.value, Outcome.ERROR.value)
_BEYOND = "needs an IR version or an operator set that it does not claim"


def claimed_opsets(implementation: ImplementationResults) -> Mapping[str, int]:
    how = implementation.circumstances
    return how.opsets if how else opsets_of(implementation.key)


def standings_of(
    findings: Findings, implementation: ImplementationResults, cache: Path
) -> dict[str, Standing]:
    """By id, for every vector of the kinds on which the implementation has any result."""
    vectors, outcomes = findings.corpus.vectors, findings.runs.outcomes[implementation.key]
    setbacks = [r for r in findings.runs.results[implementation].values() if r.outcome is not Outcome.PASS]
    key = key_of(
        sources().digest(__name__), [(r.id, r.message, r.refused, r.after, r.deviation) for r in setbacks]
    )
    causes = remembered(cache / f"causes-{implementation.key}.pickle", key, lambda: _causes(setbacks))
    kinds, opsets = {v.kind for v in vectors if v.id in outcomes}, claimed_opsets(implementation)

    def standing(vector: Vector) -> Standing:
        outcome = outcomes.get(vector.id, NOT_RUN)
        if outcome == _PASSED.outcome:
            return _PASSED
        if outcome in (NOT_RUN, Outcome.UNSUPPORTED) and _is_beyond(vector, implementation, opsets):
            return Standing(outcome, _BEYOND, beyond=True)
        if outcome in _FAILED and (reason := findings.divergences.get((implementation.key, vector.id))):
            return Standing(outcome, reason, recorded=True)
        return Standing(outcome, causes.get(vector.id) or _why_not_run(vector, implementation))

    return {vector.id: standing(vector) for vector in vectors if vector.kind in kinds}


def _causes(setbacks: Sequence[Result]) -> dict[str, str]:
    excluded = {r.id for r in setbacks if r.outcome is Outcome.UNSUPPORTED and not r.refused}
    causes = dict.fromkeys(excluded, "excluded by its claim, and not sent")
    for cause in causes_of([result for result in setbacks if result.id not in excluded]):
        causes |= dict.fromkeys((result.id for result in cause.results), cause.title)
    return causes


def _is_beyond(vector: Vector, implementation: ImplementationResults, opsets: Mapping[str, int]) -> bool:
    """A report's claim lacks the domains that it does not load. The build sends a witness every domain."""
    if (how := implementation.circumstances) and vector.features.ir_version > how.ir_version:
        return True
    for domain, (first, _) in vector.features.opsets.items():
        unnamed = 0 if implementation.report and is_standard(domain) else first
        if first > opsets.get(domain, unnamed):
            return True
    return False


def _why_not_run(vector: Vector, implementation: ImplementationResults) -> str:
    if not (how := implementation.circumstances):
        return "the build does not give it this vector"
    if vector.id in how.newer:
        return f"added or revised after edition {how.edition}, on which it reports"
    return "its report covers only other vectors"
