"""The cost of `compare` on a real model, beside one evaluation by `onnx.reference`."""

import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from onnx_conformance.errors import InputError
from tools.benchmarks import real_models
from tools.benchmarks.measuring import cost, typical

_COMPARE = ("-m", "onnx_conformance", "compare", "--impl", "onnxruntime", "--strict")
_EVALUATE = """
import sys, time, numpy, onnx.reference
evaluator, feeds = onnx.reference.ReferenceEvaluator(sys.argv[1]), dict(numpy.load(sys.argv[2]))
started = time.process_time()
evaluator.run(None, feeds)
print(time.process_time() - started)
"""
_cost = partial(cost, variables={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}, watch_memory=True)


def _row(label: str, model: Path, inputs: Path, repeat: int) -> str:
    commands = [*_COMPARE, model, "--inputs", inputs], ["-c", _EVALUATE, model, inputs]
    comparisons, evaluations = zip(*(list(map(_cost, commands)) for _ in range(repeat)), strict=True)
    ours, theirs = typical(comparisons), typical(evaluations)
    if ours.status:
        raise InputError(f"`compare` did not pass {model}:\n{ours.output}")
    bare = statistics.median(float(run.output) for run in evaluations)
    ratios = f"{theirs.cpu:.1f} s | {ours.cpu / theirs.cpu:.1f} | {bare:.2f} s | {ours.cpu / bare:.1f}"
    return f"| {label} | {ours.cpu:.1f} s | {ratios} | {ours.memory / 1e9:.2f} GB |"


def table(repeat: int) -> Iterator[str]:
    """The lines of the table in docs/diagnosing.md."""
    yield "| Model | `compare` | `onnx.reference`, whole process | Ratio | Its `run` alone | Ratio | Memory |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder, "inputs.npz")
        for tokens in (128, 512):
            np.savez(inputs, allow_pickle=False, **real_models.sentence(tokens))
            yield _row(f"MiniLM, {tokens} tokens", real_models.minilm(), inputs, repeat)
