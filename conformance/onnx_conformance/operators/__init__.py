"""The operators, in one folder for each family: `definitions.py` beside `recipes.py`.

Look an operator up here. `registry` says how a definition is called, and `interpreter` runs a graph of them.
"""

FAMILIES = {
    "activations": (
        "Celu Elu GeGLU Gelu HardSigmoid HardSwish LeakyRelu Mish PRelu Relu Selu Shrink Sigmoid Softplus "
        "Softsign SwiGLU Swish ThresholdedRelu"
    ),
    "arithmetic": "Abs Add Ceil Clip Div Floor Max Mean Min Mod Mul Neg Pow Round Sign Sub Sum",
    "attention": "Attention FlexAttention RotaryEmbedding",
    "casts": "BitCast Cast CastLike",
    "constants": "Constant ConstantOfShape EyeLike Range",
    "control": "If Loop Scan SequenceMap",
    "convolution": "CausalConvWithState Col2Im Conv ConvTranspose DeformConv",
    "elementary": (
        "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Expm1 Log Log1p Reciprocal Sin Sinh Sqrt Tan Tanh"
    ),
    "images": "ImageDecoder",
    "indexing": "Compress Gather GatherElements GatherND NonZero OneHot Unique",
    "linear_attention": "LinearAttention",
    "linear_models": "LinearClassifier LinearRegressor SVMClassifier SVMRegressor",
    "logic": (
        "And BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Equal Greater GreaterOrEqual IsInf IsNaN "
        "Less LessOrEqual Not Or Where Xor"
    ),
    "normalisation": (
        "BatchNormalization GroupNormalization InstanceNormalization LRN LayerNormalization LpNormalization "
        "MeanVarianceNormalization RMSNormalization"
    ),
    "packing": "DequantizePacked Pack Unpack",
    "padding": "CenterCropPad Pad Trilu",
    "pooling": "AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool MaxUnpool",
    "preprocessing": (
        "ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer FeatureVectorizer Imputer "
        "LabelEncoder Normalizer OneHotEncoder Scaler ZipMap"
    ),
    "products": "Det Einsum Gemm GroupedMatMul MatMul",
    "quantisation": "DequantizeLinear DynamicQuantizeLinear QuantizeLinear",
    "quantised_convolution": "ConvInteger QLinearConv",
    "quantised_products": "MatMulInteger QLinearMatMul",
    "randomness": (
        "Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike"
    ),
    "ranking": "ArgMax ArgMin Hardmax TopK",
    "rearranging": "Concat DepthToSpace ReverseSequence Slice SpaceToDepth Split Tile Transpose",
    "recurrent": "GRU LSTM RNN",
    "reductions": (
        "CumProd CumSum LogCumSumExp ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
        "ReduceMin ReduceProd ReduceSum ReduceSumSquare"
    ),
    "regions": "MaxRoiPool NonMaxSuppression RoiAlign",
    "resizing": "Resize Upsample",
    "sampling": "AffineGrid GridSample",
    "scattering": "Scatter ScatterElements ScatterND TensorScatter",
    "sequences": (
        "ConcatFromSequence Optional OptionalGetElement OptionalHasElement SequenceAt SequenceConstruct "
        "SequenceEmpty SequenceErase SequenceInsert SequenceLength SplitToSequence"
    ),
    "shapes": "Expand Flatten Identity Reshape Shape Size Squeeze Unsqueeze",
    "signal": "BlackmanWindow DFT HammingWindow HannWindow MelWeightMatrix STFT",
    "softmax": "LogSoftmax NegativeLogLikelihoodLoss Softmax SoftmaxCrossEntropyLoss",
    "strings": "RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer",
    "training": "Adagrad Adam Gradient Momentum",
    "trees": "TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor",
}
# Domains outside the standard, whose operators `compare` meets in real models. They have no recipes.
VENDORS = {"com.microsoft": "microsoft"}

_FAMILY_OF = {operator: family for family, operators in FAMILIES.items() for operator in operators.split()}


def family_of(operator: str, domain: str = "") -> str | None:
    """The name of the operator's folder."""
    return VENDORS.get(domain) or _FAMILY_OF.get(operator)
