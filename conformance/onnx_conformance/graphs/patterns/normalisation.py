"""Normalisations spelled out in nodes, and what is fused with them."""

from onnx_conformance.graphs.book import Body, Chain, PatternBook, fixed, images, rows
from onnx_conformance.graphs.tracing import Traced, Tracer
from onnx_conformance.values.types import FLOAT16

recipe = PatternBook(tag="normalisation_patterns")

# Large enough to show where it is dropped, and exact as the float32 attribute of a fused node.
EPSILON = 2.0**-4


def batch_norm(g: Tracer, x: Traced) -> Traced:
    channels = x.extent(1)
    variance = g.leaf(abs(g.s.operands(channels, x.type)), "const")
    return g.BatchNormalization(x, *(g.const(channels) for _ in range(3)), variance, epsilon=EPSILON)


def layer_norm(g: Tracer, x: Traced, axis: int = -1) -> Traced:
    return g.LayerNormalization(x, g.row(x), g.row(x), axis=axis, epsilon=EPSILON)


def _mean(g: Tracer, x: Traced) -> Traced:
    return g.ReduceMean(x, axes=[-1])


def _rms(g: Tracer, x: Traced) -> Traced:
    return g.Sqrt(_mean(g, x**2) + EPSILON)


def _standardised(g: Tracer, x: Traced) -> Traced:
    deviation = x - _mean(g, x)
    return deviation / _rms(g, deviation)


def _affine(g: Tracer, x: Traced) -> Traced:
    return x * g.row(x) + g.row(x)


def spelled_layer_norm(g: Tracer, x: Traced) -> Traced:
    return _affine(g, _standardised(g, x))


def _subtracting_twice(g: Tracer, x: Traced) -> Traced:
    mean = _mean(g, x)
    root = _rms(g, x - mean)
    return _affine(g, (x - mean) / root)


def _by_reciprocal(g: Tracer, x: Traced) -> Traced:
    deviation = x - _mean(g, x)
    return _affine(g, deviation * g.Reciprocal(g.Sqrt(_mean(g, deviation * deviation) + EPSILON)))


def _widened(normalise: Chain) -> Body:
    """As a model in float16 is exported: the statistics in a wider type, and the scale after the way back."""

    def body(g: Tracer, x: Traced) -> Traced:
        narrow = g.Cast(normalise(g, g.Cast(g.fed(*x.shape, type_=FLOAT16), to=x.type)), to=FLOAT16)
        return narrow * g.row(narrow)

    return body


def _softmax(g: Tracer, x: Traced) -> Traced:
    powers = g.Exp(x - g.ReduceMax(x, axes=[-1]))
    return powers / g.ReduceSum(powers, axes=[-1])


def _group_norm(g: Tracer, x: Traced) -> Traced:
    groups = g.InstanceNormalization(g.Reshape(x, shape=[0, 2, -1]), g.literal([1, 1]), g.literal([0, 0]))
    planes = (x.extent(1), *[1] * (x.ndim - 2))
    return g.Reshape(groups, shape=g.Shape(x)) * g.const(*planes) + g.const(*planes)


def _instance_norm(g: Tracer, x: Traced) -> Traced:
    axes = list(range(2, x.ndim))
    deviation = x - g.ReduceMean(x, axes=axes)
    return deviation / g.Sqrt(g.ReduceMean(deviation**2, axes=axes) + EPSILON)


SPELLED = "A normalisation that is spelled out in nodes keeps its own axes and constants when it is fused."
recipe.add(
    SPELLED,
    (2, 2, 4),
    rows,
    {
        "layer_norm": spelled_layer_norm,
        "rms_norm": lambda g, x: g.row(x) * (x / _rms(g, x)),
        "softmax": _softmax,
        "l2_norm": lambda g, x: x / g.Clip(g.ReduceL2(x, axes=[-1]), EPSILON),
    },
)
recipe.add(
    SPELLED,
    (2, 2, 4),
    rows,
    {
        "layer_norm_bare": _standardised,
        "layer_norm_scale_only": lambda g, x: _standardised(g, x) * g.row(x),
        "layer_norm_subtracting_twice": _subtracting_twice,
        "layer_norm_by_reciprocal": _by_reciprocal,
        "layer_norm_of_uncentred": lambda g, x: _affine(g, (x - _mean(g, x)) / _rms(g, x)),
        "layer_norm_widened": _widened(_standardised),
        "rms_norm_by_reciprocal": lambda g, x: x * g.Reciprocal(_rms(g, x)) * g.row(x),
        "rms_norm_by_division": lambda g, x: g.row(x) * (x * g.Div(1, _rms(g, x))),
        "rms_norm_widened": _widened(lambda g, x: x / _rms(g, x)),
        "l2_norm_by_sum": lambda g, x: x / g.Sqrt(g.Max(g.ReduceSum(x**2, axes=[-1]), EPSILON)),
        "log_of_softmax": lambda g, x: g.Log(g.Softmax(x, axis=-1)),
    },
    minor=True,
)
recipe.add(
    SPELLED, (1, 4, 2, 2), images, {"group_norm": _group_norm, "instance_norm": _instance_norm}, minor=True
)

BESIDE = "A sum before a normalisation, or a scale after it, broadcasts as it would alone."
recipe.add(
    BESIDE,
    (2, 2, 4),
    rows,
    {
        "skip_layer_norm": lambda g, x: layer_norm(g, x + g.like(x)),
        "bias_skip_layer_norm": lambda g, x: layer_norm(g, x + g.row(x) + g.like(x)),
        "bias_softmax": lambda g, x: g.Softmax(x + g.row(x), axis=-1),
    },
)
recipe.add(
    BESIDE,
    (2, 2, 4),
    rows,
    {
        "dense_skip_layer_norm": lambda g, x: layer_norm(g, x @ g.weights(x) + g.row(x) + x),
        "skip_rms_norm": lambda g, x: (total := x + g.like(x), g.row(x) * (total / _rms(g, total))),
        "layer_norm_affine": lambda g, x: _affine(g, layer_norm(g, x)),
        "bias_dropout_residual": lambda g, x: g.Dropout(x + g.row(x)) + g.like(x),
    },
    minor=True,
)
recipe.add(
    "A normalisation after a sum takes all its axes, though the last has the extent 1.",
    (2, 4, 1),
    fixed,
    {"skip_layer_norm_of_columns": lambda g, x: layer_norm(g, x + g.like(x), axis=1)},
    minor=True,
)
