"""The `schema` directive, which renders a schema field by field, and `example`, which validates JSON."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.formats.problems import json_path
from tools.sphinxext.problems import fail
from tools.sphinxext.tables import Cell, inline, paragraph, table

Schema = Mapping[str, Any]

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
    """`schemas/<name>.schema.json` beside conf.py; a change to it makes Sphinx read the document again."""
    path = Path(directive.env.srcdir).parent / "schemas" / f"{name}.schema.json"
    directive.env.note_dependency(path)
    try:
        return json.loads(path.read_bytes())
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
            yield table(["Member", "Value", "Meaning"], rows, ["schema"])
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


def example_block(directive: SphinxDirective, document: object, schema: str, text: str = "") -> nodes.Element:
    """A block of JSON that fails the build unless it meets `schema`: a name, or `name#/$defs/part`."""
    from jsonschema_rs import Draft202012Validator

    name, _, pointer = schema.partition("#")
    root = _load(directive, name)
    definition = pointer.removeprefix("/$defs/")
    if pointer and definition not in root.get("$defs", {}):
        fail(directive, f"the schema {name!r} has no part {pointer!r}", "Name one of its $defs")
    else:
        rules = {"$defs": root["$defs"], "$ref": f"#{pointer}"} if pointer else dict(root)
        if error := next(Draft202012Validator(rules).iter_errors(document), None):
            place = json_path(*error.instance_path)
            message = f"the example breaks the schema {schema!r} at {place}: {error.message[:200]}"
            fail(directive, message, "Mend the example or the schema")
    text = text or json.dumps(document, indent=2, ensure_ascii=False)
    return nodes.literal_block(text, text, language="json")


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


class ExampleDirective(SphinxDirective):
    """JSON that meets a schema, given in place or as `:file:` relative to the repository."""

    required_arguments = 1
    has_content = True
    option_spec: ClassVar = {"file": directives.path}

    def run(self) -> list[nodes.Node]:
        try:
            text = self._text()
            document = json.loads(text, parse_constant=_no_constant)
        except (OSError, ValueError) as error:
            fail(self, f"the example is not JSON ({error})", "Mend the example")
            return []
        return [example_block(self, document, self.arguments[0], text)]

    def _text(self) -> str:
        if "file" not in self.options:
            return "\n".join(self.content)
        path = Path(self.env.srcdir).parent / self.options["file"]
        self.env.note_dependency(path)
        return path.read_text(encoding="utf-8").rstrip()


def setup(app: Sphinx) -> None:
    app.add_directive("schema", SchemaDirective)
    app.add_directive("example", ExampleDirective)
