"""Pooling over windows and over whole images, and MaxUnpool."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, RecipeBook, Subject
from onnx_conformance.recipes.geometries import geometries, geometry
from onnx_conformance.values import Array

recipe = RecipeBook(tag="pooling")

WINDOWED = ("AveragePool", "MaxPool", "LpPool")
GLOBAL = ("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
CEILINGS = (
    geometry(
        "partial", "`ceil_mode` keeps a last window that overhangs the input.", [4, 6], [3, 3], strides=[2, 2]
    ),
    geometry(
        "exact_fit", "`ceil_mode` adds no window where the last one fits.", [5, 4], [3, 2], strides=[2, 2]
    ),
    geometry(
        "pads",
        "`ceil_mode` rounds after the pads are added.",
        [4, 5],
        [3, 3],
        strides=[2, 2],
        pads=[1, 1, 1, 0],
    ),
    geometry(
        "dilated",
        "`ceil_mode` measures the dilated kernel.",
        [6, 6],
        [2, 2],
        strides=[2, 3],
        dilations=[2, 3],
    ),
    geometry("1d", "`ceil_mode` applies to one spatial axis.", [9], [4], strides=[3]),
    geometry("3d", "`ceil_mode` applies to three spatial axes.", [3, 3, 4], [2, 2, 3], strides=[2, 2, 2]),
    geometry(
        "starts_in_padding",
        "A window that would start in the padding at the end is dropped.",
        [5, 3],
        [2, 2],
        strides=[2, 2],
        pads=[1] * 4,
    ),
    geometry(
        "starts_past_end",
        "A window that would start past the input is dropped.",
        [2, 4],
        [1, 1],
        strides=[2, 2],
    ),
)


def _distinct(s: Subject, shape: Sequence[int]) -> Array:
    """Negative numbers, as far as the type has them, all different and in no order."""
    count = math.prod(shape)
    step = 1 if s.type.is_integer else 0.25
    start = 100 if s.type.kind == "uint" else -count * step
    return s.tensor(s.shuffled([start + i * step for i in range(count)])).reshape(shape)


def _image(s: Subject, shape: Sequence[int]) -> Array:
    """For a maximum, elements that padding with zeros would hide."""
    return s.uniform(shape, -90, -1) if "Max" in s.op else s.numbers(shape)


@recipe(*WINDOWED, types=EVERY)
def values(s: Subject) -> Case:
    """With only `kernel_shape`, the window moves one element at a time over each channel."""
    shape = (2, 2, 3, 4)
    return Case(
        s.data(shape) if s.op == "MaxPool" else s.numbers(shape), kernel_shape=[2, 2 if s.terms < 16 else 3]
    )


@recipe(*WINDOWED)
def window(s: Subject) -> Iterator[Case]:
    for g in geometries(s):
        yield g.labelled(Case(_image(s, (1, 2, *g.sizes)), kernel_shape=g.kernel, **g.attributes))


@recipe(*WINDOWED)
def ceil_mode(s: Subject) -> Iterator[Case]:
    for g in CEILINGS:
        case = Case(_image(s, (1, 2, *g.sizes)), kernel_shape=g.kernel, ceil_mode=1, **g.attributes)
        yield g.labelled(case).may_ask("window-starts-in-padding")


@recipe("AveragePool", since=11)
@recipe("MaxPool", since=12)
def ceil_mode_auto_pad(s: Subject) -> Iterator[Case]:
    """With `auto_pad`, the formula for `ceil_mode` adds no overhanging window."""
    for mode in ("VALID", "SAME_UPPER"):
        case = Case(_image(s, (1, 1, 6, 5)), kernel_shape=[3, 2], strides=[2, 2], auto_pad=mode, ceil_mode=1)
        yield case.named(mode.lower())


@recipe(*WINDOWED)
def extent(s: Subject) -> Iterator[Case]:
    """Lengths that are no multiple of a vector register lose no element."""
    yield Case(_image(s, (1, 1, 1, LONG + 2)), kernel_shape=[1, 3]).named("row")
    yield Case(_image(s, (1, 19, 2, 2)), kernel_shape=[2, 2]).named("channels")
    yield Case(_image(s, (1, 16, 2, 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4).named(
        "blocked", "Padding is left out where the channels fill whole vector registers, too."
    )
    yield Case(_image(s, (0, 2, 3, 3)), kernel_shape=[2, 2]).named(
        "empty_batch", "An empty batch gives an empty output."
    )
    yield Case(_image(s, (1, 2, 2, 3)), kernel_shape=[1, 1]).named(
        "one_cell", "A window may be a single element."
    )


@recipe(*WINDOWED, since=22)
def open_window(s: Subject) -> Iterator[Case]:
    negative = Case(_image(s, (1, 1, 6)), kernel_shape=[1], strides=[3], auto_pad="SAME_UPPER")
    yield negative.may_ask("pool-negative-same-padding").named(
        "negative_padding", "Where the formula for SAME gives negative padding, there is none here."
    )
    if s.op == "LpPool":
        hollow = Case(_image(s, (1, 1, 2)), kernel_shape=[2], dilations=[3], pads=[1, 1])
        yield hollow.may_ask("window-without-input").named(
            "hollow", "A dilated window may miss the input altogether."
        )


@recipe("AveragePool", since=7)
def count_include_pad(s: Subject) -> Iterator[Case]:
    """Padding counts in the divisor."""
    counted = (
        "pads",
        "end_pads",
        "strides_pads",
        "strides_pads_dilations",
        "1d",
        "3d",
        "same_upper",
        "same_lower_strided",
    )
    for g in geometries(s):
        if g.name in counted:
            yield Case(
                s.numbers((1, 1, *g.sizes)), kernel_shape=g.kernel, count_include_pad=1, **g.attributes
            ).named(g.name)
    x = s.numbers((1, 2, 4, 4))
    yield Case(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, count_include_pad=0).named(
        "zero", "With `count_include_pad` 0, only elements of the input count."
    )
    yield Case(
        x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 0, 0, 1], count_include_pad=1, ceil_mode=1
    ).named("ceil_mode")
    overhang = Case(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, count_include_pad=1, ceil_mode=1)
    yield overhang.may_ask("averagepool-overhang").named(
        "overhang", "Cells beyond the padding are not counted here."
    )


@recipe("AveragePool", "GlobalAveragePool", "LpPool", "GlobalLpPool")
def non_finite(s: Subject) -> Case:
    """NaN and the infinities reach their own window and no other."""
    x = s.tensor([[1, NAN], [INF, 2], [-INF, 2], [INF, -INF], [3, 4]]).reshape(1, 5, 1, 2)
    return (Case(x) if s.op in GLOBAL else Case(x, kernel_shape=[1, 2])).checks("ieee.nan")


@recipe("MaxPool", "GlobalMaxPool", name="non_finite")
def max_non_finite(s: Subject) -> Iterator[Case]:
    kernel = {} if s.op in GLOBAL else {"kernel_shape": [1, 2]}
    x = s.tensor([[1, INF], [-INF, -2], [s.type.min, -INF]]).reshape(1, 3, 1, 2)
    yield Case(x, **kernel).named("", "The infinities are ordered like any other values.")
    yield Case(s.tensor([[[[-INF, -INF]]]]), **kernel).named(
        "all", "The maximum of minus infinities is minus infinity."
    )
    nan = Case(s.tensor([[[[NAN, 1]], [[1, NAN]]]]), **kernel).may_ask("nan-in-ordering")
    yield nan.named("nan", "The text does not say whether NaN wins; here it does.")


@recipe("MaxPool", types=["int8", "uint8", "float16", "float64"])
def least(s: Subject) -> Case:
    """The least value of the type still wins against padding."""
    x = s.tensor([s.type.min] * 5 + [s.type.max]).reshape(1, 1, 2, 3)
    return Case(x, kernel_shape=[2, 2], pads=[1] * 4)


@recipe("MaxPool", types=EVERY, since=8)
def indices(s: Subject) -> Case:
    """An index counts through the whole input, batch and channels included."""
    return Case(_distinct(s, (2, 2, 3, 4)), kernel_shape=[2, 2], strides=[1, 2]).outputs(2)


@recipe("MaxPool", since=8)
def indices_window(s: Subject) -> Iterator[Case]:
    """An index does not count the padding."""
    for g in geometries(s):
        if g.name in ("pads", "strides_pads_dilations", "1d", "3d", "same_lower"):
            case = Case(_distinct(s, (1, 2, *g.sizes)), kernel_shape=g.kernel, **g.attributes).outputs(2)
            yield case.named(g.name)
    case = Case(_distinct(s, (1, 2, 4, 6)), kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1).outputs(2)
    yield case.named("ceil_mode")
    tied = (
        Case(s.tensor([[[[1, 5, 5], [5, 2, 5]]]]), kernel_shape=[2, 2])
        .outputs(2)
        .may_ask("maxpool-tied-indices")
    )
    yield tied.named("ties", "The text does not say which of equal maxima is named; here it is the first.")


@recipe("MaxPool", since=8)
def storage_order(s: Subject) -> Iterator[Case]:
    """In column-major order the first spatial axis runs fastest."""
    yield Case(_distinct(s, (1, 1, 3, 5)), kernel_shape=[2, 2], storage_order=1).outputs(2).named("2d")
    yield (
        Case(_distinct(s, (1, 1, 2, 3, 4)), kernel_shape=[2, 2, 2], pads=[1, 0, 0] * 2, storage_order=1)
        .outputs(2)
        .named("3d")
    )
    yield Case(_distinct(s, (1, 2, 3, 4)), kernel_shape=[2, 2], storage_order=1).named(
        "values", "The order does not move the maxima."
    )
    several = Case(_distinct(s, (1, 2, 2, 3)), kernel_shape=[2, 2], storage_order=1).outputs(2)
    yield several.may_ask("maxpool-column-major").named(
        "channels", "Here only the spatial axes are column-major."
    )


@recipe("LpPool", "GlobalLpPool")
def p(s: Subject) -> Iterator[Case]:
    """The norm takes the magnitude of each element to the power p."""
    kernel = {} if s.op in GLOBAL else {"kernel_shape": [2, 2]}
    for order in (1, 3, 4, 1.5) if s.version == 1 else (1, 3, 4):
        yield Case(s.numbers((1, 3, 2, 3)), p=order, **kernel).named(str(order).replace(".", "_"))
    yield Case(s.tensor([[[[0, 0], [0, 0]], [[0, -3], [4, 0]]]]), **kernel).named(
        "zeros", "The norm of zeros is zero."
    )


@recipe(*GLOBAL, types=EVERY, name="values")
def global_values(s: Subject) -> Case:
    """Each channel of each image gives one element."""
    shape = (2, 3, 2, 2 if s.terms < 16 else 3)
    return Case(s.data(shape) if s.op == "GlobalMaxPool" else s.numbers(shape))


@recipe(*GLOBAL)
def shape(s: Subject) -> Iterator[Case]:
    """Every spatial axis is reduced to length 1."""
    shapes: dict[str, tuple[int, ...]] = {
        "row": (1, 2, 1, LONG),
        "channels": (1, LONG, 1, 2),
        "blocked": (1, 16, 2, 2),
        "one_element": (2, 3, 1, 1),
        "empty_batch": (0, 2, 2, 2),
    }
    if (s.op, s.version) != ("GlobalLpPool", 1):  # whose text gives the output four axes
        shapes |= {"1d": (2, 2, 5), "3d": (1, 2, 2, 3, 2), "4d": (1, 2, 2, 1, 2, 3)}
    for name, dims in shapes.items():
        yield Case(_image(s, dims)).named(name)


@recipe("GlobalAveragePool", "GlobalMaxPool")
def last_element(s: Subject) -> Case:
    """The first and the last element of a long channel count."""
    x = s.integers((1, 2, 11, 13), -9, 9)
    x[0, 0, 0, 0], x[0, 1, -1, -1] = 12345, 16383
    return Case(x)


def _unpooled(
    s: Subject, shape: Sequence[int], sizes: Sequence[int], strides: Sequence[int]
) -> tuple[Array, Array]:
    """Values, and for each an index into the output that lies within one stride of its window's start."""
    position = list(np.indices(shape))
    for axis, (size, stride) in enumerate(zip(sizes, strides, strict=True), start=2):
        jitter = s.integers(shape, 0, stride - 1, "int64")
        position[axis] = np.minimum(position[axis] * stride + jitter, size - 1)
    return s.data(shape), np.ravel_multi_index(position, (*shape[:2], *sizes)).astype(np.int64)


@recipe("MaxUnpool", types=EVERY, name="values")
def unpool_values(s: Subject) -> Case:
    """Each value goes to its index, which counts through batch and channels, and the rest is zero."""
    return Case(*_unpooled(s, (2, 2, 2, 1), (4, 3), (2, 3)), kernel_shape=[2, 3], strides=[2, 3])


@recipe("MaxUnpool", name="window")
def unpool_window(s: Subject) -> Iterator[Case]:
    """The output has the least shape that pooling reduces to that of the input."""
    yield Case(*_unpooled(s, (1, 2, 2, 2), (3, 4), (1, 1)), kernel_shape=[2, 3]).named("no_strides")
    yield Case(*_unpooled(s, (1, 2, 3), (7,), (2,)), kernel_shape=[3], strides=[2]).named("1d")
    yield Case(
        *_unpooled(s, (1, 1, 2, 1, 2), (4, 2, 4), (2, 2, 2)), kernel_shape=[2] * 3, strides=[2] * 3
    ).named("3d")
    square = {"kernel_shape": [3, 3], "strides": [2, 2]}
    yield Case(*_unpooled(s, (1, 2, 2, 2), (3, 4), (2, 2)), pads=[1, 0, 1, 1], **square).named("pads")
    yield Case(*_unpooled(s, (0, 1, 2, 2), (5, 5), (2, 2)), **square).named("empty_batch")
    case = Case(*_unpooled(s, (1, 1, 2, 2), (6, 5), (2, 2)), [1, 1, 6, 5], **square).also_dynamic()
    yield case.named("output_shape", "`output_shape` restores a row that pooling dropped.")
    yield Case(*_unpooled(s, (1, 1, 2, 2), (5, 5), (2, 2)), [1, 1, 5, 5], pads=[1] * 4, **square).named(
        "output_shape_pads", "Beside `output_shape`, `pads` is ignored."
    )
    wider = Case(*_unpooled(s, (1, 1, 2, 2), (5, 6), (2, 2)), [1, 1, 5, 6], **square)
    yield wider.may_ask("maxunpool-output-shape").named(
        "wider", "Here the indices count through `output_shape`."
    )


@recipe("MaxUnpool")
def moved(s: Subject) -> Iterator[Case]:
    x, places = s.tensor([[[-0.0, NAN, -INF]]]), s.tensor([[[1, 2, 5]]], "int64")
    case = Case(x, places, kernel_shape=[2], strides=[2]).zeros_signed()
    yield case.named("special", "Minus zero, NaN and infinity are moved unchanged.")
    shared = s.tensor([[[1, 1, 3]]], "int64")
    yield Case(s.tensor([[[7, 7, 2]]]), shared, kernel_shape=[2]).named(
        "shared", "A maximum that two windows share is written once, not added."
    )
    clash = Case(s.tensor([[[7, 5, 2]]]), shared, kernel_shape=[2]).may_ask("maxunpool-repeated-index")
    yield clash.named("clash", "Of two values for one index, the later wins here.")
