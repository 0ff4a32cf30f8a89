"""Decoding stored values."""

from collections.abc import Iterator

from onnx import MapProto, OptionalProto, SequenceProto, TensorProto

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import Json, listed, message, raw, vector

# name: code, raw_data, elements. The floats are -0, the least subnormal and a NaN, where the type has them.
_WHOLE_BYTES = {
    "float32": (1, "00000080 01000000 0100a07f", "80000000 00000001 7fa00001"),
    "uint8": (2, "00 80 ff", "00 80 ff"),
    "int8": (3, "80 ff 7f", "80 ff 7f"),
    "uint16": (4, "0102 ffff", "0201 ffff"),
    "int16": (5, "0080 feff", "8000 fffe"),
    "int32": (6, "00000080 01000001", "80000000 01000001"),
    "int64": (7, "0100000000002000 0000000000000080", "0020000000000001 8000000000000000"),
    "bool": (9, "01 00", "01 00"),
    "float16": (10, "0080 0100 01fd", "8000 0001 fd01"),
    "float64": (11, "0000000000000080 010000000000f47f", "8000000000000000 7ff4000000000001"),
    "uint32": (12, "ffffffff 01020304", "ffffffff 04030201"),
    "uint64": (13, "feffffffffffffff", "fffffffffffffffe"),
    "complex64": (14, "0000803f 00000080", "3f800000 80000000"),
    "complex128": (15, "000000000000f03f 00000000000000c0", "3ff0000000000000 c000000000000000"),
    "bfloat16": (16, "0080 0100 a17f", "8000 0001 7fa1"),
    "float8e4m3fn": (17, "80 01 ff", "80 01 ff"),
    "float8e4m3fnuz": (18, "ff 01 80", "ff 01 80"),
    "float8e5m2": (19, "80 01 7d", "80 01 7d"),
    "float8e5m2fnuz": (20, "7f 01 80", "7f 01 80"),
    "float8e8m0": (24, "00 7f ff", "00 7f ff"),
}

# name: code, raw_data whose padding bits are all set, elements
_PACKED = {
    "uint4": (21, "21 f9", "1 2 9"),
    "int4": (22, "78 fe", "8 7 e"),
    "float4e2m1": (23, "18 f7", "8 1 7"),
    "uint2": (25, "e4 fd", "0 1 2 3 1"),
    "int2": (26, "1b fe", "3 2 1 0 2"),
    "float6e2m3": (27, "81 30 fc e0", "01 02 03 3f 20"),
    "float6e3m2": (28, "6a f5", "2a 15"),
}

_ONE, _TWO = raw(2, [], "01"), raw(2, [1], "02")
_ONE_LISTED, _TWO_LISTED = listed("uint8", [], "01"), listed("uint8", [1], "02")
_PAIR = SequenceProto(elem_type=1, tensor_values=[_TWO, _ONE])
_PAIR_LISTED = {"sequence": [_TWO_LISTED, _ONE_LISTED]}


def vectors() -> Iterator[Vector]:
    for cites, purpose, table in (
        ("value.bits", "Each {} element keeps its bits.", _WHOLE_BYTES),
        (
            "value.packed",
            "Elements of {} are unpacked from the low bits up, and padding is ignored.",
            _PACKED,
        ),
    ):
        for name, (code, data, elements) in table.items():
            shape = [len(elements.split()) // (2 if name.startswith("complex") else 1)]
            value = message("tensor", raw(code, shape, data))
            yield _decoded(name, purpose.format(name), cites, value, listed(name, shape, elements))
    yield _decoded(
        "packed_rows",
        "Packing runs on across rows.",
        "value.packed",
        message("tensor", raw(21, [2, 3], "10 32 54")),
        listed("uint4", [2, 3], "0 1 2 3 4 5"),
    )
    yield _decoded(
        "strings",
        "Empty strings, zero bytes and bytes that are not UTF-8 all survive.",
        "value.string",
        message(
            "tensor", TensorProto(data_type=8, dims=[2, 2], string_data=[b"", b"a\0", b"\xc3\xa9", b"\xff"])
        ),
        {"type": "string", "shape": [2, 2], "elements": ["", "6100", "c3a9", "ff"]},
    )
    yield _decoded(
        "fill",
        "A fill repeats its element, bit for bit.",
        "value.fill",
        message("fill", raw(10, [], "0080")) | {"shape": [2, 2]},
        listed("float16", [2, 2], "8000 8000 8000 8000"),
    )
    yield _decoded(
        "fill_empty",
        "A fill can have no elements.",
        "value.fill",
        message("fill", _ONE) | {"shape": [3, 0]},
        listed("uint8", [3, 0], ""),
    )
    yield from _containers()
    yield from _picked()


def _containers() -> Iterator[Vector]:
    by_integer = MapProto(key_type=7, keys=[7, -1], values=_PAIR)
    by_string = MapProto(key_type=8, string_keys=[b"b", b"1"], values=_PAIR)
    for name, purpose, value, listing in (
        ("sequence", "Members keep their order.", message("sequence", _PAIR), _PAIR_LISTED),
        (
            "sequence_empty",
            "A sequence can be empty.",
            message("sequence", SequenceProto(elem_type=1)),
            {"sequence": []},
        ),
        (
            "map_integer_keys",
            "Keys are paired with values by position.",
            message("map", by_integer),
            {"keys": [7, -1], "values": [_TWO_LISTED, _ONE_LISTED]},
        ),
        (
            "sequence_of_maps",
            "Containers nest, and a string key stays a string.",
            message("sequence", SequenceProto(elem_type=4, map_values=[by_string])),
            {"sequence": [{"keys": ["62", "31"], "values": [_TWO_LISTED, _ONE_LISTED]}]},
        ),
        (
            "optional_present",
            "An optional that is present is its content.",
            message("optional", OptionalProto(elem_type=3, sequence_value=_PAIR)),
            _PAIR_LISTED,
        ),
        (
            "optional_empty_sequence",
            "An optional that holds an empty sequence is present.",
            message("optional", OptionalProto(elem_type=3, sequence_value=SequenceProto())),
            {"sequence": []},
        ),
        (
            "optional_absent",
            "An optional with a type and no content is absent.",
            message("optional", OptionalProto(elem_type=1)),
            {"absent": True},
        ),
    ):
        yield _decoded(name, purpose, "value.container", value, listing)


def _decoded(name: str, purpose: str, cites: str, value: Json, listing: Json) -> Vector:
    return vector(f"value/{name}", purpose, cites, "decode", {"value": value}, {"listing": listing})


def _picked() -> Iterator[Vector]:
    """These need version 2 of the format, so they have a file of their own."""
    row, square = raw(2, [3], "0a 0b 0c"), raw(2, [2, 3], "01 02 03 04 05 06")
    for name, purpose, base, picks, listing in (
        (
            "indices",
            "Indices come in any order, and any number of times.",
            row,
            [[2, 0, 2, 2]],
            listed("uint8", [4], "0c 0a 0c 0c"),
        ),
        (
            "copy",
            "A copy counts back from the end of the list.",
            row,
            [[0, 1, 2, [2, 1], 0]],
            listed("uint8", [5], "0a 0b 0c 0b 0a"),
        ),
        (
            "copy_overlaps",
            "A copy can be longer than its distance.",
            row,
            [[0, 1, 2, [2, 5]]],
            listed("uint8", [8], "0a 0b 0c 0b 0c 0b 0c 0b"),
        ),
        (
            "copy_of_copy",
            "A copy sees what earlier copies appended.",
            row,
            [[1, 0, [1, 2], [4, 3]]],
            listed("uint8", [7], "0b 0a 0a 0a 0b 0a 0a"),
        ),
        (
            "two_axes",
            "Each axis picks by itself.",
            square,
            [[1, 0], [2, 0]],
            listed("uint8", [2, 2], "06 04 03 01"),
        ),
        (
            "whole_axis",
            "Null takes an axis as it is.",
            square,
            [[1, 1], None],
            listed("uint8", [2, 3], "04 05 06 04 05 06"),
        ),
        ("empty", "No picks give an extent of 0.", square, [None, []], listed("uint8", [2, 0], "")),
        (
            "packed",
            "Picks count elements, not bytes.",
            raw(21, [3], "21 03"),
            [[2, 1, [2, 1]]],
            listed("uint4", [3], "3 2 3"),
        ),
    ):
        value = message("base", base) | {"picks": picks}
        yield vector(
            f"picks/{name}", purpose, "value.picks", "decode", {"value": value}, {"listing": listing}
        )
