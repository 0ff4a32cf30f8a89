"""Rules on declared types, each taken by itself."""

from collections.abc import Iterator

from onnx import TypeProto

from onnx_conformance.checker.findings import Diagnostic, finding
from onnx_conformance.checker.outline import Outline
from onnx_conformance.model.notation import inner_type, known_extents, tensor_part
from onnx_conformance.values.types import BY_CODE

_KEY_TYPES = {c for c, t in BY_CODE.items() if t.kind == "string" or (t.is_integer and t.bits >= 8)}


def check(outline: Outline) -> Iterator[Diagnostic]:
    for where, type_ in outline.types:
        yield from type_faults(where, type_, outline.ir_version)


def element_type_faults(where: str, code: int, ir_version: int) -> Iterator[Diagnostic]:
    if code not in BY_CODE:
        problem = f"{code} is no element type" if code else "the element type is missing or UNDEFINED"
        yield finding("elem-type-invalid", where, problem)
    elif BY_CODE[code].ir_version > max(ir_version, 3):
        since = f"came with IR version {BY_CODE[code].ir_version}, and the model declares {ir_version}"
        yield finding("ir-feature-too-new", where, f"the element type {BY_CODE[code]} {since}")


def type_faults(where: str, type_: TypeProto, ir_version: int) -> Iterator[Diagnostic]:
    kind, inner = type_.WhichOneof("value") or "", inner_type(type_)
    if kind == "opaque_type" and not type_.opaque_type.name:
        yield finding("type-incomplete", where, "the opaque type has no name")
    if kind == "map_type" and (key := type_.map_type.key_type) not in _KEY_TYPES:
        if not type_.map_type.HasField("key_type"):
            yield finding("type-incomplete", where, "the map has no key type")
        elif key in BY_CODE:
            yield finding("map-key-type", where, f"a map cannot have keys of type {BY_CODE[key]}")
        else:
            yield from element_type_faults(where, key, ir_version)
    if inner is not None:
        inner_kind = (inner.WhichOneof("value") or "").removesuffix("_type")
        if not inner_kind:
            yield finding(
                "type-incomplete", where, f"the {kind.removesuffix('_type')} does not say what it holds"
            )
        elif kind == "optional_type" and inner_kind in ("optional", "opaque"):
            yield finding("optional-element", where, f"an optional cannot hold an {inner_kind} type")
        yield from type_faults(where, inner, ir_version)
    elif (tensor := tensor_part(type_)) is not None:
        yield from element_type_faults(where, tensor.elem_type, ir_version)
        if negative := [extent for extent in known_extents(type_) or () if extent and extent < 0]:
            message = f"the shape has the extent {negative[0]}; leave an unknown dimension unset, or name it"
            yield finding("dim-negative", where, message)
