"""Rules on the tensors and sparse tensors that a model stores."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from onnx import SparseTensorProto, TensorProto

from onnx_conformance.checker.findings import Diagnostic, finding, quoted
from onnx_conformance.checker.outline import Outline
from onnx_conformance.checker.rules.types import element_type_faults
from onnx_conformance.formats.escaping import plural
from onnx_conformance.values.raw import byte_length
from onnx_conformance.values.types import BY_CODE, ElementType

_DATA_FIELDS = (
    "raw_data",
    "float_data",
    "int32_data",
    "string_data",
    "int64_data",
    "double_data",
    "uint64_data",
)
_TYPED_FIELD = {
    "float32": "float_data",
    "complex64": "float_data",
    "float64": "double_data",
    "complex128": "double_data",
    "int64": "int64_data",
    "uint32": "uint64_data",
    "uint64": "uint64_data",
    "string": "string_data",
}
_TOO_MANY = 2**70  # elements: more than any file holds, so that counting may stop here


def check(outline: Outline) -> Iterator[Diagnostic]:
    faulty = set()
    for where, tensor in outline.tensors:
        for fault in tensor_faults(where, tensor, outline.ir_version):
            faulty.add(where)
            yield fault
    for where, sparse in outline.sparse_tensors:
        yield from _sparse(where, sparse, readable=f"{where}.indices" not in faulty)
    for where, attribute, _ in outline.attributes:
        yield from _encoding(where, (attribute.s, *attribute.strings))


def element_count(dims: Iterable[int]) -> int:
    count = 1
    for extent in dims:
        count = min(count * extent, _TOO_MANY)
    return count


def is_external(tensor: TensorProto) -> bool:
    return tensor.data_location == TensorProto.EXTERNAL


def filled_data_fields(tensor: TensorProto) -> list[str]:
    return [name for name in _DATA_FIELDS if len(getattr(tensor, name))]


def label(tensor: TensorProto) -> str:
    return f"the tensor {quoted(tensor.name)}" if tensor.name else "the tensor"


def tensor_faults(where: str, tensor: TensorProto, ir_version: int) -> Iterator[Diagnostic]:
    yield from element_type_faults(where, tensor.data_type, ir_version)
    if min(tensor.dims, default=0) < 0:
        yield finding("dim-negative", where, f"{label(tensor)} has the extent {min(tensor.dims)}")
    elif type_ := BY_CODE.get(tensor.data_type):
        if not is_external(tensor):
            yield from _inline_data(where, tensor, type_)
        elif type_.kind == "string":
            yield finding(
                "tensor-data-field", where, f"{label(tensor)} holds strings, which cannot be external"
            )


def _inline_data(where: str, tensor: TensorProto, type_: ElementType) -> Iterator[Diagnostic]:
    typed = _TYPED_FIELD.get(type_.name, "int32_data")
    permitted = (typed,) if type_.kind == "string" else (typed, "raw_data")
    filled = filled_data_fields(tensor) or [typed]
    if len(filled) > 1 or filled[0] not in permitted:
        message = (
            f"{label(tensor)} has data in {' and '.join(filled)}; {type_} goes in {' or '.join(permitted)}"
        )
        yield finding("tensor-data-field", where, message)
        return
    data, count, raw = getattr(tensor, filled[0]), element_count(tensor.dims), filled[0] == "raw_data"
    packed = raw or type_.bits in (2, 4)  # six-bit elements take one `int32_data` entry each
    wanted = byte_length(type_, count) if packed else count * (2 if type_.kind == "complex" else 1)
    if len(data) != wanted and not tensor.HasField("segment"):
        held = plural(len(data), "byte" if raw else "value")
        message = f"{label(tensor)} has {held} in {filled[0]}, and its shape and type call for {wanted}"
        yield finding("tensor-data-size", where, message)
    elif not len(data):
        return
    elif type_.kind == "string":
        yield from _encoding(where, data)
    elif (stray := _out_of_range(data, type_, raw)) is not None:
        yield finding("tensor-value-range", where, f"{label(tensor)} stores {stray}, which is no {type_}")
    elif packed and (used := count * type_.bits % 8) and data[-1] >> used:
        yield finding("tensor-padding", where, f"{label(tensor)} has bits set after its last element")


def _out_of_range(data: Sequence[int], type_: ElementType, raw: bool) -> int | None:
    if type_.kind == "bool":
        low, high = 0, 1
    elif raw or type_.kind == "complex" or (type_.bits >= 32 and type_.name != "uint32"):
        return None
    elif type_.is_integer and type_.bits >= 8:
        low, high = type_.min, type_.max
    else:  # the bits of one element, or a byte of several
        low, high = 0, 255 if type_.bits in (2, 4) else 2**type_.bits - 1
    numbers = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
    least, greatest = (
        (numbers.min(), numbers.max()) if isinstance(numbers, np.ndarray) else (min(data), max(data))
    )
    return int(least) if least < low else int(greatest) if greatest > high else None


def _encoding(where: str, strings: Iterable[bytes]) -> Iterator[Diagnostic]:
    for string in strings:
        try:
            string.decode()
        except UnicodeDecodeError:
            yield finding("string-not-utf8", where, f"the string {quoted(string)} is not UTF-8")
            return


def _sparse(where: str, sparse: SparseTensorProto, readable: bool) -> Iterator[Diagnostic]:
    dims, indices = list(sparse.dims), sparse.indices
    if min(dims, default=0) < 0:
        yield finding("dim-negative", where, f"the sparse tensor has the extent {min(dims)}")
    elif len(sparse.values.dims) != 1:
        yield finding("sparse-structure", where, "the values of a sparse tensor must be a tensor of rank 1")
    elif (count := sparse.values.dims[0]) <= 0 and not sparse.HasField("indices"):
        return
    elif indices.data_type != TensorProto.INT64 or list(indices.dims) not in ([count], [count, len(dims)]):
        message = f"the indices must be an int64 tensor of shape [{count}] or [{count}, {len(dims)}]"
        yield finding("sparse-structure", where, message)
    elif readable and count and not is_external(indices) and not indices.HasField("segment"):
        raw = indices.raw_data
        numbers = np.frombuffer(raw, "<i8") if raw else np.array(indices.int64_data, np.int64)
        bounds = dims if len(indices.dims) == 2 else [min(element_count(dims), 2**63 - 1)]
        if problem := _index_problem(numbers.reshape(count, len(bounds)), bounds):
            yield finding("sparse-index", f"{where}.indices", problem)


def _index_problem(rows: np.ndarray, bounds: list[int]) -> str | None:
    if not bounds:
        return "a scalar has only one element to index" if len(rows) > 1 else None
    outside = np.flatnonzero(((rows < 0) | (rows >= np.array(bounds))).any(axis=1))
    if outside.size:
        return f"index {outside[0]} lies outside the dense shape"
    steps = np.diff(rows, axis=0)
    decisive = np.take_along_axis(steps, (steps != 0).argmax(axis=1)[:, None], axis=1)
    unordered = np.flatnonzero(decisive <= 0)
    return f"index {unordered[0] + 1} is not greater than the one before it" if unordered.size else None
