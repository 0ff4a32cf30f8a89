"""The `schema` directive, which renders a schema field by field, and `example`, which validates JSON."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.formats import Json
from onnx_conformance.formats.schemas import load_schema, schema_problems
from onnx_conformance.formats.strict_json import parse_json
from tools.publish.sphinx.notes import fail
from tools.publish.sphinx.tables import Cell, inline, paragraph, table

Schema = Mapping[str, Any]

_WIDTH = 80  # of an example
_LIMITS = {
    "pattern": "Matches `{}`.",
    "minimum": "At least {}.",
    "exclusiveMinimum": "Above {}.",
    "maximum": "At most {}.",
    "minItems": "Items: at least {}.",
    "maxItems": "Items: at most {}.",
    "maxLength": "Characters: at most {}.",
}


def _load(directive: SphinxDirective, name: str) -> Schema:
    """`schemas/<name>.schema.json`. A change to any schema makes Sphinx read the documents again."""
    try:
        return load_schema(name)
    except (OSError, ValueError) as error:
        fail(directive, f"the schema {name!r} cannot be read ({error})", "Name a file of schemas/", "schema")
        return {}


def _alternatives(schema: Schema) -> list[Schema]:
    return [*schema.get("oneOf", ()), *schema.get("anyOf", ())]


def _anchor(name: str, definition: str) -> str:
    return nodes.make_id(f"definition-{name}-{definition}")


class SchemaDirective(SphinxDirective):
    """The root of a schema and each of its `$defs`, as a table of members."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        root = _load(self, self.arguments[0])
        parts = {root.get("title", self.arguments[0]): root, **root.get("$defs", {})}
        rendered = [node for name, part in parts.items() for node in self._part(name, part, part is root)]
        for node in rendered:
            self.set_source_info(node)
        return [*rendered]

    def _part(self, name: str, part: Schema, is_root: bool) -> Iterator[nodes.Element]:
        title = nodes.Text(name) if is_root else nodes.literal(name, name)
        anchor = _anchor(self.arguments[0], "" if is_root else name)
        yield nodes.rubric("", "", title, ids=[anchor], classes=["schema-part"])
        rows = list(self._rows(part, ""))
        if rows:
            yield paragraph(part.get("description", ""))
            caption = f"Members of the {name.lower()}" if is_root else f"Members of `{name}`"
            yield table(["Member", "Value", "Meaning"], rows, ["schema"], caption)
        else:
            yield paragraph([*inline(f"{_meaning(part)} Value: "), *self._value(part), nodes.Text(".")])

    def _rows(self, part: Schema, prefix: str) -> Iterator[list[Cell]]:
        for name, member in part.get("properties", {}).items():
            if isinstance(member, Mapping):
                optional = [] if name in part.get("required", ()) else [nodes.emphasis("", " optional")]
                yield [[*inline(f"`{prefix}{name}`"), *optional], self._value(member), _meaning(member)]
                yield from self._rows(member, f"{prefix}{name}.")
        for key, step in (("items", "[]."), ("additionalProperties", ".*.")):
            if isinstance(part.get(key), Mapping):
                yield from self._rows(part[key], prefix.removesuffix(".") + step)
        for place, form in enumerate(_alternatives(part), 1):
            if "description" in form and "$ref" not in form:
                label = nodes.strong("", form.get("title", f"Form {place}"))
                yield [label, "" if "properties" in form else self._value(form), _meaning(form)]
                yield from self._rows(form, prefix)

    def _value(self, part: Schema) -> list[nodes.Node]:
        if "$ref" in part:
            name = part["$ref"].rpartition("/")[2]
            anchor = _anchor(self.arguments[0], name.strip("#"))
            return [nodes.reference("", "", nodes.literal(name, name), refid=anchor, internal=True)]
        if "const" in part or "enum" in part:
            return inline(
                ", ".join(f"`{json.dumps(value)}`" for value in part.get("enum", [part.get("const")]))
            )
        if isinstance(part.get("type"), list):
            return [nodes.Text(" or ".join(part["type"]))]
        for key, words in (("items", "array of "), ("additionalProperties", "map to ")):
            if isinstance(part.get(key), Mapping):
                return [nodes.Text(words), *self._value(part[key])]
        if "type" not in part and _alternatives(part):
            forms = [[nodes.Text(" or "), *self._value(form)] for form in _alternatives(part)]
            return [node for form in forms for node in form][1:]
        return [nodes.Text(part.get("type", "object" if "properties" in part else "any"))]


def _meaning(part: Schema) -> str:
    limits = [words.format(part[key]) for key, words in _LIMITS.items() if key in part]
    return " ".join([part.get("description", ""), *limits]).strip()


def _compact(value: object, indent: str = "", name: str = "") -> str:
    """Indented JSON in which whatever fits on a line stays on one."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent + name + flat) <= _WIDTH or not isinstance(value, dict | list):
        return flat
    inner = f"{indent}  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _compact(item, inner) for item in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {_compact(member, inner, key)}" for key, member in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def example_block(directive: SphinxDirective, document: Json, schema: str, text: str = "") -> nodes.Element:
    """A block of JSON that fails the build unless it meets `schema`: a name, or `name#/$defs/part`."""
    name, _, pointer = schema.partition("#")
    root, definition = _load(directive, name), pointer.removeprefix("/$defs/")
    if pointer and definition not in root.get("$defs", {}):
        fail(directive, f"the schema {name!r} has no part {pointer!r}", "Name one of its $defs")
    elif root and (problems := schema_problems(document, name, definition=definition)):
        fail(directive, f"the example breaks its schema at {problems[0]}", "Mend the example or the schema")
    text = text or _compact(document)
    return nodes.literal_block(text, text, language="json")


class ExampleDirective(SphinxDirective):
    """JSON that meets a schema, given in place or as `:file:` relative to the repository."""

    required_arguments = 1
    has_content = True
    option_spec: ClassVar = {"file": directives.path}

    def run(self) -> list[nodes.Node]:
        try:
            text = self._text()
            document = parse_json(text.encode())
        except (OSError, ValueError) as error:
            fail(self, f"the example is not JSON ({error})", "Mend the example")
            return []
        return [example_block(self, document, self.arguments[0], text)]

    def _text(self) -> str:
        if "file" not in self.options:
            return "\n".join(self.content)
        path = Path(self.env.srcdir).parent / str(self.options["file"])
        self.env.note_dependency(path)
        return path.read_text(encoding="utf-8").rstrip()


def setup(app: Sphinx) -> None:
    app.add_directive("schema", SchemaDirective)
    app.add_directive("example", ExampleDirective)
