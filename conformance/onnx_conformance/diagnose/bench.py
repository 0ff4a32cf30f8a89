"""Timing a model inside the implementation's own process. It informs, and is part of no verdict."""

import math
import platform
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onnx_conformance.runner.processes import usable_cores
from onnx_conformance.runner.replies import Timing

LEAST_RUNS = 3
STEADY = 0.025  # the standard deviation of the runs' means, over their mean
_RUN_NS = 200e6  # a run holds as many inferences as fill this time
_MOST_PER_RUN = 1000
_VECTOR_EXTENSION = re.compile(r"s?sse\d.*|avx.*|amx.*|fma|f16c|neon|asimd.*|sve.*|sme2?|i8mm|bf16|fphp")


@dataclass(frozen=True)
class Figures:
    """Of single inferences, except `relative_deviation`, which is that of the runs' means."""

    load_ms: float
    warmup: int
    runs: int
    inferences: int
    mean_ms: float
    median_ms: float
    p95_ms: float
    inferences_per_second: float
    relative_deviation: float
    steady: bool


@dataclass(frozen=True)
class Machine:
    cpu: str
    cores: int
    instruction_sets: list[str]
    platform: str


def measure(timed: Callable[[int, int], Timing], warmup: int, most_runs: int) -> Figures:
    """Take three runs, and more while they vary. `timed(warmup, repeat)` loads the model and evaluates it."""
    trial = timed(warmup, 1)
    length = min(math.ceil(_RUN_NS / max(trial.run_ns[0][0], 1)), _MOST_PER_RUN)
    runs = [timed(warmup, length).run_ns[0] for _ in range(LEAST_RUNS)]
    while (deviation := _deviation(runs)) > STEADY and len(runs) < most_runs:
        runs.append(timed(warmup, length).run_ns[0])
    times = np.maximum(np.concatenate(runs), 1) / 1e6
    mean, median, p95 = float(times.mean()), float(np.median(times)), float(np.percentile(times, 95))
    load, steady = trial.load_ns / 1e6, deviation <= STEADY
    return Figures(load, warmup, len(runs), times.size, mean, median, p95, 1000 / mean, deviation, steady)


def _deviation(runs: Sequence[Sequence[int]]) -> float:
    means = [statistics.fmean(run) for run in runs]
    return statistics.stdev(means) / (statistics.fmean(means) or 1)


def machine(cpuinfo: Path = Path("/proc/cpuinfo")) -> Machine:
    """The machine on which the harness runs. Only Linux tells its instruction sets."""
    try:
        lines: Sequence[str] = cpuinfo.read_text("utf-8", "replace").splitlines()
    except OSError:
        lines = ()
    facts: Mapping[str, str] = {k.strip(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
    flags = (facts.get("flags") or facts.get("Features", "")).split()
    cpu = facts.get("model name") or platform.processor() or platform.machine()
    extensions = sorted(filter(_VECTOR_EXTENSION.fullmatch, flags))
    return Machine(cpu, usable_cores(), extensions, f"{platform.system()} {platform.machine()}")
