"""Holding an output to a stated interval from both sides. The intervals are those of Annex C."""

import math
from fractions import Fraction

import numpy as np
import pytest

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import expected, final_rounding
from onnx_conformance.arithmetic.mpfr import mpfr
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.values.types import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from tests.operators.single_node import evaluate

# The unit roundoff u and the smallest normal number η.
FIGURES = {
    FLOAT64: (2.0**-53, 2.0**-1022),
    FLOAT32: (2.0**-24, 2.0**-126),
    FLOAT16: (2.0**-11, 2.0**-14),
    BFLOAT16: (2.0**-8, 2.0**-126),
}


def exactly(number):
    return Fraction(*map(int, number.as_integer_ratio()))


def ulp(y, type_):
    u, eta = FIGURES[type_]
    return 2 * u * 2.0 ** (math.frexp(max(abs(float(y)), eta))[1] - 1)


def accepts(output, actual):
    return compare_outputs([np.asarray(actual)], [output]) is None


def assert_interval(tensor, type_, centre, radius):
    """The type's last number within the radius is accepted, and the next is rejected, at either end.

    The rounded centre is always accepted. Radii are computed in float64 and raised by one part in 2⁴⁰ for
    it, so the number that is rejected lies past twice that share.
    """
    output, centre, radius = expected(tensor), exactly(centre), exactly(radius)

    def on_grid(number, direction):
        spacing = Fraction(ulp(number, type_))
        return direction(number / spacing) * spacing

    def last_within(reach, outward):
        end = on_grid(centre + outward * reach, math.floor if outward > 0 else math.ceil)
        return np.full(tensor.shape, float(outward * max(outward * end, outward * nearest)), type_.dtype)

    nearest = on_grid(centre, round)
    assert (output.value.dtype, output.value.item()) == (type_.dtype, nearest)
    for outward in (-1, 1):
        far = np.asarray(outward * np.inf, type_.dtype)
        assert accepts(output, last_within(radius, outward))
        assert not accepts(output, np.nextafter(last_within(radius * Fraction(1 + 2**-39), outward), far))


def computed(formula, **options):
    """The ball of a formula, its final rounding, and why it has no bound."""
    with mpfr(128) as numbers, Context(numbers, bounds=True, **options).active() as context:
        result = formula()
        return result, final_rounding(result), context.unbounded


def assert_ball(formula, centre, radius):
    """The radius is compared too, since a term as small as η seldom moves an end."""
    result, tensor, unbounded = computed(formula)
    assert (result.rad.item(), unbounded) == (pytest.approx(radius, rel=1e-12, abs=0), [])
    assert_interval(tensor, result.type, centre, radius)


def bounded(op, type_, *inputs, statistical=False, **attributes):
    """The output of one node, as for a vector. Numbers and lists become tensors of the type."""
    tensors = [np.asarray(x, type_.dtype) if isinstance(x, int | float | list) else x for x in inputs]
    with mpfr(128) as numbers:
        context = Context(numbers, bounds=True, statistical=statistical)
        output = evaluate(op, *tensors, context=context, **attributes)
    assert not context.unbounded
    return output
