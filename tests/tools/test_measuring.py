import pytest

from onnx_conformance.errors import InputError
from tools.benchmarks.measuring import cost

WORKER = "import time; held = b'x' * 200_000_000; time.sleep(1); print('done')"


def test_memory_includes_that_of_a_worker():
    parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"
    measured = cost(["-c", parent, WORKER], watch_memory=True)
    assert measured.memory > 200e6 and measured.output == "done\n"


def test_a_crash_is_no_measurement():
    with pytest.raises(InputError, match="ZeroDivisionError"):
        cost(["-c", "1 / 0"])
