"""Small codes packed into words, and blocks of quantised weights."""

import math

import numpy as np

from onnx_conformance.arithmetic.context import Unsupported
from onnx_conformance.operators.packing.blocks import CODEBOOK_FORMATS, FORMATS
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import sole
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE


@operator("Pack", 29)
def pack(x: Array, *, axis: int, output_type: int, **grouping: int) -> Array:
    base, size, width = _grouping(**grouping)
    codes, word = np.moveaxis(x, axis, -1).astype(np.int64), BY_CODE[output_type]
    if np.any(codes >= base):
        raise ValueError(f"the code {codes.max()} is not below {base}")
    stream = _parted(_joined(codes, base, size), 2, width)
    return np.moveaxis(_joined(stream, 2, word.bits), -1, axis).astype(word.dtype)


@operator("Unpack", 29)
def unpack(x: Array, count: Array, *, axis: int, **grouping: int) -> Array:
    base, size, width = _grouping(**grouping)
    words, word_bits, n = np.moveaxis(x, axis, -1).astype(np.int64), 8 * x.itemsize, sole(count, "count")
    used = -(-n // size) * width
    if n < 0 or words.shape[-1] != -(-used // word_bits):
        raise ValueError(f"{words.shape[-1]} words of {word_bits} bits are not what {n} codes take")
    groups = _joined(_parted(words, 2, word_bits)[..., :used], 2, width)
    if np.any(groups >= base**size):
        raise ValueError(f"the group index {groups.max()} is not below {base**size}")
    return np.moveaxis(_parted(groups, base, size)[..., :n], -1, axis).astype(np.uint8)


@operator("DequantizePacked", 29)
def dequantize_packed(x: Array, *, format: str, shape: list[int], output_dtype: int) -> Array:
    if format in CODEBOOK_FORMATS:
        raise Unsupported(f"the evaluator does not hold the codebook of the format {format}")
    if format not in FORMATS:
        raise ValueError(f"there is no format {format!r}")
    block, dtype = FORMATS[format], BY_CODE[output_dtype].dtype
    if not shape or min(shape) < 0 or shape[-1] % block.elements:
        raise ValueError(f"the shape {shape} does not end in whole blocks of {block.elements} elements")
    needed = math.prod(shape) // block.elements * block.layout.itemsize
    if x.shape != (needed,):
        raise ValueError(
            f"the shape {shape} needs {needed} bytes, but the input has the shape {list(x.shape)}"
        )
    return block.values(x).reshape(shape).astype(dtype) if needed else np.zeros(shape, dtype)


def _grouping(
    bits: int | None = None, radix: int | None = None, group_size: int | None = None
) -> tuple[int, int, int]:
    """The radix, the codes in a group, and the bits that a group takes."""
    if bits is not None and radix is None and group_size is None and 1 <= bits <= 8:
        return 2**bits, 1, bits
    base, size = radix or 0, group_size or 0
    if bits is None and 2 <= base <= 256 and 0 < size < 64 and base**size < 2**63:
        return base, size, (base**size - 1).bit_length()
    raise ValueError("give either bits from 1 to 8, or a radix from 2 to 256 and a group_size that fit int64")


def _joined(digits: Array, base: int, length: int) -> Array:
    """Along the last axis, each run of `length` digits as one number, the first digit least significant."""
    padded = np.pad(digits, [(0, 0)] * (digits.ndim - 1) + [(0, -digits.shape[-1] % length)])
    runs = padded.reshape(*digits.shape[:-1], padded.shape[-1] // length, length)
    return np.asarray(runs @ base ** np.arange(length, dtype=np.int64))


def _parted(numbers: Array, base: int, length: int) -> Array:
    """The inverse of `_joined`."""
    digits = numbers[..., None] // base ** np.arange(length, dtype=np.int64) % base
    return np.asarray(digits.reshape(*numbers.shape[:-1], numbers.shape[-1] * length))
