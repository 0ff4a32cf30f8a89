"""Values as vector files store them: a protobuf message in base64, or one element and a shape."""

import base64
import math
from collections.abc import Mapping
from typing import cast

import numpy as np

from onnx_conformance.formats import JsonObject
from onnx_conformance.values import Value
from onnx_conformance.values.proto import message_kind, parse_value, to_proto
from onnx_conformance.values.raw import to_raw

_FILL_FROM = 256  # a constant tensor of this many elements is stored as a fill
MAX_FILL = 2**28  # elements; a few bytes of file must not claim all memory


def encode_bytes(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


def decode_bytes(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError("the text is not base64 with padding (RFC 4648, section 4)") from None


def store_value(value: Value, kind: str | None = None) -> JsonObject:
    """`{kind: base64}`, or `{"fill": base64, "shape": [...]}` for a large tensor of one repeated element."""
    large = isinstance(value, np.ndarray) and value.size >= _FILL_FROM and value.dtype != object
    if large and kind in (None, "tensor"):
        tensor = np.asarray(value)
        first = tensor.reshape(-1)[:1].reshape(())
        if to_raw(tensor) == to_raw(np.broadcast_to(first, tensor.shape)):
            return {"fill": store_value(first)["tensor"], "shape": list(tensor.shape)}
    kind = kind or message_kind(value)
    return {kind: encode_bytes(to_proto(value, kind).SerializeToString())}


def load_value(stored: object) -> Value:
    """The inverse of `store_value`. Raises ValueError where the bytes are not what they claim to be."""
    match stored:
        case {"fill": str(text), "shape": list(shape)}:
            element = np.asarray(parse_value(decode_bytes(text), "tensor"))
            if element.ndim:
                raise ValueError(f"a fill is a tensor of rank 0, not of shape {list(element.shape)}")
            if math.prod(shape) > MAX_FILL:
                raise ValueError(f"a fill has at most {MAX_FILL} elements")
            return np.broadcast_to(element, shape).copy()
    ((kind, text),) = cast(Mapping[str, str], stored).items()
    return parse_value(decode_bytes(text), kind)
