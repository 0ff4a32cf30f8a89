"""Child processes as the operating system sees them: their memory and their end."""

import contextlib
import os
import signal
import sys
import time
from functools import lru_cache
from pathlib import Path

import psutil


def _family(pid: int) -> list[psutil.Process]:
    """A process and its living descendants. Finding them reads the whole table of processes."""
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


@lru_cache(maxsize=64)
def _family_during(second: int, pid: int) -> list[psutil.Process]:
    return _family(pid)


def own_bytes(process: psutil.Process) -> int:
    """The memory that one process occupies. Raises psutil.Error."""
    if sys.platform == "darwin":
        from onnx_conformance.runner.macos import footprint

        if (charged := footprint(process.pid)) is not None:
            return charged
    return process.memory_info().rss


def occupied_bytes(pid: int) -> int:
    """The memory that a process and its descendants occupy. A new descendant counts within a second."""
    total = 0
    for process in _family_during(int(time.monotonic()), pid):
        with contextlib.suppress(psutil.Error):
            total += own_bytes(process)
    return total


def machine_bytes() -> int:
    """The memory of this machine, or of the container if that is less."""
    physical = psutil.virtual_memory().total
    with contextlib.suppress(OSError, ValueError):  # there is no such limit, or it reads `max`
        return min(physical, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return physical


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def describe_exit(status: int) -> str:
    if status >= 0xC0000000:  # Windows reports an exception, such as an access violation, in the status.
        return f"it exited with status 0x{status:X}"
    if status >= 0:
        return f"it exited with status {status}"
    names = {number.value: number.name for number in signal.Signals}
    return f"it was killed by {names.get(-status, f'signal {-status}')}"
