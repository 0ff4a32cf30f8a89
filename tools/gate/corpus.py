"""Reads the corpus as if a stranger had written it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from onnx_conformance.corpus.edition import INDEX, Edition, corpus_breaches, published_editions
from onnx_conformance.corpus.file_rules import vector_file_problems
from onnx_conformance.corpus.files import read_vector_file, vector_files
from onnx_conformance.corpus.manifest import DRAFT, corpus_digest
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.strict_json import read_json
from tools.gate.cache import keep, recall
from tools.gate.problem import BuildProblem
from tools.gate.settings import Settings, package_digest

_REGENERATE = "Mend its recipe and run `make vectors`"


@dataclass(frozen=True)
class Corpus:
    """The vectors of the files that are valid, and the file and line of each."""

    folder: Path
    vectors: tuple[Vector, ...]
    lines: Mapping[str, int]
    edition: Edition

    def file(self, triple: str) -> Path:
        return self.folder / f"{triple}.json"

    def place(self, vector_id: str) -> tuple[str, int]:
        return str(self.file(vector_id.rpartition("/")[0])), self.lines.get(vector_id, 1)


def _file_problems(path: Path) -> list[BuildProblem]:
    try:
        document = read_json(path)
    except InputError as error:
        return [BuildProblem("vector-schema", str(path), 1, str(error), _REGENERATE)]
    problems = []
    for found in vector_file_problems(document):
        steps = found.path.replace("]", "[").split("[")
        line = int(steps[1]) + 2 if steps[0] == "$.vectors" and len(steps) > 1 else 1  # a vector to a line
        problems.append(BuildProblem("vector-schema", str(path), line, str(found), _REGENERATE))
    triple = document.get("triple") if isinstance(document, dict) else None
    if not problems and not path.as_posix().endswith(f"/{triple}.json"):
        message = f"the vectors of {triple} are in the file of another triple"
        problems.append(BuildProblem("vector-schema", str(path), 1, message, _REGENERATE))
    return problems


def check_files(settings: Settings, pool: Executor) -> tuple[dict[Path, bytes], list[BuildProblem]]:
    """The valid files with their digests. One is checked again only if it or the package has changed."""
    folder, code, kept = settings.root / "vectors", package_digest(), settings.cache / "valid-files.pickle"
    valid = recall(kept, code, dict) or {}
    digests = {path: hashlib.sha256(path.read_bytes()).digest() for path in vector_files(folder)}
    changed = [path for path, digest in digests.items() if valid.get(path) != digest]
    problems = [problem for found in pool.map(_file_problems, changed, chunksize=8) for problem in found]
    broken = {problem.path for problem in problems}
    valid = {path: digest for path, digest in digests.items() if str(path) not in broken}
    keep(kept, code, valid)
    return valid, problems


def read_corpus(settings: Settings, valid: Iterable[Path], whole: bool) -> tuple[Corpus, list[BuildProblem]]:
    """It is held against the editions only if it is `whole`: if no file of it is broken."""
    folder, problems = settings.root / "vectors", []
    files = [read_vector_file(path) for path in valid]
    vectors = tuple(vector for file in files for vector in file)
    lines = {vector.id: line for file in files for line, vector in enumerate(file, 2)}
    digest = corpus_digest(vectors)
    try:
        names = {edition.digest: edition.name for edition in published_editions(settings.root / "editions")}
        corpus = Corpus(folder, vectors, lines, Edition(names.get(digest, DRAFT), digest))
        problems = list(_edition_problems(corpus, settings.root / "editions")) if whole else []
    except (ValueError, KeyError, OSError, EOFError) as error:
        corpus = Corpus(folder, vectors, lines, Edition(DRAFT, digest))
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
    for breach in corpus_breaches(corpus.vectors, editions):
        message, _, cure = str(breach).partition("; ")
        place = corpus.place(breach.id) if "/" in breach.id else (str(editions / breach.id), 1)
        yield BuildProblem("edition", *place, message, cure[:1].upper() + cure[1:] or "Undo the change")
