"""A report that no run can have given is refused, and one that a run gave never is."""

import json
from dataclasses import replace

import numpy as np
import pytest

from onnx_conformance.claims.claim import VALIDATING, Claim
from onnx_conformance.claims.reach import untried
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.manifest import entry_of
from onnx_conformance.judge.compare import deviations
from onnx_conformance.reports.contradictions import contradictions
from onnx_conformance.reports.files import render_report
from onnx_conformance.reports.report import load_report
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.validation import report_problems
from tests.reports.samples import CLAIM, VECTORS, manifest, report, wrong


def beyond(document, **versions):
    document.update(format_version=3, beyond_limits=True, claim=document["claim"] | versions)


@pytest.mark.parametrize(
    ("forge", "requirement"),
    [
        (lambda d: d["results"][1].update(message="crash: SIGSEGV"), "report.message"),
        (
            lambda d: d.update(accuracy={"float64": {"ulps": 0, "vector": d["results"][1]["id"]}}),
            "report.accuracy-type",
        ),
        (lambda d: d["results"][0]["deviation"].update(data_set=7), "report.place"),
        (lambda d: d["results"][0]["deviation"].update(index=[3]), "report.place"),
        (lambda d: d["run"].update(vectors="upstream"), "report.source"),
        (lambda d: beyond(d, opsets={"ai.onnx": 99}), "report.opsets"),
        (lambda d: beyond(d, ir_version=99), "report.ir-version"),
        (lambda d: d.update(verdict="none", claim=d["claim"] | {"opsets": {"ai.onnx": 99}}), "report.beyond"),
        (lambda d: d.update(excluded_share="2.5%"), "report.share"),
    ],
)
def test_contradiction_is_the_only_problem(forge, requirement):
    document, known = json.loads(render_report(report(wrong("ai.onnx/Abs/13/float32_other")))), manifest()
    forge(document)
    problems = report_problems(document, {known.digest: known}.get, lambda _: VECTORS)
    assert [problem.requirement for problem in problems] == [requirement]


@pytest.mark.parametrize(
    ("edit", "complaints"),
    [
        (list, []),
        (lambda due: due[::-1], []),
        (lambda due: due * 2, ["repeats"] * 2),
        (lambda due: due[1:], ["lacks"]),
    ],
)
def test_each_untried_triple_is_listed_once_in_any_order(edit, complaints):
    claim = Claim(VALIDATING, "base", 8, {"ai.onnx": 13})
    model = next(iter_vectors(operators={"graph-cycle"}))
    model = replace(model, features=replace(model.features, ir_version=9))
    rules = [replace(entry_of(model), id=f"conformance.model/{rule}/1/late") for rule in ("a", "b")]
    known = replace(manifest(), entries=tuple(rules))
    made = replace(
        report(), claim=claim, results=(), observations=(), untried=tuple(edit(untried(claim, rules)))
    )
    problems = report_problems(json.loads(render_report(made)), {known.digest: known}.get, lambda _: [])
    assert [problem.message.split()[0] for problem in problems] == complaints


def spoilt(value):
    """Wrong values, in the last element or member and in the structure."""
    if isinstance(value, np.ndarray) and value.size:
        yield np.roll(value, 1)
        yield np.full_like(value, value.flat[-1])
        yield value[None]
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], last] for last in spoilt(value[-1]))
        yield value * 2
    elif isinstance(value, dict) and value:
        *_, key = value
        yield dict.fromkeys(value, value[key])
        yield {key: value[key]}
    yield None


def test_whatever_the_judge_finds_lies_in_a_place_that_exists():
    operators = {"Identity", "ZipMap", "Optional", "TopK", "Bernoulli", "StringSplit"}
    examples = {}
    for vector in iter_vectors(operators=operators):
        *_, (position, data_set) = enumerate(vector.data_sets)
        *right, last = (output.value for output in data_set.outputs)
        for actual in (right, *([*right, value] for value in spoilt(last))):
            for found in deviations(actual, data_set.outputs, position):
                form = found.rule, *map(type, found.path), len(found.index or ()), bool(position)
                examples.setdefault(form, (vector, found))
    assert {"compare.map", "compare.sequence", "compare.unordered", "compare.string"} <= {
        f[0] for f in examples
    }
    for vector, found in examples.values():
        made = replace(report(), results=(Result(vector.id, Outcome.FAIL, found),), observations=())
        made, entries = load_report(json.loads(render_report(made))), {vector.id: entry_of(vector)}
        assert list(contradictions(made, CLAIM, entries, lambda _, held=vector: [held])) == []
