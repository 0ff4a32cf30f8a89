"""Starts workers so that neither they nor anything that they start outlives the harness."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence

import psutil

# Remembers the last list of process groups that it was told. Its input ends when the harness does, even by
# SIGKILL, which no handler inside the harness could see. Only then does it start Python, on this file.
_WATCHER = 'while read -r line; do groups=$line; done; exec "$@" $groups'


class PosixGuard:
    """A worker has a process group of its own, and a mark in its environment, which a daemon inherits too."""

    def __init__(self) -> None:
        self.scratch = tempfile.mkdtemp(prefix="onnx-conformance-")
        self._variable = f"ONNX_CONFORMANCE_WORKER_{os.urandom(6).hex()}"
        self._numbers = itertools.count(1)
        self._marks: dict[int, str] = {}
        cleaner = [sys.executable, "-P", __file__, self.scratch, self._variable]
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "onnx-conformance-guard", *cleaner],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def start(self, command: Sequence[str], environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
        pipe, mark = subprocess.PIPE, str(next(self._numbers))
        environment = {**environment, "TMPDIR": self.scratch, self._variable: mark}
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, env=environment, start_new_session=True
        )
        self._marks[process.pid] = mark
        self._tell()
        return process

    def kill(self, pid: int) -> None:
        _kill([pid], self._variable, self._marks.pop(pid))
        self._tell()

    def close(self) -> None:
        assert self._watcher.stdin
        self._watcher.kill()
        self._watcher.wait()
        self._watcher.stdin.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _tell(self) -> None:
        assert self._watcher.stdin
        with contextlib.suppress(BrokenPipeError):
            self._watcher.stdin.write(" ".join(map(str, self._marks)).encode() + b"\n")


def _kill(groups: Iterable[int], variable: str, mark: str | None) -> None:
    """End these groups, their leaders' descendants, and whoever bears the mark (with None, any mark)."""
    doomed = []
    for group in groups:
        with contextlib.suppress(psutil.Error):
            doomed += psutil.Process(group).children(recursive=True)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (found := process.environ().get(variable)) and mark in (None, found):
                doomed.append(process)
    for process in doomed:
        with contextlib.suppress(psutil.Error):
            process.kill()


if sys.platform == "win32":
    from onnx_conformance.runner.windows import WindowsGuard as Guard
else:
    Guard = PosixGuard

if __name__ == "__main__":
    _kill(map(int, sys.argv[3:]), sys.argv[2], None)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
