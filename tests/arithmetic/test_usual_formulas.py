"""The bounds admit formulas that sound implementations use, each emulated here step by step."""

import numpy as np
import pytest
from onnx import TensorProto

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Enclosure
from onnx_conformance.arithmetic.rounding import round_to
from onnx_conformance.values.types import BFLOAT16, FLOAT16
from tests.operators.single_node import encloses, evaluate, run

RNG = np.random.default_rng
ROWS = RNG(0).uniform(-4, 4, (2, 64, 4)).astype(BFLOAT16.dtype)
IN_BFLOAT16 = {
    "PRelu": list(ROWS),
    "DequantizeLinear": [np.arange(-128, 128).astype(np.int8), ROWS[0, 0, 0]],
    "Range": [np.array(value, BFLOAT16.dtype) for value in (0.3, 60, 0.7)],
    "MeanVarianceNormalization": [ROWS[:, :, None]],
    "LogCumSumExp": [ROWS[0]],
}


@pytest.mark.parametrize("op", IN_BFLOAT16)
def test_bfloat16_may_be_computed_in_float32_and_truncated(op):
    operands = IN_BFLOAT16[op]
    wide = evaluate(op, *(x.astype(np.float32) if x.dtype == BFLOAT16.dtype else x for x in operands))
    assert encloses(
        evaluate(op, *operands, bounds=True), round_to(wide.astype(np.float64), BFLOAT16, np.trunc)
    )


@pytest.mark.parametrize("type_", [FLOAT16, BFLOAT16], ids=str)
def test_erf_may_follow_abramowitz_and_stegun_in_16_bits(type_):
    x, held = np.geomspace(1e-3, 5, 4000).astype(type_.dtype), type_.dtype.type
    t, series = held(1) / (held(1) + held(0.3275911) * x), held(0)
    for coefficient in (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592):
        series = (series + held(coefficient)) * t
    assert encloses(evaluate("Erf", x, bounds=True), held(1) - series * np.exp(-x * x))


def test_the_sum_of_lrn_may_slide_along_the_channels():
    x = np.exp(RNG(0).uniform(-2, 3, (1, 96, 64))).astype(np.float32)
    terms = np.pad(np.float32(0.3) * x * x, [(0, 0), (2, 2), (0, 0)])
    sums = [1 + terms[:, :5].sum(axis=1)]
    for channel in range(1, 96):
        sums.append(sums[-1] + terms[:, channel + 4] - terms[:, channel - 1])
    assert encloses(evaluate("LRN", x, size=5, alpha=1.5, bounds=True), x * np.stack(sums, 1) ** -0.75)


def test_a_convolution_of_signs_may_use_a_winograd_transform_in_float16():
    """F(4, 3), with each transformed tensor stored in the type."""
    points = np.array([0, 1, -1, 2, -2.0])
    sampled = [np.vstack([points[:, None] ** np.arange(n), np.eye(n)[-1]]) for n in (4, 3, 6)]
    weights = np.array([4, -6, -6, 24, 24, 1.0])[:, None]
    back, of_filter, of_tile = sampled[0].T, sampled[1] / weights, np.linalg.inv(sampled[2]).T * weights
    x, w = (RNG(0).choice([-1, 1], shape).astype(np.float16) for shape in ((1, 4, 6, 6), (16, 4, 3, 3)))

    def stored(matrix, tensor):
        return (matrix @ tensor @ matrix.T).astype(np.float16).astype(np.float64)

    y = stored(back, (stored(of_filter, w) * stored(of_tile, x)).sum(axis=1).astype(np.float16))
    bounds = evaluate("Conv", x, w, bounds=True)
    assert encloses(bounds, y)
    assert np.any(y != bounds.value)


def test_an_overflow_that_a_fused_node_avoids_has_no_bound():
    for rewritable in (False, True):
        _, context = run("Exp", np.float16([11.3]), context=Context(bounds=True, rewritable=rewritable))
        assert bool(context.unbounded) == rewritable


@pytest.mark.parametrize(
    ("ends", "to", "bounded"),
    [
        (np.int8([0, 1]), TensorProto.UINT8, True),
        (np.int8([-1, 0]), TensorProto.UINT8, False),
        (np.int32([0, 300]), TensorProto.UINT8, False),
        (np.float32([400, 440]), TensorProto.FLOAT8E4M3FN, True),
        (np.float32([440, 500]), TensorProto.FLOAT8E4M3FN, False),
    ],
)
def test_a_cast_that_may_wrap_or_overflow_to_nan_has_no_bound(ends, to, bounded):
    _, context = run("Cast", Enclosure(ends[:1], ends[:1], ends[1:]), to=to, saturate=0, bounds=True)
    assert (not context.unbounded) == bounded
