"""The corpus as the gate holds it, and what it owes to the published editions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from onnx_conformance.corpus.edition import INDEX, Edition, published_editions
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.manifest import DRAFT, corpus_digest
from onnx_conformance.corpus.vector import Vector
from tools.gate.file_checks import SoundFile
from tools.gate.problem import BuildProblem
from tools.gate.settings import Settings
from tools.gate.succession import succession_breaches


@dataclass(frozen=True)
class Corpus:
    """The vectors of the files that are valid, and the file and line of each. `digests` are the files'."""

    folder: Path
    vectors: tuple[Vector, ...]
    lines: Mapping[str, int]
    edition: Edition
    digests: Mapping[Path, str] = field(default_factory=dict)

    def file(self, triple: str) -> Path:
        return self.folder / f"{triple}.json"

    def place(self, vector_id: str) -> tuple[str, int]:
        return str(self.file(vector_id.rpartition("/")[0])), self.lines.get(vector_id, 1)


def read_corpus(
    settings: Settings, valid: Mapping[Path, SoundFile], whole: bool
) -> tuple[Corpus, list[BuildProblem]]:
    """It is held against the editions only if it is `whole`: if no file of it is broken."""
    folder, problems = settings.root / "vectors", []
    files = [read_vector_file(path) for path in valid]
    vectors = tuple(vector for file in files for vector in file)
    lines = {vector.id: line for file in files for line, vector in enumerate(file, 2)}
    digest, digests = corpus_digest(vectors), {path: sound.digest for path, sound in valid.items()}
    try:
        names = {edition.digest: edition.name for edition in published_editions(settings.root / "editions")}
        corpus = Corpus(folder, vectors, lines, Edition(names.get(digest, DRAFT), digest), digests)
        problems = list(_edition_problems(corpus, settings.root / "editions")) if whole else []
    except (ValueError, KeyError, OSError, EOFError) as error:
        corpus = Corpus(folder, vectors, lines, Edition(DRAFT, digest), digests)
        message = f"the published editions cannot be read: {error}"
        problems.append(
            BuildProblem("edition", str(settings.root / "editions"), 1, message, "Restore the file")
        )
    return corpus, problems


def _edition_problems(corpus: Corpus, editions: Path) -> Iterator[BuildProblem]:
    index = corpus.folder / INDEX
    if index.exists() and index.read_text().strip() != corpus.edition.digest:
        yield BuildProblem(
            "edition", str(index), 1, "this is not the digest of the vectors", "Run `make vectors`"
        )
    for breach in succession_breaches(corpus.vectors, editions):
        message, _, cure = str(breach).partition("; ")
        place = corpus.place(breach.id) if "/" in breach.id else (str(editions / breach.id), 1)
        yield BuildProblem("edition", *place, message, cure[:1].upper() + cure[1:] or "Undo the change")
