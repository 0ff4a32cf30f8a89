"""Gathers the scores of the seeded faults."""

from collections import defaultdict
from concurrent.futures import Executor
from dataclasses import dataclass, field
from importlib import import_module

from tools.gate.problem import BuildProblem
from tools.gate.settings import Settings
from tools.project import ROOT

# By requirement and name of the fault, the vectors that caught it.
Score = dict[str, dict[str, list[str]]]


@dataclass
class Scores:
    caught: Score = field(default_factory=lambda: defaultdict(dict))
    upstream: tuple[int, int] | None = None
    problems: list[BuildProblem] = field(default_factory=list)


def _score(source: str) -> tuple[Score, tuple[int, int] | None]:
    """A module whose faults were also tried on upstream's cases has `upstream_score`."""
    name, _, function = source.partition(":")
    module = import_module(name)
    return getattr(module, function)(), module.upstream_score() if hasattr(module, "upstream_score") else None


class Scoring:
    """Starts at once, so that the faults are tried while the vectors run."""

    def __init__(self, settings: Settings, pool: Executor) -> None:
        self._jobs = {source: pool.submit(_score, source) for source in settings.faults}

    def scores(self) -> Scores:
        scores = Scores()
        for source, job in self._jobs.items():
            try:
                score, upstream = job.result()
            except Exception as error:  # stale, or broken: either way the rest of the gate is worth reporting
                path = str(ROOT.joinpath(*source.partition(":")[0].split(".")))
                message = f"the score of the seeded faults is refused: {error}"
                scores.problems.append(BuildProblem("faults", path, 1, message, "Run `make faults`"))
                continue
            scores.upstream = upstream or scores.upstream
            for requirement, faults in score.items():
                scores.caught[requirement].update(faults)
        return scores
