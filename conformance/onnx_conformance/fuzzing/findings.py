"""From the fresh vectors that go wrong to one small, saved example of each cause."""

import math
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from onnx_conformance.claims.claim import Claim
from onnx_conformance.diagnose.examples import Example
from onnx_conformance.diagnose.findings import Finding, NodeStatus
from onnx_conformance.diagnose.judging import NoResult
from onnx_conformance.diagnose.reducing.saving import Setup, save_sighting
from onnx_conformance.diagnose.reducing.shrinking import Shrinker
from onnx_conformance.diagnose.reducing.symptoms import Observer, Sighting
from onnx_conformance.fuzzing.nodes import makeup, nodes_alone, working_nodes
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.gravest import gravest_deviation
from onnx_conformance.judge.kinds import FailureKind, kind_of_deviation
from onnx_conformance.model.interface import input_names, output_names
from onnx_conformance.reports.causes import causes_of
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.requests import model_as_sent
from onnx_conformance.runner.run import Trial

_SHRINKING_SECONDS, _LEAST_SECONDS = 20.0, 1.0
_VALUE_NAMES = re.compile(r"\b[bcvx]\d+")  # as the tracer gives them
_MUTE = re.compile("crash: |timeout: |out of memory: |(oversized|garbled) reply: ")  # as the runner says it
# These say what is wrong whichever operators show it.
_SELF_EXPLAINING = {
    FailureKind.FLOAT64_NARROWED,
    FailureKind.INT64_NARROWED,
    FailureKind.REFUSAL,
    FailureKind.TYPE,
    FailureKind.TYPE_ALONE,
}


@dataclass(eq=False)
class Discovery:
    """A cause with its example. A later vector has it too if it shows `symptom` and holds `makeup`."""

    cause: str
    symptom: str
    makeup: frozenset[tuple[str, ...]]
    sighting: Sighting
    count: int = 1
    folder: Path | None = None

    @property
    def nodes(self) -> int:
        return len(self.sighting.example.model.graph.node)


class Casebook:
    """`unrepeated` are the failures that did not come again, so that there is nothing to save.

    Shrinking is cut short at the `deadline`, a time of the monotonic clock.
    """

    def __init__(
        self,
        observer: Observer,
        claim: Claim,
        setup: Setup,
        folder: Path,
        announce: Callable[[Discovery], None] = lambda _: None,
        deadline: float = math.inf,
    ) -> None:
        self._observer, self._claim, self._setup, self._folder = observer, claim, setup, folder
        self._announce, self._deadline = announce, deadline
        self._suspects = Counter[str]()
        self._lone_refusals: set[str] = set()
        self.discoveries: list[Discovery] = []
        self.unrepeated: list[Result] = []

    def examine(self, trial: Trial) -> None:
        """Put a failure down to a cause, unless it is the refusal of something that is refused alone too."""
        result = trial.result
        if result.passes_alone:
            return self.unrepeated.append(result)
        model = model_as_sent(trial.vector, self._claim)
        sets = (dict(zip(input_names(model), each.inputs, strict=True)) for each in trial.vector.data_sets)
        example = Example(model, tuple(sets))
        is_alone = len(working_nodes(model)) <= 1
        if not is_alone and (blamed := self._failing_alone(example, result)):
            (example, result), is_alone = blamed, True
        if is_alone:
            self._suspects.update(node.op_type for node in working_nodes(example.model))
        if not (is_alone and result.refused):
            self._file(example, result)

    def save(self) -> None:
        """Those that are not saved yet. No folder of an earlier run is touched."""
        for discovery in (each for each in self.discoveries if each.folder is None):
            stem = "_".join(_operators(discovery.sighting.example)[:4]) or "model"
            folder = next(path for n in count(1) if not (path := self._folder / f"{stem}_{n}").exists())
            try:
                save_sighting(folder, discovery.sighting, self._observer, self._setup, "fuzzed")
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            discovery.folder = folder
            self._announce(discovery)

    def _failing_alone(self, example: Example, whole: Result) -> tuple[Example, Result] | None:
        """For a refusal, a node that is refused. Or else one that holds no others and goes wrong.

        A wrong shape can make a later node refuse its input, so that explains a refusal too.
        """
        suspects = [operator for operator, _ in self._suspects.most_common()]
        for alone in nodes_alone(example, suspects) if whole.refused else ():
            if (result := self._result(alone, whole.id, judged=False)).refused:
                return alone, result
        for alone in nodes_alone(example, suspects):
            if len(working_nodes(alone.model)) == 1:
                result = self._result(alone, whole.id, judged=True)
                if result.failed and not result.refused and (not whole.refused or _is_misshapen(result)):
                    return alone, result
        return None

    def _result(self, example: Example, name: str, *, judged: bool) -> Result:
        answer, model = self._observer.asker.run(example), example.model
        if isinstance(answer, Finding):
            return Result(
                name, Outcome.ERROR, message=answer.message, refused=answer.verdict is NodeStatus.REFUSED
            )
        with suppress(NoResult):
            if judged:
                bounds = self._observer.oracle(model).expect_together(
                    model.graph.node, output_names(model), example.sets[0]
                )
                if not bounds.doubt and compare_outputs(answer[0], bounds.outputs):
                    return Result(name, Outcome.FAIL, gravest_deviation([(answer[0], bounds.outputs)]))
        return Result(name, Outcome.PASS)

    def _file(self, example: Example, result: Result) -> None:
        (cause,) = causes_of([replace(result, id="", message=_VALUE_NAMES.sub("_", result.message))])
        if cause.name in self._lone_refusals or self._counted(cause.name, example):
            return
        found = self._observer.observe(example)
        if found is None or found.doubt:
            return self.unrepeated.append(result)
        seconds = min(_SHRINKING_SECONDS, max(self._deadline - time.monotonic(), _LEAST_SECONDS))
        shrinker = Shrinker(self._observer, found, seconds)
        try:
            shrinker.shrink()
        finally:  # An interrupt loses only the rest of the search.
            small = shrinker.best.example
            if result.refused and len(working_nodes(small.model)) <= 1:
                self._lone_refusals.add(cause.name)
            elif cause.kind in _SELF_EXPLAINING or _is_reported(result):
                self.discoveries.append(Discovery(cause.title, cause.name, frozenset(), shrinker.best))
            elif not self._counted(cause.name, small):
                title = f"{', '.join(_operators(small)) or 'no node'}: {cause.title}"
                self.discoveries.append(Discovery(title, cause.name, makeup(small.model), shrinker.best))
        self.save()

    def _counted(self, symptom: str, example: Example) -> bool:
        """The nodes of a flat graph have all gone right alone, so no fault of one node explains it."""
        parts, model = makeup(example.model), example.model
        is_flat = 1 < len(model.graph.node) == len(working_nodes(model))
        for known in self.discoveries:
            if (
                known.symptom == symptom
                and known.makeup <= parts
                and not (is_flat and len(known.makeup) == 1)
            ):
                known.count += 1
                return True
        return False


def _operators(example: Example) -> list[str]:
    return list(dict.fromkeys(node.op_type for node in working_nodes(example.model)))


def _is_misshapen(result: Result) -> bool:
    return bool(result.deviation and kind_of_deviation(result.deviation) is FailureKind.SHAPE)


def _is_reported(result: Result) -> bool:
    """Whether it is an error that the implementation has put into words itself."""
    return result.outcome is Outcome.ERROR and not _MUTE.match(result.message)
