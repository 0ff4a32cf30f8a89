"""What an implementation prints, kept in a file under the name of what it was asked."""

import re
from pathlib import Path
from textwrap import indent

from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, printable

_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")  # ONNX Runtime colours its messages even on a pipe


class Log:
    """Each entry is on disk as soon as it is written. Only headings begin at the margin."""

    def __init__(self, path: Path, *, append: bool = False) -> None:
        try:
            self._file = path.open("a" if append else "w", encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None

    def write(self, heading: str, printed: bytes, fault: str = "") -> None:
        if text := printable(_COLOUR.sub(b"", printed).decode("utf-8", "backslashreplace")).rstrip():
            text = indent(text, "  ") + "\n"
        if text or fault:
            self._file.write(f"== {one_line(heading)}{f': {one_line(fault)}' if fault else ''}\n{text}")
            self._file.flush()

    def close(self) -> None:
        self._file.close()
