"""The accuracy that an implementation achieves, which its conformance statement records."""

from collections.abc import Sequence

import numpy as np

from onnx_conformance.judge.compare import walk
from onnx_conformance.judge.elements import component_type, components, ulp
from onnx_conformance.judge.tolerances import Allclose, Exact, Expected, Interval
from onnx_conformance.values import Array, Value
from onnx_conformance.values.types import element_type


def largest_errors(actual: Sequence[Value], expected: Sequence[Expected]) -> dict[str, float]:
    """For each floating-point type, the greatest |actual - expected| / ulp(max(|expected|, 1)).

    Below 1 the unit stays that of 1: near a zero of the result, any error is a vast number of its own ULPs.
    Only finite pairs count, in tensors that agree in type and shape and have one right value.
    """
    errors: dict[str, float] = {}

    def note(got: Array, wanted: Array) -> None:
        if (type_ := element_type(wanted)).kind in ("float", "complex"):
            errors[type_.name] = max(errors.get(type_.name, 0.0), _largest_error(got, wanted))

    for value, output in zip(actual, expected, strict=False):
        if isinstance(output.tolerance, Exact | Interval | Allclose):
            walk(note, value, output.value)
    return errors


def _largest_error(actual: Array, expected: Array) -> float:
    if actual.tobytes() == expected.tobytes():
        return 0.0
    a, e = components(actual), components(expected)
    with np.errstate(all="ignore"):
        errors = np.abs(a - e) / ulp(np.maximum(np.abs(e), 1.0), component_type(element_type(expected)))
    return float(errors.max(where=np.isfinite(errors), initial=0.0))
