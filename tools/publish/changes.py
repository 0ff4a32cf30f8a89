"""What an edition changes in the one before it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from onnx_conformance.corpus.edition import ERRATA, published_editions, read_errata
from onnx_conformance.corpus.manifest import Entry, Errata
from onnx_conformance.corpus.vector import content_digest
from onnx_conformance.formats.escaping import markdown_text, one_line
from tools.gate.edition_text import EditionChange, read_text
from tools.gate.obligations import is_reason
from tools.gate.problem import BuildProblem, line_of
from tools.gate.wording import Confirmation, differing, is_requirement, read_record

_SOURCES = ("spec/**/*.md", "spec/records/questions/*.toml")
_CODE = re.compile(r"((?<!`)`[^`]+`(?!`))")
# What the record keeps of the source, and a reader never sees: labels, roles, classes and emphasis.
_MARKUP = re.compile(r"^\([\w.-]+\)=$|\{[\w:-]+\}(?=`)|\{\.[\w-]+\}|(`[^`]+`|\$+[^$]+\$+)|\*(?=\S)|(?<=\S)\*")


def wording_of(record: Mapping[str, Confirmation]) -> dict[str, tuple[str, ...]]:
    return {id_: entry.text for id_, entry in sorted(record.items()) if entry.text}


def text_digest(root: Path) -> str:
    """Of the informative words too, however they are wrapped."""
    paths = (path for pattern in _SOURCES for path in root.glob(pattern))
    words = {path.relative_to(root).as_posix(): path.read_text("utf-8-sig").split() for path in paths}
    return content_digest([words, wording_of(read_record(root))])


def is_text_of(name: str, root: Path) -> bool:
    digest = read_text(name, root / "editions").digest
    return bool(digest) and digest == text_digest(root)


def edition_changes(editions: Path) -> dict[str, list[EditionChange]]:
    """For each published edition, oldest first, what it changed in the one before it, grouped by kind."""
    return {e.name: list(read_text(e.name, editions).changes) for e in published_editions(editions)}


def errata_problems(editions: Path, stated: Collection[str]) -> Iterator[BuildProblem]:
    """A published requirement goes only by erratum, and for good. Every erratum has a reason."""
    errata, path = read_errata(editions), editions / ERRATA

    def problem(id_: str, message: str, cure: str) -> BuildProblem:
        return BuildProblem("edition", str(path), line_of(path, f'"{id_}"'), f"{id_} {message}", cure)

    names = (edition.name for edition in published_editions(editions))
    published = {id_: name for name in names for id_ in read_text(name, editions).passages}
    for id_ in filter(is_requirement, published.keys() - {*stated, *errata.retirements}):
        cure = "Restore it, or list it under [[retirements]]"
        yield problem(id_, f"was a requirement of edition {published[id_]}, and is gone", cure)
    for id_ in errata.retirements.keys() & stated:
        yield problem(id_, "was retired, and its id is never used again", "Give the requirement another id")
    revisions = ((id_, reason) for (id_, _), reason in errata.revisions.items())
    for id_, reason in (*revisions, *errata.withdrawals.items(), *errata.retirements.items()):
        if not is_reason(reason):
            yield problem(
                id_, f"has an erratum whose reason is {reason!r}", "Say in a sentence what was wrong"
            )


def vector_changes(old: Sequence[Entry], new: Sequence[Entry], errata: Errata) -> list[EditionChange]:
    before, after = ({entry.id: entry for entry in entries} for entries in (old, new))
    revised, relabelled = list[EditionChange](), list[EditionChange]()
    for id_ in sorted(id_ for id_ in before.keys() & after.keys() if before[id_] != after[id_]):
        was, now = before[id_], after[id_]
        standing = [("informative" if entry.informative else "counted") for entry in (was, now)]
        standing = standing if len(set(standing)) > 1 else []
        if (was.revision, was.digest) == (now.revision, now.digest):
            relabelled.append(EditionChange("Vectors relabelled", id_, "", *standing))
        else:
            reasons = (errata.revisions.get((id_, n + 1), "") for n in range(was.revision, now.revision))
            revised.append(EditionChange("Vectors revised", id_, " ".join(reasons), *standing))
    gone = sorted(before.keys() - after.keys())
    withdrawn = [EditionChange("Vectors withdrawn", id_, errata.withdrawals.get(id_, "")) for id_ in gone]
    added = [EditionChange("Vectors added", id_) for id_ in sorted(after.keys() - before.keys())]
    return [*revised, *withdrawn, *relabelled, *added]


def wording_changes(
    old: Mapping[str, Sequence[str]], record: Mapping[str, Confirmation], errata: Errata
) -> list[EditionChange]:
    changes, new = [], wording_of(record)
    for id_ in sorted(old.keys() | new.keys(), key=lambda id_: (not is_requirement(id_), id_)):
        was, now = differing(old.get(id_, ()), new.get(id_, ()))
        if was or now:
            how = "added" if id_ not in old else "reworded" if id_ in new else "removed"
            reason = errata.retirements.get(id_) or (record[id_].why_worded if id_ in record else "")
            kind = f"{'Requirements' if is_requirement(id_) else 'Prose'} {how}"
            changes.append(EditionChange(kind, id_, reason, _as_read(was), _as_read(now)))
    return sorted(changes, key=lambda change: (not is_requirement(change.id), change.kind))


def _as_read(lines: Sequence[str]) -> str:
    """Words, code and formulas. A line in bold is a title, and ends in a full stop."""
    titled = (re.sub(r"^\*\*([^*]+)\*\*$", r"\1.", line) for line in lines)
    return " ".join(filter(None, (_MARKUP.sub(lambda mark: mark[1] or "", line) for line in titled)))


def render_changes(name: str, changes: Sequence[EditionChange]) -> str:
    """Markdown with every id, for the archive."""
    counts = Counter(change.kind for change in changes)
    lines = [f"# Changes in edition {name}", *[""] * bool(counts)]
    lines += (f"- {kind}: {count:,}" for kind, count in counts.items())
    for kind, group in groupby(changes, lambda change: change.kind):
        alike = list(group)
        lines += ["", f"## {kind} ({len(alike):,})", "", *map(change_item, alike)]
    return "\n".join([*lines, *([] if changes else ["", "No vector and no normative text has changed."]), ""])


def change_item(change: EditionChange) -> str:
    """An item of a list in Markdown."""
    name = markdown_text(change.id) if set(change.id) & set("`\n") else f"`{change.id}`"
    sides = (f"\n  - {side}: {_prose(t)}" for side, t in (("Was", change.was), ("Now", change.now)) if t)
    return f"- {name}{': ' if change.reason else ''}{_prose(change.reason)}{''.join(sides)}"


def _prose(text: str) -> str:
    """Code stays code, and nothing else is markup."""
    parts = _CODE.split(one_line(text))
    parts[::2] = [re.sub(r"\S+", lambda word: markdown_text(word[0]), part) for part in parts[::2]]
    return "".join(parts)
