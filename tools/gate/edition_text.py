"""What is kept of an edition's text, in `editions/NAME.text.gz`."""

import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from onnx_conformance.corpus.edition import published_editions
from onnx_conformance.formats.records import load, store
from onnx_conformance.formats.schemas import header, read_document
from onnx_conformance.formats.writing import write_atomically

_FORMAT = "edition-text"
_SUFFIX = ".text.gz"


@dataclass(frozen=True)
class EditionChange:
    """`kind` is a heading. `was` and `now` are the lines of wording that differ, or a vector's standing."""

    kind: str
    id: str
    reason: str = ""
    was: str = ""
    now: str = ""


@dataclass(frozen=True)
class EditionText:
    """`digest` is the `text_digest`, and `passages` has the wording of each normative one.

    `profiles` has, for each profile, a digest of the edition's vectors that it admitted.
    """

    digest: str = ""
    passages: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    changes: tuple[EditionChange, ...] = ()
    profiles: Mapping[str, str] = field(default_factory=dict)


def read_text(name: str, editions: Path) -> EditionText:
    """Empty for a draft."""
    path = editions / f"{name}{_SUFFIX}"
    return load(EditionText, read_document(path, _FORMAT)) if path.exists() else EditionText()


def write_text(name: str, editions: Path, text: EditionText) -> None:
    document = {**header(_FORMAT), "passages": {}, "changes": [], **store(text)}
    editions.mkdir(exist_ok=True)
    write_atomically(editions / f"{name}{_SUFFIX}", gzip.compress(json.dumps(document).encode(), mtime=0))


def last_wording(editions: Path) -> Mapping[str, tuple[str, ...]]:
    """That of the newest edition, if there is one."""
    return next((read_text(e.name, editions).passages for e in reversed(published_editions(editions))), {})
