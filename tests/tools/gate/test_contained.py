import importlib
import locale
import re
import signal
import sys
import time
import warnings

import numpy as np
import pytest

from onnx_conformance.adapters.reference import Reference
from onnx_conformance.adapters.upstream import UpstreamReference
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.runner.run import run_vectors
from tests.runner.toy_vectors import neg_vector
from tools.gate.contained import Contained


def hang():
    while True:
        time.sleep(0.001)


def backtrack():
    re.fullmatch("(a+)+b", "a" * 60)


def swell():
    held = np.ones(400 << 20, np.uint8)
    for _ in range(2000):
        time.sleep(0.01)
    return held


@pytest.mark.parametrize(
    ("trouble", "system", "seconds", "message"),
    [
        (hang, sys.platform, 1, "timeout"),
        (backtrack, sys.platform, 1, "timeout"),
        (swell, sys.platform, 60, "MemoryError"),
        (swell, "a system that limits no address space", 60, "MemoryError"),
    ],
)
def test_a_limit_costs_only_the_vectors_that_pass_it(monkeypatch, trouble, system, seconds, message):
    vectors = [v for v in iter_vectors(operators={"Not"}) if "large" not in v.tags][:4]

    class Troubled(Reference):
        def load(self, model):
            if model.proto().graph in (vectors[1].model.graph, vectors[2].model.graph):
                trouble()
            return super().load(model)

    connection = Contained(lambda: Troubled({}))
    assert next(run_vectors(connection, vectors[:1])).outcome == "pass"  # which imports all that it needs
    connection.seconds, connection.memory = seconds, 200 << 20
    monkeypatch.setattr(sys, "platform", system)
    results = list(run_vectors(connection, vectors))
    assert [result.id for result in results] == [vector.id for vector in vectors]
    assert [result.outcome for result in results] == ["pass", "error", "error", "pass"]
    assert all(message in result.message and not result.refused for result in results[1:3])


def test_the_witness_leaves_the_process_as_it_was():
    def state():
        clock = signal.getitimer(signal.ITIMER_REAL), signal.getsignal(signal.SIGALRM)
        return np.geterr(), list(warnings.filters), locale.setlocale(locale.LC_ALL), clock

    class Meddling(UpstreamReference):
        def load(self, model):
            locale.setlocale(locale.LC_ALL, "C.UTF-8" if before[2] == "C" else "C")
            return super().load(model)

    importlib.import_module("onnx.reference")  # which may add filters of its own
    before = state()
    (result,) = run_vectors(Contained(lambda: Meddling({})), [neg_vector("plain")])
    assert result.outcome == "pass"
    assert state() == before
