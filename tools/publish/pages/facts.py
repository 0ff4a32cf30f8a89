"""What the scripts of every page need to know, taken from the package so that they repeat none of it."""

from typing import cast

import numpy as np
from google.protobuf.descriptor import Descriptor
from onnx import ModelProto

from onnx_conformance.claims.claim import Claim
from onnx_conformance.claims.profiles import KIND_OF_CLASS
from onnx_conformance.reports.report import Implementation, Package, Report, Run
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.values.proto import MESSAGES
from onnx_conformance.values.types import ELEMENT_TYPES, ElementType
from tools.gate.summary import ANY_VECTOR, ImplementationResults
from tools.publish.pages.listing import PROFILES_BY_KIND
from tools.publish.pages.site import short_version
from tools.publish.pages.standings import claimed_opsets


def site_facts(implementations: tuple[ImplementationResults, ...]) -> dict[str, object]:
    messages: dict[str, object] = {}
    for message in (ModelProto, *MESSAGES.values()):
        _describe(cast(Descriptor, message.DESCRIPTOR), messages)
    return {
        "runtimes": list(map(_runtime, implementations)),
        "anyVector": ANY_VECTOR,
        "profiles": {
            name: {"kind": kind, "description": profile.description}
            for kind, profiles in PROFILES_BY_KIND.items()
            for name, profile in profiles.items()
        },
        "types": {type_.code: _element_type(type_) for type_ in ELEMENT_TYPES},
        "messages": messages,
    }


def _runtime(one: ImplementationResults) -> dict[str, object]:
    how = one.circumstances
    return {
        "key": one.key,
        "name": one.name,
        "version": short_version(one.version),
        "independent": one.independent,
        "opsets": dict(claimed_opsets(one)),
        "source": f"Report on edition {how.edition}, {how.platform}" if how else "Run by this build",
        "verdict": how and how.verdict,
        "rerun": {kind: how.rerun if how else _rerun(one.key, name) for name, kind in KIND_OF_CLASS.items()},
    }


def _rerun(adapter: str, conformance_class: str) -> str:
    """The command that a report on one of the build's own runs would give."""
    run, claim = Run("", adapter=adapter), Claim(conformance_class, "", 0, {})
    return rerun_command(Report(Implementation(adapter, ""), Package(""), run, claim, ()), ANY_VECTOR)


def _element_type(type_: ElementType) -> dict[str, object]:
    """A float of 8 bits or fewer has a table of all its values."""
    described = {"name": type_.name, "onnxName": type_.onnx_name, "kind": type_.kind, "bits": type_.bits}
    if type_.is_float and type_.bits <= 8:
        return described | {
            "values": list(map(float, np.arange(2**type_.bits, dtype=np.uint8).view(type_.dtype)))
        }
    return described


def _describe(message: Descriptor, found: dict[str, object]) -> None:
    """By a field's number: its name, its message or else the code of its type, and whether it repeats."""
    if message.full_name not in found:
        found[message.full_name] = {
            f.number: [f.name, f.message_type.full_name if f.message_type else f.type, f.is_repeated]
            for f in message.fields
        }
        for inner in filter(None, (field.message_type for field in message.fields)):
            _describe(inner, found)
