"""What Python runtimes take and return, to and from our values.

A declared type settles only what the Python object leaves open, such as the element type of a plain number.
An array keeps its own type and shape, so that a wrong one is seen.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import TypeProto, ValueInfoProto

from onnx_conformance.errors import MarshallingError
from onnx_conformance.values import Array, Value
from onnx_conformance.values.proto import ValueMessage, from_proto
from onnx_conformance.values.raw import from_strings, string_bytes, string_text
from onnx_conformance.values.types import BY_CODE, BY_NAME, STRING, element_type


def plain_input(value: Value, scalar: Callable[[Array], object] = np.ndarray.item) -> object:
    """Maps hold Python numbers and strings, by the custom of most Python runtimes, or what `scalar` makes."""
    if isinstance(value, list):
        return [plain_input(item, scalar) for item in value]
    if isinstance(value, dict):
        return {k: scalar(v) if isinstance(v, np.ndarray) and not v.ndim else v for k, v in value.items()}
    return value


def graph_outputs(result: object, declared: list[ValueInfoProto]) -> list[Value]:
    """The outputs in order, from a list, a tuple, a mapping by name, or the one output by itself."""
    if isinstance(result, Mapping) and all(output.name in result for output in declared):
        result = [result[output.name] for output in declared]
    elif not isinstance(result, list | tuple):
        result = [result]
    types = [output.type for output in declared] + [TypeProto()] * len(result)
    try:
        return [as_value(item, type_) for item, type_ in zip(result, types, strict=False)]
    except (TypeError, ValueError, OverflowError) as error:
        raise MarshallingError(f"an output is no ONNX value: {error}") from None


def as_value(item: object, declared: TypeProto) -> Value:
    if declared.HasField("optional_type"):
        declared = declared.optional_type.elem_type
    if item is None:
        return None
    if isinstance(item, ValueMessage):
        return from_proto(item)
    if isinstance(item, Mapping):
        return {_key(key): as_value(value, declared.map_type.value_type) for key, value in item.items()}
    if isinstance(item, list | tuple):
        nested_numbers = declared.HasField("tensor_type") and not any(np.ndim(m) and _typed(m) for m in item)
        if not nested_numbers:
            return [as_value(member, declared.sequence_type.elem_type) for member in item]
    return _tensor(item, declared.tensor_type.elem_type)


def _tensor(item: Any, declared_code: int) -> Array:
    if hasattr(item, "detach") and hasattr(item, "cpu"):
        item = _from_torch(item.detach().cpu())
    elif not hasattr(item, "__array__") and callable(getattr(item, "numpy", None)):
        item = item.numpy()
    tensor = np.asarray(item)
    declared = BY_CODE.get(declared_code)
    if element_type(tensor) is STRING:
        if not all(isinstance(element, str | bytes) for element in tensor.flat):
            raise TypeError(f"it is a {type(item).__name__} that holds neither numbers nor strings")
        return from_strings(map(string_bytes, tensor.flat), tensor.shape)
    if declared and not _typed(item) and (tensor.size == 0 or _same_family(tensor, declared.kind)):
        return np.array(item, declared.dtype)
    return tensor


def _typed(item: object) -> bool:
    return hasattr(item, "dtype") or hasattr(item, "__array__")


def _same_family(tensor: Array, kind: str) -> bool:
    return element_type(tensor).kind.removeprefix("u") == kind.removeprefix("u")


def _from_torch(tensor: Any) -> Array:
    """NumPy gets bfloat16 and float8 from torch only by way of float32, which holds them exactly."""
    name = str(getattr(tensor, "dtype", "")).removeprefix("torch.").replace("_", "").removesuffix("fnu")
    if name.startswith(("bfloat16", "float8")):
        type_ = BY_NAME[name]
        return np.asarray(tensor.float().numpy()).astype(type_.dtype)
    return np.asarray(tensor.numpy())


def _key(key: object) -> int | str:
    if isinstance(key, bytes):
        return string_text(key)
    if isinstance(key, str):
        return str(key)
    if isinstance(key, int | np.integer):
        return int(key)
    raise TypeError(f"a map has a key of the type {type(key).__name__}")
