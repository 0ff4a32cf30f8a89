"""Moves of the layers of a network: windows, normalisations, resampling and recurrences."""

from typing import Any

from onnx_conformance.fuzzing.moves.table import IMAGES, WITH_AXIS, move
from onnx_conformance.fuzzing.sketch import Sketch
from onnx_conformance.graphs.tracing import Results, Traced
from onnx_conformance.recipes.cases import Impossible
from onnx_conformance.recipes.layers import AUTO_PADS

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_MOST_STEPS = 5
_TRANSFORMS = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", None)
_ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil", None)


def window(g: Sketch, x: Traced, *, most_pad: int = 0) -> tuple[list[int], dict[str, Any]]:
    """A kernel's shape and the attributes that place it. By default a pad is shorter than the kernel."""
    dice, sizes = g.dice, x.shape[2:]
    kernel = [min(dice.pick((1, 2, 2, 3, 3, 4, 5)), size + dice.chance(0.2)) for size in sizes]
    attributes: dict[str, Any] = {
        "strides": dice.maybe([dice.pick((1, 2, 2, 3)) for _ in sizes]),
        "dilations": dice.maybe([dice.between(1, 2) for _ in sizes], 0.3),
    }
    if dice.chance(0.25):
        return kernel, attributes | {"auto_pad": dice.pick(list(AUTO_PADS.values()))}
    return kernel, attributes | {
        "pads": dice.maybe([dice.between(0, most_pad or k - 1) for k in kernel * 2], 0.7)
    }


def filters(g: Sketch, x: Traced) -> tuple[list[int], dict[str, Any]]:
    """The shape of a convolution's weights, and its attributes."""
    kernel, attributes = window(g, x, most_pad=2)
    group = g.dice.divisor(x.extent(1)) if g.dice.chance() else 1
    maps = group * (g.dice.between(1, 2) if group > 1 else g.dice.pick((1, 2, 3, 4, 8, 16)))
    stated = {"group": group if group > 1 else None, "kernel_shape": g.dice.maybe(kernel)}
    return [maps, x.extent(1) // group, *kernel], attributes | stated


def _not_empty(y: Traced) -> Traced:
    if not y.array.size:
        raise Impossible("no element is left")
    return y


@move("Conv", IMAGES, weight=10)
def convolution(g: Sketch, op: str, x: Traced) -> Results:
    shape, attributes = filters(g, x)
    return g.drawn(op, x, g.operand(x, *shape), g.dice.maybe(g.operand(x, shape[0])), **attributes)


@move("ConvTranspose", IMAGES, weight=6)
def transposed(g: Sketch, op: str, x: Traced) -> Results:
    kernel, attributes = window(g, x)
    group, share = g.dice.divisor(x.extent(1)) if g.dice.chance() else 1, g.dice.between(1, 3)
    extra = g.dice.maybe([g.dice.between(0, stride - 1) for stride in attributes["strides"] or ()], 0.4)
    weights, bias = g.operand(x, x.extent(1), share, *kernel), g.dice.maybe(g.operand(x, group * share))
    (y,) = g.drawn(op, x, weights, bias, group=group, output_padding=extra or None, **attributes)
    return _not_empty(y)


@move("AveragePool MaxPool", IMAGES, weight=7)
@move("LpPool", IMAGES, weight=3)
def pooling(g: Sketch, op: str, x: Traced) -> Results:
    kernel, attributes = window(g, x)
    outputs = 1 + (op == "MaxPool" and g.dice.chance(0.25))
    return g.drawn(op, x, outputs=outputs, kernel_shape=kernel, **attributes)


@move("GlobalAveragePool GlobalLpPool GlobalMaxPool", IMAGES, weight=1)
def global_pooling(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x)


@move("BatchNormalization", (2, 3, 4, 4, 5), weight=3)
def batch_normalisation(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, *(g.operand(x, x.extent(1)) for _ in range(3)), g.positive(x, x.extent(1)))


@move("GroupNormalization InstanceNormalization", IMAGES, weight=3)
def channel_normalisation(g: Sketch, op: str, x: Traced) -> Results:
    channels = x.extent(1)
    return g.drawn(op, x, g.operand(x, channels), g.operand(x, channels), num_groups=g.dice.divisor(channels))


@move("LayerNormalization RMSNormalization", WITH_AXIS, weight=3)
def layer_normalisation(g: Sketch, op: str, x: Traced) -> Results:
    axis = g.dice.axis(x.ndim)
    shape = g.dice.narrowed(x.shape[axis:]) if g.dice.chance(0.2) else x.shape[axis:]
    bias = g.dice.maybe(g.operand(x, *shape)) if op == "LayerNormalization" else None
    return g.drawn(
        op, x, g.operand(x, *shape), bias, axis=axis, outputs=g.dice.pick((1, 1, len(g.entry(op).outputs)))
    )


@move("MeanVarianceNormalization", WITH_AXIS, weight=1)
def standardisation(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, axes=[axis % x.ndim for axis in g.dice.axes(x.ndim)])


@move("LRN", (3, 4, 4, 4), weight=1)
def local_response(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, size=g.dice.between(1, 5))


@move("Resize", (1, 2, 3, 4, 4, 4, 4, 5), weight=10)
def resize(g: Sketch, op: str, x: Traced) -> Results:
    dice, is_recent = g.dice, g.s.version >= 18
    mode = dice.pick(("nearest", "linear", "cubic") if x.type.is_float else ("nearest",))
    changed = range(x.ndim)[-dice.between(1, 2 if mode == "cubic" else 3) :]
    axes = dice.maybe([dice.signed(axis, x.ndim) for axis in dice.shuffled(changed)], 0.3 * is_recent)
    named = [axis % x.ndim for axis in axes or range(x.ndim)]
    attributes: dict[str, Any] = {
        "coordinate_transformation_mode": dice.pick(
            _TRANSFORMS + ("half_pixel_symmetric",) * (g.s.version >= 19)
        )
    }
    if dice.chance():
        attributes["scales"] = [dice.pick((0.5, 1.0, 1.5, 2.0, 3.0)) if a in changed else 1.0 for a in named]
    else:
        attributes["sizes"] = [dice.between(1, 9) if a in changed else x.extent(a) for a in named]
        attributes["keep_aspect_ratio_policy"] = axes and dice.maybe(dice.pick(("not_larger", "not_smaller")))
    if g.s.version < 13:  # These inputs are not optional yet.
        attributes = {
            name: g.leaf(g.s.tensor([], "float32"), "setting") for name in ("roi", "scales")
        } | attributes
    if mode == "nearest":
        attributes["nearest_mode"] = dice.pick(_ROUNDINGS)
    else:
        attributes["antialias"] = dice.maybe(1, 0.25)
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": dice.maybe(-0.5), "exclude_outside": dice.maybe(1)}
    (y,) = g.drawn(op, x, mode=mode, axes=axes, **attributes)
    return _not_empty(y)


@move("GridSample", (4, 4, 4, 5), weight=4)
def sample(g: Sketch, op: str, x: Traced) -> Results:
    rank, is_recent = x.ndim - 2, g.s.version >= 20
    if rank > 2 and not is_recent:
        raise Impossible("this version takes images only")
    modes = ("nearest", *(("linear", "cubic") if is_recent else ("bilinear", "bicubic")))
    shape = (x.extent(0), *(g.dice.between(1, 3) for _ in range(rank)), rank)
    grid = g.given(g.s.uniform(shape, -1.3, 1.3, x.type if x.type.is_float else "float32"))
    padding = g.dice.pick(("zeros", "border", "reflection"))
    return g.drawn(
        op, x, grid, mode=g.dice.pick(modes if x.type.is_float else modes[:1]), padding_mode=padding
    )


@move("GRU LSTM RNN", (3,), domain=(-1, 1), weight=3)
def recurrence(g: Sketch, op: str, x: Traced) -> Results:
    dice, layout = g.dice, int(g.s.version >= 14 and g.dice.chance(0.2))
    if x.extent(layout) > _MOST_STEPS:
        raise Impossible("the bound would say nothing")
    direction, hidden = dice.pick(("forward", "reverse", "bidirectional")), dice.between(1, 5)
    ways, batch, gates = 1 + (direction == "bidirectional"), x.extent(1 - layout), _GATES[op] * hidden

    def small(*shape: int) -> Traced:
        return g.given(g.s.uniform(shape, -0.5, 0.5, x.type))

    state = (batch, ways, hidden) if layout else (ways, batch, hidden)
    lengths = dice.maybe(g.given(g.s.integers(batch, 1, x.extent(layout), "int32")), 0.2)
    inputs = [small(ways, gates, x.extent(2)), small(ways, gates, hidden), dice.maybe(small(ways, 2 * gates))]
    inputs += [lengths, dice.maybe(small(*state))]
    if op == "LSTM":
        inputs += [dice.maybe(small(*state)), dice.maybe(small(ways, 3 * hidden), 0.2)]
    attributes = {"direction": direction, "layout": layout or None, "clip": dice.maybe(0.75, 0.2)}
    outputs = dice.between(1, len(g.entry(op).outputs))
    return g.drawn(op, x, *inputs, outputs=outputs, hidden_size=hidden, **attributes)
