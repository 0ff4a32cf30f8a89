"""Linear quantisation and its inverse. Scales are powers of two wherever a tie is at stake."""

from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, RecipeBook, Subject
from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import in_turn, name_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_NAME, ElementType

recipe = RecipeBook(tag="quantisation")

Q, DQ = "QuantizeLinear", "DequantizeLinear"
_FLOAT8S = ("float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz")
_UINT8 = BY_NAME["uint8"]


def _zero_point(s: Subject, shape: Sequence[int], type_: ElementType) -> Array:
    if type_.is_float or type_.name == "int32":
        return s.tensor(np.zeros(shape, int), type_)
    middle = (type_.min + type_.max) // 2
    return s.integers(shape, max(middle - 9, type_.min + 1), min(middle + 9, type_.max - 1), type_)


def _scales(s: Subject, shape: Sequence[int]) -> Array:
    """Powers of two, no two neighbours alike."""
    return s.tensor(2.0 ** -(np.arange(int(np.prod(shape))) % 5).reshape(shape), "float32")


@recipe(Q, types=EVERY)
def values(s: Subject) -> Case:
    """Each value is divided by the scale, rounded to the nearest integer and moved by the zero point."""
    scale_type = s.type if s.version >= 19 else BY_NAME["float32"]
    if s.type.is_integer:
        return Case(s.integers(19, -25, 25) * s.tensor(4), s.tensor(4, scale_type), s.tensor(100, _UINT8))
    return Case(s.uniform(LONG, -12, 12), s.tensor(1 / 8, scale_type), s.tensor(100, _UINT8))


@recipe(Q, DQ, since=21, tag="lookalikes")
def axis_of_cube(s: Subject) -> Case:
    """Without `block_size` the scale runs along `axis`, though blocks of 1 would fit too."""
    code = _UINT8 if s.op == Q else s.type
    return Case(s.integers((3, 3, 3), -20, 20), _scales(s, (3,)), _zero_point(s, (3,), code), axis=0)


@recipe(Q, types=EVERY, over="T2", since=23)
def scale(s: Subject) -> Case:
    """The scale may have another type than the input."""
    return Case(s.integers(19, -25, 25, "float32") * np.float32(4), s.tensor(4), s.tensor(100, _UINT8))


@recipe(Q, types=EVERY, over="T2", until=21)
@recipe(Q, types=EVERY, over="T3", since=23)
def output(s: Subject) -> Case:
    """The zero point gives the output its type, whose range is reached and then saturates."""
    span = float(s.type.max - s.type.min)
    x = (
        s.spread(19, 1 / 16, s.type.max, "float32")
        if s.type.is_float
        else s.uniform(19, -span / 4, span / 4, "float32")
    )
    return Case(np.append(x, s.tensor([span, -span], "float32")), np.float32(0.5), _zero_point(s, (), s.type))


@recipe(Q, types=["float32", "float16"])
def ties(s: Subject) -> Iterator[Case]:
    """A quotient halfway between two integers goes to the even one, before the zero point is added."""
    x = s.tensor([(n + 0.5) / 4 for n in range(-LONG // 2, LONG // 2)])
    for name, zero_point in (("even", s.tensor(0, "int8")), ("odd", s.tensor(127, _UINT8))):
        yield Case(x, s.tensor(0.25), zero_point).named(f"{name}_zero_point")


@recipe(Q)
def quantize(s: Subject) -> Iterator[Case]:
    half, zero = s.tensor(0.5), s.tensor(-3, "int8")
    any_scale = Case(s.uniform(LONG, -30, 30), Const(s.tensor(0.3)), Const(zero))
    yield any_scale.named("constant_scale", "The scale need be no power of two, and may be an initializer.")
    yield Case(s.uniform(19, -9, 140), half).named(
        "no_zero_point", "With no zero point, the output is uint8."
    )
    # Too near for float16 to tell from a tie, yet clear of it if a code of 8 bits is added before rounding.
    near = s.tensor([(n + 0.5 + sign * 2**-13) / 2 for n in (0, 1, 50, -7) for sign in (1, -1)])
    yield Case(near, half, s.tensor(0, "int8")).named(
        "near_ties", "Bits of the input that float16 lacks decide a near tie."
    )
    huge = s.tensor([1e10, -1e10, 3e9, -3e9, 1e30, 32768, 128])
    yield Case(huge, half, zero).named("huge", "A quotient beyond the range of int32 still saturates.")
    yield Case(s.tensor([INF, -INF]), half, zero).named("infinities", "An infinity saturates.")
    nan = Case(s.tensor([NAN]), half, zero).may_ask("quantised-nan")
    yield nan.named("nan", "No integer stands for NaN.")
    yield Case(s.numbers(()), half, zero).named("rank_0", "A scalar gives a scalar.")
    yield Case(s.numbers((2, 0)), half, zero).named("empty", "An empty tensor keeps its shape.")
    for name in ("int8", "uint16", "int4") if s.has("output_dtype") else ():
        case = Case(s.numbers(9), half, output_dtype=BY_NAME[name])
        yield case.named(f"output_dtype_{name}", "With no zero point, `output_dtype` gives the type.")
    if s.has("precision"):
        case = Case(near, s.tensor(0.5, "float16"), s.tensor(0, "int8"), precision=s.type)
        yield case.named("precision", "`precision` makes the division finer than the type of the scale.")


@recipe(Q, types=_FLOAT8S, over="T2", until=21)
@recipe(Q, types=_FLOAT8S, over="T3", since=23)
def saturate(s: Subject) -> Iterator[Case]:
    """A quotient beyond float8 becomes the extreme value or, without `saturate`, NaN or an infinity."""
    x = s.tensor([s.type.max / 2, s.type.max, -s.type.max, 1e30, NAN, 1 + s.type.unit_roundoff], "float32")
    yield Case(x, np.float32(0.5), s.tensor(0)).named("default")
    yield Case(x, np.float32(0.5), s.tensor(0), saturate=0).named("off")


def _granularities(s: Subject, x: Array, type_: ElementType) -> Iterator[Case]:
    """Per-axis and blocked parameters for an input of shape (3, 3, 5)."""
    for name, axis in (("default", None), ("first", 0), ("last", 2), ("negative", -2)):
        shape = (x.shape[1 if axis is None else axis],)
        case = Case(x, _scales(s, shape), _zero_point(s, shape, type_), axis=axis)
        yield case.named(f"axis_{name}", "Each index of `axis` has its own scale and zero point.")
    yield Case(x, Const(_scales(s, [3])), axis=0).named("axis_no_zero_point", "An omitted zero point is 0.")
    ignored = Case(x, np.float32(0.25), _zero_point(s, (), type_), axis=2)
    yield ignored.named("axis_ignored", "A scalar scale ignores `axis`.")
    blocks = {
        "ragged": (2, 2, (3, 3, 3)),
        "default_axis": (None, 2, (3, 2, 5)),
        "negative_axis": (-1, 4, (3, 3, 2)),
    }
    for name, (axis, size, dims) in blocks.items():
        case = Case(x, _scales(s, dims), _zero_point(s, dims, type_), axis=axis, block_size=size)
        yield case.named(f"block_{name}", "Each block has its own parameters, and the last one may be short.")


@recipe(Q, types=["uint8", "int4"], over="T2", since=13, until=21, name="per")
@recipe(Q, types=["uint8", "int4"], over="T3", since=23, name="per")
def quantize_per(s: Subject) -> Iterator[Case]:
    reach = 6 if s.type.bits == 8 else 1
    return _granularities(s, s.uniform((3, 3, 5), -reach, reach, "float32"), s.type)


@recipe(DQ, types=["uint8", "int4"], since=13, name="per")
def dequantize_per(s: Subject) -> Iterator[Case]:
    return _granularities(s, s.data((3, 3, 5)), s.type)


@recipe(DQ, types=EVERY, name="values")
def dequantize_values(s: Subject) -> Case:
    """The zero point is subtracted without overflow, and the difference multiplied by the scale."""
    x = np.append(s.data(17), s.tensor([s.type.min, s.type.max]))
    return Case(x, s.uniform((), 0.1, 1, "float32"), _zero_point(s, (), s.type))


@recipe(DQ, types=EVERY, over="T2", since=19, name="scale")
def dequantize_scale(s: Subject) -> Case:
    """The output has the type of the scale, unless `output_dtype` gives another."""
    if s.type.bits == 8:
        return Case(s.data(19, "int8"), s.tensor(0.25), output_dtype=BY_NAME["float32"])
    return Case(s.data(19, "int8"), s.uniform((), 0.1, 1))


@recipe(DQ, types=EVERY, over="T3", since=23)
def output_dtype(s: Subject) -> Case:
    """`output_dtype` gives the type of the output, whatever that of the scale."""
    scale_type = "float16" if s.type.name == "float32" else "float32"
    return Case(s.data(19, "int8"), s.tensor(0.375, scale_type), output_dtype=s.type)


@recipe(DQ, types=["int8"])
def dequantize(s: Subject) -> Iterator[Case]:
    half, ends = np.float32(0.5), s.tensor([-128, -1, 0, 127])
    yield Case(ends, half, s.tensor(127)).named("far_zero_point", "The difference may lie outside the type.")
    yield Case(s.data(LONG), half).named("no_zero_point", "An omitted zero point is 0.")
    weights = Case(Const(s.data(9)), Const(np.asarray(np.float32(0.3))), Const(s.tensor(-5)))
    yield weights.named("constant", "All three inputs may be initializers, as for weights.")
    yield Case(s.data(()), half).named("rank_0", "A scalar gives a scalar.")
    yield Case(s.data((0, 2)), half).named("empty", "An empty tensor keeps its shape.")


@recipe(DQ, types=_FLOAT8S, name="nan")
def dequantize_nan(s: Subject) -> Case:
    """The NaN of a float8 type stays NaN."""
    return Case(s.tensor([NAN, 1]), np.float32(0.5)).checks("ieee.nan")


@recipe("DynamicQuantizeLinear", types=EVERY)
def dynamic(s: Subject) -> Iterator[Case]:
    yield Case(s.uniform(LONG, -3, 5)).named("", "The scale spans the data, and the zero point stands for 0.")
    yield Case(s.uniform((2, 9), 1, 5)).named("positive", "The range is widened to hold 0 from above.")
    yield Case(s.uniform((2, 9), -5, -1)).named("negative", "The range is widened to hold 0 from below.")
    yield Case(s.tensor([0, 0, 0])).named("zeros", "An empty range has the scale 1.")
    yield Case(s.uniform((), 1, 2)).named("rank_0", "A scalar gives a scalar.")
    for name, low in (("even", -100.5), ("odd", -101.5)):
        x = s.tensor([low, low + 255, *(n + 0.5 for n in range(-8, 9))]) / s.tensor(4)
        yield Case(x).named(f"ties_{name}", "Ties go to even, in the zero point and in the values.")


def _converted(
    s: Subject,
    shape: Sequence[int],
    axis: int | None,
    block: int = 0,
    *,
    real: str = "float32",
    zero: bool = True,
) -> Case:
    """Either operator, for codes of the subject's type. Without `axis` one scale serves the tensor."""
    dims = [] if axis is None else [shape[axis]]
    if block and axis is not None:
        dims = [-(-n // block) if i == axis % len(shape) else n for i, n in enumerate(shape)]
    scale = s.repeating(dims, lambda base: s.tensor(2.0 ** -s.integers(base, 0, 3, "int64"), real))
    reach = min(float(s.type.max - s.type.min), 2000) / 5
    x = s.repeating(shape, s.data if s.op == DQ else lambda base: s.uniform(base, -reach, reach, real))
    zero_point = s.repeating(dims, lambda base: _zero_point(s, base, s.type)) if zero else None
    stated = s.type if s.op == Q and not zero else None
    return Case(x, scale, zero_point, axis=axis, block_size=block or None, output_dtype=stated)


# The shape, the axis and the size of a block. Odd extents start a row of 4-bit codes inside a byte.
_LAYOUTS: dict[str, tuple[Sequence[int], int | None, int]] = {
    "tensor": ((66001,), None, 0),
    "channels": ((2, 35, 1031), 1, 0),
    "last_axis": ((131, 259), -1, 0),
    "filters": ((259, 3, 3, 3), 0, 0),
    "blocks_of_rows": ((259, 131), 0, 32),
    "blocks_in_rows": ((67, 531), 1, 128),
    "whole_blocks": ((128, 256), 1, 16),
    "blocks_inside": ((3, 67, 259), 1, 16),
}


@recipe(Q, types=["uint8", "int8"], over="T2", since=13, until=13)
@recipe(Q, types=["int8", "int4", "uint4", "uint16"], over="T2", since=21, until=21)
@recipe(Q, types=["int2"], over="T3", since=28)
@recipe(DQ, types=["uint8", "int8", "int32"], since=13, until=13)
@recipe(DQ, types=["int8", "int4", "uint4", "uint16"], since=21, until=21)
@recipe(DQ, types=["int2"], since=28)
def large(s: Subject) -> Iterator[Case]:
    """Every element of a real tensor meets its own scale and zero point, however the work is divided."""
    rows = list(_LAYOUTS.items())[: 8 if s.has("block_size") else 4]
    if s.type.name != "int4":
        rows = rows[s.type.name in ("int8", "uint4") :: 2 if s.type.name in ("int8", "uint8") else 4]
    for i, (name, layout) in enumerate(rows):
        real = "float16" if s.version > 13 and i % 3 == 1 else "float32"
        yield _converted(s, *layout, real=real).named(name).large()


@recipe(Q, types=["int4"], over="T2", since=21, until=21, name="pairs")
@recipe(DQ, types=["uint4"], since=21, until=21, name="pairs")
def layout_pairs(s: Subject) -> Iterator[Case]:
    """The axis, the blocks and the optional inputs combine freely, beside odd extents and extents of 1."""
    axes, blocks = {"first": 0, "middle": 1, "last": -1}, {"axis": 0, "b1": 1, "b2": 2, "one_block": 8}
    factors = {
        "axis": tuple(axes),
        "block": tuple(blocks),
        "others": ("", "ones"),
        "zero": ("", "no_zero_point"),
        "real": ("", "half"),
    }
    for choice in pairs(factors):
        axis, real = axes[choice["axis"]], "float16" if choice["real"] else "float32"
        shape = [5 if i == axis % 3 else 1 if choice["others"] else 3 for i in range(3)]
        case = _converted(s, shape, axis, blocks[choice["block"]], real=real, zero=not choice["zero"])
        yield case.named(name_of(choice)).tagged("pairs")


@recipe(Q, types=["uint8"], over="T2", since=13, until=13)
@recipe(Q, types=["int4", "int8"], over="T2", since=21, until=21)
@recipe(DQ, types=["uint8"], since=13, until=13)
@recipe(DQ, types=["int4"], since=21, until=21)
@recipe(Q, types=["uint8"], over="T3", since=28)
@recipe(DQ, types=["uint8"], since=28)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run has its own extents, scales and zero points."""
    shapes = ((2, 3), (2, 3), (2, 3), (3, 5), (3, 2), (1, 3))
    for name, axis, block in (("tensor", None, 0), ("axis", 0, 0), ("blocks", 1, 2)):
        yield in_turn(_converted(s, shape, axis, block) for shape in shapes).named(name)
    runs = [_converted(s, (3, 3), 1).inputs for _ in range(3)]
    yield in_turn(Case(Const(runs[0][0]), *parameters) for _, *parameters in runs).named("constant_data")


@recipe("DynamicQuantizeLinear", name="large")
def large_dynamic(s: Subject) -> Iterator[Case]:
    """The range is that of the whole tensor, wherever its two extremes stand."""
    for name, least, greatest in (("ends", 0, -1), ("tail", -1, -2), ("middle", 32771, 16411)):
        x = s.repeating(66001, lambda dims: s.uniform(dims, -2, 3))
        x[[least, greatest]] = s.uniform((), -5, -4), s.uniform((), 6, 7)
        yield Case(x).named(name).large()


@recipe("DynamicQuantizeLinear", name="later_runs")
def later_dynamic(s: Subject) -> Case:
    """A narrow range after a wide one has its own scale."""
    ranges = ((9, -30, 50), (9, -1, 2), (19, 1, 5), (3, -5, -1))
    return in_turn(Case(s.uniform(count, low, high)) for count, low, high in ranges)


@recipe("QuantizeLinear", since=21, until=21, tag="fuzzed")
def constant_grid(s: Subject) -> Iterator[Case]:
    signed = Case(s.integers(3, -9, 9), Const(s.tensor(1)), output_dtype=BY_NAME["int8"])
    yield signed.named("signed", "With a scale that is an initializer, `output_dtype` still gives the type.")
    empty = Case(s.numbers((1, 0)), Const(s.numbers(0)), Const(np.zeros(0, np.uint8)))
    yield empty.named("of_no_channels", "An empty axis has no scales.")
