"""Published vectors that an erratum has revised or withdrawn, which earlier exports and reports need.

They lie in vector files, in a folder for each revision, so that no file has an id twice.
"""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from onnx_conformance.corpus.files import iter_vectors, read_vector_file, render_vector_file
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.writing import write_atomically

_FOLDER = "superseded"


def superseded_vectors(editions: Path, operators: Collection[str] = ()) -> Iterator[Vector]:
    for root in sorted(editions.glob(f"{_FOLDER}/*/")):
        yield from iter_vectors(root, operators)


def keep_superseded(vectors: Iterable[Vector], editions: Path) -> None:
    for vector in vectors:
        path = editions / _FOLDER / f"revision-{vector.revision}" / f"{vector.triple}.json"
        others = [kept for kept in read_vector_file(path) if kept.id != vector.id] if path.exists() else []
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, render_vector_file(vector.triple, [*others, vector]))
