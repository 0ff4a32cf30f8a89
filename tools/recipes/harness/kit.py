"""Shorthand for writing harness vectors."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike
from onnx import TensorProto, parser

from onnx_conformance.corpus.vector import Vector, content_digest
from onnx_conformance.model.features import Features
from onnx_conformance.values import Array, Value
from onnx_conformance.values.stored import encode_bytes, store_value
from onnx_conformance.values.types import BY_NAME

Json: TypeAlias = Mapping[str, object]
Storable: TypeAlias = "Value | TensorProto"

NAN, INF = float("nan"), float("inf")
EXACT = {"kind": "exact"}
ACCEPTED = {"accepted": True}


def vector(name: str, purpose: str, cites: str, test: str, given: Json, expect: Json) -> Vector:
    """`name` is `<topic>/<name>`, and `cites` holds the ids of requirements, separated by spaces."""
    id_ = "conformance.harness/" + name.replace("/", "/1/")
    content = {"test": test, "given": given, "expect": expect}
    return Vector(
        id_, "harness", purpose, content, Features(), tuple(cites.split()), digest=content_digest(content)
    )


def tensor(values: ArrayLike, type_: str = "float32") -> Array:
    return np.array(values, BY_NAME[type_].dtype)


def bits(codes: Sequence[int], type_: str = "float32") -> Array:
    """A tensor with these bit patterns."""
    dtype = BY_NAME[type_].dtype
    return np.array(codes, f"u{dtype.itemsize}").view(dtype)


def message(kind: str, proto: Message) -> dict[str, object]:
    """A stored value that holds exactly this message."""
    return {kind: encode_bytes(proto.SerializeToString())}


def raw(code: int, shape: Sequence[int], data: str) -> TensorProto:
    """A tensor whose `raw_data` is given in hexadecimal."""
    return TensorProto(data_type=code, dims=shape, raw_data=bytes.fromhex(data))


def stored(value: Storable) -> dict[str, object]:
    return message("tensor", value) if isinstance(value, TensorProto) else {**store_value(value)}


def output(value: Storable, tolerance: Json = EXACT) -> dict[str, object]:
    return {"value": stored(value), "tolerance": tolerance}


def interval(lower: Storable, upper: Storable) -> dict[str, object]:
    return {"kind": "interval", "lower": stored(lower), "upper": stored(upper)}


def listed(type_: str, shape: Sequence[int], elements: str) -> dict[str, object]:
    """The listing of a tensor, from its elements in hexadecimal, separated by spaces."""
    return {"type": type_, "shape": list(shape), "elements": elements.split()}


def model(text: str) -> str:
    """A model in ONNX's text syntax, serialised, in base64."""
    return encode_bytes(parser.parse_model(text).SerializeToString())


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def plain_digest(value: object) -> str:
    """The digest of a value that holds only ASCII, for documents in which the digest is not the question."""
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")))


def header(name: str) -> dict[str, object]:
    return {"format": f"onnx-conformance-{name}", "format_version": 1}


def claim(profile: str = "full", class_: str = "evaluating-consumer", **members: object) -> dict[str, object]:
    """The members of a claim, by default on IR version 10 and operator set 21."""
    return {"class": class_, "profile": profile, "ir_version": 10, "opsets": {"ai.onnx": 21}, **members}


def use(triple: str = "ai.onnx/Relu/14", **members: object) -> dict[str, object]:
    return {"triple": triple, **members}


def entry(name: str, *uses: Json, kind: str = "evaluation", **features: object) -> dict[str, object]:
    """What selection knows of a vector. By default it uses Relu, at operator set 14."""
    defaults = {"ir_version": 7, "opsets": {"ai.onnx": [14, 25]}, "operators": list(uses or [use()])}
    return {"id": name, "kind": kind, "features": defaults | features}


def checked(name: str, purpose: str, cites: str, given: Json, accepted: bool = False) -> Vector:
    """A document that is accepted, or else refused under the first requirement cited."""
    return vector(
        name, purpose, cites, "check", given, ACCEPTED if accepted else {"refusal": cites.split()[0]}
    )


def compared(
    name: str,
    purpose: str,
    cites: str,
    expected: Sequence[Json],
    actual: Sequence[Storable],
    **deviation: object,
) -> Vector:
    """A comparison that passes, unless members of its deviation are given."""
    given = {"expected": list(expected), "actual": [stored(value) for value in actual]}
    expect = {"outcome": "fail", "deviation": deviation} if deviation else {"outcome": "pass"}
    return vector(name, purpose, cites, "compare", given, expect)


def passes(
    name: str, purpose: str, cites: str, expected: Storable, actual: Storable, tolerance: Json = EXACT
) -> Vector:
    """One output that meets its tolerance."""
    return compared(name, purpose, cites, [output(expected, tolerance)], [actual])


def fails(
    name: str,
    purpose: str,
    cites: str,
    expected: Storable,
    actual: Storable,
    tolerance: Json = EXACT,
    **deviation: object,
) -> Vector:
    """One output that misses its tolerance, by default under the first requirement cited."""
    deviation = {"rule": cites.split()[0], **deviation}
    return compared(name, purpose, cites, [output(expected, tolerance)], [actual], **deviation)
