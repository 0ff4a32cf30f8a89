"""The corpus as the gate holds it, and what it owes to the published editions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from onnx_conformance.corpus.edition import INDEX, Edition, published_editions
from onnx_conformance.corpus.files import read_as, read_vector_file
from onnx_conformance.corpus.manifest import DRAFT, digest_of_entries
from onnx_conformance.corpus.vector import Vector, load_vector
from tools.gate.cache import key_of, of_each_file
from tools.gate.entries import EntryTexts, kept_entry_texts
from tools.gate.file_checks import SoundFile
from tools.gate.problem import BuildProblem
from tools.gate.settings import Settings
from tools.gate.sources import sources
from tools.gate.succession import succession_breaches

_FIRST_LINE = 2  # a file has a vector to a line, after its head


class _Unparsed(msgspec.Struct):
    vectors: list[msgspec.Raw]


@dataclass(frozen=True)
class Corpus:
    """The vectors of the files that are valid, without their content, and the file and line of each.

    `digests` are the files'.
    """

    folder: Path
    vectors: tuple[Vector, ...]
    lines: Mapping[str, int]
    edition: Edition
    digests: Mapping[Path, str] = field(default_factory=dict)

    def file(self, triple: str) -> Path:
        return self.folder / f"{triple}.json"

    def place(self, vector_id: str) -> tuple[str, int]:
        return str(self.file(vector_id.rpartition("/")[0])), self.lines.get(vector_id, 1)

    def with_content(self, ids: Iterable[str]) -> Iterator[Vector]:
        """These vectors in full. The others in their files are not parsed."""
        lines = defaultdict(list)
        for id_ in ids:
            lines[id_.rpartition("/")[0]].append(self.lines[id_])
        for triple, own in lines.items():
            records = read_as(_Unparsed, self.file(triple)).vectors
            yield from (load_vector(msgspec.json.decode(records[line - _FIRST_LINE])) for line in own)


def read_corpus(
    settings: Settings, valid: Mapping[Path, SoundFile], whole: bool
) -> tuple[Corpus, list[BuildProblem]]:
    """It is held against the editions only if it is `whole`: if no file of it is broken."""
    folder, problems = settings.root / "vectors", []
    digests = {path: sound.digest for path, sound in valid.items()}
    code = key_of(sources().digest(read_vector_file.__module__, key_of.__module__), sources().texts[__name__])
    files = of_each_file(settings.cache / "corpus.pickle", code, digests, _without_content)
    vectors = tuple(vector for file in files.values() for vector in file)
    lines = {vector.id: line for file in files.values() for line, vector in enumerate(file, _FIRST_LINE)}
    texts = kept_entry_texts(settings.cache, digests, files.__getitem__)
    digest = digest_of_entries(texts.items())
    try:
        names = {edition.digest: edition.name for edition in published_editions(settings.root / "editions")}
        corpus = Corpus(folder, vectors, lines, Edition(names.get(digest, DRAFT), digest), digests)
        problems = list(_edition_problems(corpus, texts, settings)) if whole else []
    except (ValueError, KeyError, OSError, EOFError) as error:
        corpus = Corpus(folder, vectors, lines, Edition(DRAFT, digest), digests)
        message = f"the published editions cannot be read: {error}"
        problems.append(
            BuildProblem("edition", str(settings.root / "editions"), 1, message, "Restore the file")
        )
    return corpus, problems


def _without_content(path: Path) -> list[Vector]:
    return [replace(vector, content={}) for vector in read_vector_file(path)]


def _edition_problems(corpus: Corpus, texts: EntryTexts, settings: Settings) -> Iterator[BuildProblem]:
    index, editions = corpus.folder / INDEX, settings.root / "editions"
    if index.exists() and index.read_text().strip() != corpus.edition.digest:
        yield BuildProblem(
            "edition", str(index), 1, "this is not the digest of the vectors", "Run `make vectors`"
        )
    for breach in succession_breaches(texts, editions, settings.cache):
        message, _, cure = str(breach).partition("; ")
        place = corpus.place(breach.id) if "/" in breach.id else (str(editions / breach.id), 1)
        yield BuildProblem("edition", *place, message, cure[:1].upper() + cure[1:] or "Undo the change")
