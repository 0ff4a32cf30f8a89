"""Check a model against every rule, in one pass."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import onnx
from google.protobuf.message import EncodeError

from onnx_conformance.checker import wire
from onnx_conformance.checker.codes import PROFILES, RULES
from onnx_conformance.checker.findings import Diagnostic, ModelCheck, ModelRefused, finding
from onnx_conformance.checker.outline import Outline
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
from onnx_conformance.errors import InputError
from onnx_conformance.model.limits import NEWEST_IR_VERSION
from onnx_conformance.model.reading import MAX_BYTES, TOO_LARGE, beginning, decoded, model_file, other_form

_STRUCTURAL = (header, graphs, names, nodes, types, tensors, functions, external)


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
        (model, None) if isinstance(model, bytes) else (model_file(Path(model)), Path(model).parent)
    )
    return inspect_model(data, folder, profile)[0]


def inspect_model(
    data: bytes, folder: Path | None, profile: str = "strict"
) -> tuple[ModelCheck, Outline | None]:
    """The findings, and the model taken apart if it could be decoded."""
    if len(data) > MAX_BYTES:
        raise ModelRefused(TOO_LARGE)
    scan = wire.scan(data)
    model = None if scan.readable is None else decoded(bytes(scan.readable))
    if model is None and scan.readable is not None:
        raise ModelRefused("the protobuf library cannot decode the model")
    if (model is None or not model.HasField("graph")) and (other := other_form(data)):
        code = "encoding-malformed" if model is None else "graph-missing"
        return ModelCheck((finding(code, "model", f"the file is {other}"),)), None
    if model is None:
        *earlier, fatal = scan.findings
        if "ModelProto.ir_version" not in scan.fields:  # so it does not even start like a model
            fatal = replace(fatal, message=f"{fatal.message}; {beginning(data)}")
        return ModelCheck((*earlier, fatal)), None
    if model.ir_version > NEWEST_IR_VERSION:
        raise ModelRefused(
            f"the model has IR version {model.ir_version}, and this edition knows versions up "
            f"to {NEWEST_IR_VERSION}"
        )
    outline = Outline(model, folder, scan.fields)
    found = [*scan.findings, *_apply_rules(outline)]
    if profile == "base":  # with no graph there is nothing to pass, whatever the profile
        found = [f for f in found if RULES[f.code].profile == "base" or f.code == "graph-missing"]
    return ModelCheck(tuple(sorted(found, key=_reading_order))), outline


def _reading_order(found: Diagnostic) -> tuple[str, str]:
    """Errors first, then by place, with `node[2]` before `node[10]`."""
    return found.severity, re.sub(r"\d+", lambda number: number[0].zfill(10), found.where)


def _apply_rules(outline: Outline) -> Iterator[Diagnostic]:
    found = [diagnostic for group in _STRUCTURAL for diagnostic in group.check(outline)]
    yield from found
    yield from flow.check(outline, found)
