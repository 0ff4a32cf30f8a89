"""Which vectors decide each clause of Part 1."""

import fnmatch
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from onnx_conformance.checker.codes import RULES
from onnx_conformance.errors import InputError
from tools.gate.problem import BuildProblem, line_of
from tools.gate.summary import Clause


def cited_clauses(citation: str) -> Iterator[str]:
    """The clauses of the table in a citation such as `5.4.1, 12.2 to 12.4`."""
    for clause, first, last in re.findall(r"(\d+)\.(\d+)[.\d]*(?: to \d+\.(\d+))?", citation):
        yield from (f"{clause}.{number}" for number in range(int(first), int(last or first) + 1))
    yield from re.findall(r"Annex [A-Z]", citation)


def _read(path: Path) -> dict[str, dict]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    for number, entry in table.items():
        if not isinstance(entry, dict) or "title" not in entry or entry.keys() - {"title", "keys", "reason"}:
            raise InputError(f"{path}: [{number}] has a `title`, and may have `keys` and a `reason`")
    return table


def decide_clauses(
    path: Path, keys: Mapping[str, Sequence[str]]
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
    for number, entry in _read(path).items():
        ids: set[str] = set()
        for pattern in [*entry.get("keys", ()), *diagnostics[number]]:
            if pattern.startswith("id:"):
                ids.update(fnmatch.filter(keys, pattern.removeprefix("id:")))
            else:
                ids.update(*(by_key[key] for key in fnmatch.filter(by_key, pattern)))
        decided[Clause(number, entry["title"], entry.get("reason", ""), len(ids))] = ids
        if not ids and ("keys" in entry or "reason" not in entry):
            message, line = f"no vector decides Part 1, {number}", line_of(path, f'["{number}"]')
            problems.append(
                BuildProblem("part1", str(path), line, message, "Mend its `keys`, or give only a `reason`")
            )
    return decided, problems
