"""The result of applying one vector, from which every form of a report derives."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.escaping import printable, shorten
from onnx_conformance.judge.deviation import Deviation, store_deviation

MAX_MESSAGE = 4000  # characters that a report keeps of one message


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNSUPPORTED = "unsupported"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Result:
    """A `fail` has a deviation and an `error` a message.

    `refused` tells an explicit refusal from a crash, a hang or a garbled reply; only a refusal can lead to an
    exclusion. `accuracy` is the largest error of a pass for each element type, in ULPs; a report keeps only
    the largest of all.
    """

    id: str
    outcome: Outcome
    deviation: Deviation | None = None
    message: str = ""
    refused: bool = False
    accuracy: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def failed(self) -> bool:
        """Whether this counts against conformance: a `fail` or an `error`."""
        return self.outcome in (Outcome.FAIL, Outcome.ERROR)

    @property
    def explanation(self) -> str:
        """The deviation in words, or else the message."""
        return self.deviation.message if self.deviation else self.message


def count_outcomes(results: Iterable[Result]) -> dict[str, int]:
    counts = Counter(result.outcome for result in results)
    return {outcome.value: counts[outcome] for outcome in Outcome}


def store_result(result: Result) -> JsonObject:
    stored: JsonObject = {"id": result.id, "outcome": result.outcome.value}
    if result.deviation:
        stored["deviation"] = store_deviation(result.deviation)
    if result.message:
        stored["message"] = shorten(printable(result.message), MAX_MESSAGE)
    if result.refused:
        stored["refused"] = True
    return stored
