"""Operators on sequences and optionals. A sequence is a list, and an absent optional None."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from onnx import TypeProto

from onnx_conformance.arithmetic.context import open_question
from onnx_conformance.arithmetic.enclosures import Operand, Tensor
from onnx_conformance.operators.rearranging.definitions import pieces
from onnx_conformance.operators.registry import operator
from onnx_conformance.operators.shared.positions import integers, sole
from onnx_conformance.values import Array


@operator("SequenceEmpty", 11)
def sequence_empty(*, dtype: int | None = None) -> list[Array]:
    """`dtype` shows only in the type of the output."""
    return []


@operator("SequenceConstruct", 11)
def sequence_construct(*tensors: Tensor) -> Operand:
    return list(tensors)


@operator("SequenceLength", 11)
def sequence_length(sequence: list[Tensor]) -> Array:
    return np.array(len(sequence), dtype=np.int64)


@operator("SequenceAt", 11)
def sequence_at(sequence: list[Tensor], position: Array) -> Operand:
    return sequence[_place(position, len(sequence), len(sequence) - 1)]


@operator("SequenceErase", 11)
def sequence_erase(sequence: list[Tensor], position: Array | None = None) -> Operand:
    place = _place(position, len(sequence), len(sequence) - 1)
    return [*sequence[:place], *sequence[place + 1 :]]


@operator("SequenceInsert", 11)
def sequence_insert(sequence: list[Tensor], tensor: Tensor, position: Array | None = None) -> Operand:
    place = _place(position, len(sequence), len(sequence))
    return [*sequence[:place], tensor, *sequence[place:]]


@operator("SplitToSequence", 11, 24, monotone=True)
def split_to_sequence(x: Array, split: Array | None = None, *, axis: int, keepdims: int) -> list[Array]:
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    if split is None:
        return [piece if keepdims else np.squeeze(piece, axis) for piece in pieces(x, [1] * extent, axis)]
    if split.ndim:
        open_question("split-to-sequence-zero", split == 0)
        return pieces(x, integers(split), axis)
    if (size := int(split)) <= 0:
        raise ValueError(f"a scalar split must be positive, not {size}")
    return pieces(x, [min(size, extent - start) for start in range(0, extent, size)], axis)


@operator("ConcatFromSequence", 11, monotone=True)
def concat_from_sequence(sequence: list[Array], *, axis: int, new_axis: int) -> Array:
    return np.stack(sequence, axis) if new_axis else np.concatenate(sequence, axis)


@operator("Optional", 15, 28)
def optional(element: Operand = None, *, type: TypeProto | None = None) -> Operand:
    if element is None and type is None:
        raise ValueError("an empty optional needs the attribute type")
    return element


@operator("OptionalHasElement", 15, 18, 28)
def optional_has_element(x: Operand = None) -> Array:
    return np.array(x is not None)


@operator("OptionalGetElement", 15, 18, 28)
def optional_get_element(x: Operand) -> Operand:
    if x is None:
        raise ValueError("the optional has no element")
    return x


def _place(position: Array | None, length: int, last: int) -> int:
    """A position from -length to `last`, counted from the front. By default it is the last."""
    given = last if position is None else int(sole(position, "position"))
    if not -length <= given <= last:
        raise ValueError(f"position {given} is outside a sequence of {length} tensors")
    return given + length if given < 0 else given
