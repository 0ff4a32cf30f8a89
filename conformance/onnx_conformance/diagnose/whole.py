"""The check of the unchanged model, in which the implementation is free to fuse nodes.

It is a heuristic. Bounds carried through a deep model grow until they say nothing, so the outputs are held
against what rounding is seen to do to this model, on these inputs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from onnx import GraphProto

from onnx_conformance.arithmetic.enclosures import map_tensors
from onnx_conformance.diagnose.findings import Finding, NodeStatus
from onnx_conformance.diagnose.judging import NoResult, Oracle, distance, equal, largest
from onnx_conformance.judge.compare import compare_outputs, compare_structure
from onnx_conformance.judge.tolerances import Exact, Expected
from onnx_conformance.model.walking import expiring, written
from onnx_conformance.values import Array, Value, tensors_in
from onnx_conformance.values.types import element_type

_FACTOR = 8  # times what rounding was seen to do
_FLOOR_ROUNDINGS = {64: 64, 32: 64, 16: 8}  # by the bits of the type, in u times the largest element
_MOST_ALLOWED = 0.1  # of the largest element; an allowance beyond it confirms nothing
_MOST_HONEST_SHARE = 16  # of the statistical bound; a plain sum of 65,536 equal terms may come near it
_JITTER_ROUNDINGS = 4
_JITTER_TRIALS = 3


@dataclass
class WholeCheck:
    """`reference` is the reference evaluator's result, and `traced` the implementation's, node by node.

    `within_bounds` speaks of those nodes. `jittered` gives reference results under other rounding.
    """

    names: Sequence[str]
    reference: Sequence[Value]
    traced: Sequence[Value]
    within_bounds: bool
    doubt: str
    jittered: Callable[[], list[list[Value]]]

    def judge(self, actual: Sequence[Value]) -> Finding:
        if len(actual) != len(self.names):
            return Finding(NodeStatus.WRONG, f"{len(actual)} outputs instead of {len(self.names)}")
        findings = [self._output(position, value) for position, value in enumerate(actual)]
        order = (NodeStatus.AGREES, NodeStatus.INCONCLUSIVE, NodeStatus.WRONG)
        return max(findings, key=lambda finding: (order.index(finding.verdict), finding.share or 0))

    @cached_property
    def _trials(self) -> list[list[Value]]:
        return self.jittered()

    def _output(self, position: int, actual: Value) -> Finding:
        name, reference = self.names[position], self.reference[position]
        if equal([actual], [reference]):
            return Finding(NodeStatus.AGREES, error=0.0, share=0.0)
        error, size = distance(actual, reference), largest(reference)
        if self.doubt:
            return Finding(NodeStatus.INCONCLUSIVE, f"output {name!r} differs, but {self.doubt}", error)
        seen = [self.traced[position]] if self.within_bounds else []
        allowed = _allowance(reference, seen)
        if error is None or error > allowed or not _alike(actual, reference):
            seen += [trial[position] for trial in self._trials]
            allowed = _allowance(reference, seen)
        if error is None or not _alike(actual, reference):
            mismatch = compare_outputs([_kinds(actual)], [Expected(_kinds(reference), Exact())])
            verdict = NodeStatus.WRONG if all(_alike(v, reference) for v in seen) else NodeStatus.INCONCLUSIVE
            return Finding(verdict, f"output {name!r}{str(mismatch).removeprefix('output 0')}", error)
        share = error / allowed if allowed else None
        message = f"output {name!r} is off by {error:.3g}, where rounding explains {allowed:.3g}"
        if error > allowed or not allowed:
            return Finding(NodeStatus.WRONG, message, error, share)
        vague = allowed > _MOST_ALLOWED * size
        return Finding(NodeStatus.INCONCLUSIVE if vague else NodeStatus.AGREES, message, error, share)


def passes_for_rounding(finding: Finding) -> bool:
    """Whether a node's error may pass for rounding. That of an honest sum is suspicious now and then."""
    if finding.verdict is NodeStatus.SUSPICIOUS:
        return finding.share is not None and finding.share <= _MOST_HONEST_SHARE
    return finding.verdict is not NodeStatus.WRONG


def is_near(actual: Value, reference: Value) -> bool:
    """Whether two values differ by no more than a few roundings of the largest element."""
    return _alike(actual, reference) and (distance(actual, reference) or 0.0) <= _allowance(reference, ())


def _allowance(reference: Value, seen: Sequence[Value]) -> float:
    types = [type_ for type_ in map(element_type, tensors_in(reference)) if type_.is_float]
    size = largest(reference)
    floors = [_FLOOR_ROUNDINGS.get(t.bits, 0) * t.unit_roundoff * size + t.smallest_normal for t in types]
    return max([0.0, *floors, *(_FACTOR * (distance(value, reference) or 0.0) for value in seen)])


def jittered_runs(
    oracle: Oracle, graph: GraphProto, start: Mapping[str, Value], given: Mapping[str, Value]
) -> list[list[Value]]:
    """The outputs when every result is a few roundings off. `given` stands in for nodes that have none."""
    random = np.random.default_rng(0)

    def jitter(tensor: Array) -> Array:
        type_ = element_type(tensor)
        if not type_.is_float or type_.bits < 16:
            return tensor
        exact = tensor.astype(np.float64)
        noise = _JITTER_ROUNDINGS * type_.unit_roundoff * random.uniform(-1, 1, tensor.shape)
        # Whole numbers are left alone, since shapes and masks are computed in them without rounding.
        return np.asarray(np.where(exact == np.rint(exact), exact, exact * (1 + noise))).astype(tensor.dtype)

    names, trials = [output.name for output in graph.output], []
    done = expiring(graph.node, names)
    for _ in range(_JITTER_TRIALS):
        scope = dict(start)
        for position, node in enumerate(graph.node):
            try:
                values = oracle.expect(node, scope).values
                with np.errstate(all="ignore"):
                    values = values if node.op_type == "Constant" else map_tensors(jitter, values)
                scope.update(zip(written(node), values, strict=True))
            except NoResult:
                scope.update({name: given[name] for name in written(node) if name in given})
            for name in done.get(position, ()):
                scope.pop(name, None)
        if all(name in scope for name in names):
            trials.append([scope[name] for name in names])
    return trials


def _kinds(value: Value) -> Value:
    """What no allowance covers: NaN, the infinities and strings stay, and finite numbers become zero."""

    def kind(tensor: Array) -> Array:
        if tensor.dtype == object:
            return tensor
        return np.where(np.isfinite(tensor), np.zeros_like(tensor), tensor)

    return cast(Value, map_tensors(kind, value))


def _alike(actual: Value, reference: Value) -> bool:
    return not compare_structure(actual, reference) and equal([_kinds(actual)], [_kinds(reference)])
