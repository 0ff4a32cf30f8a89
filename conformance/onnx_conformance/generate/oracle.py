"""Expected values and tolerances, from the reference evaluator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import expected
from onnx_conformance.arithmetic.mpfr import mpfr
from onnx_conformance.arithmetic.numbers import FLOAT64_NUMBERS, Numbers
from onnx_conformance.arithmetic.own_rounding import for_our_rounding
from onnx_conformance.arithmetic.reproducible import REPRODUCIBLE
from onnx_conformance.judge.tolerances import Expected, Interval
from onnx_conformance.operators.interpreter import RunnableGraph
from onnx_conformance.recipes.cases import AnyCase
from onnx_conformance.values import Value, tensors_in
from onnx_conformance.values.raw import to_raw
from onnx_conformance.values.types import element_type

_PRECISIONS = (128, 256, 1280, 2560)  # bits; at 1280, what cancellation leaves is below every float64
_DECIDED_SHARE = 0.95
_WIDEST = 0.25  # the mean width of the intervals, as a share of the mean magnitude


class UnfairInputs(Exception):
    """These inputs make no fair vector, though others drawn in the same way may."""


@dataclass(frozen=True)
class Answer:
    outputs: tuple[Expected, ...]
    questions: frozenset[str]


def answer(
    graph: RunnableGraph, feeds: Mapping[str, Value], case: AnyCase, *, informative: bool, fresh: bool = False
) -> Answer:
    """Over MPFR at rising precision, until a higher one rounds alike; a large case over float64.

    A `fresh` vector is never published, so the platform's own float64 serves it.
    """

    def evaluate(numbers: Numbers, *, bounds: bool) -> tuple[tuple[Expected, ...], Context]:
        with Context(numbers, bounds, rewritable=case.is_rewritable).active() as context:
            scope = graph.run(feeds)
            outputs = (expected(scope[o.name], case.signed_zero) for o in graph.proto.output)
            return tuple(map(for_our_rounding, outputs) if fresh else outputs), context

    def decided() -> tuple[tuple[Expected, ...], Context]:
        for precision, higher in pairwise(_PRECISIONS):
            with mpfr(precision) as numbers:
                outputs, context = evaluate(numbers, bounds=True)
            if not any(isinstance(output.tolerance, Interval) for output in outputs):
                return outputs, context
            with mpfr(higher) as numbers:
                if _bits(outputs) == _bits(evaluate(numbers, bounds=False)[0]):
                    return outputs, context
        raise UnfairInputs("no precision decides the rounding")

    if fresh or case.is_large:
        outputs, context = evaluate(FLOAT64_NUMBERS if fresh else REPRODUCIBLE, bounds=True)
    else:
        outputs, context = decided()
    if context.unbounded and not (informative or context.questions):
        raise UnfairInputs(context.unbounded[0])
    if not informative and not all(map(_is_mostly_decided, outputs)):
        raise UnfairInputs(f"rounding decides more than {1 - _DECIDED_SHARE:.0%} of an integer output")
    if (case.is_large or case.is_rewritable) and not all(map(_is_sharp, outputs)):
        raise UnfairInputs("an output is not finite, or its bounds are too wide to show a fault")
    return Answer(outputs, frozenset(context.questions))


def _is_sharp(output: Expected) -> bool:
    if not isinstance(output.tolerance, Interval):
        return True
    values, lower, upper = (
        [number for tensor in tensors_in(value) for number in tensor.astype(np.float64).reshape(-1).tolist()]
        for value in (output.value, output.tolerance.lower, output.tolerance.upper)
    )
    if not np.isfinite([lower, upper]).all():
        return False
    return math.fsum(upper) - math.fsum(lower) <= _WIDEST * math.fsum(map(abs, values))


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
