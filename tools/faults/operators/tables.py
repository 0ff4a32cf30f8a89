"""What the schemas do not say of an operator: the groups that decide which faults can touch it."""

from onnx_conformance.model.catalogue import OperatorVersion
from onnx_conformance.model.notation import parse_type, tensor_part
from onnx_conformance.values.types import BY_ONNX_NAME


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTIONS = names("""Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Expm1 Log Log1p Reciprocal Sigmoid Sin
    Sinh Sqrt Tan Tanh Softplus Softsign Gelu Mish Swish""")
PIECEWISE = names("Celu Clip Elu HardSigmoid HardSwish LeakyRelu PRelu Relu Selu Shrink ThresholdedRelu")
ARITHMETIC = names("Add Sub Mul Div Mod Pow Sum Mean GeGLU SwiGLU")
SIGN_KEEPING = names("Neg Abs Cast CastLike Round Ceil Floor")
COMPARISONS = names("Equal Greater GreaterOrEqual Less LessOrEqual")
LOGIC = names("And Or Xor Not BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor")
ELEMENTWISE = (
    FUNCTIONS
    | PIECEWISE
    | ARITHMETIC
    | SIGN_KEEPING
    | COMPARISONS
    | LOGIC
    | names("Max Min Sign IsNaN IsInf Where Identity BitCast QuantizeLinear DequantizeLinear")
)
# Operators that only move, copy or select elements.
MOVING = names("""CenterCropPad Compress Concat ConcatFromSequence Constant ConstantOfShape DepthToSpace
    Expand Flatten Gather GatherElements GatherND Identity OneHot Optional OptionalGetElement Pad Reshape
    ReverseSequence Scatter ScatterElements ScatterND SequenceAt SequenceConstruct SequenceErase
    SequenceInsert Slice SpaceToDepth Split SplitToSequence Squeeze TensorScatter Tile Transpose Trilu
    Unsqueeze Where""")
CONTROL = names("If Loop Scan SequenceMap")
SUMMING = names(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceProd ReduceSum ReduceSumSquare"
)
REDUCTIONS = SUMMING | names("ReduceMax ReduceMin")
RANKING = names("ArgMax ArgMin TopK Hardmax")
SOFTMAXES = names("Softmax LogSoftmax")
SCANS = names("CumSum CumProd LogCumSumExp")
PRODUCTS = names("MatMul Gemm Einsum")
LOSSES = names("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
CONVOLUTIONS = names("Conv ConvInteger ConvTranspose DeformConv QLinearConv")
POOLS = names("AveragePool LpPool MaxPool")
GLOBAL_POOLS = names("GlobalAveragePool GlobalLpPool GlobalMaxPool")
WINDOWS = CONVOLUTIONS | POOLS | names("Col2Im MaxUnpool")
NORMALISATIONS = names("""BatchNormalization GroupNormalization InstanceNormalization LayerNormalization
    LpNormalization LRN MeanVarianceNormalization RMSNormalization""")
RECURRENT = names("RNN GRU LSTM")
TREES = names("TreeEnsembleClassifier TreeEnsembleRegressor")
RANDOM = names("RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli Multinomial")
# No element of the data reaches the result, or only a law does.
VALUE_BLIND = RANDOM | names("Shape Size SequenceLength SequenceEmpty OptionalHasElement EyeLike")
# The result only classifies each element, in a way that a nearby number or a narrower type leaves alone.
CLASSIFYING = names("Sign IsNaN IsInf NonZero")
# A floating-point result is a small whole number.
WHOLE_RESULTS = CLASSIFYING | names("Hardmax Binarizer OneHotEncoder ImageDecoder")
MATRIX_PRODUCTS = PRODUCTS | names("MatMulInteger QLinearMatMul")
WEIGHTED = MATRIX_PRODUCTS - {"Einsum"} | CONVOLUTIONS - {"DeformConv"} | RECURRENT
CHANNELLED = names("BatchNormalization GroupNormalization InstanceNormalization LRN")
GATHERS = names("Gather GatherElements GatherND")
SCATTERS = names("ScatterElements ScatterND")
BROADCASTING = names("Add Sub Mul Div Max Min Where Expand")
# Operators whose kernels block, pack, sort or split their work.
SIZED = (
    (WEIGHTED | POOLS | GLOBAL_POOLS | REDUCTIONS | SOFTMAXES | NORMALISATIONS)
    | (GATHERS | SCATTERS | BROADCASTING)
    | names("ArgMax ArgMin Attention Concat CumSum Einsum Resize TopK Transpose")
)

_DATA_POSITION = {"Where": 1, "OneHot": 2, "Loop": 2}
_WITHOUT_DATA = names("""Constant ConstantOfShape If BlackmanWindow HammingWindow HannWindow MelWeightMatrix
    RandomNormal RandomUniform SequenceEmpty""")


def data_position(entry: OperatorVersion) -> int:
    return 1 if entry.triple == "ai.onnx/Scan/8" else _DATA_POSITION.get(entry.operator, 0)


def weights_position(entry: OperatorVersion) -> int:
    """Of the second operand, which a kernel may pack."""
    return 3 if entry.operator.startswith("QLinear") else 1


def _allows(entry: OperatorVersion, variable: str, onnx_name: str) -> bool:
    tensors = (tensor_part(parse_type(text)) for text in entry.constraints.get(variable, [variable]))
    return any(tensor and tensor.elem_type == BY_ONNX_NAME[onnx_name].code for tensor in tensors)


def takes(entry: OperatorVersion, onnx_name: str) -> bool:
    """Whether the data may have this element type."""
    if entry.operator in _WITHOUT_DATA:
        return False
    return _allows(entry, entry.inputs[data_position(entry)].type, onnx_name)


def gives(entry: OperatorVersion, onnx_name: str) -> bool:
    """Whether a result may have this element type."""
    return any(_allows(entry, formal.type, onnx_name) for formal in entry.outputs)
