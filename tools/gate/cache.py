"""Work that is kept between builds."""

import pickle
from pathlib import Path
from typing import TypeVar

from onnx_conformance.formats.writing import write_atomically

T = TypeVar("T")


def recall(path: Path, key: str, kind: type[T]) -> T | None:
    """What was kept under this very key, or None."""
    try:
        with path.open("rb") as file:
            kept = pickle.load(file) if file.readline() == f"{key}\n".encode() else None
    except (OSError, EOFError, pickle.UnpicklingError):
        return None
    return kept if isinstance(kept, kind) else None


def keep(path: Path, key: str, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, f"{key}\n".encode() + pickle.dumps(value))
