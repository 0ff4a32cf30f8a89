import numpy as np
import pytest

from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import encloses, evaluate, floats, run

LOWEST = np.finfo(np.float32).min


def test_softmax_flattens_only_before_version_13():
    x = np.zeros((1, 2, 2), np.float32)
    assert set(evaluate("Softmax", x, opset=11).flat) == {0.25}
    assert set(evaluate("Softmax", x, opset=13).flat) == {0.5}


@pytest.mark.parametrize("low", [-np.inf, LOWEST, -1e9])
def test_a_score_masked_by_an_earlier_node_keeps_every_bound_tight(low):
    scores = evaluate("Add", floats([0.3, 0.7, 1.1]), floats([0, low, 0]), bounds=True)
    (result,), context = run("Softmax", scores, bounds=True)
    assert context.unbounded == []
    assert result.value[1] == 0
    assert np.all(result.upper - result.lower < 1e-5)


def test_bounds_hold_each_permitted_formula_in_float32():
    x = np.random.default_rng(0).uniform(-8, 8, (200, 9)).astype(np.float32)
    log_sum = np.log(np.exp(x).sum(1, keepdims=True))
    plain = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    softmax, log_softmax = (evaluate(op, x, bounds=True) for op in ("Softmax", "LogSoftmax"))
    assert encloses(softmax, plain) and encloses(softmax, np.exp(x - log_sum))
    assert encloses(log_softmax, np.log(plain)) and encloses(log_softmax, x - log_sum)
    assert not encloses(softmax, plain.astype(np.float16))


def test_a_log_probability_near_zero_survives_in_float64():
    assert evaluate("LogSoftmax", np.array([0.0, -40.0]))[0] == pytest.approx(-np.exp(-40), rel=1e-12, abs=0)


@pytest.mark.parametrize(("reduction", "loss"), [("sum", -1.1), ("mean", -1.1 / 0.7)])
def test_the_loss_matches_the_examples_of_the_text(reduction, loss):
    x = floats([[[1, 2], [2, 2], [3, 2]], [[0, 1], [2, 2], [1, 2]]])
    operands = x, np.array([[2, 1], [0, 2]]), floats([0.2, 0.3, 0.1])
    assert evaluate("NegativeLogLikelihoodLoss", *operands, reduction=reduction) == pytest.approx(loss)


def test_a_label_that_is_no_class_is_refused():
    with pytest.raises(NodeError, match="outside the 2 classes"):
        evaluate("SoftmaxCrossEntropyLoss", floats([[1, 2]]), np.array([-1]))
