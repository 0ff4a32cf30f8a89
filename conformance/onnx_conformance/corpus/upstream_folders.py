"""Which folders are cases in upstream's layout, as ONNX, ONNX Runtime and the model zoo lay them out."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from onnx_conformance.corpus.upstream_values import VALUE_FILE
from onnx_conformance.errors import InputError

MODEL_FILE = "model.onnx"
REPORT_FILE = "report.md"  # marks a case that was saved as a bug report
_DATA_SET = re.compile(r"test_data_set_?[0-9]+")
_ARCHIVE = re.compile(r"test_data_[0-9]+\.npz")
_VECTOR_FILE = re.compile(r"[0-9]+\.json")
_FINDER_LITTER = "__MACOSX"  # what unzipping leaves of an archive made on a Mac


@dataclass(frozen=True)
class CaseFolder:
    """The names of its models, of its data sets in order (folders, or else archives), and of its files."""

    path: str
    models: tuple[str, ...]
    data_sets: tuple[str, ...]
    files: frozenset[str]


def case_folders(folder: str, seen: set[tuple[int, int]]) -> Iterator[CaseFolder]:
    """The folders at or below this one that hold a model, a data set or vector files, in path order."""
    try:
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:  # A symbolic link can lead back up.
            return
        entries = {entry.name: entry.is_dir() for entry in os.scandir(folder)}
        files = frozenset(name for name, is_folder in entries.items() if not is_folder)
        inner = sorted(entries.keys() - files - {_FINDER_LITTER})
        models = _models(files)
        data = [n for n in inner if _DATA_SET.fullmatch(n) or (models and _holds_values(f"{folder}/{n}"))]
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}") from None
    data_sets = sorted(data or filter(_ARCHIVE.fullmatch, files), key=_natural_order)
    if models or data_sets or any(map(_VECTOR_FILE.fullmatch, files)):
        yield CaseFolder(folder, models, tuple(data_sets), files)
    for name in inner:
        if name not in data:
            seen.add((status.st_dev, status.st_ino))
            yield from case_folders(os.path.join(folder, name), seen)


def _models(files: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(name for name in files if name.lower().endswith(".onnx") and name[0] != "."))


def _holds_values(folder: str) -> bool:
    names = frozenset(os.listdir(folder))
    return any(map(VALUE_FILE.fullmatch, names)) and not _models(names)


def _natural_order(name: str) -> str:
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name)
