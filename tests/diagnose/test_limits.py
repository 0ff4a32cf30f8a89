import sys
import time

import numpy as np
import psutil
import pytest

from onnx_conformance.diagnose.limits import OutOfTime, memory_limit, time_limit


def grow(mebibytes):
    held = []
    for _ in range(mebibytes // 40):
        held.append(np.ones(40 << 20, np.uint8))
        time.sleep(0.03)
    return len(held)


@pytest.mark.parametrize("system", sorted({sys.platform, "win32"}))
def test_memory_is_limited_with_or_without_the_kernel(monkeypatch, system):
    monkeypatch.setattr(sys, "platform", system)
    if system == "win32":
        monkeypatch.delattr(psutil.Process, "rlimit", raising=False)
    with memory_limit(400 << 20):
        assert grow(80) == 2
    with pytest.raises(MemoryError), memory_limit(100 << 20):
        grow(2000)
    assert grow(200) == 5


def test_time_is_limited():
    def spin():
        while True:
            time.sleep(0.001)

    with pytest.raises(OutOfTime), time_limit(0.01):
        spin()
