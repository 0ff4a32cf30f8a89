"""Convolutions of quantised operands."""

from typing import Unpack

import numpy as np

from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor
from onnx_conformance.operators.convolution.definitions import ConvAttributes, convolve
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.quantising import quantise
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_NAME, FLOAT32

_INT32 = BY_NAME["int32"]


@operator("ConvInteger", 10)
def conv_integer(
    x: Array,
    w: Array,
    x_zero_point: Array | None = None,
    w_zero_point: Array | None = None,
    **attributes: Unpack[ConvAttributes],
) -> Ball:
    return convolve(_centred(x, x_zero_point), _centred(w, w_zero_point), None, **attributes)


@operator("QLinearConv", 10)
def qlinear_conv(
    x: Array,
    x_scale: Ball,
    x_zero_point: Array,
    w: Array,
    w_scale: Ball,
    w_zero_point: Array,
    y_scale: Ball,
    y_zero_point: Array,
    b: Array | None = None,
    **attributes: Unpack[ConvAttributes],
) -> Tensor:
    """The sum may be taken over integers and then scaled, or over the dequantised operands."""
    images, filters = _centred(x, x_zero_point).to(FLOAT32), _centred(w, w_zero_point).to(FLOAT32)
    bias = None if b is None else ball(b, FLOAT32)
    x_scale, w_scale, y_scale = x_scale.reshape(()), w_scale.reshape(-1), y_scale.reshape(())
    steps = convolve(
        images * x_scale,
        filters * w_scale.reshape(-1, *[1] * (w.ndim - 1)),
        None if bias is None else bias * x_scale * w_scale,
        **attributes,
    ).over(y_scale)
    open_question("qlinearconv-ties", steps.approx % 1 == 0.5)
    return quantise(_in_any_order(steps), y_zero_point)


def _centred(codes: Array, zero_point: Array | None) -> Ball:
    """Codes less their zero point, which is a scalar or has one element for each row of the first axis."""
    offset = 0 if zero_point is None else zero_point.reshape(-1, *[1] * (codes.ndim - 1))
    return ball(codes.astype(_INT32.dtype) - offset)


def _in_any_order(steps: Ball) -> Ball:
    """The zero point may be added before the rounding, and the three scales may be combined first."""
    return steps.widened(np.where(steps.radius > 0, FLOAT32.unit_roundoff * (4 * steps.abs_mid + 256), 0.0))
