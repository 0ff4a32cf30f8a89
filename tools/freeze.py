"""`make edition NAME=...`: publish the corpus as an edition, once it has passed the gate."""

import sys
from pathlib import Path

from onnx_conformance.corpus.edition import freeze_edition
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.manifest import corpus_digest
from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import read_document
from tools.project import ROOT, run_command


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


def main(name: str, coverage: str = "_build/html/coverage.json") -> None:
    path = freeze(name, ROOT, Path(coverage))
    print(f"Edition {name} is frozen in {path.relative_to(ROOT)}. Commit it, and run `make results dist`.")


if __name__ == "__main__":
    sys.exit(run_command(main))
