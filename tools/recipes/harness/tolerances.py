"""The tolerances other than `exact`."""

from collections.abc import Iterator

from numpy.typing import ArrayLike

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.values import Array
from tools.recipes.harness.kit import (
    INF,
    NAN,
    bits,
    compared,
    fails,
    interval,
    output,
    passes,
    stored,
    tensor,
)

_ONE = 0x3F800000


def vectors() -> Iterator[Vector]:
    yield from _intervals()
    yield from _any_of()
    yield from _unordered()
    yield from _numerals()
    yield from _distributions()


def _intervals() -> Iterator[Vector]:
    rule, one = "compare.interval", tensor([1])
    near = interval(bits([_ONE - 1]), bits([_ONE + 4]))
    yield passes("interval/on_lower", "The lower bound is included.", rule, one, bits([_ONE - 1]), near)
    yield passes("interval/on_upper", "The upper bound is included.", rule, one, bits([_ONE + 4]), near)
    yield fails("interval/below", "An interval need not be symmetric.", rule, one, bits([_ONE - 2]), near)
    yield fails("interval/above", "Nothing is added to a bound.", rule, one, bits([_ONE + 5]), near)
    yield fails(
        "interval/edges",
        "Of these five elements, the two just beyond a bound fail.",
        rule,
        tensor([1, 1, 1, 1, NAN]),
        bits([_ONE - 2, _ONE - 1, _ONE + 4, _ONE + 5, 0x7FC00000]),
        interval(bits([_ONE - 1] * 4 + [0]), bits([_ONE + 4] * 4 + [0])),
        failed=2,
    )
    own = interval(tensor([0, 9]), tensor([2, 11]))
    yield fails(
        "interval/own_bounds", "Each element has its own bounds.", rule, tensor([1, 10]), tensor([10, 1]), own
    )
    open_ended = interval(one, tensor([INF]))
    yield passes(
        "interval/infinite_bound", "An infinite bound is included.", rule, one, tensor([INF]), open_ended
    )
    for type_ in ("bfloat16", "float8e4m3fn", "int4"):
        low, middle, high, beyond = (tensor([value], type_) for value in (-2, -1, 1, 2))
        purpose = "Elements are ordered by value, not by code."
        yield passes(f"interval/{type_}_inside", purpose, rule, middle, high, interval(low, high))
        yield fails(f"interval/{type_}_outside", purpose, rule, middle, beyond, interval(low, high))
    low, high, beyond = (tensor([2**62 + step], "int64") for step in range(3))
    yield fails("interval/int64", "Integer bounds are not rounded.", rule, low, beyond, interval(low, high))


def _any_of() -> Iterator[Vector]:
    def any_of(*alternatives: ArrayLike, elementwise: bool = False) -> dict[str, object]:
        return {
            "kind": "any-of",
            "alternatives": [stored(tensor(a)) for a in alternatives],
            "elementwise": elementwise,
        }

    whole, each = any_of([3, NAN], [5, 6], [7]), any_of([3, NAN], [5, 6], elementwise=True)
    for name, purpose, outcome, actual, tolerance in (
        ("expected", "The expected value is a candidate.", passes, [1, 2], whole),
        ("alternative", "Each alternative is a candidate.", passes, [5, 6], whole),
        ("other_shape", "A candidate brings its own shape.", passes, [7], whole),
        ("mixed", "The whole output follows one candidate.", fails, [1, 6], whole),
        ("elementwise_mixed", "Each element follows any candidate, NaN included.", passes, [5, NAN], each),
        ("elementwise_between", "Candidates are not bounds.", fails, [4, 2], each),
        ("elementwise_elsewhere", "Candidates belong to their position.", fails, [2, 1], each),
    ):
        yield outcome(f"any-of/{name}", purpose, "compare.any-of", tensor([1, 2]), tensor(actual), tolerance)


def _unordered() -> Iterator[Vector]:
    rule = "compare.unordered"

    def group(name: str, purpose: str, values: ArrayLike, indices: ArrayLike, **deviation: str) -> Vector:
        tolerance = {"kind": "unordered", "axis": -1, "outputs": [0, 1]}
        expected = [output(tensor([9, 7, 5]), tolerance), output(tensor([2, 0, 1], "int64"), tolerance)]
        return compared(
            f"unordered/{name}",
            purpose,
            rule,
            expected,
            [tensor(values), tensor(indices, "int64")],
            **deviation,
        )

    yield group("jointly_reordered", "Values and indices move together.", [7, 5, 9], [0, 1, 2])
    yield group("separately_reordered", "Each value stays with its index.", [9, 7, 5], [0, 1, 2], rule=rule)
    for name, purpose, outcome, axis, expected, actual in (
        ("each_line", "Each line has its own order.", passes, 1, [[1, 2], [3, 4]], [[2, 1], [3, 4]]),
        ("first_axis", "Lines run along the axis.", passes, 0, [[1, 2], [3, 4]], [[3, 2], [1, 4]]),
        ("across_lines", "No element leaves its line.", fails, 1, [[1, 2], [3, 4]], [[3, 2], [1, 4]]),
        ("multiplicity", "Repeated elements are counted.", fails, 0, [1, 1, 2], [1, 2, 2]),
        ("nan_and_zero", "NaNs are equal, and so are zeros.", passes, 0, [NAN, 0, 1], [1, -0.0, NAN]),
    ):
        tolerance = {"kind": "unordered", "axis": axis, "outputs": [0]}
        yield outcome(f"unordered/{name}", purpose, rule, tensor(expected), tensor(actual), tolerance)


def _numerals() -> Iterator[Vector]:
    for name, purpose, outcome, type_, pairs in (
        (
            "float32_spellings",
            "Spellings of one float32 number are equal, and the rounding is done once.",
            passes,
            "float32",
            {"0.1": "1E-1", ".1": "0.100000001", "-0": "+0.", "1.0000001": "1.00000005960464477539062500001"},
        ),
        (
            "special",
            "NaN and the infinities have several spellings.",
            passes,
            "float32",
            {"NaN": "-nan", "-INF": "-Infinity"},
        ),
        (
            "float16_ties",
            "A tie goes to the even neighbour.",
            passes,
            "float16",
            {"2048": "2049", "2052": "2051"},
        ),
        (
            "float16_range",
            "Overflow is infinite and underflow zero.",
            passes,
            "float16",
            {"inf": "65520", "65504": "65519", "0": "2e-8"},
        ),
        ("integer_spelling", "An integer can have a fraction of zero.", passes, "int32", {"100": "1.0e2"}),
        (
            "too_few_digits",
            "Six digits do not tell float32 numbers apart.",
            fails,
            "float32",
            {"3.1415927": "3.14159"},
        ),
        ("float64", "The stated type decides.", fails, "float64", {"0.1": "0.100000001"}),
        (
            "integer_large",
            "Integers are not rounded.",
            fails,
            "int64",
            {"9007199254740993": "9007199254740992"},
        ),
        ("space", "A numeral has no white space.", fails, "float32", {"1": " 1"}),
        ("suffix", "The whole string is the numeral.", fails, "float32", {"1": "1,5"}),
        ("empty", "An empty string is not zero.", fails, "float32", {"0": ""}),
        ("word_for_nan", "What is no numeral is not NaN.", fails, "float32", {"nan": "none"}),
    ):
        expected, actual = tensor(list(pairs), "string"), tensor(list(pairs.values()), "string")
        tolerance = {"kind": "numeric-string", "element_type": type_}
        yield outcome(
            f"numeric-string/{name}", purpose, "compare.numeric-string", expected, actual, tolerance
        )


def _distributions() -> Iterator[Vector]:
    def law(name: str, *parameters: str, distance: str = "0.25", **members: object) -> dict[str, object]:
        limits = {"distance": distance, "ascent": "0.25"}
        return {"kind": "distribution", "law": name, "parameters": list(parameters), **limits, **members}

    def sixteenths(*numerators: int) -> Array:
        return tensor(numerators) / 16

    # The odd sixteenths have D = 1/16. In this order, two of their four pairs ascend.
    even, unit = sixteenths(1, 15, 13, 3, 5, 11, 9, 7), law("uniform", "0", "1")
    # Twice the quantiles of the normal law at the odd sixteenths, about 10, so again D is near 1/16.
    bell = tensor([6.932, 13.068, 11.774, 8.226, 9.022, 10.978, 10.314, 9.686])
    coin = law("discrete", "0", "1", probabilities=["0.75", "0.25"], distance="0.1", ascent="0.1")
    support, distance, ascent = "compare.support", "compare.distance", "compare.ascent"
    for name, purpose, outcome, cites, draws, tolerance in (
        (
            "uniform",
            "D can equal its limit.",
            passes,
            f"{distance} {ascent}",
            even,
            unit | {"distance": "0.0625"},
        ),
        ("uniform_limit", "D is 1/16.", fails, distance, even, unit | {"distance": "0.06"}),
        (
            "uniform_shifted",
            "The parameters are the two limits.",
            passes,
            distance,
            even * 2 + 3,
            law("uniform", "3", "5"),
        ),
        ("single_draw", "One draw has no distance to speak of.", passes, distance, sixteenths(1), unit),
        ("too_low", "G above F counts.", fails, distance, even / 2, unit),
        ("too_high", "G below F counts.", fails, distance, even / 2 + 0.5, unit),
        (
            "normal",
            "The second parameter is the standard deviation.",
            passes,
            distance,
            bell,
            law("normal", "10", "2", distance="0.07"),
        ),
        (
            "normal_narrow",
            "The spread counts.",
            fails,
            distance,
            bell,
            law("normal", "10", "4", distance="0.07"),
        ),
        (
            "coin",
            "Steps are compared with steps, and ties count half.",
            passes,
            f"{distance} {ascent}",
            tensor([0, 0, 0, 1, 1, 0, 0, 0], "bool"),
            coin,
        ),
        (
            "coin_reversed",
            "The probabilities are swapped.",
            fails,
            distance,
            tensor([1, 1, 1, 0, 0, 1, 1, 1], "int32"),
            coin,
        ),
        (
            "on_limits",
            "The support includes both limits.",
            passes,
            support,
            sixteenths(0, 16, 13, 3, 5, 11, 9, 7),
            unit,
        ),
        (
            "beyond_limit",
            "One draw is too high.",
            fails,
            support,
            sixteenths(1, 17, 13, 3, 5, 11, 9, 7),
            unit,
        ),
        (
            "normal_infinite",
            "A normal draw is finite.",
            fails,
            support,
            tensor([*bell[:7], -INF]),
            law("normal", "10", "2"),
        ),
        (
            "between_values",
            "A discrete draw is one of the values.",
            fails,
            support,
            tensor([0, 0, 0, 1, 0.5, 0, 0, 0]),
            coin,
        ),
        ("ramp", "Sorted draws are not random.", fails, ascent, sixteenths(1, 3, 5, 7, 9, 11, 13, 15), unit),
        ("ramp_down", "Nor are they in reverse.", fails, ascent, sixteenths(15, 13, 11, 9, 7, 5, 3, 1), unit),
        ("zigzag", "Pairs do not overlap.", fails, ascent, sixteenths(1, 9, 3, 11, 5, 13, 7, 15), unit),
        (
            "odd_count",
            "A share on its limit passes, and a last odd draw is in no pair.",
            passes,
            ascent,
            sixteenths(1, 15, 3, 13, 5, 11, 9, 7, 8),
            unit,
        ),
    ):
        ignored = tensor([0] * draws.size).astype(draws.dtype)
        yield outcome(f"distribution/{name}", purpose, cites, ignored, draws, tolerance)
