"""Publishing the corpus and the text as an edition, once they have passed the gate."""

from pathlib import Path

from onnx_conformance.corpus.edition import (
    check_name,
    freeze_edition,
    published_editions,
    published_manifest,
    read_entries,
    read_errata,
)
from onnx_conformance.corpus.manifest import corpus_digest
from onnx_conformance.errors import InputError
from onnx_conformance.formats.schemas import read_document
from tools.gate.cache import files_digest, keep, recall
from tools.gate.edition_text import EditionText, read_text, write_text
from tools.gate.succession import profile_digests
from tools.gate.wording import read_record, write_record
from tools.publish import changes

_BUILT = ".built"


def _inputs(root: Path) -> str:
    return files_digest(root, "spec/**/*", "editions/*")


def mark_built(root: Path, site: Path, passed: bool) -> None:
    keep(site / _BUILT, _inputs(root), passed)


def freeze(name: str, root: Path, coverage: Path | None = None) -> Path:
    """`coverage` is the coverage.json of a build, which has to be a passing one of this corpus and text."""
    editions, coverage = root / "editions", coverage or root / "_build/html/coverage.json"
    check_name(name, editions)
    if not coverage.exists():
        raise InputError(f"{coverage} does not exist; run `make html` first")
    build, entries = read_document(coverage, "coverage"), list(read_entries(root / "vectors"))
    if build["digest"] != corpus_digest(entries):
        raise InputError("the vectors have changed since the last build; run `make html` first")
    if build["problems"]:
        raise InputError(f"the last build failed the gate: {build['problems'][0]}")
    if not recall(coverage.parent / _BUILT, _inputs(root), bool):
        raise InputError("the text has changed since the last build that passed; run `make html` first")
    record, errata, changed = read_record(root), read_errata(editions), []
    for last in published_editions(editions)[-1:]:
        if last.digest == build["digest"] and changes.is_text_of(last.name, root):
            raise InputError(f"the corpus and the text are those of edition {last.name}: nothing to publish")
        changed += changes.wording_changes(read_text(last.name, editions).passages, record, errata)
        changed += changes.vector_changes(published_manifest(last.name, editions).entries, entries, errata)
    text = EditionText(
        changes.text_digest(root), changes.wording_of(record), tuple(changed), profile_digests(entries)
    )
    write_text(name, editions, text)  # first, since an edition exists once its manifest does
    path = freeze_edition(name, root / "vectors", editions)
    write_record(root, (entry for entry in record.values() if entry.text))  # the edition lists the removals
    return path
