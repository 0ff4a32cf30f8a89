from dataclasses import replace

import pytest

from onnx_conformance.claims.claim import (
    EVALUATING,
    VALIDATING,
    Claim,
    Exclusion,
    load_claim,
    store_claim,
)
from onnx_conformance.claims.files import claim_problems, unknown_names
from onnx_conformance.claims.selection import select, selects
from onnx_conformance.corpus.filters import Shard
from onnx_conformance.corpus.manifest import load_entry
from onnx_conformance.formats.schemas import header
from onnx_conformance.model.features import Features, OperatorUse
from tests.reports.samples import CLAIM, VECTORS

FULL = Claim(EVALUATING, "full", 10, {"ai.onnx": 21, "ai.onnx.ml": 3})
RNN = OperatorUse("ai.onnx", "RNN", 14, {"T": ["tensor(float)"]}, {"layout": 1}, ("B",))
ADD = OperatorUse("ai.onnx", "Add", 14, {"T": ["tensor(double)"]})


def entry(kind="evaluation", **features):
    return load_entry(
        {"id": "a/b/1/c", "kind": kind, "features": {"opsets": {"ai.onnx": [13, 25]}} | features}
    )


@pytest.mark.parametrize(
    ("vector", "selected"),
    [
        (entry(opsets={"ai.onnx": [1, 5]}), True),
        (entry(opsets={"ai.onnx": [21, 25]}), True),
        (entry(opsets={"ai.onnx": [22, 25]}), False),
        (entry(opsets={"ai.onnx": [13, 25], "ai.onnx.preview": [1, 1]}), False),
        (entry(opsets={"ai.onnx": [13, 25], "local": [1, 1]}), True),
        (entry(ir_version=10), True),
        (entry(ir_version=11), False),
        (entry("validation"), False),
        (entry("harness"), False),
    ],
)
def test_claim_reaches_up_to_its_versions_and_only_its_kind(vector, selected):
    assert selects(FULL, vector) is selected


@pytest.mark.parametrize(
    ("vector", "profiles"),
    [
        (entry(), {"full", "core", "static"}),
        (entry(traits=["dynamic"]), {"full", "core"}),
        (entry(traits=["sequence"]), {"full"}),
        (entry(opsets={"ai.onnx.ml": [1, 5]}, operators=[{"triple": "ai.onnx.ml/Scaler/1"}]), {"full", "ml"}),
    ],
)
def test_profiles_of_the_evaluating_class(vector, profiles):
    assert {
        p for p in ("full", "core", "static", "ml") if selects(replace(FULL, profile=p), vector)
    } == profiles


def test_strict_profile_owes_the_base_vectors_too():
    vectors = [entry("validation", profile=profile) for profile in ("base", "strict")]
    base = replace(FULL, conformance_class=VALIDATING, profile="base")
    assert select(base, vectors).sent == (vectors[0],)
    assert select(replace(base, profile="strict"), vectors).sent == tuple(vectors)


@pytest.mark.parametrize(
    ("exclusion", "covers"),
    [
        (Exclusion(operator="RNN"), True),
        (Exclusion("ai.onnx.ml", "RNN"), False),
        (Exclusion("ai.onnx"), True),
        (Exclusion(operator="RNN", versions=(7, 14)), True),
        (Exclusion(operator="RNN", versions=(22,)), False),
        (Exclusion(operator="RNN", types={"T": ["tensor(double)"]}), False),
        (Exclusion(operator="Add", types={"T": ["tensor(int8)", "tensor(double)"]}), True),
        (Exclusion(operator="RNN", attributes={"layout": [1]}), True),
        (Exclusion(operator="RNN", attributes={"layout": [0]}), False),
        (Exclusion(operator="RNN", attributes={"layout": [True]}), False),
        (Exclusion(operator="RNN", attributes={"layout": []}), True),
        (Exclusion(operator="RNN", attributes={"clip": []}), False),
        (Exclusion(operator="RNN", operands=("B", "initial_h")), False),
        (Exclusion(element_type="float64"), True),
        (Exclusion(operator="RNN", trait="dynamic"), False),
        (Exclusion(trait="empty"), True),
    ],
    ids=str,
)
def test_exclusion_needs_all_its_conditions_on_one_use(exclusion, covers):
    vector = replace(entry(), features=Features(7, {}, (RNN, ADD), ("float32", "float64"), ("empty",)))
    claim = load_claim(store_claim(replace(FULL, exclusions=(exclusion,))))
    assert claim.exclusions == (exclusion,)
    assert bool(select(claim, [vector]).excluded) is covers


def test_every_vector_is_in_exactly_one_shard():
    assert all(sum(Shard(index, 3).keeps(vector) for index in (1, 2, 3)) == 1 for vector in VECTORS)


@pytest.mark.parametrize(
    ("change", "requirement"),
    [
        ({"profile": "strict"}, "claim.profile"),
        ({"profile": "ml"}, "claim.opsets"),
        ({"rejection_only": True}, "claim.rejection-only"),
        ({"exclusions": [{"domain": "ai.onnx.ml"}]}, "claim.exclusion-domain"),
    ],
)
def test_claim_must_make_sense(change, requirement):
    problems = claim_problems(header("claim") | store_claim(CLAIM) | change)
    assert [problem.requirement for problem in problems] == [requirement]


def test_real_attribute_written_as_a_number_gets_a_warning():
    vector = entry(operators=[{"triple": "ai.onnx/Elu/6", "attributes": {"alpha": "2.0"}}])
    claim = replace(CLAIM, exclusions=(Exclusion(operator="Elu", attributes={"alpha": [2]}),))
    (warning,) = unknown_names(claim, [vector])
    assert warning.endswith('no vector has Elu with alpha = 2; the values given are such as "2.0"')


def test_slip_in_an_exclusion_gets_a_warning_with_the_nearest_name():
    slips = (Exclusion(operator="relu"), Exclusion(operator="Abs", types={"T": ["tensor(float32)"]}))
    first, second = unknown_names(replace(CLAIM, exclusions=slips), VECTORS)
    assert first == '$.exclusions[0]: no vector has the operator "relu"; did you mean "Relu"?'
    assert second.endswith('did you mean "tensor(float)"?')
