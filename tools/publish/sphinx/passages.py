"""Divides the normative text into passages. It reads parsed pages, with all that directives wrote.

The foreword and the numbered pages are normative, but for notes, examples in JSON, and whatever is under a
heading that ends in "(informative)".
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from onnx_conformance.formats.schemas import load_schema
from onnx_conformance.resources import SCHEMAS
from tools.gate.cache import file_digest
from tools.gate.wording import STEP, TERM, Passage, by_id
from tools.publish.sphinx.notes import note, noted
from tools.publish.sphinx.requirements import place_of, requirement

_MARKS: dict[type, str] = {nodes.literal: "`", nodes.math: "$", nodes.emphasis: "*", nodes.strong: "**"}
_STYLES = {"colwidths-auto", "glossary", "myst", "schema", "schema-part", "simple"}  # which hide nothing
_UNSEEN = nodes.comment | nodes.target | nodes.system_message | nodes.colspec | addnodes.index
_HOLDERS = nodes.tgroup | nodes.thead | nodes.tbody | nodes.table | nodes.definition_list | addnodes.glossary
_HOLDERS |= nodes.bullet_list | nodes.enumerated_list | nodes.definition_list_item


@dataclass(frozen=True)
class SourceDigest:
    docname: str
    digest: str


def is_informative(node: nodes.Node) -> bool:
    if isinstance(node, nodes.section):
        return node[0].astext().endswith("(informative)")
    if isinstance(node, nodes.literal_block) and node.get("language") == "json":
        try:
            return isinstance(json.loads(node.astext()), dict)
        except ValueError:
            return False
    return isinstance(node, nodes.note)


def _inline(node: nodes.Node) -> str:
    if not isinstance(node, nodes.Element):
        return node.astext()
    if isinstance(node, addnodes.pending_xref):
        text, target = node.astext(), node["reftarget"]
        if node["reftype"] == "term" and text.lower().startswith(target.lower()):
            return text
        return f"{{{node['reftype']}}}`{text if text == target else f'{text} <{target}>'}`"
    text, mark = "".join(map(_inline, node.children)), _MARKS.get(type(node), "")
    if isinstance(node, nodes.image) or (isinstance(node, nodes.reference) and not node.get("internal")):
        return f"[{text}]({node.get('uri') or node.get('refuri', '')})"
    return f"{_classes(node)}{mark}{text}{mark}"


def _classes(node: nodes.Element) -> str:
    """A class can hide its text, or keep it out of the PDF."""
    return "".join(f"{{.{name}}}" for name in node["classes"] if name not in _STYLES)


def text_of(node: nodes.Node) -> str:
    """One line, whatever the wrapping, with enough markup to tell all that differs for a reader."""
    return " ".join(_inline(node).split())


def cells_of(row: nodes.row) -> list[str]:
    return [" ".join(map(text_of, entry.children)) for entry in row.children]


class _Division:
    """One passage in the making. The passages inside it are noted on the way, and leave a line each."""

    def __init__(self, env: BuildEnvironment, id_: str) -> None:
        self.env, self.id, self.cites = env, id_, set[str]()

    def inner(self, id_: str, node: nodes.Element, parts: list[nodes.Node], *names: str) -> str:
        division = _Division(self.env, id_)
        text = [f"({name})=" for name in names] if isinstance(node, nodes.section) else []
        text += [line for part in parts for line in division.lines(part)]
        self._note(id_, text or ["(empty)"], node, frozenset(division.cites), frozenset(names))
        return f"[{id_.rpartition(STEP)[2]}]"

    def _note(self, id_: str, text: list[str], node: nodes.Node, *links: frozenset[str]) -> None:
        note(
            self.env, Passage(id_, tuple(text), self.env.docname, *place_of(self.env, node), self.id, *links)
        )

    def lines(self, node: nodes.Node) -> Iterator[str]:
        if is_informative(node) or isinstance(node, _UNSEEN) or not isinstance(node, nodes.Element):
            return
        if isinstance(node, nodes.section):
            assert node.document
            labels = sorted(name for name in node["names"] if node.document.nametypes.get(name))
            title = node[0].astext().removesuffix(" (normative)")
            yield _classes(node) + self.inner(
                f"{self.id}{STEP}{title}".removeprefix(STEP), node, node.children[1:], *labels
            )
        elif isinstance(node, requirement) and node["ids"]:
            head, *body = node.children
            yield _classes(node) + self.inner(node["requirement"], node, [head.children[0], *body])
        elif isinstance(node, nodes.definition_list_item) and isinstance(
            node.parent.parent, addnodes.glossary
        ):
            term = node[0].astext()
            node.source, node.line = _place_of_term(self.env, node, term)
            yield self.inner(TERM + term, node, node.children, term.lower())
        elif isinstance(node, nodes.TextElement | nodes.row | nodes.image):
            self.cites.update(x["reftarget"].lower() for x in node.findall(addnodes.pending_xref))
            yield from filter(None, self._block(node))
        else:
            inside = (line for child in node.children for line in self.lines(child))
            if isinstance(node, nodes.list_item | nodes.definition):
                numbered = isinstance(node.parent, nodes.enumerated_list)
                mark = f"{node.parent.index(node) + node.parent.get('start', 1)}." if numbered else "-"
                yield from (f"{_classes(node)}{'..' if n else mark} {line}" for n, line in enumerate(inside))
            elif isinstance(node, _HOLDERS):
                yield from filter(None, [_classes(node), *inside])
            else:
                yield from (f"{{{node.tagname}}}{_classes(node)}", *(f"> {line}" for line in inside))

    def _block(self, node: nodes.Element) -> Iterator[str]:
        if isinstance(node, nodes.row):
            yield f"| {' | '.join(cells_of(node))} |"
        elif isinstance(node, nodes.literal_block):
            yield from (_classes(node), *node.astext().splitlines())
        else:
            yield f"$${text_of(node)}$$" if isinstance(node, nodes.math_block) else text_of(node)
        for name in (
            id_.removeprefix("definition-") for id_ in node["ids"] if isinstance(node, nodes.rubric)
        ):
            if (SCHEMAS / f"{name}.schema.json").exists():
                self._note(f"Schema: {name}", list(_constraints(name)), node)


def _place_of_term(env: BuildEnvironment, node: nodes.Node, term: str) -> tuple[str, int]:
    """MyST gives all the terms of a glossary one line."""
    path, line = place_of(env, node)
    lines = enumerate(Path(path).read_text("utf-8-sig").splitlines(), 1)
    return path, next((number for number, text in lines if text.rstrip() == term), line)


def _constraints(name: str) -> Iterator[str]:
    """The tables leave some of them out, and the file prevails. A line for each member or part."""
    schema = _without_words(load_schema(name))
    assert isinstance(schema, dict)
    parts = {"": schema, **schema.pop("$defs", {})}
    for part_name, part in parts.items():
        members = {f"{part_name}.{member}": rule for member, rule in part.pop("properties", {}).items()}
        for label, rule in {part_name or name: part, **members}.items():
            yield f"{label.lstrip('.')}: {json.dumps(rule, separators=(',', ':'), sort_keys=True)}"


def _without_words(schema: object) -> object:
    if isinstance(schema, dict):
        words = {
            key for key in ("description", "title", "$id", "$schema") if isinstance(schema.get(key), str)
        }
        return {key: _without_words(value) for key, value in schema.items() if key not in words}
    return list(map(_without_words, schema)) if isinstance(schema, list) else schema


def _divide(app: Sphinx, doctree: nodes.document) -> None:
    env, top = app.env, _Division(app.env, "")
    for section in (node for node in doctree.children if isinstance(node, nodes.section)):
        list(top.lines(section))
    above = [node for node in doctree.children if not isinstance(node, nodes.section | _UNSEEN)]
    if above:
        top.inner(f"Above the title of {env.docname}", doctree, above)
    note(env, SourceDigest(env.docname, file_digest(env.doc2path(env.docname))))


def _edited(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> list[str]:
    """Sphinx goes by the time of a file, which a copy or an archive can set back."""
    read = (source for source in noted(env, SourceDigest) if source.docname in env.found_docs)
    return [source.docname for source in read if source.digest != file_digest(env.doc2path(source.docname))]


def normative_passages(env: BuildEnvironment) -> dict[str, Passage]:
    """By id, page by page."""
    toctrees = (toctree for toc in env.tocs.values() for toctree in toc.findall(addnodes.toctree))
    pages = ["foreword", *(name for tree in toctrees if tree["numbered"] for name in tree["includefiles"])]
    for page in pages:
        pages += [name for name in env.toctree_includes.get(page, ()) if name not in pages]
    found = (passage for passage in noted(env, Passage) if passage.docname in pages)
    return by_id(sorted(found, key=lambda passage: (pages.index(passage.docname), passage.line)))


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _divide, priority=800)
    app.connect("env-get-outdated", _edited)
