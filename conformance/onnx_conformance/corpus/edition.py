"""Editions: the name and digest of the installed corpus, and the frozen manifests of published ones."""

import gzip
import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from onnx_conformance.corpus.files import iter_vectors, read_vector_file
from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.corpus.manifest import (
    DRAFT,
    Entry,
    Errata,
    Listed,
    Manifest,
    corpus_digest,
    entries_of,
    load_errata,
    load_manifest,
    store_manifest,
)
from onnx_conformance.corpus.superseded import keep_superseded, superseded_vectors
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import plural
from onnx_conformance.formats.schemas import header, refuse_problems, schema_problems
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.resources import EDITIONS, VECTORS

INDEX = "index.sha256"
ERRATA = "errata.toml"
_SUFFIX = ".json.gz"


@dataclass(frozen=True)
class Edition:
    name: str
    digest: str


@dataclass(frozen=True)
class Breach:
    """One way in which a corpus breaks what a published edition promised, with the cure."""

    id: str
    message: str

    def __str__(self) -> str:
        return f"{self.id} {self.message}"


def write_index(root: Path = VECTORS, digest: str = "") -> None:
    """Store the corpus digest, so that a filtered run need not read the whole corpus."""
    write_atomically(root / INDEX, f"{digest or corpus_digest(iter_vectors(root))}\n")


def current_edition(root: Path = VECTORS, editions: Path = EDITIONS) -> Edition:
    """The corpus bears the name of the newest edition that has its digest, and is `draft` otherwise."""
    index = root / INDEX
    digest = index.read_text().strip() if index.exists() else corpus_digest(iter_vectors(root))
    return [Edition(DRAFT, digest), *(e for e in published_editions(editions) if e.digest == digest)][-1]


def read_entries(root: Path = VECTORS) -> Iterator[Entry]:
    return entries_of(iter_vectors(root))


def installed_vectors(
    entries: Iterable[Listed], root: Path = VECTORS, editions: Path = EDITIONS
) -> Iterator[Vector]:
    """The listed vectors, from the corpus or from among the revisions that it has replaced."""
    digests = {entry.id: entry.digest for entry in entries}
    if operators := {vector_id.split("/")[1] for vector_id in digests}:
        for vector in chain(iter_vectors(root, operators), superseded_vectors(editions, operators)):
            if digests.get(vector.id) == vector.digest:
                del digests[vector.id]
                yield vector


def keep_published(path: Path, replacement: bytes = b"", editions: Path = EDITIONS) -> None:
    """Before a vector file is replaced or removed, keep what an erratum takes out of a published edition."""
    errata, triple = read_errata(editions), "/".join(path.with_suffix("").parts[-3:])
    named = {
        id_ for id_ in (*errata.withdrawals, *dict(errata.revisions.keys())) if id_.startswith(f"{triple}/")
    }
    if not named or not path.is_file():
        return
    staying = {(v["id"], v["digest"]) for v in json.loads(replacement)["vectors"]} if replacement else set()
    leaving = [v for v in read_vector_file(path) if v.id in named and (v.id, v.digest) not in staying]
    for edition in published_editions(editions) if leaving else ():
        listed = {(e.id, e.revision, e.digest) for e in published_manifest(edition.name, editions).entries}
        keep_superseded([v for v in leaving if (v.id, v.revision, v.digest) in listed], editions)


def published_editions(editions: Path = EDITIONS) -> list[Edition]:
    """Names and digests, which stand on the first line of each manifest, from the oldest to the newest."""
    found = []
    for path in editions.glob(f"*{_SUFFIX}"):
        with gzip.open(path) as file:
            head = json.loads(file.readline().rstrip(b",\n") + b"}")
        found.append(Edition(head["edition"], head["digest"]))
    return sorted(found, key=lambda edition: _rank(edition.name))


def _rank(name: str) -> str:
    """So that 2 comes before 2.1, and that before 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(32), name)


def published_manifest(name: str, editions: Path = EDITIONS) -> Manifest:
    return load_manifest(json.loads(gzip.decompress((editions / f"{name}{_SUFFIX}").read_bytes())))


def find_manifest(digest: str, root: Path = VECTORS, editions: Path = EDITIONS) -> Manifest | None:
    """The manifest with this digest, be it of a published edition or of the installed draft."""
    if names := tuple(edition.name for edition in published_editions(editions) if edition.digest == digest):
        return replace(published_manifest(names[0], editions), names=names)
    if (current := current_edition(root, editions)).digest != digest:
        return None
    return Manifest(current.name, digest, tuple(read_entries(root)), read_errata(editions))


def find_revisions(
    digest: str, ids: Collection[str], root: Path = VECTORS, editions: Path = EDITIONS
) -> dict[str, int] | None:
    """The revisions of those of these vectors that the edition with this digest has, if it is known."""
    listed: Iterable[Listed]
    if current_edition(root, editions) == Edition(DRAFT, digest):
        operators = {operator_of(vector_id) for vector_id in ids}
        listed = iter_vectors(root, operators) if operators else ()
    elif manifest := find_manifest(digest, root, editions):
        listed = manifest.entries
    else:
        return None
    return {vector.id: vector.revision for vector in listed if vector.id in ids}


def read_errata(editions: Path = EDITIONS) -> Errata:
    """The editors' `[[revisions]]`, `[[withdrawals]]` and `[[retirements]]`."""
    path = editions / ERRATA
    if not path.exists():
        return Errata()
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    plain = json.loads(json.dumps(stored, default=str))  # TOML has dates, which a message could not quote
    refuse_problems(schema_problems(plain, "manifest", definition="errata"), f"{path} is not valid")
    return load_errata(stored)


def edition_breaches(published: Manifest, vectors: Iterable[Listed], errata: Errata) -> list[Breach]:
    """How a corpus, with its errata, breaks a published edition."""
    now = {vector.id: vector for vector in vectors}
    edition = f"edition {published.edition}"
    breaches = [
        Breach(vector_id, "was withdrawn, and its id is never used again; give the vector another name")
        for vector_id in sorted(now.keys() & {*published.errata.withdrawals, *errata.withdrawals})
    ]
    for old in published.entries:
        new = now.get(old.id)
        if new is None:
            if old.id not in errata.withdrawals:
                cure = f"restore it, or list it under [[withdrawals]] in {ERRATA}"
                breaches.append(Breach(old.id, f"of {edition} is lost; {cure}"))
        elif new.revision < old.revision:
            breaches.append(Breach(old.id, f"has revision {new.revision}, but {old.revision} in {edition}"))
        elif new.revision == old.revision and new.digest != old.digest:
            breaches.append(unrevised(old, f"has changed since {edition}"))
        elif new.revision == old.revision and new.informative and not old.informative:
            breaches.append(unrevised(old, f"counted in {edition}, and has become informative"))
        elif new.revision > old.revision and (old.id, new.revision) not in errata.revisions:
            cure = f"give one under [[revisions]] in {ERRATA}"
            breaches.append(Breach(old.id, f"has revision {new.revision} without a reason; {cure}"))
    return breaches


def unrevised(published: Entry, change: str) -> Breach:
    cure = f"undo the change, or list revision {published.revision + 1} under [[revisions]] in {ERRATA}"
    return Breach(published.id, f"{change} without a new revision; {cure}")


def corpus_breaches(vectors: Iterable[Listed], editions: Path = EDITIONS) -> list[Breach]:
    """How a corpus breaks any published edition, and any manifest that no longer has its own digest."""
    entries, errata = list(entries_of(vectors)), read_errata(editions)
    breaches = []
    for edition in published_editions(editions):
        manifest = published_manifest(edition.name, editions)
        if {corpus_digest(manifest.entries), manifest.digest} != {edition.digest}:
            breaches.append(Breach(edition.name + _SUFFIX, "no longer has its digest; restore the file"))
        breaches += edition_breaches(manifest, entries, errata)
    return list(dict.fromkeys(breaches))


def check_name(name: str, editions: Path = EDITIONS) -> None:
    """Refuse what cannot name the next edition."""
    if name == DRAFT or not re.fullmatch(r"[0-9a-z][0-9a-z.-]{0,31}", name):
        raise InputError(f"{name!r} cannot name an edition: use digits, lower-case letters, dots and hyphens")
    for edition in published_editions(editions):
        if edition.name == name:
            raise InputError(f"edition {name} is published already, and a published edition never changes")
        if _rank(edition.name) >= _rank(name):
            raise InputError(f"the names of editions ascend, and {name} does not come after {edition.name}")


def freeze_edition(name: str, root: Path = VECTORS, editions: Path = EDITIONS) -> Path:
    """Publish the corpus as an edition, and return the path of its manifest."""
    check_name(name, editions)
    entries = tuple(sorted(read_entries(root), key=lambda entry: entry.id))
    if not entries:
        raise InputError(f"there are no vectors in {root}")
    digest = corpus_digest(entries)
    if breaches := corpus_breaches(entries, editions):
        headline = f"the corpus breaks a published edition in {plural(len(breaches), 'place')}:"
        raise InputError("\n  ".join([headline, *map(str, breaches[:20])]))
    editions.mkdir(parents=True, exist_ok=True)
    path = editions / f"{name}{_SUFFIX}"
    write_atomically(path, _render(Manifest(name, digest, entries, read_errata(editions))))
    write_index(root, digest)
    return path


def _render(manifest: Manifest) -> bytes:
    """Compact JSON with the name and digest on a line of their own, in gzip with no timestamp."""
    body = store_manifest(manifest)
    head = header("manifest") | {key: body.pop(key) for key in ("edition", "digest")}
    text = f"{json.dumps(head)[:-1]},\n{json.dumps(body, separators=(',', ':'))[1:]}\n"
    return gzip.compress(text.encode(), mtime=0)
