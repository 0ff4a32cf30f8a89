from collections import Counter

import pytest

from onnx_conformance.checker.check import check_model
from onnx_conformance.checker.codes import RULES
from onnx_conformance.claims.claim import VALIDATING, Claim
from onnx_conformance.claims.reach import ACCEPTS, APPLIES_FROM, LOWEST
from onnx_conformance.claims.selection import selects
from onnx_conformance.corpus.validation import laid_out, load_case
from onnx_conformance.judge.validation import Reply, judge_validation
from onnx_conformance.model.limits import NEWEST_OPSETS
from tools.gate import records
from tools.recipes.validation import vectors

VECTORS = list(vectors())
CASES = {vector.id: load_case(vector.content) for vector in VECTORS}


def found(specimen, profile="strict"):
    with laid_out(specimen) as path:
        return check_model(path, profile=profile)


def test_each_rule_is_broken_by_at_least_three_models():
    counts = Counter(vector.operator for vector in VECTORS if CASES[vector.id].diagnostics)
    assert [code for code in RULES if counts[code] < 3] == []
    assert len(CASES) == len(VECTORS)


def test_each_model_breaks_its_own_rule_alone_and_its_twin_none():
    for vector in VECTORS:
        case = CASES[vector.id]
        if case.twin:
            codes = {diagnostic.code for diagnostic in found(case.specimen).diagnostics}
            assert vector.operator in codes <= set(case.diagnostics), vector.id
            assert found(case.twin).diagnostics == (), vector.id
        else:
            assert found(case.specimen).valid, vector.id


def test_the_base_rules_suffice_for_the_base_vectors():
    for vector in VECTORS:
        case = CASES[vector.id]
        if vector.features.profile == "base" and not case.conforms:
            assert not found(case.specimen, "base").valid, vector.id


@pytest.mark.parametrize("valid", [True, False])
def test_one_verdict_for_everything_fails_every_vector_that_expects_rejection(valid):
    for case in CASES.values():
        deviation = judge_validation(case.conforms, case.diagnostics, [Reply(valid)] * len(case.specimens))
        assert (deviation is None) == (valid and case.conforms)


def test_open_questions_exist_and_show_existing_vectors():
    questions = records.questions()
    for rule in RULES.values():
        if rule.question:
            assert questions[rule.question].vectors
            assert set(questions[rule.question].vectors) <= CASES.keys()


@pytest.mark.parametrize("code", RULES)
def test_each_rule_is_broken_at_the_lowest_versions_at_which_it_applies_and_below_them_not(code):
    def selected(ir_version, opset):
        claim = Claim(VALIDATING, RULES[code].profile, ir_version, {"ai.onnx": opset})
        return [v for v in VECTORS if v.operator == code and CASES[v.id].diagnostics and selects(claim, v)]

    ir_version, opset = APPLIES_FROM.get(code, LOWEST)
    assert selected(ir_version, opset)
    assert not selected(ir_version - 1, NEWEST_OPSETS["ai.onnx"])


def test_the_name_says_whether_a_model_breaks_a_rule():
    assert [v.id for v in VECTORS if v.name.startswith(ACCEPTS) == bool(CASES[v.id].diagnostics)] == []


@pytest.mark.parametrize("valid", [True, False])
def test_one_decision_for_everything_fails_whatever_is_left_of_a_claim_with_nothing_untried(valid):
    """Every claim owes `graph-cycle`, so at least one of these vectors is sent."""
    assert RULES["graph-cycle"].profile == "base"
    assert "graph-cycle" not in APPLIES_FROM
    for vector in VECTORS:
        case = CASES[vector.id]
        if vector.operator == "graph-cycle" and not vector.name.startswith(ACCEPTS):
            assert judge_validation(case.conforms, case.diagnostics, [Reply(valid)] * 2)
