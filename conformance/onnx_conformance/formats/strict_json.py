"""Reading JSON that someone else saved: lenient about the encoding, strict about the meaning."""

import gzip
import json
import math
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from onnx_conformance.errors import InputError
from onnx_conformance.formats import Json, JsonObject
from onnx_conformance.formats.escaping import quoted

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 64


class JsonError(InputError):
    """A text that is not strict JSON. `requirement` is the id of the rule that it breaks."""

    def __init__(self, requirement: str, cause: str, name: str = "") -> None:
        super().__init__(f"cannot read {name}: {cause}" if name else cause)
        self.requirement = requirement
        self.cause = cause


def read_json(path: Path) -> Json:
    """The value in a file, or in a `.gz`. Every failure is an `InputError` that names the file and cause."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return parse_json(file.read(MAX_BYTES + 1), str(path))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: it cannot be unpacked: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def parse_json(data: bytes, name: str = "") -> Json:
    """The value in UTF-8, UTF-16 or UTF-32 text. A number such as 14.0 is read as the integer it equals."""
    if len(data) > MAX_BYTES:
        raise JsonError("json.limits", f"it is larger than the limit of {MAX_BYTES >> 20} MB", name)
    try:
        value: Json = json.loads(
            data,
            object_pairs_hook=unique_members,
            parse_constant=no_constant,
            parse_float=_real,
            parse_int=_integer,
        )
        _check_depth_and_strings([value], MAX_DEPTH)
    except JsonError as error:
        raise JsonError(error.requirement, error.cause, name) from None
    except json.JSONDecodeError as error:
        raise JsonError("json.syntax", _syntax_cause(error), name) from None
    except UnicodeDecodeError as error:
        cause = f"it is not {error.encoding.upper()} text at byte {error.start} ({error.reason})"
        raise JsonError("json.encoding", f"{cause}; save JSON as plain UTF-8", name) from None
    except UnicodeEncodeError:
        raise JsonError("json.encoding", "a string holds half of a surrogate pair", name) from None
    except RecursionError:
        raise JsonError(
            "json.limits", f"it nests deeper than the limit of {MAX_DEPTH} levels", name
        ) from None
    return value


def _check_depth_and_strings(values: Iterable[Json], levels_left: int) -> None:
    """The two rules for which `json` has no hook."""
    for value in values:
        if isinstance(value, str):
            if not value.isascii():
                value.encode()
        elif isinstance(value, (list, dict)):
            if not levels_left:
                raise RecursionError
            members = (*value, *value.values()) if isinstance(value, dict) else value
            _check_depth_and_strings(members, levels_left - 1)


def unique_members(pairs: list[tuple[str, Json]]) -> JsonObject:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise JsonError("json.duplicate-key", f"an object has the duplicate key {quoted(key)}")
    return members


def no_constant(literal: str) -> float:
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
    rest = error.doc[error.pos : error.pos + 50]
    found = f"found {quoted(rest, 50)}" if rest else "the text ends there, so it is empty or truncated"
    reason = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"it is not valid JSON at line {error.lineno}, column {error.colno}: {reason}; {found}"
