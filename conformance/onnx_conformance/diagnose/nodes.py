"""One data set, node by node, with two sets of values: the implementation's own, and the reference's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from onnx import NodeProto

from onnx_conformance.diagnose.asking import Asker
from onnx_conformance.diagnose.examples import Values
from onnx_conformance.diagnose.findings import Finding, NodeCase, NodeFinding, NodeStatus
from onnx_conformance.diagnose.inside import Inspector, node_case
from onnx_conformance.diagnose.judging import NoResult, Oracle, distance, equal, is_half, largest, unrounded
from onnx_conformance.diagnose.reruns import Reruns, narrowed
from onnx_conformance.diagnose.whole import WholeCheck, allowance, is_near, passes_for_rounding
from onnx_conformance.judge.compare import compare_structure
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.interface import output_names
from onnx_conformance.model.walking import expiring, nested, read, written
from onnx_conformance.operators import family_of
from onnx_conformance.values import Value, tensors_in

# Applied to any result of their own they change nothing, whatever the input was before it was rounded.
_IDEMPOTENT = {"Abs", "Ceil", "Floor", "Relu", "Round", "Sign"}


class NodeByNode:
    """Making one walks the graph.

    `given` has the implementation's results where the reference's are no measure for them, and `random` the
    positions of those nodes among them that give others on each run.
    """

    def __init__(self, asker: Asker, oracle: Oracle, excerpts: Excerpts, feeds: Values) -> None:
        self.asker, self.oracle, self.excerpts, self.feeds = asker, oracle, excerpts, feeds
        self.nodes, self.names = excerpts.model.graph.node, output_names(excerpts.model)
        self.start: dict[str, Value] = {**oracle.initializers, **feeds}
        self.constants = excerpts.constants - feeds.keys()
        self.inspector = Inspector(asker, oracle, excerpts.model.ir_version, self.constants)
        self.given: dict[str, Value] = {}
        self.random: set[int] = set()
        self.doubt = ""
        self.cases: dict[NodeStatus, tuple[int, NodeCase]] = {}
        self.reruns = Reruns(oracle, self.nodes, self.names, self.start, self.given)
        self._wide = enumerate(self.reruns.wide_walk())
        self._inner_case: NodeCase | None = None
        trace = asker.showing(excerpts, self.nodes, feeds)
        self.theirs, self.ours = {**self.start, **(trace or {})}, dict(self.start)
        self.traced, trace = trace is not None, None  # so that each value is freed after its last use
        self.findings: list[NodeFinding] = []
        done = expiring(self.nodes, self.names)
        for index, node in enumerate(self.nodes):
            self.findings.append(self._visit(index, node))
            for name in done.get(index, ()):
                self.theirs.pop(name, None)
                self.ours.pop(name, None)

    @property
    def within_bounds(self) -> bool:
        return all(passes_for_rounding(node.finding) for node in self.findings)

    def whole_check(self) -> WholeCheck | None:
        """None if the reference evaluator has no value for some output."""
        if not all(name in self.ours for name in self.names):
            return None
        traced = [self.theirs.get(name) for name in self.names] if self.within_bounds else []
        return WholeCheck(self.reruns, [self.ours[name] for name in self.names], self.doubt, traced)

    def _visit(self, index: int, node: NodeProto) -> NodeFinding:
        outputs, self._inner_case = written(node), None
        if missing := [name for name in read(node) if name not in self.theirs]:
            finding = Finding(NodeStatus.UNJUDGED, f"neither side has a value for its input {missing[0]!r}")
        elif self.traced:
            finding = self._in_trace(index, node)
        else:
            finding = self._in_isolation(node)
        if finding.verdict.is_fault or finding.verdict is NodeStatus.SUSPICIOUS:
            self._keep_case(index, node, finding.verdict)
        drift = self._advance_reference(index, node, finding)
        if not self.traced:
            self._carry_on(node)
        label = node.name or next(iter(outputs), f"#{index}")
        return NodeFinding(index, label, node.op_type, tuple(outputs), finding, drift)

    def _judge(self, node: NodeProto, actual: Sequence[Value]) -> Finding:
        finding, self._inner_case = self.inspector.judge(node, self._inputs(node), actual)
        return finding

    def _in_trace(self, index: int, node: NodeProto) -> Finding:
        """A node that is right alone is wrong only if no input could have led to its result.

        In the model it may have been given its inputs before they were rounded to be shown, or have been
        fused with earlier nodes whose results were computed a second time to be shown.
        """
        scope, actual = self._inputs(node), [self.theirs[name] for name in written(node)]
        finding = self._judge(node, actual)
        if finding.verdict not in (NodeStatus.WRONG, NodeStatus.SUSPICIOUS) or self._inner_case:
            return finding
        alone = self._alone(node)
        if isinstance(alone, Finding) or self._is_impossible(node, actual):
            return finding
        isolated = self._judge(node, alone)
        if isolated.verdict is not NodeStatus.AGREES:
            return finding
        computed = scope.keys() - self.start.keys() - self.constants
        if computed and (
            all(map(is_near, actual, alone))
            or self._fits_unrounded(node, computed, actual)
            or self._fits_wide(index, node, computed, actual)
        ):
            return replace(isolated, message="judged alone, since it rounds differently in the model")
        if not computed and finding.verdict is NodeStatus.WRONG:
            return finding
        return Finding(
            NodeStatus.SUSPICIOUS, f"right alone, but not in the model: {finding.message}", finding.error
        )

    def _is_impossible(self, node: NodeProto, actual: Sequence[Value]) -> bool:
        if node.op_type not in _IDEMPOTENT or self.oracle.is_composite(node):
            return False
        try:
            return not equal(actual, self.oracle.expect(node, {node.input[0]: actual[0]}).values)
        except NoResult:
            return False

    def _fits_unrounded(self, node: NodeProto, computed: set[str], actual: Sequence[Value]) -> bool:
        """Bounds through the inner nodes of a composite would hold too much."""
        if self.oracle.is_composite(node):
            return False
        loose = unrounded(self._inputs(node), computed)
        return self.oracle.judge(node, loose, actual).verdict is NodeStatus.AGREES

    def _fits_wide(self, index: int, node: NodeProto, computed: set[str], actual: Sequence[Value]) -> bool:
        """A 16-bit value that is shown as zero or an infinity may have reached the node as neither."""
        if not any(is_half(tensor) for name in computed for tensor in tensors_in(self.theirs[name])):
            return False
        for wide in islice((values for position, values in self._wide if position == index), 1):
            pairs = zip(written(node), actual, strict=True)
            return all(is_near(value, narrowed(wide[name], value)) for name, value in pairs)
        return False

    def _in_isolation(self, node: NodeProto) -> Finding:
        actual = self._alone(node)
        if isinstance(actual, Finding):
            try:
                self.oracle.expect(node, self._inputs(node))
            except NoResult as error:  # The fault may well lie in the model, or in inputs that were made up.
                message = f"the reference evaluator has no result either ({error}). {actual.message}"
                return replace(actual, message=message)
            return actual
        if len(actual) == len(written(node)):
            self.theirs.update(zip(written(node), actual, strict=True))
        return self._judge(node, actual)

    def _carry_on(self, node: NodeProto) -> None:
        """Where a single node gave nothing fit for the next one, the reference's value takes its place."""
        for name in written(node):
            if name in self.ours and (
                name not in self.theirs or compare_structure(self.theirs[name], self.ours[name])
            ):
                self.theirs[name] = self.ours[name]

    def _advance_reference(self, index: int, node: NodeProto, finding: Finding) -> float | None:
        """Evaluate the node on the reference's own values, and return the drift of the implementation's.

        A result whose error has no bound is taken as given, so that it widens no allowance.
        """
        names = written(node)
        theirs = {name: self.theirs[name] for name in names if name in self.theirs}
        unbounded = finding.verdict in (NodeStatus.INCONCLUSIVE, NodeStatus.UNJUDGED)
        try:
            expectation = self.oracle.expect(node, self.ours)
        except NoResult:
            expectation = None
        if unbounded and len(theirs) == len(names) and self._draws(node):
            self.random.add(index)
        elif expectation and (
            expectation.is_random or (expectation.doubt and finding.verdict is not NodeStatus.AGREES)
        ):
            reason = expectation.doubt or "the result is random"
            self.doubt = self.doubt or f"at a node of type {node.op_type} {reason}"
        far = unbounded and (finding.error is None or finding.error > allowance(list(theirs.values())))
        if expectation is None or index in self.random or (far and len(theirs) == len(names)):
            self.given |= theirs
            self.ours |= theirs
            return None
        self.ours.update(zip(names, expectation.values, strict=True))
        if not names or names[0] not in theirs:
            return None
        error, size = distance(theirs[names[0]], self.ours[names[0]]), largest(self.ours[names[0]])
        return error / size if error and size and np.isfinite(error / size) else error

    def _draws(self, node: NodeProto) -> bool:
        called = [inner for function in self.excerpts.functions_of([node]) for inner in function.node]
        return any(family_of(n.op_type, n.domain) == "randomness" for n in nested([node, *called]))

    def _keep_case(self, index: int, node: NodeProto, verdict: NodeStatus) -> None:
        if verdict in self.cases:
            return
        names = written(node)
        actual = [self.theirs[name] for name in names] if self.theirs.keys() >= set(names) else None
        if case := self._inner_case or node_case(
            self.oracle, self.excerpts, node, self._inputs(node), self.constants, actual
        ):
            self.cases[verdict] = index, case

    def _inputs(self, node: NodeProto) -> dict[str, Value]:
        return {name: self.theirs[name] for name in read(node)}

    def _alone(self, node: NodeProto) -> list[Value] | Finding:
        scope = self._inputs(node)
        try:
            results = dict(zip(written(node), self.oracle.expect(node, scope).values, strict=True))
        except NoResult:
            results = {}
        return self.asker.alone(self.excerpts, node, scope, self.constants, results)
