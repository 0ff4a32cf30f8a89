"""When two elements are equal."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.values import Array
from tools.recipes.harness.kit import INF, NAN, bits, fails, interval, passes, raw, tensor

_SIGNED = {"kind": "exact", "signed_zero": True}
_GREATEST = 3.4028234663852886e38


def vectors() -> Iterator[Vector]:
    yield from _discrete()
    yield from _special()
    yield from _finite()


def _discrete() -> Iterator[Vector]:
    for name, purpose, type_, expected, actual in (
        (
            "int64_beyond_float64",
            "Neighbours above 2^53 differ.",
            "int64",
            [2**53, -(2**63)],
            [2**53 + 1, 1 - 2**63],
        ),
        ("uint64_greatest", "Neighbours above 2^63 differ.", "uint64", [2**64 - 1], [2**64 - 2]),
        ("int32_off_by_one", "An integer has no relative tolerance.", "int32", [1000000], [1000001]),
        ("int4_high_element", "Both halves of a byte count.", "int4", [1, -8], [1, 7]),
    ):
        yield fails(
            f"exact/{name}", purpose, "compare.integer", tensor(expected, type_), tensor(actual, type_)
        )
    yield passes(
        "exact/int4_padding",
        "Padding is no element.",
        "compare.integer",
        raw(22, [1], "07"),
        raw(22, [1], "f7"),
    )

    rule, truths = "compare.boolean", raw(9, [3], "00 01 01")
    yield passes("exact/bool_any_byte", "Every byte but 0 is true.", rule, truths, raw(9, [3], "00 ff 02"))
    yield fails("exact/bool_wrong", "The byte 2 is not false.", rule, truths, raw(9, [3], "02 01 01"))

    rule, texts = "compare.string", tensor(["", "é", "\udcff"], "string")
    yield passes("exact/strings", "Equal bytes are equal, even if they are not UTF-8.", rule, texts, texts)
    for name, purpose, wanted, got in (
        ("normalization", "A composed letter is not its decomposition.", "\u00e9", "e\u0301"),
        ("case", "Case counts.", "a", "A"),
        ("space", "Nothing is trimmed.", "a", "a "),
        ("zero_byte", "A zero byte does not end a string.", "a", "a\0"),
        ("not_utf8", "Bytes that are not UTF-8 are not all one replacement character.", "\udcff", "\udcfe"),
        ("numeral", "Under exact, a numeral is only text.", "1", "1.0"),
    ):
        yield fails(
            f"exact/string_{name}", purpose, rule, tensor([wanted], "string"), tensor([got], "string")
        )


def _special() -> Iterator[Vector]:
    rule = "compare.nan"
    for type_, wanted, got in (
        ("float32", 0x7FC00000, 0xFFA00001),
        ("bfloat16", 0x7FC0, 0xFFC1),
        ("float8e5m2", 0x7E, 0xFD),
    ):
        purpose = "The sign and the payload of a NaN do not count, even where the sign of zero does."
        yield passes(f"exact/nan_{type_}", purpose, rule, bits([wanted], type_), bits([got], type_), _SIGNED)
    yield fails("exact/nan_unexpected", "A NaN is not within any distance.", rule, tensor([1]), tensor([NAN]))
    yield fails("exact/nan_missing", "An expected NaN is not a wildcard.", rule, tensor([NAN]), tensor([0]))
    fnuz = "float8e4m3fnuz"
    yield fails(
        "exact/nan_fnuz",
        "In this type the code 0x80 is NaN, not -0.",
        rule,
        bits([0], fnuz),
        bits([0x80], fnuz),
    )
    wide = interval(tensor([-INF]), tensor([INF]))
    yield fails(
        "interval/nan_unexpected", "A NaN lies in no interval.", rule, tensor([1]), tensor([NAN]), wide
    )
    yield fails(
        "interval/nan_missing", "Bounds do not excuse a missing NaN.", rule, tensor([NAN]), tensor([1]), wide
    )

    rule, both = "compare.infinity", tensor([INF, -INF])
    yield passes("exact/infinities", "Each infinity equals itself.", rule, both, both)
    yield fails("exact/infinity_sign", "The sign of an infinity counts.", rule, tensor([INF]), tensor([-INF]))
    yield fails(
        "exact/infinity_saturated", "No finite number is near it.", rule, tensor([INF]), tensor([_GREATEST])
    )
    yield fails(
        "interval/infinity_missing",
        "Bounds do not excuse it.",
        rule,
        tensor([INF]),
        tensor([_GREATEST]),
        wide,
    )
    finite = interval(tensor([0]), tensor([_GREATEST]))
    yield fails(
        "interval/infinity_unexpected",
        "It is beyond every finite bound.",
        rule,
        tensor([1]),
        tensor([INF]),
        finite,
    )
    yield fails(
        "exact/special_values",
        "Of these five pairs, the two with a wrong infinity are unequal.",
        rule,
        tensor([NAN, 0, INF, INF, INF]),
        tensor([-NAN, -0.0, INF, -INF, _GREATEST]),
        failed=2,
    )

    rule, zeros, swapped = "compare.signed-zero", [0.0, -0.0], [-0.0, 0.0]
    for type_ in ("float32", "float8e4m3fn"):
        purpose = "By default the two zeros are equal."
        yield passes(f"exact/zeros_{type_}", purpose, rule, tensor(zeros, type_), tensor(swapped, type_))
    yield passes(
        "exact/signed_zero_kept", "Each zero equals itself.", rule, tensor(zeros), tensor(zeros), _SIGNED
    )
    yield fails(
        "exact/signed_zero_lost", "On request, the sign counts.", rule, tensor(zeros), tensor([0, 0]), _SIGNED
    )
    point = interval(tensor(zeros), tensor(zeros))
    yield passes(
        "interval/zeros", "Bounds do not tell the zeros apart.", rule, tensor(zeros), tensor(swapped), point
    )


def _finite() -> Iterator[Vector]:
    rule = "compare.exact"
    for type_, one in (
        ("float32", 0x3F800000),
        ("float64", 0x3FF << 52),
        ("float16", 0x3C00),
        ("float4e2m1", 2),
    ):
        yield fails(
            f"exact/next_{type_}",
            "The number after 1 is not 1.",
            rule,
            bits([one], type_),
            bits([one + 1], type_),
        )
    yield fails("exact/subnormal", "The least subnormal number is not zero.", rule, bits([1]), bits([0]))

    def complex_(*values: complex) -> Array:
        return tensor(values, "complex64")

    cites = "compare.complex"
    yield fails(
        "exact/complex_conjugate", "Both parts count.", cites, complex_(1 + 2j), complex_(1 - 2j), rule=rule
    )
    yield fails(
        "exact/complex_nan",
        "A NaN in one part does not excuse the other.",
        cites,
        complex_(complex(NAN, 1)),
        complex_(complex(NAN, 2)),
        rule=rule,
    )
    box = interval(complex_(0 + 0j), complex_(2 + 2j))
    yield passes(
        "interval/complex_corner",
        "The bounds make a rectangle.",
        cites,
        complex_(1 + 1j),
        complex_(2 + 0j),
        box,
    )
    yield fails(
        "interval/complex_outside",
        "The imaginary part has bounds of its own.",
        cites,
        complex_(1 + 1j),
        complex_(1 + 3j),
        box,
        rule="compare.interval",
    )
