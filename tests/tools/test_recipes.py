from functools import partial

import numpy as np
import pytest

from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.generate.build import RecipeError, vectors_of
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.recipes import Case, Graph
from onnx_conformance.recipes.book import Recipe
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.values.types import FLOAT32
from tools.gate import explaining, records, witnesses
from tools.recipes.gaps import gaps


def made(triple, cook):
    cook.__doc__ = "A purpose."
    return vectors_of([Recipe(cook, triple, operator_versions().get(triple), (FLOAT32,), "case", "test")])


def test_one_case_serves_as_attribute_and_as_input():
    def cook(s):
        return Case(s.numbers((2, 3)), axes=[1]).also_dynamic()

    (old,) = made("ai.onnx/ReduceSum/11", cook)
    static, dynamic = made("ai.onnx/ReduceSum/13", cook)
    assert old.features.operators[0].attributes == {"axes": [1]}
    assert old.features.opsets == {"ai.onnx": (11, 12)}
    assert [t.name for t in static.model.graph.initializer] == ["axes"]
    assert (dynamic.name, dynamic.features.traits) == ("float32_case_dynamic", ("dynamic",))


def test_misspelt_operand_is_an_error_rather_than_a_skipped_case():
    with pytest.raises(RecipeError, match=r"no version of Elu has \['alfa'\]"):
        made("ai.onnx/Elu/6", lambda s: Case(s.numbers(2), alfa=1))


def test_result_that_the_text_leaves_open_is_never_normative():
    def overflow(s):
        return Case(s.tensor([127], "int8"), s.tensor([1], "int8"))

    with pytest.raises(RecipeError, match="integer-overflow"):
        made("ai.onnx/Add/14", overflow)
    (vector,) = made("ai.onnx/Add/14", lambda s: overflow(s).may_ask("integer-overflow"))
    assert vector.question == "integer-overflow"


def test_only_the_question_that_cancels_is_passed_over():
    def twice(s):
        operands = {"A": s.tensor([127], "int8"), "B": s.tensor([1], "int8")}
        return Graph("P = Add(A, B) Q = Add(B, A) Y = Equal(P, Q)", "Y", **operands)

    (vector,) = made("ai.onnx/Add/14", lambda s: twice(s).cancels("integer-overflow"))
    assert not vector.informative
    with pytest.raises(RecipeError, match="integer-overflow"):
        made("ai.onnx/Add/14", lambda s: twice(s).cancels("integer-rounding"))


def test_inputs_with_no_bound_are_refused():
    with pytest.raises(RecipeError, match="refused in 30 draws: an intermediate result could overflow"):
        made(
            "conformance.graph/t/21",
            lambda s: Graph("E = Exp(X) D = Sub(E, Z) Y = Log(D)", "Y", X=s.tensor(1), Z=s.tensor(2.7182815)),
        )


def test_graph_bound_holds_a_fused_multiply_add():
    def cook(s):
        return Graph("P = Mul(A, B) Y = Add(P, C)", "Y", A=s.numbers(50), B=s.numbers(50), C=s.numbers(50))

    (data_set,) = made("conformance.graph/t/21", cook)[0].data_sets
    a, b, c = data_set.inputs
    fused = (a.astype(np.float64) * b + c).astype(np.float32)
    assert not np.array_equal(fused, a * b + c)
    assert compare_outputs([fused], data_set.outputs) is None
    assert compare_outputs([a * b + c], data_set.outputs) is None


def test_gaps_names_missing_cells_and_attributes():
    entry = operator_versions()["ai.onnx/Elu/22"]
    vectors = [v for v in iter_vectors(operators=["Elu"]) if v.triple == entry.triple]
    assert list(gaps(entry, vectors, set())) == []
    assert list(gaps(entry, [], set())) == ["no vector"]
    fewer = [v for v in vectors if v.name.endswith("_values") and "bfloat16" not in v.name]
    assert list(gaps(entry, fewer, set())) == ["cells T=tensor(bfloat16)", "never given: alpha"]


def test_only_a_wrong_answer_or_a_crash_needs_explaining(tmp_path):
    results = [
        Result("a", Outcome.FAIL),
        Result("b", Outcome.ERROR, refused=True),
        Result("c", Outcome.ERROR),
        Result("d", Outcome.PASS),
    ]
    known = [records.Divergence("cause", tmp_path, "reason", ("a", "d"))]
    assert [result.id for result in witnesses.unexplained(results, known)] == ["c"]
    assert witnesses.outdated(results, known) == [("d", known[0])]


def test_explaining_one_family_keeps_the_entries_of_another(tmp_path, monkeypatch):
    path = tmp_path / "divergences" / "w" / "first.toml"
    path.parent.mkdir(parents=True)
    path.write_text('[cause]\nreason = "Why."\nvectors = ["t/mended", "t/not_run", "t/withdrawn"]\n')
    monkeypatch.setattr(records, "RECORDS", tmp_path)
    monkeypatch.setattr(records, "divergences", partial(records.divergences, root=tmp_path))
    results = [Result("t/mended", Outcome.PASS), Result("t/new", Outcome.FAIL)]
    explaining.refile("w", "second", {"t/mended", "t/not_run", "t/new"}, results, [("cause", "new", "")])
    assert records.divergences("w") == [records.Divergence("cause", path, "Why.", ("t/new", "t/not_run"))]
