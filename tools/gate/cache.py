"""Work that is kept between builds."""

import pickle
from pathlib import Path
from typing import Any

from onnx_conformance.formats.writing import write_atomically


def recall(path: Path, key: str) -> Any:
    """What was kept under this very key, or None."""
    try:
        with path.open("rb") as file:
            return pickle.load(file) if file.readline() == f"{key}\n".encode() else None
    except (OSError, EOFError, pickle.UnpicklingError):
        return None


def keep(path: Path, key: str, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, f"{key}\n".encode() + pickle.dumps(value))
