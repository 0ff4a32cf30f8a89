"""From a file or from bytes to a model."""

import os
import stat
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf.message import DecodeError, Message
from onnx import ModelProto, TensorProto, checker, load_external_data_for_model

from onnx_conformance.errors import InputError
from onnx_conformance.formats.sniff import why_no_model

ModelSource: TypeAlias = ModelProto | bytes | str | os.PathLike[str]

MAX_BYTES = 2**31 - 1  # of the model file, as in protobuf; external data has no limit
TOO_LARGE = "the model takes 2 GiB or more, which is the limit; store its weights as external data"


class ModelTooLarge(InputError):
    """The file is beyond what protobuf can hold."""


def model_file(path: Path) -> bytes:
    """The bytes of a model's file. Raises InputError."""
    try:
        status = path.stat()
        if status.st_size > MAX_BYTES:
            raise ModelTooLarge(TOO_LARGE)
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"cannot read {path}: it is a folder")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def decoded(data: bytes) -> ModelProto | None:
    """Whatever message protobuf finds in the bytes, be it a model that makes sense or not."""
    try:
        return ModelProto.FromString(data)
    except DecodeError:
        return None


def parse_model(data: bytes, label: str = "the data") -> ModelProto:
    """A model whose graph has an output, without its external data. Raises InputError."""
    model = decoded(data)
    if model is None or not model.HasField("graph"):
        raise InputError(why_no_model(data, label))
    if not model.graph.output:
        raise InputError(f"{label} is not an ONNX model: it has no graph with an output")
    return model


def read_model(source: ModelSource, *, external_data: bool = True) -> ModelProto:
    """Someone's model, whose names are all text. Raises InputError."""
    if isinstance(source, ModelProto):
        return source
    label = "the data" if isinstance(source, bytes) else os.fspath(source)
    model = parse_model(source if isinstance(source, bytes) else model_file(Path(source)), label)
    if _has_garbled_text(model):
        raise InputError(f"{label} has a name that is not UTF-8. The command check-model tells which")
    if external_data and not isinstance(source, bytes):
        try:
            load_external_data_for_model(model, os.path.dirname(os.path.abspath(source)))
        except (checker.ValidationError, OSError, ValueError) as error:
            raise InputError(f"cannot read the external data of {label}: {error}") from None
    return model


def _has_garbled_text(message: Message) -> bool:
    """Protobuf gives bytes for a string that is not UTF-8. Tensors are passed over, to spare their data."""
    if isinstance(message, TensorProto):
        return isinstance(message.name, bytes)
    for field, value in message.ListFields():
        if field.name in ("doc_string", "metadata_props"):
            continue
        items: Any = [value] if isinstance(value, Message | str | bytes | int | float) else value
        if field.type == field.TYPE_STRING and any(isinstance(item, bytes) for item in items):
            return True
        if field.type == field.TYPE_MESSAGE and any(map(_has_garbled_text, items)):
            return True
    return False
