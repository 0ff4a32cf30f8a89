"""Comparisons at the very edge of a rule, where code that is nearly right parts from the text."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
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

_SIGNED = {"kind": "exact", "signed_zero": True}


def vectors() -> Iterator[Vector]:
    yield from _special_values()
    yield from _discrete_intervals()
    yield from _groups()
    yield from _numerals()
    yield from _draws()


def _special_values() -> Iterator[Vector]:
    yield passes(
        "exact/signed_nan",
        "The sign of a NaN does not count where that of a zero does.",
        "compare.nan compare.signed-zero",
        bits([0x7FC00000, 0]),
        bits([0xFFC00000, 0]),
        _SIGNED,
    )
    yield fails(
        "exact/nan_for_infinity",
        "A NaN is no infinity, wherever it stands.",
        "compare.nan compare.deviation",
        tensor([1, 2, INF]),
        tensor([1, 2, NAN]),
        index=[2],
    )
    yield fails(
        "exact/beside_special_values",
        "A NaN and an infinity that are right are not to blame.",
        "compare.exact compare.deviation",
        tensor([NAN, INF, 1]),
        tensor([NAN, INF, 2]),
        index=[2],
    )
    yield passes(
        "interval/infinities",
        "Infinities match beside an element that only lies within its bounds.",
        "compare.infinity",
        tensor([INF, -INF, 1]),
        tensor([INF, -INF, 2]),
        interval(tensor([0, 0, 0]), tensor([0, 0, 2])),
    )
    yield fails(
        "interval/infinity_in_bounds",
        "The bounds of an infinity are ignored.",
        "compare.infinity",
        tensor([INF]),
        tensor([1]),
        interval(tensor([0]), tensor([INF])),
    )
    yield fails(
        "exact/signed_zero_gained",
        "A positive zero has a sign too.",
        "compare.signed-zero",
        tensor([0.0]),
        tensor([-0.0]),
        _SIGNED,
    )
    yield fails(
        "exact/signed_zero_for_negative",
        "A number that is wrong in its sign as well is still wrong.",
        "compare.exact compare.signed-zero",
        tensor([0.0]),
        tensor([-1.0]),
        _SIGNED,
    )
    either = {"kind": "any-of", "alternatives": [stored(tensor([5]))], "elementwise": False}
    yield passes(
        "any-of/zeros",
        "Either zero matches a candidate's.",
        "compare.any-of compare.signed-zero",
        tensor([0.0]),
        tensor([-0.0]),
        either,
    )
    yield fails(
        "any-of/elementwise_nan",
        "A NaN matches no number.",
        "compare.any-of",
        tensor([0]),
        tensor([NAN]),
        either | {"elementwise": True},
    )


def _discrete_intervals() -> Iterator[Vector]:
    rule = "compare.interval"
    for type_, low, high in (("int4", -2, 2), ("int32", -2, 2), ("uint64", 2**63 - 2, 2**63 + 2)):
        middle = tensor([low + 2] * 5, type_)
        bounds = interval(tensor([low] * 5, type_), tensor([high] * 5, type_))
        for side, stray in (("below", low - 1), ("above", high + 1)):
            yield fails(
                f"interval/{type_}_{side}",
                "Of these integers, only the one beyond a bound fails.",
                f"{rule} compare.deviation",
                middle,
                tensor([low, low + 1, low + 2, stray, high], type_),
                bounds,
                index=[3],
                failed=1,
            )
    no, yes = tensor([False], "bool"), tensor([True], "bool")
    yield passes("interval/bool_inside", "False is below true.", rule, no, yes, interval(no, yes))
    yield fails("interval/bool_outside", "True is above false.", rule, no, yes, interval(no, no))
    a, b, c = (tensor([text], "string") for text in "abc")
    yield fails(
        "interval/string", "The bounds of a string are ignored.", "compare.string", a, b, interval(a, c)
    )


def _groups() -> Iterator[Vector]:
    alone = {"kind": "unordered", "axis": 0, "outputs": [0]}
    yield passes(
        "unordered/repeats",
        "An element can occur several times.",
        "compare.unordered",
        tensor([1, 1, 2, 1]),
        tensor([1, 2, 1, 1]),
        alone,
    )
    yield passes(
        "unordered/first_of_three_axes",
        "Each of the four lines has an order of its own.",
        "compare.unordered",
        tensor([[[1, 2], [3, 4]], [[5, 6], [7, 8]]]),
        tensor([[[5, 2], [3, 8]], [[1, 6], [7, 4]]]),
        alone,
    )
    pair = alone | {"outputs": [0, 1]}
    yield compared(
        "unordered/member_of_another_shape",
        "The rules of structure hold for each member of a group.",
        "compare.shape compare.unordered",
        [output(tensor([1, 2]), pair), output(tensor([3, 4]), pair)],
        [tensor([1, 2]), tensor([3])],
        rule="compare.shape",
    )


def _numerals() -> Iterator[Vector]:
    # In float16 the greatest number is 65504, and the unit is 2^-14 below 1/8, 2^-11 below 1 and 2^-10 above.
    for name, purpose, outcome, pairs in (
        ("longest", "A numeral can have 2048 bytes.", passes, {"1": "1." + "0" * 2046}),
        ("too_long", "A numeral cannot have 2049 bytes.", fails, {"1": "1." + "0" * 2047}),
        ("greatest", "The greatest number is no infinity.", fails, {"inf": "65504"}),
        ("overflow_sign", "An overflow keeps its sign.", passes, {"-inf": "-65520", "inf": "65520"}),
        ("neighbour_below_1", "Numbers one unit apart differ.", fails, {"0.75": "0.7505"}),
        (
            "neighbour_below_an_eighth",
            "The unit follows the number's own exponent.",
            fails,
            {"0.1": "0.10002"},
        ),
        ("neighbour_of_1", "So it does at a power of two.", fails, {"1": "1.001"}),
        (
            "within_a_unit",
            "Numbers that round alike are equal.",
            passes,
            {"1": "1.0004", "0.75": "0.7502", "0.125": "0.12505", "100": "100.03", "0.1": "0.09996"},
        ),
    ):
        expected, actual = (tensor(list(side), "string") for side in (pairs, pairs.values()))
        tolerance = {"kind": "numeric-string", "element_type": "float16"}
        yield outcome(
            f"numeric-string/{name}", purpose, "compare.numeric-string", expected, actual, tolerance
        )


def _draws() -> Iterator[Vector]:
    unit = {
        "kind": "distribution",
        "law": "uniform",
        "parameters": ["0", "1"],
        "distance": "1",
        "ascent": "0.5",
    }
    coin = unit | {"law": "discrete", "probabilities": ["0.5", "0.5"]}
    support, distance, ascent = "compare.support", "compare.distance", "compare.ascent"
    for name, purpose, outcome, cites, draws, tolerance in (
        ("below_limit", "The support has a lower limit too.", fails, support, [0.5, -0.25], unit),
        (
            "two_draws",
            "The distance counts from two draws on; here it is 0.75.",
            fails,
            distance,
            [0.25, 0.125],
            unit | {"distance": "0.5"},
        ),
        (
            "coin_too_low",
            "The share of zeros exceeds their probability by 1/2.",
            fails,
            distance,
            [0, 0, 0, 0],
            coin | {"distance": "0.25"},
        ),
        (
            "one_tie",
            "A single tie makes the ascending share exactly 1/2.",
            passes,
            ascent,
            [1, 1],
            coin | {"ascent": "0"},
        ),
    ):
        yield outcome(
            f"distribution/{name}", purpose, cites, tensor([0] * len(draws)), tensor(draws), tolerance
        )
