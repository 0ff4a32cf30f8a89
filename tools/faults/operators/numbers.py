"""Faults in how numbers are held: narrower types, and the special values of IEEE 754."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from onnx_conformance.model.catalogue import OperatorVersion
from onnx_conformance.values import Array
from onnx_conformance.values.types import element_type
from tools.faults.operators import tables
from tools.faults.operators.fault import (
    Call,
    Change,
    OperatorFault,
    Outputs,
    changed,
    on_operands,
    on_results,
)
from tools.faults.operators.tables import gives, names, takes

_DROPPED_BITS = 13  # of float32's 23, which leaves the 10 of TF32 and float16
_MOVING = tables.MOVING | tables.CONTROL
# Operators for which the order of two unsigned numbers, or their size, decides the result.
_ORDERING = (tables.COMPARISONS - {"Equal"}) | names("""Max Min Clip ReduceMax ReduceMin ArgMax ArgMin TopK
    Unique MaxPool Div Mod Sign Abs BitShift Cast CastLike""")
# Operators whose text makes a NaN among the data show in the result.
_NAN_KEEPING = (
    (tables.FUNCTIONS | tables.ARITHMETIC | tables.SIGN_KEEPING | tables.COMPARISONS | tables.SUMMING)
    | (tables.SOFTMAXES | tables.SCANS | tables.PRODUCTS | tables.NORMALISATIONS)
    | names("Conv ConvTranspose AveragePool LpPool GlobalAveragePool GlobalLpPool IsNaN NonZero Imputer")
)
# Operators whose text gives an infinite result for some infinite data.
_INFINITY_KEEPING = (
    tables.SIGN_KEEPING
    | tables.SCANS
    | names("""Add Sub Mul Div Pow Sum Mean Max Min Exp Expm1 Log Log1p Sqrt Sinh Cosh Asinh Acosh Atanh
        Reciprocal Softplus Relu LeakyRelu PRelu Elu Selu Celu ThresholdedRelu Shrink ReduceSum ReduceMean
        ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum TopK MaxPool
        GlobalMaxPool""")
)


def _of_type(name: str, change: Change) -> Change:
    return lambda tensor: change(tensor) if element_type(tensor).name == name else tensor


def _of_floats(change: Change) -> Change:
    return lambda tensor: change(tensor) if tensor.dtype.kind == "f" else tensor


def ten_bits(tensor: Array) -> Array:
    """float32 rounded to ten bits after the leading one, with its range kept."""
    bits = tensor.view(np.uint32).astype(np.uint64) + (1 << _DROPPED_BITS - 1)
    cut = np.asarray(bits >> _DROPPED_BITS << _DROPPED_BITS).astype(np.uint32).view(np.float32)
    return np.where(np.isfinite(cut) & np.isfinite(tensor), cut, tensor)


def through_double(tensor: Array) -> Array:
    limits = np.iinfo(tensor.dtype)
    nearest = tensor.astype(np.float64)
    too_large = nearest >= float(limits.max)
    return np.where(too_large, limits.max, np.where(too_large, 0, nearest).astype(tensor.dtype))


def _narrowed(change: Change, call: Call) -> Outputs:
    """Data and results pass through a narrower type. Indices and shapes are left alone."""
    formals, position = call.entry.inputs, tables.data_position(call.entry)
    if takes(call.entry, "int64") and call.entry.operator != "Range":  # whose length would run away
        own = [formals[min(i, len(formals) - 1)].type for i in range(len(call.inputs))]
        pairs = zip(own, call.inputs, changed(call.inputs, change), strict=True)
        call = call.on([new if type_ == formals[position].type else old for type_, old, new in pairs])
    return changed(call.outputs, change)


def _in_float32(call: Call) -> Outputs:
    change = _of_type("float64", lambda tensor: tensor.astype(np.float32))
    return changed(call.with_operands(change).outputs, change)


def _as_signed(unsigned: str, call: Call) -> Outputs:
    if element_type(call.data).name != unsigned:
        return call.outputs
    signed = [x.view(unsigned[1:]) if x is not None and x.dtype == unsigned else x for x in call.inputs]
    pairs = zip(call.on(signed).outputs, call.outputs, strict=True)
    return [wrong if wrong is None else wrong.astype(right.dtype) for wrong, right in pairs]


def _flushed(tensor: Array) -> Array:
    return np.where(np.abs(tensor) < np.finfo(tensor.dtype).smallest_normal, tensor * 0, tensor)


def _replacing(test: Callable[[Array], Array]) -> Change:
    return _of_floats(lambda tensor: np.where(test(tensor), 0, tensor))


def _without_nan(call: Call) -> Outputs:
    return changed(call.with_operands(_replacing(np.isnan)).outputs, _replacing(np.isnan))


def _finite(tensor: Array) -> Array:
    return np.clip(tensor, np.finfo(tensor.dtype).min, np.finfo(tensor.dtype).max)


def precision_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    operator = entry.operator
    if operator in tables.VALUE_BLIND | tables.CLASSIFYING:
        return
    if gives(entry, "float") and operator not in tables.WHOLE_RESULTS:
        yield OperatorFault("cuts float32 results to 10 bits", on_results(_of_type("float32", ten_bits)))
    if takes(entry, "float") and operator not in _MOVING:
        yield OperatorFault("cuts float32 operands to TF32", on_operands(_of_type("float32", ten_bits)))
    if takes(entry, "double") or gives(entry, "double"):
        yield OperatorFault("computes float64 in float32", _in_float32)


def integer_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    operator = entry.operator
    if operator in tables.VALUE_BLIND:
        return
    if takes(entry, "int64") or (operator in _MOVING and gives(entry, "int64")):
        if operator not in tables.CLASSIFYING:
            yield OperatorFault(
                "passes int64 through double", partial(_narrowed, _of_type("int64", through_double))
            )
        low_half = _of_type("int64", lambda tensor: tensor.astype(np.int32))
        yield OperatorFault("keeps 32 bits of int64", partial(_narrowed, low_half))
    for unsigned in ("uint8", "uint32", "uint64"):
        if operator in _ORDERING and takes(entry, unsigned):
            yield OperatorFault(f"reads {unsigned} as signed", partial(_as_signed, unsigned))


def special_value_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    operator = entry.operator
    moves = operator in tables.MOVING and gives(entry, "float")
    if moves:
        yield OperatorFault("loses NaN", on_results(_replacing(np.isnan)))
        yield OperatorFault("flushes subnormal numbers", on_results(_of_floats(_flushed)))
    elif operator in _NAN_KEEPING and takes(entry, "float"):
        yield OperatorFault("loses NaN", _without_nan)
    if moves or (operator in _INFINITY_KEEPING and gives(entry, "float")):
        yield OperatorFault(
            "gives the greatest finite number for an infinity", on_results(_of_floats(_finite))
        )
    if moves or operator in tables.SIGN_KEEPING - {"Abs"}:
        yield OperatorFault("loses the sign of zero", on_results(_replacing(lambda tensor: tensor == 0)))
