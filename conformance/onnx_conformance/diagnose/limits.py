"""Limits on the time and memory of the reference evaluator, which runs in the harness's own process."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import psutil

from onnx_conformance.runner.processes import own_bytes

_TICK = 0.02  # seconds between looks at the memory


class OutOfTime(BaseException):
    """Like an interrupt, it passes every handler inside the evaluator."""


@contextmanager
def _interrupting(error: type[BaseException], due: Callable[[threading.Event], bool]) -> Iterator[None]:
    """Raises the error in this thread, as soon as the array operation that is under way has ended.

    `due` runs in another thread, and returns whether a limit was passed before the event was set.
    """
    thread, settled, ended = ctypes.c_ulong(threading.get_ident()), threading.Lock(), threading.Event()

    def watch() -> None:
        if due(ended) and settled.acquire(blocking=False):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(error))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        if settled.acquire(blocking=False):
            ended.set()
        watcher.join()  # An interrupt that is on its way arrives here, and not in the caller.


def time_limit(seconds: float | None) -> AbstractContextManager[None]:
    """Raises OutOfTime."""
    if seconds is None:
        return nullcontext()
    return _interrupting(OutOfTime, lambda ended: not ended.wait(min(seconds, threading.TIMEOUT_MAX)))


def memory_limit(further_bytes: int | None) -> AbstractContextManager[None]:
    """Raises MemoryError if the process grows by more. Linux refuses the allocation itself."""
    if further_bytes is None:
        return nullcontext()
    return _address_space(further_bytes) if sys.platform == "linux" else _watched(further_bytes)


def _watched(further_bytes: int) -> AbstractContextManager[None]:
    """macOS does not enforce a limit on the address space, and Windows has none."""
    process = psutil.Process()
    most = own_bytes(process) + further_bytes

    def outgrown(ended: threading.Event) -> bool:
        while not ended.wait(_TICK):
            if own_bytes(process) > most:
                return True
        return False

    return _interrupting(MemoryError, outgrown)


@contextmanager
def _address_space(further_bytes: int) -> Iterator[None]:
    assert sys.platform == "linux"
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    wanted = min(process.memory_info().vms + further_bytes, sys.maxsize)
    process.rlimit(psutil.RLIMIT_AS, (wanted if before[0] < 0 else min(wanted, before[0]), before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
