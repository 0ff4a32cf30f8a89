"""Commands that we print for someone to paste."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable

from onnx_conformance.formats.escaping import one_line


def shell_command(words: Iterable[str], *, windows: bool = sys.platform == "win32") -> str:
    """One line, which `one_line` leaves as it is wherever the shell has a way to spell each word."""
    return " ".join(map(_for_windows if windows else _for_posix, words))


def option(name: str, value: str) -> list[str]:
    """A value that begins with a hyphen would be taken for the next option."""
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def _for_posix(word: str) -> str:
    """Control characters, odd spaces and bytes that are no text go by their codes, in POSIX's `$'...'`."""
    if one_line(quoted := shlex.quote(word)) == quoted:
        return quoted
    plain = re.compile(rb"[\w/.,:=+-]")
    codes = (bytes([byte]) for byte in os.fsencode(word))
    return "$'" + "".join(c.decode() if plain.match(c) else f"\\{c[0]:03o}" for c in codes) + "'"


def _for_windows(word: str) -> str:
    """Double quotes, which cmd.exe and PowerShell both take."""
    if re.fullmatch(r"[\w/\\.:=+-]+", word):
        return word
    return '"' + subprocess.list2cmdline([f" {word}"])[2:]
