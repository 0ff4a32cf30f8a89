"""Activations spelled out in nodes, and chains of them."""

import math

from onnx_conformance.graphs.book import Body, PatternBook, rows
from onnx_conformance.graphs.tracing import Traced, Tracer
from onnx_conformance.recipes.cases import Impossible

recipe = PatternBook(tag="activation_patterns")

# Those that optimisers fold into the product or convolution before them.
FOLDED: dict[str, Body] = {
    "leaky_relu": lambda g, x: g.LeakyRelu(x, alpha=0.25),
    "sigmoid": lambda g, x: g.Sigmoid(x),
    "tanh": lambda g, x: g.Tanh(x),
    "hard_sigmoid": lambda g, x: g.HardSigmoid(x),
    "hard_swish": lambda g, x: g.HardSwish(x),
    "elu": lambda g, x: g.Elu(x),
    "selu": lambda g, x: g.Selu(x),
    "softplus": lambda g, x: g.Softplus(x),
    "softsign": lambda g, x: g.Softsign(x),
    "thresholded_relu": lambda g, x: g.ThresholdedRelu(x),
    "prelu": lambda g, x: g.PRelu(x, g.row(x)),
    "swish": lambda g, x: x * g.Sigmoid(x),
}


def gelu(g: Tracer, x: Traced) -> Traced:
    return x * (g.Erf(x / math.sqrt(2)) + 1) * 0.5


def _tanh_gelu(g: Tracer, x: Traced) -> Traced:
    return x * 0.5 * (g.Tanh((x + x**3 * 0.044715) * math.sqrt(2 / math.pi)) + 1)


def _factored_tanh_gelu(g: Tracer, x: Traced) -> Traced:
    return x * 0.5 * (g.Tanh(x * math.sqrt(2 / math.pi) * (x * 0.044715 * x + 1)) + 1)


def _hard_swish_gate(g: Tracer, x: Traced) -> Traced:
    if x.type.bits > 32:
        raise Impossible("the text equates this with HardSwish, whose sixth is finer than an attribute's")
    return x * g.HardSigmoid(x, alpha=1 / 6, beta=0.5)


def _gated_halves(g: Tracer, x: Traced) -> Traced:
    gate, value = g.node("Split", 2, x, axis=-1, split=[x.extent(-1) // 2] * 2)
    return gate * g.Sigmoid(gate) * value


SPELLED = "An activation that is spelled out in nodes keeps its own constants and operands when it is fused."
recipe.add(
    SPELLED,
    (2, 2, 4),
    rows,
    {
        "gelu": gelu,
        "tanh_gelu": _tanh_gelu,
        "quick_gelu": lambda g, x: x * g.Sigmoid(x * 1.702),
        "swish": FOLDED["swish"],
        "swiglu": lambda g, x: x * g.Sigmoid(x) * g.like(x),
        "hard_swish": lambda g, x: x * g.Clip(x + 3, 0, 6) / 6,
        "leaky_maximum": lambda g, x: g.Max(x, x * 0.25),
    },
)
recipe.add(
    SPELLED,
    (2, 2, 4),
    rows,
    {
        "gelu_half_first": lambda g, x: x * 0.5 * (g.Erf(x / math.sqrt(2)) + 1),
        "gelu_half_inside": lambda g, x: x * ((g.Erf(x * math.sqrt(0.5)) + 1) * 0.5),
        "tanh_gelu_factored": _factored_tanh_gelu,
        "bias_tanh_gelu": lambda g, x: _tanh_gelu(g, x + g.row(x)),
        "swiglu_halves": _gated_halves,
        "hard_swish_gate": _hard_swish_gate,
        "hard_gate_of_other": lambda g, x: x * g.HardSigmoid(g.like(x), alpha=1 / 6, beta=0.5),
        "hard_sigmoid": lambda g, x: g.Min(g.Relu(x + 3), 6) / 6,
        "mish": lambda g, x: x * g.Tanh(g.Softplus(x)),
        "softplus": lambda g, x: g.Log(g.Exp(x) + 1),
        "softsign": lambda g, x: x / (g.Abs(x) + 1),
        "swish_by_division": lambda g, x: x / (g.Exp(-x) + 1),
        "prelu_by_where": lambda g, x: g.Where(g.Less(x, 0), x * g.row(x), x),
        "prelu_by_halves": lambda g, x: g.Relu(x) - g.Relu(-x) * g.row(x),
    },
    minor=True,
)
recipe.add(
    "A bias before Gelu acts on the axis that it broadcasts to.",
    (2, 2, 4),
    rows,
    {"bias_gelu": lambda g, x: g.Gelu(x + g.row(x))},
    opset=20,
)
recipe.add(
    SPELLED,
    (2, 2, 4),
    rows,
    {"gelu_beside_gelu": lambda g, x: (gelu(g, x), g.Gelu(x, approximate="tanh"))},
    opset=20,
    minor=True,
)
recipe.add(
    SPELLED, (2, 2, 4), rows, {"gated_swish": lambda g, x: g.Swish(x) * g.like(x)}, opset=24, minor=True
)

CHAINED = "Limits that follow each other are applied in their order."
recipe.add(
    CHAINED,
    (3, 4),
    rows,
    {
        "relu_clip": lambda g, x: g.Clip(g.Relu(x), -0.5, 1.5),
        "clip_clip": lambda g, x: g.Clip(g.Clip(x, -1, 3), -2, 1),
        "maximum_minimum": lambda g, x: g.Min(g.Max(x, -1), 2),
    },
)
recipe.add(
    CHAINED,
    (3, 4),
    rows,
    {
        "clip_relu": lambda g, x: g.Relu(g.Clip(x, -2, 1)),
        "negative_clip_relu": lambda g, x: g.Relu(g.Clip(x, -2, -1)) + x,
        "relu_negative_clip": lambda g, x: g.Clip(g.Relu(x), -2, -1),
        "relu_clip_above_zero": lambda g, x: g.Clip(g.Relu(x), 1, 2),
        "relu_clip_from_above": lambda g, x: g.Clip(g.Relu(x), None, 2),
        "disjoint_clips": lambda g, x: g.Clip(g.Clip(x, -2, -1), 1, 2),
        "minimum_maximum_crossed": lambda g, x: g.Max(g.Min(x, -1), 2),
        "minimum_maximum_raising_rank": lambda g, x: g.Max(g.Min(x, g.literal([[[2]]])), -1),
        "maximum_minimum_crossed": lambda g, x: g.Min(g.Max(x, 2), -1),
        "relu_relu": lambda g, x: g.Relu(g.Relu(x)),
        "leaky_relu_twice": lambda g, x: g.LeakyRelu(g.LeakyRelu(x, alpha=0.5), alpha=-0.25),
    },
    minor=True,
)
