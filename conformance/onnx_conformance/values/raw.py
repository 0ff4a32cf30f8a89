"""Tensors as the bytes of `TensorProto.raw_data`: little-endian, with narrow types packed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from onnx_conformance.values import Array
from onnx_conformance.values.types import ElementType, element_type


def byte_length(type_: ElementType, count: int) -> int:
    """How many bytes `count` elements take."""
    return (count * type_.bits + 7) // 8


def to_raw(tensor: Array) -> bytes:
    """The packed bytes of a tensor of any type but string."""
    type_ = element_type(tensor)
    if type_.bits >= 8:
        return np.asarray(tensor, type_.dtype).tobytes()
    flat = np.ascontiguousarray(tensor, dtype=type_.dtype).reshape(-1)
    bits = np.unpackbits(flat.view(np.uint8)[:, None], axis=1, count=type_.bits, bitorder="little")
    return np.packbits(bits, bitorder="little").tobytes()


def from_raw(data: bytes | memoryview, type_: ElementType, shape: Sequence[int]) -> Array:
    """The tensor that `data` packs. Padding bits are ignored, and any non-zero Boolean byte is true."""
    count = math.prod(shape)
    if min((0, *shape)) < 0 or len(data) != byte_length(type_, count):
        raise ValueError(f"{len(data)} bytes do not make a {type_} tensor of shape {list(shape)}")
    if type_.kind == "bool":
        return np.frombuffer(data, np.uint8).astype(bool).reshape(shape)
    if type_.bits >= 8:
        return np.ndarray(shape, type_.dtype, data)
    bits = np.unpackbits(np.frombuffer(data, np.uint8), count=count * type_.bits, bitorder="little")
    codes = np.packbits(bits.reshape(count, type_.bits), axis=1, bitorder="little")
    return codes.view(type_.dtype).reshape(shape)


def string_bytes(element: str | bytes) -> bytes:
    """The bytes of a string element. Bytes that are not UTF-8 survive as lone surrogates."""
    return element if isinstance(element, bytes) else element.encode("utf-8", "surrogateescape")


def string_text(data: bytes) -> str:
    """The inverse of `string_bytes`."""
    return data.decode("utf-8", "surrogateescape")


def from_strings(elements: Iterable[bytes], shape: Sequence[int]) -> Array:
    """The string tensor with these elements, in row-major order."""
    texts = [string_text(bytes(element)) for element in elements]
    if min(shape, default=0) < 0 or len(texts) != math.prod(shape):
        raise ValueError(f"{len(texts)} strings do not make a tensor of shape {list(shape)}")
    return np.array(texts, dtype=object).reshape(shape)


@dataclass(frozen=True)
class Packed:
    """A tensor left as its raw bytes, for a runtime that takes a narrow type in that form anyway."""

    type: ElementType
    shape: Sequence[int]
    data: bytes
