"""Whether a vector that did not pass before fails in a worse way now. Baselines and `diff` share this."""

from dataclasses import dataclass

from onnx_conformance.judge.kinds import FailureKind, kind_of_deviation, relative_error
from onnx_conformance.reports.results import Result

# Another processor or compiler moves an error a little, and that is no regression.
ERROR_GROWTH = 10
COUNT_GROWTH = 2


@dataclass(frozen=True)
class FailureSymptom:
    """How a vector fails: the relative `error` of its worst element, and how many `elements` are wrong."""

    kind: FailureKind
    error: int | float | None = None
    elements: int | None = None


def symptom_of(result: Result) -> FailureSymptom | None:
    """None for a pass, and for an excluded vector that was not sent."""
    if deviation := result.deviation:
        error = relative_error(deviation)
        return FailureSymptom(kind_of_deviation(deviation), error and float(f"{error:.2g}"), deviation.failed)
    if result.refused:
        return FailureSymptom(FailureKind.REFUSAL)
    return FailureSymptom(FailureKind.CRASH) if result.failed else None


def worsening(before: FailureSymptom, after: FailureSymptom) -> str:
    """How `after` is worse than `before`, in words; empty if it is not."""
    # A wrong answer, however near, can go unnoticed where a refusal cannot.
    if after.kind.gravity > before.kind.gravity or before.kind is FailureKind.REFUSAL is not after.kind:
        return f"{before.kind} has become {after.kind}"
    if after.kind.gravity == before.kind.gravity:
        if before.error and after.error and after.error > ERROR_GROWTH * before.error:
            return f"the relative error has grown from {before.error:g} to {after.error:g}"
        if before.elements and after.elements and after.elements > COUNT_GROWTH * before.elements:
            return f"the wrong elements have grown from {before.elements:,} to {after.elements:,}"
    return ""


def worst(symptoms: list[FailureSymptom]) -> FailureSymptom:
    """The gravest of the kinds, though any wrong answer before a refusal, with its greatest sizes."""
    kind = max((s.kind for s in symptoms), key=lambda kind: (kind is not FailureKind.REFUSAL, kind.gravity))
    alike = [symptom for symptom in symptoms if symptom.kind.gravity == kind.gravity]
    errors, counts = [s.error for s in alike if s.error], [s.elements for s in alike if s.elements]
    return FailureSymptom(kind, max(errors, default=None), max(counts, default=None))
