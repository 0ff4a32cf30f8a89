"""What is wrong with a document, where, and against which requirement."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from onnx_conformance.formats.escaping import one_line, quoted


@dataclass(frozen=True)
class Problem:
    """`message` is the same for problems alike, so that they group; `detail` is what sets this one apart."""

    path: str
    requirement: str
    message: str
    detail: str = ""

    def __str__(self) -> str:
        detail = f": {self.detail}" if self.detail else ""
        return one_line(f"{self.path}: {self.message}{detail} [{self.requirement}]")


def json_path(*steps: str | int) -> str:
    """A JSONPath such as `$.results[3].outcome` or `$.opsets["ai.onnx"]`."""
    return "$" + "".join(
        f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{quoted(step)}]" for step in steps
    )


def describe_problems(problems: Sequence[Problem], examples: int = 3) -> list[str]:
    """Lines for a reader. Problems alike take a few lines, however many they are."""
    groups: dict[tuple[str, str, str], list[Problem]] = {}
    for problem in problems:
        anywhere = re.sub(r"\[\d+\]", "[*]", problem.path)
        groups.setdefault((anywhere, problem.requirement, problem.message), []).append(problem)
    lines = []
    for (path, requirement, message), alike in groups.items():
        if len(alike) == 1:
            lines.append(str(alike[0]))
            continue
        lines.append(one_line(f"{path}: {message} [{requirement}], {len(alike):,} times"))
        lines += [f"    {one_line(f'{p.path} {p.detail}')}" for p in alike[:examples]]
        if len(alike) > examples:
            lines.append(f"    and {len(alike) - examples:,} more")
    return lines


def suggestion(word: str, known: Iterable[str]) -> str:
    """`; did you mean "Relu"?`, to end a message with, or nothing where no known word is near."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    nearest = get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=0.55)
    return f"; did you mean {quoted(by_folded[nearest[0]], 200)}?" if nearest else ""
