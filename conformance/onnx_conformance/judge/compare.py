"""The comparison of Clause 6: first the structure of an output, then its elements by their tolerance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onnx_conformance.judge import elements
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.distribution import compare_distribution
from onnx_conformance.judge.numerals import compare_numerals
from onnx_conformance.judge.tolerances import (
    Allclose,
    AnyOf,
    Distribution,
    Exact,
    Expected,
    Interval,
    NumericString,
    Unordered,
)
from onnx_conformance.judge.unordered import compare_unordered
from onnx_conformance.values import Array, Value, kind_of, tensors_in
from onnx_conformance.values.types import BY_NAME, element_type

_SHOWN_KEYS = 8


def compare_outputs(
    actual: Sequence[Value], expected: Sequence[Expected], data_set: int = 0
) -> Deviation | None:
    """The deviation of the first output that misses its tolerance, or None if all meet theirs.

    `data_set` is only recorded in the deviation. `expected` comes from a sound vector; `actual` is anything.
    """
    return next(deviations(actual, expected, data_set), None)


def deviations(actual: Sequence[Value], expected: Sequence[Expected], data_set: int) -> Iterator[Deviation]:
    """The deviation of each output that has one, in their order."""
    if len(actual) != len(expected):
        yield Deviation("compare.output-count", str(len(expected)), str(len(actual)), data_set=data_set)
        return
    wrong: set[int] = set()
    for position, output in enumerate(expected):
        deviation = _compare_output(actual[position], output)
        tolerance = output.tolerance
        # A group is judged at its last member, when the structure of all its members is known to be right.
        if (
            deviation is None
            and type(tolerance) is Unordered
            and position == max(tolerance.outputs)
            and wrong.isdisjoint(tolerance.outputs)
        ):
            got = tensors_in([actual[member] for member in tolerance.outputs])
            wanted = tensors_in([expected[member].value for member in tolerance.outputs])
            deviation = compare_unordered(got, wanted, tolerance.axis)
        if deviation is not None:
            wrong.add(position)
            yield replace(deviation, output=position, data_set=data_set)


def compare_structure(actual: Value, expected: Value) -> Deviation | None:
    """Compare kinds, lengths, keys, element types and shapes, but no elements."""
    return walk(lambda *_: None, actual, expected)


def _compare_output(actual: Value, output: Expected) -> Deviation | None:
    expected = output.value
    match output.tolerance:
        case Exact(signed_zero):
            return walk(elements.compare_exact, actual, expected, signed_zero=signed_zero)
        case Interval(lower, upper):
            return walk(elements.compare_interval, actual, expected, lower, upper)
        case Allclose(rtol, atol):
            return walk(elements.compare_allclose, actual, expected, rtol=rtol, atol=atol)
        case AnyOf(alternatives, elementwise=True):
            return walk(elements.compare_any_element, actual, expected, *alternatives)
        case AnyOf(alternatives):
            deviation = walk(elements.compare_exact, actual, expected)
            if deviation is None or any(not walk(elements.compare_exact, actual, a) for a in alternatives):
                return None
            return replace(deviation, rule="compare.any-of")
        case NumericString(name):
            return walk(compare_numerals, actual, expected, type_=BY_NAME[name])
        case Distribution() as law:
            return walk(lambda draws, _: compare_distribution(draws, law), actual, expected)
        case Unordered():
            return compare_structure(actual, expected)


def walk(
    compare: Callable[..., Deviation | None], actual: Any, expected: Any, *parallel: Any, **options: object
) -> Deviation | None:
    """Descend two values together, and those `parallel` to the expected one, and `compare` their tensors."""
    if isinstance(expected, np.ndarray) and isinstance(actual, np.ndarray):
        if actual.dtype != expected.dtype and _type_name(actual) != _type_name(expected):
            return Deviation("compare.element-type", _type_name(expected), _type_name(actual))
        if actual.shape != expected.shape:
            return Deviation("compare.shape", str(list(expected.shape)), str(list(actual.shape)))
        return compare(actual, expected, *parallel, **options)
    if kind_of(actual) != kind_of(expected):
        rule = "compare.optional" if actual is None or expected is None else "compare.kind"
        return Deviation(rule, kind_of(expected), kind_of(actual))
    if isinstance(expected, list) and len(actual) != len(expected):
        return Deviation("compare.sequence", str(len(expected)), str(len(actual)))
    if isinstance(expected, dict) and actual.keys() != expected.keys():
        return Deviation("compare.map", _keys_text(expected, actual), _keys_text(actual, expected))
    steps = sorted(expected) if isinstance(expected, dict) else range(len(expected or ()))
    for step in steps:
        deviation = walk(compare, actual[step], expected[step], *(p[step] for p in parallel), **options)
        if deviation is not None:
            return replace(deviation, path=(step, *deviation.path))
    return None


def _type_name(tensor: Array) -> str:
    try:
        return element_type(tensor).name
    except ValueError:
        return f"NumPy's {tensor.dtype}"


def _keys_text(these: dict[int | str, Value], those: dict[int | str, Value]) -> str:
    """The keys of a map, with those that the other lacks first, so that a shortened list still shows them."""
    keys = sorted(these, key=lambda key: key in those)
    shown = [elements.element_text(key) if isinstance(key, str) else str(key) for key in keys[:_SHOWN_KEYS]]
    return "{" + ", ".join(shown + ["..."] * (len(keys) > _SHOWN_KEYS)) + "}"
