"""The published corpus meets the requirements on a publisher."""

from dataclasses import replace

import pytest

from onnx_conformance.corpus.files import iter_vectors
from tools.harness.publication import publication_breaches

# One operator for each criterion and for each kind of tolerance.
OPERATORS = ["Add", "Erf", "Tanh", "Gemm", "Softmax", "Cast", "TopK", "RandomNormal", "SequenceMap"]


def counted(operator):
    return [v for v in iter_vectors(operators=[operator]) if not v.informative and "large" not in v.tags]


@pytest.mark.parametrize("operator", OPERATORS)
def test_published_vectors_break_no_requirement(operator):
    vectors = counted(operator)
    sample = vectors[:: len(vectors) // 8 + 1]
    assert sample and {v.id: found for v in sample if (found := publication_breaches(v))} == {}


@pytest.mark.parametrize(("distance", "breach"), [("0.001", "publish.admits"), ("0.5", "publish.sharp")])
def test_the_limit_on_random_draws_is_that_of_the_annex(distance, breach):
    vector = counted("RandomNormal")[0]
    (data_set,) = vector.content["data_sets"]
    (output,) = data_set["outputs"]
    outputs = [output | {"tolerance": output["tolerance"] | {"distance": distance}}]
    content = {**vector.content, "data_sets": [data_set | {"outputs": outputs}]}
    assert publication_breaches(replace(vector, content=content)) == [breach]
    assert publication_breaches(replace(vector, content=content, question="open")) == []
