"""Vector files from elsewhere, which have to keep the rules of the format."""

from pathlib import Path

from onnx_conformance.corpus.vector import Vector, load_vector
from onnx_conformance.formats.schemas import read_document


def read_foreign_file(path: Path) -> list[Vector]:
    from onnx_conformance.corpus.file_rules import vector_file_problems

    return list(map(load_vector, read_document(path, "vectors", vector_file_problems)["vectors"]))
