"""A manifest: all that selection and the checking of a report need to know of an edition's vectors."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from onnx_conformance.formats.canonical import canonical_json
from onnx_conformance.model.features import Features, load_features, store_features

DRAFT = "draft"


class Listed(Protocol):
    """What a vector and its entry in a manifest have in common."""

    @property
    def id(self) -> str: ...
    @property
    def revision(self) -> int: ...
    @property
    def digest(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def informative(self) -> bool: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def features(self) -> Features: ...


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    revision: int
    digest: str
    kind: str
    informative: bool
    tags: tuple[str, ...]
    features: Features


@dataclass(frozen=True)
class Errata:
    """Why published vectors changed: reasons by id and new revision, and by the id of a withdrawn vector."""

    revisions: Mapping[tuple[str, int], str] = field(default_factory=dict)
    withdrawals: Mapping[str, str] = field(default_factory=dict)

    def revision_of(self, vector_id: str) -> int:
        """The revision that a vector bears now."""
        revision = 1
        while (vector_id, revision + 1) in self.revisions:
            revision += 1
        return revision


@dataclass(frozen=True)
class Manifest:
    edition: str
    digest: str
    entries: tuple[Entry, ...]
    errata: Errata = Errata()


def entry_of(vector: Listed) -> Entry:
    return Entry(
        vector.id,
        vector.revision,
        vector.digest,
        vector.kind,
        vector.informative,
        vector.tags,
        vector.features,
    )


def entries_of(vectors: Iterable[Listed]) -> Iterator[Entry]:
    """Entries in which equal tags and features are one object, so that a whole corpus stays small."""
    shared: dict[str, Any] = {}

    def one(value: Any) -> Any:
        return shared.setdefault(repr(value), value)

    for vector in vectors:
        features = vector.features
        features = Features(**{name: one(member) for name, member in vars(features).items()})
        yield replace(entry_of(vector), tags=one(vector.tags), features=features)


def corpus_digest(vectors: Iterable[Listed]) -> str:
    """SHA-256 of the canonical JSON of the array of entries, in the order of their ids."""
    entries = sorted((vector.id, canonical_json(store_entry(vector))) for vector in vectors)
    return hashlib.sha256(b"[" + b",".join(text for _, text in entries) + b"]").hexdigest()


def store_entry(vector: Listed) -> dict[str, Any]:
    return {
        "id": vector.id,
        "revision": vector.revision,
        "digest": vector.digest,
        "kind": vector.kind,
        "informative": vector.informative,
        "tags": list(vector.tags),
        "features": store_features(vector.features),
    }


def load_entry(stored: Mapping[str, Any]) -> Entry:
    """Only `id` and `kind` are needed, so that an example can leave out what does not bear on it."""
    return Entry(
        stored["id"],
        stored.get("revision", 1),
        stored.get("digest", ""),
        stored["kind"],
        stored.get("informative", False),
        tuple(stored.get("tags", ())),
        load_features(stored.get("features", {})),
    )


def store_manifest(manifest: Manifest) -> dict[str, Any]:
    """The members of a manifest file that follow `format` and `format_version`."""
    return {
        "edition": manifest.edition,
        "digest": manifest.digest,
        "revisions": [
            {"id": vector_id, "revision": revision, "reason": reason}
            for (vector_id, revision), reason in sorted(manifest.errata.revisions.items())
        ],
        "withdrawals": [
            {"id": vector_id, "reason": reason}
            for vector_id, reason in sorted(manifest.errata.withdrawals.items())
        ],
        "vectors": [store_entry(entry) for entry in manifest.entries],
    }


def load_manifest(stored: Mapping[str, Any]) -> Manifest:
    entries = tuple(map(load_entry, stored["vectors"]))
    return Manifest(stored["edition"], stored["digest"], entries, load_errata(stored))


def load_errata(stored: Mapping[str, Any]) -> Errata:
    return Errata(
        {(item["id"], item["revision"]): item["reason"] for item in stored.get("revisions", ())},
        {item["id"]: item["reason"] for item in stored.get("withdrawals", ())},
    )
