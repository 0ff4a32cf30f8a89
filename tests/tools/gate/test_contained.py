import time

import numpy as np
import pytest

from onnx_conformance.adapters.reference import Reference
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.runner.run import run_vectors
from tools.gate.contained import Contained


def hang():
    while True:
        time.sleep(0.001)


def swell():
    return np.ones(2**31, np.uint8)


@pytest.mark.parametrize(("trouble", "message"), [(hang, "timeout"), (swell, "MemoryError")])
def test_a_limit_costs_only_the_vector_that_passes_it(trouble, message):
    vectors = [v for v in iter_vectors(operators={"Not"}) if "large" not in v.tags][:4]

    class Troubled(Reference):
        def load(self, model):
            if model.proto().graph == vectors[2].model.graph:
                trouble()
            return super().load(model)

    connection = Contained(Troubled({}))
    connection.seconds, connection.memory = 1, 2**30
    results = list(run_vectors(connection, vectors))
    assert [result.id for result in results] == [vector.id for vector in vectors]
    assert [result.outcome for result in results] == ["pass", "pass", "error", "pass"]
    assert message in results[2].message and not results[2].refused
