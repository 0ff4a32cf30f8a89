"""Expected values and tolerances, from the reference evaluator over MPFR."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import expected
from onnx_conformance.arithmetic.mpfr import mpfr
from onnx_conformance.judge.tolerances import Expected, Interval
from onnx_conformance.operators.interpreter import RunnableGraph
from onnx_conformance.values import Value, tensors_in
from onnx_conformance.values.raw import to_raw
from onnx_conformance.values.types import element_type

_PRECISIONS = (128, 256, 1280, 2560)  # bits; at 1280, what cancellation leaves is below every float64
_DECIDED_SHARE = 0.95


class UnfairInputs(Exception):
    """These inputs make no fair vector, though others drawn in the same way may."""


@dataclass(frozen=True)
class Answer:
    outputs: tuple[Expected, ...]
    questions: frozenset[str]


def answer(
    graph: RunnableGraph, feeds: Mapping[str, Value], *, signed_zero: bool, informative: bool
) -> Answer:
    """Evaluate at rising precision, until a higher one rounds every output to the same value."""

    def evaluate(precision: int, *, bounds: bool) -> tuple[tuple[Expected, ...], Context]:
        with mpfr(precision) as numbers, Context(numbers, bounds).active() as context:
            scope = graph.run(feeds)
            return tuple(expected(scope[o.name], signed_zero) for o in graph.proto.output), context

    for precision, higher in pairwise(_PRECISIONS):
        outputs, context = evaluate(precision, bounds=True)
        exact = not any(isinstance(output.tolerance, Interval) for output in outputs)
        if exact or _bits(outputs) == _bits(evaluate(higher, bounds=False)[0]):
            break
    else:
        raise UnfairInputs("no precision decides the rounding")
    if context.unbounded and not (informative or context.questions):
        raise UnfairInputs(context.unbounded[0])
    if not informative and not all(map(_is_mostly_decided, outputs)):
        raise UnfairInputs(f"rounding decides more than {1 - _DECIDED_SHARE:.0%} of an integer output")
    return Answer(outputs, frozenset(context.questions))


def _bits(outputs: tuple[Expected, ...]) -> list[bytes]:
    floats = (t for output in outputs for t in tensors_in(output.value) if element_type(t).is_float)
    return [to_raw(np.where(t == 0, np.zeros((), t.dtype), t)) for t in floats]


def _is_mostly_decided(output: Expected) -> bool:
    if not isinstance(output.tolerance, Interval):
        return True
    ends = zip(tensors_in(output.tolerance.lower), tensors_in(output.tolerance.upper), strict=True)
    discrete = [
        (a, b) for a, b in ends if a.size and not (element_type(a).is_float and element_type(a).bits >= 16)
    ]
    return all(np.mean(lower == upper) >= _DECIDED_SHARE for lower, upper in discrete)
