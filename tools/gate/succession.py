"""What a corpus owes to the editions before it, beyond what a harness can see without the profiles."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from onnx_conformance.claims.profiles import KIND_OF_CLASS, PROFILES
from onnx_conformance.corpus.edition import (
    Breach,
    Edition,
    edition_breaches,
    published_editions,
    published_manifest,
    read_errata,
    unrevised,
)
from onnx_conformance.corpus.manifest import Entry, Errata, Manifest, digest_of_entries, load_entry
from onnx_conformance.corpus.vector import content_digest
from tools.gate.cache import file_digest, key_of, remembered
from tools.gate.edition_text import read_text
from tools.gate.entries import EntryTexts, entry_texts
from tools.gate.sources import sources


def succession_breaches(texts: EntryTexts, editions: Path, cache: Path) -> list[Breach]:
    """An entry that is still as an edition published it breaks nothing, so only the others are examined."""
    errata, breaches = read_errata(editions), []
    for edition in published_editions(editions):
        name = edition.name
        file = editions / f"{name}.json.gz"
        key = key_of(sources().digest(__name__), file_digest(file))
        kept = cache / f"edition-{name}.pickle"
        head, then, intact, admitted = remembered(kept, key, partial(_read, name, editions))
        if not intact or Edition(head.edition, head.digest) != edition:
            breaches.append(Breach(file.name, "no longer has its digest; restore the file"))
        for profile, digest in read_text(name, editions).profiles.items():
            if intact and admitted.get(profile) != digest:
                change = f"had other vectors in the profile {profile}, and its reports rest on those"
                breaches.append(
                    Breach(file.name, f"{change}; restore the profile, and add one of another name")
                )
        changed = [id_ for id_, text in then.items() if texts.get(id_) != text]
        now = _entries(texts, {*changed, *head.errata.withdrawals, *errata.withdrawals})
        breaches += _breaches(replace(head, entries=_entries(then, changed)), now, errata)
    return list(dict.fromkeys(breaches))


def _read(name: str, editions: Path) -> tuple[Manifest, EntryTexts, bool, dict[str, str]]:
    """A manifest, its entries apart, whether they have its digest, and what today's profiles make of them."""
    manifest = published_manifest(name, editions)
    texts = entry_texts(manifest.entries)
    intact = len(texts) == len(manifest.entries) and digest_of_entries(texts.items()) == manifest.digest
    return replace(manifest, entries=()), texts, intact, profile_digests(manifest.entries)


def profile_digests(entries: Iterable[Entry]) -> dict[str, str]:
    """For each profile, of the ids of the vectors that it admits."""
    admitted = defaultdict(list)
    for entry in entries:
        for profile in _profiles(entry):
            admitted[profile].append(entry.id)
    return {profile: content_digest(sorted(ids)) for profile, ids in sorted(admitted.items())}


def _entries(texts: EntryTexts, ids: Iterable[str]) -> tuple[Entry, ...]:
    return tuple(load_entry(json.loads(texts[id_])) for id_ in ids if id_ in texts)


def _breaches(published: Manifest, entries: Sequence[Entry], errata: Errata) -> list[Breach]:
    """A vector whose features take it out of a profile has stopped counting there."""
    breaches, now = edition_breaches(published, entries, errata), {entry.id: entry for entry in entries}
    for old in published.entries:
        new = now.get(old.id)
        relabelled = new and (new.revision, new.digest) == (old.revision, old.digest) and new != old
        if new and relabelled and not old.informative and (left := _profiles(old) - _profiles(new)):
            change = f"counted in edition {published.edition}, and has left the profile {min(left)}"
            breaches.append(unrevised(old, change))
    return breaches


def _profiles(entry: Entry) -> set[str]:
    classes = (class_ for class_, kind in KIND_OF_CLASS.items() if kind == entry.kind)
    return {
        name for class_ in classes for name, own in PROFILES[class_].items() if own.admits(entry.features)
    }
