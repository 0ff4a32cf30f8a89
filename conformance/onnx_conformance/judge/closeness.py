"""A comparison of two tensors by `rtol` and `atol`, for an implementation's own tests.

It is a convenience and no part of Clause 6: no vector is judged by it.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from onnx_conformance.errors import InputError
from onnx_conformance.judge.compare import compare_structure
from onnx_conformance.judge.elements import at_element, components
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type

if TYPE_CHECKING:
    from onnx import TensorProto


@dataclass(frozen=True)
class Closeness:
    """What `compare_tensors` found. It is true where the tensors are close.

    The errors are the largest over the pairs in which both elements are finite. An index is flat: first on
    ties, and -1 if there is no such pair. The relative error is infinite where only the expected value is 0.
    """

    close: bool
    message: str = ""
    max_abs_error: float = 0.0
    max_abs_index: int = -1
    max_rel_error: float = 0.0
    max_rel_index: int = -1

    def __bool__(self) -> bool:
        return self.close


def compare_tensors(
    actual: object, expected: object, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Closeness:
    """Whether |actual - expected| <= atol + rtol·|expected| everywhere, in tensors of one type and shape.

    Each is an array or a `TensorProto`. Infinities must be in the same places with the same signs. So must
    NaNs, which match each other only with `equal_nan`. Strings and Booleans are compared exactly, and the
    float8 and packed types byte for byte.
    """
    if not (rtol >= 0 and atol >= 0):
        raise InputError(f"rtol and atol must be numbers that are not negative, not {rtol} and {atol}")
    actual, expected = _tensor(actual), _tensor(expected)
    if mismatch := compare_structure(actual, expected):
        return Closeness(False, mismatch.message)
    type_ = element_type(expected)
    a, e = components(actual), components(expected)
    if type_.kind == "string":
        return _verdict(Closeness(True), actual, expected, (a != e)[:, 0])
    finite = np.all(np.isfinite(a) & np.isfinite(e), axis=1)
    with np.errstate(all="ignore"):
        gap = a - e if a.dtype == np.float64 else _integer_gap(a, e)
        error, size = (np.hypot.reduce(np.abs(x.astype(np.float64)), axis=1) for x in (gap, e))
        relative = np.where(error == 0, 0.0, error / size)
        accepted = np.where(finite, error <= atol + rtol * size, (a == e).all(axis=1))
    if type_.bits < 8 or (type_.is_float and type_.bits == 8):
        codes = actual.reshape(-1).view(np.uint8) ^ expected.reshape(-1).view(np.uint8)
        accepted = codes & (2**type_.bits - 1) == 0
    elif type_.kind == "bool":
        accepted = error == 0
    elif equal_nan:
        accepted |= np.isnan(a).any(axis=1) & np.isnan(e).any(axis=1)
    errors = Closeness(True, "", *_largest(error, finite), *_largest(relative, finite))
    return _verdict(errors, actual, expected, ~accepted)


def _tensor(value: object) -> Array:
    try:
        if type(value).__name__ == "TensorProto":
            from onnx_conformance.values.proto import tensor_from_proto

            return tensor_from_proto(cast("TensorProto", value))
        tensor = np.asarray(value)
        element_type(tensor)
    except ValueError as error:
        raise InputError(f"cannot compare a {type(value).__name__}: {error}") from None
    if tensor.dtype.hasobject and not all(isinstance(element, str | bytes) for element in tensor.flat):
        raise InputError(f"cannot compare a {type(value).__name__} of objects that are not strings")
    return tensor


def _integer_gap(actual: Array, expected: Array) -> Array:
    """|actual - expected|, exactly: the difference of two 64-bit integers always fits uint64."""
    return np.maximum(actual, expected).astype(np.uint64) - np.minimum(actual, expected).astype(np.uint64)


def _largest(errors: Array, finite: Array) -> tuple[float, int]:
    if not finite.any():
        return 0.0, -1
    index = int(np.where(finite, errors, -1.0).argmax())
    return float(errors[index]), index


def _verdict(errors: Closeness, actual: Array, expected: Array, wrong: Array) -> Closeness:
    if not wrong.any():
        return errors
    first = at_element("", actual, expected, wrong)
    hint = " (equal_nan is not set)" if first.expected == first.actual == "nan" else ""
    message = (
        f"mismatch at index {int(wrong.argmax())}: expected {first.expected}, got {first.actual}{hint}; "
        f"{first.failed} of {first.total} elements differ"
    )
    return replace(errors, close=False, message=message)
