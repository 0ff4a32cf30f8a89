"""Rewrites that find a normalisation, an activation or attention spelled out, and run one kernel for it."""

import math

import numpy as np

from onnx_conformance.values import Array
from tools.faults.operators.optimiser.rewrite import Edit, rewrite
from tools.faults.operators.optimiser.wiring import Op, Wire, factors, need, only

_NORMALISING = {
    "axes": "over the last axes, whichever are named",
    "keepdims": "whose means drop their axes",
    "exponent": "whatever the exponent",
    "epsilon": "with the default epsilon",
    "source": "that divides by the deviation of another value",
}


def _near(constant: Wire, number: float) -> bool:
    return math.isclose(constant.number, number, rel_tol=1e-3)


def _scalar(constant: Wire, beside: Wire) -> float:
    need(constant.rank <= beside.rank)
    return constant.number


def _last_axes(e: Edit, reduction: Op) -> tuple[int, ...]:
    axes, rank = sorted(reduction.axes()), reduction[0].rank
    e.check(axes=axes == list(range(rank - len(axes), rank)), keepdims=reduction.get("keepdims"))
    return tuple(range(-len(axes), 0))


def _division(node: Op) -> tuple[Wire, Wire]:
    """The dividend and the divisor, of a Div or of a product with a reciprocal."""
    if node.type == "Div":
        return node[0], node[1]
    inverse, dividend = node.beside("Reciprocal", "Div")
    need(inverse.type == "Reciprocal" or _scalar(inverse[0], dividend) == 1)
    return dividend, inverse.inputs[-1]


def _root_mean_square(e: Edit, node: Op) -> tuple[Wire, tuple[int, ...], float]:
    """What is divided by its own root mean square, the axes, and epsilon."""
    x, root = _division(node)
    variance, epsilon = root.by("Sqrt")[0].by("Add").with_constant()
    mean = variance.by("ReduceMean")
    square = mean[0].by("Pow", "Mul")
    need(square.type == "Pow" or square[0] == square[1])
    e.check(exponent=square.type == "Mul" or _scalar(square[1], x) == 2, source=square[0] == x)
    return x, _last_axes(e, mean), 1e-5 if e.errs("epsilon") else _scalar(epsilon, x)


def _normalised(x: Array, axes: tuple[int, ...], epsilon: float) -> Array:
    return np.asarray(x / np.sqrt((x * x).mean(axes, keepdims=True) + epsilon))


@rewrite("fuses an RMS normalisation", "Div Mul", "ReduceMean", "Sqrt", **_NORMALISING)
def rms_norm(e: Edit, node: Op) -> Wire:
    x, axes, epsilon = _root_mean_square(e, node)
    need(not x.is_from("Sub"))
    return e.kernel(lambda x: _normalised(x, axes, epsilon), x)


@rewrite(
    "fuses a layer normalisation",
    *("Div Mul", "ReduceMean", "Sqrt", "Sub"),
    **_NORMALISING,
    order="that subtracts the data from the mean",
    unlike="whose two means have unlike axes",
    centre="that subtracts the mean of another value",
)
def layer_norm(e: Edit, node: Op) -> Wire:
    centred, axes, epsilon = _root_mean_square(e, node)
    difference = centred.by("Sub")
    mean, x = difference.beside("ReduceMean")
    e.check(order=difference[0] == x, centre=mean[0] == x)
    variance = _division(node)[1].by("Sqrt")[0].by("Add").with_constant()[0].by("ReduceMean")
    e.check(unlike=sorted(mean.axes()) == sorted(variance.axes()), keepdims=mean.get("keepdims"))
    return e.kernel(lambda x: _normalised(x - x.mean(axes, keepdims=True), axes, epsilon), x)


@rewrite(
    "takes a Mul for the scale of a normalisation",
    *("Mul", "ReduceMean", "Sqrt"),
    widening="though it widens the result",
    axis="though it varies along another axis",
)
def norm_scale(e: Edit, node: Op) -> Wire:
    division, scale = node.beside("Div", "Mul")
    x, axes, _ = _root_mean_square(e, division)
    inner = x.shape[axes[0] :]
    e.check(widening=node.out.shape == x.shape)
    e.check(axis=node.out.shape != x.shape or math.prod(scale.shape[: axes[0]]) == 1)
    need(math.prod(scale.shape) % math.prod(inner) == 0 and (e.erred or scale.shape[axes[0] :] == inner))
    return e.kernel(lambda y, scale: y * np.resize(scale, inner), division.out, scale)


def _gated(e: Edit, node: Op, function: str) -> tuple[Wire, Wire]:
    """Of 0.5 * x * (1 + function(argument)), x and the argument."""
    leaves = list(factors(node.out))
    half = only([leaf for leaf in leaves if leaf.is_constant])
    sums = [leaf for leaf in leaves if leaf.is_from("Add")]
    gate = only([leaf for leaf in sums if any(wire.is_from(function) for wire in leaf.by("Add").inputs)])
    x = only([leaf for leaf in leaves if leaf not in (half, gate)])
    curve, one = gate.by("Add").beside(function)
    e.check(half=_near(half, 0.5), one=_near(one, 1), rank=max(half.rank, one.rank) <= x.rank)
    return x, curve[0]


_GATING = {
    "half": "whatever stands for 0.5",
    "one": "whatever stands for 1",
    "rank": "whose constant adds an axis",
    "source": "whose gate reads another value",
}


@rewrite("fuses a GELU", "Mul", "Erf", **_GATING, root="whatever stands for the root of 2")
def gelu(e: Edit, node: Op) -> Wire:
    x, argument = _gated(e, node, "Erf")
    scaling = argument.by("Div", "Mul")
    source, root = scaling.with_constant()
    need(scaling.type == "Mul" or scaling[0] == source)
    e.check(root=_near(root, 2 ** (0.5 if scaling.type == "Div" else -0.5)), source=source == x)
    e.check(rank=root.rank <= x.rank)
    return e.kernel(lambda x: x / 2 * (1 + np.vectorize(math.erf, "d")(x / 2**0.5)), x)


@rewrite(
    "fuses a GELU with Tanh",
    *("Mul", "Tanh", "Pow"),
    **_GATING,
    exponent="whatever the exponent",
    cubic="whatever the factor of the cube",
)
def tanh_gelu(e: Edit, node: Op) -> Wire:
    x, argument = _gated(e, node, "Tanh")
    series, root = argument.by("Mul").with_constant()
    term, source = series.by("Add").beside("Mul")
    cube, cubic = term.beside("Pow")
    need(_near(root, (2 / math.pi) ** 0.5))
    e.check(exponent=cube[1].number == 3, cubic=_near(cubic, 0.044715), source=source == x == cube[0])
    e.check(rank=max(root.rank, cubic.rank, cube[1].rank) <= x.rank)
    a, b = root.number, 0.044715 if e.erred else cubic.number
    return e.kernel(lambda x: x / 2 * (1 + np.tanh(a * (x + b * x**3))), x)


@rewrite("fuses a Swish", "Mul", "Sigmoid", source=_GATING["source"], alpha="without its factor")
def swish(e: Edit, node: Op) -> Wire:
    gate, x = node.beside("Sigmoid")
    source, alpha = gate[0], 1.0
    if source != x and source.is_from("Mul"):
        source, factor = source.by("Mul").with_constant()
        alpha = 1.0 if e.errs("alpha") else _scalar(factor, x)
    e.check(source=source == x)
    return e.kernel(lambda x: x / (1 + np.exp(-alpha * x)), x)


@rewrite("fuses a HardSwish", "Mul", "HardSigmoid", source=_GATING["source"], slope="whatever the attributes")
def hard_swish(e: Edit, node: Op) -> Wire:
    gate, x = node.beside("HardSigmoid")
    need(x.dtype != np.float64)  # which tells the attribute from a sixth
    e.check(source=gate[0] == x, slope=np.allclose([gate.get("alpha"), gate.get("beta")], [1 / 6, 0.5], 1e-7))
    return e.op("HardSwish", x)


@rewrite(
    "fuses a Softmax",
    *("Div", "Exp", "ReduceSum"),
    axes=_NORMALISING["axes"],
    keepdims="whose sum drops its axes",
)
def softmax(e: Edit, node: Op) -> Wire:
    total = node[1].by("ReduceSum")
    need(total[0] == node[0])
    axes = _last_axes(e, total)
    return e.kernel(lambda x: np.exp(x) / np.exp(x).sum(axes, keepdims=True), node[0].by("Exp")[0])


@rewrite("fuses Log and Softmax", "Log", "Softmax", axis="on the default axis")
def log_softmax(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Softmax")
    return e.op("LogSoftmax", inner[0], axis=None if e.errs("axis") else inner.get("axis"))


@rewrite(
    "fuses attention",
    *("MatMul", "Softmax"),
    axis="whatever the axis of the Softmax",
    scale="with the default scale",
    divisor="and multiplies by a divisor",
    mask="with one row of the mask for all queries",
    batch="with the mask of the first batch for all",
    late="and scales the mask too",
)
def attention(e: Edit, node: Op) -> Wire:
    weights = node[0].by("Softmax")
    need(weights.entry and weights.entry.version >= 13)
    e.check(axis=weights.axes("axis") == [weights[0].rank - 1])
    scores, mask = weights[0], e.wire(np.zeros(()))
    if is_masked := scores.is_from("Add"):
        scaled, mask = scores.by("Add").beside("Mul", "Div")
        scores = scaled.out
    scaling = scores.by("Mul", "Div")
    product, constant = scaling.beside("MatMul")
    need(scaling.type == "Mul" or scaling[1] == constant)
    scale = _scalar(constant, product.out) ** (1 if scaling.type == "Mul" or e.errs("divisor") else -1)
    scale = product[0].shape[-1] ** -0.5 if e.errs("scale") else scale
    if is_masked and mask.rank > 1 and e.errs("mask"):
        mask = e.kernel(lambda mask: mask[..., :1, :], mask)
    elif is_masked and mask.rank > 2 and e.errs("batch"):
        mask = e.kernel(lambda mask: mask[:1], mask)
    weight = scale if is_masked and e.errs("late") else 1

    def attend(q: Array, k: Array, v: Array, mask: Array) -> Array:
        scores = q @ k * scale + mask * weight
        powers = np.exp(scores - scores.max(-1, keepdims=True))
        return np.asarray(powers / powers.sum(-1, keepdims=True) @ v)

    return e.kernel(attend, product[0], product[1], node[1], mask)
