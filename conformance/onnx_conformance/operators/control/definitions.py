"""Operators that run subgraphs. Inexact values pass through them with their bounds."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from onnx import ValueInfoProto

from onnx_conformance.arithmetic.context import no_bound, open_question
from onnx_conformance.arithmetic.enclosures import Operand, Tensor, as_tensor, is_exact, monotone, value_of
from onnx_conformance.operators.interpreter import Subgraph
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import Ints, integers, sole, zero_of
from onnx_conformance.values import Array
from onnx_conformance.values.types import BY_CODE

Outputs = tuple[Operand, ...]


@operator("If", 1, 11, 13, 16, 19, 21, 23, 24, 25)
def if_(cond: Array, *, then_branch: Subgraph, else_branch: Subgraph) -> Outputs:
    return tuple(then_branch() if sole(cond, "cond") else else_branch())


@operator("Loop", 1, 11, 13, 16, 19, 21, 23, 24, 25)
def loop(trips: Array | None = None, cond: Array | None = None, *initial: Operand, body: Subgraph) -> Outputs:
    """Without `cond`, the condition that the body yields is ignored."""
    if trips is None and cond is None:
        raise ValueError("a loop with neither a trip count nor a condition never ends")
    _check_arity(body, 2 + len(initial), 1 + len(initial))
    limit = np.inf if trips is None else sole(trips, "M")
    going: Operand = np.array(True) if cond is None else cond
    carried, rows = list(initial), list[list[Operand]]()
    while len(rows) < limit and (cond is None or _holds(going)):
        going, *results = body(np.array(len(rows), dtype=np.int64), going, *carried)
        carried = results[: len(initial)]
        rows.append(results[len(initial) :])
    trial = partial(body, np.array(0, dtype=np.int64), going, *initial)
    return (*carried, *_scan_outputs(rows, body, 1 + len(initial), trial))


@operator("Scan", 9, 11, 16, 19, 21, 23, 24, 25)
def scan(
    *inputs: Tensor,
    body: Subgraph,
    num_scan_inputs: int,
    scan_input_axes: Ints = None,
    scan_input_directions: Ints = None,
    scan_output_axes: Ints = None,
    scan_output_directions: Ints = None,
) -> Outputs:
    if not 1 <= num_scan_inputs <= len(inputs):
        raise ValueError(f"num_scan_inputs is {num_scan_inputs}, but there are {len(inputs)} inputs")
    n = len(inputs) - num_scan_inputs
    _check_arity(body, len(inputs), n)
    scanned = _each(_time_first, inputs[n:], scan_input_axes, scan_input_directions)
    if len({x.shape[0] for x in scanned}) != 1:
        raise ValueError(f"the scan inputs have different lengths: {[x.shape[0] for x in scanned]}")
    state, rows = list[Operand](inputs[:n]), []
    for t in range(scanned[0].shape[0]):
        results = body(*state, *(_indexed(x, t) for x in scanned))
        state = results[:n]
        rows.append(results[n:])

    def trial() -> list[Operand]:
        return body(*state, *(np.broadcast_to(zero_of(value_of(x)), x.shape[1:]) for x in scanned))

    stacked = _scan_outputs(rows, body, n, trial)
    return (*state, *_each(_time_placed, stacked, scan_output_axes, scan_output_directions))


@operator("Scan", 8)
def scan_8(
    sequence_lens: Array | None,
    *inputs: Tensor,
    body: Subgraph,
    num_scan_inputs: int,
    directions: Ints = None,
) -> Outputs:
    """Axis 0 of every input and output is the batch, and each sample is scanned alone."""
    n = len(inputs) - num_scan_inputs
    batch, longest = inputs[-1].shape[:2]
    lengths = [longest] * batch if sequence_lens is None else integers(sequence_lens)
    if len(lengths) != batch or not all(0 <= length <= longest for length in lengths):
        raise ValueError(f"sequence_lens {lengths} do not fit {batch} sequences of at most {longest}")

    def padded(x: Array) -> Array:
        open_question("scan-8-padding", len(x) < longest)
        return np.concatenate([x, np.broadcast_to(zero_of(x), (longest - len(x), *x.shape[1:]))])

    samples = []
    for b, length in enumerate(lengths):
        own = [_indexed(x, b) for x in inputs[:n]] + [_indexed(x, b, slice(length)) for x in inputs[n:]]
        outputs = scan(*own, body=body, num_scan_inputs=num_scan_inputs, scan_input_directions=directions)
        samples.append([*outputs[:n], *(monotone(padded, [x]) for x in outputs[n:])])
    return tuple(monotone(np.stack, [list(column)]) for column in zip(*samples, strict=True))


@operator("SequenceMap", 17)
def sequence_map(sequence: list[Tensor], *others: Operand, body: Subgraph) -> Outputs:
    _check_arity(body, 1 + len(others), 1)
    columns = [other if isinstance(other, list) else [other] * len(sequence) for other in others]
    if any(len(column) != len(sequence) for column in columns):
        raise ValueError("the input sequences have different lengths")
    rows = [body(*sample) for sample in zip(sequence, *columns, strict=True)]
    return tuple([row[k] for row in rows] for k in range(len(body.proto.output)))


def _check_arity(body: Subgraph, inputs: int, least_outputs: int) -> None:
    if len(body.proto.input) != inputs or len(body.proto.output) < least_outputs:
        raise ValueError(f"the body must have {inputs} inputs and at least {least_outputs} outputs")


def _holds(condition: Operand) -> bool:
    no_bound("rounding decides whether a loop goes on", not is_exact(condition))
    return bool(sole(value_of(as_tensor(condition)), "the condition"))


def _indexed(x: Tensor, *leading: int | slice) -> Tensor:
    return monotone(lambda tensor: tensor[(*leading, ...)], [x])


def _time_first(x: Array, axis: int, backward: int) -> Array:
    return np.moveaxis(x, normalize_axis_index(axis, x.ndim), 0)[:: -1 if backward else 1]


def _time_placed(x: Array, axis: int, backward: int) -> Array:
    return np.moveaxis(x[:: -1 if backward else 1], 0, axis)


def _each(move: Callable[..., Array], tensors: Sequence[Operand], axes: Ints, backward: Ints) -> list[Tensor]:
    """Apply `move` to each tensor with its own axis and direction, both of which default to 0."""
    zeros = [0] * len(tensors)
    if any(len(given) != len(tensors) for given in (axes or zeros, backward or zeros)):
        raise ValueError(f"a list of axes or directions must have {len(tensors)} entries")
    triples = zip(tensors, axes or zeros, backward or zeros, strict=True)
    return [monotone(partial(move, axis=axis, backward=flag), [x]) for x, axis, flag in triples]


def _scan_outputs(
    rows: Sequence[Sequence[Operand]], body: Subgraph, first: int, trial: Callable[[], list[Operand]]
) -> list[Operand]:
    """The body's outputs from `first` on, stacked over the iterations.

    After no iteration, the elements' shape and type are those that the body declares, or else those that a
    trial run of it gives.
    """
    if rows:
        return [monotone(np.stack, [list(column)]) for column in zip(*rows, strict=True)]
    empties = [_declared_empty(output) for output in body.proto.output[first:]]
    open_question("scan-output-without-iterations", bool(empties))
    if any(empty is None for empty in empties):
        return [np.empty((0, *x.shape), x.dtype) for x in map(as_tensor, trial()[first:])]
    return [*empties]


def _declared_empty(output: ValueInfoProto) -> Array | None:
    type_ = output.type.tensor_type
    if not (type_.elem_type and type_.HasField("shape")):
        return None
    return np.empty((0, *(dim.dim_value for dim in type_.shape.dim)), BY_CODE[type_.elem_type].dtype)
