import re
from collections import Counter
from functools import cache

import numpy as np
import pytest

from onnx_conformance.generate.build import RecipeError, vectors_of
from onnx_conformance.generate.library import books
from onnx_conformance.graphs.book import PatternBook, rows
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.walking import nested
from tools import ROOT
from tools.publish.passes import IdlePass, problems, vectors_changed


def derived(body, **options):
    book = PatternBook("test", types=("float32", "float16"))
    book.add("A purpose.", (3, 4), rows, {"pattern": body}, **options)
    return {
        v.name.removeprefix("float32_"): v
        for r in book.recipes_for(())
        for v in vectors_of([r])
        if "/17/" in v.id
    }


@cache
def dense():
    return derived(lambda g, x: x @ g.weights(x) + g.row(x))


def operators(vector):
    return [node.op_type for node in nested(vector.model.graph.node)]


def computed(vector):
    """The dense layer in NumPy, which shares nothing with the tracer."""
    weights, bias = (
        np.frombuffer(t.raw_data, np.float32).reshape(t.dims) for t in vector.model.graph.initializer
    )
    return [data_set.inputs[0] @ weights + bias for data_set in vector.data_sets]


@pytest.mark.parametrize("name", ["plain", "rank_1", "rank_5", "no_rows", "add_input_1_wider", "later_runs"])
def test_expected_values_are_those_of_the_pattern(name):
    vector = dense()[name]
    for y, data_set in zip(computed(vector), vector.data_sets, strict=True):
        assert compare_outputs([y], data_set.outputs) is None
        assert not y.size or compare_outputs([y.astype(np.float16).astype(np.float32)], data_set.outputs)


def test_each_variation_changes_what_its_name_says():
    vectors = dense()
    assert operators(vectors["cast_before_add_input_0"]) == ["MatMul", "Cast", "Add"]
    product, total = vectors["add_swapped"].model.graph.node
    assert total.input[1] == product.output[0]
    assert len(vectors["matmul_is_output"].model.graph.output) == 2
    assert vectors["add_input_1_higher_rank"].data_sets[0].outputs[0].value.shape == (1, 3, 4)
    assert len(vectors["add_input_1_fed"].data_sets[0].inputs) == 2
    assert [node.op_type for node in vectors["in_if"].model.graph.node] == ["If"]
    assert [n.op_type for n in vectors["in_function"].model.functions[0].node] == ["MatMul", "Add"]
    assert ["variation" in vectors[name].tags for name in ("plain", "square")] == [False, True]


def test_later_runs_change_values_then_shapes_and_return_to_the_first():
    first, second, third, last = (data_set.inputs[0] for data_set in dense()["later_runs"].data_sets)
    assert first.shape == second.shape != third.shape
    assert not np.array_equal(first, second)
    assert np.array_equal(first, last)


def test_a_variation_that_cannot_be_is_passed_over_but_a_pattern_is_not():
    assert "rank_0" not in dense()
    with pytest.raises(RecipeError, match="float32_plain"):
        derived(lambda g, x: x / (g.Sigmoid(x) - g.Sigmoid(x)), minor=True)


def test_no_two_books_have_a_topic_of_one_name():
    topics = Counter(name for book in books() if isinstance(book, PatternBook) for name in book.patterns)
    others = {name for book in books() if not isinstance(book, PatternBook) for name, _ in book.contents()}
    assert topics
    assert [name for name, count in topics.items() if count > 1 or name in others] == []


def test_the_manual_names_only_variations_that_exist():
    table = (ROOT / "docs/graphs.md").read_text().partition("| Variation |")[2].partition("\n\n")[0]
    files = (ROOT / "vectors/conformance.graph").rglob("*.json")
    names = {name for path in files for name in re.findall(r'"id": ?"[^"]*/(\w+)"', path.read_text())}
    assert {name for name in re.findall(r"`(\w+)`", table) if not {name, f"float32_{name}"} & names} == set()


def test_passes_are_counted_from_the_optimisers_own_log():
    changed = vectors_changed([dense()[name] for name in ("plain", "square", "matmul_is_output")])
    assert (changed["MatMulAddFusion"], changed["LayerNormFusionL1"]) == (2, 0)


def test_an_idle_pass_needs_a_reason_and_a_busy_one_has_none(tmp_path):
    record = IdlePass("why", tmp_path, ("Busy", "Excused"), "A reason.")
    lines = list(problems({"Busy": 1, "Excused": 0, "Idle": 0}, dict.fromkeys(record.passes, record)))
    assert len(lines) == 2
    assert "Idle changes no vector" in lines[0]
    assert "excuses Busy" in lines[1]
