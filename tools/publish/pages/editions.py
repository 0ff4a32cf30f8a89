"""The page of what each edition changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.corpus.manifest import DRAFT, Errata
from tools.gate.edition_text import EditionChange
from tools.gate.summary import Summary
from tools.publish.changes import edition_changes
from tools.publish.pages.site import requirement_url, triple_url, vector_url, write_page


class ChangeRow(NamedTuple):
    """One change, or the `vectors` that were added to one triple."""

    id: str
    url: str
    reason: str
    was: str = ""
    now: str = ""
    vectors: int = 1


def write_editions(site: Path, folder: Path, errata: Errata, summary: Summary) -> None:
    changes = edition_changes(folder)
    if summary.edition == DRAFT:
        published: dict[str, str] = defaultdict(str)
        for change in chain(*changes.values()):
            published[change.id] += change.reason
        changes[DRAFT] = [
            change for change in _as_changes(errata) if change.reason not in published[change.id]
        ]
    editions = {
        name: {kind: list(_rows(kind, list(own), summary)) for kind, own in groupby(all_, lambda c: c.kind)}
        for name, all_ in reversed(changes.items())
    }
    write_page(site, "explore/editions.html", "editions.html", editions=editions, summary=summary)


def _as_changes(errata: Errata) -> Iterator[EditionChange]:
    yield from (
        EditionChange("Vectors revised", id_, reason) for (id_, _), reason in errata.revisions.items()
    )
    yield from (EditionChange("Vectors withdrawn", id_, reason) for id_, reason in errata.withdrawals.items())
    yield from (
        EditionChange("Requirements removed", id_, reason) for id_, reason in errata.retirements.items()
    )


def _rows(kind: str, changes: Sequence[EditionChange], summary: Summary) -> Iterator[ChangeRow]:
    if kind != "Vectors added":
        yield from (ChangeRow(c.id, _url(c.id, summary), c.reason, c.was, c.now) for c in changes)
        return
    added = defaultdict(list)
    for change in changes:
        triple, _, name = change.id.rpartition("/")
        added[triple].append(name)
    for triple, names in added.items():
        remains = any(f"{triple}/{name}" in summary.purposes for name in names)
        yield ChangeRow(triple, triple_url(triple) * remains, ", ".join(names), vectors=len(names))


def _url(id_: str, summary: Summary) -> str:
    """Empty for what this build no longer has, and for prose."""
    return (
        vector_url(id_) if id_ in summary.purposes else requirement_url(id_) if id_ in summary.support else ""
    )
