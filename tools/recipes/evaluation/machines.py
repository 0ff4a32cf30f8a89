"""Support vector machines with each kernel, and the edges of linear models."""

from collections.abc import Iterator
from typing import Any

from tools.recipes.kit import EVERY, LONG, NAN, Case, Subject, recipe

_LINEAR = ("LinearRegressor", "LinearClassifier")
_KERNELS = {"LINEAR": [0, 0, 0], "POLY": [0.4, -0.6, 2], "RBF": [0.2, 0, 0], "SIGMOID": [0.3, -0.4, 0]}


def _floats(s: Subject, count: int) -> Any:
    return s.uniform(count, -1, 1, "float32")


def _machine(s: Subject, kernel: str, supports: int, features: int) -> dict[str, Any]:
    vectors = _floats(s, supports * features)
    return {"kernel_type": kernel, "kernel_params": _KERNELS[kernel], "support_vectors": vectors}


def _model(s: Subject, features: int, kernel: str = "RBF") -> dict[str, Any]:
    if s.op == "SVMRegressor":
        return _machine(s, kernel, 5, features) | {"n_supports": 5, "coefficients": _floats(s, 5), "rho": [0]}
    model = {"coefficients": _floats(s, 3 * features), "intercepts": _floats(s, 3)}
    return model | ({"targets": 3} if s.op == "LinearRegressor" else {"classlabels_ints": [4, 9, -1]})


@recipe("SVMRegressor", types=EVERY)
def supports(s: Subject) -> Iterator[Case]:
    """Each support vector adds its kernel with the example, times its coefficient."""
    for kernel in list(_KERNELS)[1:]:
        yield Case(s.uniform((3, 4), -2, 2), **_model(s, 4, kernel)).named(kernel.lower())


@recipe("SVMRegressor")
def polynomial(s: Subject) -> Iterator[Case]:
    """The polynomial kernel has any whole degree, and keeps the sign of a negative base at an odd one."""
    for degree in (1, 4, 5):
        model = _model(s, 2, "POLY") | {"kernel_params": [0.5, -2, degree]}
        yield Case(s.uniform((3, 2), -1, 1), **model).named(f"degree_{degree}")


@recipe("SVMRegressor")
def many_supports(s: Subject) -> Case:
    """Every support vector counts."""
    model = {"support_vectors": s.integers(2 * LONG, 1, 9), "coefficients": s.integers(LONG, 1, 9)}
    return Case(s.integers((2, 2), 1, 9), n_supports=LONG, rho=[0], kernel_params=[0, 0, 0], **model)


@recipe("SVMClassifier")
def three_classes(s: Subject) -> Iterator[Case]:
    """Each pair of classes has a margin, and the class that wins most pairs is the label."""
    for kernel in _KERNELS:
        model = _machine(s, kernel, 6, 3) | {"coefficients": _floats(s, 12), "rho": _floats(s, 3) / 8}
        case = Case(
            s.uniform((6, 3), -2, 2), vectors_per_class=[2, 1, 3], classlabels_ints=[4, 9, -1], **model
        )
        yield case.named(kernel.lower()).asks("svm-class-pairs")


@recipe(*_LINEAR, "SVMRegressor")
def batch(s: Subject) -> Iterator[Case]:
    """There is one row of scores for each example."""
    yield Case(s.numbers((0, 2)), **_model(s, 2)).named("empty")
    yield Case(s.numbers((1, 2)), **_model(s, 2)).named("of_one")
    yield Case(s.numbers((LONG, 1)), **_model(s, 1)).named("long")


@recipe(*_LINEAR)
def many_features(s: Subject) -> Case:
    """Every feature counts."""
    model = _model(s, 1) | {"coefficients": s.integers(3 * LONG, 1, 9), "intercepts": [1, -2, 3]}
    return Case(s.integers((2, LONG), 1, 9), **model)


@recipe("LinearRegressor", "SVMRegressor")
def nan_feature(s: Subject) -> Case:
    """A NaN feature makes the scores of its own example NaN, and of no other."""
    return Case(s.tensor([[1, NAN], [0.5, -1]]), **_model(s, 2)).checks("ieee.nan")


@recipe(*_LINEAR)
def large_scores(s: Subject) -> Case:
    """SOFTMAX is finite where exp(score) is not."""
    model = _model(s, 1) | {"coefficients": [1, 2, -1], "intercepts": [200, 198, 199]}
    return Case(s.tensor([[1], [3]]), post_transform="SOFTMAX", **model)


@recipe("LinearClassifier")
def top_class(s: Subject) -> Iterator[Case]:
    """The label is that of the greatest score, even where all scores are negative."""
    x = s.tensor([[1, 5], [4, 1], [2, 2.5]])
    model = {"coefficients": [-1, -2, -3, -1, -2.5, -1.25], "intercepts": [-1, -0.5, -0.25]}
    yield Case(x, classlabels_ints=[4, 9, -1], **model).named("negative")
    yield Case(x, coefficients=[1, 2, 3, 0.5], intercepts=[0.5, 0], classlabels_ints=[9, 4]).named(
        "of_two", "Of two classes that both have weights, the label is the one with the greater score."
    )
    yield Case(x, **_model(s, 2) | {"intercepts": None}).named("no_intercepts", "Intercepts are optional.")
