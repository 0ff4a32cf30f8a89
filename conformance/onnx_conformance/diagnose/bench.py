"""Timing a model inside the implementation's own process. It informs, and is part of no verdict."""

import math
import platform
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onnx_conformance.runner.processes import usable_cores
from onnx_conformance.runner.replies import Timing

LEAST_RUNS = 3
STEADY = 0.025  # the standard deviation of the runs' means, over their mean
_RUN_NS = 200e6  # a run holds as many inferences as fill this time
_MOST_PER_RUN = 1000
_VECTOR_EXTENSION = re.compile(r"s?sse\d.*|avx.*|amx.*|fma|f16c|neon|asimd.*|sve.*|sme2?|i8mm|bf16|fphp")


@dataclass(frozen=True)
class Measurement:
    """The nanoseconds of each inference of each run."""

    load_ns: int
    warmup: int
    runs: tuple[tuple[int, ...], ...]

    @property
    def deviation(self) -> float:
        means = [statistics.fmean(run) for run in self.runs]
        return statistics.stdev(means) / (statistics.fmean(means) or 1)

    def figures(self) -> dict[str, Any]:
        milliseconds = np.maximum(np.concatenate(self.runs), 1) / 1e6
        return {
            "load_ms": self.load_ns / 1e6,
            "warmup": self.warmup,
            "runs": len(self.runs),
            "inferences": milliseconds.size,
            "mean_ms": float(milliseconds.mean()),
            "median_ms": float(np.median(milliseconds)),
            "p95_ms": float(np.percentile(milliseconds, 95)),
            "inferences_per_second": float(1000 / milliseconds.mean()),
            "relative_deviation": self.deviation,
            "steady": self.deviation <= STEADY,
        }


def measure(timed: Callable[[int, int], Timing], warmup: int, most_runs: int) -> Measurement:
    """Take three runs, and more while they vary. `timed(warmup, repeat)` loads the model and evaluates it."""
    trial = timed(warmup, 1)
    length = min(math.ceil(_RUN_NS / max(trial.run_ns[0][0], 1)), _MOST_PER_RUN)
    runs: tuple[tuple[int, ...], ...] = ()
    while True:
        runs += (timed(warmup, length).run_ns[0],)
        measurement = Measurement(trial.load_ns, warmup, runs)
        if len(runs) >= LEAST_RUNS and (measurement.deviation <= STEADY or len(runs) >= most_runs):
            return measurement


def machine(cpuinfo: Path = Path("/proc/cpuinfo")) -> dict[str, Any]:
    """The machine on which the harness runs. Only Linux tells its instruction sets."""
    try:
        lines: Sequence[str] = cpuinfo.read_text("utf-8", "replace").splitlines()
    except OSError:
        lines = ()
    facts: Mapping[str, str] = {k.strip(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
    flags = (facts.get("flags") or facts.get("Features", "")).split()
    return {
        "cpu": facts.get("model name") or platform.processor() or platform.machine(),
        "cores": usable_cores(),
        "instruction_sets": sorted(filter(_VECTOR_EXTENSION.fullmatch, flags)),
        "platform": f"{platform.system()} {platform.machine()}",
    }
