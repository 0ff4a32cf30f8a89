"""Values as the protocol carries them: a description in the header, and raw bytes in blobs."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeAlias, TypeGuard, cast

import numpy as np

from onnx_conformance.formats import Json, JsonObject
from onnx_conformance.runner.framing import Oversized
from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import Packed, from_raw, from_strings, string_bytes, to_raw
from onnx_conformance.values.types import BY_NAME, INT64, STRING, ElementType, element_type

Unpack: TypeAlias = Callable[[bytes, ElementType, Sequence[int]], object]
FindBlob: TypeAlias = Callable[[Any], bytes]  # by the `data` of a description: a position or a file name

MAX_DEPTH = 16

_MEMBERS = {
    "tensor": {"kind", "type", "shape", "data"},
    "sequence": {"kind", "items"},
    "map": {"kind", "keys", "values"},
    "absent": {"kind"},
}


def describe_value(value: "Value | Packed", blobs: list[bytes]) -> JsonObject:
    """The description of a value. The bytes of its tensors are appended to `blobs`."""
    if value is None:
        return {"kind": "absent"}
    if isinstance(value, list):
        return {"kind": "sequence", "items": [describe_value(item, blobs) for item in value]}
    if isinstance(value, dict):
        textual = any(isinstance(key, str) for key in value)
        keys = describe_value(np.array(list(value), object if textual else np.int64), blobs)
        return {"kind": "map", "keys": keys, "values": [describe_value(v, blobs) for v in value.values()]}
    type_ = value.type if isinstance(value, Packed) else element_type(value)
    description: JsonObject = {
        "kind": "tensor",
        "type": type_.name,
        "shape": list(value.shape),
        "data": len(blobs),
    }
    if isinstance(value, Packed):
        blobs.append(value.data)
    elif type_ is STRING:
        elements = [string_bytes(element) for element in value.flat]
        description["lengths"] = [len(element) for element in elements]
        blobs.append(b"".join(elements))
    else:
        blobs.append(to_raw(value))
    return description


def read_value(description: Json, blob: FindBlob, tensor: Unpack = from_raw, depth: int = 0) -> Value:
    """The value that a description stands for; `blob` looks up its `data`. Raises ValueError."""
    description = description if isinstance(description, dict) else {}
    kind = description.get("kind")
    if not isinstance(kind, str) or kind not in _MEMBERS:
        raise ValueError(f"a value is an object whose `kind` is one of {', '.join(_MEMBERS)}")
    members = _MEMBERS[kind]
    if kind == "tensor" and description.get("type") == "string":
        members = members | {"lengths"}
    if description.keys() != members:
        raise ValueError(f"this {kind} needs the members {sorted(members)}, not {sorted(description)}")
    if depth > MAX_DEPTH:
        raise ValueError(f"values nest at most {MAX_DEPTH} deep")
    if kind == "tensor":
        return _read_tensor(description, blob(description["data"]), tensor)
    if kind == "absent":
        return None
    items = description["items" if kind == "sequence" else "values"]
    if not isinstance(items, list):
        raise ValueError(f"the content of a {kind} is an array")
    values = [read_value(item, blob, tensor, depth + 1) for item in items]
    if kind == "sequence":
        return values
    return _paired(read_value(description["keys"], blob, tensor, depth + 1), values)


def blob_lookup(blobs: Sequence[bytes], limit: int | None = None) -> FindBlob:
    """The `blob` argument of `read_value` for a message. Each use of a blob counts towards the `limit`."""
    used = 0

    def blob(position: Json) -> bytes:
        nonlocal used
        if type(position) is not int or not 0 <= position < len(blobs):
            raise ValueError(f"there is no blob {position!r:.40}: the message has {len(blobs)}")
        used += len(blobs[position])
        if limit and used > limit:
            raise Oversized(limit)
        return blobs[position]

    return blob


def are_counts(numbers: Json) -> TypeGuard[list[int]]:
    return isinstance(numbers, list) and all(type(n) is int and 0 <= n < 2**63 for n in numbers)


def _read_tensor(description: JsonObject, data: bytes, tensor: Unpack) -> Array:
    name, shape = description["type"], description["shape"]
    type_ = BY_NAME.get(name) if isinstance(name, str) else None
    if type_ is None:
        raise ValueError(f"the element type {name!r:.40} is unknown")
    if not are_counts(shape):
        raise ValueError("a `shape` is an array of integers, none negative")
    if type_ is not STRING:
        return cast(Array, tensor(data, type_, shape))  # an adapter gets back whatever its `unpack` makes
    lengths = description["lengths"]
    if not are_counts(lengths) or sum(lengths) != len(data):
        raise ValueError(f"the `lengths` of the strings do not add up to the {len(data)} bytes of their data")
    return from_strings((data[a:b] for a, b in pairwise(accumulate(lengths, initial=0))), shape)


def _paired(keys: Value, values: list[Value]) -> Value:
    if not isinstance(keys, np.ndarray) or keys.ndim != 1 or element_type(keys) not in (INT64, STRING):
        raise ValueError("the `keys` of a map are an int64 or string tensor of rank 1")
    names = keys.tolist()
    if not len(names) == len(set(names)) == len(values):
        raise ValueError("a map needs one value for each key, and no key twice")
    return dict(zip(names, values, strict=True))
