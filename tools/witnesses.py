"""Witnesses are independent runtimes. Each time one contradicts a vector, a record must say who is wrong.

`python -m tools.witnesses show WITNESS` lists what is unexplained, and `explain` files it under a cause.
"""

import argparse
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.model.catalogue import newest_opset
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.resources import VECTORS
from onnx_conformance.runner.run import run_vectors
from tools import records


@dataclass(frozen=True)
class Witness:
    """The version whose divergences are on record, and the highest default operator set that it loads."""

    version: str
    opset: int


WITNESSES = {"onnxruntime": Witness("1.32.0", 28), "onnx.reference": Witness("1.24.0", 29)}
_OTHER_OPSETS = {"openvino": 21, "tract": 18}  # consulted on fairness; their disagreements are not on record


def testimony(name: str, vectors: Iterable[Vector], jobs: int | None = None) -> Iterator[Result]:
    """Run vectors on an implementation, with imports raised as a run under its claim would raise them."""
    opset = WITNESSES[name].opset if name in WITNESSES else _OTHER_OPSETS.get(name, newest_opset("ai.onnx"))
    opsets = {"ai.onnx": opset, "ai.onnx.ml": newest_opset("ai.onnx.ml")}
    return run_vectors(name, vectors, opsets=opsets, jobs=jobs)


def disagrees(result: Result) -> bool:
    """A wrong answer, a crash or a hang. A refusal says nothing about the expected value."""
    return result.outcome is Outcome.FAIL or (result.outcome is Outcome.ERROR and not result.refused)


def unexplained(results: Iterable[Result], divergences: Sequence[records.Divergence]) -> list[Result]:
    """The disagreements that no record lists. Pass the results of normative vectors only."""
    listed = {vector for divergence in divergences for vector in divergence.vectors}
    return [result for result in results if disagrees(result) and result.id not in listed]


def outdated(
    results: Iterable[Result], divergences: Sequence[records.Divergence]
) -> list[tuple[str, records.Divergence]]:
    """The listed vectors on which the witness no longer disagrees, each with its record."""
    agreeing = {result.id for result in results if not disagrees(result)}
    return [(vector, entry) for entry in divergences for vector in entry.vectors if vector in agreeing]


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


def _refile(
    witness: str, family: str, existing: set[str], results: Sequence[Result], causes: Sequence[Sequence[str]]
) -> None:
    """File unexplained disagreements under causes, and drop the vectors that no longer disagree.

    `existing` holds the id of every normative vector. A cause that another family recorded first
    stays in that family's file.
    """
    known = {entry.id: entry for entry in records.divergences(witness)}
    kept = existing - {result.id for result in results if not disagrees(result)}
    updated = {
        name: replace(e, vectors=tuple(v for v in e.vectors if v in kept)) for name, e in known.items()
    }
    remaining = {result.id for result in unexplained(results, list(known.values()))}
    for cause, pattern, reason in causes:
        matched = {vector for vector in remaining if re.search(pattern, vector)}
        remaining -= matched
        path = records.RECORDS / "divergences" / witness / f"{family}.toml"
        entry = updated.get(cause, records.Divergence(cause, path, reason))
        if not (reason or entry.reason):
            raise InputError(f"cause {cause} is new, so it needs a reason")
        updated[cause] = replace(entry, reason=reason or entry.reason, vectors=(*entry.vectors, *matched))
        print(f"{cause}: {len(matched)} filed")
    for path in {entry.source for name, entry in updated.items() if entry != known.get(name)}:
        _write(path, (entry for entry in updated.values() if entry.source == path))


def _chosen(options: argparse.Namespace) -> list[Vector]:
    vectors = iter_vectors(options.root, options.op)
    chosen = (v for v in vectors if v.kind == "evaluation" and re.search(options.k, v.id))
    return [v for v in chosen if not options.only or not set(options.only).isdisjoint(v.tags)]


def _show(name: str, vectors: Mapping[str, Vector], results: Sequence[Result], *, refusals: bool) -> int:
    counted = [r for r in results if name == "reference" or not vectors[r.id].informative]
    known = records.divergences(name)
    passed = sum(result.outcome is Outcome.PASS for result in counted)
    print(f"{name}: {passed} of {len(counted)} pass, {sum(result.refused for result in counted)} are refused")
    problems = unexplained(counted, known)
    _print_grouped("unexplained", problems)
    if refusals or name == "reference":
        _print_grouped("refused", [result for result in counted if result.refused])
    if stale := outdated(counted, known):
        print(f"{len(stale)} listed vectors no longer disagree; `explain` drops them")
    return 1 if problems else 0


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.witnesses", description=__doc__)
    parser.add_argument("action", choices=["show", "explain"])
    parser.add_argument("witnesses", nargs="+", help="`show` takes any implementation")
    parser.add_argument("--only", nargs="+", default=[], metavar="FAMILY", help="`explain` needs exactly one")
    parser.add_argument("--op", nargs="+", default=[])
    parser.add_argument("-k", default="", metavar="REGEX", help="only the ids that match")
    parser.add_argument("--refusals", action="store_true", help="show what is refused too")
    parser.add_argument("--cause", nargs=3, action="append", default=[], metavar=("NAME", "REGEX", "REASON"))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--root", type=Path, default=VECTORS)
    options = parser.parse_args(arguments)
    if options.action == "explain" and (len(options.only) != 1 or options.op or options.k):
        parser.error(
            "explain rewrites the record of one whole family: give --only FAMILY and no other filter"
        )
    vectors = {vector.id: vector for vector in _chosen(options)}
    status = 0
    for name in options.witnesses:
        results = list(testimony(name, vectors.values(), options.jobs))
        if options.action == "explain":
            counted = [result for result in results if not vectors[result.id].informative]
            existing = {vector.id for vector in iter_vectors(options.root) if not vector.informative}
            _refile(name, options.only[0], existing, counted, options.cause)
        status |= _show(name, vectors, results, refusals=options.refusals)
    return status


if __name__ == "__main__":
    sys.exit(main())
