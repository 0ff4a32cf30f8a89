from pathlib import Path

import pytest

from onnx_conformance.corpus.files import read_vector_file, render_vector_file
from onnx_conformance.model.catalogue import operator_versions
from onnx_conformance.resources import VECTORS
from tools.faults.operators.excuses import Excuse, read_excuses
from tools.faults.operators.refuting import search


def test_the_search_refutes_a_false_excuse_that_no_vector_does(tmp_path):
    triple = "ai.onnx/BatchNormalization/15"
    vectors = [v for v in read_vector_file(VECTORS / f"{triple}.json") if "large" not in v.tags]
    whole = [vector for vector in vectors if all(vector.model.graph.node[0].output)]
    (tmp_path / triple).parent.mkdir(parents=True)
    (tmp_path / f"{triple}.json").write_bytes(render_vector_file(triple, whole))
    false = Excuse("false", Path(), ("BatchNormalization/15: ignores `training_mode`",), "It raises.")
    (found,) = search(tmp_path, operator_versions()[triple], [false], 150, 0).refutations
    assert found.startswith("[false]") and 'Y, "", "" = BatchNormalization' in found


@pytest.mark.parametrize(
    "triple", ["ai.onnx/Add/6", "ai.onnx.ml/CategoryMapper/1", "ai.onnx.ml/SVMRegressor/1"]
)
def test_a_node_that_breaks_its_text_or_meets_an_open_question_refutes_nothing(triple):
    done = search(VECTORS, operator_versions()[triple], read_excuses(), 150, 0)
    assert done.faults and done.variations and done.refutations == ()
