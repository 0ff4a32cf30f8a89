"""Limits on the time and memory of the reference evaluator, which runs in the harness's own process."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil


class OutOfTime(BaseException):
    """Like an interrupt, it passes every handler inside the evaluator."""


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Raises OutOfTime in this thread, as soon as the array operation that is under way has ended."""
    if seconds is None:
        yield
        return
    thread, settled = ctypes.c_ulong(threading.get_ident()), threading.Lock()

    def interrupt() -> None:
        if settled.acquire(blocking=False):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OutOfTime))

    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), interrupt)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        if settled.acquire(blocking=False):
            timer.cancel()
        timer.join()  # An interrupt that is on its way arrives here, and not in the caller.


@contextmanager
def memory_limit(further_bytes: int | None) -> Iterator[None]:
    """On Linux, an allocation that takes the process further than this raises MemoryError."""
    if further_bytes is None or sys.platform != "linux":
        yield
        return
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    wanted = min(process.memory_info().vms + further_bytes, sys.maxsize)
    process.rlimit(psutil.RLIMIT_AS, (wanted if before[0] < 0 else min(wanted, before[0]), before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
