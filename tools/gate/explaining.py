"""Showing an editor where a witness disagrees, and filing each disagreement under its cause."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.reports.results import Outcome, Result
from tools.gate import records
from tools.gate.witnesses import disagrees, outdated, unexplained


def _print_grouped(heading: str, results: Sequence[Result]) -> None:
    """One line for each operator and case, since its versions and types mostly share a cause."""
    groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda r: r.id):
        _, operator, _, name = result.id.split("/")
        alike = re.sub(r"\d+|\(.*", "", result.message)[:90] if result.refused else name.partition("_")[2]
        groups[operator, alike].append(result)
    print(f"{heading}: {len(results)}")
    for group in groups.values():
        last = group[-1]
        versions = ",".join(sorted({r.id.split("/")[2] for r in group}, key=int))
        types = ",".join(dict.fromkeys(r.id.split("/")[3].partition("_")[0] for r in group))
        text = one_line(last.deviation.message if last.deviation else last.message)
        print(f"  {last.id} ({len(group)}: v{versions} {types[:50]}) {text[:230]}")


def show(name: str, counted: Sequence[Result], *, refusals: bool) -> bool:
    """Print the results of the vectors that count. True if a disagreement is not explained."""
    known = records.divergences(name)
    passed = sum(result.outcome is Outcome.PASS for result in counted)
    print(f"{name}: {passed} of {len(counted)} pass, {sum(result.refused for result in counted)} are refused")
    problems = unexplained(counted, known)
    _print_grouped("unexplained", problems)
    if refusals:
        _print_grouped("refused", [result for result in counted if result.refused])
    if stale := outdated(counted, known):
        print(f"{len(stale)} listed vectors no longer disagree; `explain` drops them")
    return bool(problems)


def _write(path: Path, entries: Iterable[records.Divergence]) -> None:
    tables = []
    for entry in entries:
        if entry.vectors:
            lines = "".join(f'  "{vector}",\n' for vector in sorted(entry.vectors))
            reason = json.dumps(entry.reason, ensure_ascii=False)
            tables.append(f"[{entry.id}]\nreason = {reason}\nvectors = [\n{lines}]\n")
    if tables:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "\n".join(tables).encode())
    else:
        path.unlink(missing_ok=True)


def refile(
    witness: str, tag: str, existing: set[str], results: Sequence[Result], causes: Sequence[Sequence[str]]
) -> None:
    """File unexplained disagreements under causes, and drop the vectors that no longer disagree.

    `existing` are the normative vectors that the witness is given. A new cause goes into the file of `tag`.
    """
    known = {entry.id: entry for entry in records.divergences(witness)}
    kept = existing - {result.id for result in results if not disagrees(result)}
    updated = {
        name: replace(e, vectors=tuple(v for v in e.vectors if v in kept)) for name, e in known.items()
    }
    remaining = {result.id for result in unexplained(results, list(known.values()))}
    for cause, pattern, reason in causes:
        try:
            matched = set(filter(re.compile(pattern).search, remaining))
        except re.error as error:
            raise InputError(f"cause {cause}: {pattern!r} is not a regular expression: {error}") from None
        remaining -= matched
        path = records.RECORDS / "divergences" / witness / f"{tag}.toml"
        entry = updated.get(cause, records.Divergence(cause, path, reason))
        if not (reason or entry.reason):
            raise InputError(f"cause {cause} is new, so it needs a reason")
        updated[cause] = replace(entry, reason=reason or entry.reason, vectors=(*entry.vectors, *matched))
        print(f"{cause}: {len(matched)} filed")
    for path in {entry.source for name, entry in updated.items() if entry != known.get(name)}:
        _write(path, (entry for entry in updated.values() if entry.source == path))
