"""Faults in quantisation, and in the rules for ties."""

from collections.abc import Callable
from functools import partial

import numpy as np

from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type
from tools.faults.operators import tables
from tools.faults.operators.fault import (
    Call,
    Outputs,
    Written,
    changed,
    rewriting,
)
from tools.faults.operators.tables import TREES, names


def _half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _next(x: Array, toward: float) -> Array:
    return np.asarray(np.nextafter(x, np.asarray(toward, x.dtype)))


def _requantised(rounding: Callable[[Array], Array], call: Call, *, wraps: bool = False) -> Outputs:
    """QuantizeLinear to an integer type with one scale, by another rounding or with no saturation."""
    (right,), scale, zero_point = call.outputs, call["y_scale"], call["y_zero_point"]
    type_ = element_type(right)
    if scale.size != 1 or not type_.is_integer or call["precision"]:
        return call.outputs
    quotient = call.data.astype(np.float64) / scale.astype(np.float64).item()
    if not np.isfinite(quotient).all():
        return call.outputs
    offset = 0 if zero_point is None else zero_point.astype(np.float64).item()
    whole = rounding(quotient) + offset
    held = (whole - type_.min) % 2**type_.bits + type_.min if wraps else np.clip(whole, type_.min, type_.max)
    # Only where the two rules part, since the operator may divide in a coarser type than this.
    wrong = held != np.clip(np.rint(quotient) + offset, type_.min, type_.max)
    return [np.where(wrong, np.asarray(held).astype(np.int64).astype(right.dtype), right)]


def _dynamic_ties(call: Call, *, in_zero_point: bool) -> Outputs:
    _, scale, zero_point = call.outputs
    x = call.data.astype(np.float64) / scale
    if in_zero_point:
        zero_point = np.asarray(np.clip(_half_away(-x.min(initial=0)), 0, 255)).astype(np.uint8)
    whole = np.rint(x) if in_zero_point else _half_away(x)
    return [np.asarray(np.clip(whole + zero_point, 0, 255)).astype(np.uint8), scale, zero_point]


def _saturating_pairs(call: Call) -> Outputs:
    """Neighbouring products of uint8 and int8 are summed in 16 bits, as by x86's `pmaddubsw`."""
    a, b = call["A"], call["B"]
    if (a.dtype, b.dtype, a.ndim, b.ndim) != (np.uint8, np.int8, 2, 2) or len(b) < 2:
        return call.outputs
    products = a.astype(np.int64)[:, : len(b) // 2 * 2, None] * b[: len(b) // 2 * 2]
    pairs = products[:, ::2] + products[:, 1::2]
    lost = (pairs - np.clip(pairs, -(2**15), 2**15 - 1)).sum(axis=1)
    return [(call.outputs[0] - lost).astype(np.int32)]


def _first_for_all(values: Array) -> Array:
    return np.broadcast_to(values.ravel()[:1].reshape([1] * values.ndim), values.shape)


def _blocks_evened(scale: str, call: Call) -> Outputs:
    if not call["block_size"]:
        return call.outputs
    return call.but(block_size=-(-call.data.shape[call["axis"]] // call[scale].shape[call["axis"]])).outputs


_QUANTISATION = (
    Written("evens out the blocks", {"QuantizeLinear"}, partial(_blocks_evened, "y_scale"), ["block_size"]),
    Written("evens out the blocks", {"DequantizeLinear"}, partial(_blocks_evened, "x_scale"), ["block_size"]),
    Written("rounds ties away from zero", {"QuantizeLinear"}, partial(_requantised, _half_away)),
    Written("truncates the quotient", {"QuantizeLinear"}, partial(_requantised, np.trunc)),
    Written("wraps instead of saturating", {"QuantizeLinear"}, partial(_requantised, np.rint, wraps=True)),
    Written(
        "rounds ties away from zero", {"DynamicQuantizeLinear"}, partial(_dynamic_ties, in_zero_point=False)
    ),
    Written(
        "rounds a tied zero point away from zero",
        {"DynamicQuantizeLinear"},
        partial(_dynamic_ties, in_zero_point=True),
    ),
    Written(
        "rounds ties away from zero",
        {"QLinearMatMul", "QLinearConv"},
        rewriting("y_scale", lambda scale: _next(scale, 0) if scale.dtype == np.float32 else scale),
    ),
    Written("saturates pairs of products at 16 bits", {"MatMulInteger"}, _saturating_pairs),
    *(
        Written(
            f"uses the first of `{name}` for all",
            names(operators),
            rewriting(name, _first_for_all),
            [name],
            since,
        )
        for name, operators, since in (
            ("y_scale", "QuantizeLinear", 13),
            ("y_zero_point", "QuantizeLinear", 13),
            ("x_scale", "DequantizeLinear", 13),
            ("x_zero_point", "DequantizeLinear", 13),
            ("w_scale", "QLinearConv", 1),
            ("w_zero_point", "QLinearConv ConvInteger", 1),
            ("a_zero_point", "MatMulInteger QLinearMatMul", 1),
            ("b_zero_point", "MatMulInteger QLinearMatMul", 1),
            ("b_scale", "QLinearMatMul", 1),
        )
    ),
)


def _last_of_equals(call: Call) -> Outputs:
    """Search the axis from its far end."""
    axis = call["axis"]
    *values, indices = call.with_data(np.flip(call.data, axis)).outputs
    return [*values, np.asarray(call.data.shape[axis] - 1 - indices)]


def _last_maximum(call: Call) -> Outputs:
    return changed(call.with_data(np.flip(call.data)).outputs, np.flip)


def _equality_inverted(call: Call) -> Outputs:
    a, b = call.inputs
    return [np.asarray(call.outputs[0] ^ (a == b))] if a.shape == b.shape else call.outputs


def _just_below(threshold: float) -> float:
    return float(_next(np.asarray(threshold, np.float32), -np.inf))


def _strict_branches(modes: list[str]) -> list[str]:
    return ["BRANCH_LT" if mode == "BRANCH_LEQ" else mode for mode in modes]


_TIES = (
    Written("rounds ties away from zero", {"Round"}, lambda call: changed(call.inputs, _half_away)),
    Written("prefers the other of two equal elements", {"ArgMax", "ArgMin", "TopK"}, _last_of_equals),
    Written("prefers the other of two equal elements", {"Hardmax"}, _last_maximum),
    Written("is wrong about equal operands", tables.COMPARISONS - {"Equal"}, _equality_inverted),
    Written("passes an element equal to `alpha`", {"ThresholdedRelu"}, rewriting("alpha", _just_below)),
    Written("passes an element equal to `lambd`", {"Shrink"}, rewriting("lambd", _just_below)),
    Written("passes an element equal to `threshold`", {"Binarizer"}, rewriting("threshold", _just_below)),
    Written(
        "suppresses a box whose overlap equals the threshold",
        {"NonMaxSuppression"},
        rewriting("iou_threshold", lambda threshold: _next(threshold, 0)),
    ),
    Written(
        "takes BRANCH_LEQ for BRANCH_LT", TREES, rewriting("nodes_modes", _strict_branches), ["nodes_modes"]
    ),
    Written(
        "takes BRANCH_LEQ for BRANCH_LT",
        {"TreeEnsemble"},
        rewriting("nodes_modes", lambda modes: np.where(modes == 0, 1, modes)),
    ),
)


FAULTS = (*_QUANTISATION, *_TIES)
