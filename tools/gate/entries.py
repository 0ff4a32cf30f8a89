"""The entries of a corpus as canonical JSON, kept for each file, so that one edit does not read them all."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.manifest import Listed, entry_text
from tools.gate.cache import of_each_file
from tools.gate.sources import sources

# By vector id.
EntryTexts = dict[str, bytes]


def entry_texts(vectors: Iterable[Listed]) -> EntryTexts:
    return {vector.id: entry_text(vector) for vector in vectors}


def kept_entry_texts(
    cache: Path, digests: Mapping[Path, str], read: Callable[[Path], Iterable[Listed]] = read_vector_file
) -> EntryTexts:
    """Of the files that have these digests."""
    code = sources().digest(__name__)
    found = of_each_file(cache / "entries.pickle", code, digests, lambda path: entry_texts(read(path)))
    return {id_: text for own in found.values() for id_, text in own.items()}
