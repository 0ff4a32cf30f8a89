"""Matrix products of quantised operands."""

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.combine import either
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor
from onnx_conformance.arithmetic.sums import matmul
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.quantising import quantise
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32, element_type


@operator("MatMulInteger", 10)
def mat_mul_integer(
    a: Array, b: Array, a_zero_point: Array | None = None, b_zero_point: Array | None = None
) -> Array:
    # Sums of products of 9-bit integers are exact in float64, in any order.
    sums = np.asarray(np.matmul(_centred(a, _by_row(a_zero_point)), _centred(b, b_zero_point)))
    open_question("integer-overflow", np.abs(sums + 0.5) > 2**31)
    return sums.astype(np.int64).astype(np.int32)


@operator("QLinearMatMul", 10, 21)
def q_linear_mat_mul(
    a: Array,
    a_scale: Array,
    a_zero_point: Array,
    b: Array,
    b_scale: Array,
    b_zero_point: Array,
    y_scale: Array,
    y_zero_point: Array,
) -> Tensor:
    """The sums times one multiplier in the scales' type, or the product of the dequantised operands."""
    left = Ball(_centred(a, _by_row(a_zero_point)), None, FLOAT32)
    right = Ball(_centred(b, b_zero_point), None, FLOAT32)
    row, column, step = (ball(_squeezed(scale)) for scale in (_by_row(a_scale), b_scale, y_scale))
    real = either(
        matmul(left, right) * (row * column).over(step).to(FLOAT32),
        lambda: matmul(left * row.to(FLOAT32), right * column.to(FLOAT32)).over(step.to(FLOAT32)),
    )
    if element_type(y_zero_point).is_float:
        open_question("qlinear-matmul-float8-rounding", real.approx != np.rint(real.approx))
    return quantise(real, _squeezed(y_zero_point))


def _squeezed(parameter: Array) -> Array:
    return parameter.reshape(()) if parameter.size == 1 else parameter


def _by_row(parameter: Array | None) -> Array:
    """A vector of parameters of the left operand has one for each row."""
    if parameter is None:
        return np.zeros(())
    return parameter[:, None] if parameter.ndim == 1 else parameter


def _centred(operand: Array, zero_point: Array | None) -> Array:
    offset = 0.0 if zero_point is None else _squeezed(zero_point).astype(np.float64)
    return np.asarray(operand.astype(np.float64) - offset)
