"""Holds an implementation against the reference evaluator, node by node and as a whole."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from google.protobuf.message import EncodeError
from onnx import GraphProto, ModelProto, NodeProto

from onnx_conformance.diagnose.findings import Comparison, Finding, NodeCase, NodeFinding, NodeStatus
from onnx_conformance.diagnose.judging import NoResult, Oracle, distance, largest, unrounded
from onnx_conformance.diagnose.whole import WholeCheck, is_near, jittered_runs, passes_for_rounding
from onnx_conformance.errors import InputError
from onnx_conformance.judge.compare import compare_structure
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.interface import output_names
from onnx_conformance.model.walking import expiring, read, written
from onnx_conformance.operators.interpreter import Environment, RunnableGraph
from onnx_conformance.runner.connection import Connection, NoAnswer
from onnx_conformance.runner.requests import evaluation_request
from onnx_conformance.values import Value

_MOST_FOR_A_SETTING = 64  # elements of an operand that may be a shape, axes or scales


def compare_model(
    connection: Connection, model: ModelProto, feeds: Mapping[str, Value], path: Path | None = None
) -> Comparison:
    """`path` is the model's file, which the implementation then loads as its users would."""
    connection.require("evaluate")
    return _NodeByNode(connection, model, feeds).comparison(path)


class _NodeByNode:
    """Walks the graph once with two sets of values: the implementation's own, and the reference's."""

    def __init__(self, connection: Connection, model: ModelProto, feeds: Mapping[str, Value]) -> None:
        self.connection, self.model, self.feeds = connection, model, feeds
        self.nodes, self.names = model.graph.node, output_names(model)
        self.excerpts = Excerpts(model)
        try:
            graph = RunnableGraph(model.graph, Environment.of(model), steps=False)
        except ValueError as error:
            raise InputError(f"an initializer of the model cannot be read: {error}") from None
        self.oracle = Oracle(graph)
        self.start: dict[str, Value] = {**graph.initializers, **feeds}
        _check_order(model.graph, set(self.start))
        self.theirs, self.ours = dict(self.start), dict(self.start)
        self.borrowed: dict[str, Value] = {}  # their results, where the reference has none
        self.doubt = ""
        self.cases: dict[NodeStatus, tuple[int, NodeCase]] = {}

    def comparison(self, path: Path | None) -> Comparison:
        unchanged = self._ask(path or self.model.SerializeToString(), self.feeds, self.names)
        trace = self._showing(self.nodes)
        self.theirs |= trace or {}
        traced, trace = trace is not None, None  # so that each value is freed after its last use
        done, findings = expiring(self.nodes, self.names), []
        for index, node in enumerate(self.nodes):
            findings.append(self._visit(index, node, traced))
            for name in done.get(index, ()):
                self.theirs.pop(name, None)
                self.ours.pop(name, None)
        partial_result = Comparison(
            self.connection.identity,
            traced,
            tuple(findings),
            Finding(NodeStatus.UNJUDGED, "the reference evaluator has no result"),
            cases=dict(self.cases.values()),
        )
        if isinstance(unchanged, Finding):
            return replace(partial_result, whole=unchanged)
        if not all(name in self.ours for name in self.names):
            return partial_result
        return self._with_whole(partial_result, unchanged)

    def _with_whole(self, comparison: Comparison, unchanged: list[Value]) -> Comparison:
        reference = [self.ours[name] for name in self.names]
        within_bounds = all(passes_for_rounding(node.finding) for node in comparison.nodes)
        traced = [self.theirs.get(name) for name in self.names]
        jittered = partial(jittered_runs, self.oracle, self.model.graph, self.start, self.borrowed)
        check = WholeCheck(self.names, reference, traced, within_bounds, self.doubt, jittered)
        whole, fused = check.judge(unchanged), None
        if whole.verdict is NodeStatus.WRONG and within_bounds and comparison.traced:
            fused = self._first_fused(check, comparison.nodes)
        unconfirmed = "inconclusive" in comparison.totals and not all(map(is_near, unchanged, reference))
        if whole.verdict is NodeStatus.AGREES and (self.borrowed or unconfirmed):
            whole = Finding(
                NodeStatus.INCONCLUSIVE, "it rests on a node that could not be judged", whole.error
            )
        outputs = dict(zip(self.names, zip(reference, unchanged, strict=False), strict=False))
        return replace(comparison, whole=whole, fused=fused, outputs=outputs)

    def _first_fused(self, check: WholeCheck, findings: Sequence[NodeFinding]) -> NodeFinding | None:
        """Bisect for the last node from which all results must be shown for the outputs to be right."""

        def is_wrong(first_shown: int) -> bool:
            values = self._showing(self.nodes[first_shown:])
            return values is None or check.judge([values[n] for n in self.names]).verdict is NodeStatus.WRONG

        hidden = bisect_left(range(len(findings)), True, key=is_wrong)
        return findings[hidden - 1] if 0 < hidden < len(findings) else None

    def _visit(self, index: int, node: NodeProto, traced: bool) -> NodeFinding:
        outputs = written(node)
        if missing := [name for name in read(node) if name not in self.theirs]:
            finding = Finding(NodeStatus.UNJUDGED, f"neither side has a value for its input {missing[0]!r}")
        elif traced:
            finding = self._in_trace(node)
        else:
            finding = self._in_isolation(node)
        if finding.verdict.is_fault or finding.verdict is NodeStatus.SUSPICIOUS:
            self._keep_case(index, node, finding.verdict)
        drift = self._advance_reference(node, finding)
        if not traced:
            self._carry_on(node)
        label = node.name or next(iter(outputs), f"#{index}")
        return NodeFinding(index, label, node.op_type, tuple(outputs), finding, drift)

    def _in_trace(self, node: NodeProto) -> Finding:
        """Only a node that also fails alone is wrong.

        In the model it may have been given its inputs before they were rounded to be shown, or have been
        fused with earlier nodes whose results were computed a second time to be shown.
        """
        scope, actual = self._inputs(node), [self.theirs[name] for name in written(node)]
        finding = self.oracle.judge(node, scope, actual)
        if finding.verdict not in (NodeStatus.WRONG, NodeStatus.SUSPICIOUS):
            return finding
        alone = self._alone(node)
        if isinstance(alone, Finding):
            return finding
        isolated = self.oracle.judge(node, scope, alone)
        if isolated.verdict is not NodeStatus.AGREES:
            return finding
        computed = scope.keys() - self.start.keys() - self.excerpts.constants
        if computed and (
            all(map(is_near, actual, alone))
            or self.oracle.judge(node, unrounded(scope, computed), actual).verdict is NodeStatus.AGREES
        ):
            return replace(isolated, message="judged alone, since it rounds differently in the model")
        if not computed and finding.verdict is NodeStatus.WRONG:
            return finding
        return Finding(
            NodeStatus.SUSPICIOUS, f"right alone, but not in the model: {finding.message}", finding.error
        )

    def _in_isolation(self, node: NodeProto) -> Finding:
        actual = self._alone(node)
        if isinstance(actual, Finding):
            return actual
        if len(actual) == len(written(node)):
            self.theirs.update(zip(written(node), actual, strict=True))
        return self.oracle.judge(node, self._inputs(node), actual)

    def _carry_on(self, node: NodeProto) -> None:
        """Where a single node gave nothing fit for the next one, the reference's value takes its place."""
        for name in written(node):
            if name in self.ours and (
                name not in self.theirs or compare_structure(self.theirs[name], self.ours[name])
            ):
                self.theirs[name] = self.ours[name]

    def _advance_reference(self, node: NodeProto, finding: Finding) -> float | None:
        """Evaluate the node on the reference's own values, and return the drift of the implementation's."""
        names = written(node)
        try:
            expectation = self.oracle.expect(node, self.ours)
        except NoResult:
            self.borrowed |= {name: self.theirs[name] for name in names if name in self.theirs}
            self.ours |= {name: self.theirs[name] for name in names if name in self.theirs}
            return None
        self.ours.update(zip(names, expectation.values, strict=True))
        if expectation.is_random or (expectation.doubt and finding.verdict is not NodeStatus.AGREES):
            reason = expectation.doubt or "the result is random"
            self.doubt = self.doubt or f"at a node of type {node.op_type} {reason}"
        if not names or names[0] not in self.theirs:
            return None
        error, size = distance(self.theirs[names[0]], self.ours[names[0]]), largest(self.ours[names[0]])
        return error / size if error and size else error

    def _keep_case(self, index: int, node: NodeProto, verdict: NodeStatus) -> None:
        if verdict in self.cases:
            return
        scope, names = self._inputs(node), written(node)
        try:
            expectation = self.oracle.expect(node, scope, bounds=True)
        except NoResult:
            return
        results = dict(zip(names, expectation.values, strict=True))
        model, feeds = self.excerpts.single(node, scope, self.excerpts.constants, results)
        actual = tuple(self.theirs[name] for name in names) if self.theirs.keys() >= set(names) else None
        self.cases[verdict] = index, NodeCase(model, feeds, expectation.outputs, actual)

    def _inputs(self, node: NodeProto) -> dict[str, Value]:
        return {name: self.theirs[name] for name in read(node)}

    def _alone(self, node: NodeProto) -> list[Value] | Finding:
        """Run one node. Some implementations take a shape or an axis only as an initializer."""
        scope, names = self._inputs(node), written(node)
        try:
            results = dict(zip(names, self.oracle.expect(node, scope).values, strict=True))
        except NoResult:
            results = {}
        constants = scope.keys() & self.excerpts.constants
        settings = {name for name, value in list(scope.items())[1:] if _may_be_setting(value)}
        for fixed in [constants] + [constants | settings] * (not settings <= constants):
            model, feeds = self.excerpts.single(node, scope, fixed, results)
            answer = self._ask(model.SerializeToString(), feeds, names)
            if not isinstance(answer, Finding) or answer.verdict is not NodeStatus.REFUSED:
                break
        return answer

    def _showing(self, nodes: Sequence[NodeProto]) -> dict[str, Value] | None:
        """The graph outputs and the results of these nodes, from one run; None if there is no such run."""
        try:
            model, names = self.excerpts.showing(name for node in nodes for name in written(node))
        except (EncodeError, ValueError):  # over protobuf's limit of 2 GB
            return None
        answer = self._ask(model, self.feeds, names)
        if isinstance(answer, Finding) or len(answer) != len(names):
            return None
        return dict(zip(names, answer, strict=True))

    def _ask(
        self, model: bytes | Path, feeds: Mapping[str, Value], outputs: Sequence[str]
    ) -> list[Value] | Finding:
        try:
            return self.connection.outputs_for(evaluation_request(model, [feeds], outputs)).sets[0]
        except NoAnswer as error:
            return Finding(NodeStatus.REFUSED if error.refused else NodeStatus.FAILED, str(error))


def _check_order(graph: GraphProto, defined: set[str]) -> None:
    hint = "The command check-model tells more"
    for index, node in enumerate(graph.node):
        for name in read(node):
            if name not in defined:
                raise InputError(f"node {index} reads {name!r}, which nothing before it defines. {hint}")
        defined.update(written(node))
    for output in graph.output:
        if output.name not in defined:
            raise InputError(f"nothing defines the output {output.name!r}. {hint}")


def _may_be_setting(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.ndim <= 1 and value.size <= _MOST_FOR_A_SETTING
