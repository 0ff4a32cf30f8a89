"""What a report cannot say, because no run of its edition's vectors can have given it."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from onnx_conformance.claims.claim import EVALUATING, PRODUCER, VALIDATING, Claim
from onnx_conformance.corpus.collect import INSTALLED_UPSTREAM
from onnx_conformance.corpus.manifest import Entry
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.escaping import plural, quoted
from onnx_conformance.formats.problems import Problem, json_path
from onnx_conformance.judge.deviation import RULES, Deviation
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.values import Value
from onnx_conformance.values.types import BY_NAME

# Those of these vectors whose content is at hand.
FindVectors = Callable[[Iterable[Entry]], Iterable[Vector]]

_RULES_OF_CLASS = {
    EVALUATING: {rule for rule in RULES if rule.startswith("compare.")},
    VALIDATING: {rule for rule in RULES if rule.startswith("validate.")},
    PRODUCER: {"select.ir-version", "select.opset"},
}


def contradictions(
    report: Report, claim: Claim, entries: Mapping[str, Entry], find_vectors: FindVectors
) -> Iterator[Problem]:
    """`entries` are those of the report's edition, by id."""
    run = report.run
    if run.vectors == INSTALLED_UPSTREAM:
        yield Problem("$.run.vectors", "report.source", "names upstream's cases, which are of no edition")
    if run.probed and run.claim_file:
        yield Problem("$.run.claim_file", "report.origin", "gives a claim to a run that was probed")
    for member, position, result in report.placed:
        for requirement, message in _result_breaches(result, report, claim, entries):
            yield Problem(json_path(member, position), requirement, message, result.id)
    yield from _place_problems(report, entries, find_vectors)
    for name, accuracy in report.accuracy.items():
        if message := _accuracy_breach(name, claim, entries.get(accuracy.vector)):
            yield Problem(json_path("accuracy", name), "report.accuracy-type", message, accuracy.vector)


def _result_breaches(
    result: Result, report: Report, claim: Claim, entries: Mapping[str, Entry]
) -> Iterator[tuple[str, str]]:
    producer = claim.conformance_class == PRODUCER
    if result.message and result.outcome is Outcome.PASS and not producer:
        yield "report.message", "is a pass with a message, which only another outcome has"
    if result.outcome is Outcome.UNSUPPORTED and result.refused != report.run.probed and not producer:
        never_sent = "is marked as refused, though an excluded vector is not sent"
        yield "report.unsent", never_sent if result.refused else "is excluded by a probe, but was not refused"
    if unknown := [vector_id for vector_id in result.after or () if vector_id not in entries]:
        yield "report.predecessors", f"came after {quoted(unknown[0])}, which is no vector of the edition"
    if deviation := result.deviation:
        diagnosed = producer and deviation.rule.startswith("diagnostic.")
        set_aside = producer and result in report.observations  # which report.producer refuses
        if not (deviation.rule in _RULES_OF_CLASS[claim.conformance_class] or diagnosed or set_aside):
            yield "report.rule", f"breaks {quoted(deviation.rule)}, by which this class is not judged"
        failed, total = deviation.failed, deviation.total
        if failed is not None and (failed == 0 or (total is not None and failed > total)):
            yield "report.count", "has a deviation in which no element fails, or more than there are"


def _place_problems(
    report: Report, entries: Mapping[str, Entry], find_vectors: FindVectors
) -> Iterator[Problem]:
    located = {
        result.id: (json_path(member, position, "deviation"), result.deviation)
        for member, position, result in report.placed
        if result.deviation and result.id in entries
    }
    for vector in find_vectors(entries[vector_id] for vector_id in located):
        if vector.id in located:
            path, deviation = located[vector.id]
            if lack := _lack(vector, deviation):
                yield Problem(
                    path, "report.place", "lies in a place that does not exist", f"{vector.id} {lack}"
                )


def _lack(vector: Vector, deviation: Deviation) -> str:
    """What the vector lacks of the place that the deviation names."""
    from onnx_conformance.judge.tolerances import load_expected

    data_sets = vector.content.get("data_sets", [])
    if not deviation.data_set and deviation.output is None:
        return ""
    if deviation.data_set >= len(data_sets):
        return f"has {plural(len(data_sets), 'data set')}"
    outputs = data_sets[deviation.data_set]["outputs"]
    if deviation.output is None:
        return ""
    if deviation.output >= len(outputs):
        return f"has {plural(len(outputs), 'output')}"
    if deviation.path or deviation.index is not None:
        value = load_expected(outputs[deviation.output]).value
        return "" if _has(value, deviation.path, deviation.index) else f"has nothing at {deviation.where}"
    return ""


def _has(value: Value, path: tuple[int | str, ...], index: tuple[int, ...] | None) -> bool:
    if path:
        members: object = dict(enumerate(value)) if isinstance(value, list) else value
        return isinstance(members, dict) and path[0] in members and _has(members[path[0]], path[1:], index)
    if index is None:
        return True
    shape = getattr(value, "shape", None)
    return shape is not None and len(index) == len(shape) and all(map(int.__lt__, index, shape))


def _accuracy_breach(name: str, claim: Claim, cited: Entry | None) -> str:
    if claim.conformance_class != EVALUATING:
        return "is given for a class that computes nothing"
    if name not in BY_NAME or not (BY_NAME[name].is_float or BY_NAME[name].kind == "complex"):
        return "is given for what is no floating-point or complex type"
    if cited and cited.features.element_types and name not in cited.features.element_types:
        return "cites a vector that has no such element type"
    return ""
