"""Finds obligations outside a requirement. The `bcp14` role mentions a keyword without using it."""

import re
from collections.abc import Iterator

from docutils import nodes
from docutils.parsers.rst.roles import GenericRole
from docutils.utils import get_source_line
from sphinx.application import Sphinx

from tools.gate.problem import BuildProblem
from tools.publish.sphinx.notes import note
from tools.publish.sphinx.requirements import requirement

_OBLIGATION = re.compile(r"\b(?:(?i:shall)|MUST)\b")
_CURE = "Put the sentence in a {requirement} directive with an :id:, or reword it as a statement of fact"


class keyword(nodes.inline):
    """A keyword that is mentioned, not used."""


def _prose(node: nodes.Node) -> Iterator[nodes.Text]:
    if isinstance(node, nodes.Text):
        yield node
    elif not isinstance(node, requirement | keyword | nodes.literal | nodes.literal_block | nodes.comment):
        for child in node.children:
            yield from _prose(child)


def _line_of(text: nodes.Text, offset: int) -> tuple[str | None, int]:
    """Only blocks know their line, so count the line breaks from the start of the block."""
    block: nodes.Element = text.parent
    while isinstance(block, nodes.Inline) and block.parent is not None:
        block = block.parent
    path, line = get_source_line(block)
    breaks = text[:offset].count("\n")
    for earlier in block.findall(nodes.Text):
        if earlier is text:
            break
        breaks += earlier.count("\n")
    return path, (line or 1) + breaks


def _find_loose(app: Sphinx, doctree: nodes.document) -> None:
    for text in _prose(doctree):
        for match in _OBLIGATION.finditer(text):
            path, line = _line_of(text, match.start())
            path = path or str(app.env.doc2path(app.env.docname))
            message = f'"{match[0]}" stands outside a requirement'
            note(app.env, BuildProblem("loose-keyword", path, line, message, _CURE))


def setup(app: Sphinx) -> None:
    app.add_role("bcp14", GenericRole("bcp14", keyword))
    app.connect("doctree-read", _find_loose)
