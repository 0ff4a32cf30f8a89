"""How much memory macOS charges to a process.

Its resident size will not do. That leaves out compressed pages, so it stops growing when memory runs short.
"""

import ctypes
from functools import cache

_RUSAGE_INFO_V0 = 0


class _ResourceUsage(ctypes.Structure):
    """`struct rusage_info_v0` of <sys/resource.h>."""

    _fields_ = (
        ("uuid", ctypes.c_uint8 * 16),
        ("times_counts_and_other_sizes", ctypes.c_uint64 * 7),
        ("phys_footprint", ctypes.c_uint64),
        ("start_and_exit", ctypes.c_uint64 * 2),
    )


@cache
def _system() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libSystem.B.dylib")


def footprint(pid: int) -> int | None:
    """In bytes, as Activity Monitor shows it. None for a process that has gone, or is another user's."""
    usage = _ResourceUsage()
    failed = _system().proc_pid_rusage(pid, _RUSAGE_INFO_V0, ctypes.byref(usage))
    return None if failed else int(usage.phys_footprint)
