"""Rounding real numbers to the narrow types, for Cast and for every operator that quantises."""

import numpy as np

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Tensor, step_function
from onnx_conformance.arithmetic.rounding import to_precision
from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType, element_type


def quantise(real: Ball, zero_point: Array, *, saturate: bool = True) -> Tensor:
    """Round to nearest even, add the zero point and saturate, in the type of the zero point."""
    type_, offset = element_type(zero_point), zero_point.astype(np.float64)
    if type_.is_float:
        open_question("float-zero-point", offset != 0)
        return step_function(
            real, lambda x: to_narrow_float(np.where(offset == 0, x, x + offset), type_, saturate)
        )
    open_question("quantised-nan", np.isnan(real.approx))

    def to_integer(x: Array) -> Array:
        whole = np.clip(np.nan_to_num(np.rint(x)) + offset, type_.min, type_.max)
        return np.asarray(whole).astype(np.int64).astype(type_.dtype)

    return step_function(real, to_integer)


def to_narrow_float(x: Array, type_: ElementType, saturate: bool) -> Array:
    """The tables of Cast for float8. The narrower floats have no infinity or NaN, and always saturate."""
    nearest = to_precision(x, type_)
    beyond = type_.max if saturate or type_.bits < 8 else np.inf if type_.name == "float8e5m2" else np.nan
    return np.where(np.abs(nearest) > type_.max, np.copysign(beyond, x), nearest).astype(type_.dtype)
