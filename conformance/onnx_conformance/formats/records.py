"""Between dataclasses and the JSON objects that we store."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

import msgspec

from onnx_conformance.errors import InputError
from onnx_conformance.formats import Json, JsonObject

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Stored: TypeAlias = Mapping[str, object]  # an object that is known to meet its schema
_T = TypeVar("_T")


def load(class_: type[_T], stored: object) -> _T:
    """The record with these members, which may be records already. Members that it lacks are passed over."""
    try:
        return msgspec.convert(stored, class_)
    except msgspec.ValidationError as error:
        raise InputError(f"cannot read the {class_.__name__.lower()}: {error}") from None


def store(record: "DataclassInstance") -> JsonObject:
    """A record's members in their order, less those at their default. Bytes become base64."""
    return {
        field.name: _plain(value)
        for field in fields(record)
        if (value := getattr(record, field.name)) != field.default
        and (value or field.default_factory is MISSING)
    }


def part(stored: Stored, member: str) -> Stored:
    """A member that is an object, or is left out."""
    return cast(Stored, stored.get(member, {}))


def objects(stored: Stored, member: str) -> Sequence[Stored]:
    """A member that is an array of objects, or is left out."""
    return cast(Sequence[Stored], stored.get(member, ()))


def non_empty(members: JsonObject) -> JsonObject:
    return {key: value for key, value in members.items() if value}


def _plain(value: object) -> Json:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    return b64encode(value).decode() if isinstance(value, bytes) else store(cast("DataclassInstance", value))
