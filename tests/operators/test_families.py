"""From an operator's name, one folder."""

from onnx_conformance.corpus.edition import published_manifest
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.generate.build import vectors_of
from onnx_conformance.generate.library import recipes_by_triple
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.operators import FAMILIES, family_of
from onnx_conformance.operators.registry import definitions
from onnx_conformance.recipes import tabled


def test_table_lists_each_operator_once():
    listed = " ".join(FAMILIES.values()).split()
    assert sorted(listed) == sorted({entry.operator for entry in operator_versions().values()})


def test_definition_and_recipes_lie_in_the_folder_that_the_table_names():
    recipes = recipes_by_triple()
    for triple, entry in operator_versions().items():
        folder = f"onnx_conformance.operators.{family_of(entry.operator)}"
        written_in = {recipe.cook.__module__ for recipe in recipes[triple]}
        assert written_in - {tabled.__name__} == {
            f"{folder}.recipes"
        }  # `tabled` cooks the family's own tables
        defined_in = definitions()[entry.domain, entry.operator, entry.version].function.__module__
        assert defined_in == f"{folder}.definitions", triple


def test_every_tag_of_edition_1_selects_what_it_did():
    now = {vector.id: vector.tags for vector in iter_vectors() if vector.revision == 1}
    entries = published_manifest("1").entries
    assert {"forests", "lookalikes", "ml_edges"} <= {tag for entry in entries for tag in entry.tags}
    assert [entry.id for entry in entries if now.get(entry.id, entry.tags) != entry.tags] == []


def test_seed_changes_the_values_and_not_the_questions():
    def drawn(seed):
        return {v.id: v.content for v in vectors_of(recipes_by_triple(["Add"])["ai.onnx/Add/14"], seed=seed)}

    published = {v.id: v.content for v in iter_vectors(operators=["Add"]) if v.triple == "ai.onnx/Add/14"}
    fresh = drawn(7)
    assert drawn(0) == published
    assert fresh == drawn(7)
    assert fresh.keys() == published.keys()
    assert fresh["ai.onnx/Add/14/float32_values"] != published["ai.onnx/Add/14/float32_values"]
