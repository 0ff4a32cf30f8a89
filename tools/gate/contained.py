"""A witness of Python and NumPy alone, run in this process within limits of time and memory.

That spares a worker. The price is that the clock strikes only once an array operation has ended, and that a
crash inside NumPy fails the build.
"""

import locale
import signal
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from onnx_conformance.adapters.base import Adapter
from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.diagnose.limits import OutOfTime, memory_limit
from onnx_conformance.runner.connection import DEFAULT_TIMEOUT
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.pool import Key
from onnx_conformance.runner.processes import machine_bytes
from onnx_conformance.runner.replies import Failed, Reply


class Contained(InProcess):
    """For the main thread: its clock is a signal, which reaches into a regular expression that backtracks."""

    seconds = DEFAULT_TIMEOUT
    memory = machine_bytes() // 4

    def __init__(self, create: Callable[[], Adapter]) -> None:
        with _kept_apart():
            super().__init__(create())
        np.eye(512) @ np.eye(512)  # OpenBLAS takes its buffer now, for it exits if a limit denies it one

    def exchange(self, requests: Iterable[tuple[Key, Message | Reply]]) -> Iterator[tuple[Key, Reply]]:
        """All the requests are answered before the first reply is given. A limit costs one request."""
        due, replies = list(requests), list[tuple[Key, Reply]]()
        while len(replies) < len(due):
            try:
                with _kept_apart(), memory_limit(self.memory):
                    self._answer_until_a_fault(due[len(replies) :], replies)
            except (OutOfTime, MemoryError) as error:
                late = f"timeout: no reply within {self.seconds:g} s"
                fault = Failed(late if isinstance(error, OutOfTime) else "out of memory")
                replies += [(key, fault) for key, _ in due[len(replies) :][:1]]
        return iter(replies)

    def _answer_until_a_fault(
        self, requests: Iterable[tuple[Key, Message | Reply]], replies: list[tuple[Key, Reply]]
    ) -> None:
        """Outside Linux, a limit on memory is spent once it has struck."""
        signal.setitimer(signal.ITIMER_REAL, self.seconds)
        for key, reply in super().exchange(requests):
            signal.setitimer(signal.ITIMER_REAL, self.seconds)
            replies.append((key, reply))
            if isinstance(reply, Failed):
                return


@contextmanager
def _kept_apart() -> Iterator[None]:
    """The witness's warnings, its clock and what it sets for the whole process end with this."""
    with ExitStack() as stack, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        stack.callback(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, _time_is_up))
        stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        yield


def _time_is_up(*_: object) -> None:
    raise OutOfTime
