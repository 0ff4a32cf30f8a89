"""The bound of the DFT, against transforms that are computed in float32 by other routes."""

import numpy as np
import pytest

from tests.operators.single_node import encloses, evaluate, questions


def turned(angles):
    return (np.cos(angles) + 1j * np.sin(angles)).astype(np.complex64)


def plain_sum(z):
    """The angles are not reduced, which is the least accurate way to find them."""
    k = np.arange(len(z), dtype=np.float32)
    return (turned(-2 * np.pi * np.outer(k, k) / len(z)) * z).sum(-1)


def radix_two(z):
    if (n := len(z)) == 1:
        return z
    even, odd = radix_two(z[::2]), radix_two(z[1::2])
    odd = odd * turned(-2 * np.pi * np.arange(n // 2, dtype=np.float32) / n)
    return np.concatenate([even + odd, even - odd])


def bluestein(z):
    n, size = len(z), 2 ** (2 * len(z) - 1).bit_length()
    chirp = turned(-np.pi * np.arange(n, dtype=np.float32) ** 2 / n)
    kernel = np.roll(np.pad(np.concatenate([chirp[:0:-1], chirp]).conj(), (0, size - 2 * n + 1)), 1 - n)
    spectrum = radix_two(np.pad(z * chirp, (0, size - n))) * radix_two(kernel)
    return radix_two(spectrum.conj()).conj()[:n] / size * chirp


def pocketfft(z):
    return pytest.importorskip("scipy.fft").fft(z)


def signal_and_bounds(length):
    x = np.random.default_rng(length).normal(size=(length, 2)).astype(np.float32)
    return x.view(np.complex64)[:, 0], evaluate("DFT", x, bounds=True)


def parts(z):
    assert z.dtype == np.complex64
    return np.stack([z.real, z.imag], -1)


@pytest.mark.parametrize("length", [2, 7, 16, 30, 67])
@pytest.mark.parametrize("transform", [plain_sum, bluestein, pocketfft])
def test_bound_holds_for_sound_algorithms(transform, length):
    z, bounds = signal_and_bounds(length)
    assert encloses(bounds, parts(transform(z)))


@pytest.mark.parametrize("length", [2, 7, 16])
def test_bound_rejects_a_result_of_ten_bits(length):
    z, bounds = signal_and_bounds(length)
    assert not encloses(bounds, parts(plain_sum(z)).astype(np.float16))


@pytest.mark.parametrize("length", [6, 7, 8, 11])
def test_one_sided_inverse_agrees_with_numpy(length):
    half = np.random.default_rng(0).normal(size=(4, 2))
    y = evaluate("DFT", half, np.array(length), onesided=1, inverse=1)
    np.testing.assert_allclose(y[:, 0], np.fft.irfft(half @ [1, 1j], length), atol=1e-12)


def test_bins_beyond_half_the_length_are_an_open_question():
    half = np.ones((4, 2))
    assert "surplus-bins" in questions("DFT", half, np.array(5), onesided=1, inverse=1)
    assert not questions("DFT", half, np.array(6), onesided=1, inverse=1)
