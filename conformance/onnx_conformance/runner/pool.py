"""Persistent workers, each with a few requests in flight. A worker that breaks costs one request."""

import contextlib
import itertools
import os
import select
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, cast

from onnx_conformance.errors import InputError
from onnx_conformance.runner.channel import Channel
from onnx_conformance.runner.framing import PROTOCOL_VERSION, Garbled, Message
from onnx_conformance.runner.processes import Guard, resident_bytes
from onnx_conformance.runner.replies import Failed, Identity, Reply, interpret_handshake, interpret_reply

Key = TypeVar("Key")

# A worker has its next request while the harness judges its last reply. A quick one gets more in advance,
# which saves switches between processes; a slow one would keep them from the other workers.
_LEAST_IN_FLIGHT, _MOST_IN_FLIGHT = 2, 16
_QUICK = 0.02  # seconds for a reply
_TICK = 0.05  # seconds between looks at the clock and the memory of a silent worker
_GROW_AFTER = 0.1  # a run shorter than this would end before a second worker had started
_LEAST_START_TIME = 20.0  # importing a framework can take far longer than any one vector
_TIME_TO_EXIT = 1.0


class CannotStart(InputError):
    """The implementation does not complete the handshake."""


@dataclass(frozen=True)
class Limits:
    """How many workers run, and the seconds for a request and the bytes of memory that each may take."""

    jobs: int
    timeout: float
    memory: int


@dataclass(eq=False)
class _Worker:
    channel: Channel
    since: float
    ready: bool = False
    in_flight: deque[tuple[object, Message]] = field(default_factory=deque)
    depth: int = _LEAST_IN_FLIGHT

    @property
    def has_room(self) -> bool:
        return self.ready and len(self.in_flight) < (_LEAST_IN_FLIGHT if self.channel.unsent else self.depth)


class Pool:
    """Starts one worker at once, and more when a run turns out to be long enough to use them."""

    def __init__(
        self, label: str, command: Sequence[str], options: Mapping[str, str], limits: Limits
    ) -> None:
        if os.name != "posix":
            raise InputError("running an implementation needs Linux or macOS; on Windows, use WSL")
        self._label, self._command, self._limits, self._jobs = label, command, limits, limits.jobs
        self._hello = Message({"type": "hello", "protocol": PROTOCOL_VERSION, "options": dict(options)})
        self._identity: Identity | None = None
        self._workers: list[_Worker] = []
        self._waiting: deque[tuple[object, Message]] = deque()
        self._finished: deque[tuple[object, Reply]] = deque()
        self._ids = itertools.count(1)
        self._exchanging = False
        # Only the time spent waiting for workers counts against them, not the caller's time between replies.
        self._clock = self._last_look = 0.0
        self._guard = Guard()
        try:
            self._start_worker()
        except BaseException:
            self._guard.close()
            raise

    @property
    def identity(self) -> Identity:
        """Waits for the first handshake. Raises CannotStart."""
        while self._identity is None:
            if not self._workers:
                self._start_worker()
            self._wait()
        return self._identity

    def exchange(self, requests: Iterable[tuple[Key, Message | Reply]]) -> Iterator[tuple[Key, Reply]]:
        """Send each request and yield its key with the reply, in the order of arrival.

        A reply in place of a request is passed through, for what is settled without asking.
        """
        if self._exchanging:
            raise RuntimeError("finish or close one exchange with an implementation before starting the next")
        self._exchanging = True
        try:
            yield from self._exchange(iter(requests))
        finally:
            self._exchanging = False
            self._waiting.clear()
            self._finished.clear()
            for worker in [worker for worker in self._workers if worker.in_flight]:
                self._remove(worker)

    def close(self) -> None:
        """Let idle workers end by themselves, briefly; then end whatever is left."""
        try:
            idle = [worker.channel for worker in self._workers if worker.ready and not worker.in_flight]
            for channel in idle:
                channel.close_stdin()
            deadline = time.monotonic() + _TIME_TO_EXIT
            for channel in idle:
                hang_up = select.poll()
                hang_up.register(channel.stdout, select.POLLIN)
                hang_up.poll(max(0.0, deadline - time.monotonic()) * 1000)
        finally:
            for worker in list(self._workers):
                self._remove(worker)
            self._guard.close()

    def _exchange(self, requests: Iterator[tuple[Key, Message | Reply]]) -> Iterator[tuple[Key, Reply]]:
        self.identity  # noqa: B018 (an implementation that cannot start is reported before anything is sent)
        started, more = time.monotonic(), True
        while True:
            self._dispatch()
            if self._finished:
                yield cast(tuple[Key, Reply], self._finished.popleft())
            elif more and not self._waiting:
                more = self._draw(requests)
            elif self._waiting or any(worker.in_flight for worker in self._workers):
                long_run = self._waiting and time.monotonic() - started > _GROW_AFTER
                while len(self._workers) < (self._jobs if long_run else 1):
                    self._start_worker()
                self._wait()
            else:
                return

    def _draw(self, requests: Iterator[tuple[Key, Message | Reply]]) -> bool:
        for key, request in requests:
            if isinstance(request, Message):
                self._waiting.append((key, request))
            else:
                self._finished.append((key, request))
            return True
        return False

    def _dispatch(self) -> None:
        while self._waiting:
            free = [worker for worker in self._workers if worker.has_room]
            if not free:
                return
            worker = min(free, key=lambda worker: len(worker.in_flight))
            key, request = self._waiting.popleft()
            request = Message({**request.header, "id": next(self._ids)}, request.blobs)
            if not worker.in_flight:
                worker.since = self._clock
            worker.in_flight.append((key, request))
            worker.channel.send(request)

    def _start_worker(self) -> None:
        environment = {**os.environ, "TMPDIR": self._guard.scratch, "ORT_DISABLE_TELEMETRY": "1"}
        try:
            channel = Channel(self._command, environment, self._guard)
        except OSError as error:
            raise CannotStart(f"{self._label} cannot start: {self._command[0]}: {error.strerror}") from None
        self._workers.append(_Worker(channel, self._clock))
        channel.send(self._hello)

    def _wait(self) -> None:
        """Wait for a pipe or for one tick, and deal with what has happened."""
        pipes = select.poll()
        for worker in self._workers:
            channel = worker.channel
            pipes.register(channel.stdout, select.POLLIN)
            if channel.stderr_open:
                pipes.register(channel.stderr, select.POLLIN)
            if channel.unsent:
                pipes.register(channel.stdin, select.POLLOUT)
        before = time.monotonic()
        events = dict(pipes.poll(_TICK * 1000))
        # A long gap means that the harness was suspended, or starved of the processor like its workers.
        self._clock += min(time.monotonic() - before, 10 * _TICK)
        for worker in list(self._workers):
            channel = worker.channel
            if channel.stderr in events:
                channel.read_stderr()
            if channel.stdin in events:
                channel.write()
            if channel.stdout in events:
                channel.read_stdout()
                self._receive(worker)
        if self._clock - self._last_look >= _TICK:
            self._last_look = self._clock
            for worker in list(self._workers):
                self._look_at(worker)

    def _receive(self, worker: _Worker) -> None:
        channel, answered = worker.channel, False
        try:
            while message := channel.reader.next_message():
                if not worker.ready:
                    if problem := self._greet(worker, message):
                        return self._lose(worker, problem)
                elif worker.in_flight:
                    key, request = worker.in_flight[0]
                    self._finished.append((key, interpret_reply(request.header, message)))
                    worker.in_flight.popleft()
                    quick = self._clock - worker.since < _QUICK
                    worker.depth = min(worker.depth + 1, _MOST_IN_FLIGHT) if quick else _LEAST_IN_FLIGHT
                else:
                    raise Garbled("no request was due")
                worker.since, answered = self._clock, True
        except Garbled as error:
            return self._lose(worker, f"garbled reply: {error}")
        if answered:  # Once for all of them: the stderr that came with them may be a later request's.
            channel.age_stderr()
        if not channel.stdout_open:
            self._lose(worker, _ended(channel))

    def _greet(self, worker: _Worker, message: Message) -> str | None:
        identity = interpret_handshake(message)
        if isinstance(identity, Failed):
            return identity.message or "it gave no reason"
        if self._identity not in (None, identity):
            return "its handshake differs from that of its first process"
        self._identity, worker.ready = identity, True
        return None

    def _look_at(self, worker: _Worker) -> None:
        waited = self._clock - worker.since
        if (worker.ready and not worker.in_flight) or waited < _TICK:
            return
        channel, limits = worker.channel, self._limits
        allowed = limits.timeout if worker.ready else max(limits.timeout, _LEAST_START_TIME)
        if channel.process.poll() is not None:  # A child of the worker keeps the pipe open.
            if not channel.read_stdout():
                channel.stdout_open = False
            self._receive(worker)
        elif waited > allowed:
            part = "complete " if channel.reader.inside_message else ""
            self._lose(worker, f"timeout: no {part}reply within {allowed:g} s")
        elif resident_bytes(channel.process.pid) > limits.memory:
            self._lose(worker, f"out of memory: it took more than {limits.memory >> 20} MiB")

    def _lose(self, worker: _Worker, cause: str) -> None:
        """Charge the request that was due. Those behind it were never begun, and go to another worker."""
        tail = self._remove(worker)
        message = f"{cause}; its stderr ends:\n{tail}" if tail else cause
        if worker.in_flight:
            self._finished.append((worker.in_flight.popleft()[0], Failed(message)))
            self._waiting.extendleft(reversed(worker.in_flight))
        elif not worker.ready:
            if not self._workers:
                raise CannotStart(
                    f"{self._label} cannot start{' again' if self._identity else ''}: {message}"
                )
            self._jobs = len(self._workers)  # A device or a licence may admit only so many processes.

    def _remove(self, worker: _Worker) -> str:
        with contextlib.suppress(ValueError):
            self._workers.remove(worker)
        return worker.channel.kill()


def _ended(channel: Channel) -> str:
    return f"crash: {channel.exit_cause()}" + (" in the middle of a reply" * channel.reader.inside_message)
