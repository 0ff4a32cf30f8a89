"""The record of wording: each normative passage as an editor last confirmed it, with its vectors.

No program can read a sentence. So a passage that differs from the record stops the build until an editor has
looked at the vectors that check it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

from onnx_conformance.corpus.vector import content_digest
from onnx_conformance.formats.writing import write_atomically
from tools.gate import records
from tools.gate.edition_text import last_wording
from tools.gate.problem import BuildProblem, line_of
from tools.gate.wording_vectors import Citation, fingerprints

FOLDER = "spec/records/wording"
TERM = "Term: "
STEP = " / "  # between the headings that lead to a subclause

_HEAD = "# Written by `make confirm`. An entry that is edited by hand no longer has its seal.\n"
_LOST = "removed.toml"  # for the removal of a passage that had no entry
_NAMED = 12  # requirements, after which the record names their families
_REQUIREMENT = re.compile(r"[a-z][a-z0-9_-]*(\.[A-Za-z0-9_-]+)+")


def is_requirement(id_: str) -> bool:
    return bool(_REQUIREMENT.fullmatch(id_))


@dataclass(frozen=True)
class Passage:
    """A requirement, a term, a schema, or the prose and tables that stand directly under one heading.

    `text` has a line for each paragraph, item or row. `within` is the id of the passage around it. `cites`
    are the terms and labels to which it refers, and `names` those by which it is referred to.
    """

    id: str
    text: tuple[str, ...]
    docname: str
    path: str
    line: int
    within: str = ""
    cites: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Confirmation:
    """An entry of the record. One that has no `text` confirms a removal.

    A requirement has the `fingerprints` of its `vectors`. Prose has the `requirements` that rely on it.
    Where only the vectors were confirmed for `reason`, `text_reason` is that of the last change of the text.
    """

    id: str
    source: Path
    reason: str = ""
    seal: str = ""
    text: tuple[str, ...] = ()
    vectors: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    text_reason: str = ""

    @property
    def why_worded(self) -> str:
        return self.text_reason or self.reason

    def sealed(self) -> "Confirmation":
        """So that a search and replace over the whole tree confirms nothing."""
        members = [self.id, self.reason, *map(list, (self.text, self.vectors, self.requirements))]
        members += [self.text_reason] if self.text_reason else []
        return replace(self, seal=content_digest(members)[:12])


@dataclass(frozen=True)
class Amendment:
    """A passage that is not as confirmed. `new` is the entry that it would have, less the reason."""

    old: Confirmation
    new: Confirmation
    place: tuple[str, int]
    checked_by: Mapping[str, Sequence[Citation]]

    @property
    def summary(self) -> str:
        return f"{self.new.id} {change_between(self.old, self.new) or 'has an entry that was edited by hand'}"

    @property
    def problem(self) -> BuildProblem:
        return BuildProblem("wording", *self.place, self.summary, "Check its vectors with `make confirm`")


def change_between(old: Confirmation, new: Confirmation) -> str:
    if old.text == new.text:
        return "has other vectors" if old.vectors != new.vectors else ""
    return "is new" if not old.text else "is reworded" if new.text else "is removed"


def differing(old: Sequence[str], new: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lines that have gone, and those that have come."""
    edits = [edit for edit in SequenceMatcher(None, old, new, False).get_opcodes() if edit[0] != "equal"]
    gone = [line for _, start, end, _, _ in edits for line in old[start:end]]
    return gone, [line for _, _, _, start, end in edits for line in new[start:end]]


def read_record(root: Path) -> dict[str, Confirmation]:
    return {entry.id: entry for entry in records.load(Confirmation, root / FOLDER)}


def write_record(root: Path, entries: Iterable[Confirmation]) -> None:
    """A file for each page, in the order of the ids, so that two branches seldom touch the same line."""
    files: dict[Path, str] = dict.fromkeys((root / FOLDER).glob("*.toml"), "")
    for entry in sorted(entries, key=lambda entry: entry.id):
        files[entry.source] = (files.get(entry.source) or _HEAD) + "\n".join(["", *_toml(entry), ""])
    (root / FOLDER).mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        if text:
            write_atomically(path, text)
        else:
            path.unlink()


def _toml(entry: Confirmation) -> Iterator[str]:
    def quoted(value: str | Sequence[str]) -> str:
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")

    yield from (f"[{quoted(entry.id)}]", f"reason = {quoted(entry.reason)}", f"seal = {quoted(entry.seal)}")
    if entry.text_reason:
        yield f"text_reason = {quoted(entry.text_reason)}"
    for name, lines in (("text", entry.text), ("vectors", entry.vectors)):
        if lines:
            yield from (f"{name} = [", *(f"  {quoted(line)}," for line in lines), "]")
    if entry.requirements:
        yield f"requirements = {quoted(entry.requirements)}"


def amendments(
    root: Path, passages: Mapping[str, Passage], citations: Mapping[str, Sequence[Citation]]
) -> list[Amendment]:
    """Whatever awaits confirmation, in reading order and then the removals.

    A published passage is missed even if its entry has gone with it.
    """
    record, found = read_record(root), []
    for id_, passage in passages.items():
        source = root / FOLDER / f"{Path(passage.docname).name}.toml"
        old = record.get(id_, Confirmation(id_, source))
        new = Confirmation(id_, source, text=passage.text, vectors=fingerprints(citations.get(id_, ())))
        if change_between(old, new) or old != old.sealed():
            if old.text == new.text and old == old.sealed():
                new = replace(new, text_reason=old.why_worded)
            checking = [id_] if is_requirement(id_) else _relying_on(passage, passages)
            if not is_requirement(id_):
                families = sorted({f"{name.partition('.')[0]}.*" for name in checking})
                new = replace(new, requirements=tuple(checking if len(checking) <= _NAMED else families))
            checked_by = {name: citations.get(name, ()) for name in checking}
            found.append(Amendment(old, new, (passage.path, passage.line), checked_by))
    published = last_wording(root / "editions")
    unrecorded = {id_: Confirmation(id_, root / FOLDER / _LOST, text=text) for id_, text in published.items()}
    for id_, old in (unrecorded | record).items():
        if id_ not in passages and (old.text or old != old.sealed()):
            place = str(old.source), line_of(old.source, f'["{id_}"]')
            found.append(Amendment(old, Confirmation(id_, old.source), place, {}))
    return found


def _relying_on(prose: Passage, passages: Mapping[str, Passage]) -> list[str]:
    """The requirements that stand under the prose, use its term, or cite it, or whose subclause cites it.

    Where there are none, those of the passage around it.
    """
    term = prose.id.removeprefix(TERM) if prose.id.startswith(TERM) else None
    relying = [
        box.id
        for box in passages.values()
        if is_requirement(box.id)
        if (box.within + STEP).startswith(prose.id + STEP)
        or prose.names & (box.cites | passages.get(box.within, box).cites)
        or (term and term.casefold() in " ".join(box.text).casefold())
    ]
    around = passages.get(prose.within)
    return sorted(relying) or (_relying_on(around, passages) if around else [])


def confirm(root: Path, reasons: Iterable[tuple[Amendment, str]]) -> None:
    confirmed = {a.new.id: replace(a.new, reason=" ".join(reason.split())).sealed() for a, reason in reasons}
    write_record(root, (read_record(root) | confirmed).values())


def by_id(passages: Iterable[Passage]) -> dict[str, Passage]:
    """Two passages with one id are recorded as one, so that neither can hide behind the other."""
    alike = defaultdict(list)
    for passage in passages:
        alike[passage.id].append(passage)
    return {id_: replace(own[0], text=tuple(t for p in own for t in p.text)) for id_, own in alike.items()}
