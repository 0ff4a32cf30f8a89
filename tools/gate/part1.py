"""Which vectors decide each clause of Part 1."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from onnx_conformance.checker.codes import RULES
from tools.gate import records
from tools.gate.problem import BuildProblem, line_of
from tools.gate.summary import Clause


def cited_clauses(citation: str) -> Iterator[str]:
    """The clauses of the table in a citation such as `5.4.1, 12.2 to 12.4`."""
    for clause, first, last in re.findall(r"(\d+)\.(\d+)[.\d]*(?: to \d+\.(\d+))?", citation):
        yield from (f"{clause}.{number}" for number in range(int(first), int(last or first) + 1))
    yield from re.findall(r"Annex [A-Z]", citation)


def decide_clauses(
    folder: Path, keys: Mapping[str, Sequence[str]]
) -> tuple[dict[Clause, set[str]], list[BuildProblem]]:
    """The ids of the vectors that decide each clause. `keys` are the search keys of the counted vectors."""
    by_key, diagnostics = defaultdict(list), defaultdict(list)
    for vector_id, own in keys.items():
        for key in own:
            by_key[key].append(vector_id)
    for rule in RULES.values():
        for number in cited_clauses(rule.part1):
            diagnostics[number].append(f"requirement:{rule.requirement}")

    decided, problems = {}, []
    for entry in records.load(records.Part1Entry, folder, "part1.toml"):
        number, path = entry.id, entry.source
        ids: set[str] = set()
        for pattern in [*(entry.keys or ()), *diagnostics[number]]:
            if pattern.startswith("id:"):
                ids.update(fnmatch.filter(keys, pattern.removeprefix("id:")))
            else:
                ids.update(*(by_key[key] for key in fnmatch.filter(by_key, pattern)))
        decided[Clause(number, entry.title, entry.reason, len(ids))] = ids
        if not ids and (entry.keys is not None or not entry.reason):
            message, line = f"no vector decides Part 1, {number}", line_of(path, f'["{number}"]')
            problems.append(
                BuildProblem("part1", str(path), line, message, "Mend its `keys`, or give only a `reason`")
            )
    return decided, problems
