"""The check of several nodes together, which the implementation is free to fuse.

It is a heuristic. Bounds carried through a deep model grow until they say nothing, so the outputs are held
against what rounding is seen to do to this model, on these inputs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onnx_conformance.arithmetic.enclosures import map_tensors
from onnx_conformance.diagnose.findings import Finding, NodeStatus
from onnx_conformance.diagnose.judging import distance, equal, largest
from onnx_conformance.diagnose.reruns import Reruns, narrowed
from onnx_conformance.judge.compare import compare_outputs, compare_structure
from onnx_conformance.judge.deviation import Deviation
from onnx_conformance.judge.tolerances import Exact, Expected
from onnx_conformance.values import Array, Value, tensors_in
from onnx_conformance.values.types import element_type

_FACTOR = 8  # times what rounding was seen to do
_FLOOR_ROUNDINGS = {64: 64, 32: 64, 16: 8}  # by the bits of the type, in u times the largest element
_MOST_ALLOWED = 0.1  # of the largest element; an allowance beyond it confirms nothing
_MOST_HONEST_SHARE = 16  # of the statistical bound; a plain sum of 65,536 equal terms may come near it


@dataclass(frozen=True)
class WholeCheck:
    """`reference` is the reference evaluator's result for the outputs of `reruns`.

    `traced` is the implementation's, node by node. It widens the allowance, so give it only where the error
    of every node has passed for rounding.
    """

    reruns: Reruns
    reference: Sequence[Value]
    doubt: str = ""
    traced: Sequence[Value] = ()

    def judge(self, actual: Sequence[Value]) -> Finding:
        if len(actual) != len(self.reference):
            return Finding(NodeStatus.WRONG, f"{len(actual)} outputs instead of {len(self.reference)}")
        findings = [self._output(position, value) for position, value in enumerate(actual)]
        return max(findings, key=lambda finding: finding.gravity, default=Finding(NodeStatus.AGREES))

    def _output(self, position: int, actual: Value) -> Finding:
        name, reference = self.reruns.names[position], self.reference[position]
        if equal([actual], [reference]):
            return Finding(NodeStatus.AGREES, error=0.0, share=0.0)
        error, size = distance(actual, reference), largest(reference)
        if self.doubt:
            return Finding(NodeStatus.INCONCLUSIVE, f"output {name!r} differs, but {self.doubt}", error)
        seen, mismatch = list(self.traced[position : position + 1]), _mismatch(actual, reference)
        allowed = allowance(reference, seen)
        if error is None or error > allowed or mismatch:
            seen += [trial[position] for trial in self.reruns.jittered]
            if wide := self.reruns.wide:
                seen.append(narrowed(wide[position], reference))
                if is_near(actual, seen[-1]):
                    message = f"output {name!r} is as if 16-bit values were kept wider"
                    return Finding(NodeStatus.AGREES, message, error)
            allowed = allowance(reference, seen)
        if error is None or mismatch:
            unsteady = any(_mismatch(value, reference) for value in seen)
            verdict = NodeStatus.INCONCLUSIVE if unsteady else NodeStatus.WRONG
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
    return not _mismatch(actual, reference) and (distance(actual, reference) or 0.0) <= allowance(reference)


def allowance(reference: Value, seen: Sequence[Value] = ()) -> float:
    types = [type_ for type_ in map(element_type, tensors_in(reference)) if type_.is_float]
    size = largest(reference)
    floors = [_FLOOR_ROUNDINGS.get(t.bits, 0) * t.unit_roundoff * size + t.smallest_normal for t in types]
    return max([0.0, *floors, *(_FACTOR * (distance(value, reference) or 0.0) for value in seen)])


def _mismatch(actual: Value, reference: Value) -> Deviation | None:
    """What no allowance covers: the structure, NaN, the infinities and strings."""

    def unless_finite(wanted: Array, got: Array) -> Array:
        return (
            wanted if got.dtype == object else np.where(np.isfinite(got) & np.isfinite(wanted), got, wanted)
        )

    wanted = (
        reference if compare_structure(actual, reference) else map_tensors(unless_finite, reference, actual)
    )
    return compare_outputs([actual], [Expected(wanted, Exact())])
