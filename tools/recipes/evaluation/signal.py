"""Fourier transforms, windows and filter banks."""

from collections.abc import Iterator

from tools.recipes.kit import EVERY, LONG, Case, Setting, Subject, recipe

WINDOWS = ("HannWindow", "HammingWindow", "BlackmanWindow")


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
    yield Case(s.numbers((1, LONG, 1)), axis=1).named("long_prime")


@recipe("DFT")
def onesided(s: Subject) -> Iterator[Case]:
    """A real signal has floor(N/2) + 1 bins, and the inverse gives a real signal back from them."""
    half = s.numbers((2, 4, 2))
    half[:, [0, -1], 1] = 0
    for name, n in (("even", 6), ("odd", 7)):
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
