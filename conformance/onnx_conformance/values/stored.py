"""Values as vector files store them: a protobuf message in base64, or the elements that a tensor repeats."""

import base64
import math
from collections.abc import Mapping
from typing import cast

import numpy as np

from onnx_conformance.formats import JsonObject
from onnx_conformance.values import Value
from onnx_conformance.values.picks import factored, picked
from onnx_conformance.values.proto import message_kind, parse_value, to_proto
from onnx_conformance.values.raw import to_raw

_FILL_FROM = 256  # a constant tensor of this many elements is stored as a fill
MAX_ELEMENTS = 2**28  # a few bytes of file must not claim all memory


def encode_bytes(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


def decode_bytes(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError("the text is not base64 with padding (RFC 4648, section 4)") from None


def store_value(value: Value, kind: str | None = None, *, compact: bool = False) -> JsonObject:
    """`{kind: base64}`, or `{"fill": base64, "shape": [...]}` for a large tensor of one repeated element.

    With `compact`, a large tensor whose slices repeat is `{"base": base64, "picks": [...]}`.
    """
    large = isinstance(value, np.ndarray) and value.size >= _FILL_FROM and value.dtype != object
    if large and kind in (None, "tensor"):
        tensor = np.asarray(value)
        first = tensor.reshape(-1)[:1].reshape(())
        if to_raw(tensor) == to_raw(np.broadcast_to(first, tensor.shape)):
            return {"fill": store_value(first)["tensor"], "shape": list(tensor.shape)}
        if compact:
            base, picks = factored(tensor)
            if base.nbytes + len(repr(picks)) < tensor.nbytes / 2:
                return {"base": store_value(base)["tensor"], "picks": picks}
    kind = kind or message_kind(value)
    return {kind: encode_bytes(to_proto(value, kind).SerializeToString())}


def load_value(stored: object) -> Value:
    """The inverse of `store_value`. Raises ValueError where the bytes are not what they claim to be."""
    match stored:
        case {"fill": str(text), "shape": list(shape)}:
            element = np.asarray(parse_value(decode_bytes(text), "tensor"))
            if element.ndim:
                raise ValueError(f"a fill is a tensor of rank 0, not of shape {list(element.shape)}")
            if math.prod(shape) > MAX_ELEMENTS:
                raise ValueError(f"a fill has at most {MAX_ELEMENTS} elements")
            return np.broadcast_to(element, shape).copy()
        case {"base": str(text), "picks": list(picks)}:
            return picked(np.asarray(parse_value(decode_bytes(text), "tensor")), picks, MAX_ELEMENTS)
    ((kind, text),) = cast("Mapping[str, str]", stored).items()
    return parse_value(decode_bytes(text), kind)
