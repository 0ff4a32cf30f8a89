"""Rewrites of the pairs of QuantizeLinear and DequantizeLinear that quantisers write."""

import ml_dtypes
import numpy as np

from onnx_conformance.values import Array
from tools.faults.operators.optimiser.rewrite import Edit, rewrite
from tools.faults.operators.optimiser.wiring import Op, Wire, need

_Q, _DQ = "QuantizeLinear", "DequantizeLinear"
_UNLIKE = {"scale": "whose scales differ", "zero": "whose zero points differ"}


def _zero(node: Op) -> float:
    return node[2].number if node.has(2) else 0


def _codes(e: Edit, first: Op, last: Op) -> Wire:
    """The input of a DequantizeLinear, as the output of a QuantizeLinear that undoes it."""
    need(first[0].dtype == last.out.dtype)
    e.check(scale=first[1].number == last[1].number, zero=_zero(first) == _zero(last))
    return first[0]


@rewrite("cancels DequantizeLinear and QuantizeLinear", _Q, _DQ, **_UNLIKE)
def requantisation(e: Edit, node: Op) -> Wire:
    x = node[0].by("Identity")[0] if node[0].is_from("Identity") else node[0]
    return _codes(e, x.by(_DQ), node)


@rewrite("cancels QuantizeLinear and DequantizeLinear", _DQ, _Q, rounding="though they round and saturate")
def round_trip(e: Edit, node: Op) -> Wire:
    x = node[0].by(_Q)[0]
    need(x.dtype == node.out.dtype)
    e.check(rounding=False)
    return x


_MOVERS = "Reshape Transpose Flatten Squeeze Unsqueeze Gather Slice Expand Tile DepthToSpace"


@rewrite("drops the pair around a node that moves data,", _Q, _DQ, _MOVERS, **_UNLIKE)
def around_movement(e: Edit, node: Op) -> Wire:
    inner = node[0].by(*_MOVERS.split())
    return e.like(inner, _codes(e, inner[0].by(_DQ), node))


@rewrite(
    "drops the pair around a maximum", _Q, _DQ, "MaxPool ReduceMax", **_UNLIKE, sign="whose scale is negative"
)
def around_maximum(e: Edit, node: Op) -> Wire:
    inner = node[0].by("MaxPool", "ReduceMax")
    e.check(sign=node[1].number > 0)
    return e.like(inner, _codes(e, inner[0].by(_DQ), node))


@rewrite("drops the pair around Pad", _Q, _DQ, "Pad", code="and pads with the code 0")
def around_pad(e: Edit, node: Op) -> Wire:
    pad = node[0].by("Pad")
    codes = _codes(e, pad[0].by(_DQ), node)
    need(not pad.get("constant_value"))
    return e.like(pad, codes, constant_value=np.array(0 if e.errs("code") else _zero(node), codes.dtype))


@rewrite("drops the pair around Resize", _Q, _DQ, "Resize", mode="and takes the nearest code in every mode")
def around_resize(e: Edit, node: Op) -> Wire:
    resize = node[0].by("Resize")
    need(resize.get("coordinate_transformation_mode") != "tf_crop_and_resize")
    e.check(mode=resize.get("mode") == "nearest")
    return e.like(resize, _codes(e, resize[0].by(_DQ), node), mode="nearest")


@rewrite("drops the pairs around Concat", _Q, _DQ, "Concat", **_UNLIKE)
def around_concat(e: Edit, node: Op) -> Wire:
    concat = node[0].by("Concat")
    return e.like(concat, *(_codes(e, wire.by(_DQ), node) for wire in concat.inputs))


@rewrite(
    "drops an activation before QuantizeLinear,",
    *(_Q, "Relu Clip"),
    Relu="a Relu though some codes stand for negative values",
    lower="a Clip whose `min` is within the range",
    upper="a Clip whose `max` is within the range",
)
def saturation(e: Edit, node: Op) -> Wire:
    inner = node[0].by("Relu", "Clip")
    need(not node.out.is_float and node[1].number > 0)
    codes = ml_dtypes.iinfo(node.out.dtype)
    low, high = ((code - _zero(node)) * node[1].number for code in (codes.min, codes.max))
    if inner.type == "Relu":
        e.check(Relu=low >= 0)
    else:
        e.check(lower=low >= inner.get("min", low), upper=high <= inner.get("max", high))
    return e.like(node, inner[0])


def _first(parameter: Wire) -> Array:
    return np.full_like(parameter.value, parameter.value.ravel()[0])


def _weights(e: Edit, node: Op) -> Wire:
    """The weights as a fused kernel reads them."""
    codes, scale = node[0].value, node[1].value
    need(not node[0].is_float)
    if node.has(2) and node[2].value.any() and e.errs("zero"):
        return e.like(node, x_zero_point=None)
    if scale.size > 1 and e.errs("scales"):
        return e.like(node, x_scale=_first(node[1]))
    if scale.size > 1 and node.has(2) and e.errs("zeros"):
        return e.like(node, x_zero_point=_first(node[2]))
    if scale.size > 1 and codes.ndim > 1 and e.errs("axis"):
        return e.like(node, axis=0 if node.axes("axis") != [0] else 1)
    limits = ml_dtypes.iinfo(codes.dtype)
    if not node.has(2) and not limits.min and e.errs("middle"):
        return e.like(node, x_zero_point=np.full(scale.shape, limits.max // 2 + 1, codes.dtype))
    if limits.min and e.errs("lowest"):
        return e.like(node, np.maximum(codes.astype(np.int64), limits.min + 1).astype(codes.dtype))
    return node.out


_WEIGHTS = {
    "zero": "without the zero point of the weights",
    "scales": "with the first scale of the weights for all",
    "zeros": "with the first zero point of the weights for all",
    "lowest": "and takes the lowest code of signed weights for the next",
}
_BIASED = {"bias": "as if the scale of the bias were the product of the other two"}
_AXIS = {"axis": "whatever the axis of the weights' scales"}


def _quantised_product(e: Edit, node: Op) -> Wire:
    data, weights = node[0].by(_DQ), node[1].by(_DQ)
    need(not weights.get("block_size"))
    inputs = [data.out, _weights(e, weights)]
    if data.has(2) and e.errs("data"):
        inputs[0] = e.like(data, x_zero_point=None)
    if node.has(2) and node[2].is_from(_DQ) and e.errs("bias"):
        scale = (weights[1].value * data[1].number).astype(weights[1].dtype)
        inputs.append(e.like(node[2].by(_DQ), x_scale=scale, x_zero_point=None, axis=0))
    if node.type == "Gemm" and e.errs("factors"):
        return e.like(node, *inputs, alpha=None, beta=None)
    return e.like(node, *inputs)


_DATA = {"data": "without the zero point of the data"}
conv = rewrite("fuses a quantised Conv", "Conv", _DQ, **_WEIGHTS, **_DATA, **_BIASED, **_AXIS)(
    _quantised_product
)
matmul = rewrite("fuses a quantised MatMul", "MatMul", _DQ, **_WEIGHTS, **_DATA, **_AXIS)(_quantised_product)
gemm = rewrite(
    "fuses a quantised Gemm",
    "Gemm",
    _DQ,
    **_WEIGHTS,
    **_DATA,
    **_BIASED,
    factors="without `alpha` and `beta`",
)(_quantised_product)


def _blocked(e: Edit, node: Op) -> Wire:
    position = int(node.type == "MatMul")
    weights = node[position].by(_DQ)
    need(block := weights.get("block_size"))
    (axis,) = weights.axes("axis")
    length, inputs = weights[0].shape[axis], node.inputs
    inputs[position] = _weights(e, weights)
    if length % block and e.errs("partial"):
        whole = np.arange(length) < length - length % block
        inputs[position] = e.kernel(
            lambda w: np.moveaxis(np.moveaxis(w, axis, -1) * whole, -1, axis), weights.out
        )
    return e.like(node, *inputs)


_BLOCKS = {
    **_WEIGHTS,
    "middle": "with the middle code for an absent zero point",
    "partial": "without the last partial block",
}
blocked_matmul = rewrite("fuses blocked weights into MatMul", "MatMul", _DQ, **_BLOCKS)(_blocked)
blocked_gather = rewrite("fuses blocked weights into Gather", "Gather", _DQ, **_BLOCKS)(_blocked)


@rewrite(
    "fuses quantised arithmetic",
    *("Add Mul", _DQ),
    scale="with the scale of one operand for both",
    zero="with the zero point of one operand for both",
    swap="and exchanges the codes, but not their scales, to broadcast the first",
)
def arithmetic(e: Edit, node: Op) -> Wire:
    a, b = (wire.by(_DQ) for wire in node.inputs)
    need(a[0].dtype == b[0].dtype and a[1].rank == b[1].rank == 0)
    if np.prod(a[0].shape) < np.prod(b[0].shape) and e.errs("swap"):
        return e.like(node, e.like(a, b[0]), e.like(b, a[0]))
    changes = {"x_scale": a[1]} if e.errs("scale") else {"x_zero_point": a[2]} if e.errs("zero") else {}
    return e.like(node, a.out, e.like(b, **changes))


@rewrite("fuses a quantised AveragePool", "AveragePool", _DQ, code="and pads with the code 0")
def average_pool(e: Edit, node: Op) -> Wire:
    data = node[0].by(_DQ)
    need(node.get("count_include_pad") and node.get("pads") and not node.get("ceil_mode"))
    margins = np.pad(np.reshape(node.get("pads"), (2, -1)), [(0, 0), (2, 0)]).ravel()
    code = np.array(0 if e.errs("code") else _zero(data), data[0].dtype)
    return e.like(node, e.like(data, e.op("Pad", data[0], margins, code)), pads=None)
