"""The cost of `compare` on real models, beside one evaluation by `onnx.reference`. Needs Linux.

Run it as `python -m tools.benchmark_compare`. Times are CPU seconds, so a busy machine matters little.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tools import real_models

_REPEATS = 3
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_EVALUATE = """
import sys, time, numpy, onnx.reference
evaluator, feeds = onnx.reference.ReferenceEvaluator(sys.argv[1]), dict(numpy.load(sys.argv[2]))
started = time.process_time()
evaluator.run(None, feeds)
print(time.process_time() - started)
"""


def _resident(pid: int) -> int:
    """The bytes that a process and its descendants hold."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(_resident(int(child)) for child in children)


def _cost(*arguments: object) -> tuple[float, int, str]:
    """The CPU time of a Python process with its workers, their greatest joint memory, and the output."""
    before, peak = os.times(), 0
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | _ONE_THREAD
    ) as process:
        while process.poll() is None:
            peak = max(peak, _resident(process.pid))
            time.sleep(0.01)
        output = process.communicate()[0]
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{output}")
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system,
        peak,
        output,
    )


def _row(label: str, model: Path, inputs: Path) -> str:
    compare = (
        "-m",
        "onnx_conformance",
        "compare",
        model,
        "--impl",
        "onnxruntime",
        "--inputs",
        inputs,
        "--strict",
    )
    pairs = [(_cost(*compare), _cost("-c", _EVALUATE, model, inputs)) for _ in range(_REPEATS)]
    ours = statistics.median(cost[0] for cost, _ in pairs)
    theirs = statistics.median(cost[0] for _, cost in pairs)
    bare = statistics.median(float(cost[2]) for _, cost in pairs)
    memory = max(cost[1] for cost, _ in pairs) / 1e9
    ratios = f"{theirs:.1f} s | {ours / theirs:.1f} | {bare:.2f} s | {ours / bare:.1f}"
    return f"| {label} | {ours:.1f} s | {ratios} | {memory:.2f} GB |"


def main() -> None:
    print(
        "| Model | `compare` | `onnx.reference`, whole process | Ratio | Its `run` alone | Ratio | Memory |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder, "inputs.npz")
        for tokens in (128, 512):
            np.savez(inputs, allow_pickle=False, **real_models.sentence(tokens))
            print(_row(f"MiniLM, {tokens} tokens", real_models.minilm(), inputs), flush=True)


if __name__ == "__main__":
    main()
