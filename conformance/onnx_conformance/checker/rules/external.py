"""Rules on external data. They touch nothing outside the model's folder, and only checksums read weights."""

import errno
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from onnx import TensorProto

from onnx_conformance.checker.findings import Diagnostic, ModelRefused, finding, quoted
from onnx_conformance.checker.outline import Outline
from onnx_conformance.checker.rules.tensors import element_count, filled_data_fields, is_external, label
from onnx_conformance.values.raw import byte_length
from onnx_conformance.values.types import BY_CODE

_KEYS = ("location", "offset", "length", "checksum")
_ESCAPES = re.compile(r"\A[/\\]|\A[A-Za-z]:[/\\]|(\A|[/\\])\.\.([/\\]|\Z)")  # on POSIX or on Windows
_DECIMAL = re.compile(r"0*([0-9]{1,20})")
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


def check(outline: Outline) -> Iterator[Diagnostic]:
    digests: dict[Path, str] = {}
    for where, tensor in outline.tensors:
        if is_external(tensor):
            try:
                for code, problem in _problems(tensor, outline.folder, digests):
                    yield finding(code, where, f"{label(tensor)} {problem}")
            except OSError as error:
                raise ModelRefused(f"cannot read the data of {label(tensor)}: {error.strerror}") from None


def _problems(
    tensor: TensorProto, folder: Path | None, digests: dict[Path, str]
) -> Iterator[tuple[str, str]]:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    for key in entries:
        if key not in _KEYS:
            yield "external-key-unknown", f"has the key {quoted(key)}, which is none of {', '.join(_KEYS)}"
    if filled := filled_data_fields(tensor):
        yield "external-inline-data", f"is external, and has data in {filled[0]} as well"
    numbers = {key: _DECIMAL.fullmatch(entries[key]) for key in ("offset", "length") if key in entries}
    for key, match in numbers.items():
        if not match:
            yield "external-range", f"has the {key} {quoted(entries[key])}, which is no number of bytes"
    location = entries.get("location")
    if not location:
        yield "external-location-missing", "is external, but has no location"
        return
    for entry in tensor.external_data:  # consumers differ on which of two locations counts
        if entry.key == "location" and _ESCAPES.search(entry.value):
            yield "external-path", f"has the location {quoted(entry.value)}, which is absolute or has a '..'"
            return
    if folder is None:
        raise ModelRefused("the model has external data, so it can be checked only by its path")
    if problem := _file_problem(folder, location):
        yield problem
        return
    path = folder / location
    if all(numbers.values()):
        yield from _extent(tensor, path, location, {key: int(m[1]) for key, m in numbers.items() if m})
    if "checksum" in entries:
        if path not in digests:
            with open(path, "rb", opener=_no_follow) as file:
                digests[path] = hashlib.file_digest(
                    file, lambda: hashlib.sha1(usedforsecurity=False)
                ).hexdigest()
        if entries["checksum"].lower() != digests[path]:
            yield "external-checksum", f"has the checksum {quoted(entries['checksum'])}, not {digests[path]}"


def _file_problem(folder: Path, location: str) -> tuple[str, str] | None:
    """Walk the location one component at a time, so that no link is ever followed."""
    missing = "external-file-missing", f"is stored in {quoted(location)}, but there is no such regular file"
    path = folder
    for part in location.split("/"):
        path /= part
        try:
            status = path.lstat() if path != folder else path.stat()
        except ValueError:  # a null character
            return missing
        except OSError as error:
            if error.errno in _ABSENT:
                return missing
            raise
        if stat.S_ISLNK(status.st_mode):
            return "external-link", f"is stored in {quoted(location)}, and {quoted(part)} is a symbolic link"
    if not stat.S_ISREG(status.st_mode) or part in ("", "."):
        return missing
    if status.st_nlink > 1:
        return "external-link", f"is stored in {quoted(location)}, which has {status.st_nlink} hard links"
    return None


def _extent(
    tensor: TensorProto, path: Path, location: str, given: dict[str, int]
) -> Iterator[tuple[str, str]]:
    size, offset = path.lstat().st_size, given.get("offset", 0)
    length, type_ = given.get("length", max(size - offset, 0)), BY_CODE.get(tensor.data_type)
    if offset + length > size:
        yield "external-range", f"runs to byte {offset + length} of {quoted(location)}, which has {size}"
    elif type_ and type_.bits and min(tensor.dims, default=0) >= 0 and not tensor.HasField("segment"):
        wanted = byte_length(type_, element_count(tensor.dims))
        if length != wanted:
            problem = (
                f"selects {length} bytes of {quoted(location)}, and its shape and type call for {wanted}"
            )
            yield "external-size", problem


def _no_follow(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0))
