"""The parts of the benchmark, each with its targets. docs/benchmark.md gives the method."""

import compileall
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import onnx_conformance
from onnx_conformance.errors import InputError
from tools import ROOT
from tools.benchmarks.editing import RECIPE, REQUIREMENT, costs_of_edits
from tools.benchmarks.fuzzing import fresh_vectors_per_cpu_second
from tools.benchmarks.measuring import Arguments, Cost, cost, typical

PARTS = ("upstream", "start-up", "scaling", "memory", "build", "editing", "fuzzing")

_BASELINES = Path(__file__).with_name("baselines.py")
_RUN = ["-m", "onnx_conformance", "run", "--impl", "onnxruntime"]
_WRITE_CASES = (
    "import sys, pathlib; from onnx_conformance.corpus.upstream_writing import write_installed_cases; "
    "write_installed_cases(pathlib.Path(sys.argv[1]))"
)
# The kernel's figure for a child also covers that child's workers, so the parent reports its own.
_PEAK_OF_PARENT = (
    "import resource, sys; from onnx_conformance.cli import main; main(sys.argv[1:]); "
    "peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss; "
    "print('peak', peak if sys.platform == 'darwin' else peak * 1024)"
)


@dataclass(frozen=True)
class Target:
    label: str
    figure: float
    limit: float | None
    at_least: bool = False

    @property
    def met(self) -> bool:
        if self.limit is None:
            return True
        return self.figure >= self.limit if self.at_least else self.figure <= self.limit

    def __str__(self) -> str:
        if self.limit is None:
            return f"{self.label:<52}{self.figure:>8.4g}"
        bound = f"at {'least' if self.at_least else 'most'} {self.limit:g}"
        return f"{self.label:<52}{self.figure:>8.4g}   {bound:<14}{'met' if self.met else 'MISSED'}"


def measure(commands: Mapping[str, Arguments], repeat: int) -> list[Cost]:
    """The commands take turns, so that a change in the machine's load touches all of them."""
    rounds = [list(map(cost, commands.values())) for _ in range(repeat)]
    medians = [typical(runs) for runs in zip(*rounds, strict=True)]
    for label, median in zip(commands, medians, strict=True):
        print(f"  {label:<50}{median.wall:>8.2f} s{median.cpu:>8.2f} s of CPU", flush=True)
    return medians


def upstream_cases(cases: Path, repeat: int) -> list[Target]:
    commands: dict[str, Arguments] = {
        "run --vectors DIR": [*_RUN, "--vectors", cases],
        "upstream's runner, as it ships": [_BASELINES, "upstream"],
        "upstream's runner, on the folders": [_BASELINES, "upstream", cases],
        "bare loop": [_BASELINES, "bare", cases],
    }
    ours, shipped, upstream, bare = measure(commands, repeat)
    print(f"  upstream's runner: {upstream.output.strip()}; bare loop: {bare.output.strip()}")
    return [
        Target("upstream's runner, as it ships / ours", shipped.wall / ours.wall, 2.5, at_least=True),
        Target("upstream's runner, on the folders / ours", upstream.wall / ours.wall, None),
        Target("ours / bare loop", ours.wall / bare.wall, 1.3),
        Target("upstream's cases passed", _number(r"([\d,]+) pass", ours.output), 1700, at_least=True),
    ]


def start_up(repeat: int) -> list[Target]:
    commands = {
        "run --op Relu": [*_RUN, "--op", "Relu"],
        "import onnx, onnxruntime": ["-c", "import onnx, onnxruntime"],
    }
    ours, imports = measure(commands, 3 * repeat)
    _number(r"([\d,]+) pass", ours.output)
    return [Target("run --op Relu / import onnx, onnxruntime", ours.wall / imports.wall, 1.5)]


def scaling(cases: Path, repeat: int) -> list[Target]:
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(10):
            for case in cases.iterdir():
                Path(folder, f"{case.name}_{copy}").symlink_to(case.resolve())
        commands: dict[str, Arguments] = {
            "upstream's cases once": [*_RUN, "--vectors", cases],
            "upstream's cases ten times": [*_RUN, "--vectors", folder],
        }
        once, tenfold = measure(commands, repeat)
    return [Target("ten times the vectors / once", tenfold.wall / once.wall, 10)]


def memory(repeat: int) -> list[Target]:
    (upstream,) = measure({"upstream's runner": [_BASELINES, "upstream"]}, repeat)
    with tempfile.TemporaryDirectory() as folder:
        command = ["-c", _PEAK_OF_PARENT, *_RUN[2:], "--report", f"{folder}/report.json"]
        (full,) = measure({"the full corpus, with a report": command}, 1)
    return [
        Target("the full corpus / upstream's runner", full.wall / upstream.wall, 4),
        Target("peak memory of the parent, in MB", _number(r"peak (\d+)", full.output) / 1e6, 400),
    ]


def build(repeat: int) -> list[Target]:
    """The command of `make html`, into an empty folder and again once a clause counts as edited."""
    rounds = []
    for _ in range(repeat):
        shutil.rmtree(ROOT / "_build" / "cache", ignore_errors=True)
        with tempfile.TemporaryDirectory() as folder:
            sphinx = ["-m", "sphinx", "-W", "-c", ROOT, "-d", f"{folder}/doctrees"]
            command = [*sphinx, ROOT / "spec", f"{folder}/html"]
            runs = measure({"upstream's runner": [_BASELINES, "upstream"], "a cold build": command}, 1)
            (ROOT / "spec" / "clauses" / "6-comparison.md").touch()
            runs += measure({"a build after an edit to the prose": command}, 1)
        for done in runs[1:]:
            _number(r"the gate passed: ([\d,]+)", done.output)
        rounds.append(runs)
    upstream, cold, again = map(typical, zip(*rounds, strict=True))
    return [
        Target("a cold build / upstream's runner", cold.wall / upstream.wall, 8),
        Target("a rebuild / upstream's runner", again.wall / upstream.wall, 0.5),
    ]


def editing() -> list[Target]:
    limits = {REQUIREMENT: 25, RECIPE: 40}
    return [Target(f"{label}, s of CPU", seconds, limits.get(label)) for label, seconds in costs_of_edits()]


def fuzzing() -> list[Target]:
    return [Target("fresh vectors for each second of CPU", fresh_vectors_per_cpu_second(), 30, at_least=True)]


def run_parts(chosen: Collection[str], saved_cases: Path | None, repeat: int) -> list[Target]:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for folder in (Path(onnx_conformance.__file__).parent, ROOT / "tools"):
        compileall.compile_dir(folder, quiet=1)  # as an installation does
    versions = ", ".join(f"{name} {version(name)}" for name in ("onnx", "onnxruntime"))
    print(f"{platform.platform()}, Python {platform.python_version()}, {versions}")
    print(f"Load average before the start: {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        cases = saved_cases or Path(scratch, "node")
        if not cases.exists() and {"upstream", "scaling"} & set(chosen):
            cost(["-c", _WRITE_CASES, cases])
        return [
            *(upstream_cases(cases, repeat) if "upstream" in chosen else ()),
            *(start_up(repeat) if "start-up" in chosen else ()),
            *(scaling(cases, repeat) if "scaling" in chosen else ()),
            *(memory(repeat) if "memory" in chosen else ()),
            *(build(repeat) if "build" in chosen else ()),
            *(editing() if "editing" in chosen else ()),
            *(fuzzing() if "fuzzing" in chosen else ()),
        ]


def _number(pattern: str, output: str) -> int:
    found = re.search(pattern, output)
    if not found:
        raise InputError(f"the run did not finish as expected:\n{output[-2000:]}")
    return int(found[1].replace(",", ""))
