"""The harness vectors, and the seeded faults that show that they can fail."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from onnx_conformance.corpus.files import render_vector_file
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.judge.deviation import RULES
from onnx_conformance.model.features import Features
from onnx_conformance.resources import VECTORS
from tools.faults.harness import FAULTS, implementations, trials
from tools.faults.harness.fault import HarnessFault
from tools.gate.faults import FaultScore
from tools.harness.operations import OPERATIONS
from tools.harness.run import check, disagrees
from tools.recipes.harness import vectors
from tools.recipes.harness.kit import model, output, stored, tensor

ALL = list(vectors())
BY_NAME = {vector.id.removeprefix("conformance.harness/"): vector for vector in ALL}
STATED = {
    id_
    for path in (Path(__file__).parents[2] / "spec").rglob("*.md")
    for id_ in re.findall(r"^:id: (\S+)", path.read_text(encoding="utf-8"), re.MULTILINE)
}


def test_package_gives_the_expected_result_of_every_harness_vector():
    assert len(BY_NAME) == len(ALL)
    assert {vector.id: problem for vector in ALL if (problem := check(vector))} == {}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("exact/1/subnormal", {"expect": {"outcome": "pass"}}, 'expected outcome "pass", got "fail"'),
        ("exact/1/subnormal", {"expect": {"deviation": {"index": [1]}}}, "expected deviation"),
        (
            "claim/1/evaluating",
            {"expect": {"refusal": "claim.schema"}},
            'expected refusal "claim.schema", but',
        ),
        ("probe/1/unexplained", {"expect": {"covered": ["relu_again"]}}, "expected covered"),
        ("shard/1/abc", {"given": {}}, "the harness raised KeyError"),
    ],
)
def test_check_says_how_the_answer_differs(name, change, message):
    vector = BY_NAME[name]
    assert message in check(replace(vector, content={**vector.content, **change}))


def test_every_stated_requirement_has_a_fault_and_every_deviation_a_requirement():
    assert {fault.requirement for fault in (*FAULTS, *implementations.FAULTS)} == STATED
    assert set(RULES) - STATED == {"upstream.allclose"}


@pytest.fixture(scope="module")
def tried():
    return list(trials(ALL))


def test_every_wrong_harness_is_caught_by_the_vectors_of_its_requirement(tried):
    score = FaultScore.of(tried)
    scores = score.caught
    assert list(map(str, score.unspecific)) == []
    assert sum(map(len, scores.values())) == len(FAULTS)
    assert [(id_, name) for id_, faults in scores.items() for name, ids in faults.items() if not ids] == []


def objects(vector):
    expect = vector.content["expect"]
    return "refusal" in expect or expect.get("outcome") == "fail" or expect.get("breaches")


def test_no_requirement_rests_on_faults_that_only_switch_it_off(tried):
    """Such a fault is caught by just those vectors in which the rule objects, as a filter would be."""
    partly_right = set()
    for fault, trial in zip(FAULTS, tried, strict=True):
        own = [v for v in ALL if fault.requirement in v.requirements and v.content["test"] == fault.test]
        if set(trial.caught_by) != {vector.id for vector in own if objects(vector)}:
            partly_right.add(fault.requirement)
    assert {fault.requirement for fault in FAULTS} - partly_right == set()


def test_any_harness_may_name_another_requirement_for_a_refusal():
    assert not disagrees({"refusal": "claim.schema"}, {"refusal": "claim.profile"})
    assert disagrees({"accepted": True}, {"refusal": "claim.profile"})


def test_neither_a_right_harness_nor_one_that_raises_counts_as_caught():
    faults = [
        HarnessFault("compare.nan", "right", "compare", OPERATIONS["compare"]),
        HarnessFault("compare.nan", "raises", "compare", lambda given: given["no such member"]),
    ]
    assert [trial.caught_by for trial in trials(ALL, faults)] == [[], []]


def test_corpus_catches_a_wrong_implementation_of_each_rule_on_consumers():
    scores = FaultScore.of(implementations.trials(VECTORS)).caught
    caught = [name for faults in scores.values() for name, ids in faults.items() if ids]
    assert sorted(caught) == sorted(fault.name for fault in implementations.FAULTS)


def test_each_wrong_optimizer_is_caught_by_its_own_graph_alone(tmp_path):
    graphs = {
        "merged": ("A = Cast <to=6> (X) B = Cast <to=1> (X) Y = Identity (B)", [[0.5, 1], [2, 3]]),
        "Casts": ("A = Cast <to=6> (X) Y = Cast <to=1> (A)", [[0, 1], [2, 3]]),
        "Transposes": ("A = Transpose <perm=[0,1]> (X) Y = Transpose (A)", [[0.5, 2], [1, 3]]),
    }
    made, triple = [], "g/casts_and_transposes/13"
    for name, (body, y) in graphs.items():
        text = f'<ir_version: 7, opset_import: ["" : 13]> g (float[2,2] X) => (float[2,2] Y) {{ {body} }}'
        data_set = {"inputs": [stored(tensor([[0.5, 1], [2, 3]]))], "outputs": [output(tensor(y))]}
        content = {"model": model(text), "data_sets": [data_set]}
        made.append(Vector(f"{triple}/{name}", "evaluation", "", content, Features(), ("evaluate.graph",)))
    (tmp_path / triple).parent.mkdir(parents=True)
    (tmp_path / f"{triple}.json").write_bytes(render_vector_file(triple, made))
    for fault, ids in FaultScore.of(implementations.trials(tmp_path)).caught["evaluate.graph"].items():
        assert ids == [f"{triple}/{name}" for name in graphs if name in fault] != []
