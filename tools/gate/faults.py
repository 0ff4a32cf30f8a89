"""Gathers the scores of the seeded faults, from the functions that conf.py names in `gate_faults`."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pkgutil import resolve_name

from tools import ROOT
from tools.gate.problem import BuildProblem
from tools.gate.settings import Settings

# By requirement and name of the fault, the vectors that caught it.
Caught = dict[str, dict[str, list[str]]]


@dataclass
class FaultScore:
    """`upstream` is how many of the faults upstream's cases catch, and of how many, if they were tried."""

    caught: Caught
    upstream: tuple[int, int] | None = None


def _score(source: str) -> FaultScore:
    score: FaultScore = resolve_name(source)()
    return score


def start_scoring(settings: Settings, pool: Executor) -> dict[str, Future[FaultScore]]:
    """Returns at once, so that the faults are tried while the vectors run."""
    return {source: pool.submit(_score, source) for source in settings.faults}


def total_score(jobs: Mapping[str, Future[FaultScore]]) -> tuple[FaultScore, list[BuildProblem]]:
    total, problems = FaultScore(defaultdict(dict)), []
    for source, job in jobs.items():
        try:
            score = job.result()
        except Exception as error:  # stale, or broken: either way the rest of the gate is worth reporting
            path = str(ROOT.joinpath(*source.partition(":")[0].split(".")))
            message = f"the score of the seeded faults is refused: {error}"
            problems.append(BuildProblem("faults", path, 1, message, "Run `make faults`"))
            continue
        total.upstream = score.upstream or total.upstream
        for requirement, faults in score.caught.items():
            total.caught[requirement].update(faults)
    return total, problems
