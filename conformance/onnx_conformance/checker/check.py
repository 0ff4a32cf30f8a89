"""Check a model against every rule, in one pass."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, EncodeError

from onnx_conformance.checker import wire
from onnx_conformance.checker.codes import PROFILES, RULES
from onnx_conformance.checker.findings import Diagnostic, ModelCheck, ModelRefused, finding
from onnx_conformance.checker.rules import (
    external,
    flow,
    functions,
    graphs,
    header,
    names,
    nodes,
    tensors,
    types,
)
from onnx_conformance.checker.survey import Survey
from onnx_conformance.errors import InputError
from onnx_conformance.formats.sniff import other_format

MAX_BYTES = 2**31 - 1  # of the model file; external data has no limit
_STRUCTURAL = (header, graphs, names, nodes, types, tensors, functions, external)
_TOO_LARGE = "the model takes 2 GiB or more, which is the limit; store its weights as external data"


def check_model(
    model: str | os.PathLike[str] | bytes | onnx.ModelProto, *, profile: str = "strict"
) -> ModelCheck:
    """Find every error and warning in a model, given as a path, as its bytes or as a message.

    Raises `ModelRefused` where there can be no verdict, and `InputError` if the file cannot be read.
    A model with external data must be given as a path.
    """
    if profile not in PROFILES:
        raise InputError(f"the profile is {' or '.join(PROFILES)}, not {profile!r}")
    if isinstance(model, onnx.ModelProto):
        try:
            model = model.SerializeToString()
        except EncodeError:
            raise ModelRefused("the model is too large or too deeply nested to be serialised") from None
    data, folder = (
        (model, None) if isinstance(model, bytes) else (read_model(Path(model)), Path(model).parent)
    )
    return inspect_model(data, folder, profile)[0]


def read_model(path: Path) -> bytes:
    try:
        status = path.stat()
        if status.st_size > MAX_BYTES:
            raise ModelRefused(_TOO_LARGE)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(
                f"cannot read {path}: it is {'a folder' if path.is_dir() else 'no regular file'}"
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def inspect_model(
    data: bytes, folder: Path | None, profile: str = "strict"
) -> tuple[ModelCheck, Survey | None]:
    """The findings, and the model taken apart if it could be decoded."""
    if len(data) > MAX_BYTES:
        raise ModelRefused(_TOO_LARGE)
    scan = wire.scan(data)
    model = _decode(scan)
    if model is None or not model.HasField("graph"):
        other = other_format(data)
        if model is None or other:
            fatal = scan.findings[-1] if model is None else finding("graph-missing", "model", "")
            if other:
                return ModelCheck((replace(fatal, where="model", message=f"the file is {other}"),)), None
            return ModelCheck(tuple(scan.findings)), None
    if model.ir_version > onnx.IR_VERSION:
        raise ModelRefused(
            f"the model has IR version {model.ir_version}, and the installed onnx package knows versions up "
            f"to {onnx.IR_VERSION}"
        )
    survey = Survey(model, folder, scan.fields)
    found = [*scan.findings, *_apply_rules(survey)]
    if profile == "base":  # with no graph there is nothing to pass, whatever the profile
        found = [f for f in found if RULES[f.code].profile == "base" or f.code == "graph-missing"]
    return ModelCheck(tuple(sorted(found, key=_reading_order))), survey


def _reading_order(found: Diagnostic) -> tuple[str, str]:
    """Errors first, then by place, with `node[2]` before `node[10]`."""
    return found.severity, re.sub(r"\d+", lambda number: number[0].zfill(10), found.where)


def _decode(scan: wire.Scan) -> onnx.ModelProto | None:
    if scan.readable is None:
        return None
    try:
        return onnx.ModelProto.FromString(bytes(scan.readable))
    except DecodeError as error:
        raise ModelRefused(f"the protobuf library cannot decode the model: {error}") from None


def _apply_rules(survey: Survey) -> Iterator[Diagnostic]:
    found = [diagnostic for group in _STRUCTURAL for diagnostic in group.check(survey)]
    yield from found
    yield from flow.check(survey, found)
