"""The verdict on one node, given its actual inputs and what an implementation made of them."""

import copy
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from onnx import NodeProto

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Enclosure, Operand, expected, map_tensors
from onnx_conformance.arithmetic.own_rounding import for_our_rounding
from onnx_conformance.diagnose.findings import Finding, NodeStatus
from onnx_conformance.diagnose.limits import OutOfTime, memory_limit, time_limit
from onnx_conformance.judge.compare import compare_outputs, compare_structure
from onnx_conformance.judge.tolerances import Distribution, Exact, Expected, Interval
from onnx_conformance.model.walking import call_key, expiring, subgraphs, written
from onnx_conformance.operators.interpreter import Evaluate, RunnableGraph, Scope, Step
from onnx_conformance.values import Array, Value, tensors_in
from onnx_conformance.values.types import element_type

_LOST = 0.25  # a relative error that leaves no digit
_SHAPED_BY_ROUNDING = {"NonMaxSuppression", "Range", "Resize", "Upsample"}


class NoResult(Exception):
    """The reference evaluator cannot evaluate a node. The message says why."""


@dataclass(frozen=True)
class Effort:
    """The seconds, and the further bytes of memory, that one evaluation of a node may take."""

    seconds: float | None = None
    memory: int | None = None


@dataclass(frozen=True, eq=False)
class Expectation:
    """What a node should give. `doubt` says why a different result may be right all the same.

    With `is_open`, the cause is the operator's text and not rounding.
    """

    outputs: tuple[Expected, ...]
    doubt: str = ""
    is_open: bool = False

    @property
    def values(self) -> list[Value]:
        return [output.value for output in self.outputs]

    @property
    def is_random(self) -> bool:
        return any(isinstance(output.tolerance, Distribution) for output in self.outputs)


class Oracle:
    """The reference evaluator, one node at a time."""

    def __init__(self, graph: RunnableGraph, effort: Effort | None = None) -> None:
        self._graph, self.effort = graph, effort or Effort()
        self.initializers = graph.initializers
        self._rounding: set[str] = set()
        self._too_slow: list[NodeProto] = []

    def importing(self, opsets: Mapping[str, int]) -> "Oracle":
        """For the nodes of a function, which has imports of its own."""
        graph = copy.copy(self._graph)
        graph.environment = replace(graph.environment, opsets=opsets)
        return Oracle(graph, self.effort)

    def expect(
        self,
        node: NodeProto,
        scope: Scope,
        *,
        bounds: bool = False,
        statistical: bool = False,
        by: Evaluate | None = None,
    ) -> Expectation:
        """`by` evaluates the node, and each node inside it. Raises NoResult."""
        graph = copy.copy(self._graph)
        graph.environment = replace(graph.environment, evaluate=by)
        context = Context(bounds=bounds, statistical=statistical)
        return _expectation(self._limited(node, graph, scope, context), context)

    def expect_together(self, nodes: Sequence[NodeProto], names: Sequence[str], feeds: Scope) -> Expectation:
        """Bounds through all the nodes, which allow for an optimiser that regroups them. Raises NoResult."""
        rewritable = len(nodes) > 1 or any(map(self.is_composite, nodes))
        context, done = Context(bounds=True, rewritable=rewritable), expiring(nodes, names)
        scope: dict[str, Operand] = {**self.initializers, **feeds}
        for position, node in enumerate(nodes):
            scope.update(zip(written(node), self._limited(node, self._graph, scope, context), strict=True))
            for name in done.get(position, ()):
                scope.pop(name, None)
        return _expectation([scope[name] for name in names], context)

    def _limited(
        self, node: NodeProto, graph: RunnableGraph, scope: Scope, context: Context
    ) -> list[Operand]:
        """The named results. A node that has once run out of time is not tried again. Raises NoResult."""
        try:
            if node in self._too_slow:
                raise OutOfTime
            with context.active():
                with memory_limit(self.effort.memory):
                    step = Step(node, graph)  # It may import a family, which must not be cut short.
                with time_limit(self.effort.seconds), memory_limit(self.effort.memory):
                    results = (graph.environment.evaluate or Step.outputs)(step, scope)
        except OutOfTime:
            self._too_slow += [node] * (node not in self._too_slow)
            raise NoResult(f"the reference evaluator takes more than {self.effort.seconds:g} s") from None
        except MemoryError as error:
            raise NoResult(f"the reference evaluator runs out of memory. {error}".strip()) from None
        except Exception as error:  # An implementation may have given the node any value at all.
            raise NoResult(str(error) or type(error).__name__) from None
        return [result for name, result in zip(node.output, results, strict=False) if name]

    def judge(self, node: NodeProto, scope: Scope, actual: Sequence[Value]) -> Finding:
        """Try the cheapest test first: equality, then the statistical bound, then the worst case."""
        free_shape = node.op_type in _SHAPED_BY_ROUNDING or self.is_composite(node)
        held = partial(_held_against, actual=actual, free_shape=free_shape)
        try:
            if node.op_type not in self._rounding and equal(actual, self.expect(node, scope).values):
                return Finding(NodeStatus.AGREES, error=0.0, share=0.0)
            self._rounding.add(node.op_type)  # The next of its kind will hardly be equal either.
            likely = held(self.expect(node, scope, bounds=True, statistical=True))
            if likely.verdict is NodeStatus.AGREES:
                return likely
            worst = held(self.expect(node, scope, bounds=True))
        except NoResult as error:
            return Finding(NodeStatus.UNJUDGED, str(error))
        if worst.verdict is not NodeStatus.AGREES:
            # Shares are all of the statistical bound, so that those of different nodes can be compared.
            return replace(worst, share=likely.share) if worst.verdict is NodeStatus.WRONG else worst
        message = f"within the worst-case bound, but past the statistical one: {likely.message}"
        return Finding(NodeStatus.SUSPICIOUS, message, likely.error, likely.share)

    def is_composite(self, node: NodeProto) -> bool:
        return call_key(node) in self._graph.environment.functions or any(True for _ in subgraphs(node))


def _expectation(results: Sequence[Operand], context: Context) -> Expectation:
    with context.active():
        outputs = tuple(for_our_rounding(expected(result)) for result in results)
    doubts = [f"the text leaves the result open ({question})" for question in sorted(context.questions)]
    return Expectation(outputs, next(iter([*doubts, *context.unbounded]), ""), bool(doubts))


def is_half(tensor: object) -> bool:
    """Whether it is a tensor of float16 or bfloat16."""
    return isinstance(tensor, np.ndarray) and tensor.dtype.name in ("float16", "bfloat16")


def equal(actual: Sequence[Value], values: Sequence[Value]) -> bool:
    return compare_outputs(actual, [Expected(value, Exact()) for value in values]) is None


def unrounded(scope: Scope, names: Collection[str]) -> Scope:
    """These values as they may have reached a node that kept its predecessor's result in a wider type."""

    def loose(tensor: Array) -> Array | Enclosure:
        type_ = element_type(tensor)
        if not type_.is_float or type_.bits < 16:
            return tensor
        return Enclosure(tensor, tensor, tensor, np.isfinite(tensor))

    return {name: map_tensors(loose, value) if name in names else value for name, value in scope.items()}


def largest(value: Value) -> float:
    """The greatest finite magnitude."""
    return max((_finite_maximum(np.abs(numbers)) for numbers in _numbers(value)), default=0.0)


@np.errstate(all="ignore")
def distance(actual: Value, reference: Value) -> float | None:
    """The greatest finite difference, or None for values of different structure."""
    if compare_structure(actual, reference):
        return None
    pairs = zip(_numbers(actual), _numbers(reference), strict=True)
    return max((_finite_maximum(np.abs(a - b)) for a, b in pairs), default=0.0)


def _held_against(expectation: Expectation, actual: Sequence[Value], *, free_shape: bool) -> Finding:
    """With `free_shape`, whatever leaves the values without a bound may decide the shapes too."""
    deviation = compare_outputs(actual, expectation.outputs)
    pairs = list(zip(actual, expectation.outputs, strict=False))
    errors = [distance(value, output.value) for value, output in pairs]
    error = None if None in errors else max(filter(None, errors), default=0.0)
    if deviation and deviation.rule in ("compare.output-count", "compare.kind", "compare.element-type"):
        return Finding(NodeStatus.WRONG, deviation.message)
    if deviation and deviation.rule == "compare.shape" and not (free_shape or expectation.is_open):
        return Finding(NodeStatus.WRONG, deviation.message)
    if expectation.is_random:
        return Finding(NodeStatus.INCONCLUSIVE, "the result is random")
    if expectation.doubt:
        if equal(actual, expectation.values):
            return Finding(NodeStatus.AGREES, "", 0.0, 0.0)
        if error is not None and not expectation.is_open and any(_is_lost(a, o.value) for a, o in pairs):
            message = f"it has no bound, but most elements are off by over {_LOST:.0%}"
            return Finding(NodeStatus.SUSPICIOUS, message, error)
        return Finding(NodeStatus.INCONCLUSIVE, expectation.doubt, error)
    share = None if error is None else max((_share(*pair) for pair in pairs), default=0.0)
    if deviation is None:
        return Finding(NodeStatus.AGREES, error=error, share=share)
    return Finding(NodeStatus.WRONG, deviation.message, error, share if share and share > 1 else None)


@np.errstate(all="ignore")
def _is_lost(actual: Value, reference: Value) -> bool:
    """A long sum of 16-bit terms has no bound, yet rounding leaves most results their first digit."""
    if not is_half(reference):
        return False
    (got,), (wanted,) = _numbers(actual), _numbers(reference)
    kept = ~np.isfinite(wanted) | (np.abs(got - wanted) <= _LOST * np.abs(wanted))
    return bool(2 * np.count_nonzero(kept) < wanted.size)


@np.errstate(all="ignore")
def _share(actual: Value, output: Expected) -> float:
    """The largest error as a part of its bound, over the elements that have any room."""
    if not isinstance(bounds := output.tolerance, Interval):
        return 0.0
    shares = [0.0]
    for got, value, lower, upper in zip(
        *map(_numbers, (actual, output.value, bounds.lower, bounds.upper)), strict=True
    ):
        room = np.maximum(np.abs(upper - value), np.abs(value - lower))
        shares.append(_finite_maximum(np.abs(got - value) / room))
    return max(shares)


def _numbers(value: Value) -> Iterator[Array]:
    """The tensors that hold numbers, in types in which NumPy subtracts without wrapping."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    for tensor in tensors_in(value):
        if tensor.dtype in (np.float32, np.float64) or tensor.dtype.kind == "c":
            yield tensor
        elif tensor.dtype != object:
            yield tensor.astype(np.float64)


def _finite_maximum(sizes: Array) -> float:
    top = float(np.max(sizes, initial=0.0))
    return top if top <= sys.float_info.max else float(np.max(sizes, initial=0.0, where=np.isfinite(sizes)))
