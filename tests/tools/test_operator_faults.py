from dataclasses import replace

import numpy as np
import pytest

from onnx_conformance.corpus.files import read_vector_file, render_vector_file
from onnx_conformance.corpus.upstream import read_cases
from onnx_conformance.errors import InputError
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.resources import VECTORS
from tools import ROOT
from tools.commands import main, options
from tools.faults import operators
from tools.faults.operators import renewal, scoring, staleness, tables, trial
from tools.faults.operators.catches import GRAPHS, UpstreamCatches
from tools.faults.operators.excuses import Excuse, apply_excuses, read_excuses
from tools.faults.operators.fault import OperatorFault, on_results
from tools.faults.operators.numbers import ten_bits, through_double
from tools.faults.operators.result import Score, StoredScores, read_result
from tools.faults.operators.scoring import score_cases, score_corpus
from tools.faults.operators.seeding import WRITTEN, faults_of

ROUND = "ai.onnx/Round/22"
TIES = "rounds ties away from zero"
BUG_CASES = ROOT / "tests" / "data" / "bug-cases"


def vectors_of(triple):
    return read_vector_file(VECTORS / f"{triple}.json")


def scored(folder, vectors):
    path = folder / f"{ROUND}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(render_vector_file(ROUND, vectors))
    return score_corpus(folder, [ROUND])[ROUND]


def names(triple):
    return {fault.name for fault in faults_of(triple)}


def excuse(*faults):
    return Excuse("why", ROOT / "reasons.toml", faults, "Because.")


def test_every_version_has_faults_with_distinct_names():
    for triple in operator_versions():
        assert 0 < len(names(triple)) == len(faults_of(triple)), triple


def test_the_tables_name_only_real_operators_and_every_written_fault_applies():
    entries = operator_versions().values()
    groups = [value for value in vars(tables).values() if isinstance(value, frozenset)]
    named = set().union(*groups, *(fault.operators for fault in WRITTEN))
    assert named - {entry.operator for entry in entries} == set()
    assert [fault.name for fault in WRITTEN if not any(map(fault.applies_to, entries))] == []


def test_faults_follow_the_schema_of_each_version():
    assert names("ai.onnx/ArgMax/12") - names("ai.onnx/ArgMax/11") == {
        "ignores `select_last_index`",
        "has another default for `select_last_index`",
        "has the meaning of version 11",
    }
    assert "passes int64 through double" in names("ai.onnx/Add/6") - names("ai.onnx/Add/1")


def test_losing_a_vector_lowers_the_score(tmp_path):
    assert all(scored(tmp_path, vectors_of(ROUND)).values())
    left = scored(tmp_path, [v for v in vectors_of(ROUND) if v.name.endswith("rank_0")])
    assert left.keys() == names(ROUND)
    assert left[TIES] is None
    assert left["gives rank 1 for rank 0"].endswith("rank_0")


def test_an_informative_vector_catches_nothing(tmp_path):
    assert not any(scored(tmp_path, [replace(v, question="open") for v in vectors_of(ROUND)]).values())


def test_only_a_wrong_answer_is_a_catch(monkeypatch):
    faults = [
        OperatorFault("raises", lambda call: 1 / 0),
        OperatorFault("is right", on_results(np.copy)),
        OperatorFault("is wrong", on_results(lambda x: x + 1)),
    ]
    monkeypatch.setattr(trial, "faults_of", lambda _: faults)
    assert list(trial.try_faults(vectors_of(ROUND), [ROUND])) == [(ROUND, "is wrong")]


def test_a_vector_that_fails_the_right_implementation_catches_nothing():
    vector = next(v for v in vectors_of(ROUND) if v.name == "float32_ties")
    (data,) = vector.content["data_sets"]
    other = next(v for v in vectors_of(ROUND) if v.name.endswith("rank_0")).content["data_sets"][0]
    broken = replace(vector, content={**vector.content, "data_sets": [data | {"outputs": other["outputs"]}]})
    assert (ROUND, TIES) in trial.try_faults([vector], [ROUND])
    assert trial.try_faults([broken], [ROUND]) == {}


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("pow_int64_every_digit", "passes int64 through double"),
        ("sign_int64_bit_31", "keeps 32 bits of int64"),
        ("nonzero_scalar", "takes a scalar for a vector"),
        ("reducemax_empty_axis", "gives 0 for a reduction of nothing"),
        ("gemm_inner_length_zero", "drops C when the inner length is 0"),
        ("maxpool_same_upper_dilated", "sizes SAME padding from the undilated kernel"),
        ("averagepool_end_pads_counted", "leaves the end padding out of the divisor"),
        ("convtranspose_stride_and_dilation", "drops the dilation beside a stride"),
        ("rnn_clip", "ignores `clip`"),
        ("quantizelinear_ties_to_even", TIES),
        ("dynamicquantizelinear_ties", TIES),
        ("matmulinteger_u8_s8_large_products", "saturates pairs of products at 16 bits"),
        ("softmax_11_flattens", "has the meaning of version 13"),
        ("resize_cubic_pytorch_length_one", "has no special case for an output of length 1"),
        ("cast_nan_to_bool", "casts NaN to false"),
        ("exp_of_nan", "turns NaN into infinity"),
        ("gatherelements_negative", "takes a negative `indices` for 0"),
        ("slice_backward_to_int_max", "slices backward to the front for the greatest `ends`"),
        ("topk_lower_index_first", "prefers the other of two equal elements"),
    ],
)
def test_the_case_of_a_real_bug_catches_the_fault_written_after_it(case, fault):
    upstream = score_cases(read_cases(BUG_CASES / case), list(operator_versions()))
    (triple,) = upstream.tested
    assert (triple, fault) in upstream.caught


def test_narrowing_changes_only_the_low_digits():
    cut = ten_bits(np.array([1 + 2**-10, 1 + 2**-12, -3e38, np.inf, np.nan], np.float32))
    np.testing.assert_allclose(cut, [1 + 2**-10, 1, -3e38, np.inf, np.nan], rtol=2**-11)
    assert cut[:2].tolist() == [1 + 2**-10, 1]
    assert through_double(np.array([2**53 + 1, 2**63 - 1, -7])).tolist() == [2**53, 2**63 - 1, -7]


def test_a_reason_excuses_only_the_survivors_that_it_names():
    own = {"ai.onnx/Round/11": {"a": None, "b": None}, ROUND: {"a": None}}
    assert apply_excuses([excuse("Round/11: a")], own) == ({("ai.onnx/Round/11", "a")}, [])


def test_a_reason_that_excuses_nothing_or_a_caught_fault_is_an_error():
    _, problems = apply_excuses([excuse("Round Relu: a")], {ROUND: {"a": "float32_ties"}})
    assert problems == [
        "reasons.toml: [why] excuses 'a', but ai.onnx/Round/22/float32_ties catches it",
        "reasons.toml: [why] excuses no fault by 'Relu/*: a'; remove that",
    ]


def test_a_reason_must_name_a_recorded_question(tmp_path):
    (tmp_path / "faults").mkdir()
    (tmp_path / "faults" / "x.toml").write_text('[x]\nreason = "So."\nquestion = "no"\nfaults = []\n')
    with pytest.raises(InputError, match=r"\[x\] names the unknown question no"):
        read_excuses(tmp_path)


def test_both_suites_are_scored_on_the_faults_that_are_not_equivalent(tmp_path):
    own = {"ai.onnx/Relu/14": {"a": "v"}, ROUND: {"a": "v", "b": None, "c": None}}
    upstream = UpstreamCatches(frozenset({(ROUND, "a"), (ROUND, "c")}), frozenset({ROUND}))
    result = StoredScores({(ROUND, "own"): staleness.Stamp("0", ("arithmetic",))}, own, upstream)
    (tmp_path / "result.json").write_text(result.render())
    assert read_result(tmp_path / "result.json") == result
    score = Score.of(result, [excuse("Round: c")])
    assert (score.ours, score.equivalent, score.survivors) == ((2, 3), 1, [(ROUND, "b")])
    assert score.upstream == (1, 3)
    assert "| Of the 1 versions that upstream tests | 2 | 1 | 50.0% | 1 | 50.0% |" in score.table()


def test_the_kinds_are_shown_apart_and_an_optimiser_answers_to_the_rule_on_graphs(monkeypatch):
    own = {
        ROUND: {"a": "v", "at size, b": "v", "at size, c": None, "in a later run, d": None},
        GRAPHS: {"in a graph, e": "casts/13/v"},
    }
    score = Score.of(StoredScores({}, own, UpstreamCatches(frozenset({(GRAPHS, "in a graph, e")}))), [])
    assert score.table().splitlines()[4:9] == [
        "| Plain | 1 | 1 | 100.0% | 0 | 0.0% |",
        "| Size | 2 | 1 | 50.0% | 0 | 0.0% |",
        "| Later run | 1 | 0 | 0.0% | 0 | 0.0% |",
        "| Graph | 1 | 1 | 100.0% | 1 | 100.0% |",
        "| All | 5 | 3 | 60.0% | 1 | 20.0% |",
    ]
    monkeypatch.setattr(operators, "current_score", lambda: score)
    assert operators.stored().caught["evaluate.graph"] == {"in a graph, e": ["conformance.graph/casts/13/v"]}
    assert operators.stored().upstream == (0, 4)


def test_a_damaged_result_is_refused(tmp_path):
    (tmp_path / "result.json").write_text("[]")
    with pytest.raises(InputError, match=r"cannot be read .* run `make faults`"):
        read_result(tmp_path / "result.json")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command in a project that has one operator version."""
    (tmp_path / "faults.md").write_text("<!-- scores -->\n<!-- end of scores -->\n")
    scored(tmp_path, vectors_of(ROUND))
    monkeypatch.setattr(renewal, "MANUAL", tmp_path / "faults.md")
    for module in (operators, renewal):
        monkeypatch.setattr(module, "RESULT", tmp_path / "result.json")
        monkeypatch.setattr(module, "VECTORS", tmp_path)
        monkeypatch.setattr(module, "read_excuses", list)
    for module in (options, staleness):
        monkeypatch.setattr(module, "operator_versions", lambda: {ROUND: operator_versions()[ROUND]})
    monkeypatch.setattr(scoring, "try_optimisers", lambda _: {})

    def run(*words):
        upstream = str(BUG_CASES / "exp_of_nan")
        status = main(["faults", "--upstream", upstream, *words])
        return status, "".join(capsys.readouterr())

    return run


def test_check_passes_after_a_run_and_trusts_no_stamp(run, tmp_path):
    assert run()[0] == run("--check")[0] == 0
    assert "| 100.0% | 0 | 0.0% |" in (tmp_path / "faults.md").read_text()
    result = tmp_path / "result.json"
    result.write_text(result.read_text().replace('"float32_shape_rank_0"', '"forged"'))
    status, text = run("--check")
    assert status == 1
    assert "'gives rank 1 for rank 0': the stored result has forged, this run float32_shape_rank_0" in text


def test_a_missed_target_fails(run, tmp_path):
    scored(tmp_path, [v for v in vectors_of(ROUND) if "rank_0" not in v.name])
    for status, text in (run(), run("--check")):
        assert status == 1
        assert "survives: ai.onnx/Round/22 gives rank 1 for rank 0" in text
        assert "and the target is 99%" in text


def test_a_stale_score_is_refused_and_only_that_is_renewed(run, tmp_path, monkeypatch):
    assert "Scored 2 of 2" in run()[1] and "Scored 0 of 2" in run()[1] and "Scored 2 of 2" in run("--all")[1]
    scored(tmp_path, [v for v in vectors_of(ROUND) if "rank_0" not in v.name])
    status, text = run("--check")
    assert status == 2 and f"is stale: the vectors or the code of {ROUND} changed" in text
    monkeypatch.setattr(renewal, "open_source", None)  # upstream's cases rest on none of our vectors
    text = run()[1]
    assert "Scored 1 of 2" in text and f"survives: {ROUND} gives rank 1 for rank 0" in text


def test_an_unknown_operator_is_named(run):
    status, text = run("--op", "Rund")
    assert status == 2
    assert "there is no operator 'Rund'" in text
