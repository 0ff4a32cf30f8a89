"""The listing of a value: its bits spelt out in JSON, as the annex on harness vectors defines it."""

import numpy as np

from onnx_conformance.values import Array, Value
from onnx_conformance.values.raw import string_bytes
from onnx_conformance.values.types import element_type


def listing(value: Value) -> dict[str, object]:
    if value is None:
        return {"absent": True}
    if isinstance(value, list):
        return {"sequence": [listing(member) for member in value]}
    if isinstance(value, dict):
        keys = [_hex(key) if isinstance(key, str) else key for key in value]
        return {"keys": keys, "values": [listing(member) for member in value.values()]}
    return {"type": element_type(value).name, "shape": list(value.shape), "elements": _elements(value)}


def _hex(text: str) -> str:
    return string_bytes(text).hex()


def _elements(tensor: Array) -> list[str]:
    type_ = element_type(tensor)
    if type_.kind == "string":
        return [_hex(element) for element in tensor.flat]
    bits = type_.bits // 2 if type_.kind == "complex" else type_.bits
    codes = np.frombuffer(tensor.tobytes(), f"<u{max(bits // 8, 1)}")
    return [f"{code:0{(bits + 3) // 4}x}" for code in codes.tolist()]
