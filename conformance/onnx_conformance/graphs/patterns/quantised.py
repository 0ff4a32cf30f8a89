"""Graphs as static quantisers write them, with a pair of nodes around each operator."""

from collections.abc import Callable, Mapping, Sequence

from onnx_conformance.graphs.book import Body, Form, Layouts, PatternBook, cubes, images, rows
from onnx_conformance.graphs.patterns.convolution import kernel
from onnx_conformance.graphs.quantiser import Quantiser, Scheme
from onnx_conformance.graphs.tracing import Results, Traced, Tracer, several
from onnx_conformance.recipes.book import COMMON_OPSET

recipe = PatternBook(tag="quantised_patterns", types=("float32",))

Quantised = Callable[[Tracer, Quantiser, Traced], Results]
Schemes = Mapping[
    str, tuple[str, int | None, Scheme]
]  # the purpose, and the operator set if it needs a later one

_OF_ACTIVATIONS: Schemes = {
    "signed": ("The codes are int8.", None, Scheme("int8")),
    "symmetric": ("The codes are int8 around 0.", None, Scheme("int8", zero_points="zero")),
    "no_zero_points": ("The zero points are left out.", None, Scheme(zero_points="omitted")),
    "signed_by_attribute": ("`output_dtype` names int8.", 21, Scheme("int8", zero_points="by attribute")),
    "16_bits": ("The codes are uint16.", 21, Scheme("uint16")),
    "signed_16_bits": ("The codes are int16.", 21, Scheme("int16", "int16")),
    "4_bits": ("The codes have 4 bits.", 21, Scheme("uint4", "int4")),
    "negative_scale": ("A negative scale reverses the order of the codes.", None, Scheme("int8", sign=-1)),
    "saturating": ("The grids cover only half the range.", None, Scheme(reach=0.5)),
    "same_grid": ("The result has the grid of the input.", None, Scheme(grid="same")),
    "own_grid": ("The result has a grid of its own.", None, Scheme(grid="own")),
    "other_zero_point": (
        "The result has the same scale and another zero point.",
        None,
        Scheme(grid="other zero"),
    ),
    "other_scale": (
        "The result has the same zero point and another scale.",
        None,
        Scheme(grid="other scale"),
    ),
    "other_type": ("The result has codes of the other sign.", None, Scheme(grid="other type")),
    "per_axis": ("Each channel has its own grid.", None, Scheme(per_axis_activations=True)),
    "integer_ends": ("The model takes and gives codes.", None, Scheme(integer_ends=True)),
    "signed_ends": ("The model takes and gives int8 codes.", None, Scheme("int8", integer_ends=True)),
    "fed_grids": ("Scales and zero points are inputs.", None, Scheme(fed_grids=True)),
}
_OF_WEIGHTS: Schemes = {
    "per_channel": ("Each output channel has its own scale.", None, Scheme(per_channel=True)),
    "signed_per_channel": (
        "All codes are int8, with a scale for each channel.",
        None,
        Scheme("int8", per_channel=True),
    ),
    "unsigned_weights": ("The weights are uint8.", None, Scheme(weights="uint8")),
    "signed_by_unsigned": ("int8 codes meet uint8 weights.", None, Scheme("int8", "uint8")),
    "weight_zero_point": ("The weights have a zero point.", None, Scheme(asymmetric_weights=True)),
    "channel_zero_points": (
        "Each channel has its own zero point.",
        None,
        Scheme(per_channel=True, asymmetric_weights=True),
    ),
    "lowest_weight": ("One weight is -128, which has no opposite.", None, Scheme(lowest_weight=True)),
    "4_bit_weights": ("The weights are int4.", 21, Scheme(weights="int4", per_channel=True)),
    "trained_weights": ("The model quantises its weights itself.", None, Scheme(trained=True)),
    "trained_per_channel": (
        "The model quantises each channel of its int8 weights itself.",
        None,
        Scheme("int8", per_channel=True, trained=True),
    ),
    "axis_from_back": (
        "The axis of the weights' scales is negative.",
        None,
        Scheme(per_channel=True, axes_from_back=True),
    ),
    "float_weights": ("The weights are not quantised.", None, Scheme(float_weights=True)),
}
_OF_BIASES: Schemes = {
    "float_bias": ("The bias is not quantised.", None, Scheme(bias="float")),
    "own_bias_scale": (
        "The scale of the bias is not the product of the other two.",
        None,
        Scheme(bias="own scale"),
    ),
}


def _under(scheme: Scheme, pattern: Quantised) -> Body:
    def body(g: Tracer, x: Traced) -> Results:
        q = Quantiser(g, scheme)
        return [q.end(result) for result in several(pattern(g, q, x))]

    return body


def _add(
    shape: Sequence[int],
    layouts: Layouts,
    patterns: Mapping[str, Quantised],
    *more: Schemes,
    minor: bool = True,
    opset: int = COMMON_OPSET,
) -> None:
    purpose = "Each QuantizeLinear rounds and saturates to its own grid, also where the nodes are fused."
    schemes = {name: row for table in (_OF_ACTIVATIONS, *more) for name, row in table.items()}
    for name, pattern in patterns.items():
        forms = [
            Form(label, words, _under(scheme, pattern), later)
            for label, (words, later, scheme) in schemes.items()
        ]
        forms.append(Form("plain", "", _under(Scheme(), pattern), 21, "float16"))
        recipe.add(
            purpose,
            shape,
            layouts,
            {f"quantised_{name}": _under(Scheme(), pattern)},
            opset=opset,
            minor=minor,
            forms=forms,
        )


def _conv_operands(g: Tracer, x: Traced, *, depthwise: bool = False) -> tuple[Traced, ...]:
    channels = x.extent(1)
    return x, g.const(channels, 1 if depthwise else channels, *kernel(x)), g.const(channels)


def _conv_between_transposes(g: Tracer, q: Quantiser, x: Traced) -> Traced:
    first = q.Transpose(x, perm=[0, 3, 1, 2])
    return q.Transpose(q.Conv(*_conv_operands(g, first)), perm=[0, 2, 3, 1])


def _resized(mode: str) -> Quantised:
    """Fifths of a step keep every interpolated value off the ties."""
    return lambda g, q, x: q.Resize(x, sizes=[*x.shape[:-1], 5], mode=mode)


def _cropped(_: Tracer, q: Quantiser, x: Traced) -> Traced:
    """The value outside the image is a real number, and no code."""
    mode = "tf_crop_and_resize"
    return q.Resize(
        x,
        axes=[x.ndim - 1],
        roi=[-0.4, 0.95],
        sizes=[4],
        coordinate_transformation_mode=mode,
        extrapolation_value=1.0,
    )


IMAGE, MATRIX, CUBE = (1, 2, 3, 3), (3, 4), (2, 3, 2)
_add(
    IMAGE,
    images,
    {"conv": lambda g, q, x: q.Conv(*_conv_operands(g, x))},
    _OF_WEIGHTS,
    _OF_BIASES,
    minor=False,
)
_add(MATRIX, rows, {"gemm": lambda g, q, x: q.Gemm(x, g.weights(x), g.row(x))}, _OF_WEIGHTS, _OF_BIASES)
_add(MATRIX, rows, {"matmul": lambda g, q, x: q.MatMul(x, g.weights(x))}, _OF_WEIGHTS, minor=False)
_add(
    IMAGE,
    images,
    {
        "depthwise": lambda g, q, x: q.Conv(*_conv_operands(g, x, depthwise=True), group=x.extent(1)),
        "conv_transpose": lambda g, q, x: q.ConvTranspose(*_conv_operands(g, x)),
    },
    _OF_WEIGHTS,
    _OF_BIASES,
)
_add(
    MATRIX,
    rows,
    {
        "matmul_to_float": lambda g, q, x: q.unquantised("MatMul", x, g.weights(x)) + g.row(x),
        "gemm_to_float": lambda g, q, x: q.unquantised("Gemm", x, g.weights(x), g.row(x)),
    },
    _OF_WEIGHTS,
)
_add(
    IMAGE,
    images,
    {
        "conv_relu": lambda g, q, x: q.pair(g.Relu(q.unquantised("Conv", *_conv_operands(g, x)))),
        "conv_clip": lambda g, q, x: q.pair(g.Clip(q.unquantised("Conv", *_conv_operands(g, x)), 0, 6)),
        "conv_max_pool": lambda g, q, x: q.MaxPool(
            y := q.Conv(*_conv_operands(g, x)), kernel_shape=kernel(y)
        ),
        "conv_between_transposes": _conv_between_transposes,
        "max_pool": lambda g, q, x: q.MaxPool(x, kernel_shape=kernel(x)),
        "average_pool": lambda g, q, x: q.AveragePool(x, kernel_shape=[*[1] * (x.ndim - 3), 3]),
        "padded_average_pool": lambda g, q, x: q.AveragePool(
            x,
            kernel_shape=[*[1] * (x.ndim - 3), 3],
            pads=[*[0] * (x.ndim - 3), 1] * 2,
            count_include_pad=1,
        ),
        "global_average_pool": lambda g, q, x: q.GlobalAveragePool(x),
        "resize_nearest": _resized("nearest"),
        "resize_linear": _resized("linear"),
        "instance_norm": lambda g, q, x: q.InstanceNormalization(
            x, g.const(x.extent(1)), g.const(x.extent(1))
        ),
    },
)
_add(IMAGE, images, {"resize_cropped": _cropped}, opset=18)
_add(MATRIX, rows, {"add": lambda g, q, x: q.Add(x, g.row(x))}, minor=False)
_add(
    MATRIX,
    rows,
    {
        "pair": lambda g, q, x: q.pair(x),
        "two_pairs": lambda g, q, x: q.pair(q.pair(x)),
        "requantised": lambda g, q, x: q.Identity(x),
        "mul": lambda g, q, x: q.Mul(x, g.like(x)),
        "sub": lambda g, q, x: q.Sub(x, g.like(x)),
        "mean": lambda g, q, x: q.ReduceMean(x, axes=[0]),
        "clip": lambda g, q, x: q.pair(g.Clip(q.pair(x), -1, 2)),
        "pair_read_twice": lambda g, q, x: (q.pair(first := q.pair(x)), q.Relu(first)),
        "residual": lambda g, q, x: q.Add(q.Sigmoid(x), x),
        "matmul_of_inputs": lambda g, q, x: q.MatMul(x, g.fed(x.extent(-1), 2)),
        "concat": lambda g, q, x: q.Concat(x, g.like(x), axis=-1),
        "concat_on_one_grid": lambda g, q, x: q.Concat(
            q.pair(x, grid := q.calibrated(x)), q.pair(g.like(x), grid), axis=-1
        ),
        "softmax": lambda g, q, x: q.Softmax(x, axis=-1),
        "relu": lambda g, q, x: q.Relu(x),
        "leaky_relu": lambda g, q, x: q.LeakyRelu(x, alpha=0.3),
        "sigmoid": lambda g, q, x: q.Sigmoid(x),
        "relu_first": lambda g, q, x: q.pair(g.Relu(x), q.calibrated(x)),
        "clip_first": lambda g, q, x: q.pair(g.Clip(x, -1, 2), q.calibrated(x)),
        "wide_clip_first": lambda g, q, x: q.pair(g.Clip(x, -8, 8), q.calibrated(x)),
        "where": lambda g, q, x: q.Where(g.fed(*x.shape, type_="bool"), x, g.like(x)),
        "where_scalar": lambda g, q, x: q.pair(g.Where(g.fed(*x.shape, type_="bool"), q.pair(x), -7)),
        "arg_max": lambda g, q, x: q.ArgMax(x, axis=-1),
        "top_k": lambda g, q, x: q.node("TopK", 2, x, K=[2]),
        "maximum": lambda g, q, x: q.ReduceMax(x, axes=[-1]),
        "pad": lambda g, q, x: q.Pad(x, pads=[1] * 2 * x.ndim),
        "gather": lambda g, q, x: q.Gather(x, g.setting([1, 0]), axis=-1),
        "split": lambda g, q, x: q.node("Split", 2, x, axis=-1, split=[1, x.extent(-1) - 1]),
        "layer_norm": lambda g, q, x: q.LayerNormalization(x, g.row(x), g.row(x)),
    },
)
_add(CUBE, cubes, {"transpose": lambda g, q, x: q.Transpose(x, perm=[1, 2, 0])}, minor=False)
_add(
    CUBE,
    cubes,
    {
        "reshape": lambda g, q, x: q.Reshape(x, shape=[0, -1]),
        "slice": lambda g, q, x: q.Slice(x, starts=[1], ends=[3], axes=[1]),
        "unsqueeze": lambda g, q, x: q.Unsqueeze(x, axes=[0]),
        "then_moved": lambda g, q, x: g.Abs(g.Reshape(g.Transpose(q.pair(x), perm=[1, 2, 0]), shape=[0, -1])),
        "after_moving": lambda g, q, x: q.pair(g.Transpose(g.Unsqueeze(x, axes=[0]), perm=[0, 2, 3, 1])),
        "then_pooled": lambda g, q, x: g.MaxPool(q.pair(x), kernel_shape=[1]),
        "cube_after_transpose": lambda g, q, x: q.pair(g.Transpose(g.fed(3, 3, 3), perm=[1, 2, 0])),
        "between_transposes": lambda g, q, x: g.Transpose(
            g.Abs(q.pair(g.Transpose(x, perm=[1, 2, 0]))), perm=[2, 0, 1]
        ),
    },
)
