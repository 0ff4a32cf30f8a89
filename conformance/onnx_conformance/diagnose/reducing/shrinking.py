"""The search for a smaller example: fewer runs, fewer nodes, smaller tensors and plainer values."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from onnx import ModelProto, NodeProto, checker, inliner

from onnx_conformance.diagnose.examples import Example, Values, loose_ends, part_of
from onnx_conformance.diagnose.findings import Comparison, NodeStatus
from onnx_conformance.diagnose.judging import Expectation, NoResult
from onnx_conformance.diagnose.reducing.symptoms import Ailment, Observer, Sighting
from onnx_conformance.diagnose.reducing.tensors import Change, changed, plainer, smaller, unshaped
from onnx_conformance.judge.compare import compare_structure
from onnx_conformance.model.excerpts import Excerpts
from onnx_conformance.model.interface import output_names
from onnx_conformance.model.walking import nested, read, written
from onnx_conformance.values import Array


def first_sighting(observer: Observer, example: Example, comparison: Comparison) -> Sighting | None:
    """Where to start from: the node that the comparison blames, or else the model.

    None if the reference evaluator cannot judge what goes wrong.
    """
    first = comparison.first_divergence
    case = comparison.cases.get(first.index) if first else None
    alone = Example(case.model, (case.feeds,)) if case else None
    for start in filter(None, (alone, *_whole_starts(example, comparison))):
        if found := observer.observe(start):
            return found
    if first and case and alone and first.finding.verdict is NodeStatus.SUSPICIOUS:
        symptom = Ailment(NodeStatus.WRONG, "", message=first.finding.message)
        return Sighting(alone, symptom, [Expectation(case.expected)], [case.actual or ()])
    return None


def _whole_starts(example: Example, comparison: Comparison) -> Iterator[Example]:
    """Each data set alone, then all in a row; then the same without the nodes that were taken as given."""
    model = ModelProto()
    model.CopyFrom(example.model)
    for position, tensor in reversed(list(enumerate(model.graph.initializer))):
        if tensor.name in example.sets[0]:  # A vector cannot feed an input that has a default.
            del model.graph.initializer[position]
    wholes = [Example(model, example.sets)]
    if given := set.intersection(*map(set, comparison.given)):
        kept = [node for node in model.graph.node if not given.issuperset(written(node))]
        values = [{**feeds, **more} for feeds, more in zip(example.sets, comparison.given, strict=True)]
        if outputs := loose_ends(model.graph, kept):
            wholes.append(part_of(Excerpts(model), kept, outputs, values))
    for whole in wholes:
        yield from (replace(whole, sets=(feeds,)) for feeds in whole.sets)
        yield replace(whole, sets=(*whole.sets, whole.sets[0]))


class _TimeIsUp(Exception):
    pass


class Shrinker:
    """`best` is the smallest example so far. No new one is tried after `seconds`."""

    def __init__(self, observer: Observer, start: Sighting, seconds: float = math.inf) -> None:
        self.observer, self._current, self._with_real_values = observer, start, start
        self.tried, self.finished = 0, False
        self._deadline = time.monotonic() + seconds

    @property
    def best(self) -> Sighting:
        """Where no bound is passed, other values could have made mere rounding look like the fault."""
        return self._current if self._current.symptom.sign else self._with_real_values

    def shrink(self) -> Sighting:
        with suppress(_TimeIsUp):
            self._fewer_runs()
            self._inline()
            self._fewer_nodes()
            self._try(unshaped(self._example))
            before = None
            while before is not self._current:
                before = self._current
                self._fewer_outputs()
                self._bypass()
                self._vary(smaller)
                self._vary(plainer)
                self._fewer_runs()
                self._fewer_nodes()
            self.finished = True
        return self.best

    @property
    def _example(self) -> Example:
        return self._current.example

    def _try(self, example: Example, *, new_values: bool = False) -> bool:
        if time.monotonic() > self._deadline:
            raise _TimeIsUp
        self.tried += 1
        if (found := self.observer.observe(example, self._current)) is None:
            return False
        if self._current is self._with_real_values and not new_values:
            self._with_real_values = found
        self._current = found
        return True

    def _fewer_runs(self) -> None:
        for position in reversed(range(len(self._example.sets))):
            sets = self._example.sets
            if len(sets) > 1:
                self._try(replace(self._example, sets=sets[:position] + sets[position + 1 :]))

    def _inline(self) -> None:
        if self._example.model.functions:
            with suppress(checker.ValidationError, RuntimeError, ValueError):
                self._try(replace(self._example, model=inliner.inline_local_functions(self._example.model)))

    def _fewer_nodes(self) -> None:
        """Take out runs of nodes, of halving lengths. The values that they gave are fed in their place."""
        model, values = self._example.model, self._values()
        excerpts, kept = Excerpts(model), list(model.graph.node)
        constants = set(excerpts.constants)
        for node in kept:
            if constants.issuperset(read(node)):
                constants.update(written(node))
        length = len(kept) if values else 0
        while length > 1:
            length = (min(length, len(kept)) + 1) // 2
            for start in reversed(range(0, len(kept), length)):
                rest = kept[:start] + kept[start + length :]
                outputs = loose_ends(model.graph, rest)
                if outputs and self._try(part_of(excerpts, rest, outputs, values, constants)):
                    kept = rest

    def _fewer_outputs(self) -> None:
        for name in output_names(self._example.model):
            model = self._example.model
            if others := [other for other in output_names(model) if other != name]:
                self._try(part_of(Excerpts(model), model.graph.node, others, self._example.sets))

    def _bypass(self) -> None:
        """Join the two sides of a node whose result is like one of its inputs."""
        values = self._values()
        for position in reversed(range(len(self._example.model.graph.node) if values else 0)):
            model = self._example.model
            node, known = model.graph.node[position], values[0]
            if len(written(node)) != 1 or (result := written(node)[0]) in output_names(model):
                continue
            for source in read(node):
                if source in known and not compare_structure(known[source], known[result]):
                    nodes = [_reading(other, result, source) for other in model.graph.node if other != node]
                    joined = part_of(Excerpts(model), nodes, output_names(model), self._example.sets)
                    if self._try(joined, new_values=True):
                        break

    def _vary(self, ways_of: Callable[[Example, Mapping[str, Array]], dict[object, list[Change]]]) -> None:
        """Go through the ways, which are listed anew after each success, until all have been tried."""
        done: set[object] = set()
        while True:
            example = self._example
            constants = self.observer.oracle(example.model).initializers
            for key, changes in ways_of(example, constants).items():
                if key not in done:
                    done.add(key)
                    candidates = filter(None, (changed(example, constants, change) for change in changes))
                    if any(self._try(candidate, new_values=True) for candidate in candidates):
                        break
            else:
                return

    def _values(self) -> list[Values]:
        """For each data set, its inputs and every result of the reference; none if it lacks one."""
        model = self._example.model
        oracle, values = self.observer.oracle(model), list[Values]()
        for feeds in self._example.sets:
            scope = {**oracle.initializers, **feeds}
            try:
                for node in model.graph.node:
                    scope.update(zip(written(node), oracle.expect(node, scope).values, strict=True))
            except NoResult:
                return []
            values.append({name: value for name, value in scope.items() if name not in oracle.initializers})
        return values


def _reading(node: NodeProto, old: str, new: str) -> NodeProto:
    """A copy that reads `new` in place of `old`, unless a subgraph has `old` as an output."""
    copy = NodeProto()
    copy.CopyFrom(node)
    for inner in nested([copy]):
        inner.input[:] = [new if name == old else name for name in inner.input]
    return node if old in read(copy) else copy
