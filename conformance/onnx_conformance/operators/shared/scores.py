"""What the operators of ai.onnx.ml share: alternative attributes, labels, and the transforms of scores."""

from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic import functions, real
from onnx_conformance.arithmetic.ball import Ball, constant
from onnx_conformance.arithmetic.combine import concatenate, where
from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import MARGIN
from onnx_conformance.operators.shared.exponentials import softmax
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32

K = TypeVar("K")
V = TypeVar("V")

_NEWTON_STEPS = 7  # each doubles the digits of a float64


def one_of(**alternatives: ArrayLike | None) -> Array:
    """The one of several attributes that is given. A list becomes a tensor of strings, int64 or float32."""
    given = [(name, values) for name, values in alternatives.items() if values is not None]
    if len(given) != 1:
        raise ValueError(f"exactly one of {', '.join(alternatives)} must be given")
    ((name, values),) = given
    dtype = object if "string" in name else np.int64 if "int" in name else np.float32
    return values if isinstance(values, np.ndarray) else np.asarray(values, dtype)


def chosen(name: str, value: K, table: Mapping[K, V]) -> V:
    """The entry of a table that an attribute selects."""
    if value not in table:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(str, table))}")
    return table[value]


def examples(x: Ball) -> Ball:
    """The input as [N, F] in float32, the type of every score."""
    if x.ndim not in (1, 2):
        raise ValueError(f"the input must have the shape [N, F] or [F], not {list(x.shape)}")
    open_question("ml-output-rank", x.ndim == 1)
    return (x if x.ndim == 2 else x[None]).to(FLOAT32)


def weights(values: ArrayLike, *shape: int) -> Ball:
    """A list of floats as a tensor of float32."""
    return constant(np.asarray(values, dtype=np.float64).reshape(shape or -1), FLOAT32)


def top_class(scores: Ball) -> Array:
    """The column of the greatest score in each row."""
    best = np.argmax(scores.approx, axis=1)
    gap = np.take_along_axis(scores.approx, best[:, None], 1) - scores.approx
    reach = np.take_along_axis(scores.radius, best[:, None], 1) + scores.radius
    rivals = np.arange(scores.shape[1]) != best[:, None]
    open_question("ml-tied-classes", rivals & (gap == 0) & (reach == 0))
    open_question("nan-in-ordering", np.isnan(scores.approx))
    no_bound("two classes score within rounding error of each other", rivals & (gap < MARGIN * reach))
    return np.asarray(best)


def both_classes(score: Ball, total: int = 0) -> Ball:
    """The scores of two classes that add up to `total`, from a column with that of the second."""
    open_question("ml-binary-scores")
    return concatenate([total - score, score], axis=1)


def transformed(scores: Ball, post_transform: str) -> Ball:
    return chosen("post_transform", post_transform, TRANSFORMS)(scores)


def _softmax_of_nonzero(scores: Ball) -> Ball:
    zero = scores.approx == 0
    open_question("ml-post-transforms", zero)
    no_bound("rounding decides whether a score is zero", scores.abs_mid < MARGIN * scores.radius)
    counted = ~zero | zero.all(axis=1, keepdims=True)
    return softmax(where(counted, scores, -np.inf), 1)


def _probit(scores: Ball) -> Ball:
    open_question("ml-post-transforms")
    return functions.apply("Erf", _normal_quantile, scores)


def _normal_quantile(p: Array) -> Array:
    """The z at which the standard normal distribution function is p, by Newton's method."""
    nearest = np.asarray(p, dtype=np.float64)
    inside = (nearest > 0) & (nearest < 1)
    target = np.where(inside, p, real.number(0.5))
    z = real.numbers(np.frompyfunc(NormalDist().inv_cdf, 1, 1)(np.where(inside, nearest, 0.5)))
    for _ in range(_NEWTON_STEPS):
        excess = (1 + real.erf(z / real.sqrt(2))) / 2 - target
        z = z - excess * real.sqrt(2 * real.pi()) * real.exp(z * z / 2)
    beyond = np.select([nearest == 0, nearest == 1], [-np.inf, np.inf], np.nan)
    return np.where(inside, z, real.numbers(beyond))


# In the order of the numbers that TreeEnsemble gives them.
TRANSFORMS: dict[str, Callable[[Ball], Ball]] = {
    "NONE": lambda scores: scores,
    "SOFTMAX": lambda scores: softmax(scores, 1),
    "LOGISTIC": functions.sigmoid,
    "SOFTMAX_ZERO": _softmax_of_nonzero,
    "PROBIT": _probit,
}
