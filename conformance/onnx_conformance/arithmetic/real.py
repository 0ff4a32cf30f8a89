"""Elementary functions of bare numbers, with no bound, in the context's number type."""

from collections.abc import Callable
from fractions import Fraction

from onnx_conformance.arithmetic.context import current
from onnx_conformance.arithmetic.numbers import Reals
from onnx_conformance.values import Array


def _function(name: str) -> Callable[..., Array]:
    return lambda *arguments: current().numbers.function(name, *arguments)


exp, expm1, log, log1p, sqrt, erf = map(_function, ("exp", "expm1", "log", "log1p", "sqrt", "erf"))
sin, cos, tan, asin, acos, atan = map(_function, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh, asinh, acosh, atanh = map(_function, ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"))
power, divide = _function("pow"), _function("divide")


def pi() -> float:
    return current().numbers.pi


def number(value: float | Fraction) -> float:
    """A scalar. Write a decimal constant of an operator's text as `Fraction("0.044715")`."""
    return current().numbers.scalar(value)


def numbers(values: Reals) -> Array:
    """An array of integers, floats or fractions."""
    return current().numbers.lift(values)
