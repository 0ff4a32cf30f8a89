"""Values as ONNX's own protobuf messages."""

from typing import TypeAlias

import numpy as np
from google.protobuf.message import DecodeError
from onnx import MapProto, OptionalProto, SequenceProto, TensorProto, numpy_helper

from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import from_raw, from_strings, string_bytes, to_raw
from onnx_conformance.values.types import BY_CODE, STRING, element_type

ValueMessage: TypeAlias = TensorProto | SequenceProto | MapProto | OptionalProto

MESSAGES: dict[str, type[ValueMessage]] = {
    "tensor": TensorProto,
    "sequence": SequenceProto,
    "map": MapProto,
    "optional": OptionalProto,
}
# The `elem_type` code that SequenceProto and OptionalProto share, and the stem of the field that it selects.
_MEMBERS = {1: "tensor", 3: "sequence", 4: "map", 5: "optional"}
ELEMENT_CODES = {kind: code for code, kind in _MEMBERS.items()}


def message_kind(value: Value) -> str:
    """The key in `MESSAGES` of the message that holds this value."""
    if value is None:
        return "optional"
    return "sequence" if isinstance(value, list) else "map" if isinstance(value, dict) else "tensor"


def tensor_to_proto(tensor: Array, name: str = "") -> TensorProto:
    type_ = element_type(tensor)
    proto = TensorProto(dims=tensor.shape, data_type=type_.code, name=name or None)
    if type_ is STRING:
        proto.string_data.extend(string_bytes(element) for element in tensor.flat)
    else:
        proto.raw_data = to_raw(tensor)
    return proto


def tensor_from_proto(proto: TensorProto) -> Array:
    """Decode a tensor whose data is in the message, in any of its fields."""
    type_ = BY_CODE.get(proto.data_type)
    if type_ is None:
        raise ValueError(f"element type {proto.data_type} is unknown")
    if proto.data_location == TensorProto.EXTERNAL:
        raise ValueError(f"the data of tensor {proto.name!r} is in an external file that was not loaded")
    if type_ is STRING:
        return from_strings(proto.string_data, tuple(proto.dims))
    if proto.HasField("raw_data"):
        return from_raw(proto.raw_data, type_, proto.dims[:])
    return numpy_helper.to_array(proto)


def to_proto(value: Value, kind: str | None = None) -> ValueMessage:
    """The message for a value. `kind="optional"` wraps a value that is present."""
    kind = kind or message_kind(value)
    if kind == "optional":
        if value is None:
            return OptionalProto()
        inner = message_kind(value)
        optional = OptionalProto(elem_type=ELEMENT_CODES[inner])
        getattr(optional, f"{inner}_value").CopyFrom(to_proto(value))
        return optional
    if isinstance(value, list):
        return _sequence(value)
    if isinstance(value, dict):
        proto = MapProto(key_type=TensorProto.INT64, values=_sequence(list(value.values())))
        for key in value:
            if isinstance(key, str):
                proto.key_type = TensorProto.STRING
                proto.string_keys.append(string_bytes(key))
            else:
                proto.keys.append(key)
        return proto
    return tensor_to_proto(np.asarray(value))


def _sequence(items: list[Value]) -> SequenceProto:
    inner = "optional" if any(m is None for m in items) else message_kind(items[0]) if items else "tensor"
    sequence = SequenceProto(elem_type=ELEMENT_CODES[inner])
    getattr(sequence, f"{inner}_values").extend(to_proto(item, inner) for item in items)
    return sequence


def from_proto(proto: ValueMessage) -> Value:
    """The value that a tensor, sequence, map or optional message holds."""
    if isinstance(proto, TensorProto):
        return tensor_from_proto(proto)
    if isinstance(proto, MapProto):
        keys: list[int | str] = [*proto.keys, *from_strings(proto.string_keys, [len(proto.string_keys)])]
        values = _members(proto.values)
        if not len(keys) == len(set(keys)) == len(values):
            raise ValueError("a map needs one value for each key, and no key twice")
        return dict(zip(keys, values, strict=True))
    if isinstance(proto, SequenceProto):
        return _members(proto)
    present = [kind for kind in _MEMBERS.values() if proto.HasField(f"{kind}_value")]
    return from_proto(getattr(proto, f"{present[0]}_value")) if present else None


def _members(proto: SequenceProto) -> list[Value]:
    return [from_proto(member) for kind in _MEMBERS.values() for member in getattr(proto, f"{kind}_values")]


def parse_value(data: bytes, kind: str) -> Value:
    """Decode the serialised message of the given kind."""
    try:
        return from_proto(MESSAGES[kind].FromString(data))
    except DecodeError:
        raise ValueError(f"the bytes are not a serialised {MESSAGES[kind].__name__}") from None
