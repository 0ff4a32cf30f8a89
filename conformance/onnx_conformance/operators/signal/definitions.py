"""Fourier transforms, and the windows and filter banks that go with them."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from onnx_conformance.arithmetic import real
from onnx_conformance.arithmetic.ball import Ball, constant, with_radius
from onnx_conformance.arithmetic.combine import concatenate
from onnx_conformance.arithmetic.context import current, open_question
from onnx_conformance.arithmetic.enclosures import Tensor, step_function
from onnx_conformance.arithmetic.sums import in_fixed_order
from onnx_conformance.operators.elementary.definitions import cos
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import sole
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE, FLOAT32


@operator("DFT", 17)
def dft_by_attribute(
    x: Ball, dft_length: Array | None = None, *, axis: int, inverse: int, onesided: int
) -> Ball:
    return dft(x, dft_length, np.asarray(axis), inverse=inverse, onesided=onesided)


@operator("DFT", 20)
def dft(
    x: Ball, dft_length: Array | None = None, axis: Array | None = None, *, inverse: int, onesided: int
) -> Ball:
    along = -2 if axis is None else sole(axis, "axis")
    if not (-x.ndim <= along <= x.ndim - 2) or along == -1:
        raise ValueError(f"axis {along} is no signal axis of a tensor of rank {x.ndim}")
    signal = x.swapaxes(along, -2)
    if onesided and signal.shape[-1] != (2 if inverse else 1):
        raise ValueError(
            f"a one-sided {'inverse needs a complex' if inverse else 'transform needs a real'} input"
        )
    given = signal.shape[-2]
    n = 2 * (given - 1) if onesided and inverse else given
    n = n if dft_length is None else sole(dft_length, "dft_length")
    if n < 1:
        raise ValueError(f"the length of the transform is {n}")
    if onesided and inverse:
        open_question("surplus-bins", given > n // 2 + 1)
        result = _transform(_mirrored(_resized(signal, n // 2 + 1), n), n, inverse=True)[..., :1]
    else:
        result = _transform(_resized(signal, n), n // 2 + 1 if onesided else n, inverse=bool(inverse))
    return result.swapaxes(along, -2)


@operator("STFT", 17)
def stft(
    signal: Ball,
    frame_step: Array,
    window: Ball | None = None,
    frame_length: Array | None = None,
    *,
    onesided: int,
) -> Ball:
    if signal.ndim != 3 or (onesided and signal.shape[2] != 1):
        raise ValueError(
            f"the signal must be [batch, length, 1], or complex if onesided is 0, not {list(signal.shape)}"
        )
    n = signal.shape[1] if window is None else window.size
    n = n if frame_length is None else sole(frame_length, "frame_length")
    if window is not None and window.shape != (n,):
        raise ValueError(f"a window of shape {list(window.shape)} does not fit frames of length {n}")
    hop = sole(frame_step, "frame_step")
    if hop < 1 or not 1 <= n <= signal.shape[1]:
        raise ValueError(
            f"a signal of length {signal.shape[1]} has no frames of length {n} at steps of {hop}"
        )
    frames = signal[:, np.arange(0, signal.shape[1] - n + 1, hop)[:, None] + np.arange(n)]
    frames = frames if window is None else frames * window[:, None]
    return _transform(frames, n // 2 + 1 if onesided else n, inverse=False)


def _resized(signal: Ball, n: int) -> Ball:
    """Cut, or padded with zeros."""
    padding = [(0, 0)] * (signal.ndim - 2) + [(0, max(0, n - signal.shape[-2])), (0, 0)]
    return signal[..., :n, :].map(lambda values: np.pad(values, padding))


def _mirrored(half: Ball, n: int) -> Ball:
    """The whole spectrum of a real signal: bin n - k is the conjugate of bin k."""
    upper = half[..., (n - 1) // 2 : 0 : -1, :]
    return concatenate([half, concatenate([upper[..., :1], -upper[..., 1:]], -1)], -2)


def _transform(signal: Ball, bins: int, *, inverse: bool) -> Ball:
    """The first bins of the transform of [..., n, 1 or 2], as [..., bins, 2]."""
    n, parts = signal.shape[-2:]
    if parts not in (1, 2):
        raise ValueError(f"the last dimension must be 1 or 2, not {parts}")
    k = np.arange(n)
    angles = real.numbers(2 * k) * real.pi() / n
    turns = np.outer(k, k[:bins]) % n
    cosines = np.where((4 * k == n) | (4 * k == 3 * n), 0, real.cos(angles))[turns]
    sines = np.where(2 * k == n, 0, real.sin(angles if inverse else -angles))[turns]
    product = partial(current().numbers.bilinear, np.matmul, terms=n)
    re, im = product(signal.mid[..., 0], cosines), product(signal.mid[..., 0], sines)
    if parts == 2:
        re, im = re - product(signal.mid[..., 1], sines), im + product(signal.mid[..., 1], cosines)
    divisor = n if inverse else 1
    result = Ball(np.stack([re, im], axis=-1) / divisor, None, signal.type)
    return with_radius(result, lambda: _transform_error(signal) / divisor)


def _transform_error(signal: Ball) -> Array:
    """A bound on every bin of a transform, by a plain sum or by any fast algorithm.

    A plain sum rounds each of its 2n terms, and a mixed-radix FFT no more than that. Bluestein's algorithm is
    a convolution by FFTs of a length below 4n, which errs by at most 13u·‖x‖₂·‖chirp‖₂ for each stage
    (Percival, 2003). An angle may be rounded three times before it is reduced, and is then as large as 2πn.
    Angles are at least float32, and so is Bluestein's algorithm where n is a power of two.
    """

    def summed(values: Array) -> Array:
        return in_fixed_order(lambda sizes: np.sum(sizes, axis=(-2, -1), keepdims=True), values)

    n, type_ = signal.shape[-2], signal.type
    u = type_.unit_roundoff
    fine = min(u, FLOAT32.unit_roundoff)
    size, norm = summed(signal.magnitude), np.sqrt(summed(signal.magnitude * signal.magnitude))
    stages = (2 * n - 1).bit_length()
    by_sum = (4 * n + 8) * u * size
    by_convolution = (13 * stages + 16) * (u if n & (n - 1) else fine) * np.sqrt(2 * n) * norm
    error = np.maximum(by_sum, by_convolution) + 19 * n * fine * size + 4 * n * type_.smallest_normal
    return np.where(size > type_.max, np.inf, summed(signal.radius) + error)


@operator("HannWindow", 17)
def hann_window(size: Array, *, periodic: int, output_datatype: int) -> Ball | Tensor:
    return _converted(_cosine_sum(size, periodic, [0.5, -0.5]), output_datatype)


@operator("HammingWindow", 17, 29)
def hamming_window(
    size: Array,
    *,
    periodic: int,
    output_datatype: int,
    alpha: float | Fraction = Fraction(25, 46),
    beta: float | Fraction = Fraction(21, 46),
) -> Ball | Tensor:
    """Version 17 has no coefficients as attributes; its function body has these."""
    return _converted(_cosine_sum(size, periodic, [alpha, -beta]), output_datatype)


@operator("BlackmanWindow", 17)
def blackman_window(size: Array, *, periodic: int, output_datatype: int) -> Ball | Tensor:
    window = _cosine_sum(size, periodic, [Fraction("0.42"), -0.5, Fraction("0.08")])
    return _converted(window, output_datatype)


def _cosine_sum(size: Array, periodic: int, coefficients: Sequence[float | Fraction]) -> Ball:
    """Σ a_k·cos(2πkn/D), in float32 whatever the output type, as in the function bodies."""
    if (n := sole(size, "size")) < 0:
        raise ValueError(f"the size of the window is {n}")
    angles = constant(2 * real.pi(), FLOAT32) / (n if periodic else n - 1) * constant(np.arange(n), FLOAT32)
    window = constant(coefficients[0], FLOAT32)
    for k, coefficient in enumerate(coefficients[1:], start=1):
        window = window + cos(angles * k) * coefficient
    return window


def _converted(values: Ball, output_datatype: int) -> Ball | Tensor:
    type_ = BY_CODE[output_datatype]
    if type_.is_float:
        return values.to(type_)
    lowest = values.approx - values.radius
    open_question("integer-rounding", np.trunc(lowest) != np.rint(values.approx + values.radius))
    return step_function(values, lambda at: np.trunc(at).astype(np.int64).astype(type_.dtype))


@operator("MelWeightMatrix", 17)
def mel_weight_matrix(
    num_mel_bins: Array,
    dft_length: Array,
    sample_rate: Array,
    lower_edge_hertz: Array,
    upper_edge_hertz: Array,
    *,
    output_datatype: int,
) -> Ball | Tensor:
    """The corners of the triangles are placed as runtimes place them, since the text does not."""
    open_question("mel-triangles")
    bands, n = sole(num_mel_bins, "num_mel_bins"), sole(dft_length, "dft_length")
    # Equal steps in mel are equal ratios of 700 + f.
    low, high = (700 + real.number(float(sole(f, "an edge"))) for f in (lower_edge_hertz, upper_edge_hertz))
    hertz = low * real.power(high / low, real.numbers(np.arange(bands + 2)) / (bands + 2)) - 700
    corners = np.floor(np.asarray((n + 1) * hertz / sole(sample_rate, "sample_rate"), np.float64))
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    bins = np.arange(n // 2 + 1)[:, None]
    width = np.maximum(1, np.where(bins < peak, peak - left, right - peak))
    height = np.maximum(0, width - np.abs(bins - peak))
    return _converted(constant(height, FLOAT32).over(constant(width, FLOAT32)), output_datatype)
