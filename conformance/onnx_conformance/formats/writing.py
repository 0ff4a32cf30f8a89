"""Writing a file so that it is either whole or untouched."""

import gzip
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from onnx_conformance.errors import InputError


def check_destination(path: Path, *inputs: Path | None) -> None:
    """Raise now the `InputError` that writing `path` would raise after an hour's work, and spare `inputs`."""
    try:
        if any(given and given.resolve() == path.resolve() for given in inputs):
            raise InputError(f"writing {path} would overwrite a file that this command reads")
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a directory")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: the file is read-only")
        if not _is_stream(path):
            temporary = _beside(path.resolve())
            temporary.touch(exist_ok=False)
            temporary.unlink()
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_atomically(path: Path, data: bytes | str) -> None:
    """Replace a file in one step, keeping its permissions. Text is written as UTF-8."""
    content = data.encode(errors="backslashreplace") if isinstance(data, str) else data
    try:
        if _is_stream(path):
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_document(path: Path, text: str) -> None:
    """As `read_json` reads it: compressed, if the name ends in `.gz`."""
    data = text.encode(errors="backslashreplace")
    write_atomically(path, gzip.compress(data, 6, mtime=0) if path.suffix == ".gz" else data)


def render_json(document: Mapping[str, object], by_line: Collection[str] = ()) -> str:
    """Indented JSON. Each item of an array named in `by_line` takes one line, for `grep` and `diff`."""
    members = []
    for key, value in document.items():
        if key in by_line and isinstance(value, list | tuple) and value:
            items = ",\n".join(f"  {json.dumps(item, allow_nan=False)}" for item in value)
            text = f"[\n{items}\n]"
        elif isinstance(value, Mapping) and value:
            text = render_json(value, by_line).rstrip()
        else:
            text = json.dumps(value, allow_nan=False)
        members.append(f"{json.dumps(key)}: {text}")
    return "{\n  " + ",\n".join(members).replace("\n", "\n  ") + "\n}\n"


def _replace(target: Path, content: bytes) -> None:
    temporary = _beside(target)
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Such as /dev/null or a pipe, which must be written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")


def _cannot_write(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError) and not path.parent.is_dir():
        return InputError(f"cannot write {path}: the directory {path.parent} does not exist")
    return InputError(f"cannot write {path}: {error.strerror}")
