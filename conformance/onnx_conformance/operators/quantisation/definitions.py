"""Linear quantisation and its inverse."""

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.ball import Ball, ball
from onnx_conformance.arithmetic.combine import either, greatest, maximum
from onnx_conformance.arithmetic.context import current, open_question
from onnx_conformance.arithmetic.enclosures import Tensor, decided
from onnx_conformance.arithmetic.rounding import round_to
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.quantising import quantise
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE, BY_NAME, FLOAT32, FLOAT64, element_type

_UINT8 = BY_NAME["uint8"]
_FUSED_PAIR_ROUNDINGS = 16


@operator("QuantizeLinear", 10, 13, 19, 21, 23, 24, 25, 28)
def quantize_linear(
    x: Ball,
    scale: Array,
    zero_point: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Tensor:
    _check_alike(scale, zero_point)
    if zero_point is None:
        zero_point = np.zeros(scale.shape, (BY_CODE[output_dtype] if output_dtype else _UINT8).dtype)
    scale, zero_point = (_spread_over(p, x.shape, axis, block_size) for p in (scale, zero_point))
    # The scale's type sets the precision of the division, but int32 and float8e8m0 cannot hold a quotient.
    working = BY_CODE[precision] if precision else element_type(scale)
    holds_quotient = working.is_float and working.bits >= 16
    if not holds_quotient:
        working = x.type if x.type.is_float else FLOAT32
    quotient = _quotient(x.to(working), ball(scale, working))
    if not precision and element_type(scale).is_integer:
        open_question("quantize-integer-scale", quotient.approx % 1 != 0)
    return quantise(quotient, zero_point, saturate=bool(saturate))


@operator("DequantizeLinear", 10, 13, 19, 21, 23, 24, 25, 28)
def dequantize_linear(
    x: Ball,
    scale: Array,
    zero_point: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Ball:
    _check_alike(scale, zero_point)
    output = BY_CODE[output_dtype] if output_dtype else element_type(scale)
    factor = ball(_spread_over(scale, x.shape, axis, block_size), output)
    if zero_point is None or not zero_point.astype(np.float64).any():
        return _or_from_lowest_code(x.to(output) * factor, x, factor)
    open_question("float-zero-point", x.type.is_float)
    offset = ball(_spread_over(zero_point, x.shape, axis, block_size), FLOAT64)
    y = (x.to(FLOAT64) - offset).to(output) * factor
    y = either(y, lambda: x.to(output) * factor - offset.to(output) * factor)
    return _or_from_lowest_code(y, x, factor)


def _or_from_lowest_code(y: Ball, codes: Ball, factor: Ball) -> Ball:
    """Fused with the QuantizeLinear before it, the node may count its steps from the low end of the grid."""
    if not (current().rewritable and codes.type.is_integer and codes.type.bits <= 16 and y.type.bits >= 32):
        return y
    above_lowest = (codes.approx - codes.type.min) * factor.abs_mid
    return y.widened(_FUSED_PAIR_ROUNDINGS * y.type.unit_roundoff * (above_lowest + y.abs_mid))


@operator("DynamicQuantizeLinear", 11)
def dynamic_quantize_linear(x: Ball) -> tuple[Tensor, Ball, Array]:
    below = maximum(greatest(-x), 0)
    span = maximum(greatest(x), 0) + below
    scale = x.term(1) if span.approx == 0 else _over_255(span)
    zero_point = decided(below.over(scale), lambda steps: np.clip(np.rint(steps), 0, 255)).astype(np.uint8)
    return quantise(_quotient(x, scale), zero_point), scale, zero_point


def _check_alike(scale: Array, zero_point: Array | None) -> None:
    """Exporters mix scalars with vectors of one element, so those count as alike."""
    if zero_point is not None and zero_point.shape != scale.shape and (zero_point.size, scale.size) != (1, 1):
        raise ValueError(
            f"a zero point of shape {list(zero_point.shape)} does not match its scale of {list(scale.shape)}"
        )


def _spread_over(parameter: Array, shape: tuple[int, ...], axis: int, block_size: int) -> Array:
    """A scale or zero point for each tensor, each index of `axis` or each block, ready to broadcast."""
    if parameter.size == 1 and not block_size:
        return parameter.reshape(())
    if block_size:
        return np.asarray(np.take(parameter, np.arange(shape[axis]) // block_size, axis))
    if parameter.shape != (shape[axis],):
        raise ValueError(
            f"a scale of shape {list(parameter.shape)} does not fit axis {axis} of {list(shape)}"
        )
    return parameter.reshape(-1, *[1] * (len(shape) - 1 - axis % len(shape)))


def _quotient(x: Ball, scale: Ball) -> Ball:
    """x / scale, centred on what a division in the working type gives, since that decides a near tie."""
    true = x.over(scale)
    divided = Ball(real.divide(x.mid, round_to(scale.approx, scale.type).astype(np.float64)), None, x.type)
    held = round_to(divided.approx, x.type).astype(np.float64)
    shift = np.where(np.isfinite(held), np.abs(held - true.approx), 0.0)
    return Ball(held, true.rad, x.type).widened(shift)


def _over_255(span: Ball) -> Ball:
    """255 times the float32 nearest to 1/255 rounds to 1, so even a reciprocal gives a power of 2 exactly."""
    scale = span / 255
    return Ball(scale.mid, None, span.type) if span.is_exact and np.frexp(scale.approx)[0] == 0.5 else scale
