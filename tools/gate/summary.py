"""What the gate found, in the plain form that Sphinx and the pages read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from tools.gate.problem import BuildProblem

OUTCOMES = ("pass", "fail", "error", "unsupported")
STATUSES = {
    "witnessed": "An independent implementation passes vectors of the version, in this build or in a report.",
    "self-checked": "Only the reference evaluator of this package gives the expected values.",
    "underspecified": "The definition fixes too little to decide a result.",
    "deprecated": "The version marks the operator as deprecated.",
}
ANY_VECTOR = "DOMAIN/OPERATOR/VERSION/NAME"

# For each implementation, how many vectors had each outcome.
Tally = Mapping[str, Mapping[str, int]]


@dataclass(frozen=True)
class Support:
    """The evidence for one requirement.

    `vectors` cite it, ran and gave their expected result; `cited` counts all that cite it, of which the first
    is at `cited_at`. `faults` has, for each seeded fault, those of `vectors` that catch it.
    """

    vectors: tuple[str, ...] = ()
    cited: int = 0
    cited_at: tuple[str, int] = ("", 1)
    faults: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    tally: Tally = field(default_factory=dict)

    @property
    def faults_caught(self) -> list[str]:
        return sorted(name for name, catchers in self.faults.items() if catchers)

    @property
    def in_numbers(self) -> tuple[int, int, int]:
        """The vectors, the faults that they catch, and all faults."""
        return len(self.vectors), len(self.faults_caught), len(self.faults)


@dataclass(frozen=True)
class CellCoverage:
    """One tensor type of one type constraint. `excuse` says why no vector can exercise it."""

    constraint: str
    type: str
    vectors: int
    excuse: str = ""


@dataclass(frozen=True)
class Version:
    """An operator version. `attributes` counts the vectors that give each attribute each value.

    `confirmed_by` are the keys of the independent implementations that pass one of its vectors that count.
    """

    triple: str
    status: str
    reason: str
    cells: tuple[CellCoverage, ...]
    attributes: Mapping[str, Mapping[str, int]]
    counted: int  # vectors that are not informative
    confirmed_by: tuple[str, ...] = ()

    def confirmed(self, tally: Tally, implementations: Iterable["ImplementationResults"]) -> "Version":
        """With what reports add. A version that only they confirm keeps its record: reports come and go."""
        keys = tuple(i.key for i in implementations if i.independent and tally.get(i.key, {}).get("pass"))
        status = "witnessed" if keys and self.status == "self-checked" else self.status
        return replace(self, status=status, confirmed_by=keys)

    @property
    def domain(self) -> str:
        return self.triple.split("/")[0]

    @property
    def operator(self) -> str:
        return self.triple.split("/")[1]


@dataclass(frozen=True, eq=False)
class Circumstances:
    """How a report came about.

    `rerun` is the command for the vector `ANY_VECTOR`. `newer` are the vectors that were added or revised
    after its edition, on which it says nothing. `verdict` is in words, with the excluded share.
    """

    adapter: str
    edition: str
    platform: str
    opsets: Mapping[str, int]
    rerun: str
    newer: frozenset[str]
    ir_version: int
    verdict: str


@dataclass(frozen=True)
class ImplementationResults:
    """`key` names it in searches and tallies. `report` is its file in results/, unless this build ran it."""

    key: str
    name: str
    version: str
    report: str = ""
    remark: str = ""
    circumstances: Circumstances | None = field(default=None, compare=False)

    @property
    def independent(self) -> bool:
        """Whether its code is another's than that which gave the expected values."""
        return (self.circumstances.adapter if self.circumstances else self.key) != "reference"


@dataclass(frozen=True)
class QuestionCoverage:
    id: str
    title: str
    text: str
    part: int
    vectors: tuple[str, ...]
    tally: Tally


@dataclass(frozen=True)
class Clause:
    """A clause of Part 1, and how many vectors decide it."""

    number: str
    title: str
    reason: str
    vectors: int

    @property
    def key(self) -> str:
        return f"part1:{self.number.replace(' ', '-')}"


@dataclass(frozen=True)
class Summary:
    """`totals` has a tally for each kind of vector, and `counts` the number of each kind and of `counted:no`.

    `generated` are the requirements that need no directive, with their titles. `upstream_faults` is how many
    operator faults upstream's cases catch, and of how many.
    """

    edition: str
    digest: str
    counts: Mapping[str, int]
    generated: Mapping[str, str]
    support: Mapping[str, Support]
    purposes: Mapping[str, str]
    versions: tuple[Version, ...]
    implementations: tuple[ImplementationResults, ...]
    totals: Mapping[str, Tally]
    questions: tuple[QuestionCoverage, ...]
    clauses: tuple[Clause, ...]
    upstream_faults: tuple[int, int] | None
    problems: tuple[BuildProblem, ...]
    notices: tuple[str, ...]

    def support_of(self, requirement: str) -> Support:
        return self.support.get(requirement, Support())

    def with_vectors(self, versions: Iterable[Version]) -> int:
        return sum(bool(self.support_of(version.triple).vectors) for version in versions)

    def fault_score(self, group: str) -> tuple[int, int]:
        """How many seeded faults of a group of requirements are caught, and of how many."""
        members = [support for id_, support in self.support.items() if group_of(id_) == group]
        return sum(len(m.faults_caught) for m in members), sum(len(m.faults) for m in members)


def group_of(requirement: str) -> str:
    """`operator`, `diagnostic` or `text`."""
    return (
        "operator"
        if "/" in requirement
        else "diagnostic"
        if requirement.startswith("diagnostic.")
        else "text"
    )


def share(part: int, whole: int) -> str:
    """A percentage, rounded down so that only all of it is 100%."""
    return f"{1000 * part // whole / 10:g}%" if whole else "–"
