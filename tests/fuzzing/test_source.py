"""What is drawn."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import pytest

from onnx_conformance import check_model, compare_outputs
from onnx_conformance.claims.claim import EVALUATING, Claim, Exclusion
from onnx_conformance.corpus.vector import content_digest
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.reference import ReferenceEvaluator
from onnx_conformance.fuzzing.source import FreshVectors
from onnx_conformance.model.interface import input_names
from onnx_conformance.model.walking import all_nodes

CLAIM = Claim(EVALUATING, "full", 10, {"ai.onnx": 21})


@cache
def sample():
    return drawn(100)


def drawn(count, *topics, claim=CLAIM, seed=1):
    return list(map(FreshVectors(claim, seed, topics).vector, range(count)))


def digest(vector):
    return content_digest(vector.content)


def operators(vectors):
    return {node.op_type for vector in vectors for node in all_nodes(vector.model)}


def test_fresh_vectors_are_valid_and_normative_and_pass_the_reference():
    for vector in sample():
        assert check_model(vector.model).valid and not vector.informative, vector.id
        for each in vector.data_sets:
            feeds = dict(zip(input_names(vector.model), each.inputs, strict=True))
            assert not compare_outputs(ReferenceEvaluator(vector.model).run(None, feeds), each.outputs)


def test_they_hold_single_nodes_larger_graphs_and_later_runs():
    sizes = [len(vector.model.graph.node) for vector in sample()]
    assert sizes.count(1) > 30 and sum(size > 5 for size in sizes) > 10
    assert any(len(vector.data_sets) > 1 for vector in sample())
    assert len(operators(sample())) > 50


def test_a_vector_follows_from_the_seed_and_its_number_alone():
    script = (
        "from tests.fuzzing.test_source import CLAIM, FreshVectors, digest\n"
        "source = FreshVectors(CLAIM, 1)\n"
        "print(*(digest(source.vector(number)) for number in range(99, 79, -1)))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    digests = [digest(vector) for vector in sample()]
    assert printed.stdout.split() == digests[:79:-1]
    assert not {digest(vector) for vector in drawn(10, seed=2)} & set(digests)


def test_the_claim_bounds_operator_sets_and_its_exclusions_are_avoided():
    excluded = (Exclusion(operator="Add"), Exclusion(element_type="float16"))
    vectors = drawn(30, "Add", "Mul", "Relu", claim=Claim(EVALUATING, "full", 7, {"ai.onnx": 13}, excluded))
    assert operators(vectors) - {"Constant"} == {"Mul", "Relu"}
    assert max(entry.version for vector in vectors for entry in vector.model.opset_import) <= 13
    assert not any("float16" in vector.features.element_types for vector in vectors)


def test_a_pattern_brings_its_own_operators():
    assert operators(drawn(5, "layer_norm")) >= {"ReduceMean", "Sqrt"}


def test_an_operator_without_a_move_gets_twins_of_its_vectors():
    vectors = drawn(5, "Scaler", claim=replace(CLAIM, opsets={"ai.onnx": 21, "ai.onnx.ml": 5}))
    assert operators(vectors) == {"Scaler"}
    assert len({digest(vector) for vector in vectors}) == 5


def test_no_draw_is_spent_on_an_operator_that_the_claim_rules_out(monkeypatch):
    for kind in ("_single", "_spliced"):
        monkeypatch.setattr(FreshVectors, kind, lambda *_: pytest.fail("an operator of ai.onnx is drawn"))
    vectors = drawn(5, claim=Claim(EVALUATING, "ml", 10, {"ai.onnx": 21, "ai.onnx.ml": 3}))
    assert all("ai.onnx.ml" in vector.features.opsets for vector in vectors)
    with pytest.raises(InputError, match="nothing to draw"):
        FreshVectors(replace(CLAIM, exclusions=(Exclusion(operator="Relu"),)), 1, ["Relu"])


def test_a_claim_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match="within the claim"):
        drawn(1, "Scaler")
