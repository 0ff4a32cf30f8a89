import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper

from onnx_conformance.formats.schemas import schema_problems
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.judge.tolerances import Exact, Expected
from onnx_conformance.runner.framing import Message, MessageReader, encode_message
from onnx_conformance.runner.replies import Failed, Identity, Outputs, Refused, Verdict, interpret_stream
from onnx_conformance.runner.requests import raised_model, vector_request
from onnx_conformance.runner.wire import blob_lookup, describe_value, read_value
from onnx_conformance.values.raw import byte_length, from_raw, to_raw
from onnx_conformance.values.types import ELEMENT_TYPES, STRING
from tests.runner.toy_vectors import neg_vector

EVALUATE = {"type": "evaluate", "id": 1, "sets": [[]]}
TENSOR = {"kind": "tensor", "type": "int16", "shape": [1], "data": 0}
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["tensor", "map", "string", "int8", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(list(TENSOR)), inner, max_size=4)
    ),
    max_leaves=6,
)


def reply_with(value, *blobs):
    return encode_message(Message({"type": "outputs", "id": 1, "sets": [[value]]}, blobs))


def through_the_wire(value):
    blobs = []
    description = json.loads(json.dumps(describe_value(value, blobs)))
    assert not schema_problems(description, "protocol", definition="value")
    return read_value(description, blob_lookup(blobs))


@given(st.lists(st.lists(st.binary(max_size=20), max_size=3), max_size=4), st.integers(1, 30))
def test_messages_survive_any_cutting_of_the_stream(blob_lists, step):
    sent = [Message({"id": n, "text": "a\nb"}, blobs) for n, blobs in enumerate(blob_lists)]
    stream, reader, received = b"".join(map(encode_message, sent)), MessageReader(), []
    for start in range(0, len(stream), step):
        reader.feed(stream[start : start + step])
        received += iter(reader.next_message, None)
    assert received == sent
    assert not reader.inside_message


@pytest.mark.parametrize("type_", [t for t in ELEMENT_TYPES if t is not STRING], ids=str)
def test_every_bit_of_a_tensor_survives(type_):
    tensor = from_raw(np.random.default_rng(1).bytes(byte_length(type_, 15)), type_, (3, 5)).T
    back = through_the_wire(tensor)
    assert (back.dtype, back.shape, to_raw(back)) == (tensor.dtype, (5, 3), to_raw(tensor))


def test_strings_and_containers_survive():
    strings = np.array([["", "é\n"], ["a\0", "\udcff"]], object)
    value = [strings, [], None, {"k\0": np.float32([1])}, {-(2**63): np.array("v", object)}, {}]
    assert compare_outputs([through_the_wire(value)], [Expected(value, Exact())]) is None


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (b"", "there is no reply"),
        (reply_with(TENSOR, b"ab")[:-1], "the reply is incomplete"),
        (b'{"type": "refused", "id": 1, "id": 1}\n', 'duplicate key "id"'),
        (b'{"type": "refused", "id": true}\n', "it has the id True"),
        (b'{"type": "refused", "id": 1, "mesage": ""}\n', "`refused` has no member 'mesage'"),
        (b'{"type": "accepted", "id": 1}\n', "the replies to `evaluate` are outputs, refused, failed"),
        (b'{"type": "outputs", "id": 1, "sets": []}\n', "each of the 1 input sets"),
        (b'{"blobs": 1}\n' + (2).to_bytes(8, "big"), "least significant first"),
        (b'{"a":' + b"[" * 100_000 + b"\n", "the header is not JSON"),
        (reply_with(TENSOR), "there is no blob 0"),
        (reply_with(TENSOR, b"abc"), "3 bytes do not make a int16 tensor of shape [1]"),
        (reply_with({**TENSOR, "type": "float"}, b"abcd"), "the element type 'float' is unknown"),
        (reply_with({**TENSOR, "type": "string", "lengths": [1]}, b"ab"), "do not add up"),
        (reply_with({**TENSOR, "shape": [0, 2**62, 2**62]}, b""), "garbled reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_is_no_refusal_and_says_what_is_wrong(stream, message):
    reply = interpret_stream(EVALUATE, stream)
    assert isinstance(reply, Failed)
    assert message in reply.message


@given(st.sampled_from([*TENSOR, "lengths", "items", "keys"]), JSON, JSON)
def test_no_description_breaks_the_harness(member, junk, whole):
    for value in ({**TENSOR, member: junk}, {"kind": "map", "keys": junk, "values": whole}, whole):
        assert isinstance(interpret_stream(EVALUATE, reply_with(value, b"ab")), Outputs | Failed)


def test_sound_replies_are_understood():
    hello = b'{"type": "hello", "protocol": 1, "name": "n\\ud800", "version": "2"}\r\n'
    assert interpret_stream({"type": "hello"}, hello) == Identity("n\\ud800", "2")
    assert interpret_stream(EVALUATE, b'{"type": "refused", "id": 1}\n') == Refused()
    rejected = b'{"type": "rejected", "id": 1, "diagnostics": [{"code": "c", "severity": "error"}]}\n'
    assert interpret_stream({"type": "validate", "id": 1}, rejected) == Verdict(False, (("c", "error"),))


def test_another_version_of_the_protocol_is_named():
    reply = interpret_stream({"type": "hello"}, b'{"type": "hello", "protocol": 2, "novelty": 1}\n')
    assert "it speaks protocol version 2, and this harness version 1" in reply.message


def test_a_request_meets_the_schema_and_holds_no_expected_value():
    vector = neg_vector("secret", [1.5, 2.5], [3.5, 4.5])
    request = vector_request(vector, vector.data_sets, None, None)
    assert not schema_problems({**request.header, "id": 1}, "protocol")
    stream = encode_message(request)
    for data_set in vector.data_sets:
        assert to_raw(data_set.inputs[0]) in stream
        assert to_raw(data_set.outputs[0].value) not in stream
    assert vector.id.encode() not in stream


@pytest.mark.parametrize(
    ("opsets", "ir_version", "expected"),
    [
        (None, None, (13, 7)),
        ({"ai.onnx": 12}, None, (13, 7)),
        ({"ai.onnx": 21}, 14, (21, 10)),
        ({"ai.onnx": 21}, 9, (21, 9)),
        ({"ai.onnx": 27}, None, (24, 12)),
    ],
)
def test_the_import_rises_as_far_as_both_the_claim_and_the_vector_allow(opsets, ir_version, expected):
    model = neg_vector("plain").model
    model.functions.append(helper.make_function("local", "F", [], [], [], [helper.make_opsetid("", 13)]))
    raised = raised_model(neg_vector("with_function", model=model), opsets, ir_version)
    assert (raised.opset_import[0].version, raised.ir_version) == expected
    assert raised.functions[0].opset_import[0].version == expected[0]
