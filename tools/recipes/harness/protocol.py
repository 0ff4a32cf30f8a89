"""Scripted exchanges of the implementation protocol. The streams are spelt out byte by byte."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.values.stored import encode_bytes
from tools.recipes.harness.kit import Json, interval, listed, model, output, stored, tensor, vector

_HELLO = {"type": "hello", "protocol": 1}
_EVALUATE = {"type": "evaluate", "id": 7, "model": 0, "outputs": ["Y"], "sets": [[]], "blobs": 1}
_VALIDATE = {"type": "validate", "id": 7, "path": "model/model.onnx"}
_FAULT = {"ends_in": "fault"}
_TENSOR = '{"kind":"tensor","type":"uint16","shape":[2],"data":0}'
_DATA = "0a7b 0102"  # a line feed and a brace, which mean nothing inside a blob
_ANSWER = {"ends_in": "answer", "sets": [[listed("uint16", [2], "7b0a 0201")]]}


def _message(header: str, *blobs: str) -> bytes:
    """A header, and blobs that are given in hexadecimal."""
    data = [bytes.fromhex(blob) for blob in blobs]
    return f"{header}\n".encode() + b"".join(len(blob).to_bytes(8, "little") + blob for blob in data)


def _outputs(values: str, *blobs: str, id_: int = 7) -> bytes:
    return _message(f'{{"type":"outputs","id":{id_},"sets":[[{values}]],"blobs":{len(blobs)}}}', *blobs)


def _exchange(
    name: str, purpose: str, cites: str, stream: bytes, expect: Json = _FAULT, request: Json = _EVALUATE
) -> Vector:
    given = {"request": request, "stream": encode_bytes(stream)}
    return vector(f"protocol/{name}", purpose, cites, "exchange", given, expect)


def vectors() -> Iterator[Vector]:
    yield from _handshakes()
    yield from _messages()
    yield from _values()
    yield from _non_answers()
    yield _request()


def _handshakes() -> Iterator[Vector]:
    hello = '{"type":"hello","protocol":1,"name":"example","version":"2.4"}'
    for name, purpose, header, expect in (
        (
            "hello",
            "The implementation names itself.",
            hello,
            {"ends_in": "identity", "name": "example", "version": "2.4"},
        ),
        ("hello_newer", "Another version is not guessed at.", hello.replace(":1,", ":2,"), _FAULT),
        ("hello_nameless", "A report needs a name.", hello.replace('"name":"example",', ""), _FAULT),
        (
            "hello_failed",
            "The implementation cannot start.",
            '{"type":"failed","message":"No device."}',
            _FAULT,
        ),
    ):
        yield _exchange(name, purpose, "protocol.handshake", _message(header), expect, _HELLO)


def _messages() -> Iterator[Vector]:
    rule, sound = "protocol.framing", _outputs(_TENSOR, _DATA)
    yield _exchange(
        "outputs",
        "A blob is cut out by its length.",
        f"{rule} protocol.reply protocol.values",
        sound,
        _ANSWER,
    )
    yield _exchange(
        "next_reply_follows", "The next reply is not part of this one.", rule, sound + b'{"type":', _ANSWER
    )
    yield _exchange("banner", "Stray output is not skipped.", rule, b"Loading model...\n" + sound)
    yield _exchange("two_lines", "A header is one line.", rule, sound.replace(b",", b",\n", 1))
    yield _exchange(
        "member_twice", "No member is given twice.", rule, sound.replace(b'"id":7', b'"id":6,"id":7')
    )
    big_endian = sound.replace(bytes.fromhex("0400000000000000"), bytes.fromhex("0000000000000004"))
    yield _exchange("length_big_endian", "A length has its least significant byte first.", rule, big_endian)

    rule, accepted = "protocol.reply", _message('{"type":"accepted","id":7}')
    yield _exchange(
        "other_id", "A late reply to another request is no answer.", rule, _outputs(_TENSOR, _DATA, id_=6)
    )
    yield _exchange("other_type", "A verdict does not answer `evaluate`.", rule, accepted)
    yield _exchange(
        "unknown_member", "The schema is closed.", rule, sound.replace(b'"id":7', b'"id":7,"pass":true')
    )
    yield _exchange(
        "set_missing", "Each set has its outputs.", rule, sound, request=_EVALUATE | {"sets": [[], []]}
    )
    yield _exchange(
        "accepted",
        "A verdict answers `validate`.",
        rule,
        accepted,
        {"ends_in": "answer", "valid": True},
        _VALIDATE,
    )


def _values() -> Iterator[Vector]:
    rule = "protocol.values"
    packed = '{"kind":"tensor","type":"int4","shape":[3],"data":1}'
    nan = '{"kind":"tensor","type":"float16","shape":[],"data":0}'
    expect = {"ends_in": "answer", "sets": [[listed("int4", [3], "8 7 e"), listed("float16", [], "fd01")]]}
    stream = _outputs(f"{packed},{nan}", "01fd", "78fe")
    yield _exchange("bits", "Each tensor has the bits of the blob that it names.", rule, stream, expect)
    keys = '{"kind":"tensor","type":"string","shape":[2],"data":1,"lengths":[2,0]}'
    map_ = f'{{"kind":"map","keys":{keys},"values":[{_TENSOR},{{"kind":"absent"}}]}}'
    listing = {
        "sequence": [{"keys": ["c3a9", ""], "values": [listed("uint16", [2], "7b0a 0201"), {"absent": True}]}]
    }
    stream = _outputs(f'{{"kind":"sequence","items":[{map_}]}}', _DATA, "c3a9")
    yield _exchange(
        "containers",
        "Values nest, and lengths count bytes.",
        rule,
        stream,
        {"ends_in": "answer", "sets": [[listing]]},
    )
    yield _exchange("blob_missing", "There is no blob 0.", rule, _outputs(_TENSOR))
    yield _exchange("blob_short", "A blob is not padded.", rule, _outputs(_TENSOR, "0100"))
    yield _exchange("blob_long", "A blob is not trimmed.", rule, _outputs(_TENSOR, f"{_DATA} 0000"))
    yield _exchange("lengths_wrong", "The lengths add up to the blob.", rule, _outputs(keys, "", "c3a9 00"))


def _non_answers() -> Iterator[Vector]:
    rule, refusal = "protocol.refusal", {"ends_in": "refusal"}
    yield _exchange(
        "refused",
        "The type decides.",
        rule,
        _message('{"type":"refused","id":7,"message":"Crashed."}'),
        refusal,
    )
    yield _exchange(
        "refused_other_id", "A garbled refusal is none.", rule, _message('{"type":"refused","id":8}')
    )
    failed = _message('{"type":"failed","id":7,"message":"Not implemented: unsupported operator."}')
    yield _exchange("failed", "No message makes a refusal.", f"{rule} protocol.no-answer", failed)
    rejected = _message('{"type":"rejected","id":7,"message":"Unsupported operator."}')
    yield _exchange(
        "rejected",
        "A rejection is an answer.",
        rule,
        rejected,
        {"ends_in": "answer", "valid": False},
        _VALIDATE,
    )

    rule = "protocol.no-answer"
    yield _exchange("silence", "Silence is no refusal.", f"{rule} protocol.refusal", b"")
    yield _exchange("silence_on_validate", "Silence is no rejection.", rule, b"", request=_VALIDATE)
    yield _exchange("header_cut_off", "A header ends with its line feed.", rule, b'{"type":"refused","id":7}')
    yield _exchange("blob_cut_off", "The last byte is missing.", rule, _outputs(_TENSOR, _DATA)[:-1])


def _request() -> Vector:
    graph = """<ir_version: 7, opset_import: ["" : 14]>
        g (uint8 B, uint8 W, uint8 A) => (uint8 Y) <uint8 W = {1}> { S = Add (A, B) Y = Add (S, W) }"""
    data_sets = [
        {
            "inputs": [stored(tensor(b, "uint8")), stored(tensor(a, "uint8"))],
            "outputs": [output(y, interval(y, y))],
        }
        for b, a, y in ((2, 3, tensor(6, "uint8")), (4, 5, tensor(10, "uint8")))
    ]
    sets = [
        {"B": listed("uint8", [], b), "A": listed("uint8", [], a)} for b, a in (("02", "03"), ("04", "05"))
    ]
    return vector(
        "protocol/request",
        "Inputs are named past the one with an initializer, and no blob holds an answer.",
        "protocol.request",
        "request",
        {"content": {"model": model(graph), "data_sets": data_sets}},
        {"sets": sets, "outputs": ["Y"], "other_blobs": 0},
    )
