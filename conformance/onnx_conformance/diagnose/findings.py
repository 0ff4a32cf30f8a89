"""What a comparison found, and its JSON form."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from onnx import ModelProto

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.records import store
from onnx_conformance.formats.schemas import header
from onnx_conformance.judge.tolerances import Expected
from onnx_conformance.runner.replies import Identity
from onnx_conformance.values import Value


class NodeStatus(StrEnum):
    AGREES = "agrees"
    SUSPICIOUS = "suspicious"  # past what rounding usually does, but not provably wrong
    WRONG = "wrong"
    INCONCLUSIVE = "inconclusive"  # it differs, and neither the text nor rounding sets a bound
    UNJUDGED = "unjudged"  # the reference evaluator has no result
    REFUSED = "refused"
    FAILED = "failed"  # a crash, a hang or a garbled reply

    @property
    def is_judged(self) -> bool:
        return self in (NodeStatus.AGREES, NodeStatus.SUSPICIOUS, NodeStatus.WRONG)

    @property
    def is_fault(self) -> bool:
        return self in (NodeStatus.WRONG, NodeStatus.FAILED)


_BY_GRAVITY = ("agrees", "inconclusive", "unjudged", "refused", "suspicious", "failed", "wrong")


@dataclass(frozen=True)
class Finding:
    """`error` is the largest absolute difference, and `share` the largest part of a bound that is used."""

    verdict: NodeStatus
    message: str = ""
    error: float | None = None
    share: float | None = None

    @property
    def gravity(self) -> tuple[int, float]:
        """Of several findings on one thing, the greatest is reported."""
        unmeasured = math.inf if self.verdict is NodeStatus.SUSPICIOUS else 0.0
        return _BY_GRAVITY.index(self.verdict), unmeasured if self.share is None else self.share


@dataclass(frozen=True)
class NodeFinding:
    """`drift` is how far all rounding so far has moved the output, relative to its largest element."""

    index: int
    node: str
    op_type: str
    outputs: tuple[str, ...]
    finding: Finding
    drift: float | None = None

    def __str__(self) -> str:
        return f"{self.node} ({self.op_type}, node {self.index})"


@dataclass(frozen=True, eq=False)
class NodeCase:
    """One node as a model of its own, with its inputs, its bounds and what the implementation gave."""

    model: ModelProto
    feeds: Mapping[str, Value]
    expected: tuple[Expected, ...]
    actual: tuple[Value, ...] | None


@dataclass(frozen=True, eq=False)
class Comparison:
    """`outputs` pairs the reference value of each graph output with that of the unchanged model.

    `fused` is a node that, once its result is made an output, puts a wrong whole model right. `stops` is
    the node with which a model stops running, though each node runs alone. `given` has, for each data set,
    the results that were taken from the implementation.
    """

    implementation: Identity
    traced: bool
    nodes: tuple[NodeFinding, ...]
    whole: Finding
    fused: NodeFinding | None = None
    outputs: Mapping[str, tuple[Value, Value]] = field(default_factory=dict)
    cases: Mapping[int, NodeCase] = field(default_factory=dict)
    stops: NodeFinding | None = None
    given: Sequence[Mapping[str, Value]] = ()

    @property
    def first_divergence(self) -> NodeFinding | None:
        """The first wrong node, or else the first that crashes, or that is suspicious in a wrong model."""
        order = [NodeStatus.WRONG, NodeStatus.FAILED] + [NodeStatus.SUSPICIOUS] * (
            self.whole.verdict is NodeStatus.WRONG
        )
        return next((n for verdict in order for n in self.nodes if n.finding.verdict is verdict), None)

    @property
    def goes_wrong(self) -> bool:
        verdict = self.whole.verdict
        return bool(self.first_divergence) or verdict.is_fault or verdict is NodeStatus.REFUSED

    @property
    def agrees(self) -> bool:
        """The model runs, something was judged, and nothing is wrong."""
        judged = any(f.verdict.is_judged for f in [n.finding for n in self.nodes] or [self.whole])
        return judged and not self.goes_wrong

    @property
    def complete(self) -> bool:
        """Every node, and the whole model, could be judged."""
        return self.whole.verdict.is_judged and all(node.finding.verdict.is_judged for node in self.nodes)

    @property
    def totals(self) -> dict[str, int]:
        counts = Counter(node.finding.verdict for node in self.nodes)
        return {str(verdict): counts[verdict] for verdict in NodeStatus if counts[verdict]}

    @property
    def headline(self) -> str:
        if first := self.first_divergence:
            return f"disagrees, first at {first}"
        if self.agrees:
            doubts = sum(node.finding.verdict is not NodeStatus.AGREES for node in self.nodes)
            settled = not doubts and self.whole.verdict is NodeStatus.AGREES
            return "agrees" if settled else "nothing is out of bounds, but not everything is confirmed"
        return {
            NodeStatus.WRONG: "disagrees on the whole model, though no single node is out of bounds",
            NodeStatus.REFUSED: "refuses the model",
            NodeStatus.FAILED: "breaks on the model",
        }.get(self.whole.verdict, "no node could be judged")


def store_comparison(comparison: Comparison, model: str) -> JsonObject:
    identity, first = comparison.implementation, comparison.first_divergence
    places = {"fused": comparison.fused, "stops_at": comparison.stops}
    whole: JsonObject = {"heuristic": True, **store(comparison.whole)}
    return header("comparison") | {
        "model": model,
        "implementation": {
            "name": identity.name,
            "version": identity.version,
            "settings": dict(identity.settings),
        },
        "agrees": comparison.agrees,
        "complete": comparison.complete,
        "first_divergence": _store_place(first) if first else None,
        "whole_model": whole | {key: _store_place(node) for key, node in places.items() if node},
        "method": "traced" if comparison.traced else "single-nodes",
        "totals": comparison.totals,
        "nodes": [
            _store_place(node)
            | {"index": node.index, "outputs": list(node.outputs)}
            | store(node.finding)
            | ({} if node.drift is None else {"drift": node.drift})
            for node in comparison.nodes
        ],
    }


def _store_place(node: NodeFinding) -> JsonObject:
    return {"node": node.node, "op_type": node.op_type}
