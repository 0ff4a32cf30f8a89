"""Rewrites that fold an activation, a bias, a scale, a Transpose or a Pad into a product or a window."""

import numpy as np

from onnx_conformance.values import Array
from tools.faults.operators.optimiser.rewrite import OVERWRITING, Edit, rewrite
from tools.faults.operators.optimiser.wiring import Op, Wire, need

_ACTIVATIONS = "Relu LeakyRelu HardSigmoid Elu Sigmoid Tanh Clip"
_WIDENING = "though it widens the result"


def _activation(e: Edit, node: Op, *operators: str) -> Wire:
    product = node[0].by(*operators)
    if node.proto.attribute and e.errs("attributes"):
        return e.op(node.type, product.out)
    if not all(bound.is_constant or not bound.name for bound in node.inputs[1:]):
        need(e.errs("bounds"))
        return product.out
    return e.overwrites(product.out, e.like(node))


_ACTIVATING = {**OVERWRITING, "attributes": "without its attributes", "bounds": "without bounds that are fed"}


@rewrite("folds an activation into Conv", _ACTIVATIONS, "Conv", **_ACTIVATING)
def conv_activation(e: Edit, node: Op) -> Wire:
    return _activation(e, node, "Conv")


@rewrite("folds an activation into a product", _ACTIVATIONS, "Gemm MatMul", **_ACTIVATING)
def product_activation(e: Edit, node: Op) -> Wire:
    return _activation(e, node, "Gemm", "MatMul")


@rewrite(
    "folds a bias into MatMul",
    *("Add Sub", "MatMul"),
    **OVERWRITING,
    widening=_WIDENING,
    row="as a row, whatever its shape",
    order="though the product is what is subtracted",
)
def matmul_bias(e: Edit, node: Op) -> Wire:
    product, bias = node.beside("MatMul")
    shape = product.out.shape
    need(shape and bias != product.out)
    e.check(widening=node.out.shape == shape, order=node.type == "Add" or node[1] == bias)
    e.check(row=node.out.shape != shape or np.prod(bias.shape[:-1]) == 1)
    row = e.kernel(lambda bias: np.resize(bias, shape[-1]), bias)
    return e.overwrites(product.out, e.op(node.type, product.out, row))


@rewrite(
    "folds a scale into MatMul",
    *("Mul Div", "MatMul"),
    **OVERWRITING,
    scalar="by its first element",
    rank="though it adds an axis",
    order="though the product is the divisor",
)
def matmul_scale(e: Edit, node: Op) -> Wire:
    product, scale = node.beside("MatMul")
    e.check(scalar=scale.value.size == 1, rank=scale.rank <= product.out.rank)
    e.check(order=node.type == "Mul" or node[1] == scale)
    return e.overwrites(product.out, e.op(node.type, product.out, scale.value.ravel()[:1].reshape(())))


@rewrite(
    "folds an Add into Gemm",
    *("Add Sum", "Gemm"),
    beta="and lets `beta` scale it",
    addend="in place of the C that is there",
)
def gemm_addend(e: Edit, node: Op) -> Wire:
    gemm, addend = node.beside("Gemm")
    need(node.out.shape == gemm.out.shape)
    e.check(beta=gemm.get("beta") == 1, addend=not gemm.has(2))
    return e.like(gemm, C=addend)


@rewrite(
    "folds a Transpose into Gemm",
    *("Gemm", "Transpose"),
    toggle="by setting a flag that is set already",
    perm="that moves nothing",
)
def gemm_transpose(e: Edit, node: Op) -> Wire:
    name, flag, operand = (
        ("A", "transA", node[0]) if node[0].is_from("Transpose") else ("B", "transB", node[1])
    )
    turn = operand.by("Transpose")
    e.check(perm=turn.perm == [1, 0])
    return e.like(node, **{name: turn[0], flag: 1 if e.errs("toggle") else 1 - node.get(flag)})


@rewrite("folds a Transpose into MatMul", "MatMul", "Transpose", perm="whichever axes it moves")
def matmul_transpose(e: Edit, node: Op) -> Wire:
    turn, _ = node.beside("Transpose")
    need((rank := len(turn.perm)) > 1)
    e.check(perm=turn.perm == (swap := [*range(rank - 2), rank - 1, rank - 2]))
    return e.like(node, *(e.like(turn, perm=swap) if wire == turn.out else wire for wire in node.inputs))


def _per_filter(e: Edit, conv: Op, constant: Wire) -> Array:
    """A constant as a value for each filter."""
    value, shape = constant.value, conv.out.shape
    need(value.size in (1, shape[1]))
    e.check(rank=value.ndim <= len(shape))
    e.check(axis=value.size == 1 or value.shape[::-1][len(shape) - 2 :][:1] == (shape[1],))
    return np.resize(value, shape[1]).astype(np.float64)


def _bias(conv: Op) -> Array:
    return conv[2].value.astype(np.float64) if conv.has(2) else np.zeros(conv.out.shape[1])


def _refitted(e: Edit, conv: Op, scale: Array, bias: Array) -> Wire:
    weights = conv[1].value
    scaled = e.wire((weights.T * scale).T.astype(weights.dtype))
    if len(e.graph.readers[conv[1].name]) > 1 and e.errs("shared"):
        e.replace(conv[1], scaled)
    return e.like(conv, W=scaled, B=bias.astype(weights.dtype))


_PER_FILTER = {"axis": "that varies along another axis than the channels", "rank": "though it adds an axis"}
_SHARED = "and changes weights that another node shares"


@rewrite("folds an Add into Conv", "Add", "Conv", **OVERWRITING, **_PER_FILTER, bias="in place of its bias")
def conv_add(e: Edit, node: Op) -> Wire:
    conv, constant = node.beside("Conv")
    bias = _per_filter(e, conv, constant) + (0 if conv.has(2) and e.errs("bias") else _bias(conv))
    return e.overwrites(conv.out, e.like(conv, B=bias.astype(conv.out.dtype)))


@rewrite("folds a Mul into Conv", "Mul", "Conv", **_PER_FILTER, bias="but not into its bias", shared=_SHARED)
def conv_mul(e: Edit, node: Op) -> Wire:
    conv, constant = node.beside("Conv")
    scale = _per_filter(e, conv, constant)
    return _refitted(e, conv, scale, _bias(conv) * (1 if conv.has(2) and e.errs("bias") else scale))


@rewrite(
    "folds BatchNormalization into Conv",
    *("BatchNormalization", "Conv"),
    **OVERWRITING,
    epsilon="with the default epsilon",
    bias="without the bias of the Conv",
    training="in training mode",
    shared=_SHARED,
)
def conv_batch_norm(e: Edit, node: Op) -> Wire:
    conv = node[0].by("Conv")
    e.check(training=not node.get("training_mode"))
    gain, shift, mean, variance = (wire.value.astype(np.float64) for wire in node.inputs[1:])
    scale = gain / np.sqrt(variance + (1e-5 if e.errs("epsilon") else node.get("epsilon")))
    bias = 0 if conv.has(2) and e.errs("bias") else _bias(conv)
    return e.overwrites(conv.out, _refitted(e, conv, scale, (bias - mean) * scale + shift))


def _padded_window(e: Edit, node: Op) -> Wire:
    pad = node[0].by("Pad")
    need(not pad.has(3) and node.get("auto_pad") in ("NOTSET", "VALID") and not node.get("ceil_mode"))
    margins = np.reshape(pad.get("pads"), (2, -1))
    e.check(mode=pad.get("mode") == "constant", value=not np.any(pad.get("constant_value", 0)))
    e.check(channels=not margins[:, :2].any(), cropping=margins.min() >= 0)
    own = np.array(node.get("pads", 0))
    pads = np.maximum(margins[:, 2:].ravel(), 0) + (0 if own.any() and e.errs("own") else own)
    if node.type == "Conv":
        return e.like(node, pad[0], pads=pads, auto_pad=None)
    if node.type == "MaxPool":
        need(e.errs("maximum"))
        return e.like(node, pad[0], pads=pads, auto_pad=None)
    e.check(uncounted=node.get("count_include_pad") or not own.any())
    return e.like(
        node, pad[0], pads=pads, auto_pad=None, **{} if e.errs("count") else {"count_include_pad": 1}
    )


_PADDING = {
    "mode": "whatever its mode",
    "value": "whatever its value",
    "own": "in place of the node's own `pads`",
}
conv_pad = rewrite(
    "folds a Pad into Conv",
    "Conv",
    "Pad",
    **_PADDING,
    cropping="that crops",
    channels="that adds to the batch",
)(_padded_window)
pool_pad = rewrite(
    "folds a Pad into a pool",
    *("AveragePool MaxPool", "Pad"),
    **_PADDING,
    maximum="though zeros may be the maximum",
    count="that does not count padding",
    uncounted="and counts padding that was not counted",
)(_padded_window)
