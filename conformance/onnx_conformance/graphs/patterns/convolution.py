"""What is folded into a convolution or a pooling, and what shares its blocked layout."""

from onnx_conformance.graphs.book import Body, Chain, PatternBook, images
from onnx_conformance.graphs.patterns.activations import FOLDED
from onnx_conformance.graphs.patterns.normalisation import batch_norm
from onnx_conformance.graphs.tracing import Results, Traced, Tracer

recipe = PatternBook(tag="convolution_patterns")


def kernel(x: Traced) -> list[int]:
    return [min(2, extent) for extent in x.shape[2:]]


def conv(g: Tracer, x: Traced, **attributes: object) -> Traced:
    channels = x.extent(1)
    return g.Conv(x, g.const(channels, channels, *kernel(x)), g.const(channels), **attributes)


def _pointwise(g: Tracer, x: Traced) -> Traced:
    return g.Conv(x, g.const(x.extent(1), x.extent(1), *[1] * (x.ndim - 2)))


def _depthwise(g: Tracer, x: Traced) -> Traced:
    return g.Conv(x, g.const(x.extent(1), 1, *kernel(x)), g.const(x.extent(1)), group=x.extent(1))


def _transposed(g: Tracer, x: Traced, group: int = 1) -> Traced:
    channels = x.extent(1)
    return g.ConvTranspose(
        x, g.const(channels, channels // group, *kernel(x)), g.const(channels), group=group
    )


def _planes(g: Tracer, x: Traced) -> Traced:
    return g.const(x.extent(1), *[1] * (x.ndim - 2))


def _padded(g: Tracer, x: Traced, value: float | None = None) -> Traced:
    spatial = x.ndim - 2
    return g.Pad(x, None, value, pads=[0, 0, *[1] * spatial, 0, 0, *[0] * (spatial - 1), 1])


def _max_pool(g: Tracer, x: Traced) -> Traced:
    return g.MaxPool(x, kernel_shape=kernel(x))


def _average_pool(g: Tracer, x: Traced) -> Traced:
    return g.AveragePool(x, kernel_shape=kernel(x))


def _channels_last(body: Chain) -> Body:
    """As a converter from a framework whose channels come last writes it."""

    def around(g: Tracer, x: Traced) -> Traced:
        first = g.Transpose(
            g.fed(x.extent(0), *x.shape[2:], x.extent(1), type_=x.type),
            perm=[0, x.ndim - 1, *range(1, x.ndim - 1)],
        )
        return g.Transpose(body(g, first), perm=[0, *range(2, x.ndim), 1])

    return around


def _excited(g: Tracer, x: Traced) -> Traced:
    maps = _pointwise(g, x)
    return maps * g.Sigmoid(_pointwise(g, g.GlobalAveragePool(maps)))


def _resized(mode: str, coordinates: str) -> Body:
    def body(g: Tracer, x: Traced) -> Traced:
        scales = [1.0, 1.0, *[2.0] * (x.ndim - 2)]
        return g.Resize(
            _pointwise(g, x),
            scales=scales,
            mode=mode,
            coordinate_transformation_mode=coordinates,
            nearest_mode="floor",
        )

    return body


def _split(g: Tracer, x: Traced) -> Results:
    return [g.Relu(half) for half in g.node("Split", 2, conv(g, x), axis=1, split=[1, x.extent(1) - 1])]


def _training(g: Tracer, x: Traced) -> Results:
    statistics = [g.leaf(abs(g.s.operands(x.extent(1))), "const") for _ in range(4)]
    return g.node("BatchNormalization", 3, conv(g, x), *statistics, epsilon=0.5, training_mode=1)


def _padded_twice(g: Tracer, x: Traced) -> Traced:
    spatial = x.ndim - 2
    return g.AveragePool(
        _padded(g, x), kernel_shape=[3] * spatial, pads=[1] * 2 * spatial, count_include_pad=1
    )


def _after_conv(activation: Body) -> Body:
    return lambda g, x: activation(g, conv(g, x))


FOLDING = "A convolution or pooling keeps its meaning when the nodes around it are folded into it."
recipe.add(
    FOLDING,
    (1, 2, 3, 4),
    images,
    {
        "conv_batch_norm": lambda g, x: batch_norm(g, conv(g, x)),
        "conv_shift": lambda g, x: conv(g, x) + _planes(g, x),
        "conv_scale": lambda g, x: conv(g, x) * _planes(g, x),
        "conv_clip": lambda g, x: g.Clip(conv(g, x), -1, 6),
        "conv_residual_relu": lambda g, x: g.Relu((maps := conv(g, x)) + g.like(maps)),
        "scale_conv": lambda g, x: conv(g, x * _planes(g, x)),
        "pad_conv": lambda g, x: conv(g, _padded(g, x, 0)),
        "pad_max_pool": lambda g, x: _max_pool(g, _padded(g, x)),
        "pad_average_pool": lambda g, x: _average_pool(g, _padded(g, x)),
        "conv_transpose_batch_norm": lambda g, x: batch_norm(g, _transposed(g, x)),
    },
)
recipe.add(
    FOLDING,
    (1, 2, 3, 4),
    images,
    {
        **{f"conv_{name}": _after_conv(activation) for name, activation in FOLDED.items()},
        "conv_relu": lambda g, x: g.Relu(conv(g, x)),
        "conv_shift_scale_relu": lambda g, x: g.Relu((conv(g, x) + _planes(g, x)) * _planes(g, x)),
        "conv_scalar_scale": lambda g, x: conv(g, x) * 2.5,
        "conv_subtracted": lambda g, x: _planes(g, x) - conv(g, x),
        "conv_residual": lambda g, x: (maps := _pointwise(g, x)) + g.like(maps),
        "conv_constant_residual": lambda g, x: (maps := conv(g, x)) + g.const(*maps.shape),
        "conv_relu_residual": lambda g, x: (maps := g.Relu(conv(g, x))) + g.like(maps),
        "shift_conv": lambda g, x: conv(g, x + _planes(g, x)),
        "batch_norm_conv": lambda g, x: conv(g, batch_norm(g, x)),
        "batch_norm_affine": lambda g, x: batch_norm(g, x) * _planes(g, x) + _planes(g, x),
        "depthwise_batch_norm": lambda g, x: batch_norm(g, _depthwise(g, x)),
        "pointwise_depthwise": lambda g, x: _depthwise(g, g.Relu(_pointwise(g, x))),
        "conv_transpose_shift": lambda g, x: _transposed(g, x) + _planes(g, x),
        "conv_transpose_grouped_scale": lambda g, x: _transposed(g, x, 2) * _planes(g, x),
        "conv_batch_norm_training": _training,
        "pad_value_average_pool": lambda g, x: _average_pool(g, _padded(g, x, 2)),
        "pad_padded_average_pool": _padded_twice,
        "pad_conv_transpose": lambda g, x: _transposed(g, _padded(g, x)),
        "pad_cast_max_pool": lambda g, x: _max_pool(
            g, g.Cast(_padded(g, g.fed(*x.shape, type_="float16")), to=x.type)
        ),
        "pad_max_pool_indices": lambda g, x: g.node("MaxPool", 2, _padded(g, x, -9), kernel_shape=kernel(x)),
        "scale_max_pool": lambda g, x: _max_pool(g, x * _planes(g, x)),
        "conv_strided_slice": lambda g, x: g.Slice(conv(g, x), starts=[0], ends=[9], axes=[-1], steps=[2]),
        "conv_split": _split,
    },
    minor=True,
)

BLOCKED = "The nodes between convolutions give the same in whichever layout the channels are kept."
recipe.add(
    BLOCKED,
    (1, 16, 2, 3),
    images,
    {"conv_plus_conv": lambda g, x: g.Relu(_pointwise(g, x) + _pointwise(g, x))},
)
recipe.add(
    BLOCKED,
    (1, 16, 3, 3),
    images,
    {
        "conv_max_pool": lambda g, x: _max_pool(g, _pointwise(g, x)),
        "conv_average_pool": lambda g, x: _average_pool(g, _pointwise(g, x)),
        "conv_global_pools": lambda g, x: (
            g.GlobalMaxPool(maps := _pointwise(g, x)),
            g.GlobalAveragePool(maps),
        ),
        "conv_mean": lambda g, x: g.ReduceMean(_pointwise(g, x), axes=list(range(2, x.ndim))),
        "conv_concat": lambda g, x: _pointwise(g, g.Concat(_pointwise(g, x), _pointwise(g, x), axis=1)),
        "conv_plus_pooled": lambda g, x: (maps := _pointwise(g, x)) + g.GlobalMaxPool(maps),
        "conv_times_conv": lambda g, x: _pointwise(g, x) * _pointwise(g, x),
        "conv_sum_of_three": lambda g, x: g.Sum(_pointwise(g, x), _pointwise(g, x), x),
        "conv_relu_batch_norm": lambda g, x: batch_norm(g, g.Relu(_pointwise(g, x))),
        "squeeze_and_excite": _excited,
        "conv_resize_nearest": _resized("nearest", "asymmetric"),
        "conv_resize_linear": _resized("linear", "half_pixel"),
        "conv_resize_corners": _resized("linear", "align_corners"),
        "channels_last_conv": _channels_last(lambda g, x: g.Relu(_pointwise(g, x))),
        "channels_last_pool": _channels_last(_max_pool),
        "channels_last_resize": _channels_last(
            lambda g, x: g.Resize(x, scales=[1.0, 1.0, *[2.0] * (x.ndim - 2)], mode="linear")
        ),
        "channels_last_integer_pool": lambda g, x: _channels_last(_max_pool)(
            g, g.fed(*x.shape, type_="uint8")
        ),
    },
    minor=True,
)
