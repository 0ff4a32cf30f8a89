"""The deviation that a report records, where a vector has several."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onnx_conformance.judge.compare import compare_outputs, deviations
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.kinds import kind_of_deviation
from onnx_conformance.judge.tolerances import Expected
from onnx_conformance.values import Value
from onnx_conformance.values.types import element_type


def gravest_deviation(data_sets: Sequence[tuple[Sequence[Value], Sequence[Expected]]]) -> Deviation:
    """From the actual and expected outputs of each data set of a vector that fails. Ties go to the first.

    The first alone would let a known near miss in one output hide garbage in the next.
    """
    found = [d for position, outputs in enumerate(data_sets) for d in deviations(*outputs, position)]
    if any(deviation.rule == "compare.element-type" for deviation in found):
        right = all(_passes_converted(*outputs) for outputs in data_sets)
        found = [replace(d, values_right=right) if d.rule == "compare.element-type" else d for d in found]
    return max(found, key=lambda deviation: kind_of_deviation(deviation).gravity)


def _passes_converted(actual: Sequence[Value], expected: Sequence[Expected]) -> bool:
    if len(actual) != len(expected):
        return False
    converted = [_converted(value, output.value) for value, output in zip(actual, expected, strict=True)]
    return compare_outputs(converted, expected) is None


def _converted(actual: Value, expected: Value) -> Value:
    """In the expected element types, where the values survive that. A float may be rounded."""
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(_converted, actual, expected))
    if isinstance(actual, dict) and isinstance(expected, dict) and actual.keys() == expected.keys():
        return {key: _converted(actual[key], expected[key]) for key in actual}
    if not (isinstance(actual, np.ndarray) and isinstance(expected, np.ndarray)):
        return actual
    if actual.dtype == expected.dtype or actual.dtype.hasobject or expected.dtype.hasobject:
        return actual
    target = element_type(expected)
    with warnings.catch_warnings(action="ignore"):
        try:
            converted = actual.astype(expected.dtype)
        except (TypeError, ValueError):  # NumPy has no cast between some of the narrow types
            return actual
        rounds = target.kind == "complex" or (target.is_float and actual.dtype.kind != "c")
        return converted if rounds or converted.tolist() == actual.tolist() else actual
