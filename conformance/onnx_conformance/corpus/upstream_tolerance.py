"""The one pair of rtol and atol that upstream's layout has room for, fitted to a vector's tolerances."""

from collections.abc import Sequence

import numpy as np

from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.elements import components
from onnx_conformance.judge.tolerances import KINDS, Allclose, AnyOf, Exact, Expected, Interval
from onnx_conformance.values import Value, tensors_in
from onnx_conformance.values.types import element_type

_MOST_RTOL = 0.25  # a bound further off, as around zero, is met by atol
_MARGIN = 1.01  # for runners that compare in the outputs' own precision


class CannotCarry(ValueError):
    """Some correct result would fail under every rtol and atol. The message is the kind of tolerance."""


def covering_tolerance(outputs: Sequence[Expected]) -> Allclose:
    """Upstream's usual tolerance, widened until it accepts every result that the vector accepts."""
    rtol, atol = Allclose().rtol, Allclose().atol
    sizes, widths = [np.zeros(0)], [np.zeros(0)]
    for output in outputs:
        if isinstance(output.tolerance, Allclose):
            return output.tolerance
        if isinstance(output.tolerance, Interval):
            for bound in _extremes(output):
                for expected, limit in zip(tensors_in(output.value), tensors_in(bound), strict=True):
                    if element_type(expected).kind in ("float", "complex"):
                        sizes.append(np.abs(components(expected)).ravel())
                        with np.errstate(all="ignore"):
                            widths.append(np.abs(components(limit) - components(expected)).ravel())
    size, width = np.concatenate(sizes), np.concatenate(widths)
    finite = np.isfinite(size) & np.isfinite(width)
    size, width = size[finite], width[finite]
    relative = (width <= _MOST_RTOL * size) & (width > rtol * size + atol)
    rtol = max(rtol, _rounded_up(np.max(width[relative] / size[relative], initial=0.0)))
    atol = max(atol, _rounded_up(np.max(width - rtol * size, initial=0.0)))
    tolerance = Allclose(rtol, atol)
    for output in outputs:
        if any(compare_outputs([value], [Expected(output.value, tolerance)]) for value in _extremes(output)):
            raise CannotCarry(KINDS[type(output.tolerance)])
    return tolerance


def _extremes(output: Expected) -> Sequence[Value]:
    """The correct results that lie furthest from the expected value."""
    match output.tolerance:
        case Exact():
            return ()
        case Interval(lower, upper):
            return _where_finite(lower, output.value), _where_finite(upper, output.value)
        case AnyOf(alternatives):
            return alternatives
    raise CannotCarry(KINDS[type(output.tolerance)])


def _where_finite(bound: Value, expected: Value) -> Value:
    """A bound means nothing where the expected element is a NaN or an infinity."""
    if isinstance(bound, list) and isinstance(expected, list):
        return list(map(_where_finite, bound, expected))
    if isinstance(bound, dict) and isinstance(expected, dict):
        return {key: _where_finite(bound[key], value) for key, value in expected.items()}
    if isinstance(bound, np.ndarray) and isinstance(expected, np.ndarray):
        with np.errstate(all="ignore"):
            return np.where(np.isfinite(expected), bound, expected)
    return bound


def _rounded_up(number: float) -> float:
    return min(float(f"{float(number) * _MARGIN:.3g}"), float(np.finfo(np.float64).max))
