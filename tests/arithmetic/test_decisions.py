"""Discontinuous operators: the margin that a deciding value keeps, and the two ends of a near-tie."""

import numpy as np
import pytest

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Enclosure, decided, step_function
from onnx_conformance.values.types import FLOAT32
from tests.operators.single_node import floats, run

R, HAIR = 2**-10, 2**-21


@pytest.mark.parametrize(
    ("centre", "radius", "has_bound"),
    [
        (3 + 4 * R, R, True),
        (3 + 4 * R - HAIR, R, False),
        (4 - 4 * R - HAIR, R, True),
        (4 - 4 * R, R, False),
        (3, 0, True),
    ],
)
def test_decision_keeps_four_radii_from_its_threshold(centre, radius, has_bound):
    with Context(bounds=True).active() as context:
        assert decided(Ball(centre, radius, FLOAT32), np.floor) == 3
    assert bool(context.unbounded) != has_bound


@pytest.mark.parametrize(
    ("centre", "ends"),
    [
        (2.5 - R - HAIR, (2, 2, 2)),
        (2.5 - R + HAIR, (2, 2, 3)),
        (2.5 + R - HAIR, (2, 3, 3)),
        (2.5 + R + HAIR, (3, 3, 3)),
    ],
)
def test_near_tie_takes_the_decisions_at_the_ends_of_the_ball(centre, ends):
    with Context(bounds=True).active():
        result = step_function(Ball(centre, R, FLOAT32), np.rint)
    if len(set(ends)) == 1:  # a decided result carries no bounds
        assert isinstance(result, np.ndarray)
        assert result == ends[0]
    else:
        assert (result.lower, result.value, result.upper) == ends


@pytest.mark.parametrize(("gap", "has_bound"), [(8 * R + HAIR, True), (8 * R, False)])
def test_rivals_keep_four_radii_each(gap, has_bound):
    def inexact(*values):
        return Enclosure(floats(values), floats(values) - R, floats(values) + R)

    for op, operands in (("ArgMax", [inexact(1, 1 + gap)]), ("Less", [inexact(1), inexact(1 + gap)])):
        (decision,), context = run(op, *operands, bounds=True)
        assert (decision.item(), bool(context.unbounded)) == (1, not has_bound)
