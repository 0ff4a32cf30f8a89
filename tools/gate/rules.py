"""The gate's rules on requirements. Pure: what the text states and what the vectors showed go in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from onnx_conformance.formats.escaping import plural
from onnx_conformance.formats.problems import suggestion
from tools.gate.problem import BuildProblem
from tools.gate.summary import Summary, Support, group_of

_ADD_A_VECTOR = {
    "text": "Add a vector that cites it under tools/recipes, and run `make vectors`",
    "diagnostic": "Add a vector under tools/recipes/validation, and run `make vectors`",
    "operator": "Add a recipe to its family in onnx_conformance/operators, and run `make vectors`",
}


@dataclass(frozen=True)
class Requirement:
    """A requirement of the text, and where it is stated."""

    id: str
    title: str
    html: str
    docname: str
    path: str
    line: int

    @property
    def anchor(self) -> str:
        return f"req-{self.id}"


def support_problems(
    requirement: str, path: str, line: int, support: Support, faults: bool
) -> Iterator[BuildProblem]:
    """A requirement needs a vector that gave its expected result and, with `faults`, a caught fault."""
    if not support.vectors:
        lack = "no vector that ran and gave its expected result" if support.cited else "no vector"
        yield BuildProblem(
            "no-vector", path, line, f"{requirement} has {lack}", _ADD_A_VECTOR[group_of(requirement)]
        )
    elif faults and not support.faults_caught:
        message = f"{requirement} has no seeded fault that its own vectors catch"
        cure = (
            "Add a vector that tells the fault from the rule"
            if support.faults
            else "Seed one in tools/faults"
        )
        yield BuildProblem("no-fault", path, line, message, cure)


def text_problems(stated: Sequence[Requirement], summary: Summary) -> Iterator[BuildProblem]:
    """What is wrong between the requirements of the text and the vectors that cite them."""
    first: dict[str, Requirement] = {}
    for requirement in stated:
        id_, path, line = requirement.id, requirement.path, requirement.line
        if (earlier := first.setdefault(id_, requirement)) is not requirement:
            message = f"the id {id_} is already that of the requirement at {earlier.path}:{earlier.line}"
            yield BuildProblem("duplicate-id", path, line, message, "Give each requirement an id of its own")
        elif id_ not in summary.generated:
            yield from support_problems(id_, path, line, summary.support_of(id_), faults=True)
    known = first.keys() | summary.generated.keys()
    for id_, support in summary.support.items():
        if support.cited and id_ not in known:
            message = f"the unknown requirement {id_} is cited by {plural(support.cited, 'vector')}"
            cure = f"State it in the text, or mend the recipe{suggestion(id_, known).rstrip('?')}"
            yield BuildProblem("unknown-id", *support.cited_at, message, cure)
