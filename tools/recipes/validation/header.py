"""The encoding, and the model as a whole."""

from onnx import ModelProto, TensorProto, parser

from onnx_conformance.corpus.validation import Specimen
from tools.recipes.validation.kit import (
    FIRST,
    RELU,
    Breaks,
    Conforms,
    Edit,
    Pair,
    add,
    each,
    function,
    model,
    placed,
    put,
    stored,
)

PLAIN = model().twin.model
_OLDEST = model(ir=3, imports=FIRST).twin.model
CALLING = "main (float[2,3] x) => (float[2,3] y) { y = local.F(x) } "
BODY = "F (x) => (y) { y = Relu(x) }"
LOCAL = '"": 18, "local": 1'


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def key(tag: int, wire_type: int) -> bytes:
    return varint(tag * 8 + wire_type)


def nested(tag: int, payload: bytes) -> bytes:
    return key(tag, 2) + varint(len(payload)) + payload


def raw(data: bytes, twin: bytes = PLAIN) -> Pair:
    return Pair(Specimen(data), Specimen(twin))


def with_initializer(fields: bytes) -> bytes:
    """The plain model, and a second occurrence of its graph that adds an initializer."""
    return PLAIN + nested(7, nested(5, nested(8, b"w") + fields))


def int32_scalar(number: int) -> bytes:
    return with_initializer(key(2, 0) + varint(TensorProto.INT32) + nested(5, varint(number)))


def misencoded(pair: Pair, bytes_: bytes) -> Pair:
    """Put other bytes, of the same length, for each `QQ` in the model under test."""
    return raw(pair.model.model.replace(b"QQ", bytes_), pair.twin.model)


def metadata(owner: str, *keys: str) -> Edit:
    return each(*(add(f"{owner}.metadata_props", key=key, value=str(n)) for n, key in enumerate(keys)))


def training(key: str, value: str) -> Edit:
    step = parser.parse_graph("step () => (float[2,3] updated) { updated = Sub(w, y) }")
    return add("training_info", algorithm=step, update_binding=[{"key": key, "value": value}])


TRAINED = "main (float[2,3] x) => (float[2,3] y) <float[2,3] w = {1,2,3,4,5,6}> { y = Add(x, w) }"
PAIR_OF_DEVICES = add("configuration", name="pair", num_devices=2, device=["left", "right"])
FLOAT8 = TensorProto(name="w", data_type=TensorProto.FLOAT8E5M2, dims=[2], raw_data=b"\x3c\x40")
UNKNOWN_FIELDS = (
    key(900, 0) + b"\x01" + key(901, 1) + bytes(8) + nested(902, b"\xff\x00") + key(903, 5) + bytes(4)
)
REVERSED = b"".join(
    ModelProto(**{member.name: value}).SerializeToString()
    for member, value in reversed(ModelProto.FromString(PLAIN).ListFields())
)
BOTH_FORMS = (
    key(1, 0) + b"\x01" + nested(1, b"\x02") + key(2, 0) + b"\x07" + nested(7, b"\x05") + key(7, 0) + b"\x06"
)

RECIPES = {
    "encoding-malformed": [
        Breaks(
            "truncated_lowest",
            "A file of the lowest versions ends inside its last field",
            raw(_OLDEST[:-1], _OLDEST),
        ),
        Breaks("truncated", "The file ends inside its last field", raw(PLAIN[:-1])),
        Breaks(
            "length_past_its_message",
            "A string runs past the end of the graph, though not of the file",
            raw(nested(7, key(10, 2) + b"\x03a") + PLAIN, nested(7, key(10, 2) + b"\x01a") + PLAIN),
        ),
        Breaks(
            "varint_of_eleven_bytes",
            "An integer takes eleven bytes, where the twin pads it to ten",
            raw(
                PLAIN + key(5, 0) + b"\x81" + b"\x80" * 9 + b"\x00",
                PLAIN + key(5, 0) + b"\x81" + b"\x80" * 8 + b"\x00",
            ),
        ),
        Breaks(
            "tag_zero",
            "A field has the tag 0",
            raw(PLAIN + key(0, 0) + b"\x01", PLAIN + key(900, 0) + b"\x01"),
        ),
        Breaks(
            "group",
            "An unknown field is a group, which protobuf libraries skip",
            raw(PLAIN + key(900, 3) + key(900, 4), PLAIN + nested(900, b"")),
        ),
        Breaks(
            "wire_type_seven",
            "A field of the graph has wire type 7",
            raw(PLAIN + nested(7, key(900, 7) + b"\x01"), PLAIN + nested(7, key(900, 0) + b"\x01")),
        ),
        Breaks(
            "int32_out_of_range",
            "A packed int32 has bit 32 set, which protobuf libraries cut off",
            raw(int32_scalar(2**32 + 1), int32_scalar(1)),
            also=("tensor-value-range",),
        ),
        Conforms(
            "accepts_unknown_fields",
            "Unknown fields of all four wire types are skipped",
            raw(PLAIN + UNKNOWN_FIELDS + nested(7, UNKNOWN_FIELDS)),
        ),
        Conforms("accepts_reversed_fields", "Fields come in descending order of their tags", raw(REVERSED)),
        Conforms(
            "accepts_both_repeated_forms",
            "Repeated fields are partly packed and partly not",
            raw(with_initializer(BOTH_FORMS)),
        ),
        Conforms(
            "accepts_negative_int32", "The least int32 takes ten bytes", raw(int32_scalar(2**64 - 2**31))
        ),
    ],
    "encoding-utf8": [
        Breaks(
            "latin1_producer",
            "The name of the producer is in Latin-1",
            misencoded(model(prepare=put("producer_name", "cafQQ")), b"\xe9s"),
        ),
        *(
            Breaks(
                "overlong_form",
                "The documentation of a node has an overlong form",
                {place: misencoded(pair, b"\xc0\xaf")},
            )
            for place, pair in placed("y = Relu(x)", prepare=put("node[0].doc_string", "QQ")).items()
        ),
        Conforms(
            "accepts_four_byte_characters",
            "Documentation has characters beyond the basic plane",
            model(prepare=put("doc_string", "π \U0001d6d1")),
        ),
    ],
    "ir-version-invalid": [
        Breaks("missing", "The model states no IR version", model(spoil=put("ir_version", None))),
        Breaks("zero", "The IR version is 0", model(ir="«0|8»"), also=("ir-feature-too-new",)),
        Breaks(
            "negative",
            "The IR version is negative",
            model(spoil=put("ir_version", -8)),
            also=("ir-feature-too-new",),
        ),
        Conforms("accepts_version_3", "The model has IR version 3", model(ir=3, imports='"": 7')),
    ],
    "ir-feature-too-new": [
        Breaks(
            "imports_lowest",
            "A model of IR version 2 has imports, which came with version 3",
            model(ir="«2|3»", imports=FIRST),
        ),
        Breaks(
            "float8",
            "A model of IR version 8 has a type of version 9",
            stored(FLOAT8, ir="«8|9»", imports='"": 19'),
        ),
        Breaks(
            "function",
            "A model of IR version 7 has a function",
            model(CALLING + function(BODY, '"": 14'), ir="«7|8»", imports='"": 14, "local": 1'),
        ),
        Breaks(
            "optional_type",
            "A model of IR version 7 has an input of an optional type",
            model(
                "main (float[2] x, optional(float[2]) v) => (float[2] y) { y = Relu(x) }",
                ir="«7|8»",
                imports='"": 14',
            ),
        ),
        Breaks(
            "node_metadata",
            "A model of IR version 9 has metadata on a node",
            model(ir="«9|10»", prepare=metadata("graph.node[0]", "origin")),
        ),
    ],
    "graph-missing": [
        Breaks("header_only", "The model has everything but a graph", model(spoil=put("graph", None))),
        Breaks(
            "function_only",
            "The model has a function and no graph",
            model(CALLING + function(BODY), imports=LOCAL, spoil=put("graph", None)),
        ),
        Breaks(
            "empty_file",
            "The file has no bytes",
            raw(b""),
            also=("ir-version-invalid", "opset-import-missing"),
        ),
    ],
    "opset-import-missing": [
        Breaks(
            "with_a_node",
            "The model imports nothing",
            model(spoil=put("opset_import", None)),
            also=("domain-not-imported",),
        ),
        Breaks(
            "without_nodes",
            "The model imports nothing, and has no node that would need it",
            model("main (float[2] x) => (float[2] x) {}", spoil=put("opset_import", None)),
        ),
        Breaks(
            "ir_version_3",
            "The model imports nothing, in the first IR version that demands it",
            model(
                "main (float[2] x) => (float[2] x) {}", ir=3, imports='"": 7', spoil=put("opset_import", None)
            ),
        ),
    ],
    "opset-version-invalid": [
        Breaks(
            "missing",
            "An import has no version",
            model(spoil=put("opset_import[0].version", None)),
            also=("op-not-in-version",),
        ),
        Breaks(
            "zero_for_unused_domain",
            "A domain that no node uses is imported at version 0",
            model(imports='"": 18, "com.example": «0|1»'),
        ),
        Breaks(
            "negative_in_function",
            "A function imports a negative version",
            model(CALLING + function(BODY, '"": 18, "com.example": «-1|1»'), imports=LOCAL),
        ),
    ],
    "opset-duplicate": [
        Breaks(
            "same_version", "A domain is imported twice at one version", model(imports='"": 18«, "": 18|»')
        ),
        Breaks(
            "highest_counts",
            "The higher of two imports counts, though the lower comes last",
            model(RELU.replace("Relu", "Mish"), imports='"": 18«, "": 13|»'),
        ),
        Breaks(
            "both_spellings",
            "The default domain is imported under both its names",
            model(imports='"": 18«, "ai.onnx": 18|»'),
        ),
        Breaks(
            "in_function",
            "A function imports a domain twice",
            model(CALLING + function(BODY, '"": 18«, "": 18|»'), imports=LOCAL),
        ),
    ],
    "metadata-duplicate-key": [
        Breaks(
            "adjacent",
            "Two entries in a row have one key",
            model(spoil=metadata("", "a", "a"), mend=metadata("", "a", "b")),
        ),
        Breaks(
            "apart",
            "The first and the last entry have one key",
            model(spoil=metadata("", "a", "b", "a"), mend=metadata("", "a", "b", "c")),
        ),
        Breaks(
            "same_value",
            "An entry is repeated with its value",
            model(prepare=metadata("", "a"), spoil=metadata("", "a")),
        ),
        Conforms(
            "accepts_keys_that_differ_in_case",
            "Two keys differ in case alone",
            model(prepare=metadata("", "key", "Key")),
        ),
        Conforms(
            "accepts_repeat_on_a_node",
            "A key repeats in the metadata of a node, which is only a warning",
            model(ir=10, prepare=metadata("graph.node[0]", "a", "a")),
            strict=True,
        ),
    ],
    "extension-invalid": [
        Breaks(
            "binding_of_no_initializer",
            "A training step updates an input",
            model(TRAINED, spoil=training("x", "updated"), mend=training("w", "updated")),
        ),
        Breaks(
            "binding_to_no_output",
            "A training step takes its update from a value that does not exist",
            model(TRAINED, spoil=training("w", "ghost"), mend=training("w", "updated")),
        ),
        Breaks(
            "device_names_too_few",
            "A configuration of three devices names two",
            model(ir=11, prepare=PAIR_OF_DEVICES, spoil=put("configuration[0].num_devices", 3)),
        ),
        Breaks(
            "unknown_configuration",
            "A node refers to a device configuration that the model lacks",
            model(
                ir=11,
                prepare=each(
                    PAIR_OF_DEVICES, add("graph.node[0].device_configurations", configuration_id="pair")
                ),
                spoil=put("graph.node[0].device_configurations[0].configuration_id", "trio"),
            ),
        ),
    ],
}
