"""The files of one data set in upstream's layout, and which input or output each of them is."""

import os
import re
import zipfile
import zlib
from collections.abc import Sequence

import numpy as np
from google.protobuf.message import DecodeError
from onnx import TensorProto, ValueInfoProto, checker
from onnx.external_data_helper import load_external_data_for_tensor

from onnx_conformance.errors import InputError
from onnx_conformance.model.interface import message_kind_of
from onnx_conformance.values import Value
from onnx_conformance.values.proto import MESSAGES, ValueMessage, from_proto

VALUE_FILE = re.compile(r"(input|output)_([0-9]+)\.pb")


def bind_values(
    stem: str, required: Sequence[ValueInfoProto], declared: Sequence[ValueInfoProto] = ()
) -> dict[str, Value]:
    """The values in the files `stem`_N.pb, by name. `declared` are all that they may be, in their order.

    ONNX Runtime's runner goes by the name inside a file, and ONNX's by its number. Files are often named
    otherwise than in the model, so the name decides only if the model has it and no other file does.
    """
    folder, role = os.path.split(stem)
    try:
        found = (VALUE_FILE.fullmatch(name) for name in os.listdir(folder))
        paths = dict(sorted((int(m[2]), f"{folder}/{m[0]}") for m in found if m and m[1] == role))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    kinds = {value.name: message_kind_of(value) for value in (*required, *declared)}
    in_order = [value.name for value in (declared if len(paths) == len(declared) else required)]
    readings = {number: _readings(path, set(kinds.values())) for number, path in paths.items()}
    stated = {
        number: next((m.name for kind, m in messages.items() if kinds.get(m.name) == kind), None)
        for number, messages in readings.items()
    }
    names, values = list(stated.values()), {}
    for number, path in paths.items():
        name = stated[number] if names.count(stated[number]) == 1 else None
        if name is None and number >= len(in_order):
            raise InputError(f"{path} names no {role} of the model, which has only {len(in_order)}")
        name = name or in_order[number]
        if name in values:
            raise InputError(
                f"{path} and an earlier file are both the {role} {name!r}, by name and by number"
            )
        values[name] = _value(path, readings[number].get(kinds[name]), kinds[name])
    for position, value in enumerate(required):
        if value.name not in values:
            absent = "" if position in paths else f"{stem}_{position}.pb: No such file, and "
            raise InputError(f"{absent}no file in {folder} is the {role} {value.name!r}")
    return values


def read_values(stem: str, declared: Sequence[ValueInfoProto]) -> tuple[Value, ...]:
    values = bind_values(stem, declared)
    return tuple(values[value.name] for value in declared)


def archived_values(path: str, role: str, declared: Sequence[ValueInfoProto]) -> dict[str, Value]:
    """From `test_data_0.npz` of the older zoo models, which stacks the `inputs` and the `outputs`."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            tensors = [np.asarray(tensor) for tensor in archive[f"{role}s"]]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None
    if len(tensors) != len(declared):
        raise InputError(f"{path} has {len(tensors)} {role}s, and the model {len(declared)}")
    return {value.name: tensor for value, tensor in zip(declared, tensors, strict=True)}


def read_bytes(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _readings(path: str, kinds: set[str]) -> dict[str, ValueMessage]:
    """A file does not say which message it holds, so it is read as each that the model has a use for."""
    try:
        data = read_bytes(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    readings = {}
    for kind in sorted(kinds):
        try:
            readings[kind] = MESSAGES[kind].FromString(data)
        except DecodeError:
            continue
    return readings


def _value(path: str, message: ValueMessage | None, kind: str) -> Value:
    if message is None:
        raise InputError(f"{path}: the bytes are not a serialised {MESSAGES[kind].__name__}")
    try:
        if isinstance(message, TensorProto) and message.data_location == TensorProto.EXTERNAL:
            load_external_data_for_tensor(message, os.path.dirname(path))
            message.data_location = TensorProto.DEFAULT
        return from_proto(message)
    except (ValueError, OSError, checker.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None
