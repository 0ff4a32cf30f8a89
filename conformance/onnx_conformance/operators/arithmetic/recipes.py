"""Elementwise arithmetic, extremes, clipping and rounding."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from onnx_conformance.recipes import EVERY, FLOATS, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.elementwise import (
    FEW_LARGE_BROADCASTS,
    LARGE_BROADCASTS,
    Broadcast,
    at_size,
    binary_shapes,
    binary_turns,
    length,
    unary_shapes,
)
from onnx_conformance.recipes.tabled import (
    ONE_LINE,
    VAST,
    Extents,
    Turn,
    at_real_sizes,
    cycled,
    in_later_runs,
)
from onnx_conformance.values import Array

recipe = RecipeBook(tag="arithmetic")

FOUR = ("Add", "Sub", "Mul", "Div")
VARIADIC = ("Sum", "Mean", "Max", "Min")
ROUNDING = ("Floor", "Ceil", "Round")
UNARY = ("Neg", "Abs", "Sign", *ROUNDING)
INT64S = ("int64", "uint64")


def _operands(s: Subject, left: int | Sequence[int], right: int | Sequence[int]) -> tuple[Array, Array]:
    """Operands that use the width of the type, and whose integer result it still holds."""
    if s.type.is_float:
        return s.numbers(left), s.numbers(right)
    top = s.type.max
    if s.op in ("Div", "Mod"):
        divisor = s.integers(right, -11, 11)
        return s.integers(left, -top, top), np.where(divisor == 0, s.tensor(7), divisor)
    if s.op == "Mul":
        return s.integers(left, -(top // 11), top // 11), s.integers(right, -11, 11)
    if s.op == "Sub" and s.type.kind == "uint":
        return s.integers(left, top // 2, top), s.integers(right, 0, top // 2)
    if s.op in ("Max", "Min"):
        return s.data(left), s.data(right)
    return s.integers(left, -(top // 2), top // 2), s.integers(right, -(top // 2), top // 2)


def _pairs(s: Subject, *pairs: tuple[float, float]) -> tuple[Array, Array]:
    return s.tensor([a for a, _ in pairs]), s.tensor([b for _, b in pairs])


@recipe(*FOUR, types=EVERY)
def values(s: Subject) -> Case:
    """Operands that use every bit of the type give the result of the operation."""
    case = Case(*_operands(s, length(s), length(s)))
    return case.checks("ieee.correct-rounding") if s.type.is_float and s.op != "Div" else case


@recipe(*FOUR, *VARIADIC)
def shape(s: Subject) -> Iterator[Case]:
    return binary_shapes(s, lambda left, right: _operands(s, left, right))


@recipe(*FOUR, "Max", "Min", types=["int64"], since=7)
def broadcast(s: Subject) -> Case:
    """Integers broadcast as floats do."""
    return Case(*_operands(s, (3, 1), (2, 1, 4))).tagged("shape")


@recipe("Add", "Sub", "Mul", types=FLOATS)
def ties(s: Subject) -> Case:
    """A result halfway between two values of the type goes to the even one."""
    u = s.type.unit_roundoff
    if s.op == "Mul":
        a, b = _pairs(s, (1 + 2 * u, 1.5), (1 + 6 * u, 1.5), (-1 - 2 * u, 1.5), (-1 - 6 * u, 1.5))
    else:
        a, b = _pairs(s, (1, u), (1 + 2 * u, u), (-1, -u), (-1 - 2 * u, -u))
    return Case(a, -b if s.op == "Sub" else b).checks("ieee.correct-rounding")


@recipe(*FOUR, "Sum", "Mean", types=["float32", "float16"])
def nan(s: Subject) -> Case:
    """NaN in either operand gives NaN."""
    return Case(*_pairs(s, (NAN, 2), (2, NAN), (NAN, NAN), (NAN, 0), (0, NAN), (NAN, INF), (3, 2))).checks(
        "ieee.nan"
    )


@recipe(*FOUR, "Sum", "Mean", "Max", "Min", types=["float32", "float64"])
def infinities(s: Subject) -> Case:
    """Infinities follow IEEE 754, the invalid combinations of them included."""
    pairs = [
        (INF, 2),
        (2, INF),
        (-INF, 2),
        (2, -INF),
        (INF, INF),
        (INF, -INF),
        (-INF, -INF),
        (0, INF),
        (INF, 0),
    ]
    return Case(*_pairs(s, *pairs))


@recipe("Div", types=["float32", "float16"])
def by_zero(s: Subject) -> Case:
    """Division by zero gives the infinity of the right sign, and 0/0 gives NaN."""
    return Case(*_pairs(s, (1, 0.0), (-1, 0.0), (1, -0.0), (-1, -0.0), (0.0, 0.0)))


@recipe("Add", "Sub", "Mul", types=["float32", "float16"])
def overflow(s: Subject) -> Case:
    """A result beyond the largest finite value is an infinity."""
    top = s.type.max
    return Case(*_pairs(s, (top, top), (-top, top), (top, -top), (-top, -top), (top / 2, 1)))


@recipe("Add", "Sub", "Mul")
def subnormal(s: Subject) -> Iterator[Case]:
    """Arithmetic may read a subnormal operand as zero, and may flush a subnormal result."""
    tiny = s.type.smallest_normal
    yield Case(*_pairs(s, (tiny / 4, 2), (8 * tiny, tiny / 2))).checks("ieee.subnormal").named("operand")
    pairs = {"Add": (1.5 * tiny, -tiny), "Sub": (1.5 * tiny, tiny), "Mul": (tiny, 0.25)}
    yield Case(*_pairs(s, pairs[s.op], (3, 2))).checks("ieee.subnormal").named("result")


@recipe(*FOUR, *VARIADIC, types=["float64"])
def beyond_float32(s: Subject) -> Case:
    """Values outside the range of float32 are computed in float64."""
    return Case(*_pairs(s, (3e100, 7e99), (-1.25e-100, 3e-101), (5e200, -3e50)))


@recipe("Div", types=["int32", "int64", "int8"])
def truncates(s: Subject) -> Case:
    """An integer quotient is rounded toward zero, whatever the signs."""
    return Case(*_pairs(s, (11, 3), (-11, 3), (11, -3), (-11, -3), (-1, 2), (1, -2), (-12, 3), (0, -5)))


@recipe("Div", "Mod", types=INT64S)
def wide_divisor(s: Subject) -> Case:
    """Dividend and divisor keep every bit beyond 2^53, and an unsigned one its top bit."""
    top = s.type.max
    return Case(
        *_pairs(s, (top, top - 1), (top - 1, top), (top, 2**53 + 1), (2**53 + 1, 1), (top, top // 2 + 2))
    )


@recipe("Add", "Sub", "Mul", types=["int32", "uint8"])
def integer_overflow(s: Subject) -> Case:
    """The text does not say what a result outside the type becomes; this one wraps."""
    low, top = s.type.min, s.type.max
    return Case(*_pairs(s, (top, 3), (low, 3), (top, top))).may_ask("integer-overflow")


@recipe("Mod", types=EVERY, name="values")
def mod_values(s: Subject) -> Case:
    """The remainder has the sign of the divisor for integers, and with `fmod` that of the dividend."""
    if s.type.is_float and s.version >= 28:
        # The text states a formula. A divisor of five bits keeps its product with these quotients exact.
        odd = s.integers(length(s), -16, 15, "float64") * 2 + 1
        return Case(s.tensor(odd * s.uniform(length(s), -2, 2, "float64")), s.tensor(odd / 4), fmod=1)
    if s.type.is_float:
        return Case(s.spread(length(s), 1, 60), s.numbers(length(s)), fmod=1)
    return Case(*_operands(s, length(s), length(s)))


@recipe("Mod", types=["int32", "int64", "int8", "uint64"])
def fmod(s: Subject) -> Case:
    """With `fmod`, an integer remainder has the sign of the dividend, and every bit counts."""
    return Case(*_operands(s, 19, 19), fmod=1).may_ask("mod-integer-fmod")


@recipe("Mod", types=FLOATS, since=28)
def floored(s: Subject) -> Case:
    """Without `fmod`, a floating-point remainder has the sign of the divisor."""
    return Case(s.integers(19, -100, 100) / s.tensor(4), s.tensor([2.5, -2.5, 3, -0.75] * 5)[:19])


@recipe("Mod", types=["int32"], name="shape")
def mod_shape(s: Subject) -> Iterator[Case]:
    return binary_shapes(s, lambda left, right: _operands(s, left, right))


@recipe("Mod", types=["float32", "float64"])
def large_quotient(s: Subject) -> Case:
    """The remainder is exact even where the quotient has more digits than the type."""
    pairs = _pairs(s, (1e20, 3), (-1e20, 7), (3e30, 1.1), (16777215, 0.1))
    return Case(*pairs, fmod=1).may_ask("mod-rounded-multiple")


@recipe("Mod", since=13)
def special(s: Subject) -> Iterator[Case]:
    """Infinities, NaN and a zero divisor give what the text lists."""
    pairs = _pairs(s, (INF, 2), (-INF, 2), (3, 0.0), (3, INF), (-3, INF), (3, -INF), (NAN, 2), (2, NAN))
    yield Case(*pairs, fmod=1).named("fmod")
    if s.version >= 28:
        yield Case(*pairs).named("floored")
        zeros = _pairs(s, (0.0, 2), (-0.0, 2), (0.0, -2), (-0.0, -2))
        case = Case(*zeros).zeros_signed()
        yield case.named("zeros", "A floored remainder of zero has the divisor's sign.")


@recipe("Mod", until=10, tag="lookalikes")
def nan_dividend(s: Subject) -> Case:
    """As with C's `fmod`, a NaN dividend gives NaN."""
    return Case(s.tensor([NAN, 7.5]), s.tensor([2, 2]), fmod=1).checks("ieee.nan").tagged("nan_inf")


@recipe("Pow", types=EVERY, name="values")
def pow_values(s: Subject) -> Case:
    """A positive base to a power of either sign, or an integer to a power that it can hold."""
    if s.type.is_integer:
        return Case(s.integers(19, -7, 7), s.integers(19, 1, 9))
    exponent = s.type if s.type in s.allows("T1") or not s.allows("T1") else "float32"
    return Case(s.spread(length(s), 1 / 4, 4, signed=False), s.uniform(length(s), -3, 3, exponent))


@recipe("Pow", types=EVERY, over="T1", since=12)
def exponent(s: Subject) -> Iterator[Case]:
    """The exponent may have another type than the base."""
    yield Case(s.spread(11, 1 / 2, 2, "float32"), s.integers(11, -5, 5)).named("float32_base")
    if s.type.name in ("float32", "int64", "uint8"):
        yield Case(s.integers(11, 1, 9, "int32"), s.integers(11, 0, 6)).named("int32_base")


@recipe("Pow", name="shape")
def pow_shape(s: Subject) -> Iterator[Case]:
    return binary_shapes(s, lambda left, right: (s.spread(left, 1 / 4, 4, signed=False), s.numbers(right)))


@recipe("Pow", since=7)
def common_exponent(s: Subject) -> Iterator[Case]:
    """Constant exponents that an optimiser turns into other operators give the same power."""
    for name, power in {"square": 2, "cube": 3, "root": 0.5, "one": 1, "zero": 0, "inverse": -1}.items():
        yield Case(s.spread(19, 1 / 8, 4, signed=power != 0.5), Const(s.tensor(power))).named(name)


@recipe("Pow", types=["float32", "float64"])
def negative_base(s: Subject) -> Iterator[Case]:
    """A negative base has a real power for a whole exponent, and NaN for any other."""
    yield Case(s.uniform(19, -4, -0.25), s.integers(19, -5, 5)).named("whole")
    yield Case(*_pairs(s, (-2, 0.5), (-1, 1.5), (-8, -0.25), (4, 0.5))).named("fractional").checks("ieee.nan")


@recipe("Pow")
def limits(s: Subject) -> Iterator[Case]:
    """Zero and infinite operands give the limit of the power, and NaN gives NaN."""
    yield Case(*_pairs(s, (0, 2), (0, -2), (INF, 2), (INF, -2), (2, INF), (2, -INF), (0.5, INF), (-INF, 3)))
    yield Case(*_pairs(s, (NAN, 2), (2, NAN), (3, 2))).named("nan").checks("ieee.nan")


@recipe("Pow", types=["int64", "int32"])
def every_digit(s: Subject) -> Case:
    """An integer power is exact, though a floating-point type could not hold it."""
    wide = [(3, 39), (7, 22), (-5, 27), (2**31 - 1, 2), (2**53 + 1, 1)]
    return Case(*_pairs(s, *(wide if s.type.bits == 64 else [(3, 19), (7, 11), (-5, 13), (2**24 + 1, 1)])))


@recipe("Pow", types=["int32"])
def negative_exponent(s: Subject) -> Case:
    """The text does not say how a fractional power becomes an integer; this one is truncated."""
    return Case(*_pairs(s, (2, -1), (1, -3), (-1, -3), (-3, -2))).may_ask("integer-rounding")


@recipe(*VARIADIC, types=EVERY, name="values")
def variadic_values(s: Subject) -> Case:
    """Three operands all count."""
    return Case(*_operands(s, length(s), length(s)), _operands(s, length(s), 1)[0])


@recipe(*VARIADIC)
def count(s: Subject) -> Iterator[Case]:
    """Any number of operands is allowed."""
    for number in (1, 2, 9):
        yield Case(*(s.numbers((2, 3)) for _ in range(number))).named(str(number))


@recipe(*VARIADIC, since=8)
def three_way_broadcast(s: Subject) -> Case:
    """The shape is that of all operands together, not of the first two."""
    return Case(s.numbers(4), s.numbers((3, 1)), s.numbers((2, 1, 1))).tagged("shape")


@recipe("Max", "Min", types=["float32", "int32"])
def one_sign(s: Subject) -> Case:
    """Operands that all lie on the far side of zero show a wrong starting value."""
    low, high = (-90, -1) if s.op == "Max" else (1, 90)
    return Case(s.uniform(9, low, high), s.uniform(9, low, high))


@recipe("Max", "Min", types=INT64S)
def wide(s: Subject) -> Case:
    """Integers that differ only in their lowest bit, or in bit 31, are told apart."""
    top = s.type.max
    pairs = [(top, top - 1), (2**53, 2**53 + 1), (2**31, 1), (2**32 + 2**31, 2**32), (1, top)]
    return Case(*_pairs(s, *pairs, *((b, a) for a, b in pairs)))


@recipe("Max", "Min", name="nan")
def extreme_nan(s: Subject) -> Case:
    """The text does not say whether NaN wins; here it does."""
    return Case(*_pairs(s, (NAN, 1), (1, NAN), (2, 1))).may_ask("nan-in-ordering")


def _bounds(s: Subject, low: float | None, high: float | None) -> dict[str, object]:
    return {name: None if v is None else s.tensor(v) for name, v in (("min", low), ("max", high))}


@recipe("Clip", types=EVERY, name="values")
def clip_values(s: Subject) -> Case:
    """Values below `min` and above `max` are replaced, and those between keep every bit."""
    if s.type.is_float:
        return Case(s.numbers(length(s)), **_bounds(s, -0.75, 1.5))
    low, high = s.type.min + s.type.max // 4, s.type.max - s.type.max // 4
    return Case(np.append(s.data(length(s)), s.tensor([s.type.min, s.type.max])), **_bounds(s, low, high))


@recipe("Clip", types=["float32", "int64"])
def bounds(s: Subject) -> Iterator[Case]:
    """A bound that is left out does not clip."""
    x = np.append(s.numbers(9), s.tensor([s.type.min, s.type.max]))
    yield Case(x, **_bounds(s, 1, None)).named("min_only")
    yield Case(x, **_bounds(s, None, -1)).named("max_only")
    yield Case(x).named("none")
    yield Case(x, **_bounds(s, 2, 2)).named("equal", "Equal bounds give a constant.")
    crossed = Case(x, **_bounds(s, 3, -2)).may_ask("clip-crossed-bounds")
    yield crossed.named("crossed", "Where `min` exceeds `max`, every element becomes `max`.")
    if s.version >= 11:
        yield Case(x, Const(s.tensor(0)), Const(s.tensor(6))).named(
            "constant", "The bounds may be initializers."
        )


@recipe("Clip", name="shape")
def clip_shape(s: Subject) -> Iterator[Case]:
    return unary_shapes(s.numbers, **_bounds(s, -0.125, 0.125))


@recipe("Clip", name="infinities")
def clip_infinities(s: Subject) -> Iterator[Case]:
    """An infinity is clipped like any other value."""
    x = s.tensor([INF, -INF, 0.5])
    yield Case(x, **_bounds(s, -1, 2))
    case = Case(x).may_ask("clip-default-bounds")
    yield case.named("unbounded", "With no bounds, the text clips an infinity.")
    nan_case = Case(s.tensor([NAN, 3]), **_bounds(s, -1, 2)).may_ask("nan-in-ordering")
    yield nan_case.named("nan", "The text does not say what NaN becomes; here it stays.")


@recipe("Clip", types=INT64S, name="wide")
def clip_wide(s: Subject) -> Case:
    """Bounds beyond 2^53 keep their last bit, and bit 31 is no sign."""
    x = s.tensor([0, 5, 2**31, 2**32 + 2**31, 2**53 + 1, 2**60 + 1, 2**60 + 2, s.type.max] * 2)
    return Case(x, **_bounds(s, 3, 2**60 + 1))


@recipe(*UNARY, types=EVERY, name="values")
def unary_values(s: Subject) -> Case:
    """Values of either sign, and zero, give the exact result."""
    n = length(s) - 1
    x = s.spread(n, 1 / 8, 100) if s.type.is_float else s.integers(n, -s.type.max, s.type.max)
    return Case(np.append(x, s.tensor([0])))


@recipe(*UNARY, name="shape")
def unary_shape(s: Subject) -> Iterator[Case]:
    return unary_shapes(s.numbers)


@recipe(*UNARY, types=["float32", "float16"], name="infinities")
def unary_infinities(s: Subject) -> Case:
    """Infinities and the largest finite values are operands like any other."""
    return Case(s.tensor([INF, -INF, s.type.max, s.type.min]))


@recipe(*UNARY, name="nan")
def unary_nan(s: Subject) -> Case:
    """NaN gives NaN."""
    case = Case(s.tensor([NAN, 1.5, NAN]))
    if s.op == "Sign":
        return case.may_ask("nan-in-ordering").named("", "The text gives NaN no sign; here it is 0.")
    return case.checks("ieee.nan")


@recipe("Neg", "Abs", *ROUNDING, types=["float32", "float64", "float16"])
def signed_zero(s: Subject) -> Case:
    """A zero result has the sign that IEEE 754 gives it."""
    return Case(s.tensor([0.0, -0.0, 0.25, -0.25] * 5)[:19]).zeros_signed()


@recipe("Sign", "Abs", "Neg", types=["int64"])
def bit_31(s: Subject) -> Case:
    """Bit 31 of a 64-bit integer is no sign, and its low half may be zero."""
    return Case(s.tensor([2**31, 2**32, -(2**32), 2**32 + 2**31, -(2**31) - 1, 2**62, -(2**53) - 1] * 3))


@recipe("Abs", "Neg", types=["int32"])
def least(s: Subject) -> Case:
    """The least integer has no negative in its type; here it wraps."""
    return Case(s.tensor([s.type.min, 1])).may_ask("integer-overflow")


@recipe("Sign", types=["float32", "float64"])
def tiny(s: Subject) -> Case:
    """The least normal number has a sign."""
    return Case(s.tensor([s.type.smallest_normal, -s.type.smallest_normal, -0.0]))


@recipe("Round", types=FLOATS, name="ties")
def round_ties(s: Subject) -> Case:
    """A value halfway between two integers goes to the even one."""
    return Case(s.tensor([n + 0.5 for n in range(-LONG // 4, LONG // 4)]))


@recipe(*ROUNDING, types=FLOATS)
def thresholds(s: Subject) -> Case:
    """Values one step from a threshold, and whole numbers too large for an integer type, are exact."""
    u, whole = s.type.unit_roundoff, 2.0 ** (s.type.precision - 1)
    x = [0.5 - u / 2, 0.5 + u, 1 - u, 1 + 2 * u, whole + 1, whole - 0.5, 2 * whole - 1, s.type.max / 3]
    return Case(s.tensor(x + [-v for v in x]))


def _any_operands(s: Subject, left: Sequence[int], right: Sequence[int]) -> tuple[Array, Array]:
    if s.op == "Pow":
        return s.uniform(left, 0.25, 4), s.uniform(right, -2, 2)
    if s.op == "Mod" and s.type.is_float:  # whole numbers, whose multiples are exact
        return s.integers(left, -999, 999), s.integers(right, 3, 11)
    return _operands(s, left, right)


def _remainder(s: Subject) -> dict[str, int]:
    return {"fmod": 1} if s.op == "Mod" and s.type.is_float else {}


@at_real_sizes(recipe, *FOUR, rows=LARGE_BROADCASTS, also=("float16", "int32", "int64", "uint8"))
@at_real_sizes(recipe, "Pow", rows=FEW_LARGE_BROADCASTS)
@at_real_sizes(recipe, "Mod", "Max", "Min", rows=FEW_LARGE_BROADCASTS, also=("float16", "int32"))
def large(s: Subject, row: Broadcast) -> Case:
    """Each element of a result of a real size comes from its own two operands."""
    return at_size(s, row, partial(_any_operands, s), **_remainder(s))


@at_real_sizes(recipe, "Pow", rows={"square": 2, "cube": 3})
def large_power(s: Subject, exponent: int) -> Case:
    """A constant exponent, which often selects a kernel of its own, reaches the end of a long tensor."""
    return Case(cycled(s.numbers, (VAST,)), Const(s.tensor(exponent)))


_CROWDS: dict[str, list[Extents]] = {
    "three": [(263, 1), (259,), (263, 259)],
    "many": [(LONG,)] * 35,
}


@at_real_sizes(recipe, *VARIADIC, rows=_CROWDS)
def large_variadic(s: Subject, shapes: list[Extents]) -> Case:
    """Each of many operands, or of operands of a real size, counts."""
    operands = [s.whole(shape, 9) for shape in shapes]
    for n, x in enumerate(operands):  # each is the extreme somewhere
        x[n] = -20 - n if s.op == "Min" else 20 + n
    return Case(*operands)


def _unary(s: Subject, x: Array, turn: int = 0) -> Case:
    return Case(x, s.tensor(turn % 3 - 2), s.tensor(turn % 2 + 2)) if s.op == "Clip" else Case(x)


@at_real_sizes(recipe, *UNARY, rows=ONE_LINE)
@at_real_sizes(recipe, "Clip", rows=ONE_LINE, also=("float16", "int8"))
def large_unary(s: Subject, shape: Extents) -> Case:
    """Every element of a long tensor gets its result."""
    return _unary(s, cycled(s.numbers, shape))


@in_later_runs(recipe, *FOUR, "Pow", "Mod", *VARIADIC, latest=False)
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    cases = binary_turns(turn, partial(_any_operands, s), **_remainder(s))
    if s.op in VARIADIC:
        cases["three"] = Case(s.numbers(turn.narrowed), s.numbers(turn.shape), s.numbers(turn.shape[2:]))
    if s.op == "Pow":
        cases["exponent"] = Case(s.uniform(turn.shape, 0.25, 4), s.tensor(turn.pick(2, 3, 0.5, 1, -1)))
    return cases


@in_later_runs(recipe, *UNARY, "Clip", latest=False)
def unary_turns(s: Subject, turn: Turn) -> dict[str, Case]:
    return {"": _unary(s, s.numbers(turn.shape[1:]), turn.number)}


@recipe("Mod", types=["uint32"], since=10, until=10, tag="fuzzed")
def zero_by_constants(s: Subject) -> Case:
    """A dividend of zero is no divisor, though it broadcasts to the shape of one."""
    return Case(s.tensor([[0]]), Const(s.tensor([[3], [5]])), fmod=1)


@recipe("Abs", since=13, tag="fuzzed")
def empty_constant(s: Subject) -> Case:
    """An initializer with no elements keeps its shape."""
    return Case(Const(s.numbers((1, 0))))
