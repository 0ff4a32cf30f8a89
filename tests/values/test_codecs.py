import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from onnx_conformance.values.proto import tensor_from_proto, tensor_to_proto
from onnx_conformance.values.raw import byte_length, from_raw, from_strings, to_raw
from onnx_conformance.values.stored import load_value, store_value
from onnx_conformance.values.types import BY_NAME, ELEMENT_TYPES

NUMERIC = [t for t in ELEMENT_TYPES if t.kind != "string"]


def test_table_has_every_element_type_of_onnx():
    codes = set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED}
    assert {t.code: t.dtype for t in ELEMENT_TYPES} == {c: helper.tensor_dtype_to_np_dtype(c) for c in codes}


@pytest.mark.parametrize("type_", NUMERIC, ids=str)
@given(data=st.data(), shape=st.sampled_from([(), (0, 2), (1,), (3,), (2, 5)]))
def test_every_bit_survives_storage_and_onnx_reads_the_same(type_, data, shape):
    size = byte_length(type_, int(np.prod(shape)))
    tensor = from_raw(data.draw(st.binary(min_size=size, max_size=size)), type_, shape)
    for copy in (load_value(store_value(tensor)), numpy_helper.to_array(tensor_to_proto(tensor))):
        assert (copy.dtype, copy.shape, copy.tobytes()) == (type_.dtype, shape, tensor.tobytes())


def test_narrow_types_are_packed_from_the_low_bits():
    assert to_raw(np.array([1, -2, 3], BY_NAME["int4"].dtype)) == bytes([0xE1, 0x03])
    assert to_raw(np.array([1, 2, 3, 0, 3], BY_NAME["uint2"].dtype)) == bytes([0b00111001, 0b11])


@given(st.lists(st.binary(max_size=4), max_size=4))
def test_strings_keep_their_bytes_even_if_not_utf8(elements):
    tensor = load_value(store_value(from_strings(elements, [len(elements)])))
    assert list(tensor_to_proto(tensor).string_data) == elements


def test_containers_survive_storage():
    one = np.array(1.5, np.float32)
    for value in (None, [], [[one], []], [None, one], {7: one}, [{"é": one}]):
        assert load_value(store_value(value)) == value
    assert list(store_value(one, "optional")) == ["optional"]
    assert load_value(store_value(one, "optional")) == one


def test_large_constant_is_a_fill_unless_a_zero_differs_in_sign():
    zeros = np.zeros((20, 20), np.float32)
    assert store_value(zeros)["shape"] == [20, 20]
    assert np.array_equal(load_value(store_value(zeros)), zeros)
    zeros[3, 3] = -0.0
    assert list(store_value(zeros)) == ["tensor"]


def test_typed_fields_are_read():
    assert tensor_from_proto(helper.make_tensor("t", TensorProto.INT64, [1], [2**63 - 1])).tolist() == [
        2**63 - 1
    ]


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"tensor": "not base64"}, "not base64"),
        ({"tensor": "/////w=="}, "not a serialised TensorProto"),
        ({"tensor": "CAIQAUoBAA=="}, r"1 bytes do not make a float32 tensor of shape \[2\]"),
        ({"fill": store_value(np.array(1))["tensor"], "shape": [2**40]}, "a fill has at most"),
    ],
)
def test_unsound_value_names_its_cause(stored, message):
    with pytest.raises(ValueError, match=message):
        load_value(stored)
