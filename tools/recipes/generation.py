"""The vector files that the recipes give, and their writing."""

import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from onnx_conformance.corpus.edition import read_errata, write_index
from onnx_conformance.corpus.files import render_vector_file, vector_files
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import FORMAT_PREFIX
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.generate.build import RecipeError, vectors_of
from onnx_conformance.generate.library import recipes_by_triple, tags_by_operator
from onnx_conformance.recipes.book import Recipe
from onnx_conformance.resources import VECTORS
from tools.gate import records
from tools.recipes import harness, validation

_OTHER_KINDS = {"harness": harness.vectors, "validation": validation.vectors}


@dataclass(frozen=True)
class GeneratedFile:
    """The file of one triple, or why there is none."""

    triple: str
    text: bytes = b""
    count: int = 0
    error: str = ""


@cache
def _question_by_triple() -> dict[str, str | None]:
    return {triple: status.question for triple, status in records.statuses().items()}


def _rendered(triple: str, vectors: Sequence[Vector]) -> GeneratedFile:
    errata = read_errata()
    revised = [replace(vector, revision=errata.revision_of(vector.id)) for vector in vectors]
    return GeneratedFile(triple, render_vector_file(triple, revised), len(vectors))


def _evaluation_files(seed: int, operator: str) -> list[GeneratedFile]:
    """A triple that only tentative recipes have may turn out to have no vector, and then has no file."""
    files = [_evaluation_file(seed, *item) for item in recipes_by_triple([operator]).items()]
    return [file for file in files if file.count or file.error]


def _evaluation_file(seed: int, triple: str, recipes: Sequence[Recipe]) -> GeneratedFile:
    try:
        return _rendered(triple, vectors_of(recipes, _question_by_triple().get(triple), seed))
    except Exception as error:
        cause = error.__cause__ or error
        while cause.__cause__:
            cause = cause.__cause__
        frames = [f for f in traceback.extract_tb(cause.__traceback__) if "site-packages" not in f.filename]
        places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[:-4:-1])
        subject = "" if isinstance(error, RecipeError) else f"{triple}: {type(error).__name__}: "
        return GeneratedFile(triple, error=f"{subject}{error} [{places}]")


def known_operators() -> set[str]:
    return set(tags_by_operator())


def known_tags() -> set[str]:
    return set(_OTHER_KINDS).union(*tags_by_operator().values())


def generate(tags: Sequence[str], operators: Sequence[str], seed: int) -> Iterator[GeneratedFile]:
    """The files of the whole corpus, or of these tags and operators. The seed moves evaluation vectors."""
    kinds = [kind for kind in _OTHER_KINDS if not operators and (not tags or kind in tags)]
    chosen = [
        operator
        for operator, own in tags_by_operator().items()
        if (not operators or operator in operators) and (not tags or own.intersection(tags))
    ]
    if not kinds and not chosen:
        raise InputError(f"no recipe of {' or '.join(operators)} has the tag {' or '.join(tags)}")
    _question_by_triple()  # an unreadable record is one error, and not one for each triple
    grouped = defaultdict(list)
    for vector in (vector for kind in kinds for vector in _OTHER_KINDS[kind]()):
        grouped[vector.triple].append(vector)
    yield from map(_rendered, grouped, grouped.values())
    with ProcessPoolExecutor() if len(chosen) > 1 else ThreadPoolExecutor(1) as pool:
        for files in pool.map(partial(_evaluation_files, seed), chosen):
            yield from files


def check_root(root: Path, seed: int) -> None:
    """Refuse a folder in which a run would replace or remove something of value."""
    if seed and root.resolve().is_relative_to(VECTORS):
        raise InputError(f"the committed corpus is seed 0; give seed {seed} another folder with --root")
    for path in vector_files(root) if root.resolve() != VECTORS else ():
        if f"{FORMAT_PREFIX}vectors".encode() not in path.read_bytes()[:100]:
            raise InputError(f"{path} is no vector file; give --root a folder of its own")


def store(files: Iterable[GeneratedFile], root: Path, *, check: bool, whole: bool) -> list[str]:
    """Write what differs or, with `check`, only name it. Returns the problems."""
    problems, stale, count, size = [], set(vector_files(root)) if whole else set(), 0, 0
    for file in files:
        path = root / f"{file.triple}.json"
        stale.discard(path)
        count, size = count + file.count, size + len(file.text)
        if file.error:
            problems.append(file.error)
        elif not path.is_file() or path.read_bytes() != file.text:
            if check:
                problems.append(f"{path} is not what its recipes give; run `make vectors`")
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, file.text)
    for path in sorted(stale):
        if check:
            problems.append(f"{path} has no recipe; run `make vectors`")
        else:
            path.unlink()
    if whole and not check:
        write_index(root)
    print(f"{count} vectors, {size / 1e6:.1f} MB")
    return problems
