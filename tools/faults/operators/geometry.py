"""Faults in the geometry of sliding windows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tools.faults.operators.fault import (
    Call,
    Outputs,
    Written,
    rewriting,
)
from tools.faults.operators.tables import CONVOLUTIONS, POOLS, WINDOWS, weights_position


def _backwards(values: Sequence[int]) -> Sequence[int]:
    return values[::-1]


def _halves(pads: Sequence[int]) -> tuple[list[int], list[int]]:
    return list(pads[: len(pads) // 2]), list(pads[len(pads) // 2 :])


def same_padded(call: Call, shape: Sequence[int], dilations: Sequence[int] | None) -> Outputs:
    """With the SAME padding that suits data of this shape and these dilations."""
    if not call["auto_pad"].startswith("SAME"):
        return call.outputs
    kernel = call["kernel_shape"] or call.inputs[weights_position(call.entry)].shape[2:]
    reach = (np.array(kernel) - 1) * (dilations or 1) + 1
    sizes, strides = np.array(shape[2:]), np.array(call["strides"] or 1)
    total = np.maximum((-(-sizes // strides) - 1) * strides + reach - sizes, 0)
    before = total // 2 if call["auto_pad"] == "SAME_UPPER" else total - total // 2
    return call.but(auto_pad=None, pads=[*before.tolist(), *(total - before).tolist()]).outputs


def _same_padding_undilated(call: Call) -> Outputs:
    return same_padded(call, call.data.shape, None) if call["dilations"] else call.outputs


def _zero_padded(call: Call) -> Outputs:
    if not any(call["pads"] or ()):
        return call.outputs
    margins = [(0, 0), (0, 0), *zip(*_halves(call["pads"]), strict=True)]
    values = call.but(pads=None).with_data(np.pad(call.data, margins)).outputs[0]
    return [values, *call.outputs[1:]] if values.shape == call.outputs[0].shape else call.outputs


def _end_pads_uncounted(call: Call) -> Outputs:
    if not (call["count_include_pad"] and call["pads"]):
        return call.outputs
    before, after = _halves(call["pads"])
    padded = np.pad(call.data, [(0, 0), (0, 0), *((size, 0) for size in before)])
    return call.but(pads=[0] * len(before) + after, count_include_pad=0).with_data(padded).outputs


def _kernel_flipped(call: Call) -> Outputs:
    name = "W" if call["W"] is not None else "w"
    return call.but(**{name: np.flip(call[name], tuple(range(2, call[name].ndim)))}).outputs


def _strides_of_the_kernel(call: Call) -> Outputs:
    return call.but(strides=call["strides"] or call["kernel_shape"]).outputs


def _either_stride_or_dilation(call: Call) -> Outputs:
    return call.but(dilations=None).outputs if max(call["strides"] or [1]) > 1 else call.outputs


def _groups_interleaved(name: str, call: Call) -> Outputs:
    """Channel c is given to group c mod G."""
    channels = np.arange(call[name].shape[1]).reshape(-1, call["group"]).T.ravel()
    return call.but(**{name: call[name][:, channels]}).outputs


def _no_bias_with_groups(call: Call) -> Outputs:
    return call.but(B=None).outputs if call["group"] > 1 else call.outputs


FAULTS = (
    Written(
        "exchanges the padding before and after",
        WINDOWS - {"MaxUnpool"} | {"Pad"},
        rewriting("pads", lambda pads: _halves(pads)[1] + _halves(pads)[0]),
        ["pads"],
    ),
    Written(
        "reads `pads` as pairs for each axis",
        WINDOWS | {"Pad"},
        rewriting("pads", lambda pads: [*pads[::2], *pads[1::2]]),
        ["pads"],
    ),
    Written("reads `strides` backwards", WINDOWS, rewriting("strides", _backwards)),
    Written("reads `dilations` backwards", WINDOWS, rewriting("dilations", _backwards), ["dilations"]),
    Written(
        "sizes SAME padding from the undilated kernel",
        WINDOWS - {"ConvTranspose"},
        _same_padding_undilated,
        ["auto_pad", "dilations"],
    ),
    Written("drops the dilation beside a stride", WINDOWS, _either_stride_or_dilation, ["dilations"]),
    Written("strides by the kernel's size by default", POOLS, _strides_of_the_kernel),
    Written("lets the padding win as zeros", {"MaxPool"}, _zero_padded),
    Written("counts the padding in every mean", {"AveragePool"}, _zero_padded),
    Written("leaves the end padding out of the divisor", POOLS, _end_pads_uncounted, ["count_include_pad"]),
    Written("flips the kernel", CONVOLUTIONS, _kernel_flipped),
    Written(
        "deals the channels to the groups in turn", CONVOLUTIONS, partial(_groups_interleaved, "X"), ["X"]
    ),
    Written(
        "deals the channels to the groups in turn", CONVOLUTIONS, partial(_groups_interleaved, "x"), ["x"]
    ),
    Written("drops the bias beside groups", CONVOLUTIONS, _no_bias_with_groups, ["B"]),
)
