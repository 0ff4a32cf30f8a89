"""Whole blocks of real networks at their real widths, where fusions and blocked kernels meet."""

import math
from collections.abc import Callable

from onnx_conformance.graphs.patterns.activations import gelu
from onnx_conformance.graphs.patterns.attention import (
    heads,
    merged,
    padding_mask,
    projected,
    rotated,
    self_attention,
    shared,
)
from onnx_conformance.graphs.patterns.normalisation import EPSILON, layer_norm
from onnx_conformance.graphs.tracing import Results, Traced, Tracer
from onnx_conformance.recipes import Graph, RecipeBook, Subject
from onnx_conformance.recipes.book import COMMON_OPSET
from onnx_conformance.recipes.series import in_turn

recipe = RecipeBook(tag="blocks")

OPSETS = (COMMON_OPSET, 23)


def _case(s: Subject, body: Callable[[Tracer], Results], run: int = 0) -> Graph:
    g = Tracer(s, run=run)
    return g.case(body(g)).rewritable().large()


def _image(g: Tracer, channels: int, extent: int) -> Traced:
    return g.leaf(g.s.repeating((1, channels, extent, extent), g.s.numbers, windows=2), "fed")


def _normalised_conv(
    g: Tracer, x: Traced, maps: int, size: int = 1, *, stride: int = 1, group: int = 1
) -> Traced:
    """The weights are scaled so that the results stay near 1."""
    shape = (maps, x.extent(1) // group, size, size)
    weights = g.s.operands(shape) * g.s.tensor(2.0 ** (1 - math.prod(shape[1:]).bit_length()))
    result = g.Conv(x, g.leaf(weights, "const"), pads=[size // 2] * 4, strides=[stride] * 2, group=group)
    scale, variance = (
        g.leaf(g.s.repeating(maps, lambda n: g.s.uniform(n, 0.5, 2)), "const") for _ in range(2)
    )
    return g.BatchNormalization(result, scale, g.const(maps), g.const(maps), variance)


def _bottleneck(g: Tracer, stride: int) -> Traced:
    x = _image(g, 256, 14)
    narrow = g.Relu(_normalised_conv(g, x, 64))
    wide = _normalised_conv(g, g.Relu(_normalised_conv(g, narrow, 64, 3, stride=stride)), 256)
    return g.Relu(wide + (x if stride == 1 else _normalised_conv(g, x, 256, stride=stride)))


@recipe.graph("resnet", *OPSETS, smoke=False)
def bottleneck(s: Subject) -> list[Graph]:
    """A bottleneck of ResNet-50: three normalised convolutions and a residual, on 256 channels."""
    return [_case(s, lambda g: _bottleneck(g, 1)), _case(s, lambda g: _bottleneck(g, 2)).named("strided")]


@recipe.graph("resnet", *OPSETS, smoke=False)
def stem(s: Subject) -> Graph:
    """The first layers of ResNet: a convolution of 7 by 7 on three channels, and a pooling."""

    def body(g: Tracer) -> Traced:
        maps = g.Relu(_normalised_conv(g, _image(g, 3, 56), 64, 7, stride=2))
        return g.MaxPool(maps, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    return _case(s, body)


@recipe.graph("mobilenet", *OPSETS, smoke=False)
def inverted_residual(s: Subject) -> Graph:
    """A block of MobileNetV2: 24 channels are expanded to 144, filtered one by one and projected back."""

    def body(g: Tracer) -> Traced:
        x = _image(g, 24, 28)
        wide = g.Clip(_normalised_conv(g, x, 144), 0, 6)
        return _normalised_conv(g, g.Clip(_normalised_conv(g, wide, 144, 3, group=144), 0, 6), 24) + x

    return _case(s, body)


@recipe.graph("mobilenet", *OPSETS, smoke=False)
def excited(s: Subject) -> Graph:
    """A block of MobileNetV3: a strided filter of 5 by 5 on 96 channels, gated by their means."""

    def body(g: Tracer) -> Traced:
        wide = g.HardSwish(_normalised_conv(g, _image(g, 96, 28), 96, 5, stride=2, group=96))
        squeezed = g.Relu(_normalised_conv(g, g.GlobalAveragePool(wide), 24))
        return _normalised_conv(g, wide * g.HardSigmoid(_normalised_conv(g, squeezed, 96)), 40)

    return _case(s, body)


@recipe.graph("transformer", *OPSETS, smoke=False)
def encoder_layer(s: Subject) -> Graph:
    """A layer of a small BERT on 19 tokens: 256 wide, with four heads and a padded token."""

    def body(g: Tracer) -> Traced:
        x = g.fed(1, 19, 256)
        attended = layer_norm(g, self_attention(g, x, 4, padding_mask(g, x)))
        return layer_norm(g, projected(g, gelu(g, projected(g, attended, 1024)), 256) + attended)

    return _case(s, body)


def _rms_norm(g: Tracer, x: Traced) -> Traced:
    return x * g.Reciprocal(g.Sqrt(g.ReduceMean(x**2, axes=[-1]) + EPSILON)) * g.row(x)


def _decoder_step(g: Tracer) -> Results:
    past = (1, 2, (67, 68, 131)[g.run], 64)
    x, cos, sin = (
        g.fed(1, 1, 256),
        *(g.leaf(g.s.repeating(64, lambda n: g.s.uniform(n, -1, 1)), "fed") for _ in range(2)),
    )
    normal = _rms_norm(g, x)
    q, k = (rotated(g, heads(g, projected(g, normal, 64 * count), count), cos, sin) for count in (4, 2))
    keys, values = (
        g.Concat(g.fed(*past), new, axis=2) for new in (k, heads(g, projected(g, normal, 128), 2))
    )
    weights = g.Softmax(q @ g.Transpose(shared(g, keys, 2), perm=[0, 1, 3, 2]) * 2.0**-6, axis=-1)
    attended = projected(g, merged(g, weights @ shared(g, values, 2))) + x
    normal = _rms_norm(g, attended)
    gate = projected(g, normal, 688)
    return projected(g, gate * g.Sigmoid(gate) * projected(g, normal, 688), 256) + attended, keys, values


@recipe.graph("transformer", *OPSETS, smoke=False)
def decoder_step(s: Subject) -> Graph:
    """One step of a decoder with rotary positions and shared heads, on a cache that grows from run to run."""
    return in_turn(_case(s, _decoder_step, run) for run in range(3))
