"""The values that operators permit for their attributes, where the operator's text lists or bounds them."""

from collections.abc import Iterator, Mapping

from onnx import AttributeProto

from onnx_conformance.checker.findings import quoted
from onnx_conformance.checker.operators import Operator
from onnx_conformance.values.types import BY_CODE

_WINDOWED = "AveragePool Conv ConvInteger ConvTranspose DeformConv LpPool MaxPool MaxUnpool QLinearConv"
_TRANSFORMS = "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
_MODELS = (
    "LinearClassifier LinearRegressor SVMClassifier SVMRegressor TreeEnsembleClassifier TreeEnsembleRegressor"
)

# Operators, attribute, the first version that the row is for, and the choices. A later row overrides.
_CHOICE_ROWS = (
    (_WINDOWED, "auto_pad", 1, "NOTSET SAME_UPPER SAME_LOWER VALID"),
    ("BitShift", "direction", 1, "LEFT RIGHT"),
    ("Cast CastLike", "round_mode", 1, "up down nearest"),
    ("CastMap", "cast_to", 1, "TO_FLOAT TO_INT64 TO_STRING"),
    ("CastMap", "map_form", 1, "DENSE SPARSE"),
    ("CausalConvWithState", "activation", 1, "none silu swish"),
    ("DepthToSpace SpaceToDepth", "mode", 1, "DCR CRD"),
    ("GeGLU Gelu", "approximate", 1, "none tanh"),
    ("GridSample", "mode", 1, "bilinear nearest bicubic"),
    ("GridSample", "mode", 20, "linear nearest cubic"),
    ("GridSample", "padding_mode", 1, "zeros border reflection"),
    ("GRU LSTM RNN", "direction", 1, "forward reverse bidirectional"),
    ("ImageDecoder", "pixel_format", 1, "RGB BGR Grayscale"),
    ("LinearAttention", "update_rule", 1, "linear gated delta gated_delta"),
    (_MODELS, "post_transform", 1, "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT"),
    ("Momentum", "mode", 1, "standard nesterov"),
    ("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "reduction", 1, "none sum mean"),
    ("Normalizer", "norm", 1, "MAX L1 L2"),
    ("Pad", "mode", 1, "constant reflect edge"),
    ("Pad", "mode", 19, "constant reflect edge wrap"),
    ("Resize Upsample", "mode", 7, "nearest linear"),
    ("Resize", "mode", 11, "nearest linear cubic"),
    ("Resize", "coordinate_transformation_mode", 11, f"{_TRANSFORMS} tf_half_pixel_for_nn"),
    ("Resize", "coordinate_transformation_mode", 13, _TRANSFORMS),
    ("Resize", "coordinate_transformation_mode", 19, f"{_TRANSFORMS} half_pixel_symmetric"),
    ("Resize", "keep_aspect_ratio_policy", 1, "stretch not_larger not_smaller"),
    ("Resize", "nearest_mode", 1, "round_prefer_floor round_prefer_ceil floor ceil"),
    ("RoiAlign", "coordinate_transformation_mode", 1, "half_pixel output_half_pixel"),
    ("RoiAlign", "mode", 1, "avg max"),
    ("ScatterElements ScatterND", "reduction", 16, "none add mul"),
    ("ScatterElements ScatterND", "reduction", 18, "none add mul max min"),
    ("ScatterElements ScatterND", "reduction", 29, "none add mul max min mean"),
    ("StringNormalizer", "case_change_action", 1, "LOWER UPPER NONE"),
    ("SVMClassifier SVMRegressor", "kernel_type", 1, "LINEAR POLY RBF SIGMOID"),
    ("TensorScatter", "mode", 1, "linear circular"),
    ("TfIdfVectorizer", "mode", 1, "TF IDF TFIDF"),
    ("TreeEnsembleRegressor", "aggregate_function", 1, "AVERAGE SUM MIN MAX"),
)
_CHOICES: dict[tuple[str, str], dict[int, list[str]]] = {}
for _operators, _attribute, _since, _choices in _CHOICE_ROWS:
    for _operator in _operators.split():
        _CHOICES.setdefault((_operator, _attribute), {})[_since] = _choices.split()

_LEAST = {
    (operator, attribute): least
    for operators, attributes, least in (
        (_WINDOWED, "dilations group kernel_shape strides", 1),
        (_WINDOWED, "pads", 0),
        ("Col2Im", "dilations strides", 1),
        ("DepthToSpace SpaceToDepth", "blocksize", 1),
        ("GroupNormalization", "num_groups", 1),
        ("Scan", "num_scan_inputs", 1),
        ("Split", "num_outputs", 1),
        ("Split", "split", 0),
    )
    for operator in operators.split()
    for attribute in attributes.split()
}

# Operators whose `axis` or `axes` count in the dimensions of the first input. Reductions do so too.
_AXIS_OF_FIRST_INPUT = frozenset(
    "ArgMax ArgMin CenterCropPad Compress Concat Flatten Gather GatherElements Hardmax LayerNormalization "  # noqa: SIM905
    "LogCumSumExp LogSoftmax LpNormalization MeanVarianceNormalization OneHot Resize RMSNormalization "
    "Scatter ScatterElements Slice Softmax Split SplitToSequence Squeeze TopK Unique Unsqueeze".split()
)
_COERCED_TO_2D = ("Hardmax", "LogSoftmax", "Softmax")  # version 1 bounds no axis


def value_problems(
    operator: Operator, attributes: Mapping[str, AttributeProto], rank: int | None
) -> Iterator[str]:
    """What is wrong with the values of well-typed attributes. `rank` is that of the first input, if known."""
    for name, attribute in attributes.items():
        numbers = [attribute.i] if attribute.type == AttributeProto.INT else list(attribute.ints)
        if problem := _choice(operator, attribute) or _integers(operator, name, numbers, rank):
            yield f"{name} {problem}"


def _choice(operator: Operator, attribute: AttributeProto) -> str | None:
    rows = _CHOICES.get((operator.name, attribute.name), {})
    choices = next((rows[since] for since in reversed(rows) if since <= operator.version), None)
    value = attribute.s.decode(errors="replace")
    if choices and value not in choices:
        return f"is {quoted(value)}, and {operator} knows only {', '.join(choices)}"
    return None


def _integers(operator: Operator, name: str, numbers: list[int], rank: int | None) -> str | None:
    if not numbers:
        return None
    if min(numbers) < (least := _LEAST.get((operator.name, name), min(numbers))):
        return f"holds {min(numbers)}, which is less than {least}"
    if name in ("to", "dtype") and numbers[0] not in BY_CODE:
        return f"is {numbers[0]}, which is no element type"
    if name == "perm" and sorted(numbers) != list(range(count := len(numbers) if rank is None else rank)):
        return f"is no permutation of the {count} axes"
    if (
        name in ("axis", "axes")
        and rank is not None
        and (valid := _axes(operator, rank, len(numbers))) is not None
    ):
        return next(
            (f"holds {axis}, and the input has rank {rank}" for axis in numbers if axis not in valid), None
        )
    return None


def _axes(operator: Operator, rank: int, count: int) -> range | None:
    if operator.name not in _AXIS_OF_FIRST_INPUT and not operator.name.startswith("Reduce"):
        return None
    if operator.name == "Flatten" or (operator.name in _COERCED_TO_2D and operator.version == 1):
        return range(-rank, rank + 1)
    rank += count if operator.name in ("OneHot", "Unsqueeze") else 0
    return range(-rank, rank)
