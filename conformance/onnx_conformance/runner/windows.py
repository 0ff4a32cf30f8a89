"""The guard on Windows. Each worker is in a job object, which ends its processes when its handle closes."""

import ctypes
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from ctypes import wintypes

import psutil

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMITS = 9  # JobObjectExtendedLimitInformation
_DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_JOB_CLOSE = 0x400, 0x2000  # the first spares the dialog after a crash
_SET_QUOTA_AND_TERMINATE = 0x101

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION as 64-bit Windows lays it out. Only its flags are set."""

    _fields_ = (("times", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("rest", ctypes.c_int64 * 15))


class WindowsGuard:
    """The system closes the handles however the harness ends."""

    def __init__(self) -> None:
        self.scratch = tempfile.mkdtemp(prefix="onnx-conformance-")
        self._jobs: dict[int, wintypes.HANDLE] = {}

    def start(self, command: Sequence[str], environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
        """The worker is suspended until it is in its job, so that no child of its can start outside."""
        pipe, flags = subprocess.PIPE, _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        environment = {**environment, **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self.scratch)}
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, env=environment, creationflags=flags
        )
        try:
            self._jobs[process.pid] = _job_of(process.pid)
            psutil.Process(process.pid).resume()
        except BaseException:
            process.kill()
            raise
        return process

    def kill(self, pid: int) -> None:
        job = self._jobs.pop(pid)
        _kernel.TerminateJobObject(job, 1)
        _kernel.CloseHandle(job)

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)


def _job_of(pid: int) -> wintypes.HANDLE:
    job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
    process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
    limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
    try:
        limited = _kernel.SetInformationJobObject(
            job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        )
        if not limited or not _kernel.AssignProcessToJobObject(job, process):
            raise ctypes.WinError(ctypes.get_last_error())
    finally:
        _kernel.CloseHandle(process)
    return job
