"""The result of applying one vector, from which every form of a report derives."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from operator import attrgetter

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

    `after` is None unless this is an `error` whose vector then passed alone in a new worker. It lists the
    vectors that came before it in the first worker, or the last of them. `seconds` is the time that the
    implementation took; it goes into JUnit XML, and no report keeps it.
    """

    id: str
    outcome: Outcome
    deviation: Deviation | None = None
    message: str = ""
    refused: bool = False
    accuracy: Mapping[str, float] = field(default_factory=dict, compare=False)
    after: tuple[str, ...] | None = None
    seconds: float = field(default=0.0, compare=False)

    def __reduce__(self) -> tuple[object, ...]:
        """A build pickles some 150,000 results, for each of which a dataclass would look up its fields."""
        return type(self), attrgetter(*self.__match_args__)(self)

    @property
    def passes_alone(self) -> bool:
        """Whether this is an error for which the vector itself may not be to blame."""
        return self.after is not None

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
    if result.after is not None:
        stored["after"] = list(result.after)
    return stored


def least_format_version(result: Result) -> int:
    """The first version of the report's format that can hold this result."""
    judged = result.deviation is not None and result.deviation.values_right is not None
    return 2 if result.passes_alone or judged else 1
