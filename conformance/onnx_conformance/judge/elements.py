"""The rules on the elements of two tensors that already agree in element type and shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.values import Array
from onnx_conformance.values.raw import string_bytes, string_text
from onnx_conformance.values.types import FLOAT32, FLOAT64, ElementType, element_type

_EXACT_RULES = {"int": "compare.integer", "uint": "compare.integer", "bool": "compare.boolean"}
_SHOWN = 120  # characters of a string that a deviation repeats


def components(tensor: Array) -> Array:
    """A row for each element, in a type that NumPy compares without loss; two columns if complex."""
    type_ = element_type(tensor)
    flat = tensor.reshape(-1)
    if type_.kind == "string":
        return np.array([string_bytes(element) for element in flat], dtype=object)[:, None]
    if type_.kind == "bool":
        return flat.view(np.uint8)[:, None].astype(bool)
    if type_.is_integer:
        return flat.astype(np.int64 if type_.kind == "int" else np.uint64)[:, None]
    with np.errstate(invalid="ignore"):  # widening a signalling NaN
        if type_.kind == "complex":
            return np.stack([flat.real, flat.imag], axis=1).astype(np.float64)
        return flat.astype(np.float64)[:, None]


def component_type(type_: ElementType) -> ElementType:
    return type_ if type_.kind != "complex" else FLOAT32 if type_.bits == 64 else FLOAT64


def ulp(values: Array, type_: ElementType) -> Array:
    """The unit in the last place of finite values in a floating-point type."""
    _, exponent = np.frexp(np.maximum(np.abs(values), type_.smallest_normal))
    return np.asarray(np.ldexp(1.0, exponent - type_.precision))


def same(actual: Array, expected: Array) -> Array:
    """Where components are equal, with every NaN equal to every other, and the two zeros equal."""
    return np.asarray((actual == expected) | ((actual != actual) & (expected != expected)))


def element_text(element: Any) -> str:
    """An element as text that is safe on one line and reads back as the same element."""
    if isinstance(element, str | bytes):
        text = string_text(string_bytes(element))
        return repr(text[:_SHOWN]) + ("..." if len(text) > _SHOWN else "")
    type_ = element_type(element)
    if type_.kind == "bool":
        return str(bool(element)).lower()
    if type_.is_integer:
        return str(int(element))
    return str(element) if type_.bits > 16 else repr(float(element))


def at_element(
    rule: str,
    actual: Array,
    expected: Array,
    wrong: Array,
    worst: int | None = None,
    bounds: Sequence[Array] = (),
) -> Deviation:
    """The deviation at the flat position `worst`, or else at the first element that `wrong` marks."""
    position = int(wrong.argmax()) if worst is None else worst
    index = tuple(map(int, np.unravel_index(position, expected.shape)))
    lower, upper = [element_text(bound[index]) for bound in bounds] or (None, None)
    return Deviation(
        rule,
        element_text(expected[index]),
        element_text(actual[index]),
        index=index,
        lower=lower,
        upper=upper,
        failed=int(wrong.sum()),
        total=expected.size,
    )


def compare_exact(actual: Array, expected: Array, signed_zero: bool = False) -> Deviation | None:
    if expected.dtype.hasobject:
        if actual.tolist() == expected.tolist():
            return None
    elif actual.dtype == expected.dtype and actual.tobytes() == expected.tobytes():
        return None
    a, e = components(actual), components(expected)
    if e.dtype == np.float64:
        wrong_sign = (e == 0) & (np.signbit(a) != np.signbit(e)) if signed_zero else None
        return _compare_numbers("compare.exact", actual, expected, e, e, wrong_sign=wrong_sign)
    wrong = (a != e)[:, 0]
    if not wrong.any():
        return None
    rule = _EXACT_RULES.get(element_type(expected).kind, "compare.string")
    worst = None if e.dtype.hasobject else _furthest(a, expected, e, e, a == e)
    return at_element(rule, actual, expected, wrong, worst)


def compare_interval(actual: Array, expected: Array, lower: Array, upper: Array) -> Deviation | None:
    ordered = expected.dtype.kind in "iu" or expected.dtype in (np.float32, np.float64, np.float16)
    if ordered and ((lower <= actual) & (actual <= upper) & np.isfinite(expected)).all():
        return None
    if element_type(expected).kind == "string":
        return compare_exact(actual, expected)
    low, high = components(lower), components(upper)
    return _compare_numbers("compare.interval", actual, expected, low, high, bounds=(lower, upper))


def compare_allclose(actual: Array, expected: Array, rtol: float, atol: float) -> Deviation | None:
    """Upstream's test, on floating-point elements alone."""
    if element_type(expected).kind not in ("float", "complex"):
        return compare_exact(actual, expected)
    if actual.dtype == expected.dtype and actual.tobytes() == expected.tobytes():
        return None
    e = components(expected)
    with np.errstate(all="ignore"):
        radius = atol + rtol * np.hypot.reduce(np.abs(e), axis=1, keepdims=True)
        return _compare_numbers("upstream.allclose", actual, expected, e - radius, e + radius)


def compare_any_element(actual: Array, expected: Array, *alternatives: Array) -> Deviation | None:
    a = components(actual)
    matches = [same(a, components(candidate)).all(axis=1) for candidate in (expected, *alternatives)]
    wrong = ~np.logical_or.reduce(matches)
    return at_element("compare.any-of", actual, expected, wrong) if wrong.any() else None


def _compare_numbers(
    rule: str,
    actual: Array,
    expected: Array,
    low: Array,
    high: Array,
    *,
    bounds: Sequence[Array] = (),
    wrong_sign: Array | None = None,
) -> Deviation | None:
    """Apply the rules on NaN and infinities, then the bounds, then the sign of zero."""
    a, e = components(actual), components(expected)
    accepted = np.where(np.isfinite(e), (low <= a) & (a <= high), same(a, e))
    wrong = np.any(~accepted if wrong_sign is None else ~accepted | wrong_sign, axis=1)
    if not wrong.any():
        return None
    for special, test in (("compare.nan", np.isnan), ("compare.infinity", np.isinf)):
        broken = (~accepted & (test(a) | test(e))).any(axis=1)
        if broken.any():
            return at_element(special, actual, expected, wrong, int(broken.argmax()))
    if accepted.all():
        return at_element("compare.signed-zero", actual, expected, wrong)
    return at_element(rule, actual, expected, wrong, _furthest(a, expected, low, high, accepted), bounds)


def _furthest(a: Array, expected: Array, low: Array, high: Array, accepted: Array) -> int:
    """The flat position of the element, given by its components, that lies furthest outside its bounds.

    Floating-point elements are measured in ULPs, and integers without overflow.
    """
    if a.dtype != np.float64:
        wrong = np.flatnonzero(~accepted)
        got, least, most = (column[wrong, 0].astype(object) for column in (a, low, high))
        return int(wrong[np.maximum(least - got, got - most).argmax()])
    with np.errstate(all="ignore"):
        unit = ulp(components(expected), component_type(element_type(expected)))
        return int(np.where(accepted, -1.0, np.maximum(low - a, a - high) / unit).max(axis=1).argmax())
