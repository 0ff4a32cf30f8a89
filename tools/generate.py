"""Generate the corpus from its recipes: `python -m tools.generate [--check]`."""

import argparse
import importlib
import os
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from onnx_conformance.corpus.edition import read_errata, write_index
from onnx_conformance.corpus.files import render_vector_file, vector_files
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.generate.build import RecipeError, vectors_of
from onnx_conformance.generate.library import recipes_by_triple
from onnx_conformance.resources import VECTORS
from tools import records

_OTHER_KINDS = ("harness", "validation")


@dataclass(frozen=True)
class Made:
    """The file of one triple, or why there is none."""

    triple: str
    text: bytes = b""
    count: int = 0
    error: str = ""


@cache
def _question_by_triple() -> dict[str, str | None]:
    return {triple: status.question for triple, status in records.statuses().items()}


def _rendered(triple: str, vectors: Sequence[Vector]) -> Made:
    errata = read_errata()
    revised = [replace(vector, revision=errata.revision_of(vector.id)) for vector in vectors]
    return Made(triple, render_vector_file(triple, revised), len(vectors))


def make_evaluation(triple: str) -> Made:
    try:
        return _rendered(
            triple,
            vectors_of(recipes_by_triple([triple.split("/")[1]])[triple], _question_by_triple().get(triple)),
        )
    except Exception as error:
        cause = error.__cause__ or error
        while cause.__cause__:
            cause = cause.__cause__
        frames = [f for f in traceback.extract_tb(cause.__traceback__) if "site-packages" not in f.filename]
        places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[:-4:-1])
        subject = "" if isinstance(error, RecipeError) else f"{triple}: {type(error).__name__}: "
        return Made(triple, error=f"{subject}{error} [{places}]")


def _make_other(kind: str) -> Iterator[Made]:
    grouped = defaultdict(list)
    for vector in importlib.import_module(f"tools.recipes.{kind}").vectors():
        grouped[vector.triple].append(vector)
    return (_rendered(triple, vectors) for triple, vectors in grouped.items())


def make(only: Sequence[str] = (), operators: Sequence[str] = (), jobs: int = 1) -> Iterator[Made]:
    """The files of the whole corpus, or of the families and operators named."""
    for kind in _OTHER_KINDS:
        if not operators and (not only or kind in only):
            yield from _make_other(kind)
    if only and set(only) <= set(_OTHER_KINDS):
        return
    triples = [
        triple
        for triple, group in recipes_by_triple(operators).items()
        if (not only or any(recipe.tag in only for recipe in group))
    ]
    if jobs == 1:
        yield from map(make_evaluation, triples)
    else:
        with ProcessPoolExecutor(jobs) as pool:
            yield from pool.map(make_evaluation, triples, chunksize=4)


def _store(files: Iterable[Made], root: Path, *, check: bool, whole: bool) -> list[str]:
    """Write what differs or, with `check`, only name it. Returns the problems."""
    problems, stale, count, size = [], set(vector_files(root)) if whole else set(), 0, 0
    for made in files:
        path = root / f"{made.triple}.json"
        stale.discard(path)
        count, size = count + made.count, size + len(made.text)
        if made.error:
            problems.append(made.error)
        elif not path.is_file() or path.read_bytes() != made.text:
            if check:
                problems.append(f"{path} is not what its recipes give; run `make vectors`")
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, made.text)
    for path in sorted(stale):
        if check:
            problems.append(f"{path} has no recipe; run `make vectors`")
        else:
            path.unlink()
    print(f"{count} vectors, {size / 1e6:.1f} MB")
    return problems


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.generate", description=__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        help="only these tags of recipes, `harness` or `validation`",
    )
    parser.add_argument("--op", nargs="+", action="extend", default=[], help="only these operators")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any byte would change")
    parser.add_argument("--root", type=Path, default=VECTORS, help="the folder of the corpus")
    options = parser.parse_args(arguments)
    whole = not options.only and not options.op
    files = make(options.only, options.op, (os.cpu_count() or 1) if whole else 1)
    problems = _store(files, options.root, check=options.check, whole=whole)
    if not options.check and whole:
        write_index(options.root)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
