"""Fourier transforms, windows and filter banks."""

from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import EVERY, LONG, Case, Const, RecipeBook, Setting, Subject
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array

recipe = RecipeBook(tag="signal")

WINDOWS = ("HannWindow", "HammingWindow", "BlackmanWindow")
_LENGTHS = {"one": 1, "two": 2, "prime": 7, "odd": 9, "mixed": 30, "power_of_two": 16}


def _half_spectrum(s: Subject, shape: tuple[int, ...], n: int, along: int = 1) -> Array:
    """Bins of a real signal of length n: the first, and that at n/2, have no imaginary part."""
    half = s.numbers((*shape, 2))
    real_bins = [k for k in range(shape[along]) if 2 * k in (0, n)]
    half[..., 1].swapaxes(0, along)[real_bins] = 0
    return half


@recipe("DFT", types=EVERY)
def transform(s: Subject) -> Iterator[Case]:
    """By default a complex signal is transformed forward, along the default axis of the version."""
    yield Case(s.numbers((1, 4, 4, 2)))
    yield Case(s.numbers((2, 4, 1)), inverse=1).named("inverse", "The inverse is scaled by 1/N.")


@recipe("DFT", types=EVERY, over="T2")
def length(s: Subject) -> Iterator[Case]:
    """The signal is cut, or padded with zeros, to dft_length."""
    for name, n in (("cut", 3), ("padded", 8)):
        yield Case(s.numbers((1, 5, 2), "float32"), Setting(s.tensor(n))).named(name).also_dynamic()


@recipe("DFT")
def axis(s: Subject) -> Iterator[Case]:
    """Any axis but the last may be transformed, at any length."""
    for name, along in (("first", 0), ("second", 1), ("third", 2), ("negative", -3)):
        yield Case(s.numbers((2, 3, 5, 1)), axis=along).named(name).also_dynamic()
    yield Case(s.numbers((2, 3, 4, 2)), axis=-4).named("most_negative")
    yield Case(s.numbers((2, 3, 4, 2)), axis=-2, inverse=1).named("last_inverse")
    yield Case(s.numbers((2, 3, 2, 3, 1))).named("default", "The default axis is that of the version.")
    yield Case(s.numbers((2, 3, 4, 1)), 5, axis=1).named("padded", "Only the chosen axis is padded.")
    yield Case(s.numbers((5, 2, 3, 2)), 3, axis=0).named("cut", "Only the chosen axis is cut.")
    yield Case(s.numbers((2, 5, 3, 1)), axis=1, onesided=1).named("onesided", "The chosen axis is halved.")
    yield Case(_half_spectrum(s, (2, 4, 3), 6), axis=1, onesided=1, inverse=1).named(
        "onesided_inverse", "The chosen axis is restored."
    )


@recipe("DFT")
def points(s: Subject) -> Iterator[Case]:
    """The transform is the same sum at every length, however that length factorises."""
    for name, n in _LENGTHS.items():
        yield Case(s.numbers((2, n, 1))).named(f"{name}_real")
        yield Case(s.numbers((1, n, 2))).named(f"{name}_complex")
        yield Case(s.numbers((1, n, 2)), inverse=1).named(f"{name}_inverse")
    yield Case(s.numbers((1, LONG, 1))).named("long_prime")
    yield Case(s.numbers((1, 128, 2))).named("long_power_of_two")


@recipe("DFT", types=["float64"])
def twiddles(s: Subject) -> Iterator[Case]:
    """The roots of unity are as precise as the type."""
    for name in ("prime", "power_of_two"):
        yield Case(s.numbers((1, _LENGTHS[name], 2))).named(name)


@recipe("DFT")
def resized(s: Subject) -> Iterator[Case]:
    """dft_length, not the input's length, gives the frequencies, the bins and the scale of the inverse."""
    for name, n in (("cut_to_even", 4), ("cut_to_odd", 3), ("padded_to_even", 8), ("padded_to_odd", 11)):
        yield Case(s.numbers((2, 6, 1)), n).named(f"{name}_real")
        yield Case(s.numbers((2, 6, 2)), n, inverse=1).named(f"{name}_inverse")
        yield Case(s.numbers((2, 6, 1)), n, onesided=1).named(f"{name}_onesided")
    for name, n in (("padded_to_even", 8), ("padded_to_odd", 11), ("unchanged", 6)):
        yield Case(_half_spectrum(s, (2, 4), n), n, onesided=1, inverse=1).named(f"{name}_onesided_inverse")
    surplus = Case(_half_spectrum(s, (2, 4), 3), 3, onesided=1, inverse=1)
    yield surplus.named("cut_onesided_inverse").asks("surplus-bins")
    yield Case(s.numbers((2, 6, 2)), 6).named("unchanged")
    yield Case(s.numbers((2, 6, 2)), 1).named("cut_to_one")


@recipe("DFT", since=20)
def unbatched(s: Subject) -> Case:
    """A signal needs no batch dimension."""
    return Case(s.numbers((5, 2)))


@recipe("DFT", "STFT")
def empty_batch(s: Subject) -> Case:
    """A batch of no signals gives no spectra, of the usual shape."""
    x = s.numbers((0, 4, 1))
    return Case(x) if s.op == "DFT" else Case(x, 2, None, 2)


@recipe("DFT")
def onesided(s: Subject) -> Iterator[Case]:
    """A real signal has floor(N/2) + 1 bins, and the inverse gives a real signal back from them."""
    for name, n in (("even", 6), ("odd", 7), ("two", 2), ("power_of_two", 16)):
        half = _half_spectrum(s, (2, n // 2 + 1), n)
        yield Case(s.numbers((2, n, 1)), onesided=1).named(name)
        yield Case(half, n if n % 2 else None, onesided=1, inverse=1).named(f"inverse_{name}")


@recipe("STFT", types=EVERY)
def windowed(s: Subject) -> Case:
    """Each whole frame is multiplied by the window, whose length it has, and by default is one-sided."""
    return Case(s.numbers((2, 11, 1)), 3, s.numbers(4)).also_dynamic()


@recipe("STFT", types=EVERY, over="T2")
def frames(s: Subject) -> Iterator[Case]:
    """With no window a frame is taken as it is, and with no length either it is the whole signal."""
    two, five = Setting(s.tensor(2)), Setting(s.tensor(5))
    real, complex_ = (s.numbers((1, 8, parts), "float32") for parts in (1, 2))
    yield Case(real, two, None, five).named("of_length")
    yield Case(real, two).named("whole")
    yield Case(complex_, two, s.numbers(5, "float32"), five, onesided=0).named(
        "complex", "Both sides are given."
    )


@recipe("STFT")
def framing(s: Subject) -> Iterator[Case]:
    """A frame starts at each multiple of the step at which it fits, and the rest of the signal is unused."""
    sizes = {  # the lengths of the signal, of a step and of a frame
        "every_sample": (7, 1, 4),
        "adjacent": (9, 3, 3),
        "with_gaps": (13, 5, 2),
        "one_sample_short": (12, 4, 5),
        "step_past_end": (6, 9, 4),
        "single_samples": (5, 2, 1),
        "prime": (13, 3, 7),
        "mixed": (20, 7, 12),
        "power_of_two": (LONG, 16, 32),
    }
    for name, (samples, step, n) in sizes.items():
        yield Case(s.numbers((2, samples, 1)), step, Const(s.numbers(n)), n).named(name)


@recipe("STFT")
def both_sides(s: Subject) -> Iterator[Case]:
    """Every frame of every signal in the batch gives all its bins, and a window scales both parts."""
    yield Case(s.numbers((2, 9, 2)), 2, s.numbers(4), onesided=0).named("complex_windowed")
    yield Case(s.numbers((2, 9, 2)), 3, None, 3, onesided=0).named("complex_of_length").also_dynamic()
    yield Case(s.numbers((2, 6, 2)), 1, onesided=0).named("complex_whole")
    yield Case(s.numbers((2, 9, 1)), 2, None, 5, onesided=0).named("real_odd")


@recipe("STFT", tag="lookalikes")
def both_sides_of_real_signal(s: Subject) -> Case:
    """With `onesided` = 0 a real signal gives all its bins too."""
    return Case(s.numbers((1, 8, 1)), 2, s.numbers(4), 4, onesided=0)


@recipe(*WINDOWS)
def extent(s: Subject) -> Iterator[Case]:
    """The period of the cosine is the size, or one less in a symmetric window."""
    for name, n in (("two", 2), ("long", LONG)):
        yield Case(n, periodic=1).named(f"{name}_periodic")
        yield Case(n, periodic=0).named(f"{name}_symmetric")
    yield Case(8, periodic=0, output_datatype=11).named("even_symmetric")


@recipe("HammingWindow", since=29)
def coefficient(s: Subject) -> Iterator[Case]:
    """Each coefficient has its own default, which does not follow from the other."""
    yield Case(7, alpha=0.75).named("alpha")
    yield Case(7, beta=-0.25, periodic=0).named("beta")


@recipe(*WINDOWS, types=EVERY)
def size(s: Subject) -> Iterator[Case]:
    """A window is periodic by default, and symmetric on request."""
    yield Case(Setting(s.tensor(10))).named("periodic").also_dynamic()
    yield Case(Setting(s.tensor(7)), periodic=0).named("symmetric")


@recipe(*WINDOWS, types=EVERY, over="T2")
def output(s: Subject) -> Case:
    """The window has the type asked for. Its first value is zero as an integer, however it is rounded."""
    return Case(1 if s.type.is_integer else 9, output_datatype=s.type)


@recipe("HammingWindow", types=EVERY, over="T2", since=29)
def coefficients(s: Subject) -> Case:
    """The attributes give the constant and the weight of the cosine."""
    return Case(6, alpha=50.25, beta=40, output_datatype=s.type)


@recipe("MelWeightMatrix", types=EVERY, over="T3")
def bands(s: Subject) -> Case:
    """There is a row for each bin and a triangle in each column."""
    return Case(3, 32, 8000, 100.0, 3900.0, output_datatype=s.type)


@recipe("MelWeightMatrix", types=EVERY, over="T2")
def edges(s: Subject) -> Case:
    """The edges may have any floating-point type, and the sizes be int32."""
    return Case(*(Setting(s.tensor(n, "int32")) for n in (3, 32, 8000)), s.tensor(128), s.tensor(3584))


# The parts of the input, `inverse` and `onesided`.
_FORMS = {
    "real": (1, None, None),
    "complex": (2, None, None),
    "inverse": (2, 1, None),
    "realinverse": (1, 1, None),
    "onesided": (1, None, 1),
    "restored": (2, 1, 1),
}


def _dft(s: Subject, form: str, dims: Sequence[int], along: int, n: int | None = None) -> Case:
    parts, inverse, onesided = _FORMS[form]
    if form == "restored":
        x = _half_spectrum(s, tuple(dims), n or 2 * dims[along] - 2, along)
    else:
        x = s.numbers((*dims, parts))
    return Case(x, n, axis=along, inverse=inverse, onesided=onesided)


def _is_restorable(c: Choice) -> bool:
    """One bin gives no length, and the text does not say what becomes of bins that a length does not need."""
    return c["form"] != "restored" or (c["length"] != "cut" and c["points"] != "one")


@recipe("DFT", since=20, name="pairs")
def combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of form, axis, length and surrounding extents work together."""
    factors = {
        "form": [*_FORMS],
        "axis": ["first", "middle", "last"],
        "points": ["one", "three", "four"],
        "length": ["", "cut", "padded"],
        "others": ["", "alone"],
    }
    for c in pairs(factors, lambda c: _is_restorable(c) and (c["points"], c["length"]) != ("one", "cut")):
        along, given = factors["axis"].index(c["axis"]), {"one": 1, "three": 3, "four": 4}[c["points"]]
        dims = [given if axis == along else 1 if c["others"] else 2 for axis in range(3)]
        n = {"": None, "cut": given - 1, "padded": 2 * given + 1}[c["length"]]
        yield _dft(s, c["form"], dims, along, n).named(name_of(c)).tagged("pairs")


@recipe("STFT", name="pairs")
def frame_combinations(s: Subject) -> Iterator[Case]:
    """Every two choices of form, window, frame, step and batch work together."""
    factors = {
        "form": ["onesided", "twosided", "complex"],
        "given": ["window", "length", "both"],
        "points": ["one", "three", "four"],
        "frames": ["single", "overlapping", "apart"],
        "batch": ["", "batch"],
    }
    for c in pairs(factors):
        n = {"one": 1, "three": 3, "four": 4}[c["points"]]
        samples, step = {"single": (n, 2), "overlapping": (n + 2, 1), "apart": (2 * n + 2, n + 1)}[
            c["frames"]
        ]
        x = s.numbers((2 if c["batch"] else 1, samples, 2 if c["form"] == "complex" else 1))
        window, length = (
            None if c["given"] == "length" else s.numbers(n),
            None if c["given"] == "window" else n,
        )
        case = Case(x, step, window, length, onesided=int(c["form"] == "onesided"))
        yield case.named(name_of(c)).tagged("pairs")


# Lengths that share a padded size, or are that size, tempt a kernel to keep its tables.
_LATER_LENGTHS = {"powers_of_two": (8, 8, 16, 4), "other_lengths": (5, 7, 6, 16, 3)}


@recipe("DFT")
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run of one loaded model has the roots of unity of its own length."""
    for name, lengths in _LATER_LENGTHS.items():
        for form in ("complex", "inverse", "onesided", "restored"):
            yield in_turn(_dft(s, form, (1, n), 1) for n in lengths).named(f"{name}_{form}")
        yield in_turn(_dft(s, "real", (2, 6), 1, n) for n in lengths).named(f"{name}_given")
    if s.version >= 20:
        yield in_turn(_dft(s, "real", (3, 4, 2), along) for along in (1, 0, 2)).named("axes")


@recipe("STFT", name="later_runs")
def later_frames(s: Subject) -> Iterator[Case]:
    """Each run of one loaded model has its own signal, step, window and length."""
    for name, lengths in _LATER_LENGTHS.items():
        joined = in_turn(Case(s.numbers((1, n + 3, 1)), 2, s.numbers(n)) for n in lengths)
        yield joined.named(f"{name}_window")
        yield in_turn(Case(s.numbers((1, 17, 1)), n + 1, None, n) for n in lengths).named(f"{name}_given")
    window = Const(s.numbers(6))
    joined = in_turn(Case(s.numbers((*dims, 1)), 3, window, 6) for dims in ((1, 9), (1, 9), (2, 13), (1, 6)))
    yield joined.named("constant_window")


@recipe(*WINDOWS, name="later_runs")
def later_sizes(s: Subject) -> Case:
    """Each run of one loaded model gives the window of its own size."""
    return in_turn(Case(n) for n in (6, 11, 3))


def _impulses(s: Subject, n: int, parts: int) -> Array:
    """A signal that is zero but at its ends and a few places between, since the bound grows with its sum."""
    x = s.tensor(np.zeros((1, n, parts)))
    places = [0, n - 1, *s.shuffled(range(1, n - 1))[:9]]
    x[0, places] = s.numbers((len(places), parts))
    return x


@recipe("DFT")
def large(s: Subject) -> Iterator[Case]:
    """Long transforms, and many short ones, give every bin."""
    yield Case(_impulses(s, 1024, 1), onesided=1).named("power_of_two").large()
    yield Case(_impulses(s, 512, 2), inverse=1).named("power_of_two_inverse").large()
    yield Case(_impulses(s, 400, 1), onesided=1).named("mixed").large()
    yield Case(_impulses(s, 263, 2)).named("prime").large()
    yield Case(s.whole((1031, 32, 2), 3)).named("batch").large()
    yield Case(s.whole((2, 12, 263, 1), 3), axis=1).named("strided").large()


@recipe("STFT", name="large")
def large_frames(s: Subject) -> Iterator[Case]:
    """Long frames, and many short ones from a long signal, give every bin."""
    for name, n, step in (("mixed", 400, 160), ("power_of_two", 512, 128)):
        window = Const(s.whole(n, 3))
        yield Case(_impulses(s, n + 2 * step, 1), step, window, n).named(name).large()
    yield Case(s.whole((2, 35003, 1), 3), 67, s.whole(16, 3)).named("frames").large()
