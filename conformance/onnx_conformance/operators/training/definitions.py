"""Optimisers, and gradients by the chain rule."""

from collections.abc import Callable, Sequence

import numpy as np

from onnx_conformance.arithmetic import functions
from onnx_conformance.arithmetic.ball import Ball, constant, zeros
from onnx_conformance.arithmetic.combine import either, where
from onnx_conformance.arithmetic.context import Unsupported, open_question
from onnx_conformance.arithmetic.enclosures import Tensor, as_ball, as_tensor, decided
from onnx_conformance.arithmetic.sums import matmul, total
from onnx_conformance.model.domains import DEFAULT_DOMAIN, domain_name
from onnx_conformance.model.walking import read
from onnx_conformance.operators.interpreter import Node, Scope, Step, within
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import integers, sole
from onnx_conformance.values import Array
from onnx_conformance.values.types import FLOAT32

Balls = tuple[Ball, ...]

TRAINING = "ai.onnx.preview.training"


@operator("Momentum", 1, domain=TRAINING)
def momentum(
    r: Ball, t: Array, *tensors: Ball, alpha: float, beta: float, mode: str, norm_coefficient: float
) -> Balls:
    if mode not in ("standard", "nesterov"):
        raise ValueError(f"mode is {mode!r}, but must be standard or nesterov")

    def update(rate: Ball, x: Ball, g: Ball, v: Ball) -> Balls:
        g = norm_coefficient * x + g
        v = alpha * v + (beta if sole(t, "T") > 0 else 1) * g
        return x - rate.to(x.type) * (v if mode == "standard" else g + alpha * v), v

    return _each(update, r, tensors, 3)


@operator("Adagrad", 1, domain=TRAINING)
def adagrad(
    r: Ball, t: Array, *tensors: Ball, decay_factor: float, epsilon: float, norm_coefficient: float
) -> Balls:
    def update(rate: Ball, x: Ball, g: Ball, h: Ball) -> Balls:
        rate = rate / (1 + rate.term(sole(t, "T")) * decay_factor)
        g = norm_coefficient * x + g
        h = h + g * g
        return x - rate.to(x.type) * g / (functions.root_of_squares(h) + epsilon), h

    return _each(update, r, tensors, 3)


@operator("Adam", 1, domain=TRAINING)
def adam(
    r: Ball,
    t: Array,
    *tensors: Ball,
    alpha: float,
    beta: float,
    epsilon: float,
    norm_coefficient: float,
    norm_coefficient_post: float,
) -> Balls:
    def average(old: Ball, new: Ball, kept: float) -> Ball:
        share = _complement(kept, old)
        return either(kept * old + share * new, lambda: old + share * (new - old))

    def update(rate: Ball, x: Ball, g: Ball, v: Ball, h: Ball) -> Balls:
        if (count := sole(t, "T")) > 0:
            first, second = (1 - functions.power(rate.term(base), count) for base in (alpha, beta))
            rate = rate * functions.sqrt(second) / first
        g = norm_coefficient * x + g
        v, h = average(v, g, alpha), average(h, g * g, beta)
        x = x - rate.to(x.type) * v / (functions.root_of_squares(h) + epsilon)
        return _complement(norm_coefficient_post, x) * x, v, h

    return _each(update, r, tensors, 4)


def _each(update: Callable[..., Balls], rate: Ball, tensors: Sequence[Ball], kinds: int) -> Balls:
    """Inputs and outputs are grouped by kind: every X, then every G, and so on.

    The step size is computed in the coarser of its own type and the tensor's.
    """
    count, left_over = divmod(len(tensors), kinds)
    if left_over or not count:
        raise ValueError(f"each optimised tensor needs {kinds} inputs, but there are {len(tensors)} in all")
    groups = [tensors[i::count] for i in range(count)]
    results = [update(rate.to(min(rate.type, g[0].type, key=lambda t: t.precision)), *g) for g in groups]
    return tuple(result for kind in zip(*results, strict=True) for result in kind)


def _complement(coefficient: float, like: Ball) -> Ball:
    """1 - c, which may be computed in float32, the type of the attribute."""
    return (1 - constant(coefficient, FLOAT32)).to(like.type)


@operator("Gradient", 1, domain=TRAINING)
def gradient(*inputs: Tensor, xs: list[str], y: str, node: Node, zs: Sequence[str] = ()) -> Balls:
    """Reverse accumulation through the operators of `_DERIVATIVES`. Any operator may compute a constant."""
    if len(inputs) != len(xs) + len(zs):
        raise ValueError(f"xs and zs name {len(xs) + len(zs)} tensors, but there are {len(inputs)} inputs")
    values = within(dict(zip([*xs, *zs], inputs, strict=True)), node.scope)
    steps, varying = _steps_to(y, {*xs, *zs}, node), set(xs)
    for step in steps:
        values.update(zip(step.proto.output, step.outputs(values), strict=False))
        if varying.intersection(read(step.proto)):
            varying.update(step.proto.output)
    target = _ball(values, y)
    open_question("gradient-of-tensor", target.size != 1)
    slopes = {y: constant(1, target.type).broadcast_to(target.shape)}
    for step in reversed(steps):
        if not (slopes.keys() & varying).isdisjoint(step.proto.output):
            for name, share in zip(step.proto.input, _pulled_back(step, values, slopes), strict=False):
                share = _summed_to(share, as_tensor(values[name]).shape)
                slopes[name] = slopes[name] + share if name in slopes else share
    return tuple(slopes.get(x, zeros(_ball(values, x).shape, _ball(values, x).type)) for x in xs)


def _steps_to(target: str, given: set[str], node: Node) -> list[Step]:
    """The nodes that compute a value from the given ones, in order."""
    needed, steps = {target} - given, []
    for step in reversed(node.graph.steps):
        if step.proto is not node.proto and needed.intersection(step.proto.output):
            steps.append(step)
            needed |= set(read(step.proto)) - given
    return steps[::-1]


def _pulled_back(step: Step, values: Scope, slopes: dict[str, Ball]) -> Sequence[Ball]:
    """The gradients by a node's differentiable inputs, before broadcasting is undone."""
    proto = step.proto
    is_standard = domain_name(proto.domain) == DEFAULT_DOMAIN and "broadcast" not in step.attributes
    if not is_standard or proto.op_type not in (*_DERIVATIVES, "ReduceSum"):
        raise Unsupported(
            f"Gradient has no rule for {step}; it knows {', '.join(_DERIVATIVES)} and ReduceSum"
        )
    slope = slopes[proto.output[0]]
    if proto.op_type == "ReduceSum":
        shape = as_tensor(values[proto.input[0]]).shape
        named = values[proto.input[1]] if any(proto.input[1:]) else step.attributes.get("axes", ())
        axes = {axis % len(shape) for axis in integers(np.asarray(named))}
        if not axes and not step.attributes.get("noop_with_empty_axes"):
            axes = set(range(len(shape)))
        return [slope.reshape([1 if axis in axes else n for axis, n in enumerate(shape)]).broadcast_to(shape)]
    return _DERIVATIVES[proto.op_type](slope, *(_ball(values, n) for n in (*proto.output, *proto.input)))


def _ball(values: Scope, name: str) -> Ball:
    return as_ball(as_tensor(values[name]))


def _summed_to(share: Ball, shape: tuple[int, ...]) -> Ball:
    padded = (1,) * (share.ndim - len(shape)) + shape
    axes = tuple(axis for axis, n in enumerate(padded) if n != share.shape[axis])
    return (total(share, axes, keepdims=True) if axes else share).reshape(shape)


def _matmul_slopes(d: Ball, y: Ball, a: Ball, b: Ball) -> Sequence[Ball]:
    if min(a.ndim, b.ndim) < 2:
        raise Unsupported("Gradient has no rule for MatMul with an operand of rank 1")
    return matmul(d, b.swapaxes(-1, -2)), matmul(a.swapaxes(-1, -2), d)


def _relu_slopes(d: Ball, y: Ball, x: Ball) -> Sequence[Ball]:
    open_question("gradient-of-tensor", x.approx == 0)
    return [where(decided(x, lambda values: values > 0), d, 0)]


# From the gradient d by the output, the output y and the inputs, to the gradients by the inputs.
_DERIVATIVES: dict[str, Callable[..., Sequence[Ball]]] = {
    "Identity": lambda d, y, x: [d],
    "Neg": lambda d, y, x: [-d],
    "Add": lambda d, y, a, b: [d, d],
    "Sub": lambda d, y, a, b: [d, -d],
    "Mul": lambda d, y, a, b: [d * b, d * a],
    "Div": lambda d, y, a, b: [d / b, -d * y / b],
    "MatMul": _matmul_slopes,
    "Exp": lambda d, y, x: [d * y],
    "Log": lambda d, y, x: [d / x],
    "Tanh": lambda d, y, x: [d * (1 - y * y)],
    "Sigmoid": lambda d, y, x: [d * y * (1 - y)],
    "Relu": _relu_slopes,
}
