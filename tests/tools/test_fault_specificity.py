import re
from concurrent.futures import Future
from dataclasses import replace

import pytest

from onnx_conformance.checker.check import check_model
from onnx_conformance.checker.codes import RULES
from onnx_conformance.checker.rules import graphs
from onnx_conformance.corpus.validation import laid_out, load_case
from onnx_conformance.errors import InputError
from onnx_conformance.judge import compare, elements, numerals
from onnx_conformance.judge.elements import same
from tools.faults import checker, harness
from tools.faults.checker.fault import slipping as checker_slipping
from tools.faults.harness.fault import HarnessFault, slipping
from tools.faults.slips import Slip
from tools.gate.faults import FaultScore, FaultTrial, total_score
from tools.recipes import harness as harness_recipes
from tools.recipes import validation as validation_recipes

HARNESS = list(harness_recipes.vectors())
VALIDATION = list(validation_recipes.vectors())


def gate(trials):
    job = Future()
    job.set_result(FaultScore.of(trials))
    return total_score({"tools.faults.kept:harness_score": job})


@pytest.mark.parametrize(
    "fault",
    [
        HarnessFault("report.notary", "accepts everything", "compare", lambda _: {"outcome": "pass"}),
        slipping("compare", compare)(
            "report.notary",
            "accepts everything",
            "next(deviations(actual, expected, data_set), None)",
            "None",
        ),
    ],
)
def test_a_rule_on_notaries_is_not_proved_by_a_nan_vector_and_a_fault_that_accepts_everything(fault):
    vectors = [
        replace(v, requirements=(*v.requirements, "report.notary")) if v.name == "nan_missing" else v
        for v in HARNESS
    ]
    (trial,) = harness.trials(vectors, [fault])
    score, (problem,) = gate([trial])
    assert trial.caught_by and "report.notary" not in score.caught
    assert problem.kind == "unspecific-fault" and '"accepts everything" of report.notary' in problem.message


@pytest.mark.parametrize(
    "fault",
    [
        slipping("compare", numerals)("report.notary", "in a constant", "_LONGEST = 2048", "_LONGEST = 0"),
        slipping("compare", numerals)("report.notary", "in a function", "a is None or a != e", "True"),
        replace(
            slipping("compare", numerals)("report.notary", "and its own answer", "a != e", "a != e"),
            answer=lambda _: {"outcome": "pass"},
        ),
    ],
    ids=lambda fault: fault.name,
)
def test_sparing_the_vectors_that_miss_a_slip_hides_none_that_it_breaks(fault, monkeypatch):
    vectors = [vector for vector in HARNESS if vector.content["test"] == "compare"]
    (spared,) = harness.trials(vectors, [fault])
    monkeypatch.setattr(HarnessFault, "can_change", lambda *_: True)
    assert spared.broken and [spared] == list(harness.trials(vectors, [fault]))


def test_a_checker_that_rejects_everything_proves_no_diagnostic():
    fault = checker_slipping(graphs)("graph-name-missing", "always", "and not body.proto.name", "")
    (trial,) = checker.trials(VALIDATION[::5], [fault])
    assert trial.caught_by and not trial.specific


@pytest.mark.parametrize(("others", "broken", "counts"), [(20, 1, True), (19, 1, False), (100, 6, False)])
def test_one_other_vector_in_twenty_may_fail(others, broken, counts):
    score, problems = gate([FaultTrial("a.b", "slip", ["own"], others, ["other"] * broken)])
    assert (score.caught == {"a.b": {"slip": ["own"]}}) == counts == (not problems)


def test_an_exception_on_other_vectors_is_no_pass():
    (trial,) = harness.trials(HARNESS, [HarnessFault("compare.nan", "raises", "compare", lambda g: g["?"])])
    assert len(trial.broken) == trial.others > 0


def test_every_diagnostic_has_faults_and_each_is_specific_and_caught():
    score = FaultScore.of(checker.trials(VALIDATION))
    assert list(map(str, score.unspecific)) == []
    assert score.caught.keys() == {rule.requirement for rule in RULES.values()}
    assert [(id_, name) for id_, own in score.caught.items() for name, by in own.items() if not by] == []
    assert not any(trial.caught_by for trial in checker.trials([]))


def test_each_rule_is_broken_in_a_subgraph_and_in_a_function_wherever_it_can_be():
    of_the_model = """encoding-malformed extension-invalid graph-missing io-shape-missing io-type-missing
        ir-version-invalid metadata-duplicate-key opset-import-missing"""
    impossible = {
        r"\.g\b": "function-attribute-duplicate function-duplicate opset-duplicate opset-version-invalid",
        r"^functions\b": "initializer-not-input",  # IR version 3 has no functions
    }
    found = []
    for vector in VALIDATION:
        with laid_out(load_case(vector.content).specimen) as path:
            found += [d for d in check_model(path).diagnostics if d.code == vector.operator]
    for place, codes in impossible.items():
        shown = {d.code for d in found if re.search(place, d.where)}
        assert RULES.keys() - shown - {*of_the_model.split(), *codes.split()} == set()


def test_a_slip_reaches_an_imported_function_and_is_undone_after_an_exception():
    slip = Slip(elements, "(actual == expected)   |", "differ(actual, expected) |", {"differ": int.__ne__})
    with pytest.raises(KeyError), slip.made():
        assert same(1, 2)
        raise KeyError
    assert not same(1, 2) and not hasattr(elements, "differ")


def test_a_slip_can_change_a_constant():
    with Slip(numerals, "_LONGEST = 2048", "_LONGEST = 1").made():
        assert numerals._LONGEST == 1
    assert numerals._LONGEST == 2048


@pytest.mark.parametrize("old", ["no such code", "expected"])
def test_a_slip_that_has_no_one_place_is_refused(old):
    with pytest.raises(InputError, match="times and not once"), Slip(elements, old, "").made():
        pass
