"""Exponentials, logarithms, roots, and the circular and hyperbolic functions."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from onnx_conformance.recipes import EVERY, FLOATS, INF, NAN, Case, RecipeBook, Subject
from onnx_conformance.recipes.elementwise import (
    length,
    unary_shapes,
)
from onnx_conformance.recipes.tabled import (
    ONE_LINE,
    Extents,
    Turn,
    at_real_sizes,
    cycled,
    in_later_runs,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="elementary")

# The magnitudes of ordinary arguments, the widest that the budgets hold for, and whether both signs occur.
_RANGES: dict[str, tuple[tuple[float, float], tuple[float, float], bool]] = {
    "Acos": ((1 / 8, 1), (1e-4, 1), True),
    "Acosh": ((1.01, 4), (1.01, 1e4), False),
    "Asin": ((1 / 8, 1), (1e-4, 1), True),
    "Asinh": ((1 / 8, 4), (1e-4, 1e4), True),
    "Atan": ((1 / 8, 4), (1e-4, 1e4), True),
    "Atanh": ((1 / 8, 0.99), (1e-4, 0.9999), True),
    "Cos": ((1 / 8, 4), (1e-3, 100), True),
    "Cosh": ((1 / 8, 4), (1e-3, 80), True),
    "Erf": ((1 / 8, 3), (1e-3, 80), True),
    "Exp": ((1 / 8, 4), (1e-3, 80), True),
    "Expm1": ((1 / 8, 4), (1e-3, 80), True),
    "Log": ((1 / 8, 4), (1e-30, 1e30), False),
    "Log1p": ((1 / 8, 4), (1e-3, 1e30), False),
    "Reciprocal": ((1 / 8, 4), (1e-30, 1e30), True),
    "Sin": ((1 / 8, 4), (1e-3, 100), True),
    "Sinh": ((1 / 8, 4), (1e-3, 80), True),
    "Sqrt": ((1 / 8, 4), (1e-30, 1e30), False),
    "Tan": ((1 / 8, 1.4), (1e-3, 100), True),
    "Tanh": ((1 / 8, 4), (1e-3, 80), True),
}
ALL = tuple(_RANGES)
_WIDE = ("float32", "float64")

# Arguments at which a function has a simple value, a pole or the end of its domain.
_LANDMARKS = {
    "Acos": [-1, 0, 1],
    "Acosh": [1, 2],
    "Asin": [-1, 0, 1],
    "Atanh": [-0.5, 0, 0.5],
    "Log": [1, 2, 0.5],
    "Log1p": [-0.5, 0, 1],
    "Reciprocal": [-1, 1, 2, 0.25],
    "Sqrt": [0, 1, 4, 0.25],
}
_OUTSIDE: dict[str, list[float]] = {
    "Acos": [-1.5, 1.5],
    "Acosh": [0.5, -2],
    "Asin": [-1.5, 1.5],
    "Atanh": [-1.5, 1.5],
    "Log": [-1, -0.25],
    "Log1p": [-1.5, -8],
    "Sqrt": [-1, -0.25],
}
_POLES: dict[str, list[float]] = {
    "Atanh": [-1, 1],
    "Log": [0.0, -0.0],
    "Log1p": [-1],
    "Reciprocal": [0.0, -0.0],
}


def _ordinary(s: Subject, shape: int | Sequence[int]) -> Array:
    (low, high), _, signed = _RANGES[s.op]
    return s.spread(shape, low, high, signed=signed)


def _among_ordinary(s: Subject, special: Sequence[float]) -> Array:
    """Special arguments at both ends, so that they reach the SIMD body and the tail."""
    return np.concatenate([s.tensor(special), _ordinary(s, 17), s.tensor(special)])


@recipe(*ALL, types=EVERY)
def values(s: Subject) -> Case:
    """Full-width arguments of moderate size give the function's value within its budget."""
    if s.type.is_integer:  # Erf-9 allows them, and zero is the only one with an integer result
        return Case(s.tensor([0, 0, 0])).named("", "Erf of zero is zero.")
    return Case(_ordinary(s, length(s)))


@recipe("Erf", types=["int32"])
def fractional_result(s: Subject) -> Case:
    """The text does not say how a value between -1 and 1 becomes an integer."""
    return Case(s.tensor([-2, -1, 1, 2])).may_ask("integer-rounding")


@recipe(*ALL, types=_WIDE)
def wide_range(s: Subject) -> Case:
    """Arguments from every binade of the working range stay within the budget."""
    _, (low, high), signed = _RANGES[s.op]
    return Case(s.spread(35, low, high, signed=signed))


@recipe(*ALL)
def shape(s: Subject) -> Iterator[Case]:
    return unary_shapes(lambda dims: _ordinary(s, dims))


@recipe(*ALL)
def landmarks(s: Subject) -> Case:
    """Zero, one and the ends of the domain are arguments like any other."""
    return Case(s.tensor(_LANDMARKS.get(s.op, [-1, 0, 1])))


@recipe(*ALL, types=["float32", "float16"])
def nan(s: Subject) -> Case:
    """NaN gives NaN, and leaves its neighbours alone."""
    return Case(_among_ordinary(s, [NAN])).checks("ieee.nan")


@recipe(*ALL, types=_WIDE)
def infinities(s: Subject) -> Case:
    """An infinity gives the function's limit, or NaN where it has none."""
    return Case(_among_ordinary(s, [INF, -INF]))


@recipe(*_OUTSIDE)
def outside_domain(s: Subject) -> Case:
    """An argument outside the domain gives NaN."""
    return Case(_among_ordinary(s, _OUTSIDE[s.op])).checks("ieee.nan")


@recipe(*_POLES)
def poles(s: Subject) -> Case:
    """A pole gives the infinity of the right sign."""
    return Case(_among_ordinary(s, _POLES[s.op]))


@recipe("Exp", "Expm1", "Cosh", "Sinh", types=["float32", "float16"])
def overflow(s: Subject) -> Case:
    """A result far beyond the largest finite value is an infinity, and one far below the least is zero."""
    return Case(s.tensor([200, -200, 1000, -1000]))


@recipe("Exp", "Expm1")
def near_overflow(s: Subject) -> Iterator[Case]:
    """A result in the highest binades is still finite."""
    yield Case(s.tensor([87.5, 88.25]))
    yield Case(s.tensor([87.5, 88.25, 88.5])).named("last").may_ask("exp-near-overflow")


@recipe("Tanh", "Erf", "Atan", types=_WIDE)
def saturation(s: Subject) -> Case:
    """Arguments at which a formula through exponentials overflows give the function's limit."""
    return Case(s.tensor([100, -100, 1000, -1000, 1e30, -1e30]))


@recipe("Exp", "Log", "Sqrt", "Reciprocal", "Cosh", "Sinh", "Log1p", "Expm1", types=["float64"])
def beyond_float32(s: Subject) -> Case:
    """Arguments or results outside the range of float32 are computed in float64."""
    exponential = s.op in ("Exp", "Cosh", "Sinh", "Expm1")
    return Case(s.tensor([100.5, -200.25, 650.125] if exponential else [1.5e-200, 3e100, 7e250]))


@recipe("Expm1", "Log1p", types=FLOATS)
def near_zero(s: Subject) -> Iterator[Case]:
    """Arguments so small that 1 + x rounds to 1 keep their relative accuracy."""
    yield Case(s.spread(19, max(1e-30, 4 * s.type.smallest_normal), s.type.unit_roundoff))
    yield Case(s.tensor([0.0, -0.0])).zeros_signed().named("signed", "Each zero gives itself.")


@recipe("Log1p", types=_WIDE)
def negative(s: Subject) -> Case:
    """Arguments between -1 and 0 are in the domain."""
    return Case(s.uniform(19, -0.999, 0))


@recipe("Sin", "Tanh", "Atan", "Exp", "Expm1", "Log1p")
def subnormal(s: Subject) -> Case:
    """A subnormal argument gives the result for itself or for zero."""
    return Case(s.tensor([1e-39, -1e-40, 1e-45])).checks("ieee.subnormal")


@at_real_sizes(recipe, *ALL, rows=ONE_LINE)
@at_real_sizes(recipe, "Erf", "Exp", "Sqrt", "Tanh", rows=ONE_LINE, types=("float16",))
def large(s: Subject, shape: Extents) -> Case:
    """Every element of a long tensor gets its result."""
    return Case(cycled(partial(_ordinary, s), shape))


@in_later_runs(recipe, *ALL, latest=False)
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    return {"": Case(_ordinary(s, turn.shape[1:]))}
