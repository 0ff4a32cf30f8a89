"""Vector files: one for each triple, at `<root>/<domain>/<operator>/<version>.json`."""

import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from onnx_conformance.corpus.vector import Vector, least_format_version, load_vector, store_vector
from onnx_conformance.formats.schemas import header
from onnx_conformance.resources import VECTORS

_T = TypeVar("_T")


def vector_files(root: Path = VECTORS, operators: Collection[str] = ()) -> list[Path]:
    """The files of a corpus, or of some of its operators, in the order of their triples."""
    folders = (folder for folder in root.glob("*/*") if not operators or folder.name in operators)
    paths = [path for folder in folders for path in folder.glob("*.json")]
    return sorted(paths, key=lambda path: (path.parent.parts, path.stem.zfill(8)))


def read_vector_file(path: Path) -> list[Vector]:
    """Read a file that is known to be sound. The shipped corpus is checked by the build, not on each run."""
    return [load_vector(record) for record in read_as(dict[str, Any], path)["vectors"]]


def read_as(form: type[_T], path: Path) -> _T:
    """As much of a sound file as `form` names. The rest is passed over, ten times as fast as it is parsed."""
    data = path.read_bytes()
    return msgspec.json.decode(data.decode(json.detect_encoding(data)), type=form)


def iter_vectors(root: Path = VECTORS, operators: Collection[str] = ()) -> Iterator[Vector]:
    """The vectors of a sound corpus, one file in memory at a time."""
    for path in vector_files(root, operators):
        yield from read_vector_file(path)


def render_vector_file(triple: str, vectors: Iterable[Vector]) -> bytes:
    """The bytes of a vector file: vectors sorted by id, one to a line, so that a diff names what changed.

    It has the lowest version of the format that can hold them, which the most harnesses read.
    """
    ordered = sorted(vectors, key=lambda vector: vector.id)
    records = list(map(store_vector, ordered))
    head = header("vectors", max(map(least_format_version, ordered), default=1)) | {
        "triple": triple,
        "count": len(records),
    }
    lines = ",\n".join(json.dumps(record, separators=(",", ":"), ensure_ascii=False) for record in records)
    return f'{json.dumps(head)[:-1]}, "vectors": [\n{lines}\n]}}\n'.encode()
