"""Checking a document against its schema in `schemas/<name>.schema.json`."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onnx_conformance.errors import InputError
from onnx_conformance.formats import Json, JsonObject
from onnx_conformance.formats.escaping import plural, quoted
from onnx_conformance.formats.problems import Problem, describe_problems, json_path, suggestion
from onnx_conformance.formats.strict_json import JsonError, read_json
from onnx_conformance.resources import SCHEMAS

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

FORMAT_PREFIX = "onnx-conformance-"
NOUNS = {"vectors": "vector file"}  # where the name of a format does not serve as one

FindProblems = Callable[[JsonObject], list[Problem]]

_BOUNDS = {
    "minimum": "is less than {}",
    "exclusiveMinimum": "is not greater than {}",
    "maximum": "is greater than {}",
    "minItems": "has too few items (the least is {})",
    "maxItems": "has too many items (the most is {})",
    "minLength": "is too short (the least length is {})",
    "maxLength": "is too long (the greatest length is {})",
    "minProperties": "has too few members (the least is {})",
    "maxProperties": "has too many members (the most is {})",
    "pattern": "does not match the pattern {}",
    "uniqueItems": "repeats an item",
}


def header(name: str, version: int | None = None) -> JsonObject:
    """The two members with which every stored document begins. By default it has the latest version."""
    return {"format": FORMAT_PREFIX + name, "format_version": version or max(format_versions(name))}


def format_versions(name: str) -> list[int]:
    """The versions of a format that this package reads. Its one schema admits them all."""
    stated = load_schema(name)["properties"]["format_version"]
    return list(stated.get("enum") or [stated["const"]])


@cache
def load_schema(name: str) -> dict[str, Any]:
    return dict(json.loads((SCHEMAS / f"{name}.schema.json").read_bytes()))


def format_of(document: Json, accepted: Sequence[str], source: str = "the document") -> str:
    """Which of the accepted formats a document is in. Any other, or a newer version, is a `JsonError`."""
    members = document if isinstance(document, dict) else {}
    stated, version = members.get("format"), members.get("format_version")
    names = {FORMAT_PREFIX + name: name for name in accepted}
    if not isinstance(stated, str) or stated not in names:
        found = 'it is no object with a "format"' if stated is None else f"its format is {quoted(stated)}"
        raise JsonError("json.format", f"{found}; expected {' or '.join(map(quoted, names))}", source)
    if isinstance(version, int) and version > (latest := max(format_versions(names[stated]))):
        cause = (
            f"its format_version {quoted(version)} is newer than this package reads ({latest}); "
            "upgrade onnx-conformance"
        )
        raise JsonError("json.format", cause, source)
    return names[stated]


def read_document(path: Path, name: str, find_problems: FindProblems | None = None) -> dict[str, Any]:
    """A file in the format `name` that has no problem, by default with its schema. Raises InputError."""
    document = read_json(path)
    format_of(document, [name], str(path))
    assert isinstance(document, dict)
    problems = find_problems(document) if find_problems else schema_problems(document, name)
    refuse_problems(problems, f"{path} is not a valid {NOUNS.get(name, name)}")
    return document


def refuse_problems(problems: Sequence[Problem], headline: str) -> None:
    if problems:
        lines = [f"{headline} ({plural(len(problems), 'problem')}):", *describe_problems(problems)]
        raise InputError("\n  ".join(lines))


def schema_problems(document: Json, name: str, requirement: str = "", definition: str = "") -> list[Problem]:
    """Every breach of a schema, or of one of its `$defs`, charged to `requirement` or `<name>.schema`."""
    return [
        Problem(json_path(*error.instance_path), requirement or f"{name}.schema", message, detail)
        for found in _validator(name, definition).iter_errors(document)
        for error in _in_form_meant(found)
        for message, detail in _explain(error, name)
    ]


@cache
def _validator(name: str, definition: str) -> "Validator":
    from jsonschema_rs import Draft202012Validator

    schema = load_schema(name)
    if definition:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    return Draft202012Validator(schema)


def _in_form_meant(error: "ValidationError") -> list["ValidationError"]:
    """Where a value has none of several forms, its faults in the one that it comes nearest to, if any."""
    if error.kind.name == "propertyNames":
        return [error.kind.value]
    forms: list[list[ValidationError]] = error.kind.value if error.kind.name in ("anyOf", "oneOf") else []
    # Where the forms differ in a constant member, such as `kind`, that member says which form was meant.
    depth = len(error.instance_path) + 1
    forms = [f for f in forms if not any(e.kind.name == "const" and len(e.instance_path) == depth for e in f)]
    nearest = [form for form in forms if len(form) == min(map(len, forms))]
    return (
        [inner for fault in nearest[0] for inner in _in_form_meant(fault)] if len(nearest) == 1 else [error]
    )


def _explain(error: "ValidationError", name: str) -> Iterator[tuple[str, str]]:
    """Messages and details. The library's own messages quote the whole instance, which may be megabytes."""
    (*steps, keyword), found = error.schema_path, error.instance
    schema: Any = load_schema(name)
    for step in steps:
        schema = schema[step]
    if keyword == "additionalProperties":
        for key in error.kind.value:
            yield "has an unknown member", quoted(key) + suggestion(key, schema.get("properties", ()))
    elif keyword in ("required", "dependentRequired"):
        needed = "" if keyword == "required" else ", which its other members need"
        yield f"lacks the member {quoted(error.kind.value)}{needed}", ""
    elif keyword in ("enum", "const"):
        allowed = schema.get("enum") or [schema["const"]]
        hint = suggestion(found, [v for v in allowed if isinstance(v, str)]) if isinstance(found, str) else ""
        listed = " or ".join(map(quoted, allowed)) if len(allowed) <= 8 else "one of the listed values"
        yield f"must be {listed}", f"found {quoted(found)}{hint}"
    elif keyword == "type":
        yield f"must be of type {' or '.join(error.kind.value)}", f"found {quoted(found)}"
    elif keyword in _BOUNDS:
        yield _BOUNDS[keyword].format(schema[keyword]), f"found {quoted(found)}"
    elif keyword == "anyOf" and all(form.keys() == {"properties", "required"} for form in schema["anyOf"]):
        members = (quoted(member) for form in schema["anyOf"] for member in form["required"])
        yield f"needs one of the members {', '.join(members)}", ""
    elif keyword == "anyOf" and all(form.keys() == {"type"} for form in schema["anyOf"]):
        names = " or ".join(form["type"] for form in schema["anyOf"])
        yield f"must be of type {names}", f"found {quoted(found)}"
    else:
        described = f" ({schema['description'].rstrip('.')})" if "description" in schema else ""
        yield "has no form that the schema allows here", f"found {quoted(found)}{described}"
