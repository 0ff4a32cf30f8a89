"""Holds each requirement to one obligation, and the rest of the text to none.

The `bcp14` role mentions a key word without using it, in a paragraph that speaks of key words.
"""

import re
from collections.abc import Iterator

from docutils import nodes
from docutils.parsers.rst.roles import GenericRole
from sphinx import addnodes
from sphinx.application import Sphinx

from tools.gate.obligations import KEYWORD, disguises, obligations
from tools.publish.sphinx.passages import is_informative
from tools.publish.sphinx.requirements import box_of, fail_at, requirement

_CURE = "Put the sentence in a {requirement} directive with an :id:, or reword it as a statement of fact"


class keyword(nodes.inline):
    """A keyword that is mentioned, not used."""


def _texts(top: nodes.Element) -> Iterator[tuple[nodes.Element, str]]:
    """Each block of text as it is read, whatever markup divides it."""
    for block in top.findall(nodes.Element):
        if isinstance(block, addnodes.toctree):
            yield block, " ".join(filter(None, [block["caption"], *(title for title, _ in block["entries"])]))
        elif isinstance(block, nodes.TextElement) and not isinstance(block, nodes.Inline | nodes.comment):
            mentions = re.search(r"key\s*word", block.astext(), re.I)
            used = (t for t in block.findall(nodes.Text) if not (mentions and isinstance(t.parent, keyword)))
            yield block, "".join(text.astext() for text in used)


def _in_note(node: nodes.Node | None) -> bool:
    """Or in an example, up to the box. No record holds those words."""
    if node is None or isinstance(node, requirement):
        return False
    return is_informative(node) or _in_note(node.parent)


def _check(app: Sphinx, doctree: nodes.document) -> None:
    for block, text in _texts(doctree):
        for found in () if box_of(block) and not _in_note(block) else obligations(text):
            message = f'"{found[0]}" stands outside a requirement'
            fail_at(app.env, block, "loose-keyword", message, _CURE, text.count("\n", 0, found.start()))
        for found in disguises(text):
            message = f"{found[0]!a} has an invisible character, or letters of two alphabets"
            fail_at(
                app.env, block, "hidden-text", message, "Type it again", text.count("\n", 0, found.start())
            )
    for box in doctree.findall(requirement):
        stated = [found[0] for _, text in _texts(box) for found in obligations(text)]
        if stated != [KEYWORD]:
            listed = " and ".join(f'"{words}"' for words in stated) or "no obligation"
            cure = f"Give each obligation a box of its own, and state it with one {KEYWORD}"
            fail_at(app.env, box, "obligation", f"{box['requirement']} has {listed}", cure)
    for node in doctree.findall(lambda node: isinstance(node, nodes.raw | addnodes.only)):
        message = "raw HTML or {only} can show one text to the reader and another to the gate"
        fail_at(app.env, node, "hidden-text", message, "Use Markdown, and `%` for a comment")


def setup(app: Sphinx) -> None:
    app.add_role("bcp14", GenericRole("bcp14", keyword))
    app.connect("doctree-read", _check)
