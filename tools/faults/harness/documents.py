"""Harnesses that read, decode or check JSON files wrongly."""

import re
from collections.abc import Callable
from dataclasses import fields

from onnx_conformance.corpus import edition, file_rules, validation
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats import canonical, strict_json
from onnx_conformance.formats.schemas import format_versions
from onnx_conformance.values import picks, proto, raw, stored
from onnx_conformance.values.stored import decode_bytes, encode_bytes
from tools.faults.harness.fault import changing, dropping, misreading, slipping
from tools.harness.operations import Json


def _without_trailing_commas(text: str) -> str:
    return encode_bytes(re.sub(rb",\s*([]}])", rb"\1", decode_bytes(text)))


def _as_first_version(given: Json) -> None:
    if given["document"].get("format_version", 0) > max(format_versions(given["as"])):
        given["document"]["format_version"] = 1


def _known_members_only(given: Json) -> None:
    known = {field.name for field in fields(Vector)}
    for vector in given["document"].get("vectors", ()) if given["as"] == "vectors" else ():
        for member in vector.keys() - known:
            del vector[member]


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


_parse = slipping("read", strict_json)
_digest = slipping("digest", canonical)

_file = slipping("check", file_rules)
_bytes = slipping("decode", raw)
_message = slipping("decode", proto)
_stored = slipping("decode", stored)
_picks = slipping("decode", picks)

_DATA = "json.loads( data,"
_COPY = "np.tile(source[:count], -(-count // distance))[:count]"

_JSON = (
    _parse("json.variants", "UTF-8 without a mark only", _DATA, "json.loads(data.decode(),"),
    _parse("json.variants", "an exponent makes a float", "if number.is_integer() and", "if False and"),
    _parse(
        "json.encoding",
        "bad bytes replaced",
        _DATA,
        "json.loads(data.decode(json.detect_encoding(data), 'replace'),",
    ),
    _parse(
        "json.syntax",
        "stops after one value",
        _DATA,
        "(lambda text, **hooks: json.JSONDecoder(**hooks).raw_decode(text)[0])"
        "(data.decode(json.detect_encoding(data)).lstrip(),",
    ),
    misreading("json.syntax", "trailing commas allowed", "read", changing("text", _without_trailing_commas)),
    _parse("json.number", "NaN read as null", "parse_constant=no_constant", "parse_constant=lambda _: None"),
    _parse(
        "json.number",
        "overflow saturates",
        "number = float(literal)",
        "number = min(float(literal), 1.7e308)",
    ),
    _parse(
        "json.duplicate-key",
        "equal values may repeat",
        "len(members) < len(pairs)",
        "any(members[key] != value for key, value in pairs)",
    ),
    _parse(
        "json.limits", "one level too many", "strings([value], MAX_DEPTH)", "strings([value], MAX_DEPTH + 1)"
    ),
    _parse(
        "json.limits", "one level too few", "strings([value], MAX_DEPTH)", "strings([value], MAX_DEPTH - 1)"
    ),
    misreading("json.format", "a later version read as the first", "check", _as_first_version),
    _digest("digest.canonical", "members left in their order", "sort_keys=True", "sort_keys=False"),
    _digest("digest.canonical", "white space after separators", 'separators=(",", ":"),', ""),
    _digest("digest.canonical", "all but ASCII escaped", "ensure_ascii=False", "ensure_ascii=True"),
)

_FILES = (
    misreading("vectors.schema", "unknown members ignored", "check", _known_members_only),
    _file("vector.count", "only lost vectors noticed", '"count"] != len', '"count"] > len'),
    _file(
        "vector.digest",
        "only that of an evaluation vector is computed",
        "digest := content_digest(content)",
        "digest := content_digest(content) if vector.kind == 'evaluation' else vector.digest",
    ),
    _file(
        "vector.id",
        "only the domain compared",
        "vector.triple != triple",
        "id_.split('/')[0] != triple.split('/')[0]",
    ),
    _file(
        "vector.id",
        "the stated kind trusted",
        '_KIND_OF_DOMAIN.get(id_.partition("/")[0], "evaluation")',
        "vector.kind",
    ),
    _file(
        "vector.unique",
        "an id may come again with another revision",
        "if vector.id in seen:",
        "if (vector.id, vector.revision) in [(r['id'], r['revision']) for r in records[:position]]:",
    ),
    slipping("check", stored)("vector.model", "stray characters skipped", "validate=True", "validate=False"),
    _file("vector.data-set", "only the inputs counted", ', "outputs": len(model.graph.output)', ""),
    _file(
        "vector.data-set", "an initializer needs an input", "len(fed_inputs(model))", "len(model.graph.input)"
    ),
    _file("vector.tolerance", "bounds taken to fit", "[lower, upper]", "[]"),
    _file("vector.tolerance", "the rank is an axis", "group.axis < len(shape)", "group.axis <= len(shape)"),
    _file("vector.tolerance", "a deviation of 0 allowed", "law.parameters[1] > 0", "law.parameters[1] >= 0"),
    _file("vector.expected", "only intervals tried", "Interval | NumericString", "Interval"),
    slipping("check", validation)(
        "vector.validation",
        "a twin is optional",
        "bool(diagnostics) != bool(twin)",
        "bool(diagnostics) < bool(twin)",
    ),
    slipping("check", validation)(
        "vector.validation",
        "a path may start with a dot",
        "_PATH.fullmatch(path)",
        "_PATH.fullmatch(path.lstrip('./'))",
    ),
    _file("vector.features", "subgraphs not searched", "all_nodes(model)", "model.graph.node"),
    _file("vector.features", "a listed operator need not be used", "used ^ listed", "used - listed"),
    _file(
        "vector.version",
        "only weights need version 2",
        "!= least_format_version(vector)",
        "and 'weights' in vector.content",
    ),
    _file("vector.weight-fits", "a node's output may be a weight", ".union(*map(written, graph.node))", ""),
    _file("vector.weight-fits", "weights not compared with one another", "taken.add(name)", "pass"),
    misreading("vector.weights", "weights are not sent", "request", dropping("weights")),
    slipping("check", raw)(
        "value.malformed",
        "surplus bytes ignored",
        "count = math.prod(shape)",
        "data = data[: byte_length(type_, count := math.prod(shape))]",
    ),
    slipping("check", proto)("value.malformed", "the last of two keys counts", "== len(set(keys)) ==", "=="),
)

_VALUES = (
    _bytes(
        "value.bits",
        "signalling NaNs made quiet",
        "np.ndarray(shape, type_.dtype, data)",
        "np.asarray(np.ndarray(shape, type_.dtype, data) * np.ones((), type_.dtype))",
    ),
    _bytes(
        "value.bits",
        "complex numbers read from the wrong end",
        "np.ndarray(shape, type_.dtype, data)",
        "np.ndarray(shape, type_.dtype, data[::-1] if type_.kind == 'complex' else data)",
    ),
    _bytes(
        "value.packed",
        "first element in the high bits",
        'count=count * type_.bits, bitorder="little"',
        "count=count * type_.bits",
    ),
    _bytes("value.string", "cut at a zero byte", "bytes(element))", "bytes(element).split(b'\\0')[0])"),
    _bytes(
        "value.string",
        "bad bytes replaced",
        'data.decode("utf-8", "surrogateescape")',
        'data.decode("utf-8", "replace")',
    ),
    _stored(
        "value.fill",
        "added to zeros",
        "np.broadcast_to(element, shape).copy()",
        "np.zeros(shape, element.dtype) + element",
    ),
    _stored(
        "value.fill",
        "an extent of 0 read as 1",
        "np.broadcast_to(element, shape)",
        "np.broadcast_to(element, [extent or 1 for extent in shape])",
    ),
    _picks("value.picks", "a copy ends where the list ended", _COPY, "np.pad(source, (0, count))[:count]"),
    _picks("value.picks", "a copy starts at the front", "indices[at - distance : at]", "indices[:distance]"),
    _picks("value.picks", "only one axis picks", "-axis)):", "-axis))[:1]:"),
    _message(
        "value.container",
        "empty taken for absent",
        'from_proto(getattr(proto, f"{present[0]}_value")) if',
        '(v if np.size(v := from_proto(getattr(proto, f"{present[0]}_value"))) else None) if',
    ),
    _message(
        "value.container", "keys sorted without their values", "zip(keys, values", "zip(sorted(keys), values"
    ),
)

_EDITIONS = (
    misreading("edition.digest", "informative vectors not marked", "edition-digest", dropping("question")),
    misreading("edition.digest", "tags sorted", "edition-digest", changing("tags", sorted)),
    misreading("edition.revision", "digests not compared", "succession", _as_published("digest")),
    misreading("edition.revision", "no reason needed", "succession", _any_reason),
    slipping("succession", edition)(
        "edition.counted",
        "not even a revision can open it",
        "new.revision == old.revision and new.informative",
        "new.informative",
    ),
    misreading("edition.withdrawal", "lost vectors not noticed", "succession", _only_survivors),
    misreading("edition.withdrawal", "withdrawals ignored", "succession", dropping("withdrawals")),
)

FAULTS = (*_JSON, *_FILES, *_VALUES, *_EDITIONS)
