"""Examples with smaller tensors or plainer values. Many are invalid, so the caller tries each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np
from onnx import ModelProto, ValueInfoProto

from onnx_conformance.diagnose.examples import Example
from onnx_conformance.model.walking import all_nodes, subgraphs
from onnx_conformance.values import Array, Value
from onnx_conformance.values.proto import tensor_to_proto
from onnx_conformance.values.types import element_type

Change = Callable[[str, Array], Array]  # gives the tensor itself to leave it alone

_MOST_FOR_A_SHAPE = 8  # elements
_MOST_TO_TRIM = 20  # the extent up to which single elements are taken off


def unshaped(example: Example) -> Example:
    """The model states the extents of its inputs only, so that they are free to change."""
    model = _copy(example.model)
    del model.graph.value_info[:]
    _forget_extents(model.graph.output)
    return Example(model, example.sets)


def _forget_extents(values: Iterable[ValueInfoProto]) -> None:
    for value in values:
        for dim in value.type.tensor_type.shape.dim:
            dim.Clear()


def smaller(example: Example, constants: Mapping[str, Array]) -> dict[object, list[Change]]:
    """For an extent wherever it occurs, and then for each single axis, the ways to shorten it."""
    tensors = [(name, t) for name, t in _tensors(example, constants) if not _may_be_shape(t)]
    axes = {(name, axis, n) for name, t in tensors for axis, n in enumerate(t.shape) if n > 1}
    ways: dict[object, list[Change]] = {}
    for extent in sorted({n for _, _, n in axes}, reverse=True):
        ways[extent] = [partial(_cut_everywhere, extent, kept) for kept in _slices(extent)]
    for name, axis, extent in sorted(axes):
        ways[name, axis, extent] = [partial(_cut_once, name, axis, extent, kept) for kept in _slices(extent)]
    return ways


def plainer(example: Example, constants: Mapping[str, Array]) -> dict[object, list[Change]]:
    """For each tensor of numbers: ones, whole numbers, and tenths."""
    kinds = {name: element_type(tensor) for name, tensor in _tensors(example, constants)}
    forms: tuple[Callable[[Array], Array], ...] = (np.ones_like, np.rint, lambda x: np.round(x, 1))
    return {
        name: [partial(_plain, name, form) for form in (forms if type_.is_float else forms[:1])]
        for name, type_ in kinds.items()
        if type_.is_float or type_.is_integer
    }


def changed(example: Example, constants: Mapping[str, Array], change: Change) -> Example | None:
    """None if the change leaves every tensor as it is."""
    moved: dict[tuple[str, int, int], int] = {}  # from a name, an axis and its extent to the new extent
    altered = set()

    def apply(name: str, value: Value) -> Value:
        if not isinstance(value, np.ndarray) or (result := change(name, value)) is value:
            return value
        altered.add(name)
        pairs = enumerate(zip(value.shape, result.shape, strict=True))
        moved.update({(name, axis, old): new for axis, (old, new) in pairs})
        return result

    sets = tuple({name: apply(name, value) for name, value in feeds.items()} for feeds in example.sets)
    weights = {
        tensor.name: apply(tensor.name, constants[tensor.name]) for tensor in example.model.graph.initializer
    }
    if not altered:
        return None
    model = _copy(example.model)
    for tensor in model.graph.initializer:
        if tensor.name in altered:
            tensor.CopyFrom(tensor_to_proto(np.asarray(weights[tensor.name]), tensor.name))
    for value in model.graph.input:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.HasField("dim_value"):
                dim.dim_value = moved.get((value.name, axis, dim.dim_value), dim.dim_value)
    if any(old != new for (_, _, old), new in moved.items()):  # No checker sees a Loop belie its body.
        for graph in (graph for node in all_nodes(model) for graph in subgraphs(node)):
            _forget_extents((*graph.input, *graph.output, *graph.value_info))
    return Example(model, sets)


def _tensors(example: Example, constants: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    for values in (*example.sets, constants):
        yield from ((name, value) for name, value in values.items() if isinstance(value, np.ndarray))


def _slices(extent: int) -> list[slice]:
    """The shortest first. Both halves are tried, since either may hold the element that matters."""
    half = (extent + 1) // 2
    ends = [(0, 1), (0, 2), (0, half), (extent - half, extent)]
    ends += [(0, extent - 1), (1, extent)] * (extent <= _MOST_TO_TRIM)
    return [slice(start, stop) for start, stop in dict.fromkeys(ends) if stop - start < extent]


def _may_be_shape(tensor: Array) -> bool:
    return tensor.dtype == np.int64 and tensor.ndim == 1 and tensor.size <= _MOST_FOR_A_SHAPE


def _cut_everywhere(extent: int, kept: slice, _: str, tensor: Array) -> Array:
    if _may_be_shape(tensor):
        return np.where(tensor == extent, kept.stop - kept.start, tensor) if extent in tensor else tensor
    if extent not in tensor.shape:
        return tensor
    return tensor[tuple(kept if n == extent else slice(None) for n in tensor.shape)]


def _cut_once(chosen: str, axis: int, extent: int, kept: slice, name: str, tensor: Array) -> Array:
    if name != chosen or tensor.shape[axis : axis + 1] != (extent,):
        return tensor
    return tensor[(*[slice(None)] * axis, kept)]


@np.errstate(all="ignore")
def _plain(chosen: str, form: Callable[[Array], Array], name: str, tensor: Array) -> Array:
    """Zeros throughout would ask another question."""
    if name != chosen:
        return tensor
    plain = np.asarray(form(tensor.astype(np.float64))).astype(tensor.dtype)
    is_same = np.all((plain == tensor) | (tensor != tensor))
    return tensor if is_same or not np.any(plain.astype(np.float64)) else plain


def _copy(model: ModelProto) -> ModelProto:
    copy = ModelProto()
    copy.CopyFrom(model)
    return copy
