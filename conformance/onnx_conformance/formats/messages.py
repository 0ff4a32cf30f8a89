"""What an implementation's messages have in common, so that those of one cause can be counted together."""

import re
from collections.abc import Iterable
from functools import lru_cache

from onnx_conformance.formats.escaping import one_line

_TAIL = re.compile(r"; its stderr ends:|Stack backtrace:")
_FOLDERS = re.compile(r"(?<![\w.+/-])/?(?:[\w.+-]+/)+(?=[\w+-]+\.\w)")
# What varies from one vector to the next. A number after a file's name and a colon is a line, and stays.
_PARTICULARS = (
    (
        re.compile(
            r"\b(?:b?float|double|half|u?int|complex|bool|string|b?f(?=\d)|[iu](?=\d))(?:\d\w*)?\b", re.I
        ),
        "TYPE",
    ),
    (re.compile(r"\bCV_\d+[A-Z]\w*"), "TYPE"),
    (re.compile(r'"\S{0,60}"'), '"_"'),
    (re.compile(r"(?<![\w.])(?<![a-z]:)(?:0x[0-9a-f]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?)\b(?!\.\d)"), "N"),
    (re.compile(r"([\[{(])(?:[-N?,x ]{1,80})?([\]})])"), r"\1\2"),
)
_LONGEST = 1200  # characters of a message that are looked at


def headline(message: str) -> str:
    """On one line, without the tail of stderr and without the folders of source files."""
    return _FOLDERS.sub("", both_ends(one_line(_TAIL.split(message, 1)[0]), _LONGEST))


def gist(message: str, operators: Iterable[str] = ()) -> str:
    """The headline, with a placeholder for each number, shape, type, quoted name and one of `operators`."""
    text = _gist(message)
    for operator in filter(None, operators):
        if operator in text:
            text = re.sub(rf"\b{re.escape(operator)}(?![A-Za-z0-9])", "OP", text)
    return text


@lru_cache(maxsize=1024)
def _gist(message: str) -> str:
    text = headline(message)
    for pattern, placeholder in _PARTICULARS:
        text = pattern.sub(placeholder, text)
    return text


def both_ends(line: str, limit: int) -> str:
    """At most `limit` characters. Most messages have their cause at the end, and some at the start."""
    head = limit // 3
    return line if len(line) <= limit else f"{line[:head]} [...] {line[head + 7 - limit :]}"
