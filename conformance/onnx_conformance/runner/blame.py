"""Whose failure is it? A worker serves many vectors, and an earlier one may have spoilt it.

Nothing here touches a process. An inquiry is a generator, which yields what to ask and is sent the reply.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, TypeAlias

from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.replies import Failed, Outputs, Refused, Reply, Unrepeated

_SMALL = 2**14  # bytes of a request that is cheap to repeat
_PATIENCE_GROWTH = 8


class Examined(Protocol):
    """What the pool knows of the vector behind a request. It sets `seconds`, the time for the reply."""

    name: str
    reply_limit: int
    seconds: float

    def passes(self, reply: Reply) -> bool: ...

    def shows_health(self) -> bool:
        """Whether a worker that has stopped computing would fail it."""


@dataclass(frozen=True, kw_only=True)
class Question(Message):
    """A request whose failure is looked into before it is reported."""

    subject: Examined


@dataclass(frozen=True, eq=False)
class Heard:
    """A reply under the caller's key. `after` names the last questions that its worker had before."""

    key: object
    question: Question
    reply: Reply
    passed: bool
    after: tuple[str, ...] = ()


class Ask(NamedTuple):
    """With `fresh`, in a worker that has been asked nothing yet."""

    question: Question
    fresh: bool = False
    control: bool = False


Inquiry: TypeAlias = Generator[Ask, Reply, list[Heard]]


class Control:
    """A small question that has passed, and shows whether a worker is still sound."""

    def __init__(self) -> None:
        self.question: Question | None = None
        self._unchecked, self._patience = 0, 2

    def offer(self, question: Question) -> None:
        """Call with a question that has just passed."""
        if self.question is None and question.size <= _SMALL and question.subject.shows_health():
            self.question = question

    def offer_unjudged(self, request: Message, reply: Reply) -> None:
        if isinstance(reply, Outputs) and "model" in request.header and "timing" not in request.header:
            self.offer(Question(request.header, request.blobs, subject=_AnsweredBefore(reply)))

    def worth_a_new_worker(self, doubted: int) -> bool:
        """While nothing has passed, only a new worker can tell. One is spent on that ever more rarely."""
        self._unchecked += doubted
        if self._unchecked < self._patience:
            return False
        self._unchecked, self._patience = 0, self._patience * _PATIENCE_GROWTH
        return True


def inquire(held: Sequence[Heard], control: Control, *, spoilt: bool = False) -> Inquiry:
    """Settle the replies that a lost worker gave since it was last known to be sound.

    The last of them may be its fault, which is tried alone. Its refusals and wrong answers are asked again,
    each followed by the control. A fault costs the vector that brings it about again, or failing that, one.
    """
    doubted = [heard for heard in held if not heard.passed]
    again: dict[Heard, Reply] = {}
    if isinstance(doubted[-1].reply, Failed) or not control.question:
        last = doubted[-1]
        again[last] = yield Ask(last.question, fresh=True)
        if _garbled(last.reply) and _garbled(again[last]):
            again[last] = last.reply  # Any other fault is told as it came alone, with its own last words.
        if last.question.subject.passes(again[last]):
            control.offer(last.question)
        elif not (spoilt or isinstance(last.reply, Failed)):
            return list(held)  # Nothing speaks against the worker.
    fresh = not again or isinstance(again[doubted[-1]], Failed)
    for heard in doubted:
        if heard not in again:
            reply = yield from _tried(heard.question, control, fresh=fresh)
            if isinstance(reply, Failed) and not fresh:
                reply = yield from _tried(heard.question, control, fresh=True)
            again[heard], fresh = reply, isinstance(reply, Failed)
    if not any(isinstance(reply, Failed) for reply in again.values()):
        again |= _unexplained(doubted, again)
    return [replace(heard, reply=again[heard]) if heard in again else heard for heard in held]


def _tried(question: Question, control: Control, *, fresh: bool) -> Generator[Ask, Reply, Reply]:
    """The reply, or a fault if the control fails after it."""
    reply = yield Ask(question, fresh)
    probe = control.question
    if not probe or isinstance(reply, Failed) or probe.subject.passes((yield Ask(probe, control=True))):
        return reply
    if fresh and not probe.subject.passes((yield Ask(probe, fresh=True, control=True))):
        control.question = None  # It does not pass every time, and so shows nothing.
        return reply
    return Failed(f"spoils its worker: {probe.subject.name} no longer passed after it {_conduct(reply)}")


def _unexplained(doubted: Sequence[Heard], again: dict[Heard, Reply]) -> dict[Heard, Reply]:
    """No vector brings the fault about alone, so the one at which it first showed bears it.

    A reply that is cut short borrows the first bytes of the next: it looks wrong, and the next looks garbled.
    """
    last = doubted[-1]
    recovered = [heard for heard in doubted if heard.question.subject.passes(again[heard])]
    if isinstance(last.reply, Failed):
        garbled = _garbled(last.reply) and doubted[-2:-1] and doubted[-2] in recovered
        bearer, message = doubted[-2] if garbled else last, last.reply.message
    elif recovered:
        bearer, message = recovered[0], f"spoilt worker: it {_conduct(recovered[0].reply, ' wrongly')}"
    else:
        return {}
    return {bearer: Unrepeated(message, again[bearer], bearer.after)}


def _garbled(reply: Reply) -> bool:
    return isinstance(reply, Failed) and reply.message.startswith("garbled reply")


def _conduct(reply: Reply, how: str = "") -> str:
    if isinstance(reply, Refused):
        return f"refused this vector: {reply.message}"
    return f"answered this vector{how}"


@dataclass
class _AnsweredBefore:
    """A request that was not judged, such as a probe's. It passes if it gets the same outputs again."""

    first: Outputs
    name: str = "a model of the harness"
    reply_limit: int = 2**26
    seconds: float = 0.0

    def passes(self, reply: Reply) -> bool:
        return isinstance(reply, Outputs) and _as_sent(reply) == _as_sent(self.first)

    def shows_health(self) -> bool:
        return 0 < _as_sent(self.first).size <= _SMALL


def _as_sent(reply: Outputs) -> Message:
    from onnx_conformance.runner.wire import describe_value

    blobs: list[bytes] = []
    return Message({"sets": [describe_value(outputs, blobs) for outputs in reply.sets]}, blobs)
