"""Reading JSON, and digests."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.values.stored import encode_bytes
from tools.recipes.harness.kit import checked, claim, header, sha256, vector

_PLAIN = '{"a":14,"b":["é"]}'
_SAVED = '{\r\n\t"b": [ "é" ],\r\n\t"a": 14\r\n}\r\n'

# name: purpose, bytes; each reads as _PLAIN
_VARIANTS = {
    "reordered_crlf": ("Order, tabs and CRLF make no difference.", _SAVED.encode()),
    "utf8_bom": ("A byte order mark is skipped.", b"\xef\xbb\xbf" + _SAVED.encode()),
    "utf16_le": ("UTF-16 with the low byte first is read.", b"\xff\xfe" + _SAVED.encode("utf-16-le")),
    "utf16_be": ("UTF-16 with the high byte first is read.", b"\xfe\xff" + _SAVED.encode("utf-16-be")),
    "number_spelling": ("1.4e1 is the integer 14.", rb'{"a":1.4e1,"b":["\u00e9"]}'),
}

# name: purpose, requirement, bytes
_REFUSED = {
    "latin1": ("A byte that is not UTF-8 is not replaced.", "json.encoding", b'{"a":"caf\xe9 noir"}'),
    "lone_surrogate": ("Half of a surrogate pair is no character.", "json.encoding", rb'{"a":"\ud83d"}'),
    "empty": ("An empty file holds no value.", "json.syntax", b""),
    "truncated": ("A file that breaks off is refused.", "json.syntax", b'{"results":[{"id":"a"},'),
    "two_values": ("Nothing follows the value.", "json.syntax", b'{"a":1}\n{"a":2}\n'),
    "trailing_comma": ("JSON has no comma before a bracket.", "json.syntax", b'{"a":[1,2,]}'),
    "xml": ("A JUnit file is no document.", "json.syntax", b'<?xml version="1.0"?><testsuite tests="1"/>'),
    "nan": ("NaN is no JSON number.", "json.number", b'{"ulps":NaN}'),
    "infinity": ("An infinity is no JSON number.", "json.number", b'{"ulps":-Infinity}'),
    "overflow": ("A number is not read as an infinity.", "json.number", b'{"ulps":1e999}'),
    "duplicate": ("Neither member wins.", "json.duplicate-key", b'[{"outcome":"fail","outcome":"pass"}]'),
    "duplicate_escaped": ("Names are compared unescaped.", "json.duplicate-key", rb'{"a":1,"\u0061":1}'),
    "depth_65": ("One level too deep.", "json.limits", b'{"a":' + b"[" * 64 + b"]" * 64 + b"}"),
}

# name: purpose, requirement, a text that is its own canonical form
_ACCEPTED = {
    "depth_64": ("The limit itself is allowed.", "json.limits", '{"a":' + "[" * 63 + "]" * 63 + "}"),
    "brackets_in_string": ("Brackets in a string do not nest.", "json.limits", '["' + "[" * 70 + '"]'),
    "same_name_apart": ("Two objects can share a name.", "json.duplicate-key", '{"a":{"a":1},"b":{"a":2}}'),
    "nan_as_string": ("A string can say NaN.", "json.number", '{"actual":"NaN"}'),
}

# name: purpose, value, its canonical form
_DIGESTS = {
    "member_order": (
        "Members are sorted by code point at every depth, and arrays keep their order.",
        {"b": [2, -1, True, None], "a": {"z": 0, "Z": {}, "10": [], "9": ""}},
        '{"a":{"10":[],"9":"","Z":{},"z":0},"b":[2,-1,true,null]}',
    ),
    "escapes": (
        "Only quotation marks, backslashes and controls are escaped.",
        ['é€😀/<\x7f"\\\b\t\n\f\r\x1f'],
        '["é€😀/<\x7f' + r'\"\\\b\t\n\f\r\u001f"]',
    ),
}


def vectors() -> Iterator[Vector]:
    for name, (purpose, data) in _VARIANTS.items():
        yield _read(name, purpose, "json.variants", data, canonical=_PLAIN)
    for name, (purpose, cites, data) in _REFUSED.items():
        yield _read(name, purpose, cites, data, refusal=cites)
    for name, (purpose, cites, text) in _ACCEPTED.items():
        yield _read(name, purpose, cites, text.encode(), canonical=text)
    for name, (purpose, value, text) in _DIGESTS.items():
        yield vector(
            f"digest/{name}",
            purpose,
            "digest.canonical",
            "digest",
            {"value": value},
            {"digest": sha256(text)},
        )
    for name, purpose, head in (
        (
            "newer_version",
            "A later version can mean something else.",
            header("claim") | {"format_version": 2},
        ),
        ("other_format", "A document is not read as another format.", header("report")),
        ("no_format", "A document names its format.", {"format_version": 1}),
    ):
        yield checked(f"json/{name}", purpose, "json.format", {"as": "claim", "document": head | claim()})


def _read(name: str, purpose: str, cites: str, data: bytes, **expect: str) -> Vector:
    return vector(f"json/{name}", purpose, cites, "read", {"text": encode_bytes(data)}, expect)
