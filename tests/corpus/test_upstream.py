import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from onnx_conformance.corpus.collect import open_source
from onnx_conformance.corpus.upstream import read_cases
from onnx_conformance.corpus.upstream_tolerance import CannotCarry, covering_tolerance
from onnx_conformance.corpus.upstream_writing import write_case
from onnx_conformance.corpus.vector import DataSet
from onnx_conformance.errors import InputError
from onnx_conformance.judge.tolerances import Allclose, AnyOf, Exact, Expected, Interval, Unordered
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.run import run_vectors
from tests.runner.toy_vectors import one_node, tensor_type


def neg_case(folder, x, y, tolerance=None):
    model = one_node("Neg", [tensor_type(x)], [tensor_type(y)], 13, 7)
    write_case(folder, model, [DataSet((x,), (Expected(y, Exact()),))], tolerance)
    return folder


@pytest.fixture(scope="module")
def outcomes():
    with Connection("onnxruntime", jobs=1) as connection:
        yield lambda root: {r.id.rpartition("/")[2]: r for r in run_vectors(connection, read_cases(root))}


def test_floats_get_upstreams_tolerance_or_their_own_and_integers_none(tmp_path, outcomes):
    x = np.float32([1000])
    neg_case(tmp_path / "near", x, np.float32([-1000.9]))
    neg_case(tmp_path / "far", x, np.float32([-1002]))
    neg_case(tmp_path / "own", x, np.float32([-1002]), Allclose(rtol=0.01))
    neg_case(tmp_path / "integer", np.int32([100_000]), np.int32([-100_001]))
    found = {name: result.outcome for name, result in outcomes(tmp_path).items()}
    assert found == {"near": "pass", "far": "fail", "own": "pass", "integer": "fail"}


def test_a_broken_case_is_an_error_and_the_rest_run(tmp_path, outcomes):
    x = np.float32([1])
    for name in ("sound", "no_output", "no_data", "bad_model", "bad_tolerance"):
        neg_case(tmp_path / name, x, -x)
    (tmp_path / "no_output/test_data_set_0/output_0.pb").unlink()
    shutil.rmtree(tmp_path / "no_data/test_data_set_0")
    (tmp_path / "bad_model/model.onnx").write_text("version https://git-lfs")
    (tmp_path / "bad_tolerance/data.json").write_text('{"rtol": "big"}')
    results = outcomes(tmp_path)
    assert results.pop("sound").outcome == "pass"
    assert {(result.outcome, result.refused) for result in results.values()} == {("error", False)}
    assert "output_0.pb: No such file" in results["no_output"].message
    assert "has no folder test_data_set_0" in results["no_data"].message
    assert "model.onnx is not an ONNX model" in results["bad_model"].message
    assert "rtol is not a number" in results["bad_tolerance"].message


def test_a_case_with_external_data_runs_from_its_folder(tmp_path, outcomes):
    x = np.arange(300, dtype=np.float32)
    model = one_node("Add", [tensor_type(x)] * 2, [tensor_type(x)])
    model.graph.initializer.append(numpy_helper.from_array(x, "x1"))
    write_case(tmp_path / "case", model, [DataSet((x,), (Expected(2 * x, Exact()),))], None)
    onnx.save(model, tmp_path / "case/model.onnx", save_as_external_data=True)
    assert outcomes(tmp_path / "case")["case"].outcome == "pass"


def test_cases_are_found_at_any_depth_and_equal_names_get_distinct_ids(tmp_path):
    for folder in ("node/test_neg", "simple/test_neg"):
        neg_case(tmp_path / folder, np.float32([1]), np.float32([-1]))
    (tmp_path / "node/loop").symlink_to(tmp_path)
    assert [case.id for case in read_cases(tmp_path)] == [
        "upstream/Neg/13/test_neg",
        "upstream.simple/Neg/13/test_neg",
    ]


def test_containers_are_written_as_their_declared_messages(tmp_path):
    x = np.float32([1])
    sequence = helper.make_sequence_type_proto(tensor_type(x))
    types = [
        helper.make_optional_type_proto(tensor_type(x)),
        helper.make_optional_type_proto(sequence),
        sequence,
    ]
    values = (np.array(x[0]), None, [])
    write_case(tmp_path, one_node("Any", types, types[:1]), [DataSet(values, (Expected(x, Exact()),))], None)
    absent = onnx.OptionalProto.FromString((tmp_path / "test_data_set_0/input_1.pb").read_bytes())
    assert (absent.name, absent.elem_type) == ("x1", onnx.OptionalProto.SEQUENCE)
    assert read_cases(tmp_path)[0].data_sets[0].inputs == values


def test_a_folder_in_neither_layout_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds neither vector files"), open_source(tmp_path):
        pass


def test_the_exported_tolerance_accepts_whatever_the_vector_accepts():
    y = np.float32([0, 100, np.nan])
    tight = Expected(y, Interval(y, np.nextafter(y, np.float32(np.inf))))
    assert covering_tolerance([tight, Expected(y, Exact())]) == Allclose()
    wide = covering_tolerance([Expected(y, Interval(np.float32([-0.01, 99, 0]), np.float32([0.01, 102, 0])))])
    assert 0.02 <= wide.rtol < 0.021
    assert 0.01 <= wide.atol < 0.011


@pytest.mark.parametrize(
    ("tolerance", "kind"),
    [
        (Interval(np.int8([0]), np.int8([2])), "interval"),
        (AnyOf((np.int8([5]),)), "any-of"),
        (Unordered(0, (0,)), "unordered"),
    ],
)
def test_a_tolerance_that_the_layout_cannot_carry_is_named(tolerance, kind):
    with pytest.raises(CannotCarry, match=kind):
        covering_tolerance([Expected(np.int8([1]), tolerance)])
