"""A resolved doctree as Typst markup. The functions that it calls are those of template.typ."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from docutils import nodes
from sphinx.locale import admonitionlabels
from sphinx.util import logging

from tools.publish.pdf.formulas import quoted, typst_formula
from tools.publish.sphinx.mathml import to_mathml

logger = logging.getLogger(__name__)

# Nodes whose content goes to one Typst function, by the name of their class.
_WRAPPERS = {
    "block_quote": "indented",
    "caption": "rubric",
    "definition": "indented",
    "emphasis": "emph",
    "label": "strong",
    "line": "block",
    "requirement": "requirement",
    "rubric": "rubric",
    "strong": "strong",
    "subscript": "sub",
    "superscript": "super",
    "term": "term",
}
_TRANSPARENT = {"compound", "container", "definition_list", "definition_list_item", "document", "glossary"}
_TRANSPARENT |= {
    "footnote",
    "footnote_reference",
    "inline",
    "keyword",
    "line_block",
    "target",
    "abbreviation",
}
_OMITTED = {"comment", "index", "substitution_definition", "toctree", "transition"}


def label_of(docname: str, anchor: str = "") -> str:
    return f"{docname}#{anchor}" if anchor else docname


def _text(text: str) -> str:
    return "#" + quoted(re.sub(r"[ \n]+", " ", text))


@dataclass
class Translator:
    """Translates one document. `labels` are the targets that exist; a link to anything else is plain text."""

    docname: str
    labels: Collection[str]
    number_of: Callable[[nodes.section], str]
    depth: int = 0

    def translate(self, node: nodes.Node) -> str:
        if not isinstance(node, nodes.Element):
            return _text(node.astext())
        name = type(node).__name__
        if name in _OMITTED or "html-only" in node["classes"] or "toctree-wrapper" in node["classes"]:
            return ""
        if name == "section":
            return self._section(node)
        return self._anchors(node) + self._body(name, node)

    def _body(self, name: str, node: nodes.Element) -> str:
        if name in _WRAPPERS:
            return f"#{_WRAPPERS[name]}[{self._children(node)}]"
        if isinstance(node, nodes.Admonition):
            return self._admonition(node)
        if method := getattr(self, f"_node_{name}", None):
            return str(method(node))
        if name not in _TRANSPARENT:
            logger.warning("the PDF has no form for a %s node", name, location=node)
        return self._children(node)

    def _children(self, node: nodes.Element, start: int = 0) -> str:
        return "".join(map(self.translate, node.children[start:]))

    def _anchors(self, node: nodes.Element) -> str:
        return "".join(f"#anchor({quoted(label_of(self.docname, id_))})" for id_ in node["ids"])

    def _section(self, node: nodes.Element) -> str:
        assert isinstance(node, nodes.section) and isinstance(node[0], nodes.title)
        self.depth += 1
        number, title = quoted(self.number_of(node)), self._children(node[0])
        anchors = self._anchors(node) + (f"#anchor({quoted(self.docname)})" if self.depth == 1 else "")
        text = f"#clause({self.depth}, {number})[{title}][{anchors}]\n{self._children(node, 1)}"
        self.depth -= 1
        return text

    def _admonition(self, node: nodes.Element) -> str:
        if isinstance(node[0], nodes.title):
            return f"#note[{self._children(node[0])}][{self._children(node, 1)}]"
        return f"#note[{_text(str(admonitionlabels[type(node).__name__]))}][{self._children(node)}]"

    def _node_paragraph(self, node: nodes.Element) -> str:
        content = self._children(node)
        return (
            f"#requirement-head[{content}]"
            if "requirement-head" in node["classes"]
            else f"{content}#parbreak()"
        )

    def _node_literal(self, node: nodes.Element) -> str:
        return f"#code({quoted(' '.join(node.astext().split()))})"

    def _node_literal_block(self, node: nodes.Element) -> str:
        return f"#raw({quoted(node.astext())}, block: true, lang: {quoted(node.get('language', 'text'))})"

    def _node_raw(self, node: nodes.Element) -> str:
        return "#linebreak()" if node.astext().startswith("<br") else ""

    def _node_math(self, node: nodes.math) -> str:
        return f"#math.equation(${typst_formula(to_mathml(node))}$)"

    def _node_math_block(self, node: nodes.math_block) -> str:
        return f"#fitted($ {typst_formula(to_mathml(node))} $)"

    def _node_reference(self, node: nodes.Element) -> str:
        uri = node.get("refuri", "")
        target = label_of(self.docname, node["refid"]) if "refid" in node else uri.removeprefix("%")
        if target in self.labels:
            return f"#link(label({quoted(target)}))[{self._children(node)}]"
        if uri.startswith(("https://", "http://")):
            return f"#link({quoted(uri)})[{self._children(node)}]"
        return self._children(node)

    def _items(self, node: nodes.Element) -> str:
        return "".join(
            f"[{self._children(item)}]" for item in node.children if isinstance(item, nodes.Element)
        )

    def _node_bullet_list(self, node: nodes.Element) -> str:
        return f"#list(){self._items(node)}"

    def _node_enumerated_list(self, node: nodes.Element) -> str:
        return f"#enum(start: {node.get('start', 1)}){self._items(node)}"

    def _node_table(self, node: nodes.Element) -> str:
        rows = list(node.findall(nodes.row))
        head = [self._items(row) for row in rows if isinstance(row.parent, nodes.thead)]
        body = [self._items(row) for row in rows if not isinstance(row.parent, nodes.thead)]
        caption = f"#caption[{self._children(node[0])}]" if isinstance(node[0], nodes.title) else ""
        widths = "".join(f"{width:.2f}fr, " for width in _column_widths(rows))
        return f"{caption}#grid-table(({widths}), cells(){''.join(head)}){''.join(body)}"


def _column_widths(rows: list[nodes.row]) -> list[float]:
    """Room for a column's longest word, and a share of the rest that grows with its text."""
    widths = []
    for column in zip(*(row.children for row in rows), strict=False):
        texts = [cell.astext() for cell in column]
        word = max((len(word) for text in texts for word in text.split()), default=1)
        typical = (sum(map(len, texts)) / len(texts) + max(map(len, texts))) / 2
        widths.append(max(min(word, 24) + 3, 2.5 * typical**0.6))
    return widths
