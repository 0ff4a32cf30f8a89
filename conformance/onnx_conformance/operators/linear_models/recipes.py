"""Linear models and support vector machines."""

from collections.abc import Iterator

import numpy as np

from onnx_conformance.recipes import EVERY, LONG, NAN, Case, RecipeBook, Subject
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.recipes.subject import ZERO_IN_32_BITS
from onnx_conformance.values import Array

recipe = RecipeBook(tag="linear_models")

Attributes = dict[str, object]

_KERNELS = {"LINEAR": [0, 0, 0], "POLY": [0.3, 0.7, 3], "RBF": [0.03, 0, 0], "SIGMOID": [0.1, 0.3, 0]}
_OTHER_KERNELS = {"LINEAR": [0, 0, 0], "POLY": [0.4, -0.6, 2], "RBF": [0.2, 0, 0], "SIGMOID": [0.3, -0.4, 0]}
_LINEAR = ("LinearRegressor", "LinearClassifier")
_WIDE_LABELS, _LABELS = [7, -2, 2**53 + 1], [4, 9, -1]


def _floats(s: Subject, count: int) -> Array:
    return s.uniform(count, -1, 1, "float32")


def _model(s: Subject, features: int = 3, supports: int = 2, labels: list[int] = _WIDE_LABELS) -> Attributes:
    """Three scores where the operator can give several, and a linear kernel where it has one."""
    machine: Attributes = {"rho": [0], "kernel_params": _KERNELS["LINEAR"]}
    if s.op == "SVMRegressor":
        vectors, coefficients = _floats(s, supports * features), _floats(s, supports)
        return machine | {"n_supports": supports, "support_vectors": vectors, "coefficients": coefficients}
    model: Attributes = {"coefficients": _floats(s, 3 * features)}
    model |= {"targets": 3} if s.op == "LinearRegressor" else {"classlabels_ints": labels}
    return model | (machine if s.op == "SVMClassifier" else {"intercepts": _floats(s, 3)})


def _model_over(s: Subject, features: int, kernel: str = "RBF") -> Attributes:
    """Any number of features, and five support vectors under any kernel."""
    machine = {"kernel_type": kernel, "kernel_params": _OTHER_KERNELS[kernel]}
    return _model(s, features, 5, _LABELS) | (machine if s.op == "SVMRegressor" else {})


@recipe(*_LINEAR, "SVMRegressor", "SVMClassifier", types=EVERY)
def scores(s: Subject) -> Case:
    """Each score is a weighted sum, and the class with the greatest is the label."""
    return Case(s.numbers((4, 3)), **_model(s))


@recipe(*_LINEAR, "SVMRegressor", tag="machines")
def batch(s: Subject) -> Iterator[Case]:
    """There is one row of scores for each example."""
    yield Case(s.numbers((0, 2)), **_model_over(s, 2)).named("empty")
    yield Case(s.numbers((1, 2)), **_model_over(s, 2)).named("of_one")
    yield Case(s.numbers((LONG, 1)), **_model_over(s, 1)).named("long")


@recipe(*_LINEAR, tag="machines")
def many_features(s: Subject) -> Case:
    """Every feature counts."""
    model = _model_over(s, 1) | {"coefficients": s.integers(3 * LONG, 1, 9), "intercepts": [1, -2, 3]}
    return Case(s.integers((2, LONG), 1, 9), **model)


@recipe("LinearRegressor", "SVMRegressor", tag="machines")
def nan_feature(s: Subject) -> Case:
    """A NaN feature makes the scores of its own example NaN, and of no other."""
    return Case(s.tensor([[1, NAN], [0.5, -1]]), **_model_over(s, 2)).checks("ieee.nan")


@recipe("LinearRegressor", "SVMRegressor", types=["int64"], tag="ml_edges")
def past_32_bits(s: Subject) -> Case:
    """An int64 feature keeps its upper half."""
    attributes = (
        {"coefficients": [0.5, 0.25], "intercepts": [0]}
        if s.op == "LinearRegressor"
        else {"n_supports": 1, "support_vectors": [0.5, 0.25], "coefficients": [2], "rho": [0]}
    )
    return Case(s.tensor([[ZERO_IN_32_BITS, 3 * ZERO_IN_32_BITS]]), **attributes)


@recipe(*_LINEAR, "SVMClassifier")
def post_transform(s: Subject) -> Iterator[Case]:
    """The transform applies to the scores of each example."""
    for name in ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"):
        yield Case(s.numbers((4, 3)), post_transform=name, **_model(s)).named(name.lower())


@recipe(*_LINEAR, tag="machines")
def large_scores(s: Subject) -> Case:
    """SOFTMAX is finite where exp(score) is not."""
    model = _model_over(s, 1) | {"coefficients": [1, 2, -1], "intercepts": [200, 198, 199]}
    return Case(s.tensor([[1], [3]]), post_transform="SOFTMAX", **model)


@recipe("LinearRegressor")
def one_target(s: Subject) -> Iterator[Case]:
    """By default there is one target and no intercept."""
    yield Case(s.numbers((4, 3)), coefficients=_floats(s, 3))
    probit = Case(s.tensor([[0.2], [0.9]]), coefficients=[1], post_transform="PROBIT")
    purpose = "PROBIT is the quantile of the normal distribution."
    yield probit.named("probit", purpose).asks("ml-post-transforms")


@recipe("LinearClassifier")
def classes(s: Subject) -> Iterator[Case]:
    """Multinomial scores are the same sums, and a single row of weights serves two classes."""
    yield Case(s.numbers((4, 3)), multi_class=1, **_model(s)).named("multinomial")
    binary = Case(s.numbers((4, 3)), coefficients=_floats(s, 3), intercepts=[0.3], classlabels_ints=[0, 1])
    yield binary.named("binary").asks("ml-binary-scores")


@recipe("LinearClassifier", tag="machines")
def top_class(s: Subject) -> Iterator[Case]:
    """The label is that of the greatest score, even where all scores are negative."""
    x = s.tensor([[1, 5], [4, 1], [2, 2.5]])
    model = {"coefficients": [-1, -2, -3, -1, -2.5, -1.25], "intercepts": [-1, -0.5, -0.25]}
    yield Case(x, classlabels_ints=_LABELS, **model).named("negative")
    yield Case(x, coefficients=[1, 2, 3, 0.5], intercepts=[0.5, 0], classlabels_ints=[9, 4]).named(
        "of_two", "Of two classes that both have weights, the label is the one with the greater score."
    )
    bare = Case(x, **_model_over(s, 2) | {"intercepts": None}).may_ask("classifier-without-intercepts")
    yield bare.named("no_intercepts", "Intercepts are optional.")


@recipe("LinearClassifier", "SVMClassifier")
def string_labels(s: Subject) -> Case:
    """Labels may be strings."""
    labels = {"classlabels_ints": None, "classlabels_strings": ["c", "ä", "b"]}
    return Case(s.numbers((4, 3)), **_model(s) | labels)


@recipe("SVMRegressor")
def kernel(s: Subject) -> Iterator[Case]:
    """The score weighs the kernel of the example with each support vector."""
    x = s.numbers((4, 3))
    for name, parameters in _KERNELS.items():
        yield Case(x, kernel_type=name, **_model(s) | {"kernel_params": parameters}).named(name.lower())
    yield Case(x, post_transform="LOGISTIC", **_model(s)).named("logistic")
    yield Case(x, **_model(s) | {"rho": [0.7]}).named("rho").asks("svm-rho")
    yield Case(x, one_class=1, **_model(s)).named("one_class").asks("svm-one-class")
    absent = Case(x, coefficients=_floats(s, 3), rho=[0], kernel_params=[0, 0, 0])
    yield absent.named("absent", "With no support vectors it is linear here.").asks("svm-without-supports")
    softmax = Case(x, post_transform="SOFTMAX", **_model(s))
    yield softmax.named("softmax", "The softmax of one score is 1 here.").asks("svm-softmax")


@recipe("SVMRegressor", types=EVERY, tag="machines")
def supports(s: Subject) -> Iterator[Case]:
    """Each support vector adds its kernel with the example, times its coefficient."""
    for kernel in list(_OTHER_KERNELS)[1:]:
        yield Case(s.uniform((3, 4), -2, 2), **_model_over(s, 4, kernel)).named(kernel.lower())


@recipe("SVMRegressor", tag="machines")
def polynomial(s: Subject) -> Iterator[Case]:
    """The polynomial kernel has any whole degree, and keeps the sign of a negative base at an odd one."""
    for degree in (1, 4, 5):
        model = _model_over(s, 2, "POLY") | {"kernel_params": [0.5, -2, degree]}
        yield Case(s.uniform((3, 2), -1, 1), **model).named(f"degree_{degree}")


@recipe("SVMRegressor", tag="machines")
def many_supports(s: Subject) -> Case:
    """Every support vector counts."""
    model = {"support_vectors": s.integers(2 * LONG, 1, 9), "coefficients": s.integers(LONG, 1, 9)}
    return Case(s.integers((2, 2), 1, 9), n_supports=LONG, rho=[0], kernel_params=[0, 0, 0], **model)


@recipe("SVMRegressor", tag="ml_edges")
def square_supports(s: Subject) -> Case:
    """The coefficients weigh the support vectors, also where there are as many of them as features."""
    model = {"support_vectors": s.numbers(4), "coefficients": s.numbers(2), "rho": [0]}
    return Case(s.numbers((3, 2)), n_supports=2, kernel_params=[0, 0, 0], **model)


@recipe("SVMClassifier")
def pairs(s: Subject) -> Case:
    """Support vectors decide between pairs of classes, and a sigmoid turns the margin into probabilities."""
    model = {"support_vectors": _floats(s, 9), "coefficients": _floats(s, 3), "vectors_per_class": [2, 1]}
    model |= {"kernel_type": "RBF", "kernel_params": _KERNELS["RBF"], "prob_a": [-1.5], "prob_b": [0.2]}
    return Case(s.numbers((4, 3)), rho=[0.1], classlabels_ints=[0, 1], **model).asks("svm-class-pairs")


@recipe("SVMClassifier", tag="machines")
def three_classes(s: Subject) -> Iterator[Case]:
    """Each pair of classes has a margin, and the class that wins most pairs is the label."""
    for kernel, parameters in _OTHER_KERNELS.items():
        model = {"kernel_type": kernel, "kernel_params": parameters, "support_vectors": _floats(s, 18)}
        model |= {"coefficients": _floats(s, 12), "rho": _floats(s, 3) / 8}
        case = Case(s.uniform((6, 3), -2, 2), vectors_per_class=[2, 1, 3], classlabels_ints=_LABELS, **model)
        yield case.named(kernel.lower()).asks("svm-class-pairs")


@recipe(*_LINEAR, "SVMRegressor")
def later_runs(s: Subject) -> Case:
    """Each run of one loaded model starts its scores afresh, for its own number of examples."""
    model = _model_over(s, 2)
    return in_turn(Case(s.numbers((count, 2)), **model) for count in (3, 3, 1, 7))


@recipe(*_LINEAR, "SVMRegressor")
def large(s: Subject) -> Iterator[Case]:
    """At a real size, every feature counts in every score of every example."""
    for name, (examples, features, rows) in {"examples": (1031, 5, 3), "all": (131, 131, 19)}.items():
        weights, each = s.whole((rows, features), 3).reshape(-1), s.whole(rows, 9)
        model: Attributes = {"coefficients": weights, "intercepts": each}
        if s.op == "LinearRegressor":
            model |= {"targets": rows}
        elif s.op == "LinearClassifier":  # the fractions break every tie
            model |= {"intercepts": each + np.arange(rows) / 32, "classlabels_ints": s.shuffled(range(rows))}
        else:
            model = {"support_vectors": weights, "coefficients": each, "n_supports": rows, "rho": [0]}
            model |= {"kernel_params": _KERNELS["LINEAR"]}
        yield Case(s.whole((examples, features), 3), **model).named(name).large()
    if s.op == "SVMRegressor":
        x = s.repeating((1031, 3), lambda base: s.uniform(base, -2, 2))
        yield Case(x, **_model_over(s, 3)).named("rbf").large()
