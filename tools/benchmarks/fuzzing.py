"""How fast `fuzz` draws, runs and judges fresh vectors. docs/benchmark.md gives the method."""

import json
import tempfile

from onnx_conformance.errors import InputError
from tools.benchmarks.measuring import cost

_COUNT = 3000


def fresh_vectors_per_cpu_second() -> float:
    """Start-up and the worker count. The implementation is `reference`, so that nothing is shrunk."""
    command = ["-m", "onnx_conformance", "fuzz", "--impl", "reference", "--jobs", 1, "--json"]
    with tempfile.TemporaryDirectory() as folder:
        run = cost([*command, "--seed", 0, "--count", _COUNT, "--output", folder])
    if run.status:
        raise InputError(f"fuzz raised a false alarm:\n{run.output[-2000:]}")
    return int(json.loads(run.output)["tried"]) / run.cpu
