"""Runs the tables that decide something against the harness. Each function yields the contradictions.

A cell in words has the meaning that is given to those very words here, and any other words are refused.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from onnx_conformance.claims.claim import EVALUATING, Claim, store_claim
from onnx_conformance.corpus.file_rules import vector_file_problems
from onnx_conformance.corpus.filters import Filter, Shard
from onnx_conformance.corpus.manifest import DRAFT, load_entry, store_entry
from onnx_conformance.corpus.vector import DataSet, Vector, store_vector
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.schemas import header, load_schema
from onnx_conformance.judge.tolerances import Exact, Expected, store_expected
from onnx_conformance.model.features import Features
from onnx_conformance.reports.report import Implementation, Package, Report, Run
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.outcomes import evaluation_result
from onnx_conformance.runner.replies import Failed, Outputs, Refused, Reply, interpret_stream
from onnx_conformance.values.types import ELEMENT_TYPES
from tools.harness.operations import OPERATIONS

Rows = Sequence[Sequence[str]]

_CLAIM = Claim(EVALUATING, "full", 10, {"ai.onnx": 21})
_ZERO = Expected(np.zeros(1), Exact())
_BEYOND = replace(_CLAIM, ir_version=99)
_CONDITIONS: dict[str, Callable[[Report], object]] = {
    "the report names no edition": lambda r: not r.package.edition,
    "the run was probed, filtered, one shard, or interrupted": lambda r: any(
        (r.run.probed, r.run.filter, r.run.shard, r.run.interrupted)
    ),
    "the claim is beyond the limits": lambda r: r.claim == _BEYOND,
    "no result is `pass`": lambda r: not r.totals["pass"],
    "a result is `fail` or `error`": lambda r: r.totals["fail"] or r.totals["error"],
    "the claim leaves something untried": lambda r: r.untried,
    "more than nine tenths of the results are `unsupported`": lambda r: (
        10 * r.totals["unsupported"] > 9 * len(r.results)
    ),
    "a result is `unsupported`": lambda r: r.totals["unsupported"],
    "otherwise": lambda _: True,
}


def _names(cell: str) -> list[str]:
    """Those in code font, without the targets of links."""
    return re.findall("`([^`]+)`", re.sub(r"\{\w+\}`[^`]*`", "", cell))


def _words(cell: str) -> str:
    """Without emphasis, or a link in brackets."""
    return re.sub(r" \(\{\w+\}`[^`]*`\)|\*", "", cell)


def _unlike(stated: Iterable[tuple[str, object]], actual: Mapping[str, object]) -> Iterator[str]:
    rows = list(stated)
    for key, value in rows:
        if key not in actual:
            yield f"{key!r} has no meaning for the harness"
        elif value != actual[key]:
            yield f"{key!r} has {value}, but in the harness {actual[key]}"
    yield from (f"the harness has {key!r} too" for key in sorted(actual.keys() - dict(rows).keys()))


def _lists(rows: Rows, actual: Iterable[str]) -> Iterator[str]:
    return _unlike(((name, True) for row in rows for name in _names(row[0])), dict.fromkeys(actual, True))


def _reports() -> Iterator[Report]:
    """Each circumstance, with each mixture of outcomes."""
    run = Run("run")
    whole = Report(Implementation("any", "1"), Package("0" * 64, DRAFT), run, _CLAIM, ())
    partial = (
        replace(run, probed=True),
        replace(run, filter=Filter(pattern="a")),
        replace(run, shard=Shard(1, 2)),
        replace(run, interrupted=True),
    )
    reports = [whole, replace(whole, package=Package("0" * 64)), replace(whole, claim=_BEYOND)]
    reports += [replace(whole, run=other) for other in partial]
    outcomes = (Outcome.PASS, Outcome.FAIL, Outcome.ERROR, Outcome.UNSUPPORTED)
    for report, untried in product(reports, ((), ("ai.onnx/Relu/14",))):
        for counts in product((1, 0), (0, 1), (0, 1), (0, 1, 9, 10, 30)):
            results = (Result("", o) for o, count in zip(outcomes, counts, strict=True) for _ in range(count))
            yield replace(report, results=tuple(results), untried=untried)


def verdicts(rows: Rows) -> Iterator[str]:
    """The first row that applies."""
    table = [(_words(when).lower().split("; or "), verdict.strip("`")) for when, verdict in rows]
    if unknown := [words for when, _ in table for words in when if words not in _CONDITIONS]:
        yield from (f"{words!r} has no meaning for the harness" for words in unknown)
        return
    reached = set()
    for report in _reports():
        holding = [words for words, holds in _CONDITIONS.items() if holds(report)]
        place = next((place for place, (when, _) in enumerate(table) if set(when) & set(holding)), None)
        if (stated := "no verdict" if place is None else table[place][1]) != report.verdict:
            case = " and ".join(holding[:-1]) or "all pass"
            yield f"where {case}, it gives {stated}, but the harness {report.verdict}"
            return
        reached.add(place)
    yield from (f"row {place + 1} never applies" for place in range(len(table)) if place not in reached)


def outcomes(rows: Rows) -> Iterator[str]:
    def outcome(*replies: Reply) -> list[str]:
        data_set = DataSet((), (_ZERO,))
        return sorted({evaluation_result("", [data_set], reply).outcome.value for reply in replies})

    claim = store_claim(_CLAIM) | {"exclusions": [{"operator": "Relu"}]}
    entry = {"id": "a", "kind": "evaluation", "features": {"operators": [{"triple": "ai.onnx/Relu/14"}]}}
    selection = OPERATIONS["select"]({"claim": claim, "vectors": [entry]})
    actual = {
        "The implementation answered, and the answer is right.": outcome(Outputs(([np.zeros(1)],))),
        "It answered, and the answer is wrong.": outcome(Outputs(([np.ones(1)],))),
        "The claim excludes the vector.": [name for name, ids in selection.items() if ids],
        "It gave no answer, although the claim says that it would.": outcome(Refused(), Failed("")),
    }
    return _unlike(((_words(meaning), _names(name)) for name, meaning in rows), actual)


def kinds(rows: Rows) -> Iterator[str]:
    """A vector file is refused if the kind is not that of the domain."""
    for form, kind, *_ in rows:
        id_ = re.sub("<[a-z]+>", "a", re.sub("<version>|<opset>", "1", form.strip("`")))
        record = store_vector(Vector(id_, "harness", "Any.", {}, Features(), ("a.b",)))
        contents: dict[str, Any] = {
            "harness": {"test": "digest", "given": {"value": 1}, "expect": {"digest": "0" * 64}},
            "validation": {"model": "", "expect": "accept"},
            "evaluation": {"model": "", "data_sets": [{"inputs": [], "outputs": [store_expected(_ZERO)]}]},
        }
        record |= {"kind": kind.strip("`"), "content": contents.get(kind.strip("`"), {})}
        file: JsonObject = {"triple": id_.rpartition("/")[0], "count": 1, "vectors": [record]}
        file |= header("vectors")
        if any(
            problem.requirement in ("vector.id", "vectors.schema") for problem in vector_file_problems(file)
        ):
            yield f"the harness refuses a vector of the kind {kind} with an id of the form {form}"


def expectations(rows: Rows) -> Iterator[str]:
    """Each meaning is a reply, which passes under the `expect` and `diagnostics` of its row alone."""

    def passed(valid: bool, severity: str) -> list[str]:
        reply = {"valid": valid, "diagnostics": [{"code": "a", "severity": severity}] if severity else []}
        twinned = {"diagnostics": ["a"], "twin": {"model": ""}}
        forms = [("accept", "Present", twinned), ("reject", "Present", twinned), ("accept", "Absent", {})]
        for expect, diagnostics, more in forms:  # from the strictest
            replies = [reply, {"valid": True}][: 1 + bool(more)]
            given = {"kind": "validation", "content": {"model": "", "expect": expect, **more}}
            if OPERATIONS["outcome"](given | {"replies": replies})["outcome"] == "pass":
                return [f"`{expect}`", diagnostics]
        return []

    actual = {
        "The model conforms.": passed(True, ""),
        "The model conforms, and earns one of these warnings.": passed(True, "warning"),
        "The model does not conform, and earns one of these errors.": passed(False, "error"),
    }
    return _unlike(((meaning, form) for *form, meaning in rows), actual)


def replies(rows: Rows) -> Iterator[str]:
    members = {"hello": '"protocol": 1, "name": "a", "version": "1"', "outputs": '"id": 1, "sets": []'}
    members |= dict.fromkeys(("accepted", "rejected", "refused", "failed"), '"id": 1')

    def answers(request: str, reply: str) -> bool:
        stream = f'{{"type": "{reply}", {members[reply]}}}\n'.encode()
        meaning = interpret_stream({"type": request, "id": 1, "sets": []}, stream)
        return not (isinstance(meaning, Failed) and meaning.message.startswith("garbled"))

    actual = {r: sorted(m for m in members if answers(r, m)) for r in ("hello", "evaluate", "validate")}
    return _unlike(((request.strip("`"), sorted(_names(cell))) for request, cell in rows), actual)


def exceptions(rows: Rows) -> Iterator[str]:
    """Which floating-point types have infinities, and which bytes of the others are NaNs."""
    actual: dict[str, object] = {}
    for type_ in (type_ for type_ in ELEMENT_TYPES if type_.is_float):
        numbers = np.arange(2**type_.bits, dtype=np.uint8).view(type_.dtype) if type_.bits <= 8 else np.inf
        with np.errstate(invalid="ignore"):
            widened = np.asarray(numbers, np.float64)
        nans = [f"{byte:02x}" for byte in np.flatnonzero(np.isnan(widened))]
        actual[type_.name] = "infinities" if np.isinf(widened).any() else nans
    stated = ((names, "infinities" if "infinity" in cell else _names(cell)) for names, cell in rows)
    return _unlike(((name, special) for names, special in stated for name in _names(names)), actual)


def tolerances(rows: Rows) -> Iterator[str]:
    forms = load_schema("vectors")["$defs"]["tolerance"]["anyOf"]
    return _lists(rows, (form["properties"]["kind"]["const"] for form in forms))


def entry_members(rows: Rows) -> Iterator[str]:
    return _lists(rows, store_entry(load_entry({"id": "", "kind": ""})))


def tests(rows: Rows) -> Iterator[str]:
    return _lists(rows, OPERATIONS)
