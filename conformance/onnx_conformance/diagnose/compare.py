"""Holds an implementation against the reference evaluator, node by node and as a whole."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from onnx import GraphProto

from onnx_conformance.diagnose.asking import Asker, asker_for
from onnx_conformance.diagnose.examples import Example, loose_ends, part_of
from onnx_conformance.diagnose.findings import Comparison, Finding, NodeFinding, NodeStatus
from onnx_conformance.diagnose.judging import Effort, Oracle
from onnx_conformance.diagnose.nodes import NodeByNode
from onnx_conformance.diagnose.weights import data_folder, stepwise_graph
from onnx_conformance.diagnose.whole import WholeCheck, is_near
from onnx_conformance.errors import InputError
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.interface import output_names
from onnx_conformance.model.walking import read, written
from onnx_conformance.runner.connection import Connection
from onnx_conformance.values import Value

_LATER = "only on a later run of the loaded model"


@dataclass(frozen=True, eq=False)
class Examination:
    """An example on an implementation. `path` is the model's file, which is loaded as its users would."""

    example: Example
    path: Path | None
    folder: Path | None  # of its external data
    asker: Asker
    oracle: Oracle


@contextmanager
def examining(
    connection: Connection, example: Example, path: Path | None = None, effort: Effort | None = None
) -> Iterator[Examination]:
    folder = data_folder(example.model, path) if path else None
    oracle = Oracle(stepwise_graph(example.model, folder), effort)
    _check_order(example.model.graph, {*oracle.initializers, *example.sets[0]})
    with asker_for(connection, example.model, folder) as asker:
        try:
            yield Examination(example, path, folder, asker, oracle)
        except MemoryError as error:
            raise InputError(f"the values of the model do not fit in memory. {error}") from None


def compare_model(subject: Examination) -> Comparison:
    return _Comparer(subject).comparison()


class _Comparer:
    """The unchanged model is loaded once, and runs every data set and then the first again."""

    def __init__(self, subject: Examination) -> None:
        model, sets = subject.example.model, subject.example.sets
        self.asker, self.excerpts = subject.asker, Excerpts(model)
        self.graph, self.names = model.graph, output_names(model)
        self.source, self.sets = subject.path or model.SerializeToString(), sets
        self.answers = self.asker.ask(self.source, [*sets, sets[0]], self.names)
        self.walks = [NodeByNode(self.asker, subject.oracle, self.excerpts, feeds) for feeds in sets]
        self.random = set.intersection(*(walk.random for walk in self.walks))

    def comparison(self) -> Comparison:
        by_node = zip(*(walk.findings for walk in self.walks), strict=True)
        worst = [max(enumerate(found), key=lambda pair: pair[1].finding.gravity) for found in by_node]
        cases = {
            index: case
            for number, walk in enumerate(self.walks)
            for index, case in walk.cases.values()
            if worst[index][0] == number
        }
        comparison = Comparison(
            self.asker.connection.identity,
            all(walk.traced for walk in self.walks),
            tuple(replace(node, finding=self._in_set(number, node.finding)) for number, node in worst),
            Finding(NodeStatus.UNJUDGED, "the reference evaluator has no result"),
            cases=cases,
            given=tuple(walk.given for walk in self.walks),
        )
        if isinstance(self.answers, Finding):
            return self._unanswered(comparison, self.answers)
        if self.random and len(self.random) == len(self.graph.node):
            return replace(comparison, whole=Finding(NodeStatus.INCONCLUSIVE, "every node is random"))
        if self.random:
            self._feed_random_results()
        if isinstance(self.answers, Finding):
            message = f"with its random values as inputs it gave no answer: {self.answers.message}"
            return replace(comparison, whole=Finding(NodeStatus.INCONCLUSIVE, message))
        results = []
        for run, actual in enumerate(self.answers):
            results.append(self._with_whole(comparison, run, actual))
            if results[-1].whole.verdict is NodeStatus.WRONG:
                return results[-1]
        return replace(results[0], whole=max((r.whole for r in results), key=lambda whole: whole.gravity))

    def _feed_random_results(self) -> None:
        """Each run draws other values, so the rest of the model is run on those that were seen."""
        kept = [node for index, node in enumerate(self.graph.node) if index not in self.random]
        rest = part_of(self.excerpts, kept, self.names, [{**w.feeds, **w.given} for w in self.walks])
        self.source, self.sets = rest.model.SerializeToString(), rest.sets
        self.answers = self.asker.ask(self.source, [*self.sets, self.sets[0]], self.names)

    def _with_whole(self, comparison: Comparison, run: int, actual: list[Value]) -> Comparison:
        number = run % len(self.walks)
        walk = self.walks[number]
        if (check := walk.whole_check()) is None:
            return comparison
        if walk.random != self.random:
            check = replace(check, doubt="a node is random in this data set")
        whole, fused = check.judge(actual), None
        if whole.verdict is NodeStatus.WRONG:
            if run and self._is_right_first(number, check):
                whole = replace(whole, message=f"{_LATER}: {whole.message}")
            elif walk.within_bounds and walk.traced and not self.random:
                fused = self._first_fused(walk, check)
        drawn = {name for index in self.random for name in written(self.graph.node[index])}
        in_doubt = any(
            node.finding.verdict is NodeStatus.INCONCLUSIVE and node.index not in self.random
            for node in walk.findings
        )
        unconfirmed = in_doubt and not all(map(is_near, actual, check.reference))
        if whole.verdict is NodeStatus.AGREES and (walk.given.keys() - drawn or unconfirmed):
            whole = Finding(
                NodeStatus.INCONCLUSIVE, "it rests on a node that could not be judged", whole.error
            )
        outputs = dict(zip(self.names, zip(check.reference, actual, strict=False), strict=False))
        return replace(comparison, whole=self._in_set(number, whole), fused=fused, outputs=outputs)

    def _is_right_first(self, number: int, check: WholeCheck) -> bool:
        first = self.asker.ask(self.source, [self.sets[number]], self.names)
        return not isinstance(first, Finding) and check.judge(first[0]).verdict is not NodeStatus.WRONG

    def _first_fused(self, walk: NodeByNode, check: WholeCheck) -> NodeFinding | None:
        """Bisect for the last node from which all results must be shown for the outputs to be right."""

        def is_wrong(first_shown: int) -> bool:
            values = self.asker.showing(self.excerpts, self.graph.node[first_shown:], walk.feeds)
            return values is None or check.judge([values[n] for n in self.names]).verdict is NodeStatus.WRONG

        hidden = bisect_left(range(len(walk.findings)), True, key=is_wrong)
        return walk.findings[hidden - 1] if 0 < hidden < len(walk.findings) else None

    def _unanswered(self, comparison: Comparison, whole: Finding) -> Comparison:
        """Where no node accounts for it, bisect for the node with which the model stops running."""
        if not comparison.nodes or comparison.totals.keys() & {NodeStatus.REFUSED, NodeStatus.FAILED}:
            return replace(comparison, whole=whole)
        for number, feeds in enumerate(self.sets):
            if isinstance(first := self.asker.ask(self.source, [feeds], self.names), Finding):
                return replace(comparison, whole=self._in_set(number, first), stops=self._stop(number))
        return replace(comparison, whole=replace(whole, message=f"{_LATER}: {whole.message}"))

    def _stop(self, number: int) -> NodeFinding | None:
        def stops(last: int) -> bool:
            nodes = self.graph.node[: last + 1]
            outputs = loose_ends(self.graph, nodes)
            head = part_of(self.excerpts, nodes, outputs, [self.sets[number]])
            return bool(outputs) and isinstance(self.asker.run(head), Finding)

        findings: Sequence[NodeFinding] = self.walks[number].findings
        last = bisect_left(range(len(findings)), True, key=stops)
        return findings[last] if last < len(findings) else None

    def _in_set(self, number: int, finding: Finding) -> Finding:
        if len(self.walks) == 1 or not finding.message:
            return finding
        return replace(finding, message=f"data set {number}: {finding.message}")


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
