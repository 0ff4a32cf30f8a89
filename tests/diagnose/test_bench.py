from pathlib import Path

import numpy as np
import pytest

from onnx_conformance.diagnose.bench import machine, measure
from onnx_conformance.runner.replies import Timing
from tests.diagnose.faulty import FAULTY


def clock(*milliseconds):
    """Each request takes the next of these times for all its inferences. The first is the trial."""
    times = iter(milliseconds)
    return lambda warmup, repeat: Timing(1, ((int(next(times) * 1e6),) * repeat,))


@pytest.mark.parametrize(
    ("times", "runs", "steady"),
    [
        ((100, 100, 100, 100), 3, True),
        ((100, 100, 105, 100, 101), 4, True),
        ((100, *[50, 100] * 3), 5, False),
    ],
)
def test_runs_continue_while_they_vary_up_to_the_cap(times, runs, steady):
    figures = measure(clock(*times), warmup=1, most_runs=5)
    assert (figures.runs, figures.steady) == (runs, steady)


def test_figures_are_those_of_single_inferences():
    figures = measure(clock(100, 10, 20, 60), warmup=1, most_runs=3)
    assert [figures.inferences, figures.mean_ms, figures.median_ms, figures.p95_ms] == [6, 30, 20, 60]
    assert figures.inferences_per_second == pytest.approx(1000 / 30)


def test_machine_lists_vector_extensions_only(tmp_path):
    (tmp_path / "cpuinfo").write_text("model name\t: Some CPU\nflags\t\t: fpu avx2 sse4_2 smep\n")
    found = machine(tmp_path / "cpuinfo")
    assert (found.cpu, found.instruction_sets) == ("Some CPU", ["avx2", "sse4_2"])


def test_both_executors_of_onnxruntime_are_timed(command, layer):
    done = command("bench", layer, "--impl", "onnxruntime", "--json", "--max-runs", 3)
    assert (done.status, done.json["check"]["agrees"]) == (0, True)
    assert [timing["settings"]["executor"] for timing in done.json["timings"]] == ["sequential", "parallel"]


def test_table_names_threads_and_processor(command, layer):
    done = command("bench", layer, "--impl", FAULTY, "--max-runs", 3)
    assert "Threads" in done.out and "p95 ms" in done.out and "CPU: " in done.out


def test_wrong_outputs_are_not_timed(command, layer):
    done = command("bench", layer, "--impl", FAULTY, "--json", op="Tanh")
    assert (done.status, done.json["timings"]) == (1, [])
    assert "Not timed: faulty disagrees, first at squash" in done.err


def test_documented_commands_succeed(command, layer, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/diagnosing.md").read_text("utf-8")
    monkeypatch.chdir(layer.parent)
    np.savez("inputs.npz", X=np.ones((2, 256), np.float32))
    lines = [line.split()[1:] for line in manual.splitlines() if line.startswith("onnx-conformance ")]
    assert [command(*words).status for words in lines] == [0, 0, 0]
