"""Memory limits in an imitation of macOS under pressure, where the resident size has stopped growing."""

import ctypes
import struct
import sys
from types import SimpleNamespace

import psutil
import pytest

from onnx_conformance.diagnose.limits import memory_limit
from onnx_conformance.runner import macos
from onnx_conformance.runner.processes import own_bytes
from tests.diagnose.test_limits import grow
from tests.runner.test_isolation import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it is imitated with Linux's own figures")
RESIDENT = 20 << 20


@pytest.fixture(autouse=True)
def imitation(monkeypatch):
    truth = psutil.Process.memory_info

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_void_p)
    def proc_pid_rusage(pid, flavour, buffer):
        """Apple's header has 96 bytes for flavour 0, with the resident size at 64 and the footprint at 72."""
        try:
            charged = truth(psutil.Process(pid)).rss
        except psutil.Error:
            return -1
        if flavour != 0 or pid == 1:
            return -1
        ctypes.memmove(buffer, struct.pack("=64xQQ16x", RESIDENT, charged), 96)
        return 0

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(macos, "_system", lambda: SimpleNamespace(proc_pid_rusage=proc_pid_rusage))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda own: truth(own)._replace(rss=RESIDENT))
    monkeypatch.delattr(psutil.Process, "rlimit")


def test_a_memory_blow_up_costs_one_vector():
    results = run(["before", "do_bloat", "next"], memory=100 << 20)
    assert results["do_bloat"].message == "out of memory: it took more than 100 MiB"
    assert results["before"].outcome == results["next"].outcome == "pass"


def test_the_reference_is_limited():
    with memory_limit(400 << 20):
        assert grow(80) == 2
    with pytest.raises(MemoryError), memory_limit(100 << 20):
        grow(2000)


def test_a_process_of_another_user_counts_with_its_resident_size():
    assert own_bytes(psutil.Process(1)) == RESIDENT


def test_the_system_has_room_for_all_that_it_writes():
    assert ctypes.sizeof(macos._ResourceUsage) == 96
