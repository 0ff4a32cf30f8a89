"""Linear models and support vector machines."""

from collections.abc import Iterator
from typing import Any

from tools.recipes.kit import EVERY, Case, Subject, recipe

_KERNELS = {"LINEAR": [0, 0, 0], "POLY": [0.3, 0.7, 3], "RBF": [0.03, 0, 0], "SIGMOID": [0.1, 0.3, 0]}


def _floats(s: Subject, count: int) -> Any:
    return s.uniform(count, -1, 1, "float32")


def _model(s: Subject) -> dict[str, Any]:
    """Three features, and three scores where the operator can give several."""
    machine = {"rho": [0], "kernel_params": _KERNELS["LINEAR"]}
    if s.op == "SVMRegressor":
        return {"n_supports": 2, "support_vectors": _floats(s, 6), "coefficients": _floats(s, 2), **machine}
    model: dict[str, Any] = {"coefficients": _floats(s, 9)}
    model |= {"targets": 3} if s.op == "LinearRegressor" else {"classlabels_ints": [7, -2, 2**53 + 1]}
    return model | (machine if s.op == "SVMClassifier" else {"intercepts": _floats(s, 3)})


@recipe("LinearRegressor", "LinearClassifier", "SVMRegressor", "SVMClassifier", types=EVERY)
def scores(s: Subject) -> Case:
    """Each score is a weighted sum, and the class with the greatest is the label."""
    return Case(s.numbers((4, 3)), **_model(s))


@recipe("LinearRegressor", "LinearClassifier", "SVMClassifier")
def post_transform(s: Subject) -> Iterator[Case]:
    """The transform applies to the scores of each example."""
    for name in ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"):
        yield Case(s.numbers((4, 3)), post_transform=name, **_model(s)).named(name.lower())


@recipe("LinearClassifier", "SVMClassifier")
def string_labels(s: Subject) -> Case:
    """Labels may be strings."""
    return Case(
        s.numbers((4, 3)), **_model(s) | {"classlabels_ints": None}, classlabels_strings=["c", "ä", "b"]
    )


@recipe("LinearClassifier")
def classes(s: Subject) -> Iterator[Case]:
    """Multinomial scores are the same sums, and a single row of weights serves two classes."""
    yield Case(s.numbers((4, 3)), multi_class=1, **_model(s)).named("multinomial")
    binary = Case(s.numbers((4, 3)), coefficients=_floats(s, 3), intercepts=[0.3], classlabels_ints=[0, 1])
    yield binary.named("binary").asks("ml-binary-scores")


@recipe("LinearRegressor")
def one_target(s: Subject) -> Iterator[Case]:
    """By default there is one target and no intercept."""
    yield Case(s.numbers((4, 3)), coefficients=_floats(s, 3))
    probit = Case(s.tensor([[0.2], [0.9]]), coefficients=[1], post_transform="PROBIT")
    yield probit.named("probit", "PROBIT is the quantile of the normal distribution.").asks(
        "ml-post-transforms"
    )


@recipe("SVMRegressor")
def kernel(s: Subject) -> Iterator[Case]:
    """The score weighs the kernel of the example with each support vector."""
    x = s.numbers((4, 3))
    for name, parameters in _KERNELS.items():
        yield Case(x, kernel_type=name, **_model(s) | {"kernel_params": parameters}).named(name.lower())
    yield Case(x, post_transform="LOGISTIC", **_model(s)).named("logistic")
    yield Case(x, **_model(s) | {"rho": [0.7]}).named("rho").asks("svm-rho")
    yield Case(x, one_class=1, **_model(s)).named("one_class").asks("svm-one-class")
    absent = Case(x, coefficients=_floats(s, 3), rho=[0], kernel_params=[0, 0, 0]).asks(
        "svm-without-supports"
    )
    yield absent.named("absent", "With no support vectors it is linear here.")


@recipe("SVMClassifier")
def pairs(s: Subject) -> Case:
    """Support vectors decide between pairs of classes, and a sigmoid turns the margin into probabilities."""
    model = {"support_vectors": _floats(s, 9), "coefficients": _floats(s, 3), "vectors_per_class": [2, 1]}
    model |= {"kernel_type": "RBF", "kernel_params": _KERNELS["RBF"], "prob_a": [-1.5], "prob_b": [0.2]}
    return Case(s.numbers((4, 3)), rho=[0.1], classlabels_ints=[0, 1], **model).asks("svm-class-pairs")
