"""How an example goes wrong on an implementation, and whether another one goes wrong in the same way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from google.protobuf.message import EncodeError
from onnx import ModelProto

from onnx_conformance.checker.check import check_model
from onnx_conformance.diagnose.asking import Asker
from onnx_conformance.diagnose.examples import Example
from onnx_conformance.diagnose.findings import Finding, NodeStatus
from onnx_conformance.diagnose.judging import Effort, Expectation, NoResult, Oracle
from onnx_conformance.diagnose.reruns import Reruns
from onnx_conformance.diagnose.weights import stepwise_graph
from onnx_conformance.diagnose.whole import WholeCheck
from onnx_conformance.errors import InputError
from onnx_conformance.evaluators.interface import fits
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.model.interface import output_names
from onnx_conformance.values import Value, tensors_in

# What a message says of one model only: quoted names, lists of extents, and numbers.
_PARTICULARS = re.compile(r"'[^']*'|\"[^\"]*\"|[\[({][-\d,? ]*[\])}]|\d+")
_OF_NUMBERS = ("compare.exact", "compare.interval")


@dataclass(frozen=True)
class Ailment:
    """`kind` is wrong, refused or failed. `sign` tells causes apart, and is empty if no bound is passed.

    With `later`, the first run of the loaded model goes well.
    """

    kind: NodeStatus
    sign: str
    later: bool = False
    message: str = field(default="", compare=False)

    def is_like(self, other: "Ailment") -> bool:
        return self == other or (not other.sign and (self.kind, self.later) == (other.kind, other.later))

    def __str__(self) -> str:
        what = {NodeStatus.WRONG: "gives a wrong answer", NodeStatus.REFUSED: "refuses the model"}
        return what.get(self.kind, "crashes or hangs") + ", but only on a later run" * self.later


@dataclass(frozen=True, eq=False)
class Sighting:
    """An example that goes wrong, with the bounds of each data set and any answers.

    `merits` are what makes it a good report, and what a smaller example must keep.
    """

    example: Example
    symptom: Ailment
    expected: Sequence[Expectation]
    actual: Sequence[Sequence[Value]] = ()
    merits: frozenset[str] = frozenset()

    @property
    def doubt(self) -> str:
        """Why the example proves no fault; empty if it does."""
        unproved = "" if self.symptom.sign else "the answer is within the worst case of rounding"
        return next((each.doubt for each in self.expected if each.doubt), unproved)


@dataclass(frozen=True)
class Observer:
    """`folder` has the external data of the examples."""

    asker: Asker
    effort: Effort
    folder: Path | None = None

    def oracle(self, model: ModelProto) -> Oracle:
        return Oracle(stepwise_graph(model, self.folder), self.effort)

    def bounds(self, example: Example) -> list[Expectation]:
        """For each data set. Raises NoResult."""
        return _bounds(example, self.oracle(example.model))

    def observe(self, example: Example, like: Sighting | None = None) -> Sighting | None:
        """None if the example goes right, cannot be judged, or is no worthy successor of `like`."""
        try:
            answer = self.asker.run(example)
            if isinstance(answer, Finding):
                found = self._unanswered(example, answer, like)
            else:
                found = self._answered(example, answer, like)
        except (NoResult, EncodeError):
            return None
        if found is None or (like and not found.symptom.is_like(like.symptom)):
            return None
        found = replace(found, merits=_merits(found))
        return None if like and not found.merits >= like.merits else found

    def _unanswered(self, example: Example, answer: Finding, like: Sighting | None) -> Sighting | None:
        cause = answer.message.partition("; its stderr")[0]
        symptom = Ailment(answer.verdict, _PARTICULARS.sub("", cause) or "silent", message=answer.message)
        if like and symptom != replace(like.symptom, later=False):
            return None
        first = replace(example, sets=example.sets[:1])
        later = len(example.sets) > 1 and not isinstance(self.asker.run(first), Finding)
        return Sighting(example, replace(symptom, later=later), self.bounds(example))

    def _answered(
        self, example: Example, answers: Sequence[list[Value]], like: Sighting | None
    ) -> Sighting | None:
        if like and like.symptom.kind is not NodeStatus.WRONG:
            return None
        oracle, names = self.oracle(example.model), output_names(example.model)
        expected = _bounds(example, oracle)
        for run, (actual, bounds) in enumerate(zip(answers, expected, strict=True)):
            if not bounds.doubt and (deviation := compare_outputs(actual, bounds.outputs, run)):
                sign = _OF_NUMBERS[0] if deviation.rule in _OF_NUMBERS else deviation.rule
                return Sighting(
                    example, Ailment(NodeStatus.WRONG, sign, run > 0, str(deviation)), expected, answers
                )
        if like and like.symptom.sign:
            return None
        for run, (feeds, actual, bounds) in enumerate(zip(example.sets, answers, expected, strict=True)):
            reruns = Reruns(oracle, example.model.graph.node, names, {**oracle.initializers, **feeds})
            doubt = bounds.doubt if bounds.is_open or bounds.is_random else ""
            found = WholeCheck(reruns, bounds.values, doubt).judge(actual)
            if found.verdict is NodeStatus.WRONG:
                return Sighting(
                    example, Ailment(found.verdict, "", run > 0, found.message), expected, answers
                )
        return None


def _bounds(example: Example, oracle: Oracle) -> list[Expectation]:
    names = output_names(example.model)
    return [oracle.expect_together(example.model.graph.node, names, feeds) for feeds in example.sets]


def _merits(found: Sighting) -> frozenset[str]:
    model = found.example.model
    numbers = (t for each in found.expected for t in tensors_in(each.values) if t.dtype != object)
    try:
        is_valid = check_model(model).valid
    except InputError:
        is_valid = False
    merits = {
        "valid": is_valid,
        "as declared": all(
            fits(value, output.type)
            for each in found.expected
            for value, output in zip(each.values, model.graph.output, strict=True)
        ),
        "settled by the text": not any(each.is_open for each in found.expected),
        "proved": not found.doubt,
        "finite": all(np.isfinite(tensor).all() for tensor in numbers),
    }
    return frozenset(merit for merit, holds in merits.items() if holds)
