"""Child processes as the operating system sees them: their memory, their end, and a guard over both."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from functools import lru_cache
from pathlib import Path

import psutil

# Remembers the last list of process groups that it was told. Its input ends when the harness does, even by
# SIGKILL, which no handler inside the harness could see.
_GUARD_SCRIPT = """
while read -r line; do groups=$line; done
family() { for child in $(cat /proc/"$1"/task/*/children); do echo "$child"; family "$child"; done; }
for group in $groups; do kill -s KILL -- "-$group" $(family "$group"); done
rm -rf -- "$1"
"""


class Guard:
    """Ends the workers' process groups and removes their scratch folder, however the harness ends."""

    def __init__(self) -> None:
        self.scratch = tempfile.mkdtemp(prefix="onnx-conformance-")
        self._groups: set[int] = set()
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD_SCRIPT, "onnx-conformance-guard", self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def watch(self, group: int) -> None:
        self._groups.add(group)
        self._tell()

    def kill(self, group: int) -> None:
        """End a worker, its process group, and those of its descendants that have left the group."""
        family = _family(group)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._groups.discard(group)
        self._tell()

    def close(self) -> None:
        assert self._shell.stdin
        self._shell.kill()
        self._shell.wait()
        self._shell.stdin.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _tell(self) -> None:
        assert self._shell.stdin
        with contextlib.suppress(BrokenPipeError):
            self._shell.stdin.write(" ".join(map(str, self._groups)).encode() + b"\n")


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


def resident_bytes(pid: int) -> int:
    """The memory that a process and its descendants occupy. A new descendant counts within a second."""
    total = 0
    for process in _family_during(int(time.monotonic()), pid):
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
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
    if status >= 0:
        return f"it exited with status {status}"
    names = {number.value: number.name for number in signal.Signals}
    return f"it was killed by {names.get(-status, f'signal {-status}')}"
