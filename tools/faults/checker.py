"""Wrong validating consumers, each of which the vectors of one diagnostic must catch.

Each is our checker with one rule bent: missing, not applied in some place, reported wrongly, or too strict.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from onnx_conformance.checker.check import inspect_model
from onnx_conformance.checker.codes import RULES, Rule
from onnx_conformance.checker.findings import Diagnostic, ModelCheck, ModelRefused, finding
from onnx_conformance.checker.outline import Outline
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.validation import Specimen, laid_out, load_case
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.judge.validation import Reply, judge_validation
from tools.faults.checker_strictness import TOO_STRICT
from tools.gate.faults import Caught, FaultScore


@dataclass(frozen=True)
class _Examined:
    diagnostics: tuple[Diagnostic, ...]
    outline: Outline | None


Fault = Callable[[_Examined], Iterable[Diagnostic]]

# Rules that cannot be broken in a subgraph or in a function, so that no checker can overlook them there.
_OF_THE_MODEL = {
    "graph-missing",
    "io-shape-missing",
    "io-type-missing",
    "ir-version-invalid",
    "metadata-duplicate-key",
    "opset-import-missing",
    "extension-invalid",
    "encoding-malformed",  # found before there is any structure
}
_NOT_IN_SUBGRAPHS = _OF_THE_MODEL | {
    "function-attribute-duplicate",
    "function-duplicate",
    "opset-duplicate",
    "opset-version-invalid",
}
_NOT_IN_FUNCTIONS = _OF_THE_MODEL | {"initializer-not-input"}  # IR version 3 has no functions
_PLACES = {
    "not applied in subgraphs": (re.compile(r"\.g\b"), _NOT_IN_SUBGRAPHS),
    "not applied in functions": (re.compile(r"^functions\b"), _NOT_IN_FUNCTIONS),
}


def score(vectors: Iterable[Vector] | None = None) -> FaultScore:
    """For each diagnostic and each of its faults, those of its vectors that catch the fault."""
    faults = {rule.requirement: dict(_faults(rule)) for rule in RULES.values()}
    caught: Caught = {id_: {name: [] for name in faults[id_]} for id_ in faults}
    for vector in iter_vectors(operators=RULES) if vectors is None else vectors:
        case = load_case(vector.content)
        examined = [_examine(specimen) for specimen in case.specimens]
        if judge_validation(case.conforms, case.diagnostics, [_reply(e.diagnostics) for e in examined]):
            continue  # a vector that fails the sound checker tells nothing about a faulty one
        for requirement in faults.keys() & vector.requirements:
            for name, fault in faults[requirement].items():
                if judge_validation(case.conforms, case.diagnostics, [_reply(fault(e)) for e in examined]):
                    caught[requirement][name].append(vector.id)
    return FaultScore(caught)


def _faults(rule: Rule) -> Iterator[tuple[str, Fault]]:
    code = rule.code

    def dropped(place: re.Pattern[str]) -> Fault:
        return lambda model: (d for d in model.diagnostics if d.code != code or not place.search(d.where))

    def changed(change: Callable[[Diagnostic], Diagnostic]) -> Fault:
        return lambda model: (change(d) if d.code == code else d for d in model.diagnostics)

    def added(suspects: Callable[[Outline], object]) -> Fault:
        alarm = finding(code, "model", "")
        return lambda model: [*model.diagnostics, *[alarm] * bool(model.outline and suspects(model.outline))]

    yield "rule missing", dropped(re.compile(""))
    for name, (place, exempt) in _PLACES.items():
        if code not in exempt:
            yield name, dropped(place)
    if rule.severity == "error":
        yield "only a warning", changed(lambda found: replace(found, severity="warning"))
    else:
        yield "raised to an error", changed(lambda found: replace(found, severity="error"))
    for name, suspects in TOO_STRICT.get(code, {}).items():
        yield f"too strict: {name}", added(suspects)


def _examine(specimen: Specimen) -> _Examined:
    try:
        check, outline = inspect_model(specimen.model, None)
    except ModelRefused:  # it has external data
        with laid_out(specimen) as path:
            check, outline = inspect_model(specimen.model, path.parent)
    return _Examined(check.diagnostics, outline)


def _reply(diagnostics: Iterable[Diagnostic]) -> Reply:
    check = ModelCheck(tuple(diagnostics))
    return Reply(check.valid, tuple((found.code, found.severity) for found in check.diagnostics))
