"""Faults of the paths that kernels take only past some size."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from onnx_conformance.values import Array
from tools.faults.operators import geometry, tables
from tools.faults.operators.fault import Answer, Call, Change, Outputs, Written, rewriting, setting
from tools.faults.operators.tables import (
    BROADCASTING,
    GATHERS,
    GLOBAL_POOLS,
    POOLS,
    RECURRENT,
    SCATTERS,
    names,
)

Axes = Callable[[Call], Collection[int]]
Condition = Callable[[Call], bool]

_TILE, _PANEL, _BLOCK = 16, 128, 1024
_THREADED = 10**4
_WRAP = 2**16

_MATRICES = tables.MATRIX_PRODUCTS
_FILTERS = tables.CONVOLUTIONS - {"DeformConv"}
_IMAGES = _FILTERS | POOLS | {"Resize"}
_SELECTING = names("ArgMax ArgMin TopK")
_FOLDING = tables.REDUCTIONS | GLOBAL_POOLS | _SELECTING
_STATISTICS = tables.SOFTMAXES | tables.NORMALISATIONS - names("BatchNormalization LRN")
_STREAMING = BROADCASTING | GATHERS | SCATTERS | names("Concat CumSum Transpose BatchNormalization")


def _past(condition: Condition, answer: Answer) -> Answer:
    return lambda call: answer(call) if condition(call) else call.outputs


def _on_result(change: Change) -> Answer:
    return lambda call: [change(call.outputs[0]), *call.outputs[1:]]


def _tail(shape: tuple[int, ...], axes: Collection[int], block: int) -> Array | None:
    """Marks the last partial block, where some axes are walked as one and a whole block comes first."""
    walked = {axis % len(shape) for axis in axes if -len(shape) <= axis < len(shape)}
    extents = [size if axis in walked else 1 for axis, size in enumerate(shape)]
    length = int(np.prod(extents))
    if length < block or not length % block:
        return None
    return np.arange(length).reshape(extents) >= length - length % block


def _zeroed(tensor: Array, where: Array | None) -> Array:
    return tensor if where is None else np.where(where, np.zeros((), tensor.dtype), tensor)


def _unwritten(axes: Axes, block: int, call: Call) -> Outputs:
    result, *others = call.outputs
    return [result if result is None else _zeroed(result, _tail(result.shape, axes(call), block)), *others]


def _unread(axes: Axes, block: int, call: Call, position: int = 0) -> Outputs:
    inputs = list(call.inputs)
    inputs[position] = _zeroed(inputs[position], _tail(inputs[position].shape, axes(call), block))
    return call.on(inputs).outputs


def _uncounted(axes: Axes, block: int, call: Call) -> Outputs:
    """The statistics miss the block, whose own results are right."""
    tail = _tail(call.data.shape, axes(call), block)
    if tail is None:
        return call.outputs
    neutral = np.array(-np.inf if call.entry.operator in tables.SOFTMAXES else 0, call.data.dtype)
    wrong = call.with_data(np.where(tail, neutral, call.data)).outputs[0]
    return [np.where(tail, call.outputs[0], wrong), *call.outputs[1:]]


def _uncarried(axes: Axes, block: int, call: Call) -> Outputs:
    (axis,) = axes(call)
    if call.data.shape[axis] <= block:
        return call.outputs
    parts = np.split(call.data, [block], axis)
    return [np.concatenate([call.with_data(part).outputs[0] for part in parts], axis)]


def _at(*axes: int) -> Axes:
    return lambda _: axes


def _every(call: Call) -> range:
    return range(call.outputs[0].ndim)


def _plane(call: Call) -> range:
    return range(2, call.data.ndim)


def _inner(call: Call) -> list[int]:
    return [0 if call["transA"] else -1]


def _folded(call: Call) -> Collection[int]:
    """The axes along which one result or one statistic is gathered."""
    operator, rank = call.entry.operator, call.data.ndim
    if operator in GLOBAL_POOLS or operator.startswith(("Instance", "Group")):
        return _plane(call)
    if operator.startswith(("Layer", "RMS")):
        return range(call["axis"] % rank, rank)
    if call["axis"] is not None:
        return [np.asarray(call["axis"]).item()]
    return range(rank) if call["axes"] is None or not len(call["axes"]) else list(call["axes"])


def _batch(call: Call) -> list[int]:
    return [0 if call["layout"] else 1]


_Loss = Callable[[Axes, int, Call], Outputs]
_EXTENTS: tuple[tuple[Collection[str], str, _Loss, Axes, tuple[int, ...]], ...] = (
    (_MATRICES, "rows", _unwritten, _at(-2), (_TILE, _PANEL)),
    (_MATRICES, "columns", _unwritten, _at(-1), (_TILE, _PANEL, _BLOCK)),
    (_MATRICES - {"Einsum"}, "terms", _unread, _inner, (_TILE, _PANEL, _BLOCK)),
    (_FILTERS, "filters", _unwritten, _at(1), (_TILE, _PANEL)),
    (_FILTERS, "channels", _unread, _at(1), (_TILE, _PANEL)),
    (POOLS | GLOBAL_POOLS | tables.CHANNELLED | {"Resize"}, "channels", _unwritten, _at(1), (_TILE,)),
    (_IMAGES, "columns", _unwritten, _at(-1), (_TILE, _PANEL)),
    (_IMAGES, "positions", _unwritten, _plane, (_BLOCK,)),
    (_FOLDING, "terms", _unread, _folded, (_PANEL, _BLOCK)),
    (_FOLDING - GLOBAL_POOLS, "results", _unwritten, _every, (_TILE, _PANEL)),
    (_STATISTICS, "terms", _uncounted, _folded, (_TILE, _PANEL, _BLOCK)),
    (_STREAMING, "columns", _unwritten, _at(-1), (_PANEL,)),
    (_STREAMING | _STATISTICS, "results", _unwritten, _every, (_BLOCK,)),
    ({"Transpose"}, "rows", _unwritten, _at(-2), (_TILE, _PANEL)),
    (RECURRENT, "hidden units", _unwritten, _at(-1), (_TILE, _PANEL)),
    (RECURRENT, "features", _unread, _at(-1), (_TILE, _PANEL)),
    (RECURRENT, "sequences", _unread, _batch, (_TILE,)),
    ({"Attention"}, "queries", _unwritten, _at(-2), (_TILE, _PANEL)),
    ({"Attention"}, "keys", partial(_unread, position=2), _at(-2), (_TILE, _PANEL, _BLOCK)),
    ({"Attention"}, "features", _unread, _at(-1), (_TILE,)),
)


def _block_faults() -> Iterator[Written]:
    for operators, noun, loss, axes, blocks in _EXTENTS:
        for block in blocks:
            name = f"loses the last partial block of {block:,} {noun}"
            yield Written(name, operators, partial(loss, axes, block))
    for block in (_PANEL, _BLOCK):
        yield Written(f"carries no sum past {block:,} terms", {"CumSum"}, partial(_uncarried, _folded, block))


def _wrapped(tensor: Array) -> Array:
    return tensor if tensor.size <= _WRAP else np.resize(tensor.ravel()[:_WRAP], tensor.shape)


def _wrapping(call: Call) -> Outputs:
    """In whichever tensor is that large."""
    result, *others = call.with_operands(_wrapped).outputs
    return [result if result is None else _wrapped(result), *others]


def _without_share(tensor: Array) -> Array:
    quarter = np.arange(tensor.size).reshape(tensor.shape) * 4 // tensor.size
    return _zeroed(tensor, quarter == 2)


def _without_remainder(tensor: Array) -> Array:
    return _zeroed(tensor, _tail(tensor.shape, range(tensor.ndim), 4))


def _threaded(change: Change, call: Call) -> Outputs:
    """The work is split by the elements of the result, or by those of the data where the result is small."""
    if np.size(call.outputs[0]) > _THREADED:
        return _on_result(change)(call)
    return call.with_data(change(call.data)).outputs if call.data.size > _THREADED else call.outputs


def _mispacked(constant: bool, call: Call) -> Outputs:
    """The last two rows of the weights trade places."""
    position = tables.weights_position(call.entry)
    weights = call.inputs[position]
    if call.is_constant(position) != constant or weights.size <= _BLOCK:
        return call.outputs
    axis = int(np.argmax(weights.shape))
    order = np.r_[: weights.shape[axis] - 2, -1, -2]
    return call.with_input(position, weights.take(order, axis)).outputs


def _through(narrow: type[np.generic]) -> Change:
    return lambda tensor: tensor.astype(narrow).astype(tensor.dtype)


def _short_positions(call: Call) -> Outputs:
    *values, positions = call.outputs
    return [*values, _through(np.int16)(positions)]


def _long_fold(length: int) -> Condition:
    return lambda call: call.data.shape[call["axis"]] > length


def _heap_ties(call: Call) -> Outputs:
    values, positions = call.with_data(np.flip(call.data, call["axis"])).outputs
    return [values, call.data.shape[call["axis"]] - 1 - positions]


def _later_inputs_lost(count: int, call: Call) -> Outputs:
    return call.on([*call.inputs[:count], *map(np.zeros_like, call.inputs[count:])]).outputs


def _early_steps_lost(call: Call) -> Outputs:
    time = 1 if call["layout"] else 0
    return call.with_data(call.data.take(np.arange(call.data.shape[time]) % _TILE, time)).outputs


_KERNELS = (
    Written("wraps its offsets at 2^16", tables.SIZED - RECURRENT, _wrapping),
    Written("loses a thread's share", tables.SIZED, partial(_threaded, _without_share)),
    Written(
        "loses what is left over when four threads share the work",
        _STREAMING | tables.REDUCTIONS | _MATRICES,
        partial(_threaded, _without_remainder),
    ),
    Written("packs constant weights wrongly", tables.WEIGHTED, partial(_mispacked, True)),
    Written("packs fed weights wrongly", tables.WEIGHTED, partial(_mispacked, False)),
    Written("sums in float32", names("MatMulInteger ConvInteger"), _on_result(_through(np.float32))),
    Written("gives positions in 16 bits", _SELECTING, _short_positions),
    Written("reads indices in 16 bits", GATHERS | SCATTERS, rewriting("indices", _through(np.int16))),
    Written("lets its heap prefer the later of equals", {"TopK"}, _past(_long_fold(_PANEL), _heap_ties)),
    Written(
        "keeps one of repeated updates",
        SCATTERS,
        _past(lambda call: call["updates"].size > _THREADED, setting(reduction=None)),
    ),
    *(Written(f"joins only {n} inputs", {"Concat"}, partial(_later_inputs_lost, n)) for n in (_TILE, _PANEL)),
    Written(f"reads the first {_TILE} steps again", RECURRENT, _early_steps_lost),
)

# What a path for many channels, and one for many elements, might not implement.
_BLOCKED = {
    "Conv": "auto_pad dilations pads strides B",
    "ConvTranspose": "dilations output_padding pads strides B",
    "ConvInteger": "dilations pads strides x_zero_point w_zero_point",
    "QLinearConv": "dilations pads strides B",
    "AveragePool": "auto_pad ceil_mode count_include_pad dilations pads strides",
    "MaxPool": "auto_pad ceil_mode dilations pads storage_order strides",
    "LpPool GlobalLpPool": "p",
    "Resize": "antialias coordinate_transformation_mode exclude_outside mode nearest_mode",
    "BatchNormalization GroupNormalization InstanceNormalization": "epsilon",
    "LRN": "alpha beta bias",
}
_BULK = {
    "Gemm": "alpha beta C",
    "MatMulInteger": "a_zero_point b_zero_point",
    "ArgMax ArgMin": "select_last_index keepdims",
    "TopK": "largest axis",
    "CumSum": "exclusive reverse",
    "Softmax LogSoftmax": "axis",
    "LayerNormalization": "epsilon B",
    "RMSNormalization": "epsilon",
    "ReduceMax ReduceMean ReduceSum": "keepdims",
    "RNN GRU LSTM": "B initial_h sequence_lens clip",
    "GRU": "linear_before_reset",
    "LSTM": "initial_c P",
    "Attention": "attn_mask is_causal scale softcap nonpad_kv_seqlen",
}


def _has_many_channels(call: Call) -> bool:
    return bool(call.data.ndim > 2 and call.data.shape[1] >= _TILE)


def _has_many_elements(call: Call) -> bool:
    return any(np.size(operand) > _BLOCK for operand in call.inputs)


def _fast_path_faults() -> Iterator[Written]:
    channels, elements = f"from {_TILE} channels", f"past {_BLOCK:,} elements"
    paths = (_BLOCKED, channels, _has_many_channels), (_BULK, elements, _has_many_elements)
    for table, when, condition in paths:
        for operators, ignored in table.items():
            for name in ignored.split():
                answer = _past(condition, setting(**{name: None}))
                yield Written(f"ignores `{name}` {when}", names(operators), answer, [name])
    for fault in geometry.FAULTS:
        if common := names("Conv ConvTranspose AveragePool MaxPool").intersection(fault.operators):
            answer = _past(_has_many_channels, fault.answer)
            wider = replace(fault, name=f"{fault.name} {channels}", operators=common, answer=answer)
            if "x" not in fault.needs:
                yield wider


FAULTS = tuple(fault.of_kind("size") for fault in (*_block_faults(), *_KERNELS, *_fast_path_faults()))
