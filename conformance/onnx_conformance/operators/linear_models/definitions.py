"""Linear models and support vector machines. Their scores are computed in float32."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.combine import either, stack
from onnx_conformance.arithmetic.context import Unsupported, open_question
from onnx_conformance.arithmetic.enclosures import decided
from onnx_conformance.arithmetic.sums import matmul, total
from onnx_conformance.model.domains import ML_DOMAIN
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.scores import (
    both_classes,
    chosen,
    examples,
    one_of,
    top_class,
    transformed,
    weights,
)
from onnx_conformance.values import Array

Floats = Sequence[float]


@operator("LinearRegressor", 1, domain=ML_DOMAIN)
def linear_regressor(
    x: Ball, *, post_transform: str, targets: int, coefficients: Floats = (), intercepts: Floats = ()
) -> Ball:
    return transformed(_affine(examples(x), coefficients, intercepts, targets), post_transform)


@operator("LinearClassifier", 1, domain=ML_DOMAIN)
def linear_classifier(
    x: Ball,
    *,
    coefficients: Floats,
    multi_class: int,
    post_transform: str,
    intercepts: Floats = (),
    classlabels_ints: list[int] | None = None,
    classlabels_strings: list[str] | None = None,
) -> tuple[Array, Ball]:
    """`multi_class` tells how the model was trained, and changes no score."""
    labels = one_of(classlabels_ints=classlabels_ints, classlabels_strings=classlabels_strings)
    open_question("classifier-without-intercepts", not len(intercepts))
    return _classified(_affine(examples(x), coefficients, intercepts), labels, post_transform)


@operator("SVMRegressor", 1, domain=ML_DOMAIN)
def svm_regressor(
    x: Ball,
    *,
    kernel_type: str,
    n_supports: int,
    one_class: int,
    post_transform: str,
    coefficients: Floats = (),
    kernel_params: Floats = (),
    rho: Floats = (),
    support_vectors: Floats = (),
) -> Ball:
    open_question("svm-rho", any(rho))
    open_question("svm-softmax", post_transform.startswith("SOFTMAX"))
    features = examples(x)
    if n_supports:
        vectors = _rows("elements of support vectors", support_vectors, features.shape[1], n_supports)
        features = _kernel(features, vectors, kernel_type, kernel_params)
    scores = _affine(features, coefficients, rho, 1)
    if one_class:
        open_question("svm-one-class")
        scores = weights(decided(scores, lambda s: np.where(s > 0, 1.0, -1.0)), -1, 1)
    return transformed(scores, post_transform)


@operator("SVMClassifier", 1, domain=ML_DOMAIN)
def svm_classifier(
    x: Ball,
    *,
    kernel_type: str,
    post_transform: str,
    classlabels_ints: list[int] | None = None,
    classlabels_strings: list[str] | None = None,
    coefficients: Floats = (),
    kernel_params: Floats = (),
    prob_a: Floats = (),
    prob_b: Floats = (),
    rho: Floats = (),
    support_vectors: Floats = (),
    vectors_per_class: Sequence[int] = (),
) -> tuple[Array, Ball]:
    labels = one_of(classlabels_ints=classlabels_ints, classlabels_strings=classlabels_strings)
    features = examples(x)
    if not (count := sum(vectors_per_class)):  # one row of weights for each class
        open_question("svm-rho", any(rho))
        return _classified(_affine(features, coefficients, rho[:1]), labels, post_transform)

    open_question("svm-class-pairs")
    vectors = _rows("elements of support vectors", support_vectors, features.shape[1], count)
    kernels = _kernel(features, vectors, kernel_type, kernel_params)
    pairs = list(combinations(range(labels.size), 2))
    duals = _rows("coefficients", coefficients, count, labels.size - 1).approx
    owner = np.repeat(np.arange(labels.size), vectors_per_class)
    # A support vector has one coefficient for each class but its own.
    by_pair = [np.select([owner == i, owner == j], [duals[j - 1], duals[i]]) for i, j in pairs]
    margins = _affine(kernels, np.ravel(by_pair).tolist(), rho)
    winners = np.where(decided(margins, lambda margin: margin > 0), *np.transpose(pairs))
    votes = (winners[..., None] == np.arange(labels.size)).sum(axis=1)
    if prob_a:
        scores = _probabilities(margins, prob_a, prob_b)
    else:
        scores = both_classes(margins) if len(pairs) == 1 else margins
    return labels[votes.argmax(axis=1)], transformed(scores, post_transform)


def _rows(name: str, values: Floats, width: int, rows: int | None = None) -> Ball:
    if not width or len(values) % width or rows not in (None, len(values) // width):
        raise ValueError(
            f"{len(values)} {name} do not make {'whole' if rows is None else rows} rows of {width}"
        )
    return weights(values, -1, width)


def _affine(x: Ball, coefficients: Floats, intercepts: Floats, rows: int | None = None) -> Ball:
    """One score for each row of the coefficients."""
    matrix = _rows("coefficients", coefficients, x.shape[1], rows)
    return matmul(x, matrix.transpose(), weights(intercepts) if intercepts else None)


def _classified(scores: Ball, labels: Array, post_transform: str) -> tuple[Array, Ball]:
    if scores.shape[1] == 1 and labels.size == 2:
        scores = both_classes(scores)
    if scores.shape[1] != labels.size:
        raise ValueError(f"there are {labels.size} labels for {scores.shape[1]} scores")
    return labels[top_class(scores)], transformed(scores, post_transform)


def _kernel(x: Ball, vectors: Ball, kernel_type: str, kernel_params: Floats) -> Ball:
    """The kernel of each example with each support vector."""
    gamma, coef0, degree = kernel_params or (0.0, 0.0, 0.0)
    products = matmul(x, vectors.transpose())
    kernels: dict[str, Callable[[], Ball]] = {
        "LINEAR": lambda: products,
        "POLY": lambda: functions.power(gamma * products + coef0, degree),
        "RBF": lambda: functions.exp(-gamma * _squared_distances(x, vectors)),
        "SIGMOID": lambda: functions.tanh(gamma * products + coef0),
    }
    return chosen("kernel_type", kernel_type, kernels)()


def _squared_distances(x: Ball, vectors: Ball) -> Ball:
    """|x - v|², or |x|² + |v|² - 2 x·v."""
    difference = x[:, None] - vectors
    lengths = total(x * x, 1, keepdims=True) + total(vectors * vectors, 1)
    return either(total(difference * difference, 2), lambda: lengths - 2 * matmul(x, vectors.transpose()))


def _probabilities(margins: Ball, prob_a: Floats, prob_b: Floats) -> Ball:
    """Platt's scaling. For more classes, runtimes stop an iteration at a point that no text fixes."""
    if margins.shape[1] != 1:
        raise Unsupported("the text of SVMClassifier does not define probabilities for more than two classes")
    exponent = margins[:, 0] * weights(prob_a) + weights(prob_b)
    return stack([functions.sigmoid(-exponent), functions.sigmoid(exponent)], axis=1)
