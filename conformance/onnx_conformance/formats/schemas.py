"""Checking a document against its schema in `schemas/<name>.schema.json`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import plural, quoted
from onnx_conformance.formats.problems import Problem, describe_problems, json_path, suggestion
from onnx_conformance.formats.strict_json import JsonError, read_json
from onnx_conformance.resources import SCHEMAS

if TYPE_CHECKING:
    from jsonschema import ValidationError

FORMAT_PREFIX = "onnx-conformance-"
FORMAT_VERSION = 1

_BOUNDS = {
    "minimum": "is less than {}",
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


def header(name: str) -> dict[str, Any]:
    """The two members with which every stored document begins."""
    return {"format": FORMAT_PREFIX + name, "format_version": FORMAT_VERSION}


@cache
def load_schema(name: str) -> dict[str, Any]:
    return json.loads((SCHEMAS / f"{name}.schema.json").read_bytes())


def format_of(document: Any, accepted: Sequence[str], source: str = "the document") -> str:
    """Which of the accepted formats a document is in. Any other, or a newer version, is a `JsonError`."""
    stated = document.get("format") if isinstance(document, dict) else None
    names = {FORMAT_PREFIX + name: name for name in accepted}
    if not isinstance(stated, str) or stated not in names:
        found = 'it is no object with a "format"' if stated is None else f"its format is {quoted(stated)}"
        raise JsonError("json.format", f"{found}; expected {' or '.join(map(quoted, names))}", source)
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        cause = (
            f"its format_version {quoted(version)} is newer than this package reads ({FORMAT_VERSION}); "
            "upgrade onnx-conformance"
        )
        raise JsonError("json.format", cause, source)
    return names[stated]


def read_document(path: Path, name: str) -> dict[str, Any]:
    """A file that is in the format `name` and meets its schema; anything else is an `InputError`."""
    document = read_json(path)
    format_of(document, [name], str(path))
    refuse_problems(schema_problems(document, name), f"{path} is not a valid {name}")
    return document


def refuse_problems(problems: Sequence[Problem], headline: str) -> None:
    if problems:
        lines = [f"{headline} ({plural(len(problems), 'problem')}):", *describe_problems(problems)]
        raise InputError("\n  ".join(lines))


def schema_problems(document: Any, name: str, requirement: str = "", definition: str = "") -> list[Problem]:
    """Every breach of a schema, or of one of its `$defs`, charged to `requirement` or `<name>.schema`."""
    return [
        Problem(json_path(*error.absolute_path), requirement or f"{name}.schema", message, detail)
        for found in _validator(name, definition).iter_errors(document)
        for error in [_most_specific(found)]
        for message, detail in _explain(error)
    ]


@cache
def _validator(name: str, definition: str) -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(validator: Any, expression: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
        # Python's `$` also matches before a final line feed; that of JSON Schema does not.
        if isinstance(instance, str) and not re.search(re.sub(r"\$$", r"\\Z", expression), instance):
            yield ValidationError("pattern")

    def required(validator: Any, names: list[str], instance: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(instance, dict):
            missing = (name for name in names if name not in instance)
            yield from (ValidationError(f"lacks the member {quoted(name)}") for name in missing)

    schema = load_schema(name)
    if definition:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    return validators.extend(Draft202012Validator, {"pattern": pattern, "required": required})(schema)


def _most_specific(error: "ValidationError") -> "ValidationError":
    from jsonschema.exceptions import best_match

    if not error.context or _alternative_members(error):
        return error
    # Where the forms differ in a constant member, such as `kind`, that member says which form was meant.
    tags = [e for e in error.context if e.validator == "const" and len(e.relative_path) == 1]
    ruled_out = {tag.relative_schema_path[0] for tag in tags}
    meant = [e for e in error.context if e.relative_schema_path[0] not in ruled_out]
    if tags and len({e.relative_schema_path[0] for e in meant}) == 1:
        return _most_specific(meant[0])
    return best_match([error])


def _alternative_members(error: "ValidationError") -> list[str]:
    """The names, if the rule that is broken says no more than that one of some members must be present."""
    forms: Any = error.validator_value if error.validator == "anyOf" else []
    simple = all(form.keys() == {"required"} and len(form["required"]) == 1 for form in forms)
    return [form["required"][0] for form in forms] if simple else []


def _explain(error: "ValidationError") -> Iterator[tuple[str, str]]:
    """Messages and details. The library's own messages quote the whole instance, which may be megabytes."""
    keyword, rule, found = str(error.validator), error.validator_value, error.instance
    schema = error.schema if isinstance(error.schema, Mapping) else {}
    if keyword == "additionalProperties" and isinstance(found, dict):
        known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
        for key in found:
            if key not in known and not any(re.search(pattern, key) for pattern in patterns):
                yield "has an unknown member", quoted(key) + suggestion(key, known)
    elif keyword in ("enum", "const"):
        allowed = rule if keyword == "enum" and isinstance(rule, list) else [rule]
        hint = suggestion(found, [v for v in allowed if isinstance(v, str)]) if isinstance(found, str) else ""
        listed = " or ".join(map(quoted, allowed)) if len(allowed) <= 8 else "one of the listed values"
        yield f"must be {listed}", f"found {quoted(found)}{hint}"
    elif keyword == "type":
        listed = " or ".join(rule) if isinstance(rule, list) else str(rule)
        yield f"must be of type {listed}", f"found {quoted(found)}"
    elif keyword in _BOUNDS:
        yield _BOUNDS[keyword].format(rule), f"found {quoted(found)}"
    elif keyword in ("required", "dependentRequired"):
        yield error.message, ""
    elif members := _alternative_members(error):
        yield f"needs one of the members {', '.join(map(quoted, members))}", ""
    else:
        described = f" ({schema['description'].rstrip('.')})" if "description" in schema else ""
        yield "has no form that the schema allows here", f"found {quoted(found)}{described}"
