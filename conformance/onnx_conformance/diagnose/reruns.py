"""What other rounding does to some nodes, as the reference evaluator alone shows it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import cast

import numpy as np
from onnx import NodeProto

from onnx_conformance.arithmetic.enclosures import Operand, map_tensors
from onnx_conformance.diagnose.examples import Values
from onnx_conformance.diagnose.judging import NoResult, Oracle, is_half
from onnx_conformance.model.walking import expiring, written
from onnx_conformance.operators.interpreter import Evaluate, Scope, Step, within
from onnx_conformance.values import Array, Value
from onnx_conformance.values.types import element_type

_JITTER_ROUNDINGS = 4
_JITTER_TRIALS = 3


@dataclass
class Reruns:
    """`start` has what the nodes read, and `given` the results that are taken from the implementation.

    `errors` are absolute, by the name of a result: how far a node was seen to be off within its bound.
    """

    oracle: Oracle
    nodes: Sequence[NodeProto]
    names: Sequence[str]
    start: Values
    given: Values = field(default_factory=dict)
    errors: Mapping[str, float] = field(default_factory=dict)
    _met_halves: bool = False

    @cached_property
    def jittered(self) -> list[list[Value]]:
        """The outputs when every result, in subgraphs and functions too, is a few roundings off."""
        jitter = partial(self._jitter, np.random.default_rng(0))

        def evaluate(step: Step, scope: Scope) -> list[Operand]:
            results = step.outputs(scope)
            if step.proto.op_type == "Constant" or self.oracle.is_composite(step.proto):
                return results
            return [jitter(name, result) for name, result in zip(step.proto.output, results, strict=False)]

        runs = (self._outputs(self._walk(evaluate, jitter)) for _ in range(_JITTER_TRIALS))
        return [outputs for outputs in runs if outputs is not None]

    @cached_property
    def wide(self) -> list[Value] | None:
        """The outputs when 16-bit values are kept in float32. None if there is no such value."""
        return self._outputs(self.wide_walk()) if self.jittered and self._met_halves else None

    def wide_walk(self) -> Iterator[Values]:
        """The values that are alive after each node, when 16-bit ones are kept in float32."""

        def evaluate(step: Step, scope: Scope) -> list[Operand]:
            widened = {name: map_tensors(_widened, scope[name]) for name in step.proto.input if name in scope}
            return step.outputs(scope if step.proto.op_type == "BitCast" else within(widened, scope))

        return self._walk(evaluate, lambda _, value: value)

    def _walk(self, evaluate: Evaluate, taken: Callable[[str, Operand], Operand]) -> Iterator[Values]:
        scope, done = dict(self.start), expiring(self.nodes, self.names)
        for position, node in enumerate(self.nodes):
            names = written(node)
            if all(name in self.given for name in names):
                scope |= {name: cast(Value, taken(name, self.given[name])) for name in names}
            else:
                try:
                    scope.update(zip(names, self.oracle.expect(node, scope, by=evaluate).values, strict=True))
                except NoResult:
                    return
            yield scope
            for name in done.get(position, ()):
                scope.pop(name, None)

    def _outputs(self, walk: Iterator[Values]) -> list[Value] | None:
        scope = [self.start, *walk][-1]
        return [scope[name] for name in self.names] if all(name in scope for name in self.names) else None

    @np.errstate(all="ignore")
    def _jitter(self, random: np.random.Generator, name: str, result: Operand) -> Operand:
        def moved(tensor: object) -> object:
            if not isinstance(tensor, np.ndarray):
                return tensor
            type_ = element_type(tensor)
            if not type_.is_float or type_.bits < 16:
                return tensor
            self._met_halves |= type_.bits == 16
            exact = tensor.astype(np.float64)
            reach = np.maximum(
                _JITTER_ROUNDINGS * type_.unit_roundoff * np.abs(exact), self.errors.get(name, 0)
            )
            off = exact + reach * random.uniform(-1, 1, tensor.shape)
            # Whole numbers are left alone, since shapes and masks are computed in them without rounding.
            return np.where(exact == np.rint(exact), exact, off).astype(tensor.dtype)

        return cast(Operand, map_tensors(moved, result))


@np.errstate(all="ignore")
def narrowed(wide: Value, like: Value) -> Value:
    """A value that was kept in float32, in the type that it should have."""
    if isinstance(wide, np.ndarray) and isinstance(like, np.ndarray) and is_half(like):
        return wide.astype(like.dtype)
    if isinstance(wide, list) and isinstance(like, list) and len(wide) == len(like):
        return list(map(narrowed, wide, like))
    return wide


def _widened(tensor: Array) -> Array:
    return tensor.astype(np.float32) if is_half(tensor) else tensor
