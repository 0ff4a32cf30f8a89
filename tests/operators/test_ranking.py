import numpy as np
import pytest

from onnx_conformance.arithmetic.enclosures import Enclosure
from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import evaluate, floats, questions, run


def test_ties_go_to_the_first_or_the_last_and_were_open_before_version_12():
    x = floats([1, 5, 5, 0])
    assert evaluate("ArgMax", x).tolist() == [1]
    assert evaluate("ArgMax", x, select_last_index=1).tolist() == [2]
    assert questions("ArgMax", x, opset=11) == {"arg-extreme-ties"}


def test_top_k_orders_unsigned_integers_with_the_lower_index_first():
    (values, indices), _ = run("TopK", np.array([0, 255, 7, 255], np.uint8), np.array([3]), outputs=2)
    assert (values.tolist(), indices.tolist()) == ([255, 255, 7], [1, 3, 2])


def test_hardmax_flattens_only_before_version_13():
    x = floats([[[1, 2], [4, 3]]])
    assert evaluate("Hardmax", x, opset=11).tolist() == [[[0, 0], [1, 0]]]
    assert evaluate("Hardmax", x, opset=13).tolist() == [[[0, 1], [1, 0]]]


@pytest.mark.parametrize(("rival", "reasons"), [(0.5, []), (0.99, ["rounding decides an order"])])
def test_a_rival_within_rounding_error_leaves_no_bound(rival, reasons):
    x = floats([1, rival, 0, 0])
    _, context = run("ArgMax", Enclosure(x, x - 0.01, x + 0.01), bounds=True)
    assert context.unbounded == reasons


def test_a_k_beyond_the_axis_is_refused():
    with pytest.raises(NodeError, match="k is 3, but the axis has 2 elements"):
        run("TopK", floats([1, 2]), np.array([3]), outputs=2)
