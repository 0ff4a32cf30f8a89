"""Persistent workers, each with a few requests in flight. A worker that breaks costs one request."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, cast

from onnx_conformance.errors import InputError
from onnx_conformance.runner.blame import Ask, Control, Heard, Inquiry, Question, inquire
from onnx_conformance.runner.channel import Channel
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.guard import Guard
from onnx_conformance.runner.log import Log
from onnx_conformance.runner.pipes import Pipes
from onnx_conformance.runner.replies import Failed, Identity, Reply
from onnx_conformance.runner.worker_process import Job, Limits, WorkerProcess

Key = TypeVar("Key")

_TICK = 0.05  # seconds between looks at the clock and the memory of the workers
_GROW_AFTER = 0.1  # a run shorter than this would end before a second worker had started
_TIME_TO_EXIT = 1.0
_MOST_NAMED = 50  # of the vectors that came before a fault
# A refusal or a wrong answer, and what follows it, waits for the control until one of these is reached.
_MOST_HELD, _MOST_HELD_BYTES, _MOST_HELD_SECONDS = 64, 2**22, 5.0
_CONTROL, _AGAIN = "control", "again"


class CannotStart(InputError):
    """The implementation does not complete the handshake."""


@dataclass(eq=False)
class _Seat:
    """One of the `jobs` places, which passes from a lost worker to the next with its inquiry.

    `held` are the replies, from a refusal or a wrong answer on, that wait to see whether the worker is sound.
    """

    worker: WorkerProcess | None = None
    history: deque[str] = field(default_factory=lambda: deque(maxlen=_MOST_NAMED))
    held: list[Heard] = field(default_factory=list)
    held_bytes: int = 0
    held_since: float = 0.0
    checking: bool = False
    inquiry: Inquiry | None = None
    ask: Ask | None = None


class Pool:
    """Starts one worker at once, and more when a run turns out to be long enough to use them."""

    def __init__(
        self,
        label: str,
        command: Sequence[str],
        options: Mapping[str, str],
        limits: Limits,
        log: Log | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._label, self._command, self._options = label, command, options
        self._limits, self._jobs, self._log = limits, limits.jobs, log
        self._environment = environment or {}
        self._control = Control()
        self._identity: Identity | None = None
        self._seats = [_Seat()]
        self._waiting: deque[Job] = deque()
        self._finished: deque[tuple[object, Reply]] = deque()
        self._exchanging = False
        # Only the time spent on the workers' pipes counts against them, not the caller's time or judging.
        self._clock = self._last_look = 0.0
        self._guard = Guard()
        try:
            self._start(self._seats[0])
        except BaseException:
            self._guard.close()
            raise

    @property
    def identity(self) -> Identity:
        """Waits for the first handshake. Raises CannotStart."""
        while self._identity is None:
            if not self._seats[0].worker:
                self._start(self._seats[0])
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
        except (CannotStart, KeyboardInterrupt):
            for seat in self._seats:  # What was answered is kept, unless its worker is known to have broken.
                if not seat.inquiry:
                    self._release(seat, seat.held)
            yield from cast(Iterable[tuple[Key, Reply]], self._finished)
            raise
        finally:
            self._exchanging = False
            self._waiting.clear()
            self._finished.clear()
            for seat in self._seats:
                if seat.held or (seat.worker and seat.worker.in_flight):
                    self._vacate(seat)
                    seat.held, seat.inquiry, seat.ask = [], None, None

    def close(self) -> None:
        """Let idle workers end by themselves, briefly; then end whatever is left."""
        try:
            idle = [w.channel for w in self._workers if w.identity and not w.in_flight]
            for channel in idle:
                channel.pipes.close_input()
            deadline = time.monotonic() + _TIME_TO_EXIT
            while (idle := [c for c in idle if c.stdout_open]) and (left := deadline - time.monotonic()) > 0:
                Pipes.wait([channel.pipes for channel in idle], left)
                for channel in idle:
                    if channel.read():  # Nothing more is due, and an endless stream must not be kept.
                        channel.stdout_open = False
        finally:
            for seat in self._seats:
                self._vacate(seat)
            self._guard.close()

    @property
    def _workers(self) -> list[WorkerProcess]:
        return [seat.worker for seat in self._seats if seat.worker]

    def _exchange(self, requests: Iterator[tuple[Key, Message | Reply]]) -> Iterator[tuple[Key, Reply]]:
        self.identity  # noqa: B018 (an implementation that cannot start is reported before anything is sent)
        started, more = time.monotonic(), True
        while True:
            self._dispatch(draining=not more and not self._waiting)
            if self._finished:
                yield cast(tuple[Key, Reply], self._finished.popleft())
            elif more and not self._waiting:
                more = self._draw(requests)
            elif self._waiting or any(s.held or (s.worker and s.worker.in_flight) for s in self._seats):
                self._fill_seats(long_run=time.monotonic() - started > _GROW_AFTER)
                self._wait()
            else:
                return

    def _draw(self, requests: Iterator[tuple[Key, Message | Reply]]) -> bool:
        for key, request in requests:
            if isinstance(request, Message):
                self._waiting.append(Job(key, request))
            else:
                self._finished.append((key, request))
            return True
        return False

    def _dispatch(self, *, draining: bool) -> None:
        for seat in self._seats:
            if seat.held and (worker := seat.worker) and worker.has_room:
                if not seat.inquiry:
                    self._check_if_due(seat, worker, draining=draining)
                elif seat.ask:
                    remark = _CONTROL if seat.ask.control else _AGAIN
                    worker.send(Job(None, seat.ask.question, remark), self._clock)
                    seat.ask = None
        while self._waiting:
            free = [s.worker for s in self._seats if s.worker and s.worker.has_room and not s.inquiry]
            if not free:
                return
            min(free, key=lambda worker: len(worker.in_flight)).send(self._waiting.popleft(), self._clock)

    def _check_if_due(self, seat: _Seat, worker: WorkerProcess, *, draining: bool) -> None:
        full = len(seat.held) >= _MOST_HELD or seat.held_bytes > _MOST_HELD_BYTES
        if seat.checking or not (draining or full or self._clock - seat.held_since > _MOST_HELD_SECONDS):
            return
        if self._control.question:
            worker.send(Job(None, self._control.question, _CONTROL), self._clock)
            seat.checking = True
        elif draining and worker.in_flight:
            return  # One of those may yet pass.
        elif worker.answered > 1 and self._control.worth_a_new_worker(len(seat.held)):
            self._vacate(seat)
            self._open_inquiry(seat)
        else:
            self._release(seat, seat.held)

    def _fill_seats(self, *, long_run: bool) -> None:
        if self._waiting and long_run:
            self._seats += [_Seat() for _ in range(self._jobs - len(self._seats))]
        for seat in list(self._seats):
            if not seat.worker and (seat.inquiry or (self._waiting and (long_run or not self._workers))):
                self._start(seat)

    def _start(self, seat: _Seat) -> None:
        environment = {**self._environment, **os.environ, "ORT_DISABLE_TELEMETRY": "1"}
        if self._log:
            environment["ONNX_CONFORMANCE_LOG"] = "1"
        try:
            channel = Channel(self._command, environment, self._guard)
        except OSError as error:
            return self._cannot_start(seat, f"{self._command[0]}: {error.strerror}")
        seat.worker = WorkerProcess(channel, self._options, self._limits, self._log, self._clock)

    def _cannot_start(self, seat: _Seat, cause: str) -> None:
        self._release(seat, seat.held)
        if not self._workers:
            raise CannotStart(f"{self._label} cannot start{' again' if self._identity else ''}: {cause}")
        self._seats.remove(seat)
        self._jobs = len(self._seats)  # A device or a licence may admit only so many processes.

    def _wait(self) -> None:
        """Wait for a pipe or for one tick, and deal with what has happened."""
        seated = [(seat, seat.worker) for seat in self._seats if seat.worker]
        before = time.monotonic()
        stirring = Pipes.wait([worker.channel.pipes for _, worker in seated], _TICK)
        before = self._advance(before)
        look = self._clock - self._last_look >= _TICK
        news = [
            (seat, worker, worker.receive(self._clock))
            for seat, worker in seated
            if look or worker.channel.pipes in stirring
        ]
        if look:
            self._last_look = self._clock
            for _, worker in seated:
                worker.check_limits(self._clock)
        self._advance(before)
        for seat, worker, replies in news:
            if worker.identity and worker.identity is not self._identity:
                self._identify(worker)
            for position, (job, reply) in enumerate(replies):
                if seat.worker is not worker:  # It was found spoilt, so these replies count for nothing.
                    self._waiting.extendleft(j for j, _ in reversed(replies[position:]) if not j.remark)
                    break
                self._hear(seat, job, reply)
            if worker.fault and seat.worker is worker:
                self._lose(seat, worker)

    def _advance(self, before: float) -> float:
        """A long gap means that the harness was suspended, or starved of the processor like its workers."""
        now = time.monotonic()
        self._clock += min(now - before, 10 * _TICK)
        return now

    def _identify(self, worker: WorkerProcess) -> None:
        if self._identity in (None, worker.identity):
            self._identity = worker.identity = self._identity or worker.identity
        else:
            worker.identity, worker.fault = None, "its handshake differs from that of its first process"

    def _hear(self, seat: _Seat, job: Job, reply: Reply) -> None:
        question = job.request
        if not isinstance(question, Question):
            self._control.offer_unjudged(question, reply)
            return self._finished.append((job.key, reply))
        if seat.inquiry:
            if job.remark == _AGAIN:
                seat.history.append(question.subject.name)
            elif not question.subject.passes(reply):
                self._vacate(seat)
            return self._pursue(seat, reply)
        passed = not isinstance(reply, Failed) and question.subject.passes(reply)
        if job.remark:
            seat.checking = False
            if passed:
                return self._release(seat, seat.held)
            self._vacate(seat)
            return self._open_inquiry(seat, spoilt=True)
        if passed:
            self._control.offer(question)
        if passed and not seat.held:
            self._finished.append((job.key, reply))
        else:
            if not seat.held:
                seat.held_since, seat.held_bytes = self._clock, 0
            seat.held.append(Heard(job.key, question, reply, passed, () if passed else tuple(seat.history)))
            seat.held_bytes += question.size
        seat.history.append(question.subject.name)

    def _lose(self, seat: _Seat, worker: WorkerProcess) -> None:
        """Charge the request that was due. Those behind it were never begun, and go to another worker."""
        fault, seat.worker = worker.end(self._clock), None
        if not worker.identity:
            return self._cannot_start(seat, fault.message)
        due = worker.in_flight.popleft() if worker.in_flight else None
        self._requeue(worker)
        if due:
            self._hear(seat, due, fault)
        seat.history.clear()
        seat.checking = False
        if not seat.inquiry:
            self._open_inquiry(seat, spoilt=True)

    def _vacate(self, seat: _Seat) -> None:
        worker, seat.worker, seat.checking = seat.worker, None, False
        seat.history.clear()
        if worker:
            worker.end(self._clock)
            self._requeue(worker)

    def _requeue(self, worker: WorkerProcess) -> None:
        if self._exchanging:
            self._waiting.extendleft(job for job in reversed(worker.in_flight) if not job.remark)

    def _open_inquiry(self, seat: _Seat, *, spoilt: bool = False) -> None:
        if seat.held:
            seat.inquiry = inquire(seat.held, self._control, spoilt=spoilt)
            seat.ask = next(seat.inquiry)

    def _pursue(self, seat: _Seat, reply: Reply) -> None:
        assert seat.inquiry
        try:
            seat.ask = seat.inquiry.send(reply)
        except StopIteration as end:
            return self._release(seat, end.value)
        if seat.ask.fresh:
            self._vacate(seat)

    def _release(self, seat: _Seat, settled: Sequence[Heard]) -> None:
        self._finished.extend((heard.key, heard.reply) for heard in settled)
        seat.held, seat.inquiry, seat.ask = [], None, None
