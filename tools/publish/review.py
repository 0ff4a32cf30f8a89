"""What the working tree changes in the standard, as Markdown."""

import io
import re
import subprocess
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from onnx_conformance.corpus.edition import read_errata
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.manifest import entry_of
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import markdown_text
from onnx_conformance.model.catalogue import exercised_cells
from tools.gate.cache import file_digest
from tools.gate.edition_text import EditionChange
from tools.gate.wording import (
    FOLDER,
    Amendment,
    Confirmation,
    change_between,
    differing,
    is_requirement,
    read_record,
)
from tools.publish.changes import change_item
from tools.publish.confirming import unconfirmed

_LISTED = 40  # lines of one list; a pull request's comment has a limit on its size


@dataclass(frozen=True)
class Snapshot:
    """The standard at one revision: its confirmed wording, its vectors without content, and its editions."""

    wording: Mapping[str, Confirmation]
    vectors: Mapping[str, Vector]
    published: Mapping[str, str]

    def figures(self) -> dict[str, int]:
        cited = {requirement for vector in self.vectors.values() for requirement in vector.requirements}
        stated = [id_ for id_, entry in self.wording.items() if entry.text and is_requirement(id_)]
        bindings = set().union(*(exercised_cells(v.triple, [v.features]) for v in self.vectors.values()))
        return {
            "Requirements of the text and diagnostics": len(stated),
            "of which a vector cites": sum(id_ in cited for id_ in stated),
            "Operator versions with a vector": sum("/" in id_ for id_ in cited),
            "Type bindings exercised": len(bindings),
            "Vectors": len(self.vectors),
            "of which informative": sum(vector.informative for vector in self.vectors.values()),
        }


def read_snapshot(root: Path) -> Snapshot:
    try:
        vectors = {vector.id: replace(vector, content={}) for vector in iter_vectors(root / "vectors")}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"a vector file cannot be read ({error}); `make html` names it") from None
    published = {f"editions/{path.name}": file_digest(path) for path in sorted(root.glob("editions/*.gz"))}
    return Snapshot(read_record(root), vectors, published)


def _git(root: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], cwd=root, capture_output=True)
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def snapshot_at(root: Path, ref: str) -> Snapshot:
    paths = (
        _git(root, "ls-tree", "--name-only", ref, "--", FOLDER, "vectors", "editions").decode().splitlines()
    )
    with TemporaryDirectory() as folder:
        if paths:
            with tarfile.open(fileobj=io.BytesIO(_git(root, "archive", ref, "--", *paths))) as archive:
                for member in archive:
                    if member.isfile() and (file := archive.extractfile(member)):
                        Path(folder, member.name).parent.mkdir(parents=True, exist_ok=True)
                        Path(folder, member.name).write_bytes(file.read())
        return read_snapshot(Path(folder))


def _section(title: str, lines: Iterable[str], count: int | None = None) -> list[str]:
    items = list(lines)
    more = [f"- and {len(items) - _LISTED:,} more lines"] if len(items) > _LISTED else []
    return [f"### {title} ({count or len(items):,})", "", *items[:_LISTED], *more, ""] if items else []


def _code(name: str) -> str:
    return f"`{name}`" if re.fullmatch(r"[\w./-]+", name) else markdown_text(name)


def _vector_section(title: str, ids: Iterable[str], reasons: Mapping[str, str]) -> list[str]:
    """A line for each vector, or for each triple where it has many with no reason to tell them apart."""
    ids, lines = sorted(ids), []
    for (triple, reason), group in groupby(ids, lambda id_: (id_.rpartition("/")[0], reasons.get(id_))):
        members = list(group)
        names = map(_code, members) if len(members) <= 3 else [f"{_code(triple)}, {len(members):,} vectors"]
        lines += [f"- {name}: {markdown_text(reason)}" if reason else f"- {name}" for name in names]
    return _section(title, lines, len(ids))


def _confirmations(base: Snapshot, head: Snapshot) -> Iterator[str]:
    """Every entry of the record of wording that has changed, the requirements first."""
    for id_ in sorted(base.wording.keys() | head.wording.keys(), key=lambda i: (not is_requirement(i), i)):
        old, new = (own.wording.get(id_, Confirmation(id_, Path())) for own in (base, head))
        if old.seal == new.seal or not (old.text or new.text):
            continue
        was, now = differing(old.text, new.text)
        reason = f"{change_between(old, new) or 'is as it was'}. {new.reason or 'Its entry is gone too.'}"
        yield change_item(EditionChange("", id_, reason, " ".join(was), " ".join(now)))
        gone, come = differing(old.vectors, new.vectors)
        lists = {"Vectors gone": gone, "Vectors come": come}
        lists["Checked with"] = [line for line in new.vectors or new.requirements if line not in come]
        for label, lines in lists.items():
            if lines:
                yield f"  - {label}: {', '.join(_code(line.split()[0]) for line in lines)}"


def _wording_sections(base: Snapshot, head: Snapshot, waiting: Iterable[Amendment]) -> list[str]:
    """Unlike the other lists, that of the confirmations is never cut short."""
    lines = list(_confirmations(base, head))
    heading = f"### Confirmations ({sum(line.startswith('- ') for line in lines):,})"
    altered = (name for name, digest in base.published.items() if head.published.get(name) != digest)
    return [
        *_section("Published editions altered", (f"- :warning: {_code(name)}" for name in altered)),
        *_section("Not confirmed", (f"- :warning: {markdown_text(one.summary)}" for one in waiting)),
        *([heading, "", *lines, ""] if lines else []),
    ]


def review(
    base: Snapshot, head: Snapshot, name: str, reasons: Mapping[str, str], waiting: Iterable[Amendment]
) -> str:
    """`reasons` are those of the errata, by the id of a revised or withdrawn vector."""
    old, new = base.vectors, head.vectors
    kept = old.keys() & new.keys()
    revised = {
        id_ for id_ in kept if (old[id_].digest, old[id_].revision) != (new[id_].digest, new[id_].revision)
    }
    relabelled = {
        id_
        for id_ in kept - revised
        if (entry_of(old[id_]), old[id_].requirements) != (entry_of(new[id_]), new[id_].requirements)
    }
    changes = [
        *_wording_sections(base, head, waiting),
        *_vector_section("Vectors added", new.keys() - old.keys(), {}),
        *_vector_section("Vectors revised", revised, reasons),
        *_vector_section("Vectors with other features, tags, citations or standing", relabelled, {}),
        *_vector_section("Vectors withdrawn", old.keys() - new.keys(), reasons),
    ]
    before, after = base.figures(), head.figures()
    rows = (f"| {key} | {before[key]:,} | {after[key]:,} | {after[key] - before[key]:+,} |" for key in after)
    table = ["### Coverage", "", "| | Before | After | Change |", "|---|--:|--:|--:|", *rows]
    changes = changes or ["No normative text and no vector has changed.", ""]
    return "\n".join([f"## Changes to the standard since {_code(name)}", "", *changes, *table])


def review_tree(root: Path, ref: str) -> str:
    head, errata = read_snapshot(root), read_errata(root / "editions")
    revisions = {id_: reason for (id_, _), reason in sorted(errata.revisions.items())}
    return review(snapshot_at(root, ref), head, ref, {**revisions, **errata.withdrawals}, unconfirmed(root))
