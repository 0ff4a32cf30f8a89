"""Gathers the scores of the seeded faults, from the functions that conf.py names in `gate_faults`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pkgutil import resolve_name

from tools import ROOT
from tools.gate.problem import BuildProblem
from tools.gate.settings import Settings

# By requirement and name of the fault, the vectors that caught it.
Caught = dict[str, dict[str, list[str]]]

# Of the vectors that do not cite a fault's requirement, the percentage that must still pass with the fault.
SPECIFIC = 95


@dataclass(frozen=True)
class FaultTrial:
    """`caught_by` cite the requirement. `others` counts the vectors that do not, of which `broken` fail."""

    requirement: str
    name: str
    caught_by: Sequence[str]
    others: int
    broken: Sequence[str]

    @property
    def specific(self) -> bool:
        return 100 * (self.others - len(self.broken)) >= SPECIFIC * self.others

    def __str__(self) -> str:
        return (
            f'the seeded fault "{self.name}" of {self.requirement} fails {len(self.broken)} of '
            f"{self.others} vectors of other requirements, such as {self.broken[0]}"
        )


@dataclass
class FaultScore:
    """`upstream` is how many of the faults upstream's cases catch, and of how many, if they were tried.

    A fault that is `unspecific` proves nothing, and is not among those `caught`.
    """

    caught: Caught
    upstream: tuple[int, int] | None = None
    unspecific: Sequence[FaultTrial] = ()

    @classmethod
    def of(cls, trials: Iterable[FaultTrial]) -> "FaultScore":
        caught: Caught = {}
        unspecific = []
        for trial in trials:
            if trial.specific:
                caught.setdefault(trial.requirement, {})[trial.name] = sorted(trial.caught_by)
            else:
                unspecific.append(trial)
        return cls(caught, unspecific=unspecific)


def _score(source: str) -> FaultScore:
    score: FaultScore = resolve_name(source)()
    return score


def start_scoring(settings: Settings, pool: Executor) -> dict[str, Future[FaultScore]]:
    """Returns at once, so that the faults are tried while the vectors run."""
    return {source: pool.submit(_score, source) for source in settings.faults}


def total_score(jobs: Mapping[str, Future[FaultScore]]) -> tuple[FaultScore, list[BuildProblem]]:
    total, problems = FaultScore(defaultdict(dict)), []
    for source, job in jobs.items():
        path = str(ROOT.joinpath(*source.partition(":")[0].split(".")))
        try:
            score = job.result()
        except Exception as error:  # stale, or broken: either way the rest of the gate is worth reporting
            message = f"the score of the seeded faults is refused: {error}"
            problems.append(BuildProblem("faults", path, 1, message, "Run `make faults`"))
            continue
        cure = f"Seed a fault that breaks this rule alone: {SPECIFIC}% of the others must pass with it"
        problems += [BuildProblem("unspecific-fault", path, 1, str(t), cure) for t in score.unspecific]
        total.upstream = score.upstream or total.upstream
        for requirement, faults in score.caught.items():
            total.caught[requirement].update(faults)
    return total, problems
