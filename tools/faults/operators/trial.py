"""Trying faults on vectors."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.arithmetic.enclosures import Operand, Representative
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.catalogue import version_of
from onnx_conformance.model.interface import input_names, output_names
from onnx_conformance.model.walking import read
from onnx_conformance.operators.interpreter import Environment, RunnableGraph, Scope, Step
from tools.faults.operators.fault import Call, OperatorFault, Outputs, same
from tools.faults.operators.seeding import faults_of

# The name of the first vector that caught a fault, by triple and fault.
Catches = dict[tuple[str, str], str]


def _named(step: Step, outputs: Outputs) -> dict[str, Operand]:
    pairs = zip(step.proto.output, outputs, strict=False)
    return {
        name: value.value if isinstance(value, Representative) else value for name, value in pairs if name
    }


class _Run:
    """One data set, evaluated rightly once. A fault recomputes only the nodes that it reaches.

    `earlier` are the runs of the same loaded model on the data sets before it.
    """

    def __init__(
        self,
        graph: RunnableGraph,
        inputs: list[str],
        outputs: list[str],
        data_set: DataSet,
        earlier: list["_Run"],
    ) -> None:
        self.graph, self.outputs, self.expected = graph, outputs, data_set.outputs
        self.scope: dict[str, Operand] = {
            **graph.initializers,
            **dict(zip(inputs, data_set.inputs, strict=True)),
        }
        self.calls: dict[Step, Call] = {}
        for step in graph.steps:
            if entry := version_of(step.proto, graph.environment.opsets):
                self.calls[step] = Call.of(entry, step, self.scope, tuple(run.calls[step] for run in earlier))
            results = self.calls[step].outputs if entry else step.outputs(self.scope)
            self.scope.update(_named(step, results))
        self.triples = {call.entry.triple for call in self.calls.values()}

    @cached_property
    def is_right(self) -> bool:
        """A vector that fails the reference evaluator too tells nothing about a fault."""
        return not self._deviates(self.scope)

    @cached_property
    def _reads(self) -> dict[Step, set[str]]:
        return {step: set(read(step.proto)) for step in self.graph.steps}

    def catches(self, triple: str, fault: OperatorFault) -> bool:
        try:
            wrong = self._wrong_values(triple, fault)
        except Exception:  # a fault that gives no answer is not caught
            return False
        return (
            not wrong.keys().isdisjoint(self.outputs)
            and self._deviates({**self.scope, **wrong})
            and self.is_right
        )

    def _wrong_values(self, triple: str, fault: OperatorFault) -> Scope:
        wrong: dict[str, Operand] = {}
        for step in self.graph.steps:
            call = self.calls.get(step)
            is_faulty = call is not None and call.entry.triple == triple
            if wrong and not self._reads[step].isdisjoint(wrong):
                scope = {**self.scope, **wrong}
                call = call and Call.of(call.entry, step, scope, call.earlier)
                results = (
                    step.outputs(scope) if not call else fault.answer(call) if is_faulty else call.outputs
                )
            elif call and is_faulty:
                results = fault.answer(call)
            else:
                continue
            wrong.update({k: v for k, v in _named(step, results).items() if not same(v, self.scope[k])})
        return wrong

    def _deviates(self, scope: Mapping[str, object]) -> bool:
        actual: Outputs = [scope[name] for name in self.outputs]
        return compare_outputs(actual, self.expected) is not None


def _runs(vector: Vector) -> Iterator[_Run]:
    model = vector.model
    try:
        graph = RunnableGraph(model.graph, Environment.of(model))
        runs: list[_Run] = []
        for data_set in vector.data_sets:
            runs.append(_Run(graph, input_names(model), output_names(model), data_set, runs))
            yield runs[-1]
    except (ValueError, TypeError, LookupError, NotImplementedError):  # the evaluator refuses the model
        return


def _is_tried(fault: OperatorFault, vector: Vector) -> bool:
    """Large vectors are slow, and kept for the faults that need them."""
    if fault.kind == "later run":
        return "data_sets" not in vector.content or len(vector.content["data_sets"]) > 1
    return fault.kind == "size" or "large" not in vector.tags


def try_faults(vectors: Iterable[Vector], triples: Collection[str]) -> Catches:
    """Try the faults of some versions on the vectors in turn, each until it is caught."""
    alive = {triple: list(faults_of(triple)) for triple in triples}
    catches: Catches = {}
    with Context().active(), warnings.catch_warnings(action="ignore"):
        for vector in vectors:
            if not any(_is_tried(fault, vector) for faults in alive.values() for fault in faults):
                continue
            for run in _runs(vector):
                for triple in run.triples & alive.keys():
                    tried = [fault for fault in alive[triple] if _is_tried(fault, vector)]
                    for fault in [fault for fault in tried if run.catches(triple, fault)]:
                        catches[triple, fault.name] = vector.name
                        alive[triple].remove(fault)
            if not any(alive.values()):
                break
    return catches
