"""Faults of a loaded model that keeps something from an earlier run. Its first run is always right."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from onnx_conformance.values import Array
from tools.faults.operators import tables
from tools.faults.operators.fault import Answer, Call, Outputs, Written
from tools.faults.operators.geometry import same_padded
from tools.faults.operators.tables import POOLS, RECURRENT, SCATTERS, names

# The inputs that decide a shape or a path, from which a kernel may make a plan.
_SHAPE_LIKE = {
    "axes": "Squeeze Unsqueeze Slice " + " ".join(sorted(tables.REDUCTIONS)),
    "axis": "CumSum",
    "cond": "If",
    "depth": "OneHot",
    "dft_length": "DFT",
    "ends": "Slice",
    "image_shape": "Col2Im",
    "input": "ConstantOfShape",
    "K": "TopK",
    "k": "Trilu",
    "limit": "Range",
    "M": "Loop",
    "pads": "Pad",
    "repeats": "Tile",
    "scales": "Resize",
    "sequence_lens": "RNN GRU LSTM ReverseSequence",
    "shape": "Reshape Expand CenterCropPad",
    "size": "AffineGrid",
    "sizes": "Resize",
    "split": "Split",
    "starts": "Slice",
    "steps": "Slice",
}
_PLANNING = tables.SIZED | names("Compress Flatten NonZero Pad Reshape Slice Split Tile Unique")
_PREPARING = (
    (tables.WEIGHTED | tables.GATHERS | SCATTERS | tables.BROADCASTING - {"Expand"})
    | tables.NORMALISATIONS - names("LpNormalization LRN MeanVarianceNormalization")
    | names("Attention Clip DequantizeLinear GridSample PRelu QuantizeLinear")
)
_ACCUMULATING = tables.WEIGHTED - RECURRENT | names(
    "AveragePool Col2Im CumSum MaxUnpool ReduceMean ReduceSum"
)


def _alike(a: object, b: object) -> bool:
    return (
        isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and (a.dtype, a.shape) == (b.dtype, b.shape)
    )


def _first_shape(call: Call) -> Outputs:
    pairs = zip(call.outputs, call.earlier[0].outputs, strict=True)
    return [now if now is None else np.resize(now, first.shape) for now, first in pairs]


def _first_layout(call: Call) -> Outputs:
    """Other data of the same rank is walked with the first run's strides."""
    first, data = call.earlier[0].data, call.data
    if first.shape[1:] == data.shape[1:] or first.ndim != data.ndim:
        return call.outputs
    strides = np.cumprod([1, *first.shape[:0:-1]])[::-1]
    offsets = sum(
        index * stride for index, stride in zip(np.indices(data.shape, sparse=True), strides, strict=True)
    )
    return call.with_data(data.take(offsets, mode="wrap")).outputs


def _first_input(name: str, call: Call) -> Outputs:
    return call.but(**{name: call.earlier[0][name]}).outputs


def _first_operand(call: Call) -> Outputs:
    """It is prepared again only if its shape has changed."""
    position = tables.weights_position(call.entry)
    first = call.earlier[0].inputs[position]
    return call.with_input(position, first).outputs if _alike(first, call.inputs[position]) else call.outputs


def _first_padding(call: Call) -> Outputs:
    return same_padded(call, call.earlier[0].data.shape, call["dilations"])


def _uncleared(combine: np.ufunc, call: Call) -> Outputs:
    (now, *others), before = call.outputs, call.earlier[-1].outputs[0]
    return [np.asarray(combine(now, before)), *others] if _alike(now, before) else call.outputs


def _state_carried(name: str, position: int, call: Call) -> Outputs:
    before = call.earlier[-1].outputs[position]
    return call.but(**{name: before}).outputs if call[name] is None else call.outputs


def _constant_overwritten(call: Call) -> Outputs:
    """The last run wrote a result over the first constant that had room for it."""
    for position, operand in enumerate(call.inputs):
        written: list[Array] = [result for result in call.earlier[-1].outputs if _alike(result, operand)]
        if written and call.is_constant(position):
            return call.with_input(position, written[0]).outputs
    return call.outputs


def _faults() -> Iterator[Written]:
    yield Written("keeps the shape of its first result", _PLANNING, _first_shape)
    yield Written("keeps the strides of its first data", tables.SIZED, _first_layout)
    for name, operators in _SHAPE_LIKE.items():
        yield Written(f"keeps the first `{name}`", names(operators), partial(_first_input, name), [name])
    yield Written("keeps its second operand", _PREPARING, _first_operand)
    yield Written(
        "keeps the first SAME padding", POOLS | names("Conv ConvInteger QLinearConv"), _first_padding
    )
    yield Written("adds to its last result", _ACCUMULATING, partial(_uncleared, np.add))
    yield Written(
        "keeps its last maximum", names("MaxPool GlobalMaxPool ReduceMax"), partial(_uncleared, np.fmax)
    )
    yield Written("keeps its last minimum", {"ReduceMin"}, partial(_uncleared, np.fmin))
    yield Written("starts from the last hidden state", RECURRENT, partial(_state_carried, "initial_h", 1))
    yield Written("starts from the last cell state", {"LSTM"}, partial(_state_carried, "initial_c", 2))
    yield Written(
        "has written a result over a constant",
        RECURRENT | SCATTERS | names("Add Sub Mul Div Gemm Loop TensorScatter Where"),
        _constant_overwritten,
    )


def _later(answer: Answer, call: Call) -> Outputs:
    return answer(call) if call.earlier else call.outputs


FAULTS = tuple(replace(f, answer=partial(_later, f.answer)).of_kind("later run") for f in _faults())
