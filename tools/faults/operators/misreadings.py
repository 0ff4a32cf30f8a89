"""Faults at edges that one operator has, and in operands that are read, but wrongly."""

from collections.abc import Callable

import numpy as np

from onnx_conformance.values import Array
from tools.faults.operators import tables
from tools.faults.operators.fault import (
    Answer,
    Call,
    Outputs,
    Written,
    changed,
    on_results,
    rewriting,
    setting,
)
from tools.faults.operators.tables import RECURRENT, TREES, names


def _exchanging(first: str, second: str) -> Answer:
    return lambda call: call.but(**{first: call[second], second: call[first]}).outputs


def _zero_for_nothing(call: Call) -> Outputs:
    return changed(call.outputs, np.zeros_like) if call.data.size == 0 else call.outputs


def _scalar_as_vector(call: Call) -> Outputs:
    return call.with_data(np.atleast_1d(call.data)).outputs


def _minus_zero_kept(call: Call) -> Outputs:
    return [np.where(call.data == 0, call.data, call.outputs[0])]


def _starting_at_zero(pick: Callable[[Array, Array], Array]) -> Answer:
    def answer(call: Call) -> Outputs:
        first, *others = call.outputs
        return [np.asarray(pick(first, np.zeros_like(first))), *others] if call.data.size else call.outputs

    return answer


def _floored_division(call: Call) -> Outputs:
    a, b = call.inputs
    return [np.asarray(a // b)] if a.dtype.kind == "i" and a.shape == b.shape else call.outputs


def _nan_is_false(call: Call) -> Outputs:
    (result,) = call.outputs
    return [np.asarray(result & (call.data == call.data))] if result.dtype == bool else call.outputs


def _back_to_the_front(call: Call) -> Outputs:
    if call["steps"] is None:
        return call.outputs
    ends, limits = call["ends"], np.iinfo(call["ends"].dtype)
    return call.but(ends=np.where((ends == limits.max) & (call["steps"] < 0), limits.min, ends)).outputs


_EDGES = (
    Written(
        "gives 0 for a reduction of nothing",
        names("ReduceProd ReduceLogSum ReduceLogSumExp"),
        _zero_for_nothing,
    ),
    Written("gives 0 for a reduction of nothing", names("ReduceMax ReduceMin"), _zero_for_nothing),
    Written("drops C when the inner length is 0", {"Gemm"}, _zero_for_nothing),
    Written("takes a scalar for a vector", names("NonZero Shape Unsqueeze"), _scalar_as_vector),
    Written("keeps the sign of zero", {"Abs"}, _minus_zero_kept),
    Written(
        "starts its maximum at 0", names("ReduceMax GlobalMaxPool MaxPool Max"), _starting_at_zero(np.maximum)
    ),
    Written("starts its minimum at 0", names("ReduceMin Min"), _starting_at_zero(np.minimum)),
    Written("floors an integer quotient", {"Div"}, _floored_division, since=6),
    Written("casts NaN to false", names("Cast CastLike"), _nan_is_false, since=13),
    Written("slices backward to the front for the greatest `ends`", {"Slice"}, _back_to_the_front, ["steps"]),
    Written("turns NaN into infinity", tables.FUNCTIONS, on_results(lambda x: np.where(x != x, np.inf, x))),
)


def _one_axis(call: Call) -> Outputs:
    """Only the first of several axes is reduced."""
    axes = call["axes"]
    return call.outputs if axes is None else call.but(axes=axes[:1]).outputs


def _two_operands(call: Call) -> Outputs:
    if len(call.inputs) < 3:
        return call.outputs
    return call.on([*call.inputs[:2], *[call.inputs[1]] * (len(call.inputs) - 2)]).outputs


def _gates_exchanged(call: Call) -> Outputs:
    """The first two gates trade places, as in frameworks that order them otherwise."""
    size = call["R"].shape[-1]
    order = np.r_[size : 2 * size, :size, 2 * size : call["R"].shape[1]]
    return call.but(W=call["W"][:, order], R=call["R"][:, order]).outputs


def _half_of_bias(bias: Array) -> Array:
    return np.where(np.arange(bias.shape[-1]) < bias.shape[-1] // 2, bias, np.zeros_like(bias))


def _when(name: str, value: object, answer: Answer) -> Answer:
    return lambda call: answer(call) if call[name] == value else call.outputs


def _running_statistics(call: Call) -> Outputs:
    if not call["training_mode"]:
        return call.outputs
    x, *parameters = (operand.astype(np.float64) for operand in call.inputs)
    scale, bias, mean, variance = (p.reshape(-1, *[1] * (x.ndim - 2)) for p in parameters)
    y = (x - mean) / np.sqrt(variance + call["epsilon"]) * scale + bias
    return [y.astype(call.data.dtype), *call.outputs[1:]]


def _split_evenly(call: Call) -> Outputs:
    return call.but(split=None, num_outputs=len(call.outputs)).outputs


def _clamped_write(call: Call) -> Outputs:
    room = call.data.shape[call["axis"]] - call["update"].shape[call["axis"]]
    return rewriting("write_indices", lambda indices: np.minimum(indices, room))(call)


def _counting(positions: Array) -> Array:
    return np.broadcast_to(np.arange(positions.shape[-1]), positions.shape)


_MISREADINGS = (
    Written(
        "trains with the running statistics", {"BatchNormalization"}, _running_statistics, ["training_mode"]
    ),
    Written("always splits evenly", {"Split"}, _split_evenly, ["num_outputs"]),
    Written("counts the positions from 0", {"RotaryEmbedding"}, rewriting("position_ids", _counting)),
    Written("ignores the past", {"Attention"}, setting(past_key=None, past_value=None)),
    Written("applies no decay", {"LinearAttention"}, rewriting("decay", np.zeros_like)),
    Written("takes `beta` for 1", {"LinearAttention"}, rewriting("beta", np.ones_like)),
    Written("exchanges the batch and time axes", {"ReverseSequence"}, _exchanging("batch_axis", "time_axis")),
    Written("clamps where it should wrap", {"TensorScatter"}, _when("mode", "circular", _clamped_write)),
    Written("starts with one empty tensor", {"SequenceEmpty"}, lambda _: [[np.zeros(0, np.float32)]]),
    Written("reduces only the first of its axes", tables.REDUCTIONS, _one_axis),
    Written("looks at only two operands", names("Sum Mean Max Min Concat SequenceConstruct"), _two_operands),
    Written("joins along axis 0", names("Concat ConcatFromSequence"), setting(axis=0)),
    Written("applies the inverse of `perm`", {"Transpose"}, rewriting("perm", np.argsort)),
    Written("takes the other branch", {"If"}, _exchanging("then_branch", "else_branch")),
    Written("exchanges the first two gates", {"GRU", "LSTM"}, _gates_exchanged),
    Written("drops the recurrent half of the bias", RECURRENT, rewriting("B", _half_of_bias)),
    Written(
        "exchanges the branches",
        TREES,
        _exchanging("nodes_truenodeids", "nodes_falsenodeids"),
        ["nodes_modes"],
    ),
    Written(
        "exchanges its operands",
        names("StringConcat GeGLU SwiGLU"),
        lambda call: call.on(call.inputs[::-1]).outputs,
    ),
    Written("takes one group for all channels", {"GroupNormalization"}, setting(num_groups=1), since=21),
    Written(
        "has a fixed coefficient when it antialiases",
        {"Resize"},
        _when("antialias", 1, setting(cubic_coeff_a=-0.5)),
        ["antialias"],
    ),
    Written(
        "rounds to nearest where `nearest_mode` is floor",
        {"Resize"},
        _when("nearest_mode", "floor", setting(nearest_mode=None)),
        ["nearest_mode"],
    ),
    Written(
        "has no special case for an output of length 1",
        {"Resize"},
        rewriting("coordinate_transformation_mode", lambda mode: mode.removeprefix("pytorch_")),
        ["coordinate_transformation_mode"],
    ),
    Written(
        "searches instead of matching the whole string",
        {"RegexFullMatch"},
        rewriting("pattern", ".*(?:{}).*".format),
    ),
    Written(
        "counts one element too few",
        names("Size SequenceLength"),
        on_results(lambda count: np.maximum(count - 1, 0)),
    ),
    Written("gives the shape backwards", {"Shape"}, on_results(np.flip)),
    Written("negates its answer", names("OptionalHasElement"), on_results(np.logical_not)),
)


FAULTS = (*_EDGES, *_MISREADINGS)
