import json
import random
from fractions import Fraction

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from onnx_conformance.arithmetic.reproducible import REPRODUCIBLE
from onnx_conformance.cli import main
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.recipes.subject import Subject
from onnx_conformance.resources import VECTORS
from onnx_conformance.values.types import FLOAT32

PRODUCT = "ai.onnx/MatMul/13/float32_large_all_constant"


def test_a_sum_of_products_has_the_same_bits_in_any_order():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 500)) * 10.0 ** rng.integers(-6, 6, (2, 500))
    orders = [rng.permutation(500) for _ in range(8)]
    assert len({float(x[order] @ y[order]) for order in orders}) > 1
    (total,) = {float(REPRODUCIBLE.bilinear(np.dot, x[order], y[order], 500)) for order in orders}
    assert total == pytest.approx(
        float(sum(Fraction(a) * Fraction(b) for a, b in zip(x, y, strict=True))), rel=1e-14
    )


@pytest.mark.parametrize("shift", [2**power for power in range(17)])
def test_no_power_of_two_maps_a_long_axis_onto_itself(shift):
    values = Subject(None, 21, FLOAT32, random.Random(0)).repeating(70_000, lambda shape: np.arange(*shape))
    assert np.mean(values[shift:] != values[:-shift]) > 1 / 6


def test_one_wrong_element_of_a_compact_output_is_found():
    (vector,) = (v for v in iter_vectors(operators=["MatMul"]) if v.id == PRODUCT)
    (data_set,) = vector.data_sets
    y = data_set.inputs[0] @ numpy_helper.to_array(vector.model.graph.initializer[0])
    assert compare_outputs([y], data_set.outputs) is None
    y[130, 257] += 1
    assert list(compare_outputs([y], data_set.outputs).index) == [130, 257]


def test_export_writes_compact_tensors_in_full(tmp_path):
    assert main(["export", str(tmp_path), "--op", "MatMul", "-k", f"{PRODUCT}$"]) == 0
    (case,) = (path for path in tmp_path.iterdir() if path.is_dir())
    a, y = (
        numpy_helper.to_array(onnx.load_tensor(case / f"test_data_set_0/{n}_0.pb"))
        for n in ("input", "output")
    )
    (weights,) = onnx.load(case / "model.onnx").graph.initializer
    assert y.shape == (131, 259)
    assert np.array_equal(a @ numpy_helper.to_array(weights), y)


def test_only_a_file_that_needs_version_2_has_it():
    versions = [
        json.loads((VECTORS / f"ai.onnx/MatMul/{n}.json").read_bytes())["format_version"] for n in (9, 13)
    ]
    assert versions == [1, 2]


def test_a_run_that_is_repeated_is_decoded_once():
    (vector,) = (
        v for v in iter_vectors(operators=["ScatterND"]) if v.name == "float32_large_add_to_one_again"
    )
    first, *others = vector.data_sets
    assert others
    assert all(other is first for other in others)
