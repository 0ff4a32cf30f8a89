"""One worker as the pool sees it: the requests that it owes a reply to, and the limits that it is held to."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from onnx_conformance.runner.blame import Question
from onnx_conformance.runner.channel import Channel
from onnx_conformance.runner.framing import (
    PROTOCOL_VERSION,
    Garbled,
    Message,
    Oversized,
    encode_message,
    message_parts,
)
from onnx_conformance.runner.log import Log
from onnx_conformance.runner.processes import occupied_bytes
from onnx_conformance.runner.replies import Failed, Identity, Reply, interpret_handshake, interpret_reply

# A worker has its next request while the harness judges its last reply. A quick one gets more in advance,
# which saves switches between processes; a slow one would keep them from the other workers.
_LEAST_IN_FLIGHT, _MOST_IN_FLIGHT = 2, 16
_MOST_JOINED = 2**20  # bytes; a larger request is written blob by blob, and not copied into one piece
_QUICK = 0.02  # seconds for a reply
_LEAST_START_TIME = 20.0  # importing a framework can take far longer than any one vector
_HANDSHAKE_BYTES = 2**20


@dataclass(frozen=True)
class Limits:
    """How many workers run, and the seconds for a request and the bytes of memory that each may take.

    With `keep_after_failed`, that reply is treated as a refusal is: the worker stays while it is sound.
    """

    jobs: int
    timeout: float
    memory: int
    keep_after_failed: bool = False


@dataclass(frozen=True, eq=False)
class Job:
    """A request under the caller's key. `remark` says, for the log, why it is asked once more."""

    key: object
    request: Message
    remark: str = ""

    @property
    def heading(self) -> str:
        name = self.request.subject.name if isinstance(self.request, Question) else "(a model)"
        return f"{name} ({self.remark})" if self.remark else name


class WorkerProcess:
    """Times are on the pool's clock. Once `fault` is set, the worker is good for nothing but `end`."""

    def __init__(
        self, channel: Channel, options: Mapping[str, str], limits: Limits, log: Log | None, now: float
    ) -> None:
        self.channel, self._limits, self._log, self._since = channel, limits, log, now
        self.identity: Identity | None = None
        self.fault = ""
        self.in_flight: deque[Job] = deque()
        self.answered = 0
        self._depth = _LEAST_IN_FLIGHT
        hello = Message({"type": "hello", "protocol": PROTOCOL_VERSION, "options": dict(options)})
        channel.pipes.write(encode_message(hello))

    @property
    def has_room(self) -> bool:
        """Only with one request at a time can the log tell for which one something was printed."""
        depth = 1 if self._log else _LEAST_IN_FLIGHT if self.channel.pipes.backed_up else self._depth
        return self.identity is not None and len(self.in_flight) < depth

    def send(self, job: Job, now: float) -> None:
        if not self.in_flight:
            self._since = now
        self.in_flight.append(job)
        header = {**job.request.header, "id": self.answered + len(self.in_flight)}
        message = Message(header, job.request.blobs)
        for part in message_parts(message) if message.size > _MOST_JOINED else [encode_message(message)]:
            self.channel.pipes.write(part)

    def receive(self, now: float) -> list[tuple[Job, Reply]]:
        """Read once, and return the replies that are then complete. The reply `failed` is a fault."""
        channel, starting = self.channel, self.identity is None
        if not channel.read() and channel.process.poll() is not None:
            channel.pipes.let_end()
            channel.stdout_open = channel.read()  # A child of the worker may keep the pipe open.
        replies: list[tuple[Job, Reply]] = []
        try:
            for answer in self._replies(now):
                replies.append(answer)
        except Garbled as error:
            self.fault = f"{'oversized' if isinstance(error, Oversized) else 'garbled'} reply: {error}"
        if replies:
            self._keep_printed(replies[-1][0].heading)  # Once: what came with them may be a later request's.
        if not channel.stdout_open and not self.fault:
            inside = " in the middle of a reply" * channel.reader.inside_message
            self.fault = f"crash: {channel.exit_cause()}{inside}"
        if self.fault and starting:
            self.identity = None
        return replies

    def check_limits(self, now: float) -> None:
        if self.fault or (self.identity and not self.in_flight):
            return
        limits = self._limits
        allowed = limits.timeout if self.identity else max(limits.timeout, _LEAST_START_TIME)
        if now - self._since > allowed:
            part = "complete " if self.channel.reader.inside_message else ""
            self.fault = f"timeout: no {part}reply within {allowed:g} s"
        elif occupied_bytes(self.channel.process.pid) > limits.memory:
            self.fault = f"out of memory: it took more than {limits.memory >> 20} MiB"

    def end(self, now: float) -> Failed:
        """Kill it. Returns the fault, with its last words, as the reply to the request that was due."""
        self.channel.kill()
        words = self.channel.last_words()
        if self.in_flight:
            self._time(self.in_flight[0], now)
        heading = self.in_flight[0].heading if self.in_flight else "(end)" if self.identity else "(start)"
        self._keep_printed(heading, self.fault)
        return Failed(f"{self.fault}; its stderr ends:\n{words}" if words else self.fault)

    def _replies(self, now: float) -> Iterator[tuple[Job, Reply]]:
        while not self.fault and (message := self.channel.reader.next_message(limit := self._reply_limit())):
            if self.identity is None:
                self._greet(interpret_handshake(message))
                continue
            if not self.in_flight:
                raise Garbled("no request was due")
            header = {**self.in_flight[0].request.header, "id": self.answered + 1}
            reply = interpret_reply(header, message, limit)
            if isinstance(reply, Failed) and not self._limits.keep_after_failed:
                self.fault = reply.message
                return
            job = self.in_flight.popleft()
            self._time(job, now)
            quick = now - self._since < _QUICK
            self._depth = min(self._depth + 1, _MOST_IN_FLIGHT) if quick else _LEAST_IN_FLIGHT
            self._since, self.answered = now, self.answered + 1
            yield job, reply

    def _reply_limit(self) -> int:
        if not self.in_flight:
            return _HANDSHAKE_BYTES
        request, memory = self.in_flight[0].request, self._limits.memory
        return min(request.subject.reply_limit, memory) if isinstance(request, Question) else memory

    def _greet(self, identity: Identity | Failed) -> None:
        if isinstance(identity, Failed):
            self.fault = identity.message or "it gave no reason"
        else:
            self.identity = identity
            if self._log:
                self._keep_printed("(start)")

    def _time(self, job: Job, now: float) -> None:
        if isinstance(job.request, Question) and not job.remark:
            job.request.subject.seconds += now - self._since

    def _keep_printed(self, heading: str, fault: str = "") -> None:
        printed = self.channel.take_printed()
        if self._log:
            self._log.write(heading, printed, fault)
