"""From a file or from bytes to a model."""

import os
import re
from pathlib import Path
from typing import TypeAlias

from google.protobuf.message import DecodeError, Message
from onnx import ModelProto, TensorProto, checker, load_external_data_for_model

from onnx_conformance.errors import InputError

ModelSource: TypeAlias = ModelProto | bytes | str | os.PathLike[str]

MAX_BYTES = 2**31 - 1  # of the model file, as in protobuf; external data has no limit
TOO_LARGE = "the model takes 2 GiB or more, which is the limit; store its weights as external data"

# The other forms in which ONNX's tools save a model, and the one non-model that protobuf always decodes.
_OTHER_FORMS = {
    rb".{4}ORTM": "a model in ONNX Runtime's own ORT format",
    rb"\s*<\s*ir_version": "a model in ONNX's text syntax, not in the binary encoding",
    rb"\s*ir_version\s*:": "a model in protobuf's text format, not in the binary encoding",
    rb'\s*\{\s*"(ir_version|irVersion)"': "a model in protobuf's JSON format, not in the binary encoding",
    rb"\Z": "empty",
}


class ModelTooLarge(InputError):
    """The file is beyond what protobuf can hold."""


def model_file(path: Path) -> bytes:
    """The bytes of a model's file. Raises InputError."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ModelTooLarge(TOO_LARGE)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def decoded(data: bytes) -> ModelProto | None:
    """Whatever message protobuf finds in the bytes, be it a model that makes sense or not."""
    try:
        return ModelProto.FromString(data)
    except DecodeError:
        return None


def other_form(data: bytes) -> str | None:
    """Words that complete "the file is ...", where it is no model in the binary encoding."""
    return next(
        (name for start, name in _OTHER_FORMS.items() if re.match(start, data[:512], re.DOTALL)), None
    )


def beginning(data: bytes) -> str:
    """The first bytes, by which a reader knows an archive, a web page or a Git LFS pointer."""
    return f"it begins with {repr(data[:40])[1:]}"


def parse_model(data: bytes, label: str = "the data") -> ModelProto:
    """A model whose graph has an output, without its external data. Raises InputError."""
    model = decoded(data)
    if model is None or not model.HasField("graph"):
        unknown = f"truncated, or of another format; {beginning(data)}. The command check-model tells more"
        raise InputError(f"{label} is not an ONNX model: it is {other_form(data) or unknown}")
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
        items = value if field.is_repeated else [value]
        if field.type == field.TYPE_STRING and any(isinstance(item, bytes) for item in items):
            return True
        if field.type == field.TYPE_MESSAGE and any(map(_has_garbled_text, items)):
            return True
    return False
