"""Weights that are too large for a protobuf message. They stay in their files, which are mapped."""

import math
import mmap
import os
from pathlib import Path

from onnx import (
    GraphProto,
    ModelProto,
    StringStringEntryProto,
    TensorProto,
    checker,
    load_external_data_for_model,
)
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor, uses_external_data

from onnx_conformance.errors import InputError
from onnx_conformance.model.reading import read_model
from onnx_conformance.model.walking import all_nodes, subgraphs
from onnx_conformance.operators.interpreter import Environment, RunnableGraph
from onnx_conformance.values import Array
from onnx_conformance.values.raw import byte_length, from_raw
from onnx_conformance.values.types import BY_CODE

_MOST_LOADED = 2**30  # bytes of external initializers that are all read into the model
_LEAST_LEFT = 2**16  # bytes; a smaller initializer may state a shape, which inference must be able to read
_UNREADABLE = (checker.ValidationError, OSError, ValueError)


def read_large_model(path: Path) -> ModelProto:
    """The model with its external data, except the large initializers of a model that has many."""
    model = read_model(path, external_data=False)
    _follow_links(model, path)
    folder = data_folder(model, path)
    sizes = [(tensor, _size(tensor)) for tensor in external_initializers(model)]
    too_many = sum(size for _, size in sizes) > _MOST_LOADED
    left = [tensor for tensor, size in sizes if too_many and size >= _LEAST_LEFT]
    for tensor in left:  # so that the loader passes it over
        tensor.data_location = TensorProto.DEFAULT
    try:
        load_external_data_for_model(model, str(folder))
    except _UNREADABLE as error:
        raise InputError(f"cannot read the external data of {path}: {error}") from None
    for tensor in left:
        tensor.data_location = TensorProto.EXTERNAL
    return model


def data_folder(model: ModelProto, path: Path) -> Path:
    """The folder of the model's file; or, where that is a link without the data beside it, its target's."""
    folder = path.absolute().parent
    beside = all(os.path.lexists(folder / place.value) for place in _locations(model))
    return folder if beside else path.resolve().parent


def _follow_links(model: ModelProto, path: Path) -> None:
    """In a model hub's cache the model and its data are links into one folder, and onnx follows no link."""
    home = path.resolve().parent
    for place in _locations(model) if path.is_symlink() else ():
        link = path.parent / place.value
        if os.path.islink(link) and (target := Path(os.path.realpath(link))).is_relative_to(home):
            place.value = target.relative_to(home).as_posix()


def _locations(model: ModelProto) -> list[StringStringEntryProto]:
    nodes = list(all_nodes(model))
    graphs = [model.graph, *(graph for node in nodes for graph in subgraphs(node))]
    tensors = [tensor for graph in graphs for tensor in graph.initializer]
    tensors += [tensor for node in nodes for each in node.attribute for tensor in (each.t, *each.tensors)]
    entries = (entry for tensor in tensors if uses_external_data(tensor) for entry in tensor.external_data)
    return [entry for entry in entries if entry.key == "location"]


def external_initializers(model: ModelProto) -> list[TensorProto]:
    return [tensor for tensor in model.graph.initializer if uses_external_data(tensor)]


def stepwise_graph(model: ModelProto, folder: Path | None) -> RunnableGraph:
    """The graph for a caller who takes its nodes one by one. `folder` has the model's external data."""
    graph, external = model.graph, external_initializers(model) if folder else []
    if external:
        inside = [tensor for tensor in graph.initializer if not uses_external_data(tensor)]
        graph = GraphProto(node=graph.node, initializer=inside, sparse_initializer=graph.sparse_initializer)
    try:
        runnable = RunnableGraph(graph, Environment.of(model), steps=False)
        runnable.initializers |= {tensor.name: _mapped(tensor, folder) for tensor in external if folder}
    except (*_UNREADABLE, IndexError, MemoryError) as error:
        raise InputError(f"an initializer of the model cannot be read: {error}") from None
    return runnable


def _size(tensor: TensorProto) -> int:
    type_ = BY_CODE.get(tensor.data_type)
    return byte_length(type_, math.prod(tensor.dims)) if type_ else 0


def _mapped(tensor: TensorProto, folder: Path) -> Array:
    place = ExternalDataInfo(tensor)
    # Reading one byte through onnx applies its rules on where a model may point.
    probe = TensorProto(name=tensor.name, data_location=TensorProto.EXTERNAL)
    probe.external_data.add(key="location", value=place.location)
    probe.external_data.add(key="length", value="1")
    load_external_data_for_tensor(probe, str(folder))
    offset, size = place.offset or 0, _size(tensor)
    skipped = offset % mmap.ALLOCATIONGRANULARITY
    with (folder / place.location).open("rb") as file:
        data = mmap.mmap(file.fileno(), skipped + size, access=mmap.ACCESS_READ, offset=offset - skipped)
    return from_raw(memoryview(data)[skipped:], BY_CODE[tensor.data_type], tensor.dims)
