"""The corpus as one reproducible archive, for implementers who have no Python."""

import gzip
import hashlib
import io
import tarfile
from pathlib import Path

from onnx_conformance.corpus.edition import Edition, current_edition
from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.manifest import DRAFT, corpus_digest
from onnx_conformance.errors import InputError
from onnx_conformance.formats.writing import write_atomically
from tools.publish.changes import edition_changes, render_changes

_CONTENTS = ("LICENSE", "vectors/index.sha256", "vectors/*/*/*.json", "schemas/*.json", "editions/**/*.*")
_README = """\
Test vectors of ONNX 1 Part 3, an unofficial working draft

Edition:        {edition.name}
Corpus digest:  {edition.digest}

vectors/     one JSON file for each triple: <domain>/<operator>/<version>.json
schemas/     JSON Schema 2020-12 for vector files, claims, reports and the protocol
editions/    the manifest and the normative wording of each published edition, the errata,
             and in superseded/ the vectors that the errata replaced
changes/     what each edition changed in the one before it, by id and with the reasons
SHA256SUMS   check the files with: sha256sum --check SHA256SUMS
LICENSE      Apache-2.0, for everything here

Clause 4 of the standard defines a vector file, and Clause 6 how a result is judged. To test a harness of your
own, run the vectors under vectors/conformance.harness through it.
"""


def write_archive(root: Path, destination: Path) -> Path:
    """Write the archive, and its digest beside it. The same files give the same bytes."""
    edition = current_edition(root / "vectors", root / "editions")
    if edition.digest != corpus_digest(iter_vectors(root / "vectors")):
        raise InputError("vectors/index.sha256 is not the digest of the vectors; run `make vectors`")
    name = f"onnx-conformance-vectors-{edition.name}"
    name += f"-{edition.digest[:12]}" if edition.name == DRAFT else ""
    archive = gzip.compress(_tar(name, _files(root, edition)), mtime=0)
    archive = archive[:9] + b"\xff" + archive[10:]  # the header's byte for the system varies with Python
    destination.mkdir(parents=True, exist_ok=True)
    path = destination / f"{name}.tar.gz"
    write_atomically(path, archive)
    write_atomically(destination / "SHA256SUMS", _sums({path.name: archive}))
    return path


def _files(root: Path, edition: Edition) -> dict[str, bytes]:
    paths = (path for pattern in _CONTENTS for path in root.glob(pattern) if not path.name.startswith("."))
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths if path.is_file()}
    for name, changes in list(edition_changes(root / "editions").items())[1:]:
        files[f"changes/{name}.md"] = render_changes(name, changes).encode()
    files["README.txt"] = _README.format(edition=edition).encode()
    return {**files, "SHA256SUMS": _sums(files).encode()}


def _sums(files: dict[str, bytes]) -> str:
    return "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in sorted(files.items()))


def _tar(folder: str, files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name, data in sorted(files.items()):
            member = tarfile.TarInfo(f"{folder}/{name}")  # owned by nobody, and dated 1970
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
