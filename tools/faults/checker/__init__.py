"""Seeded faults for the diagnostics, and which validation vectors catch them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from onnx_conformance.checker.check import inspect_model
from onnx_conformance.checker.codes import RULES
from onnx_conformance.checker.outline import Outline
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.validation import Specimen, ValidationCase, laid_out, load_case
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.judge.validation import Reply, judge_validation
from tools.faults.checker import data, structure, values
from tools.faults.checker.fault import CheckerFault, Stage
from tools.gate.faults import FaultScore, FaultTrial

FAULTS = (*structure.FAULTS, *values.FAULTS, *data.FAULTS)
_SAMPLE = 200
_NO_FOLDER = Path(__file__)  # in which no external data is found


@dataclass(eq=False)
class _Model:
    """A specimen, with its reply, its outline and the results of stages as the sound checker has them."""

    data: bytes
    folder: Path
    reply: Reply
    outline: Outline | None
    sound: dict[Stage, object] = field(default_factory=dict)

    def result(self, stage: Stage) -> object:
        try:
            return stage(self.data, self.outline)
        except Exception as error:  # which equals no other
            return error

    def sound_result(self, stage: Stage) -> object:
        if stage not in self.sound:
            self.sound[stage] = self.result(stage)
        return self.sound[stage]


def _inspected(data: bytes, folder: Path) -> tuple[Reply, Outline | None]:
    check, outline = inspect_model(data, folder)
    return Reply(check.valid, tuple((found.code, found.severity) for found in check.diagnostics)), outline


@dataclass(frozen=True)
class _Case:
    vector: Vector
    content: ValidationCase
    models: list[_Model]

    def passes(self) -> bool | None:
        """None for an exception, which is no pass and yet catches no fault."""
        try:
            replies = [_inspected(model.data, model.folder)[0] for model in self.models]
        except Exception:
            return None
        return self.accepts(replies)

    def accepts(self, replies: list[Reply]) -> bool:
        return not judge_validation(self.content.conforms, self.content.diagnostics, replies)


def score() -> FaultScore:
    return FaultScore.of(trials(iter_vectors(operators=RULES)))


def trials(vectors: Iterable[Vector], faults: Iterable[CheckerFault] = FAULTS) -> Iterator[FaultTrial]:
    """Each fault, tried on its own vectors and a sample of the others, if the sound checker passes them.

    The whole checker runs again only on models for which the fault changes the result of its own stage.
    """
    with ExitStack() as folders:
        cases = [case for case in _cases(vectors, folders) if case.accepts([m.reply for m in case.models])]
        sample = sorted(cases, key=lambda case: case.vector.digest)[:_SAMPLE]
        for fault in faults:
            id_ = RULES[fault.code].requirement
            own = [case for case in cases if id_ in case.vector.requirements]
            others = [case for case in sample if id_ not in case.vector.requirements]
            sound = {m: m.sound_result(fault.stage) for case in (*own, *others) for m in case.models}
            with fault.slip.made():
                moved = {model for model, result in sound.items() if model.result(fault.stage) != result}
                caught = [c.vector.id for c in own if moved.intersection(c.models) and c.passes() is False]
                broken = [c.vector.id for c in others if moved.intersection(c.models) and not c.passes()]
            yield FaultTrial(id_, fault.name, caught, len(others), broken)


def _cases(vectors: Iterable[Vector], folders: ExitStack) -> Iterator[_Case]:
    known: dict[str, _Model] = {}

    def model(specimen: Specimen) -> _Model:
        if (key := repr(specimen)) not in known:
            folder = folders.enter_context(laid_out(specimen)).parent if specimen.files else _NO_FOLDER
            known[key] = _Model(specimen.model, folder, *_inspected(specimen.model, folder))
        return known[key]

    for vector in vectors:
        content = load_case(vector.content)
        yield _Case(vector, content, list(map(model, content.specimens)))
