"""ConvInteger and QLinearConv."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onnx_conformance.recipes import EVERY, LONG, Case, Const, RecipeBook, Subject, tensor
from onnx_conformance.recipes.geometries import geometries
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
