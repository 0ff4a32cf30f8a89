"""Reading JSON that someone else saved: lenient about the encoding, strict about the meaning."""

import json
import math
import re
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import Any

from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import quoted
from onnx_conformance.formats.sniff import LFS_ADVICE, LFS_POINTER

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 64

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_ARCHIVES = {b"\x1f\x8b": "compressed with gzip", b"PK\x03\x04": "a ZIP archive"}
_TOO_LARGE = f"it is larger than the limit of {MAX_BYTES >> 20} MB"
_MISTAKES = {
    r"/[/*]|#": "JSON has no comments",
    r"'": "JSON strings stand in double quotes",
    r"[“”‘’]": "JSON strings stand in straight double quotes",
    r"```": "remove the Markdown fence around it",
    r"True|False|None": "JSON spells these true, false and null",
}


class JsonError(InputError):
    """A text that is not strict JSON. `requirement` is the id of the rule that it breaks."""

    def __init__(self, requirement: str, cause: str, name: str = "") -> None:
        super().__init__(f"cannot read {name}: {cause}" if name else cause)
        self.requirement = requirement
        self.cause = cause


def read_json(path: Path) -> Any:
    """The value in a file. Every failure is an `InputError` that names the file and the cause."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise JsonError("json.limits", _TOO_LARGE, str(path))
        with path.open("rb") as file:
            data = bytearray()  # a pipe has no size to check beforehand
            while len(data) <= MAX_BYTES and (block := file.read(2**22)):
                data += block
    except FileNotFoundError:
        raise InputError(f"cannot read {path}: there is no such file") from None
    except IsADirectoryError:
        raise InputError(f"cannot read {path}: it is a directory, not a file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return parse_json(data, str(path))


def parse_json(data: bytes | bytearray, name: str = "") -> Any:
    """The value in UTF-8, UTF-16 or UTF-32 text. A number such as 14.0 is read as the integer it equals."""
    try:
        return _parse(_decode(data))
    except JsonError as error:
        raise JsonError(error.requirement, error.cause, name) from None


def _decode(data: bytes | bytearray) -> str:
    if len(data) > MAX_BYTES:
        raise JsonError("json.limits", _TOO_LARGE)
    for signature, kind in _ARCHIVES.items():
        if data.startswith(signature):
            raise JsonError("json.syntax", f"it is {kind}; unpack it first")
    if data.startswith(LFS_POINTER):
        raise JsonError("json.syntax", f"it is {LFS_ADVICE}")
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        if error.end == len(data) and error.reason in ("unexpected end of data", "truncated data"):
            raise JsonError("json.syntax", "it is truncated: it ends within a character") from None
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"it is not {encoding.removesuffix('-sig').upper()} text at line {line}; save JSON as UTF-8"
        raise JsonError("json.encoding", cause) from None


def _parse(text: str) -> Any:
    if not text or text.isspace():
        raise JsonError("json.syntax", "it is empty")
    if text[:4096].lstrip().startswith("<"):
        junit = "<testsuite" in text[:4096]
        kind = "JUnit XML, not JSON; `run --report` writes a report" if junit else "XML or HTML, not JSON"
        raise JsonError("json.syntax", f"it is {kind}")
    _check_depth(text)
    try:
        value = json.loads(
            text, object_pairs_hook=_object, parse_constant=_constant, parse_float=_real, parse_int=_integer
        )
    except json.JSONDecodeError as error:
        raise JsonError("json.syntax", _syntax_cause(error)) from None
    if _SURROGATE_ESCAPE.search(text):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise JsonError("json.encoding", "a string holds half of a surrogate pair") from None
    return value


def _check_depth(text: str) -> None:
    brackets = _STRING.sub(b"", text.encode()).translate(None, _NOT_BRACKETS)
    depths = accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
    if any(depth > MAX_DEPTH for depth in depths):
        raise JsonError("json.limits", f"its nesting is deeper than the limit of {MAX_DEPTH} levels")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise JsonError("json.duplicate-key", f"an object has the duplicate key {quoted(key)}")
    return members


def _constant(literal: str) -> float:
    raise JsonError("json.number", f"it holds the literal {literal}, which is not a JSON number")


def _real(literal: str) -> float:
    number = float(literal)
    if math.isinf(number):
        raise JsonError("json.number", f"the number {literal[:40]} is beyond the range of float64")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _integer(literal: str) -> int:
    if len(literal) > 300:
        _real(literal)
    return int(literal)


def _syntax_cause(error: json.JSONDecodeError) -> str:
    where = f"line {error.lineno}, column {error.colno}"
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].rstrip()
    if error.msg == "Extra data":
        return f"more text follows the end of the JSON value, at {where}"
    cut_short = not rest or any(word.startswith(rest) for word in ("true", "false", "null", "-", "."))
    in_string = error.msg.startswith("Unterminated") or re.fullmatch("u[0-9a-fA-F]{0,4}", rest)
    if before and (cut_short or in_string):
        return f"it is truncated: the JSON breaks off at {where}"
    hints = [hint for start, hint in _MISTAKES.items() if re.match(start, rest)]
    at_comma = error.msg.startswith("Illegal trailing comma")  # from Python 3.13; earlier ones stop after it
    if at_comma or (before.endswith(",") and rest.startswith(("]", "}"))):
        hints.append("JSON allows no comma before a closing bracket")
    return f"it is not valid JSON at {where}: {hints[0] if hints else error.msg.removesuffix(' at')}"
