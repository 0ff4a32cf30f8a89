"""The page of what each edition changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from onnx_conformance.corpus.edition import published_editions
from onnx_conformance.corpus.manifest import DRAFT, Errata
from tools.gate.summary import Summary
from tools.publish.pages.site import requirement_url, triple_url, vector_url, write_page


class Change(NamedTuple):
    kind: str
    id: str
    reason: str = ""
    was: str = ""
    now: str = ""


class ChangeRow(NamedTuple):
    """One change, or the `vectors` that were added to one triple."""

    id: str
    url: str
    reason: str
    was: str = ""
    now: str = ""
    vectors: int = 1


def write_editions(site: Path, folder: Path, errata: Errata, summary: Summary) -> None:
    changes: dict[str, list[Change]] = {edition.name: [] for edition in published_editions(folder)}
    if summary.edition == DRAFT:
        published = {(change.id, change.reason) for own in changes.values() for change in own}
        changes[DRAFT] = [c for c in _as_changes(errata) if (c.id, c.reason) not in published]
    editions = {
        name: {kind: list(_rows(kind, list(own), summary)) for kind, own in groupby(all_, lambda c: c.kind)}
        for name, all_ in reversed(changes.items())
    }
    write_page(site, "explore/editions.html", "editions.html", editions=editions, summary=summary)


def _as_changes(errata: Errata) -> Iterator[Change]:
    yield from (Change("Vectors revised", id_, reason) for (id_, _), reason in errata.revisions.items())
    yield from (Change("Vectors withdrawn", id_, reason) for id_, reason in errata.withdrawals.items())
    yield from (Change("Requirements removed", id_, reason) for id_, reason in errata.retirements.items())


def _rows(kind: str, changes: Sequence[Change], summary: Summary) -> Iterator[ChangeRow]:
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
