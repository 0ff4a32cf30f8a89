"""Stored tensors, dense and sparse."""

from collections.abc import Sequence
from typing import Any

from onnx import SparseTensorProto, TensorProto

from tools.recipes.validation.kit import FIRST, Breaks, Conforms, Edit, Pair, model, placed, put, stored

T = TensorProto
_SPARSE_PLACES = ("initializer", "subgraph_initializer", "attribute", "function_attribute")


def w(code: int, dims: Sequence[int], **data: Any) -> TensorProto:
    return T(name="w", data_type=code, dims=dims, **data)


def once(tensor: T | SparseTensorProto, twin: T | SparseTensorProto | None = None) -> Pair:
    """As an initializer, with versions that have the 4-bit types."""
    if isinstance(tensor, T) and tensor.data_type in (T.INT4, T.UINT4):
        return stored(tensor, twin, ["initializer"], ir=10, imports='"": 21')["initializer"]
    return stored(tensor, twin, ["initializer"])["initializer"]


def _unread(tensor: T) -> Edit:
    return lambda proto: proto.graph.initializer.append(tensor)


def sparse(
    indices: Sequence[int], shape: Sequence[int] = (2,), values: Sequence[int] = (2,), code: int = T.INT64
) -> SparseTensorProto:
    """Two elements of a 2 by 3 tensor."""
    positions = T(data_type=code, dims=shape)
    (positions.int64_data if code == T.INT64 else positions.int32_data).extend(indices)
    return SparseTensorProto(values=w(T.FLOAT, values, float_data=[1, 2]), indices=positions, dims=[2, 3])


_TWO = w(T.FLOAT, [2], float_data=[1, 2])
_TWO_RAW = w(T.FLOAT, [2], raw_data=bytes(8))
_WORD = w(T.STRING, [1], string_data=[b"word"])
_LINEAR, _COORDINATES = sparse([1, 5]), sparse([0, 1, 1, 2], [2, 2])

RECIPES = {
    "tensor-data-size": [
        Breaks(
            "raw_too_short",
            "The raw data lacks its last byte",
            stored(w(T.FLOAT, [2], raw_data=bytes(7)), _TWO_RAW),
        ),
        Breaks(
            "raw_too_long",
            "The raw data has one element too many",
            once(w(T.FLOAT, [2], raw_data=bytes(12)), _TWO_RAW),
        ),
        Breaks(
            "values_too_many",
            "There are three values for two elements",
            once(w(T.FLOAT, [2], float_data=[1, 2, 3]), _TWO),
        ),
        Breaks(
            "scalar_without_data",
            "A scalar has no data",
            once(w(T.FLOAT, []), w(T.FLOAT, [], float_data=[0])),
            also=("tensor-data-field",),
        ),
        Breaks(
            "int4_not_packed",
            "Four 4-bit elements take a byte each",
            once(w(T.INT4, [4], raw_data=bytes(4)), w(T.INT4, [4], raw_data=bytes(2))),
        ),
        Breaks(
            "complex_without_imaginary_parts",
            "Two complex elements have two numbers",
            once(w(T.COMPLEX64, [2], float_data=[1, 2]), w(T.COMPLEX64, [2], float_data=[1, 2, 3, 4])),
        ),
        Breaks(
            "count_wraps_to_zero",
            "The number of elements is 2^64, which is 0 in 64-bit arithmetic",
            once(w(T.FLOAT, [2**32, 2**32]), w(T.FLOAT, [2**32, 0])),
            also=("tensor-data-field",),
        ),
        Conforms("accepts_empty_tensor", "A tensor with no element has no data", once(w(T.FLOAT, [2, 0]))),
        Conforms(
            "accepts_int4_in_int32_data",
            "Three 4-bit elements take two entries of int32_data",
            once(w(T.UINT4, [3], int32_data=[0xF1, 0x03])),
        ),
    ],
    "tensor-data-field": [
        Breaks(
            "raw_and_typed",
            "The data is in two fields",
            stored(w(T.FLOAT, [2], float_data=[0, 0], raw_data=bytes(8)), _TWO_RAW),
        ),
        Breaks(
            "floats_in_double_data",
            "A float tensor has its data in double_data",
            once(w(T.FLOAT, [2], double_data=[1, 2]), _TWO),
            also=("tensor-data-size",),
        ),
        Breaks(
            "raw_strings", "A string tensor has raw data", once(w(T.STRING, [1], raw_data=b"word"), _WORD)
        ),
        Conforms(
            "accepts_uint32_in_uint64_data",
            "A uint32 tensor has its data in uint64_data",
            once(w(T.UINT32, [1], uint64_data=[2**32 - 1])),
        ),
    ],
    "tensor-value-range": [
        Breaks(
            "boolean_two",
            "A raw Boolean is 2",
            stored(w(T.BOOL, [2], raw_data=b"\x00\x02"), w(T.BOOL, [2], raw_data=b"\x00\x01")),
        ),
        Breaks(
            "uint8_256",
            "A uint8 is 256",
            once(w(T.UINT8, [1], int32_data=[256]), w(T.UINT8, [1], int32_data=[255])),
        ),
        Breaks(
            "int8_below_least",
            "An int8 is -129",
            once(w(T.INT8, [1], int32_data=[-129]), w(T.INT8, [1], int32_data=[-128])),
        ),
        Breaks(
            "float16_with_17_bits",
            "The bits of a float16 do not fit 16",
            once(w(T.FLOAT16, [1], int32_data=[0x1BC00]), w(T.FLOAT16, [1], int32_data=[0xBC00])),
        ),
        Breaks(
            "uint32_with_33_bits",
            "A uint32 is 2^32",
            once(w(T.UINT32, [1], uint64_data=[2**32]), w(T.UINT32, [1], uint64_data=[2**31])),
        ),
    ],
    "tensor-padding": [
        Breaks(
            "int4_lowest",
            "The unused half of the last byte is not zero, in an initializer that no node reads",
            model(
                ir=10,
                imports=FIRST,
                spoil=_unread(w(T.INT4, [1], raw_data=b"\xf3")),
                mend=_unread(w(T.INT4, [1], raw_data=b"\x03")),
            ),
        ),
        Breaks(
            "int4",
            "The unused half of the last byte is not zero",
            stored(
                w(T.INT4, [3], raw_data=b"\x21\xf3"),
                w(T.INT4, [3], raw_data=b"\x21\x03"),
                ir=10,
                imports='"": 21',
            ),
        ),
        Breaks(
            "uint4_in_int32_data",
            "The unused half of the last entry is not zero",
            once(w(T.UINT4, [1], int32_data=[0x1F]), w(T.UINT4, [1], int32_data=[0x0F])),
        ),
        Breaks(
            "uint2",
            "The last two bits of a byte of three 2-bit elements are not zero",
            stored(
                w(T.UINT2, [3], raw_data=b"\x7f"),
                w(T.UINT2, [3], raw_data=b"\x3f"),
                ["initializer"],
                ir=13,
                imports='"": 25',
            ),
        ),
    ],
    "string-not-utf8": [
        Breaks(
            "latin1_element",
            "A string element is in Latin-1",
            stored(
                w(T.STRING, [1], string_data=[b"caf\xe9"]), w(T.STRING, [1], string_data=["café".encode()])
            ),
        ),
        Breaks(
            "surrogate_attribute",
            "A string attribute encodes a lone surrogate",
            placed(
                't = Constant<value_string = "abc">() y = Relu(x)',
                places=["graph"],
                spoil=put("node[0].attribute[0].s", b"\xed\xa0\x80"),
            ),
        ),
    ],
    "sparse-structure": [
        Breaks(
            "int32_indices",
            "The indices are int32",
            stored(sparse([1, 5], code=T.INT32), _LINEAR, _SPARSE_PLACES),
        ),
        Breaks("values_of_rank_2", "The values are a matrix", once(sparse([1, 5], values=[2, 1]), _LINEAR)),
        Breaks(
            "more_indices_than_values",
            "There are three indices for two values",
            once(sparse([1, 4, 5], [3]), _LINEAR),
        ),
        Breaks(
            "coordinates_of_another_rank",
            "Each index has three coordinates, and the tensor rank 2",
            once(sparse([0, 0, 1, 0, 1, 2], [2, 3]), _COORDINATES),
        ),
    ],
    "sparse-index": [
        Breaks(
            "one_past_the_end",
            "A linear index equals the number of elements",
            stored(sparse([1, 6]), _LINEAR, _SPARSE_PLACES),
        ),
        Breaks("negative", "A linear index is negative", once(sparse([-1, 5]), _LINEAR)),
        Breaks("repeated", "An index occurs twice", once(sparse([5, 5]), _LINEAR)),
        Breaks(
            "coordinates_descend",
            "Coordinates are not in lexicographic order",
            once(sparse([1, 2, 0, 1], [2, 2]), _COORDINATES),
        ),
        Breaks(
            "coordinate_out_of_its_axis",
            "A coordinate exceeds its axis, though its linear index would fit",
            once(sparse([0, 3, 1, 2], [2, 2]), _COORDINATES),
        ),
        Conforms(
            "accepts_falling_last_coordinate",
            "The last coordinate falls where the first rises",
            once(sparse([0, 2, 1, 0], [2, 2])),
            strict=True,
        ),
    ],
}
