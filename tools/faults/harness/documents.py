"""Harnesses that read, decode or check documents wrongly."""

import hashlib
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from onnx_conformance.values import Array, Value
from onnx_conformance.values.stored import decode_bytes, encode_bytes, load_value
from onnx_conformance.values.types import element_type
from tools.faults.harness.fault import HarnessFault, changing, dropping, misreading
from tools.harness import operations
from tools.harness.listing import listing
from tools.harness.operations import Json

# Each of these is one check on a document, and the likeliest fault is that nobody wrote it.
_CHECKS = """
    json.format vectors.schema vector.count vector.digest vector.id vector.unique vector.model vector.data-set
    vector.tolerance vector.expected vector.validation vector.features value.malformed
    vector.version vector.weight-fits
"""
_canonical: Callable[..., str] = partial(
    json.dumps, sort_keys=True, separators=(",", ":"), ensure_ascii=False
)


def _without_check(requirement: str) -> HarnessFault:
    def answer(given: Json) -> Json:
        return operations.refusal_for(
            p for p in operations.problems_of(given) if p.requirement != requirement
        )

    return HarnessFault(requirement, "never checked", "check", answer)


def _preprocessing(requirement: str, name: str, change: Callable[[bytes], bytes]) -> HarnessFault:
    edit = changing("text", lambda text: encode_bytes(change(decode_bytes(text))))
    return misreading(requirement, name, "read", edit)


def _stock_parser(
    requirement: str, parse: Callable[[bytes], object] = json.loads, name: str = "a stock parser"
) -> HarnessFault:
    def answer(given: Json) -> Json:
        try:
            value = parse(decode_bytes(given["text"]))
        except ValueError:
            return {"refusal": "json.syntax"}
        return {"canonical": _canonical(value)}

    return HarnessFault(requirement, name, "read", answer)


def _hashing(name: str, **options: object) -> HarnessFault:
    def answer(given: Json) -> Json:
        return {"digest": hashlib.sha256(_canonical(given["value"], **options).encode()).hexdigest()}

    return HarnessFault("digest.canonical", name, "digest", answer)


def _decoding(requirement: str, name: str, change: Callable[[Any], Value]) -> HarnessFault:
    def answer(given: Json) -> Json:
        with np.errstate(all="ignore"):
            return {"listing": listing(change(load_value(given["value"])))}

    return HarnessFault(requirement, name, "decode", answer)


def _high_bits_first(tensor: Array) -> Array:
    per_byte = 8 // element_type(tensor).bits
    order = np.arange(tensor.size) ^ (per_byte - 1)
    return np.take(tensor, order, mode="clip").reshape(tensor.shape)


def _each_string(change: Callable[[str], str]) -> Callable[[Array], Array]:
    return lambda tensor: np.vectorize(change, otypes=[object])(tensor)


def _picking(
    name: str, copy: Callable[[list[int], int, int], list[int]], *, paired: bool = False
) -> HarnessFault:
    """`copy` gives what a distance and a count append to a list. With `paired`, lists are read in step."""

    def answer(given: Json) -> Json:
        stored = given["value"]
        base = np.asarray(load_value({"tensor": stored["base"]}))
        lists: list[list[int]] = []
        for extent, items in zip(base.shape, stored["picks"], strict=True):
            lists.append([])
            for item in range(extent) if items is None else items:
                lists[-1] += copy(lists[-1], *item) if isinstance(item, list) else [item]
        return {"listing": listing(base[tuple(lists)] if paired else base[np.ix_(*lists)])}

    return HarnessFault("value.picks", name, "decode", answer)


def _as_published(member: str) -> Callable[[Json], None]:
    """Take no notice of a change in one member of an entry."""

    def edit(given: Json) -> None:
        published = {entry["id"]: entry for entry in given["published"]}
        for entry in given["vectors"]:
            entry[member] = published.get(entry["id"], entry)[member]

    return edit


def _only_survivors(given: Json) -> None:
    ids = {entry["id"] for entry in given["vectors"]}
    given["published"] = [entry for entry in given["published"] if entry["id"] in ids]


def _any_reason(given: Json) -> None:
    given["revisions"] = [
        {"id": e["id"], "revision": e["revision"], "reason": "Some."} for e in given["vectors"]
    ]


FAULTS = (
    _stock_parser("json.variants", lambda data: json.loads(data.decode()), "UTF-8 without a mark only"),
    _stock_parser("json.variants", name="an exponent makes a float"),
    _preprocessing(
        "json.encoding", "bad bytes replaced", lambda data: data.decode(errors="replace").encode()
    ),
    _stock_parser("json.encoding"),
    _stock_parser(
        "json.syntax", lambda data: json.JSONDecoder().raw_decode(data.decode())[0], "stops after one value"
    ),
    _preprocessing(
        "json.syntax", "trailing commas allowed", lambda data: re.sub(rb",\s*([]}])", rb"\1", data)
    ),
    *map(_stock_parser, ("json.number", "json.duplicate-key", "json.limits")),
    _hashing("members left in their order", sort_keys=False),
    _hashing("white space after separators", separators=(", ", ": ")),
    _hashing("all but ASCII escaped", ensure_ascii=True),
    *map(_without_check, _CHECKS.split()),
    misreading("json.format", "version ignored", "check", changing("format_version", lambda _: 1)),
    _decoding(
        "value.bits", "through float64", lambda t: t.astype(np.result_type(t.dtype, "f8")).astype(t.dtype)
    ),
    _decoding("value.bits", "most significant byte first", lambda t: t.byteswap()),
    _decoding("value.packed", "first element in the high bits", _high_bits_first),
    _decoding("value.string", "cut at a zero byte", _each_string(lambda text: text.partition("\0")[0])),
    _decoding(
        "value.string",
        "bad bytes replaced",
        _each_string(lambda text: text.encode(errors="replace").decode()),
    ),
    _decoding("value.fill", "added to zeros", lambda t: np.zeros_like(t) + t),
    misreading("value.fill", "shape ignored", "decode", changing("shape", lambda _: [])),
    _picking(
        "a copy ends where the list ended", lambda indices, distance, count: indices[-distance:][:count]
    ),
    _picking(
        "a copy starts at the front", lambda indices, distance, count: (indices[:distance] * count)[:count]
    ),
    _picking("the count is of whole repeats", lambda indices, distance, count: indices[-distance:] * count),
    _picking(
        "the axes pick in step",
        lambda indices, distance, count: (indices[-distance:] * count)[:count],
        paired=True,
    ),
    misreading("vector.weights", "weights are not sent", "request", dropping("weights")),
    _decoding("value.container", "empty taken for absent", lambda value: value or None),
    _decoding(
        "value.container",
        "keys sorted without their values",
        lambda m: dict(zip(sorted(m.keys()), m.values(), strict=True)),
    ),
    misreading("edition.digest", "informative vectors not marked", "edition-digest", dropping("question")),
    misreading("edition.digest", "tags sorted", "edition-digest", changing("tags", sorted)),
    misreading("edition.revision", "digests not compared", "succession", _as_published("digest")),
    misreading("edition.revision", "no reason needed", "succession", _any_reason),
    misreading("edition.withdrawal", "lost vectors not noticed", "succession", _only_survivors),
    misreading("edition.withdrawal", "withdrawals ignored", "succession", dropping("withdrawals")),
)
