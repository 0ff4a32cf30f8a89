"""What a corpus owes to the editions before it, beyond what a harness can see without the profiles."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from onnx_conformance.claims.profiles import KIND_OF_CLASS, PROFILES
from onnx_conformance.corpus.edition import Breach, corpus_breaches, edition_breaches, unrevised
from onnx_conformance.corpus.manifest import Entry, Errata, Listed, Manifest


def succession_breaches(vectors: Iterable[Listed], editions: Path) -> list[Breach]:
    return corpus_breaches(vectors, editions, _breaches)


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
