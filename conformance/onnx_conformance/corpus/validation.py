"""The content of a validation vector, and how its files are laid out for an implementation."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from onnx_conformance.errors import InputError
from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.records import Stored, load, non_empty, store

MODEL_PATH = "model/model.onnx"  # one level down, so that a vector can put a file outside the model's folder
_PATH = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)*")


@dataclass(frozen=True)
class Link:
    path: str
    target: str
    kind: Literal["symbolic", "hard"]


@dataclass(frozen=True)
class Specimen:
    """A model with the files and links around it. All paths start at the folder that holds `MODEL_PATH`."""

    model: bytes
    files: Mapping[str, bytes] = field(default_factory=dict)
    links: tuple[Link, ...] = ()


@dataclass(frozen=True)
class ValidationCase:
    """`diagnostics` are the acceptable errors if the model does not conform, else the acceptable warnings.

    Where there are any, `twin` is a conforming model that earns none of them and otherwise differs little.
    """

    specimen: Specimen
    conforms: bool
    diagnostics: tuple[str, ...] = ()
    twin: Specimen | None = None

    @property
    def specimens(self) -> tuple[Specimen, ...]:
        """What the implementation is asked about, in the order in which the judge takes the replies."""
        return (self.specimen, self.twin) if self.twin else (self.specimen,)


def store_case(case: ValidationCase) -> JsonObject:
    expect, twin = "accept" if case.conforms else "reject", store(case.twin) if case.twin else None
    return store(case.specimen) | non_empty(
        {"expect": expect, "diagnostics": [*case.diagnostics], "twin": twin}
    )


def load_case(content: Stored) -> ValidationCase:
    """Decode the `content` of a vector. Raises ValueError where it makes no sense."""
    twin = _load_specimen(content["twin"]) if "twin" in content else None
    conforms, diagnostics = (
        content["expect"] == "accept",
        load(tuple[str, ...], content.get("diagnostics", ())),
    )
    if not conforms and not diagnostics:
        raise InputError("a vector that expects rejection lists at least one diagnostic")
    if bool(diagnostics) != bool(twin):
        raise InputError("a vector has a twin if, and only if, it lists diagnostics")
    return ValidationCase(_load_specimen(content), conforms, diagnostics, twin)


@contextmanager
def laid_out(specimen: Specimen) -> Iterator[Path]:
    """Write a specimen into a new temporary folder, and yield the path of its model."""
    with TemporaryDirectory(prefix="onnx-conformance-") as folder:
        yield write_specimen(Path(folder).resolve(), specimen)


def write_specimen(root: Path, specimen: Specimen) -> Path:
    """Write a specimen into a folder that is new or empty, and return the path of its model."""
    _check_layout(specimen)
    for path, data in {MODEL_PATH: specimen.model, **specimen.files}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    for link in specimen.links:
        place, target = root / link.path, root / link.target
        place.parent.mkdir(parents=True, exist_ok=True)
        if link.kind == "hard":
            place.hardlink_to(target)
        else:
            place.symlink_to(os.path.relpath(target, place.parent), target.is_dir())
    return root / MODEL_PATH


def _check_layout(specimen: Specimen) -> None:
    """A vector may come from anyone, so nothing in it may lead out of its folder."""
    if not (specimen.files or specimen.links):
        return
    entries = [MODEL_PATH, *specimen.files, *(link.path for link in specimen.links)]
    for path in (*entries, *(link.target for link in specimen.links)):
        if not _PATH.fullmatch(path):
            raise InputError(f"{path!r} is not a plain relative path")
    folders = {str(parent.as_posix()) for path in entries for parent in Path(path).parents}
    if len(set(entries)) < len(entries) or folders.intersection(entries):
        raise InputError("two of the files and links have the same path, or one lies inside another")
    for link in specimen.links:
        if link.target not in specimen.files and (link.kind == "hard" or link.target not in folders):
            raise InputError(f"the link {link.path!r} leads to {link.target!r}, which the vector lacks")


def _load_specimen(stored: object) -> Specimen:
    specimen = load(Specimen, stored)
    _check_layout(specimen)
    return specimen
