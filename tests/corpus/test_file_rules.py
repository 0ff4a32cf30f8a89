"""The harness vectors decide which files are refused. These tests cover what a user is told."""

import json

import pytest
from jsonschema_rs import meta

from onnx_conformance.corpus.file_rules import vector_file_problems
from onnx_conformance.formats.schemas import load_schema
from onnx_conformance.model.features import TRAITS
from onnx_conformance.values.types import ELEMENT_TYPES
from tools.harness.operations import OPERATIONS
from tools.recipes.harness import files

DOCUMENTS = {
    vector.name: vector.content["given"]["document"] for vector in files.vectors() if "/file/" in vector.id
}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("vector_lost", "$.count: is not the number of vectors: 2 for 1 [vector.count]"),
        ("id_repeated", '$.vectors[2].id: is repeated: "ai.onnx/Relu/14/a" [vector.unique]'),
        (
            "input_missing",
            "$.vectors[0].content.data_sets[1].inputs: are not as many as the graph has: 0 for 1",
        ),
        (
            "value_data_short",
            "inputs[0]: cannot be decoded: 4 bytes do not make a float32 tensor of shape [2]",
        ),
        ("group_axis", "outputs[0].tolerance: does not fit its output: rank 1 has no axis 1"),
        ("expected_outside", "outputs[0]: misses its own tolerance: 2.0 at [1]"),
        ("feature_operator_hidden", 'features: do not describe the model: "Relu" is not listed'),
        ("unknown_member", '$.vectors[0]: has an unknown member: "rtol"'),
    ],
)
def test_problem_names_its_place_and_cause(name, line):
    (problem,) = vector_file_problems(DOCUMENTS[name])
    assert line in str(problem)


def test_no_wrong_member_ends_in_a_traceback():
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    for name in ("draws_ignored", "group_axis", "value_fill_rank_1", "validation_sound"):
        document = json.loads(json.dumps(DOCUMENTS[name]))
        for holder, key in list(places(document["vectors"][0]["content"])):
            kept = holder[key]
            for wrong in (None, 2**70, "1e999", []):
                holder[key] = wrong
                assert vector_file_problems(document) or wrong == kept
            holder[key] = kept


def test_schema_is_valid_and_lists_what_the_code_knows():
    schema = load_schema("vectors")
    meta.validate(schema)
    features = schema["$defs"]["features"]["properties"]
    assert set(features["traits"]["items"]["enum"]) == set(TRAITS)
    assert set(features["element_types"]["items"]["enum"]) == {type_.name for type_ in ELEMENT_TYPES}
    assert set(schema["$defs"]["harness"]["properties"]["test"]["enum"]) == set(OPERATIONS)
