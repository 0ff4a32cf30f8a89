"""The block formats of DequantizePacked. Their specification rounds each step to float32, as NumPy does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onnx_conformance.values import Array

_NONLINEAR = np.array([-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113])
_DOUBLED_E2M1 = np.array([0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12])
_FIELD_TYPES = {"half": "<f2", "float": "<f4", "bytes": "u1", "signed": "i1"}

# These look their values up in codebooks of thousands of entries, which the evaluator does not hold.
CODEBOOK_FORMATS = tuple(
    f"gguf:{name}" for name in ("iq1_m", "iq1_s", "iq2_s", "iq2_xs", "iq2_xxs", "iq3_s", "iq3_xxs")
)


@dataclass(frozen=True)
class Format:
    """`decode` takes each field, in order, as [blocks, entries], and returns [blocks, elements]."""

    elements: int
    fields: str
    decode: Callable[..., Array]

    @property
    def layout(self) -> np.dtype[np.void]:
        """From words such as `half` and `bytes*16`."""
        words = (word.partition("*") for word in self.fields.split())
        return np.dtype([("", _FIELD_TYPES[kind], (int(count or 1),)) for kind, _, count in words])

    def values(self, payload: Array) -> Array:
        blocks = np.frombuffer(payload.tobytes(), self.layout)
        fields = (blocks[name] for name in self.layout.names or ())
        return self.decode(*(f.astype(np.float32 if f.dtype.kind == "f" else np.int32) for f in fields))


def _codes(packed: Array, bits: int, lanes: int) -> Array:
    """Each run of `lanes` bytes gives the lowest bits of all its bytes, then the next lowest, and so on."""
    runs = packed.reshape(len(packed), -1, 1, lanes)
    return np.asarray((runs >> np.arange(0, 8, bits)[:, None]) % 2**bits).reshape(len(packed), -1)


def _times(scales: Array, integers: Array) -> Array:
    """Each scale applies to an equal share of the integers."""
    return np.asarray(
        np.repeat(scales, integers.shape[1] // scales.shape[1], 1) * integers.astype(np.float32)
    )


def _five_bits(high: Array, low: Array) -> Array:
    return np.asarray(16 * _codes(high, 1, 1) + _codes(low, 4, 16))


def _less_minima(d: Array, dmin: Array, scales: Array, minima: Array, codes: Array) -> Array:
    offsets = np.repeat(_times(dmin, minima), codes.shape[1] // minima.shape[1], 1)
    return np.asarray(_times(_times(d, scales), codes) - offsets)


def _q2_k(scales: Array, q: Array, d: Array, dmin: Array) -> Array:
    return _less_minima(d, dmin, scales % 16, scales // 16, _codes(q, 2, 32))


def _q3_k(high: Array, low: Array, scales_low: Array, scales_high: Array, d: Array) -> Array:
    scales = 16 * _codes(scales_high, 2, 4) + _codes(scales_low, 4, 8) - 32
    return _times(_times(d, scales), 4 * _codes(high, 1, 32) + _codes(low, 2, 32) - 4)


def _six_bit_scaled(d: Array, dmin: Array, scales: Array, minima: Array, rest: Array, codes: Array) -> Array:
    """The last four scales and minima have their nibbles in `rest`, and their top bits in the first four."""
    all_scales = np.hstack([scales % 64, 16 * (scales // 64) + rest % 16])
    all_minima = np.hstack([minima % 64, 16 * (minima // 64) + rest // 16])
    return _less_minima(d, dmin, all_scales, all_minima, codes)


def _q4_k(d: Array, dmin: Array, scales: Array, minima: Array, rest: Array, q: Array) -> Array:
    return _six_bit_scaled(d, dmin, scales, minima, rest, _codes(q, 4, 32))


def _q5_k(d: Array, dmin: Array, scales: Array, minima: Array, rest: Array, high: Array, low: Array) -> Array:
    return _six_bit_scaled(d, dmin, scales, minima, rest, 16 * _codes(high, 1, 32) + _codes(low, 4, 32))


def _q6_k(low: Array, high: Array, scales: Array, d: Array) -> Array:
    return _times(_times(d, scales), 16 * _codes(high, 2, 32) + _codes(low, 4, 64) - 32)


def _iq4_xs(d: Array, scales_high: Array, scales_low: Array, q: Array) -> Array:
    scales = 16 * _codes(scales_high, 2, 1) + _codes(scales_low, 4, 1) - 32
    return _times(_times(d, scales), _NONLINEAR[_codes(q, 4, 16)])


def _tq1_0(first: Array, second: Array, third: Array, d: Array) -> Array:
    """A byte is a fraction of 256, and its leading ternary digits are the codes."""
    runs = ((first, 5), (second, 5), (third, 4))
    return _times(
        d, np.hstack([run * 3**place // 256 % 3 - 1 for run, n in runs for place in range(1, n + 1)])
    )


def _mxfp4(exponent: Array, q: Array) -> Array:
    return _times(np.ldexp(np.float32(1), exponent - 128), _DOUBLED_E2M1[_codes(q, 4, 16)])


def _nvfp4(scales: Array, q: Array) -> Array:
    """A scale is half of an E4M3 number whose sign is ignored. The byte 0x7f stands for zero."""
    exponent, fraction = scales // 8 % 16, scales % 8
    significand = np.where(scales == 0x7F, 0, np.where(exponent > 0, 8 + fraction, fraction))
    halves = np.ldexp(significand.astype(np.float32), np.maximum(exponent, 1) - 11)
    return _times(halves, _DOUBLED_E2M1[_codes(q, 4, 8)])


FORMATS = {
    "gguf:q4_0": Format(32, "half bytes*16", lambda d, q: _times(d, _codes(q, 4, 16) - 8)),
    "gguf:q4_1": Format(32, "half half bytes*16", lambda d, m, q: _times(d, _codes(q, 4, 16)) + m),
    "gguf:q5_0": Format(32, "half bytes*4 bytes*16", lambda d, h, q: _times(d, _five_bits(h, q) - 16)),
    "gguf:q5_1": Format(32, "half half bytes*4 bytes*16", lambda d, m, h, q: _times(d, _five_bits(h, q)) + m),
    "gguf:q8_0": Format(32, "half signed*32", _times),
    "gguf:q8_1": Format(32, "half half signed*32", lambda d, cached_sum, q: _times(d, q)),
    "gguf:q2_k": Format(256, "bytes*16 bytes*64 half half", _q2_k),
    "gguf:q3_k": Format(256, "bytes*32 bytes*64 bytes*8 bytes*4 half", _q3_k),
    "gguf:q4_k": Format(256, "half half bytes*4 bytes*4 bytes*4 bytes*128", _q4_k),
    "gguf:q5_k": Format(256, "half half bytes*4 bytes*4 bytes*4 bytes*32 bytes*128", _q5_k),
    "gguf:q6_k": Format(256, "bytes*128 bytes*64 signed*16 half", _q6_k),
    "gguf:q8_k": Format(256, "float signed*256 bytes*32", lambda d, q, cached_sums: _times(d, q)),
    "gguf:iq4_nl": Format(32, "half bytes*16", lambda d, q: _times(d, _NONLINEAR[_codes(q, 4, 16)])),
    "gguf:iq4_xs": Format(256, "half bytes*2 bytes*4 bytes*128", _iq4_xs),
    "gguf:tq1_0": Format(256, "bytes*32 bytes*16 bytes*4 half", _tq1_0),
    "gguf:tq2_0": Format(256, "bytes*64 half", lambda q, d: _times(d, _codes(q, 2, 32) - 1)),
    "gguf:mxfp4": Format(32, "bytes bytes*16", _mxfp4),
    "gguf:nvfp4": Format(64, "bytes*4 bytes*32", _nvfp4),
    "gguf:q1_0": Format(128, "half bytes*16", lambda d, q: _times(d, 2 * _codes(q, 1, 1) - 1)),
    "gguf:q2_0": Format(64, "half bytes*16", lambda d, q: _times(d, _codes(q, 2, 1) - 1)),
}
