"""The elementary functions, each within its budget."""

import numpy as np

from onnx_conformance.arithmetic import functions, real
from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.operators.arithmetic.definitions import div
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.exponentials import LN_2

_MONOTONE = {
    "Acos": (real.acos, (7, 22)),
    "Acosh": (real.acosh, (9, 22)),
    "Asin": (real.asin, (7, 22)),
    "Asinh": (real.asinh, (9, 22)),
    "Atan": (real.atan, (7, 22)),
    "Atanh": (real.atanh, (9, 22)),
    "Cosh": (real.cosh, (9, 22)),  # convex, so that it too is furthest from f(m) at an end of the ball
    "Erf": (real.erf, (9, 13)),
    "Exp": (real.exp, (1, 6, 13)),
    "Log": (real.log, (1, 6, 13)),
    "Sinh": (real.sinh, (9, 22)),
    "Sqrt": (real.sqrt, (1, 6, 13)),
    "Tanh": (real.tanh, (1, 6, 13)),
}


def _define(name: str, formula: functions.Formula, versions: tuple[int, ...]) -> None:
    @operator(name, *versions)
    def definition(x: Ball) -> Ball:
        result = functions.apply(name, formula, x)
        if name in ("Exp", "Cosh", "Sinh"):
            _ask_about_last_binade(x, result)
        return result


for _name, (_formula, _versions) in _MONOTONE.items():
    _define(_name, _formula, _versions)


@operator("Sin", 7, 22)
def sin(x: Ball) -> Ball:
    return functions.apply("Sin", real.sin, x, slope=1.0)


@operator("Cos", 7, 22)
def cos(x: Ball) -> Ball:
    return functions.apply("Cos", real.cos, x, slope=1.0)


@operator("Tan", 7, 22)
def tan(x: Ball) -> Ball:
    if not x.is_exact:
        no_bound("the argument of Tan lies within rounding error of a pole", cos(x).abs_mid <= x.radius)
    return functions.apply("Tan", real.tan, x)


@operator("Expm1", 29)
def expm1(x: Ball) -> Ball:
    result = functions.apply("Expm1", real.expm1, x)
    _ask_about_last_binade(x, result)
    return _keeping_zeros(result, x)


@operator("Log1p", 29)
def log1p(x: Ball) -> Ball:
    return _keeping_zeros(functions.apply("Log1p", real.log1p, x), x)


def _ask_about_last_binade(x: Ball, result: Ball) -> None:
    """e^|x| is usually computed as 2^n·e^r for the nearest n, and 2^n overflows before the result does."""
    too_far = x.abs_mid > (np.frexp(x.type.max)[1] - 0.5) * LN_2
    open_question("exp-near-overflow", too_far & (result.abs_mid > 1) & (result.abs_mid <= x.type.max))


def _keeping_zeros(result: Ball, x: Ball) -> Ball:
    """The tables of Expm1 and Log1p make a zero give itself, with no budget."""
    if result.rad is not None:
        result.rad = result.rad * ((x.approx != 0) | (x.radius != 0))
    return result


@operator("Reciprocal", 1, 6, 13)
def reciprocal(x: Ball) -> Ball:
    return div(x.term(1), x)
