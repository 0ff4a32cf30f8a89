"""Publishing the corpus as an edition, once it has passed the gate."""

from pathlib import Path

from onnx_conformance.corpus.edition import freeze_edition
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.manifest import corpus_digest
from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import read_document


def freeze(name: str, root: Path, coverage: Path) -> Path:
    """`coverage` is the coverage.json of a build, which has to be a passing build of this very corpus."""
    if not coverage.exists():
        raise InputError(f"{coverage} does not exist; run `make html` first")
    build = read_document(coverage, "coverage")
    if build["digest"] != corpus_digest(iter_vectors(root / "vectors")):
        raise InputError("the vectors have changed since the last build; run `make html` first")
    if build["problems"]:
        raise InputError(f"the last build failed the gate: {build['problems'][0]}")
    return freeze_edition(name, root / "vectors", root / "editions")
