"""ConvInteger and QLinearConv."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.recipes import EVERY, LONG, Case, Const, RecipeBook, Subject, tensor
from onnx_conformance.recipes.geometries import geometries
from onnx_conformance.recipes.layers import (
    CONVOLUTIONS,
    RERUN,
    SMALL_FACTORS,
    WindowLayer,
    crossed,
    fits,
    is_common,
)
from onnx_conformance.recipes.pairs import pairs
from onnx_conformance.recipes.series import in_turn
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_NAME, element_type

recipe = RecipeBook(tag="quantised_convolution")

BOTH = ("ConvInteger", "QLinearConv")
CODES = ("uint8", "int8")


def _middle(type_: str) -> int:
    return 128 if type_ == "uint8" else 0


def _node(
    s: Subject, x: Array, w: Array, x_zero: int, w_zero: ArrayLike, y_type: str | None = None, **more: object
) -> Case:
    """A node of either operator, whose output scale keeps most results inside the type."""
    operands = {
        "x_zero_point": Const(tensor(x_zero, element_type(x))),
        "w": Const(w),
        "w_zero_point": Const(tensor(w_zero, element_type(w))),
    }
    if s.op == "QLinearConv":
        y_type = y_type or element_type(x).name
        operands |= {
            "x_scale": Const(s.uniform((), 0.02, 0.03, "float32")),
            "w_scale": Const(s.uniform(np.shape(w_zero), 0.01, 0.03, "float32")),
            "y_scale": Const(tensor(0.03 * math.sqrt(math.prod(w.shape[1:])), "float32")),
            "y_zero_point": Const(tensor(_middle(y_type) - 9, y_type)),
            "B": Const(s.integers(len(w), -3000, 3000, "int32")),
        }
    return Case(x, **(operands | more))


def _layer(
    s: Subject, shape: Sequence[int], maps: int, kernel: Sequence[int], w_type: str = "uint8", **more: Any
) -> Case:
    """Signed weights, and a signed input beside unsigned ones, have 7 bits: see `large_products`."""
    low, high = (0, 255) if w_type == "uint8" else (-63, 63)
    w = s.integers((maps, shape[1] // more.get("group", 1), *kernel), low, high, w_type)
    zero = more.pop("w_zero", _middle(w_type) + 5)
    x = s.integers(shape, -63, 63) if (s.type.name, w_type) == ("int8", "uint8") else s.data(shape)
    return _node(s, x, w, _middle(s.type.name) - 11, zero, **more)


@recipe(*BOTH, types=EVERY)
def values(s: Subject) -> Iterator[Case]:
    """The zero points are taken off before the products are summed."""
    for w_type in CODES:
        yield _layer(s, (2, 2, 3, 4), 3, (2, 3), w_type).named(f"by_{w_type}")
        if s.op == "QLinearConv":
            other = CODES[s.type.name == "uint8"]
            yield _layer(s, (2, 2, 3, 4), 3, (2, 3), w_type, y_type=other).named(f"by_{w_type}_to_{other}")


@recipe(*BOTH, types=["uint8"])
def window(s: Subject) -> Iterator[Case]:
    for g in geometries(s):
        yield g.labelled(_layer(s, (1, 2, *g.sizes), 2, g.kernel, **g.attributes))


@recipe(*BOTH, types=CODES)
def channels(s: Subject) -> Iterator[Case]:
    own, shape = s.type.name, (1, 4, 3, 3)
    middle = _middle(own)
    yield _layer(s, shape, 4, (2, 2), own, group=2).named(
        "groups", "Each group of maps sees its own channels."
    )
    yield _layer(s, (1, 17, 2, 2), 17, (3, 3), own, group=17, pads=[1] * 4).named(
        "depthwise", "Padding stands for the real value zero, in a depthwise convolution too."
    )
    yield _layer(s, shape, 3, (2, 2), own, w_zero=[middle] * 3).named(
        "per_channel", "The quantisation of the weights may be given for each map."
    )
    yield _layer(s, shape, 4, (2, 2), own, w_zero=[middle + d for d in (-20, 0, 7, 31)], group=2).named(
        "per_channel_zero_points", "Each map may have a zero point of its own."
    )
    yield _layer(s, (1, LONG, 1, 2), 3, (1, 1), own).named("many", "A sum over 67 channels loses none.")
    yield _layer(s, shape, 2, (2, 1), own, kernel_shape=[2, 1]).named(
        "kernel_shape", "`kernel_shape` may be stated."
    )
    yield _layer(s, (0, 2, 3, 3), 2, (2, 2), own).named(
        "empty_batch", "An empty batch gives an empty output."
    )


@recipe(*BOTH, types=CODES)
def large_products(s: Subject) -> Iterator[Case]:
    """Neighbouring products whose sum exceeds 16 bits do not saturate."""
    x = s.integers((1, 8, 2, 2), s.type.max - 15, s.type.max)
    for w_type in CODES:
        top, low = BY_NAME[w_type].max, BY_NAME[w_type].min
        w = np.stack([s.integers((8, 1, 1), start, start + 15, w_type) for start in (top - 15, low)])
        scale = Const(tensor(2.9, "float32")) if s.op == "QLinearConv" else None
        yield _node(s, x, w, 0, 0, y_scale=scale).named(w_type)


@recipe("ConvInteger", types=CODES)
def zero_points(s: Subject) -> Iterator[Case]:
    """A zero point that is left out is 0."""
    x, w, zero = s.data((1, 2, 3, 3)), s.integers((2, 2, 2, 2), -63, 63), s.tensor(37)
    yield Case(x, w, pads=[1, 0, 0, 1]).named("neither")
    yield Case(x, w, zero, pads=[1, 0, 0, 1]).named("input_only")
    yield Case(x, w, None, zero, pads=[1, 0, 0, 1]).named("weights_only")


@recipe("ConvInteger", types=["uint8"])
def beyond_float32(s: Subject) -> Case:
    """A sum beyond 2^24 keeps its last bit."""
    return Case(s.integers((1, 40, 3, 6), 240, 255), Const(s.integers((2, 40, 3, 3), 240, 255)))


@recipe("QLinearConv", types=CODES)
def requantising(s: Subject) -> Iterator[Case]:
    own, shape = s.type.name, (1, 2, 3, 4)
    yield _layer(s, shape, 2, (2, 2), own, B=None).named("no_bias", "The bias may be left out.")
    yield _layer(s, shape, 3, (2, 2), own, y_scale=Const(tensor(0.007, "float32"))).named(
        "saturates", "A result beyond the output type saturates at either end."
    )
    inputs = _layer(s, shape, 2, (2, 2), own)
    fed = {name: operand.value for name, operand in inputs.operands.items()}
    yield Case(*inputs.inputs, **fed).named("inputs", "Weights, scales and zero points may be graph inputs.")


@recipe("QLinearConv", types=["uint8"])
def ties(s: Subject) -> Case:
    """The text names no rule for a result halfway between two codes; here it goes to the even one."""
    one, two = Const(tensor(1, "float32")), Const(tensor(2, "float32"))
    x, w = s.tensor([[[[1, 3, 5, 7], [9, 11, 13, 15]]]]), s.tensor([[[[1]]]])
    case = _node(s, x, w, 8, 0, B=None, x_scale=one, w_scale=one, y_scale=two)
    return case.may_ask("qlinearconv-ties")


def _repeating_layer(
    s: Subject, g: WindowLayer, scheme: str, *, fed: bool = False, bias: bool = True
) -> Case:
    """Codes over the whole range. The weights of the scheme `mixed` have the other type, and 7 bits.

    `symmetric` and `mixed` have a scale for each map and no offset; `per_map` has zero points as well.
    Only an unsigned input is `mixed`.
    """
    own = s.type.name
    w_type, reach = ("int8", 63) if scheme == "mixed" else (own, 127)
    middle, each = _middle(w_type), () if scheme == "per_tensor" else (g.maps,)
    x = s.repeating(g.shape, s.data, g.rank)
    codes = partial(s.integers, low=middle - reach, high=middle + reach, type_=w_type)
    offset = 0 if scheme in ("symmetric", "mixed") else 9
    operands = {
        "w": s.repeating((g.maps, g.depth, *g.kernel), codes),
        "w_zero_point": s.repeating(each, partial(codes, low=middle + offset // 9, high=middle + offset)),
    }
    zero = s.integers((), _middle(own) - 20, _middle(own) - 1)
    operands["x_zero_point"] = zero
    if s.op == "QLinearConv":
        # A sum grows with the root of its distinct terms, and in step with their repeats.
        terms, distinct = g.depth * math.prod(g.kernel), math.prod(min(n, 7) for n in (g.depth, *g.kernel))
        step = 400 * terms / math.sqrt(distinct)
        operands |= {
            "x_scale": 2 * s.integers((), 1, 2, "float32"),  # whole scales keep a sum of floats exact too
            "w_scale": s.repeating(each, partial(s.integers, low=1, high=3, type_="float32")),
            "y_scale": s.uniform((), step, 1.5 * step, "float32"),
            "y_zero_point": s.integers((), _middle(own) - 20, _middle(own) + 20),
        }
        operands |= {"B": s.whole(g.maps, int(3 * step), "int32")} if bias else {}
    given = operands if fed else {name: Const(value) for name, value in operands.items()}
    return Case(x, **given, **g.attributes).named(f"{g.name}_{scheme}")


def _schemes(s: Subject) -> tuple[str, ...]:
    """The schemes that quantisers write for the operator and the input's type."""
    if s.op == "ConvInteger":
        return ("per_tensor",)
    return ("mixed", "per_tensor") if s.type.name == "uint8" else ("per_tensor", "symmetric")


@recipe(*BOTH, types=CODES)
def large(s: Subject) -> Iterator[Case]:
    """A layer of a real size has every product in every element."""
    schemes, step = _schemes(s), 1 if s.op == "QLinearConv" else 2
    for i, g in enumerate(CONVOLUTIONS[::step] if s.type.name == "uint8" else CONVOLUTIONS[1 :: step + 2]):
        yield _repeating_layer(s, g, schemes[i % len(schemes)], fed=i % 5 == 4).large()
    yield _repeating_layer(s, CONVOLUTIONS[2], "per_map").large()


@recipe("ConvInteger", types=["uint8"], name="large")
def large_sums(s: Subject) -> Case:
    """A sum past 2^24 keeps its last digit, and a dilation its meaning among many channels."""
    codes = partial(s.integers, low=200, high=255)
    x, w = s.repeating((1, 131, 5, 6), codes, 2), s.repeating((3, 131, 3, 3), codes)
    return Case(x, Const(w), dilations=[2, 1]).named("dilated_past_24_bits").large()


@recipe("QLinearConv", types=CODES)
def blocked(s: Subject) -> Iterator[Case]:
    """The attributes keep their meaning where the channels fill whole vector registers."""
    factors = {
        "channels": ("c32", "depthwise", "stem", "grouped"),
        "kernel": ("k3", "k1", "k2x5"),
        "stride": ("", "s2"),
        "dilation": ("", "d2"),
        "padding": ("padded", "", "lopsided", "lower"),
        "batch": ("", "n2"),
        "bias": ("", "unbiased"),
    }
    schemes = _schemes(s)
    for i, choice in enumerate(pairs(factors, is_common)):
        if s.type.name == "int8" and i % 3:
            continue
        g = crossed(choice, wide=True, least_pad=1)
        yield _repeating_layer(s, g, schemes[i % 2], bias=not choice["bias"]).large()


@recipe(*BOTH, types=["uint8"], name="pairs")
def window_pairs(s: Subject) -> Iterator[Case]:
    """Padding stands for zero beside any other attribute, on any number of axes and beside extents of 1."""
    factors = {
        **SMALL_FACTORS,
        "channels": ("", "grouped", "multiplier"),
        "kernel": ("k3", "k1", "k3x2"),
        "stride": ("", "s2"),
        "dilation": ("", "d2"),
        "padding": ("padded", "", "lopsided", "lower"),
        "fed": ("", "fed"),
    }
    schemes = _schemes(s)
    for i, choice in enumerate(pairs(factors, fits)):
        g = crossed(choice, wide=False, least_pad=1)
        yield _repeating_layer(s, g, schemes[i % len(schemes)], fed=bool(choice["fed"])).tagged("pairs")


@recipe(*BOTH, types=CODES)
def later_runs(s: Subject) -> Iterator[Case]:
    """Each run has its own padding, and its own weights, scales and zero points where they are fed."""
    for g in RERUN[1::3]:
        case = in_turn(_repeating_layer(s, run, _schemes(s)[-1]) for run in g.runs())
        yield case.large() if g.name == "blocked" else case
    runs = [_repeating_layer(s, RERUN[0], "per_tensor", fed=True) for _ in range(3)]
    packed = [Case(*run.inputs, **run.operands | {"w": Const(runs[0].operands["w"])}) for run in runs]
    yield in_turn(runs).named("values")
    yield in_turn(packed).named("parameters")
