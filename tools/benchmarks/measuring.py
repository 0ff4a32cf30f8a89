"""The cost of a Python process with its workers, from its start to its exit."""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from subprocess import PIPE, TimeoutExpired

import psutil

from onnx_conformance.errors import InputError

Arguments = Sequence[object]  # those of the interpreter


@dataclass(frozen=True)
class Cost:
    """Times in seconds, and memory in bytes if it was watched."""

    wall: float
    cpu: float
    memory: int
    output: str
    status: int
    errors: str = ""


def cost(arguments: Arguments, variables: Mapping[str, str] = {}, *, watch_memory: bool = False) -> Cost:
    """Memory is sampled every 10 ms. Exit status 1 is no failure: it reports a vector that did not pass."""
    command, peak = [sys.executable, *map(str, arguments)], 0
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1", **variables}
    cpu, started = sum(os.times()[2:4]), time.perf_counter()
    with psutil.Popen(command, env=environment, stdout=PIPE, stderr=PIPE, text=True) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=0.01 if watch_memory else None)
                break
            except TimeoutExpired:
                with suppress(psutil.NoSuchProcess):
                    family = (process, *process.children(recursive=True))
                    peak = max(peak, sum(member.memory_info().rss for member in family))
    if process.returncode not in (0, 1) or errors.startswith("Traceback"):
        raise InputError(f"{' '.join(command)} ended with {process.returncode}:\n{errors[-2000:]}")
    wall = time.perf_counter() - started
    return Cost(wall, sum(os.times()[2:4]) - cpu, peak, output, process.returncode, errors)


def typical(runs: Sequence[Cost]) -> Cost:
    """The median times, the greatest memory and status, and the first output."""
    wall, cpu = median(run.wall for run in runs), median(run.cpu for run in runs)
    return Cost(wall, cpu, max(run.memory for run in runs), runs[0].output, max(run.status for run in runs))
