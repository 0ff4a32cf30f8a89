import numpy as np
import pytest

from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import encloses, evaluate, floats


def test_gemm_scales_transposes_and_broadcasts():
    a, b, c = floats([[1], [2]]), floats([[3, 4], [5, 6]]), floats([10, 20])
    assert evaluate("Gemm", a, b, c, transA=1, transB=1, alpha=2.0, beta=0.5).tolist() == [[27, 44]]


def test_each_selection_takes_the_weights_and_bias_of_its_group():
    x, weights, bias = floats([[1], [10]]), floats([[[2]], [[3]]]), floats([[100], [200]])
    result = evaluate("GroupedMatMul", x, weights, np.array([[1, 0], [0, 0]]), bias)
    assert result.tolist() == [[[203], [102]], [[120], [120]]]


def test_a_vector_of_zero_points_of_a_applies_to_its_rows():
    a, identity = np.full((2, 2), 5, np.uint8), np.eye(2, dtype=np.uint8)
    assert evaluate("MatMulInteger", a, identity, np.array([1, 7], np.uint8)).tolist() == [[4, 4], [-2, -2]]


def test_a_quantised_product_rounds_before_it_adds_the_zero_point():
    a, b, zero = np.array([[1], [3], [255]], np.uint8), np.array([[1]], np.uint8), np.array(0, np.uint8)
    operands = a, floats(1), zero, b, floats(1), zero, floats(2), np.array(201, np.uint8)
    assert evaluate("QLinearMatMul", *operands).tolist() == [[201], [203], [255]]


@pytest.mark.parametrize("equation", ["ij,jk,kl", "ii,ij,Aj", "...i,...i,ij->j..."])
def test_the_bound_of_einsum_holds_for_other_orders_of_contraction(equation):
    operands = np.random.default_rng(0).standard_normal((3, 4, 4)).astype(np.float32)
    result = evaluate("Einsum", *operands, equation=equation, bounds=True)
    for order in (False, True, ["einsum_path", (1, 2), (0, 1)]):
        assert encloses(result, np.einsum(equation, *operands, optimize=order))
    assert not encloses(result, result.value.astype(np.float16))


def test_the_bound_of_det_holds_for_lapack_in_float32():
    torch = pytest.importorskip("torch")
    x = np.random.default_rng(0).standard_normal((500, 3, 3)).astype(np.float32)
    result = evaluate("Det", x, bounds=True)
    assert encloses(result, torch.linalg.det(torch.from_numpy(x)).numpy())
    assert not encloses(result, result.value.astype(np.float16))


@pytest.mark.parametrize(
    ("equation", "message"),
    [("ij,jk", "no equation for 1 operands"), ("ijk", "does not fit"), ("ij->ii", "repeats a letter")],
)
def test_bad_equations_are_refused(equation, message):
    with pytest.raises(NodeError, match=message):
        evaluate("Einsum", floats([[1]]), equation=equation)


def test_a_negative_group_is_refused():
    with pytest.raises(NodeError, match="outside the 1 groups"):
        evaluate("GroupedMatMul", floats([[1]]), floats([[[1]]]), np.array([[-1]]))
