import json

import onnx
import pytest

from onnx_conformance.claims.claim import EVALUATING
from onnx_conformance.claims.common import LIST, CommonUse, common_uses
from onnx_conformance.claims.profiles import PROFILES
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.model.derivation import model_features
from onnx_conformance.model.features import OperatorUse
from tools.benchmarks.real_models import export_resnet18
from tools.survey.exports import NETWORKS, PUBLISHED
from tools.survey.listing import list_of

COMMON = PROFILES[EVALUATING]["common"]
FLOAT, INT8 = ["tensor(float)"], ["tensor(int8)"]


def test_types_follow_the_operands_when_a_version_renames_its_variables():
    seen = OperatorUse("ai.onnx", "QuantizeLinear", 13, {"T1": FLOAT, "T2": INT8}, {}, ("y_zero_point",))
    early, late = list_of([seen])
    assert (early.versions, early.types) == ((13, 19, 21), {"T1": FLOAT, "T2": INT8})
    assert (late.versions[0], late.types) == (23, {"T1": FLOAT, "T2": FLOAT, "T3": INT8})


def test_a_number_is_free_once_it_is_varied_and_a_mode_never():
    gemm = OperatorUse("ai.onnx", "Gemm", 11, {"T": FLOAT}, {"transA": 0, "transB": 1})
    pad = OperatorUse("ai.onnx", "Pad", 13, {"T": FLOAT}, {"mode": "edge"})
    rows = {row.operator: row for row in list_of([gemm, pad])}
    assert rows["Gemm"] == CommonUse("Gemm", (13, 29), {"T": FLOAT}, {"transA": [0], "transB": []})
    assert rows["Pad"].attributes == {"mode": ["constant", "edge"]}


def test_an_operator_that_is_seen_on_integers_is_listed_on_float32_too():
    (row,) = list_of([OperatorUse("ai.onnx", "Abs", 13, {"T": INT8}, {})])
    assert row.types == {"T": FLOAT + INT8}


def test_the_list_is_of_the_models_that_the_survey_names():
    models = json.loads(LIST.read_bytes())["models"]
    assert {name.partition(".")[0] for name in models} == {
        n.partition(".")[0] for n in [*PUBLISHED, *NETWORKS]
    }


def test_every_listed_version_has_a_counted_vector_in_the_profile():
    listed = {f"ai.onnx/{row.operator}/{version}" for row in common_uses() for version in row.versions}
    vectors = iter_vectors(operators={row.operator for row in common_uses()})
    tried = {v.triple for v in vectors if not v.informative and COMMON.admits(v.features)}
    assert listed - tried == set()


@pytest.mark.parametrize("dynamo", [False, pytest.param(True, marks=pytest.mark.models)])
def test_an_export_that_was_not_surveyed_is_within_the_profile(tmp_path, dynamo):
    pytest.importorskip("torch")
    export_resnet18(tmp_path / "model.onnx", dynamo=dynamo)
    assert COMMON.admits(model_features(onnx.load(tmp_path / "model.onnx")))
