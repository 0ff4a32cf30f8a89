"""Pooling over windows and over whole images, and MaxUnpool."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from onnx import helper

from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Graph, RecipeBook, Subject
from onnx_conformance.recipes.geometries import geometries, geometry
from onnx_conformance.recipes.layers import (
    RERUN,
    SMALL_FACTORS,
    WINDOW_FACTORS,
    WindowLayer,
    covers,
    crossed,
    fits,
    layer,
)
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import at_size, in_turn, name_of, thinned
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
        yield case.named(mode.lower()).may_ask("pool-valid-ceil-mode")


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


def _tiled(s: Subject, g: WindowLayer) -> Array:
    """Whole numbers that repeat. No window up to 3 by 5 by 7 holds one twice, and zero beats any maximum."""

    def images(dims: Sequence[int]) -> Array:
        sizes = [s.shuffled(range(1, 1 + math.prod(dims[2:]))) for _ in range(dims[0] * dims[1])]
        return s.tensor(np.reshape(sizes, dims) * (1 if s.type.kind == "uint" else -1))

    return s.repeating(g.shape, images, g.rank)


def _pooled(s: Subject, g: WindowLayer, option: str = "", ceil: str = "") -> Case:
    attributes = {"kernel_shape": g.kernel, "ceil_mode": 1 if ceil else None, **g.attributes}
    settings = {
        "counted": {"count_include_pad": 1},
        "columns": {"storage_order": 1},
        "p1": {"p": 1},
        "p3": {"p": 3},
    }
    case = Case(_tiled(s, g), **attributes, **settings.get(option, {})).named(g.name)
    return case.outputs(2) if option in ("indices", "columns") else case


_OPTIONS = {"AveragePool": ("", "counted"), "MaxPool": ("", "indices", "columns"), "LpPool": ("", "p1", "p3")}


def _is_settled(s: Subject, choice: Choice) -> bool:
    """Whether the text decides the result of a choice.

    SAME beside dilations, and `auto_pad` beside `ceil_mode`, have recipes of their own above.
    """
    padding, is_same = choice["padding"], choice["padding"] in ("upper", "lower")
    is_explicit = padding in ("", "padded", "lopsided")
    if not fits(choice) or (is_same and (choice["dilation"] or not covers(choice))):
        return False
    if (s.op, s.version) == ("AveragePool", 11) and choice["stride"] and not is_explicit:
        return False
    if choice["dilation"] and (
        not s.has("dilations") or (choice.get("extent") and padding not in ("", "valid"))
    ):
        return False
    if not choice["ceil"]:
        return True
    starts_inside = (
        covers(choice) and padding != "lopsided" and (choice["kernel"], padding) != ("k2x5", "padded")
    )
    drops = s.version >= 22 and s.op != "LpPool"
    is_decided = choice["option"] != "counted" and (starts_inside or drops)
    return s.has("ceil_mode") and bool(choice["stride"]) and is_explicit and is_decided


def _one_in(s: Subject, choices: Iterator[Choice]) -> Iterator[Choice]:
    """The choices that this version and type take. A version after 21 adds only what `ceil_mode` drops."""
    rows = list(choices)
    kept = list(thinned(s, rows, 6))
    return (row for row in rows if row in kept or (s.version >= 22 and row["ceil"] and kept))


@recipe("AveragePool", since=11)
@recipe("MaxPool", types=["float32", "uint8"], in_use=True)
def blocked(s: Subject) -> Iterator[Case]:
    """The attributes keep their meaning where the channels fill whole vector registers."""
    factors = {
        "channels": ("c32",),
        **WINDOW_FACTORS,
        "kernel": ("k3", "k2x5", "k3x2"),
        "dilation": ("", "d2x1"),
        "padding": ("padded", "", "lopsided", "upper", "lower"),
        "ceil": ("", "ceil"),
        "option": _OPTIONS[s.op] if s.op == "AveragePool" else ("",),
    }
    choices = list(_one_in(s, pairs(factors, lambda choice: _is_settled(s, choice))))
    for choice in choices[:: 5 if s.type.is_integer else 2 if s.version == 11 or s.version >= 22 else 1]:
        yield _pooled(s, crossed(choice, wide=True), choice["option"], choice["ceil"]).large()


@recipe(*_OPTIONS, since=22)
def blocked_unevenly(s: Subject) -> Iterator[Case]:
    """Among many channels, each axis and each end has its own stride, dilation and padding."""
    shape, option = (1, 32, 7, 9), _OPTIONS[s.op][1]
    yield _pooled(s, layer("pads", shape, 0, (3, 3), strides=[1, 2], pads=[2, 1, 0, 1]), option).large()
    if s.op != "LpPool":
        yield _pooled(s, layer("same", shape, 0, (3, 3), auto_pad="SAME_UPPER", dilations=[2, 1])).large()


@recipe("AveragePool", since=11)
def overhang(s: Subject) -> Iterator[Graph]:
    """Whatever divides a window that overhangs, a channel has the same averages alone as among others."""
    layers = (
        layer("padded", (1, 32, 6, 22), 0, (3, 3), strides=[2, 2], pads=[1] * 4),
        layer("bare", (2, 16, 5, 21), 0, (2, 5), strides=[2, 3]),
        layer("1d", (1, 64, 67), 0, (4,), strides=[2], pads=[1, 1]),
    )
    for g in layers[: 3 if s.version == 19 else 1]:
        settings = {"kernel_shape": g.kernel, "ceil_mode": 1, "count_include_pad": 1, **g.attributes}
        nodes = [
            helper.make_node("AveragePool", ["X"], ["together"], **settings),
            helper.make_node("Gather", ["together", "last"], ["among_others"], axis=1),
            helper.make_node("Gather", ["X", "last"], ["channel"], axis=1),
            helper.make_node("AveragePool", ["channel"], ["alone"], **settings),
            helper.make_node("Div", ["among_others", "alone"], ["ratio"]),
        ]
        case = Graph(nodes, "ratio", X=_tiled(s, g), last=[g.shape[1] - 1])
        yield case.cancels("averagepool-overhang").named(g.name).large()


_POOLS = (
    layer("stem", (1, 64, 57, 59), 0, (3, 3), strides=[2, 2], pads=[1] * 4),
    layer("many_channels", (3, 1031, 3, 5), 0, (2, 2)),
    layer("far_offsets", (1, 2, 259, 263), 0, (2, 2), strides=[2, 2]),
    layer("long_rows", (1, 1, 3, 4099), 0, (3, 3), pads=[1] * 4),
    layer("whole_image", (2, 48, 5, 7), 0, (5, 7)),
    layer("whole_image_padded", (1, 16, 3, 5), 0, (3, 5), pads=[1, 2, 1, 2]),
    layer("1d", (1, 2, 66001), 0, (5,), strides=[3], pads=[2, 2]),
    layer("3d", (1, 16, 4, 4, 37), 0, (2, 3, 3), strides=[2, 2, 2], pads=[0, 1, 1, 0, 1, 1]),
)


def _peaked(s: Subject, shape: Sequence[int]) -> Array:
    """Small numbers. Each image has one that outweighs the rest: its last, its first or one in between."""

    def images(dims: Sequence[int]) -> Array:
        rank, count = len(shape) - 2, math.prod(shape[2:])
        x = np.tile(s.integers((*dims, *[1] * (rank - 1), 3), 1, 3), (1, 1, *shape[2:-1], shape[-1]))
        flat = x[..., : shape[-1]].reshape(-1, count)
        for i, image in enumerate(flat):
            image[(-1, 0, count // 2)[i % 3]] = s.integers((), 4 * count, 8 * count)
        return flat.reshape(*dims, *shape[2:])

    return s.repeating(shape[:2], images)


@recipe("LpPool", in_use=True)
@recipe("AveragePool", types=["float32", "float16"], in_use=True)
@recipe("MaxPool", types=["float32", "float16", "int8"], in_use=True)
def large(s: Subject) -> Iterator[Case]:
    """Every window of a real layer is pooled, up to the last row and the last channel."""
    for g in at_size(s, _POOLS):
        yield _pooled(s, g).large()
    if s.type.name == "float32":
        case = Case(_peaked(s, (1, 16, 19, 38)), kernel_shape=[19, 37])
        yield case.named("wide_window", "The first and the last element of a wide window count.").large()


@recipe("MaxPool", in_use=True)
def large_indices(s: Subject) -> Iterator[Case]:
    """An index counts through many channels, and past 2^16."""
    layers = (
        (layer("channels", (2, 32, 35, 37), 0, (3, 3), strides=[32, 17], pads=[1] * 4), "indices"),
        (layer("columns", (1, 1, 259, 263), 0, (5, 7), strides=[23, 16]), "columns"),
        (layer("1d", (1, 2, 66001), 0, (7,), strides=[509]), "indices"),
    )
    for g, option in at_size(s, layers, 3):
        yield _pooled(s, g, option).large()


@recipe(*GLOBAL, in_use=True, name="large")
def large_global(s: Subject) -> Iterator[Case]:
    """Every channel is pooled from its first element to its last."""
    shapes = {
        "image": (1, 3, 259, 263),
        "blocked": (2, 32, 29, 31),
        "head": (1, 2048, 7, 7),
        "odd_channels": (3, 1031, 3, 3),
        "1d": (1, 16, 4099),
    }
    for name, dims in at_size(s, shapes.items()):
        yield Case(_peaked(s, dims)).named(name).large()
    if s.has("p"):
        yield Case(_peaked(s, shapes["blocked"]), p=1).named("blocked_p1").large()


@recipe("AveragePool", "LpPool", since=18, in_use=True, name="pairs")
@recipe("MaxPool", in_use=True, name="pairs")
def window_pairs(s: Subject) -> Iterator[Case]:
    """The attributes and the outputs combine freely, on any number of axes and beside extents of 1."""
    factors = {
        **SMALL_FACTORS,
        **WINDOW_FACTORS,
        "kernel": ("k3", "k2x5", "k3x2"),
        "dilation": ("", "d2"),
        "padding": ("padded", "", "lopsided", "upper", "lower")
        if s.op != "LpPool"
        else ("padded", "", "lower"),
        "ceil": ("", "ceil"),
        "option": _OPTIONS[s.op],
    }
    for choice in _one_in(s, pairs(factors, lambda choice: _is_settled(s, choice))):
        g = crossed({**choice, "channels": "single" if choice["option"] == "columns" else ""}, wide=False)
        yield _pooled(s, g, choice["option"], choice["ceil"]).named(name_of(choice)).tagged("pairs")


@recipe("AveragePool", "LpPool", since=18, in_use=True)
@recipe("MaxPool", in_use=True)
@recipe("MaxPool", types=["int8"], since=12, until=12)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run has its own padding, divisors and output shape."""
    for g in thinned(s, RERUN, 2):
        case = in_turn(_pooled(s, run) for run in g.runs())
        yield case.large() if g.name == "blocked" else case
    rounded = layer("ceil_mode", (1, 2, 4, 5), 0, (3, 3), strides=[2, 2])
    yield in_turn(_pooled(s, run, "indices" if s.op == "MaxPool" else "", "ceil") for run in rounded.runs())
    yield in_turn(_pooled(s, rounded, _OPTIONS[s.op][1]) for _ in range(2)).named("values")
    whole = layer("whole_image", (1, 2, 2, 3), 0, (2, 3))
    yield in_turn(_pooled(s, replace(whole, shape=(1, c, h, 3))) for c, h in ((2, 2), (2, 4), (3, 2)))


@recipe(*GLOBAL, in_use=True, name="later_runs")
def later_global(s: Subject) -> Iterator[Case]:
    """Each run pools the whole of its own images."""
    for g in (RERUN[0], RERUN[-1]):
        case = in_turn(Case(_tiled(s, run)) for run in g.runs())
        yield case.named("blocked").large() if g.name == "blocked" else case
    x = abs(_tiled(s, RERUN[0]))
    yield in_turn(Case(x * s.tensor(n)) for n in (4, 1)).named("smaller")


@recipe("MaxUnpool", in_use=True, name="later_runs")
def later_unpooled(s: Subject) -> Case:
    """What an earlier run wrote is zero again."""
    runs = (_unpooled(s, (1, 2, h, w), (2 * h, 2 * w), (2, 2)) for h, w in ((2, 1), (2, 1), (2, 3), (1, 2)))
    return in_turn(Case(*run, kernel_shape=[2, 2], strides=[2, 2]) for run in runs)


@recipe("MaxUnpool", in_use=True, name="large")
def large_unpooled(s: Subject) -> Case:
    """An index reaches past 2^16, into the last channel."""
    shape = (1, 17, 2, 2)
    position = np.indices(shape) * np.reshape([1, 1, 66, 66], (4, 1, 1, 1, 1))
    places = np.ravel_multi_index(tuple(position), (1, 17, 67, 67)).astype(np.int64)
    return Case(s.whole(shape, 99), places, kernel_shape=[2, 2], strides=[65, 65]).large()


@recipe("MaxPool", types=["uint8"], since=12, until=12, tag="fuzzed")
def indices_of_lowest(s: Subject) -> Case:
    """A maximum that is the lowest value of the type still has its own index."""
    return Case(s.tensor([[[3, 0, 5, 0]]]), kernel_shape=[1]).outputs(2)
