"""A manifest: all that selection and the checking of a report need to know of an edition's vectors."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.canonical import canonical_json
from onnx_conformance.formats.records import Stored, load, objects, store
from onnx_conformance.model.features import Features, OperatorUse, load_features, store_features

DRAFT = "draft"

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    revision: int
    digest: str
    kind: str
    informative: bool
    tags: tuple[str, ...]
    features: Features


Listed: TypeAlias = Vector | Entry  # either serves wherever the content is not needed


@dataclass(frozen=True)
class _Erratum:
    id: str
    revision: int = 0
    reason: str = ""


@dataclass(frozen=True)
class Errata:
    """Reasons: by a vector's id and new revision, by a withdrawn vector, and by a retired requirement."""

    revisions: Mapping[tuple[str, int], str] = field(default_factory=dict)
    withdrawals: Mapping[str, str] = field(default_factory=dict)
    retirements: Mapping[str, str] = field(default_factory=dict)

    def revision_of(self, vector_id: str) -> int:
        """The revision that a vector bears now."""
        revision = 1
        while (vector_id, revision + 1) in self.revisions:
            revision += 1
        return revision


@dataclass(frozen=True)
class Manifest:
    """`names`, which no file holds, are those of all the editions that are known to have this corpus."""

    edition: str
    digest: str
    entries: tuple[Entry, ...]
    errata: Errata = Errata()
    names: tuple[str, ...] = ()


def entry_of(vector: Listed) -> Entry:
    return Entry(*[getattr(vector, name) for name in Entry.__match_args__])


def entries_of(vectors: Iterable[Listed]) -> Iterator[Entry]:
    """Entries in which equal tags and parts of features are one object, so that a corpus stays small."""
    shared: dict[str, object] = {}

    def one(value: _T) -> _T:
        return cast(_T, shared.setdefault(repr(value), value))

    for v in vectors:
        f = v.features
        uses = tuple(
            OperatorUse(
                one(u.domain), one(u.operator), u.version, one(u.types), one(u.attributes), u.operands
            )
            for u in f.operators
        )
        features = Features(f.ir_version, one(f.opsets), uses, one(f.element_types), one(f.traits), f.profile)
        yield Entry(v.id, v.revision, v.digest, v.kind, v.informative, one(v.tags), features)


def corpus_digest(vectors: Iterable[Listed]) -> str:
    """SHA-256 of the canonical JSON of the array of entries, in the order of their ids."""
    return digest_of_entries((vector.id, entry_text(vector)) for vector in vectors)


def digest_of_entries(texts: Iterable[tuple[str, bytes]]) -> str:
    """The corpus digest, from the id and the `entry_text` of each vector."""
    return hashlib.sha256(b"[" + b",".join(text for _, text in sorted(texts)) + b"]").hexdigest()


def entry_text(vector: Listed) -> bytes:
    return canonical_json(store_entry(vector))


def store_entry(vector: Listed) -> JsonObject:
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
    revision, digest = stored.get("revision", 1), stored.get("digest", "")
    informative, tags = stored.get("informative", False), tuple(stored.get("tags", ()))
    features = load_features(stored.get("features", {}))
    return Entry(stored["id"], revision, digest, stored["kind"], informative, tags, features)


def store_manifest(manifest: Manifest) -> JsonObject:
    """The members of a manifest file that follow `format` and `format_version`."""
    errata = manifest.errata
    return {
        "edition": manifest.edition,
        "digest": manifest.digest,
        "revisions": [store(_Erratum(*key, reason)) for key, reason in sorted(errata.revisions.items())],
        "withdrawals": [
            store(_Erratum(id_, 0, reason)) for id_, reason in sorted(errata.withdrawals.items())
        ],
        "vectors": [store_entry(entry) for entry in manifest.entries],
    }


def load_manifest(stored: Stored) -> Manifest:
    entries = tuple(map(load_entry, objects(stored, "vectors")))
    return Manifest(str(stored["edition"]), str(stored["digest"]), entries, load_errata(stored))


def load_errata(stored: Stored) -> Errata:
    members = ("revisions", "withdrawals", "retirements")
    revised, *gone = (load(list[_Erratum], stored.get(member, ())) for member in members)
    return Errata(
        {(e.id, e.revision): e.reason for e in revised}, *({e.id: e.reason for e in own} for own in gone)
    )
