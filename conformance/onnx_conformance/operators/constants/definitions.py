"""Operators that make a tensor from a description of it."""

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.arithmetic.ball import Ball
from onnx_conformance.arithmetic.combine import stack, where
from onnx_conformance.arithmetic.enclosures import Tensor, decided
from onnx_conformance.arithmetic.sums import sum_of_terms
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import integers
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE, FLOAT32

# The element type that each attribute of Constant implies; a tensor brings its own.
_CONSTANT_TYPES = {
    "value": None,
    "sparse_value": None,
    "value_float": np.float32,
    "value_floats": np.float32,
    "value_int": np.int64,
    "value_ints": np.int64,
    "value_string": object,
    "value_strings": object,
}


@operator("Constant", 1, 9, 11, 12, 13, 19, 21, 23, 24, 25)
def constant(**given: ArrayLike) -> Array:
    if len(given) != 1:
        raise ValueError(f"exactly one attribute must give the value, not {len(given)}")
    ((name, value),) = given.items()
    return np.asarray(value, dtype=_CONSTANT_TYPES[name])


@operator("ConstantOfShape", 9, 20, 21, 23, 24, 25)
def constant_of_shape(shape: Array, *, value: Array | None = None) -> Array:
    element = np.zeros((), np.float32) if value is None else value.reshape(())
    return np.broadcast_to(element, integers(shape)).copy()


@operator("EyeLike", 9, 22)
def eye_like(x: Tensor, *, k: int, dtype: int | None = None) -> Array:
    if len(x.shape) != 2:
        raise ValueError(f"the input has rank {len(x.shape)}, not 2")
    diagonal = np.arange(x.shape[1]) - np.arange(x.shape[0])[:, np.newaxis]
    return np.asarray(diagonal == k).astype(x.dtype if dtype is None else BY_CODE[dtype].dtype)


@operator("Range", 11, 27)
def range_(start: Ball, limit: Ball, delta: Ball, *, stash_type: int = FLOAT32.code) -> Ball:
    """Element i is a sum of i + 1 terms, because the function body adds `delta` again and again."""
    type_ = start.type
    working = BY_CODE[stash_type] if type_.is_float and type_.bits == 16 else type_
    start, limit, delta = (scalar.reshape(()).to(working) for scalar in (start, limit, delta))
    if delta.approx == 0:
        raise ValueError("delta must not be zero")
    if type_.is_integer:
        count = -((start.mid - limit.mid) // delta.mid)
    else:  # the function body divides in float32
        quotient = (limit - start).to(FLOAT32).over(delta.to(FLOAT32))
        count = decided(quotient, lambda q: np.maximum(np.ceil(q), 0))
    i = np.arange(max(int(count), 0))
    values = sum_of_terms(lambda terms: terms[:1] + i * terms[1:], stack([start, delta]), i + 1)
    return where(i == 0, start, values).to(type_)
