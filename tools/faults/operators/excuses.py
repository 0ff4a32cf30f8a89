"""The editors' reasons, under spec/records/faults, why no normative vector can catch a fault."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from onnx_conformance.errors import InputError
from tools.faults.operators.catches import Key
from tools.gate import records


@dataclass(frozen=True)
class Excuse:
    """Each of `faults` reads `Conv Gemm/1,6: ignores *`: operators or versions, and a pattern of names.

    `question` names the open question that permits the behaviour, if one does.
    """

    id: str
    source: Path
    faults: tuple[str, ...]
    reason: str
    question: str | None = None

    def rules(self) -> Iterator[tuple[str, str]]:
        """Each operator or version that is named, with its pattern."""
        for line in self.faults:
            subjects, _, pattern = line.partition(": ")
            for subject in subjects.split():
                operator, _, versions = subject.partition("/")
                yield from ((f"{operator}/{version or '*'}", pattern) for version in versions.split(","))

    def covers(self, triple: str, fault: str) -> bool:
        return any(_matches(rule, (triple, fault)) for rule in self.rules())


def _matches(rule: tuple[str, str], key: Key) -> bool:
    return fnmatchcase(key[0].partition("/")[2], rule[0]) and fnmatchcase(key[1], rule[1])


def read_excuses(root: Path = records.RECORDS) -> list[Excuse]:
    excuses, questions = list(records.load(Excuse, root / "faults")), records.questions(root)
    for excuse in excuses:
        if not excuse.reason:
            raise InputError(f"{excuse.source}: [{excuse.id}] has no reason")
        if excuse.question and excuse.question not in questions:
            raise InputError(f"{excuse.source}: [{excuse.id}] names the unknown question {excuse.question}")
    return excuses


def apply_excuses(
    excuses: Sequence[Excuse], own: Mapping[str, Mapping[str, str | None]]
) -> tuple[set[Key], list[str]]:
    """The survivors that have a reason, and what is wrong with the reasons.

    A reason may not cover a fault that is caught, or the loss of that vector would go unnoticed.
    """
    by_operator: dict[str, list[Key]] = {}
    for triple, faults in own.items():
        by_operator.setdefault(triple.partition("/")[2].partition("/")[0], []).extend(
            (triple, fault) for fault in faults
        )
    excused, problems = set[Key](), []
    for excuse in excuses:
        place = f"{excuse.source.name}: [{excuse.id}]"
        for rule in excuse.rules():
            covered = [key for key in by_operator.get(rule[0].partition("/")[0], ()) if _matches(rule, key)]
            if not covered:
                problems.append(f"{place} excuses no fault by '{rule[0]}: {rule[1]}'; remove that")
            for triple, fault in covered:
                if catcher := own[triple][fault]:
                    problems.append(f"{place} excuses '{fault}', but {triple}/{catcher} catches it")
                else:
                    excused.add((triple, fault))
    return excused, problems
