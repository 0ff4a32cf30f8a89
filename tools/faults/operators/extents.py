"""Faults at the edges of a shape: rank 0, no elements, the tail of a long axis, and negative positions."""

import re
from collections.abc import Iterator

import numpy as np

from onnx_conformance.model.catalogue import OperatorVersion
from onnx_conformance.values import Array
from tools.faults.operators import tables
from tools.faults.operators.fault import Call, OperatorFault, Outputs, on_results, rewriting
from tools.faults.operators.tables import names

_LANES = 16
_UNROLLED = 64  # elements, past which the faulty kernel takes its SIMD path
_GIVING_SCALARS = (
    tables.ELEMENTWISE | tables.REDUCTIONS | tables.LOSSES | tables.CONTROL - {"SequenceMap"}
) | names(
    """ArgMax ArgMin Constant ConstantOfShape Det Dropout DynamicQuantizeLinear Einsum Expand Gather GatherND
    MatMul OptionalGetElement OptionalHasElement Reshape SequenceAt SequenceLength Size Squeeze Transpose"""
)
_GIVING_EMPTIES = (tables.ELEMENTWISE | tables.REDUCTIONS | tables.SOFTMAXES) | names(
    """Concat ConstantOfShape CumSum CumProd Expand Flatten Gather Gemm MatMul NonZero Reshape Slice Split
    Squeeze Tile Transpose Trilu Unsqueeze"""
)
_WRITING_ROWS = (tables.ELEMENTWISE | tables.MOVING | tables.SCANS | tables.SOFTMAXES) - {"Constant"}
_READING_ROWS = (
    tables.REDUCTIONS
    | tables.RANKING
    | tables.PRODUCTS
    | tables.GLOBAL_POOLS
    | tables.NORMALISATIONS
    | names("MatMulInteger QLinearMatMul DynamicQuantizeLinear Conv AveragePool MaxPool LpPool")
)
_AXES = names("axis axes scan_input_axes scan_output_axes")
_INDICES = names("indices starts ends start end position")
_FROM_THE_BACK = re.compile(r"(?<!non-)negative|\[-[a-z]", re.IGNORECASE)


def without_tail(tensor: Array) -> Array:
    """Zeros in place of the elements after the last full SIMD register."""
    tail = tensor.size % _LANES
    if tensor.size <= _UNROLLED or not tail or tensor.dtype == object:
        return tensor
    flat = tensor.flatten()
    flat[-tail:] = 0
    return flat.reshape(tensor.shape)


def _reading_no_tail(call: Call) -> Outputs:
    return call.with_data(without_tail(call.data)).outputs


def shape_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    if entry.operator in _GIVING_SCALARS:
        yield OperatorFault("gives rank 1 for rank 0", on_results(np.atleast_1d))
    if entry.operator in _GIVING_EMPTIES:
        yield OperatorFault(
            "gives every empty result the shape [0]", on_results(lambda x: x if x.size else x.ravel())
        )
    if entry.operator in _WRITING_ROWS:
        yield OperatorFault("does not write the SIMD tail", on_results(without_tail))
    if entry.operator in _READING_ROWS:
        yield OperatorFault("does not read the SIMD tail", _reading_no_tail)


def negative_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    """For each axis or index whose own description speaks of negative values."""
    described = {name: attribute.description for name, attribute in entry.attributes.items()}
    described |= {formal.name: formal.description for formal in entry.inputs}
    for name, description in described.items():
        if name in _AXES | _INDICES and _FROM_THE_BACK.search(description):
            yield OperatorFault(
                f"takes a negative `{name}` for 0", rewriting(name, lambda x: np.maximum(x, 0))
            )
