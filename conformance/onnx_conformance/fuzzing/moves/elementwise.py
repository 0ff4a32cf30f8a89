"""Moves of operators that work element by element, or along axes."""

import numpy as np

from onnx_conformance.fuzzing.moves.table import WITH_AXIS, move
from onnx_conformance.fuzzing.sketch import Sketch
from onnx_conformance.graphs.tracing import Results, Traced
from onnx_conformance.recipes.cases import Impossible


@move("Abs BitwiseNot Ceil Floor IsInf IsNaN Neg Not Relu Round Sign", any_values=True, empty=True, weight=1)
@move("Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish Selu Shrink Sigmoid Softplus", empty=True, weight=1)
@move(
    "Asinh Atan Cos Cosh Erf Exp Expm1 Sin Sinh Softsign Swish Tan Tanh ThresholdedRelu", empty=True, weight=1
)
@move("Acos Asin Atanh Log1p", domain=(-0.99, 0.99), weight=1)
@move("Acosh Log Reciprocal Sqrt", domain=(1, 40), weight=1)
def unary(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x)


@move("Add Mul Sub", empty=True, weight=4)
@move("Equal Greater GreaterOrEqual Less LessOrEqual", any_values=True, empty=True, weight=1)
@move("And BitwiseAnd BitwiseOr BitwiseXor Or Xor", any_values=True, empty=True, weight=1)
def binary(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, *g.dice.shuffled([x, g.operand(x, *g.dice.partner(x.shape))]))


@move("Max Min", any_values=True, empty=True)
@move("Mean Sum", empty=True)
def variadic(g: Sketch, op: str, x: Traced) -> Results:
    others = [g.operand(x, *g.dice.narrowed(x.shape)) for _ in range(g.dice.between(0, 3))]
    return g.drawn(op, *g.dice.shuffled([x, *others]))


@move("Div Mod", empty=True, weight=3)
def quotient(g: Sketch, op: str, x: Traced) -> Results:
    divisor = g.given(g.s.operands(g.dice.partner(x.shape), x.type))
    return g.drawn(op, x, divisor, fmod=1 if x.type.is_float else g.dice.maybe(g.dice.between(0, 1)))


@move("Pow", empty=True, weight=3)
def power(g: Sketch, op: str, x: Traced) -> Results:
    type_ = x.type if g.dice.chance(0.7) or g.s.version < 12 else g.dice.pick(g.types(op, "T1"))
    shape = g.dice.partner(x.shape) if g.dice.chance() else ()
    if x.type.is_float and type_.is_float and np.all(x.array > 0) and g.dice.chance():
        return g.drawn(op, x, g.given(g.s.uniform(shape, -2, 2, type_)))
    least = -2 if x.type.is_float and x.array.all() else 0
    return g.drawn(op, x, g.given(g.s.integers(shape, least, 3, type_)))


@move("BitShift", any_values=True, empty=True, weight=1)
def shift(g: Sketch, op: str, x: Traced) -> Results:
    bits = g.given(g.s.integers(g.dice.partner(x.shape), 0, x.type.bits - 1, x.type))
    return g.drawn(op, x, bits, direction=g.dice.pick(("LEFT", "RIGHT")))


@move("PRelu", empty=True)
def slopes(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, g.operand(x, *g.dice.narrowed(x.shape)))


@move("GeGLU SwiGLU", WITH_AXIS, weight=1)
def gated(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, g.operand(x, *x.shape))


@move("Clip", any_values=True, empty=True)
def clip(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, *(g.dice.maybe(g.given(end), 0.7) for end in np.sort(g.values([2], x.type))))


@move("Where", any_values=True, empty=True, weight=3)
def where(g: Sketch, op: str, x: Traced) -> Results:
    condition = g.given(g.s.data(g.dice.partner(x.shape), "bool"))
    return g.drawn(op, condition, *g.dice.shuffled([x, g.operand(x, *g.dice.narrowed(x.shape))]))


@move("Cast CastLike", any_values=True, empty=True, weight=3)
def cast(g: Sketch, op: str, x: Traced) -> Results:
    types = [type_ for type_ in g.types(op, "T2") if type_.kind != "string"]
    target = g.dice.pick([type_ for type_ in types if type_.in_numpy] if g.dice.chance(0.9) else types)
    if x.type.kind == "string":
        raise Impossible("a drawn string is no number")
    return g.drawn(op, x, to=target) if op == "Cast" else g.drawn(op, x, g.given(g.values([1], target)))


@move("ReduceMax ReduceMin", any_values=True, empty=True, weight=3)
@move(
    "ReduceL1 ReduceL2 ReduceLogSumExp ReduceMean ReduceProd ReduceSum ReduceSumSquare", empty=True, weight=3
)
@move("ReduceLogSum", domain=(1, 9))
def reduction(g: Sketch, op: str, x: Traced) -> Results:
    axes = g.dice.maybe(g.dice.axes(x.ndim), 0.8) if x.ndim else None
    return g.drawn(op, x, axes=axes, noop_with_empty_axes=g.dice.maybe(1, 0.2))


@move("ArgMax ArgMin Hardmax", WITH_AXIS, any_values=True)
@move("LogCumSumExp LogSoftmax LpNormalization Softmax", WITH_AXIS, weight=3)
def along_axis(g: Sketch, op: str, x: Traced) -> Results:
    return g.drawn(op, x, axis=g.dice.axis(x.ndim))


@move("CumProd CumSum", WITH_AXIS, empty=True)
def running(g: Sketch, op: str, x: Traced) -> Results:
    axis = g.s.tensor(g.dice.axis(x.ndim), g.dice.pick(("int32", "int64")))
    return g.drawn(op, x, g.leaf(axis, "setting"))


@move("TopK", WITH_AXIS, any_values=True, weight=3)
def top(g: Sketch, op: str, x: Traced) -> Results:
    axis = g.dice.axis(x.ndim)
    return g.drawn(op, x, outputs=2, K=[g.dice.between(1, x.extent(axis))], axis=axis)


@move("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", (2, 2, 3, 4))
def loss(g: Sketch, op: str, x: Traced) -> Results:
    batch, classes, *rest = x.shape
    labels = g.given(g.s.integers((batch, *rest), 0, classes - 1, g.dice.pick(("int64", "int64", "int32"))))
    return g.drawn(
        op,
        x,
        labels,
        g.dice.maybe(g.positive(x, classes)),
        outputs=g.dice.between(1, len(g.entry(op).outputs)),
        reduction=g.dice.pick(("none", "sum", "mean", None)),
        ignore_index=g.dice.maybe(g.dice.between(-1, classes - 1)),
    )
