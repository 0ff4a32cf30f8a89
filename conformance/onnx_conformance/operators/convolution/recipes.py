"""Conv, ConvTranspose, DeformConv, CausalConvWithState and Col2Im."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onnx_conformance.arithmetic.context import Context
from onnx_conformance.operators.shared.positions import Ints
from onnx_conformance.operators.shared.windows import Windows, windows
from onnx_conformance.recipes import EVERY, INF, LONG, NAN, Case, Const, Graph, RecipeBook, Subject
from onnx_conformance.recipes.geometries import EXPLICIT, geometries, geometry
from onnx_conformance.recipes.layers import (
    CONVOLUTIONS,
    FEW_CHANNELS,
    RERUN,
    SMALL_FACTORS,
    WIDE_CHANNELS,
    WINDOW_FACTORS,
    WindowLayer,
    covers,
    crossed,
    fits,
    is_common,
    layer,
)
from onnx_conformance.recipes.pairs import Choice, pairs
from onnx_conformance.recipes.series import at_size, in_turn, name_of, thinned
from onnx_conformance.values import Array

recipe = RecipeBook(tag="convolution")

BOTH = ("Conv", "ConvTranspose")
TRANSPOSED = (
    geometry("strides", "Strides spread the input over the output.", [2, 2], [3, 2], strides=[2, 3]),
    geometry("pads", "Pads are cut from the output, beginnings first.", [3, 3], [3, 3], pads=[0, 1, 2, 0]),
    geometry("dilations", "Each axis has its own dilation.", [2, 2], [2, 2], dilations=[3, 2]),
    geometry(
        "strides_dilations",
        "The output holds the last stride and the whole dilated kernel.",
        [2, 2],
        [2, 2],
        strides=[2, 3],
        dilations=[3, 2],
    ),
    geometry(
        "output_padding",
        "`output_padding` adds elements at the end, which hold the bias.",
        [2, 2],
        [2, 2],
        strides=[2, 3],
        output_padding=[1, 2],
    ),
    geometry(
        "output_padding_pads",
        "`output_padding` restores computed values that pads would cut.",
        [2, 3],
        [3, 3],
        strides=[2, 2],
        pads=[1] * 4,
        output_padding=[1, 1],
    ),
    geometry(
        "everything",
        "Strides, dilations, pads and `output_padding` apply together.",
        [2, 2],
        [2, 3],
        strides=[3, 2],
        dilations=[2, 2],
        pads=[1, 0, 0, 2],
        output_padding=[1, 1],
    ),
    geometry(
        "output_shape",
        "`output_shape` sets pads on both sides.",
        [3, 2],
        [3, 4],
        strides=[2, 2],
        output_shape=[5, 2],
    ),
    geometry(
        "output_shape_odd",
        "Without SAME_UPPER, the odd element is cut from the beginning.",
        [3, 2],
        [3, 3],
        strides=[2, 2],
        output_shape=[4, 4],
    ),
    geometry(
        "output_shape_upper",
        "With SAME_UPPER, the odd element is cut from the end.",
        [3, 2],
        [3, 3],
        strides=[2, 2],
        output_shape=[4, 4],
        auto_pad="SAME_UPPER",
    ),
    geometry(
        "output_shape_pads",
        "Beside `output_shape`, `pads` is ignored.",
        [3, 3],
        [3, 3],
        output_shape=[3, 5],
        pads=[2, 1, 0, 0],
    ),
    geometry(
        "output_shape_padding",
        "`output_padding` counts toward the pads that `output_shape` sets.",
        [2, 2],
        [3, 3],
        strides=[2, 2],
        output_shape=[4, 4],
        output_padding=[1, 1],
    ),
    geometry("valid", "VALID cuts nothing.", [2, 2], [3, 2], strides=[2, 1], auto_pad="VALID"),
    *(
        geometry(f"{mode.lower()}{suffix}", f"{mode} {purpose}", [2, 3], kernel, auto_pad=mode, **attributes)
        for mode, end in (("SAME_UPPER", "end"), ("SAME_LOWER", "beginning"))
        for suffix, purpose, kernel, attributes in (
            ("", "cuts the output to the size of the input.", [3, 3], {}),
            ("_odd", f"cuts the odd element from the {end}.", [2, 4], {}),
            ("_strided", "gives the input's size times the stride.", [3, 4], {"strides": [2, 2]}),
            ("_dilated", "measures the dilated kernel.", [2, 3], {"dilations": [2, 2]}),
        )
    ),
    geometry("1d", "There may be one spatial axis.", [4], [3], strides=[2], pads=[2, 1]),
    geometry(
        "3d",
        "There may be three spatial axes.",
        [2, 2, 1],
        [2, 1, 3],
        strides=[1, 2, 1],
        pads=[1, 0, 0, 0, 0, 1],
    ),
)
# Windows of 2 by 2 cells, of which two fit along each axis whether or not the attribute is read rightly.
_SAME_COUNT = {
    "dilations": (6, {"strides": [3, 3], "dilations": [1, 2]}),
    "pads": (5, {"strides": [3, 3], "pads": [1, 1, 0, 0]}),
    "strides": (6, {"strides": [3, 4]}),
}


def _filters(s: Subject, channels: int, maps: int, kernel: Sequence[int], group: int = 1) -> tuple[int, ...]:
    """The shape of the weights."""
    return (
        (channels, maps // group, *kernel) if s.op == "ConvTranspose" else (maps, channels // group, *kernel)
    )


def _layer(s: Subject, shape: Sequence[int], maps: int, kernel: Sequence[int], **attributes: Any) -> Case:
    """A node with constant weights and bias."""
    w = s.numbers(_filters(s, shape[1], maps, kernel, attributes.get("group", 1)))
    return Case(s.numbers(shape), Const(w), Const(s.numbers(maps)), **attributes)


@recipe(*BOTH, types=EVERY)
def values(s: Subject) -> Iterator[Case]:
    """With no attributes, each map sums the products of its filter with every channel."""
    channels, kernel = (1, (1, 3)) if s.terms < 16 else (2, (2, 3))
    sizes = (2, 2) if s.op == "ConvTranspose" else (3, 4)
    yield Case(s.numbers((2, channels, *sizes)), s.numbers(_filters(s, channels, 2, kernel)))
    yield _layer(s, (1, 3, 2, 3), 2, (1, 1)).named(
        "pointwise", "A 1 by 1 kernel mixes channels and adds the bias."
    )


@recipe(*BOTH)
def window(s: Subject) -> Iterator[Case]:
    for g in TRANSPOSED if s.op == "ConvTranspose" else geometries(s):
        yield g.labelled(
            _layer(s, (1, 2, *g.sizes), 1 if s.op == "ConvTranspose" else 2, g.kernel, **g.attributes)
        )


@recipe("Conv", since=11)
def same_without_padding(s: Subject) -> Case:
    """SAME adds no padding where the strided windows already fit."""
    return _layer(s, (1, 2, 4, 6), 2, (1, 1), strides=[2, 3], auto_pad="SAME_UPPER")


@recipe("Conv")
def wide_pads(s: Subject) -> Case:
    """A window that lies wholly in the padding gives the bias."""
    return _layer(s, (1, 2, 2, 2), 1, (1, 2), pads=[1, 3, 2, 0])


@recipe("Conv")
def oversized_kernel(s: Subject) -> Case:
    """The text gives no shape for a kernel larger than its input; here the output is empty."""
    return _layer(s, (1, 1, 2, 4), 1, (3, 3)).may_ask("kernel-larger-than-input")


@recipe("ConvTranspose", since=11)
def open_padding(s: Subject) -> Iterator[Case]:
    larger = _layer(s, (1, 1, 2, 2), 1, (2, 2), strides=[2, 2], output_shape=[5, 5])
    yield larger.may_ask("convtranspose-negative-padding").named(
        "negative", "An `output_shape` larger than the full output makes the pads negative."
    )
    same = _layer(s, (1, 1, 2, 2), 1, (3, 3), strides=[2, 2], auto_pad="SAME_UPPER", output_padding=[1, 1])
    yield same.may_ask("convtranspose-same-output-padding").named(
        "same", "Beside SAME, `output_padding` here moves the output and does not enlarge it."
    )


@recipe("ConvTranspose", tag="lookalikes")
def groups_without_bias(s: Subject) -> Case:
    """With no bias to give their number away, there are `group` times as many output channels as W says."""
    return Case(s.numbers((1, 4, 3, 3)), Const(s.numbers((4, 1, 2, 2))), group=2)


@recipe(*BOTH)
def groups(s: Subject) -> Iterator[Case]:
    """Each group of maps sees only its own group of channels, and each map has its own bias."""
    sizes = (1, 2) if s.op == "ConvTranspose" else (3, 3)
    yield _layer(s, (2, 4, *sizes), 4, (2, 2), group=2).named("two")
    yield _layer(s, (1, 6, *sizes), 3, (2, 2), group=3).named("one_map_each")
    yield _layer(s, (1, 3, 3, 3), 3, (3, 3), group=3, pads=[1] * 4).named("depthwise")
    yield _layer(s, (1, 2, *sizes), 6, (2, 2), group=2).named("multiplier")
    yield _layer(s, (1, 4, 5), 2, (2,), group=2, strides=[2], dilations=[2], pads=[1, 0]).named("1d_strided")
    yield _layer(s, (1, 16, 2, 2), 16, (3, 3), group=16, pads=[1] * 4).named("depthwise_16")


@recipe(*BOTH)
def operands(s: Subject) -> Iterator[Case]:
    x, w, b = s.numbers((1, 2, 3, 3)), s.numbers(_filters(s, 2, 3, (2, 1))), s.numbers(3)
    yield Case(x, w, b).named("inputs", "Weights and bias may be graph inputs.")
    yield Case(x, Const(w)).named("no_bias", "Constant weights need no bias.")
    yield Case(x, Const(w), kernel_shape=[2, 1]).named(
        "kernel_shape", "`kernel_shape` repeats that of the weights."
    )


@recipe(*BOTH)
def extent(s: Subject) -> Iterator[Case]:
    """Lengths that are no multiple of a vector register lose no element."""
    yield _layer(s, (1, 1, 1, LONG), 1, (1, 3), pads=[0, 1, 0, 1]).named("row")
    yield _layer(s, (1, 2, 1, 1), LONG, (1, 1)).named("maps")
    yield _layer(s, (1, 19, 1, 2), 9, (1, 1)).named("channels")
    yield _layer(s, (1, 1, 2, 2, 2, 3), 1, (2, 1, 2, 2)).named("4d", "There may be four spatial axes.")
    yield _layer(s, (0, 2, 3, 3), 3, (2, 2)).named(
        "empty_batch", "An empty batch gives an empty output of the right shape."
    )


@recipe(*BOTH)
def long_sum(s: Subject) -> Iterator[Case]:
    """A long sum of whole numbers is exact, though one operand has 14 bits."""
    x_shape, w_shape = (1, 131, 1, 2), _filters(s, 131, 2, (1, 1))
    yield Case(s.integers(x_shape, -16383, 16383), Const(s.integers(w_shape, -1, 1))).named("wide_input")
    yield Case(s.integers(x_shape, -1, 1), Const(s.integers(w_shape, -16383, 16383))).named("wide_weights")


@recipe(*BOTH)
def non_finite(s: Subject) -> Case:
    """NaN and the infinities reach the maps at their own position, and no other."""
    x = s.tensor([[[[NAN, 1, INF, INF, 2]], [[1, 2, 3, -INF, -INF]]]])
    return Case(x, Const(s.uniform((2, 2, 1, 1), 1, 2))).checks("ieee.nan")


def _windows(sizes: Sequence[int], kernel: Sequence[int], attributes: Mapping[str, Ints]) -> Windows:
    strides, dilations, pads = map(attributes.get, ("strides", "dilations", "pads"))
    with Context().active():
        return windows(sizes, kernel, strides=strides, dilations=dilations, pads=pads)


def _offsets(s: Subject, over: Windows, batch: int, groups: int, step: float | None) -> Array:
    """Offsets to anywhere in the padded input, or with `step` to multiples of it."""
    shape, shifts = (batch, groups, *over.table.shape), []
    for axis, position in zip(over.axes, over.positions, strict=True):
        low, high = -axis.before, axis.size - 1 + axis.after
        if step:
            target = s.integers(shape, int(low / step), int(high / step), "float64") * step
        else:
            target = s.uniform(shape, low + 0.1, high - 0.1, "float64")
        shifts.append(target - position)
    return s.tensor(np.stack(shifts, axis=3).reshape(batch, -1, *over.counts))


def _deformed(
    s: Subject,
    shape: Sequence[int],
    maps: int,
    kernel: Sequence[int],
    *,
    given: str = "B mask",
    step: float | None = 0.25,
    **attributes: Any,
) -> Case:
    over, groups = _windows(shape[2:], kernel, attributes), attributes.get("offset_group", 1)
    w = s.numbers(_filters(s, shape[1], maps, kernel, attributes.get("group", 1)))
    optional = {
        "B": Const(s.numbers(maps)),
        "mask": s.uniform((shape[0], groups * over.cells, *over.counts), 0.2, 1),
    }
    chosen = {name: optional[name] for name in given.split()}
    return Case(s.numbers(shape), Const(w), _offsets(s, over, shape[0], groups, step), **chosen, **attributes)


@recipe("DeformConv", types=EVERY, name="values")
def deform_values(s: Subject) -> Case:
    """Each cell of the kernel samples the input at its own offset, by linear interpolation."""
    return _deformed(s, (2, 1 if s.terms < 16 else 2, 3, 4), 2, (2, 2), given="")


@recipe("DeformConv", name="window")
def deform_window(s: Subject) -> Iterator[Case]:
    for g in EXPLICIT:
        if g.name not in ("over_pads", "whole", "even_pads", "3d_dilated"):
            yield g.labelled(_deformed(s, (1, 1, *g.sizes), 1, g.kernel, given="B", **g.attributes))


@recipe("DeformConv", name="operands")
def deform_operands(s: Subject) -> Iterator[Case]:
    shape, kernel = (1, 4, 3, 3), (2, 2)
    yield _deformed(s, shape, 2, kernel, given="mask").named("mask", "The mask scales each sample.")
    yield _deformed(s, shape, 2, kernel, kernel_shape=kernel).named(
        "all", "Bias, mask and `kernel_shape` apply together."
    )
    yield _deformed(s, shape, 2, kernel, step=None).named(
        "any_offset", "An offset may use every bit of its type."
    )
    yield _deformed(s, shape, 2, kernel, step=1).named("whole_offset", "A whole offset picks one element.")
    yield _deformed(s, shape, 4, kernel, group=2).named("group", "Each group of maps sees its own channels.")
    yield _deformed(s, (2, 4, 3, 3), 2, kernel, offset_group=2).named(
        "offset_group", "Each offset group of channels has its own offsets and mask."
    )
    yield _deformed(s, (1, 6, 3, 3), 2, kernel, group=2, offset_group=3).named(
        "both_groups", "The two kinds of group divide the channels independently."
    )


@recipe("DeformConv")
def outside(s: Subject) -> Iterator[Case]:
    """A sample outside the input is zero."""
    x, w = s.numbers((1, 1, 2, 2)), Const(s.numbers((1, 1, 1, 1)))
    yield Case(x, w, s.tensor([-1.5, 0, 40, -0.5, 0, 1.25, 0, -0.5]).reshape(1, 2, 2, 2)).named("far")
    near = Case(x, w, s.tensor([-0.5, 0, 0.25, 0, 0, 0.75, 0, 0]).reshape(1, 2, 2, 2))
    yield near.may_ask("deformconv-edge").named(
        "near", "Within a pixel of the edge, a sample here blends with zero."
    )


def _causal(s: Subject, length: int, kernel: int, given: str = "bias past_state", **attributes: Any) -> Case:
    history = (kernel - 1) * attributes.get("dilation", 1)
    optional = {"bias": Const(s.numbers(3)), "past_state": s.numbers((2, 3, history))}
    chosen = {name: optional[name] for name in given.split()}
    return Case(s.numbers((2, 3, length)), Const(s.uniform((3, 1, kernel), -1, 1)), **chosen, **attributes)


@recipe("CausalConvWithState", types=EVERY, name="values")
def causal_values(s: Subject) -> Iterator[Case]:
    """Each channel is convolved with its own kernel over the state and then the input."""
    yield _causal(s, 4, 3)
    yield _causal(s, 4, 2, activation="silu").named(
        "silu", "The activation follows the bias and spares the state."
    )


@recipe("CausalConvWithState", name="operands")
def causal_operands(s: Subject) -> Iterator[Case]:
    yield _causal(s, 4, 3, "").named("neither", "Without a state, the history is zero.")
    yield _causal(s, 4, 3, "bias").named("bias", "A bias needs no state.")
    yield _causal(s, 4, 3, "past_state").named("state", "A state needs no bias.")
    yield _causal(s, 4, 3, activation="swish").named("swish", "`swish` is another name for `silu`.")
    yield _causal(s, 4, 3, activation="none").named("no_activation", "`none` leaves the sum as it is.")
    yield _causal(s, 1, 4).named("one_step", "A short input leaves part of the old state in the new one.")
    yield _causal(s, 1, 4, "").named("first_step", "A short first input leaves zeros in the state.")
    yield _causal(s, 3, 1, "bias").named("kernel_1", "A kernel of one element has an empty state.")
    row = Case(s.numbers((1, 1, LONG)), Const(s.numbers((1, 1, 4))))
    yield row.named("long", "A length that is no multiple of a vector register loses no element.")


@recipe("CausalConvWithState", since=29)
def dilation(s: Subject) -> Iterator[Case]:
    """A dilated kernel skips samples, and the state holds every sample that it spans."""
    yield _causal(s, 5, 3, dilation=2)
    yield _causal(s, 2, 2, "bias", dilation=3, activation="silu").named("short")
    yield _causal(s, 0, 3, dilation=2).named("empty", "An empty input leaves the state as it is.")
    yield _causal(s, 0, 3, "").named("empty_first", "An empty first input gives a state of zeros.")


def _columns(
    sizes: Sequence[int], block: Sequence[int], images: tuple[int, int], **attributes: Ints
) -> tuple[int, ...]:
    over = _windows(sizes, block, attributes)
    return (images[0], images[1] * over.cells, math.prod(over.counts))


@recipe("Col2Im", types=EVERY, name="values")
def tiles(s: Subject) -> Case:
    """Blocks that tile the image are moved into place, bit for bit."""
    return Case(s.data(_columns([4, 3], [2, 3], (1, 2), strides=[2, 3])), [4, 3], [2, 3], strides=[2, 3])


@recipe("Col2Im", types=["float32", "float64", "float16", "int32", "int64", "uint8", "complex64"])
def overlap(s: Subject) -> Case:
    """Where blocks overlap, their elements are added."""
    shape = _columns([3, 4], [2, 2], (2, 2))
    if s.type.kind == "complex":
        x = s.tensor(s.integers(shape, -99, 99, "float32") + 1j * s.integers(shape, -99, 99, "float32"))
    else:
        x = s.numbers(shape) if s.type.is_float else s.integers(shape, -(s.type.max // 4), s.type.max // 4)
    case = Case(x, [3, 4], [2, 2])
    return case.also_dynamic() if s.type.name == "float32" else case


@recipe("Col2Im", name="window")
def col2im_window(s: Subject) -> Iterator[Case]:
    for g in EXPLICIT:
        if len(g.sizes) > 1:
            x = s.integers(_columns(g.sizes, g.kernel, (1, 1), **g.attributes), 1, 9999)
            yield g.labelled(Case(x, g.sizes, g.kernel, **g.attributes))
    yield Case(s.numbers((0, 4, 4)), [3, 3], [2, 2]).named(
        "empty_batch", "An empty batch gives an empty output."
    )


@recipe("Col2Im", name="non_finite")
def col2im_non_finite(s: Subject) -> Case:
    """NaN and the infinities pass through the sums."""
    return Case(s.tensor([[[NAN, 1, INF, 4], [2, -INF, 3, INF]]]), [1, 5], [1, 2]).checks("ieee.nan")


@recipe("Col2Im", types=["bool"], name="overlap")
def bool_overlap(s: Subject) -> Case:
    """The text does not say how Booleans add; here the later cell of a block wins."""
    return Case(s.data((1, 2, 4)), [1, 5], [1, 2]).may_ask("col2im-without-addition")


@recipe("Col2Im", "DeformConv", tag="lookalikes")
def same_count(s: Subject) -> Iterator[Case]:
    """An attribute moves the windows' cells without changing the number of windows."""
    for name, (size, attributes) in _SAME_COUNT.items():
        if s.op == "Col2Im":
            case = Case(s.integers((1, 4, 4), 1, 99), [size, size], [2, 2], **attributes)
        else:
            x, w = s.numbers((1, 1, size, size)), s.numbers((1, 1, 2, 2))
            case = Case(x, Const(w), s.tensor(np.zeros((1, 8, 2, 2))), **attributes)
        yield case.named(name)


def _whole_layer(s: Subject, g: WindowLayer, *, fed: bool = False, bias: bool = True) -> Case:
    """Whole numbers whose sums the type holds. They are small wherever a Winograd transform may round."""
    most = 1 if s.type.bits == 16 else 3
    x = s.whole(g.shape, 4095 if most > 1 and max(g.kernel) == 1 else most, windows=g.rank)
    w = s.whole(_filters(s, g.shape[1], g.maps, g.kernel, g.shape[1] // g.depth), most)
    weights = [w, s.whole(g.maps, 9)] if bias else [w]
    return Case(x, *(weights if fed else map(Const, weights)), **g.attributes).named(g.name)


_UPSAMPLINGS = (
    layer("doubling", (1, 64, 19, 23), 32, (2, 2), strides=[2, 2]),
    layer("overlapping", (1, 35, 2, 37), 19, (4, 4), strides=[2, 2], pads=[1] * 4),
    layer("deep", (2, 531, 2, 3), 3, (2, 2)),
    layer("many_maps", (1, 5, 2, 3), 259, (3, 3), strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]),
    layer("far_offsets", (1, 2, 131, 259), 1, (3, 3), strides=[2, 1]),
    layer("pointwise", (1, 144, 19, 23), 80, (1, 1)),
    layer("depthwise", (1, 67, 2, 19), 67, (4, 4), group=67, strides=[2, 2], pads=[1] * 4),
    layer("1d", (2, 32, 1031), 3, (16,), strides=[8], pads=[4, 4]),
    layer("3d", (1, 32, 2, 2, 37), 16, (2, 2, 2), strides=[2, 1, 2]),
)


@recipe(*BOTH, types=["float32", "float16"], in_use=True)
def large(s: Subject) -> Iterator[Case]:
    """A layer of a real size has every product in every element."""
    layers = CONVOLUTIONS if s.op == "Conv" else _UPSAMPLINGS
    for g in at_size(s, layers, 7):
        yield _whole_layer(s, g).large()
    for g in at_size(s, layers[::4], 7):
        yield _whole_layer(s, g, fed=True, bias=False).named(f"{g.name}_fed").large()


def _is_settled(s: Subject, choice: Choice) -> bool:
    """Whether the text gives the choice a result. Pads must leave ConvTranspose some output."""
    if s.op == "Conv":
        return fits(choice)
    if choice["padding"] in ("upper", "lower"):
        return fits(choice) and covers(choice) and not choice["end"]
    is_cut = choice["padding"] in ("padded", "lopsided")
    return (
        fits(choice) and not (is_cut and choice.get("extent")) and bool(choice["stride"] or not choice["end"])
    )


def _crossed(s: Subject, choice: Choice, *, wide: bool) -> WindowLayer:
    g = crossed(choice, wide=wide, least_pad=int(s.op == "Conv"))
    if s.op == "Conv":
        return g
    ends = {"output_padding": [step - 1 for step in g.attributes["strides"]]} if choice["end"] else {}
    sizes = map(min, g.shape[2:], (2, 9) if wide else (2, 2, 3)[-g.rank :])
    return replace(g, shape=(*g.shape[:2], *sizes), attributes={**g.attributes, **ends})


@recipe("Conv", in_use=True)
def blocked(s: Subject) -> Iterator[Case]:
    """The attributes keep their meaning where the channels fill whole vector registers."""
    factors = {
        "channels": tuple(WIDE_CHANNELS),
        **WINDOW_FACTORS,
        "batch": ("", "n2"),
        "bias": ("", "unbiased"),
    }
    for choice in at_size(s, pairs(factors, is_common), 9):
        yield _whole_layer(s, _crossed(s, choice, wide=True), bias=not choice["bias"]).large()


@recipe("ConvTranspose", in_use=True, name="blocked")
def blocked_transposed(s: Subject) -> Iterator[Case]:
    """The attributes keep their meaning where the channels fill whole vector registers."""
    factors = {
        "channels": ("c32", "depthwise", "grouped"),
        "kernel": ("k3", "k3x2"),
        "stride": ("s2", ""),
        "dilation": ("", "d2x1"),
        "padding": ("padded", "", "lopsided", "lower"),
        "end": ("", "extended"),
    }
    for choice in thinned(s, pairs(factors, lambda choice: _is_settled(s, choice)), 6):
        yield _whole_layer(s, _crossed(s, choice, wide=True)).large()


@recipe(*BOTH, since=22)
def blocked_unevenly(s: Subject) -> Iterator[Case]:
    """Among many channels, each axis and each end has its own stride, dilation and padding."""
    shape, uneven = (1, 32, 7, 9), {"strides": [1, 2], "dilations": [2, 1]}
    yield _whole_layer(s, layer("pads", shape, 16, (3, 3), pads=[2, 1, 0, 1], **uneven)).large()
    yield _whole_layer(s, layer("same", shape, 16, (3, 3), auto_pad="SAME_UPPER", dilations=[2, 1])).large()


@recipe(*BOTH, in_use=True, name="pairs")
def window_pairs(s: Subject) -> Iterator[Case]:
    """The attributes and the operands combine freely, on any number of axes and beside extents of 1."""
    factors = {
        **SMALL_FACTORS,
        "channels": tuple(FEW_CHANNELS),
        **WINDOW_FACTORS,
        "dilation": ("", "d2"),
        "weights": ("", "fed", "unbiased"),
        "end": ("",) if s.op == "Conv" else ("", "extended"),
    }
    for choice in thinned(s, pairs(factors, lambda choice: _is_settled(s, choice)), 6):
        g, weights = _crossed(s, choice, wide=False), choice["weights"]
        yield _whole_layer(s, g, fed=weights == "fed", bias=weights != "unbiased").tagged("pairs")


@recipe(*BOTH, in_use=True)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run has its own padding and output shape, and its own weights where they are fed."""
    for g in thinned(s, RERUN, 2):
        if s.op == "ConvTranspose":
            g = replace(g, shape=(*g.shape[:2], *(2, 2, 3)[-g.rank :]), maps=min(g.maps, 2))
        case = in_turn(_whole_layer(s, run) for run in g.runs())
        yield case.large() if g.name == "blocked" else case
    plain = RERUN[0]
    yield in_turn(_whole_layer(s, plain, fed=True) for _ in range(2)).named("values")
    shapes = ((2, 2, (3, 3)), (2, 2, (2, 3)), (3, 1, (3, 2)), (1, 3, (3, 3)))
    runs = (replace(plain, shape=(1, c, 3, 3), maps=maps, kernel=kernel) for c, maps, kernel in shapes)
    yield in_turn(_whole_layer(s, run, fed=True) for run in runs).named("filters")
    if s.op == "ConvTranspose":
        stated = {"strides": [2], "output_shape": [5]}
        runs = (layer("output_shape", (1, 2, size), 2, (3,), **stated) for size in (2, 3, 4))
        yield in_turn(_whole_layer(s, run) for run in runs)


@recipe("DeformConv", in_use=True, name="large")
def large_deformed(s: Subject) -> Iterator[Case]:
    """Every channel and window of a real layer has its own samples."""
    for name, channels, size, groups in thinned(s, (("deep", 132, 9, 2), ("wide", 4, 67, 1)), 2):
        # The offsets, of half a pixel at most, point into the window.
        inward = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]] * groups).reshape(1, -1, 1, 1)
        offsets = s.tensor(abs(s.whole((1, 8 * groups, 4, size - 1), 2, windows=2)) * inward / 4)
        x, w = s.whole((1, channels, 5, size), 3, windows=2), s.whole((18, channels // groups, 2, 2), 3)
        yield Case(x, Const(w), offsets, group=groups, offset_group=groups).named(name).large()


@recipe("DeformConv", since=22, name="pairs")
def deformed_pairs(s: Subject) -> Iterator[Case]:
    """The two kinds of group, the optional inputs and the window's attributes combine freely."""
    levels: dict[str, dict[str, Any]] = {
        "groups": {"group": 2},
        "offset_groups": {"offset_group": 2},
        "strided": {"strides": [1, 2]},
        "dilated": {"dilations": [2, 1]},
        "padded": {"pads": [0, 1, 1, 0]},
    }
    for choice in pairs({name: ("", name) for name in (*levels, "bias", "mask", "n2")}):
        attributes = {key: value for name in levels if choice[name] for key, value in levels[name].items()}
        given, shape = f"{'B' * bool(choice['bias'])} {choice['mask']}", (1 + bool(choice["n2"]), 4, 3, 3)
        yield _deformed(s, shape, 2, (2, 2), given=given, **attributes).named(name_of(choice)).tagged("pairs")


@recipe("DeformConv", in_use=True, name="later_runs")
def later_deformed(s: Subject) -> Case:
    """Each run has its own offsets, mask and extents."""
    return in_turn(_deformed(s, run.shape, 2, (2, 2)) for run in RERUN[0].runs())


@recipe("CausalConvWithState", in_use=True, name="large")
def large_causal(s: Subject) -> Iterator[Case]:
    """Every channel of a real layer keeps its own state, over a long prompt or a single step."""
    for name, channels, length in (("prompt", 67, 1031), ("step", 4099, 1)):
        x, state = s.whole((2, channels, length), 9, windows=1), s.whole((2, channels, 3), 9)
        yield (
            Case(x, Const(s.whole((channels, 1, 4), 3)), Const(s.whole(channels, 9)), state)
            .named(name)
            .large()
        )


@recipe("CausalConvWithState", since=29, name="pairs")
def causal_pairs(s: Subject) -> Iterator[Case]:
    """The optional inputs and the attributes combine freely, for inputs shorter and longer than the state."""
    optional = {name: ("", name) for name in ("bias", "past_state", "silu", "dilated")}
    for choice in pairs({"length": ("l1", "l2", "l5"), "kernel": ("k2", "k3"), **optional}):
        length, kernel = int(choice["length"][1]), int(choice["kernel"][1])
        attributes = {"activation": choice["silu"] or "none", "dilation": 2 if choice["dilated"] else 1}
        case = _causal(s, length, kernel, f"{choice['bias']} {choice['past_state']}", **attributes)
        yield case.named(name_of(choice)).tagged("pairs")


@recipe("CausalConvWithState", in_use=True, name="later_runs")
def later_causal(s: Subject) -> Iterator[Case]:
    """The only state of a run is the one that it is given."""
    for name, given in (("state", "bias past_state"), ("no_state", "")):
        yield in_turn(_causal(s, length, 3, given) for length in (4, 4, 1, 6)).named(name)


@recipe("Col2Im", name="large")
def large_columns(s: Subject) -> Iterator[Case]:
    """Every block of a real image is added in its place."""
    for name, channels, sizes in (("channels", 131, [4, 5]), ("image", 1, [259, 263])):
        x = s.whole(_columns(sizes, [3, 3], (1, channels), strides=[2, 2], pads=[1] * 4), 99, windows=1)
        yield Case(x, sizes, [3, 3], strides=[2, 2], pads=[1] * 4).named(name).large()


@recipe("Col2Im", name="later_runs")
def later_columns(s: Subject) -> Case:
    """The same number of blocks may fill another image, and no sum of an earlier run stays."""
    runs = (([3, 4], [2, 2]), ([3, 4], [2, 2]), ([4, 3], [2, 2]), ([2, 6], [1, 4]), ([2, 2], [2, 1]))
    return in_turn(Case(s.whole(_columns(sizes, block, (1, 2)), 99), sizes, block) for sizes, block in runs)


@recipe("ConvTranspose", since=11, until=11, tag="fuzzed")
def same_lower_of_any_batch(s: Subject) -> Graph:
    """SAME_LOWER gives input · stride elements, also where the batch has no fixed size."""
    operands: dict[str, Any] = {
        "X": s.integers((1, 1, 1, 2), 1, 9),
        "W": Const(s.integers((1, 1, 1, 3), 1, 9)),
    }
    nodes = 'Y = ConvTranspose <auto_pad = "SAME_LOWER"> (X, W)'
    return Graph(nodes, "Y", **operands).symbolic(X=["n", 1, 1, 2])
