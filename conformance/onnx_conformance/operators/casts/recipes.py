"""Conversions between element types."""

from collections.abc import Iterator

import numpy as np

from onnx_conformance.arithmetic.rounding import round_to
from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.elementwise import (
    ending_in,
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
from onnx_conformance.values.raw import from_raw, to_raw
from onnx_conformance.values.types import BY_NAME, FLOAT32, ElementType

recipe = RecipeBook(tag="casts")

CASTS = ("Cast", "CastLike")
FLOAT8S = ("float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz")
_INTEGERS = ("int64", "int32", "int8", "uint64", "uint8", "int4", "uint2")


def _cast(s: Subject, x: object, target: ElementType | str, **attributes: object) -> Case:
    target = BY_NAME[target] if isinstance(target, str) else target
    if s.op == "CastLike":
        return Case(x, s.tensor(["a"] if target.kind == "string" else [1], target), **attributes)
    return Case(x, to=target.onnx_name.upper() if s.version == 1 else target, **attributes)


def _targets(s: Subject, *names: str) -> list[ElementType]:
    return [type_ for type_ in s.allows("T2") if type_.name in names]


def _every_code(type_: ElementType) -> Array:
    return np.concatenate([from_raw(bytes([code]), type_, [1]) for code in range(2**type_.bits)])


def _shared_values(s: Subject, source: ElementType, target: ElementType) -> Array:
    """Values of the source type that the target holds exactly, reaching as far as both do."""
    if source.kind == "string":
        return s.tensor(["0", "1", "314.25", "-2.5e3", "1E-5", "0.1", "+7", "16777217"], source)
    if target.kind == "string":
        return s.tensor([0, 1, -2.5, 314.25, 0.1, 1e-5, 3e10], source)
    if "bool" in (source.kind, target.kind):
        return s.tensor([1, 0, 0, 1, 1], source)
    if source.is_integer and target.is_integer:
        return s.integers(9, max(source.min, target.min), min(source.max, target.max), source)
    narrower = min((source, target), key=lambda t: t.precision if t.is_float else t.bits)
    if narrower.is_integer:
        return s.integers(9, narrower.min, narrower.max, source)
    values = s.data(9, narrower).astype(np.float64)
    if source.is_integer or target.is_integer:
        whole = source if source.is_integer else target
        values = np.clip(np.trunc(values), whole.min / 2, whole.max // 2 + 1)
        return s.tensor([int(value) for value in values], source)
    return round_to(values, source)


@recipe(*CASTS, types=EVERY)
def to_float32(s: Subject) -> Case:
    """Values that both types hold keep their value."""
    if s.type.is_float and s.type.bits <= 8:
        return _cast(s, _every_code(s.type), FLOAT32).named("", "Every code of the type has its value.")
    return _cast(s, _shared_values(s, s.type, FLOAT32), FLOAT32)


@recipe(*CASTS, types=EVERY, over="T2")
def from_float32(s: Subject) -> Case:
    """Values that both types hold keep their value."""
    return _cast(s, _shared_values(s, FLOAT32, s.type), s.type)


@recipe("Cast", types=["int64", "int32", "uint8", "bool", "float64", "float16"], since=13, name="to")
def between(s: Subject) -> Iterator[Case]:
    """Values that both types hold keep their value, with no detour through float32."""
    for target in _targets(s, "int64", "uint64", "int32", "int8", "float64", "float16", "bool"):
        yield _cast(s, _shared_values(s, s.type, target), target).named(target.name)


@recipe(*CASTS)
def shape(s: Subject) -> Iterator[Case]:
    yield _cast(s, s.numbers(()), "float64").named("rank_0", "A scalar gives a scalar.")
    yield _cast(s, s.numbers((2, 0)), "int32").named("empty", "An empty tensor keeps its shape.")
    yield _cast(s, Const(s.numbers((2, 3))), "float64").named("constant", "The input may be an initializer.")


@recipe(*CASTS, types=["float32", "float64"])
def rounds(s: Subject) -> Iterator[Case]:
    """A value goes to the nearest of the target type, and a tie to the even one."""
    for target in _targets(s, "float32", "float16", "bfloat16", *(FLOAT8S if s.type is FLOAT32 else ())):
        if target.precision < s.type.precision:
            u = target.unit_roundoff
            x = np.append(s.numbers(LONG - 4), s.tensor([1 + u, 1 + 3 * u, -1 - u, -1 - 3 * u]))
            case = _cast(s, x, target).named(f"to_{target}").may_ask("cast-rounding")
            yield case.checks("ieee.correct-rounding") if target.name in ("float32", "float16") else case


@recipe(*CASTS)
def drops_low_bits(s: Subject) -> Iterator[Case]:
    """A value just above one of the target type becomes that one, by any rule of rounding."""
    for target in _targets(s, "bfloat16"):
        yield _cast(s, s.tensor(s.numbers(19, target).astype(np.float64) * (1 + 2**-11)), target).named(
            target.name
        )
    yield _cast(s, s.tensor([0.25, 1.125, 7.4375, 100.25]), "int32").named("int32")


@recipe(*CASTS, types=["float64", "int64", "uint64"])
def rounds_once(s: Subject) -> Case:
    """A value just past a tie is rounded once; a first rounding to a wider float would make it a tie."""
    if s.type.is_float:  # few processors convert float64 to float16 in one step
        return _cast(s, s.tensor([1 + 2**-11 + 2**-40, -(1 + 3 * 2**-11 - 2**-40)]), "float16").asks(
            "cast-rounding"
        )
    x = s.tensor([2**60 + 2**36 + 1, 2**60 + 3 * 2**36 - 1, s.type.max])
    return _cast(s, x, "float32").checks("ieee.correct-rounding")


@recipe(*CASTS, types=["int64", "uint64", "uint32"])
def wide(s: Subject) -> Iterator[Case]:
    """Integers from the whole range are rounded to the nearest float, and an unsigned one stays positive."""
    for target in ("float32", "float64"):
        yield _cast(s, s.data(19), target).named(f"to_{target}").checks("ieee.correct-rounding")
    other = BY_NAME["uint64" if s.type.kind == "int" else "int64"]
    yield _cast(s, _shared_values(s, s.type, other), other).named(
        f"to_{other}", "An integer keeps every bit."
    )


@recipe(*CASTS, types=["float32", "float64"])
def to_top_bit(s: Subject) -> Iterator[Case]:
    """A float beyond the range of the signed type converts to the unsigned one."""
    yield _cast(s, s.tensor([2.0**63, 1.5 * 2**63, 2.0**40]), "uint64").named("uint64")
    yield _cast(s, s.tensor([2.0**31, 1.5 * 2**31, 7]), "uint32").named("uint32")


@recipe(*CASTS)
def undecided(s: Subject) -> Iterator[Case]:
    fractions = _cast(s, s.tensor([0.5, 1.5, 2.75, -0.25, -1.5, -2.75]), "int32").may_ask("cast-rounding")
    yield fractions.named("fractions", "The text does not say how a fraction becomes an integer.")
    for target in _targets(s, "float4e2m1", "float6e2m3"):
        narrow = _cast(s, s.tensor([0.3, 1.25, 1.8, 100, -100]), target).may_ask("cast-rounding")
        yield narrow.named(target.name, "The text has no table for the floats narrower than 8 bits.")
    for target in _targets(s, "string"):
        digits = _cast(s, s.spread(9, 10, 16), target).may_ask("cast-strings")
        yield digits.named("digits", "The text does not say how many digits a string keeps.")


@recipe(*CASTS, types=["int64", "int16", "uint32"])
def wraps(s: Subject) -> Iterator[Case]:
    """An integer outside the target type loses its high bits, and the rest are read in two's complement."""
    for target in _targets(s, *(_INTEGERS if s.type.name == "int64" else ("int8",))):
        if target is not s.type and (s.version >= 13 or target.name == "int8"):
            yield _cast(s, s.data(11), target).named(f"to_{target}").may_ask("cast-out-of-range")


@recipe(*CASTS, types=["float32", "float64", "int64"], since=13)
def truth(s: Subject) -> Case:
    """Only zero is false: fractions, NaN, and integers whose low bits are zero are all true."""
    floats = [0.0, -0.0, 0.25, -0.5, 256, NAN, INF, -INF, s.type.smallest_normal]
    return _cast(s, s.tensor(floats if s.type.is_float else [0, 1, -1, 256, 2**32, s.type.min]), "bool")


@recipe(*CASTS, types=["float32", "float64"])
def special(s: Subject) -> Iterator[Case]:
    for target in _targets(s, "float16", "bfloat16", "float64" if s.type is FLOAT32 else "float32"):
        x = s.tensor([NAN, INF, -INF, 1])
        kept = _cast(s, x, target).checks("ieee.nan")
        yield kept.named(f"to_{target}", "NaN and the infinities stay what they are.")
        zeros = _cast(s, s.tensor([0.0, -0.0]), target).zeros_signed()
        yield zeros.named(f"zeros_to_{target}", "A zero keeps its sign.")
    for target in _targets(s, "bfloat16" if s.type is FLOAT32 else ""):
        low_payload = np.array([0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF], np.uint32).view(np.float32)
        payload = _cast(s, low_payload, target).checks("ieee.nan")
        yield payload.named(
            "nan_payload", "A NaN stays one, though cutting or rounding its bits would not keep it."
        )


@recipe(*CASTS, types=["float32", "float64", "int32"], since=13)
def overflow(s: Subject) -> Case:
    """A value beyond the target's range becomes an infinity."""
    if s.type.name == "float64":
        return _cast(s, s.tensor([1e39, -1e300, 3e38]), "float32")
    return _cast(s, s.tensor([65504, 65536, -70000, 2**30]), "float16")


@recipe(*CASTS, types=["float32", "float16", "float64"])
def subnormal(s: Subject) -> Iterator[Case]:
    """The subnormals of float16 survive a cast. Those of float32 may be flushed."""
    small = {"float16": [2.0**-24, -3 * 2.0**-20, 1], "float32": [2.0**-149, -3 * 2.0**-135, 1]}
    pairs = {
        "float32": ("float16", "float16"),
        "float16": ("float16", "float32"),
        "float64": ("float32",) * 2,
    }
    values, target = pairs[s.type.name]
    yield _cast(s, s.tensor(small[values]), target).checks("ieee.subnormal")


@recipe(*CASTS, types=FLOAT8S, over="T2")
def saturate(s: Subject) -> Iterator[Case]:
    """Values beyond the range, infinities, NaN and minus zero follow the table for this version."""
    top, u = s.type.max, s.type.unit_roundoff
    least = s.type.smallest_normal * 2 * u
    x = s.tensor(
        [top, top * (1 + u / 4), 2 * top, -2 * top, 1e30, INF, -INF, NAN, -0.0, least, least / 4], FLOAT32
    )
    is_open = np.isinf(x) & (s.version < 24 and s.type.name.endswith("fnuz"))
    yield _cast(s, x[~is_open], s.type).named("default").zeros_signed()
    if is_open.any():
        yield _cast(s, x[is_open], s.type).named("infinities").may_ask("cast-infinity-to-fnuz")
    yield _cast(s, x, s.type, saturate=0).named("off").zeros_signed()


@recipe(*CASTS, since=19)
def saturate_ignored(s: Subject) -> Case:
    """`saturate` applies only to float8, so float16 still overflows to infinity."""
    return _cast(s, s.tensor([1e6, -1e6]), "float16", saturate=1)


@recipe(*CASTS, types=["float8e8m0"], over="T2")
def round_mode(s: Subject) -> Iterator[Case]:
    """A value becomes a power of two by the rounding that `round_mode` names; `up` is the default."""
    x = s.tensor([1, 1.0625, 1.4375, 1.5, 1.9375, 0.3, 3, 1000], FLOAT32)
    for mode in (None, "down", "nearest"):
        yield _cast(s, x, s.type, round_mode=mode).named(mode or "default").may_ask("castlike-body")
    edges = s.tensor([0, NAN, INF, 2.0**127, 2.0**-126], FLOAT32)
    purpose = "Zero, infinity and NaN follow the table."
    yield _cast(s, edges, s.type).named("saturating", purpose)
    yield _cast(s, edges, s.type, saturate=0, round_mode="nearest").named("not_saturating", purpose)


@recipe(*CASTS, types=["string"])
def reads(s: Subject) -> Iterator[Case]:
    reserved = s.tensor(["INF", "+INF", "-INF", "NaN", "inf", "+Inf", "-iNf", "nan", "NAN"])
    yield _cast(s, reserved, "float32").named("reserved", "The reserved literals are read in any case.")
    digits = s.tensor(["0.1", "3.141592653589793", "1e-300", "-1.7E308"])
    yield _cast(s, digits, "float64").named("float64", "A string keeps every digit that float64 holds.")
    for target in _targets(s, "int64", "uint64"):
        whole = s.tensor([str(n) for n in (0, 42, 2**53 + 1, target.min, target.max)])
        yield _cast(s, whole, target).named(target.name, "An integer is read exactly, not through a float.")


@recipe(*CASTS, types=["int64", "uint64", "int8", "float32"], since=9)
def writes(s: Subject) -> Case:
    """Each string reads back as the same number."""
    extremes = [NAN, INF, -INF] if s.type.is_float else [s.type.min, s.type.max, s.type.max - 2]
    return _cast(s, s.tensor([0, 65, *extremes]), "string")


def _same_width(s: Subject) -> ElementType:
    """An integer type of the subject's width, other than the subject's own."""
    if s.type.bits == 128:
        return s.type
    return BY_NAME[f"int{s.type.bits}" if s.type.kind == "uint" else f"uint{s.type.bits}"]


@recipe("BitCast", types=EVERY)
def to_bits(s: Subject) -> Case:
    """The bits stay, and only their type changes."""
    return Case(s.data((3, 3)), to=_same_width(s))


@recipe("BitCast", types=EVERY, over="T2")
def from_bits(s: Subject) -> Case:
    """The bits stay, and only their type changes."""
    return Case(from_raw(to_raw(s.data(7)), _same_width(s), [7]), to=s.type)


@recipe("BitCast")
def edge(s: Subject) -> Iterator[Case]:
    to = BY_NAME["int32"]
    yield Case(s.data(()), to=to).named("rank_0", "A scalar gives a scalar.")
    yield Case(s.data((0, 2)), to=to).named("empty", "An empty tensor keeps its shape.")
    odd = np.array([0x80000000, 1, 0x7F800000, 0x7FC00123, 0xFFC00000], np.uint32).view(np.float32)
    yield Case(odd, to=to).named(
        "special", "Minus zero, a subnormal and the payload of a NaN keep their bits."
    )
    zero = Case(s.tensor([-(2**31), 0], to), to=s.type).zeros_signed()
    yield zero.named("signed_zero", "The sign bit alone makes minus zero.")


@recipe("BitCast", tag="lookalikes")
def tail(s: Subject) -> Case:
    return ending_in(s, 2.5, to=6)


def _long_cast(s: Subject, target: str) -> Case:
    """Every element of a long tensor is converted."""
    values = _shared_values(s, s.type, BY_NAME[target])
    if s.type.name == "float32" and target == "float16":
        values = np.append(values, s.numbers(52))  # these are rounded
    return _cast(s, np.resize(values, VAST), target)


# The first version, the source and the targets.
for _since, _source, _to in (
    (13, "float32", "float16 bfloat16 float64 int32 uint8 bool"),
    (13, "float16", "float32"),
    (13, "uint8", "float32"),
    (13, "int64", "float32 int32"),
    (13, "bool", "float32"),
    (19, "float8e4m3fn", "float32"),
    (21, "int4", "float32 int8"),
    (21, "int8", "int4"),
):
    for _target in _to.split():
        _rows = {f"to_{_target}": _target}
        at_real_sizes(recipe, "Cast", rows=_rows, types=(_source,), since=_since)(_long_cast)
at_real_sizes(recipe, "CastLike", rows={"to_float16": "float16"})(_long_cast)


@at_real_sizes(recipe, "BitCast", rows=ONE_LINE)
def large_bits(s: Subject, shape: Extents) -> Case:
    """Every element of a long tensor keeps its bits."""
    return Case(cycled(s.data, shape), to=_same_width(s))


@in_later_runs(recipe, *CASTS, "BitCast")
def turns(s: Subject, turn: Turn) -> dict[str, Case]:
    return {"": _cast(s, s.numbers(turn.shape), "int32" if s.op == "BitCast" else "float16")}
