"""The `requirement` directive, and the `req` role that cites one."""

import re
from html import escape
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.utils import get_source_line
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.docutils import SphinxDirective
from sphinx.util.nodes import make_refnode
from sphinx.writers.html5 import HTML5Translator

from tools.gate.problem import BuildProblem
from tools.gate.rules import Requirement
from tools.publish.sphinx.mathml import to_mathml
from tools.publish.sphinx.notes import fail, note, noted

_ID = re.compile(r"[a-z][a-z0-9_-]*(\.[A-Za-z0-9_-]+)+")
_TAGS = {
    nodes.paragraph: "p",
    nodes.literal: "code",
    nodes.bullet_list: "ul",
    nodes.enumerated_list: "ol",
    nodes.list_item: "li",
}


class requirement(nodes.General, nodes.Element):
    """A requirement: a heading paragraph, the rule, and later the evidence for it."""


def box_of(node: nodes.Node | None) -> requirement | None:
    """The requirement in which a node stands."""
    return node if node is None or isinstance(node, requirement) else box_of(node.parent)


def place_of(env: BuildEnvironment, node: nodes.Node) -> tuple[str, int]:
    """The file and line of a node of the document that is being read."""
    path, line = get_source_line(node)
    return path or str(env.doc2path(env.docname)), line or 1


def fail_at(
    env: BuildEnvironment, node: nodes.Node, kind: str, message: str, cure: str, lines: int = 0
) -> None:
    """Fail the build at a node, or some `lines` below its start."""
    path, line = place_of(env, node)
    note(env, BuildProblem(kind, path, line + lines, message, cure))


def _as_html(node: nodes.Node) -> str:
    """The rule without its links, for the page of its evidence."""
    if isinstance(node, nodes.Text):
        return escape(node.astext())
    if isinstance(node, nodes.math | nodes.math_block):
        return to_mathml(node)
    content, tag = "".join(map(_as_html, node.children)), _TAGS.get(type(node))
    return f"<{tag}>{content}</{tag}>" if tag else content


class RequirementDirective(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True
    has_content = True
    option_spec: ClassVar = {"id": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        id_ = self.options.get("id", "")
        node = requirement("", *self.parse_content_to_nodes(), requirement=id_)
        self.set_source_info(node)
        if not _ID.fullmatch(id_):
            message = f"the requirement {self.arguments[0]!r} has no id of dotted words"
            fail(self, message, "Add a line such as `:id: compare.infinity`", "bad-id")
            return [node]
        title = nodes.strong("", "", *self.parse_inline(self.arguments[0])[0])
        html = _as_html(node)
        record = Requirement(id_, title.astext(), html, self.env.docname, str(node.source), node.line or 1)
        note(self.env, record)
        link = nodes.reference("", "", nodes.literal(id_, id_), refid=record.anchor, internal=True)
        node.insert(0, nodes.paragraph("", "", title, nodes.Text(" "), link, classes=["requirement-head"]))
        node["ids"].append(record.anchor)
        return [node]


def stated_requirements(env: BuildEnvironment) -> list[Requirement]:
    """The requirements of the text in reading order, duplicates included."""
    order = {docname: place for place, docname in enumerate(env.collect_relations())}
    return sorted(noted(env, Requirement), key=lambda record: order.get(record.docname, len(order)))


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, content: nodes.Element
) -> nodes.reference | None:
    for record in noted(env, Requirement) if node["reftype"] == "req" else ():
        if record.id == node["reftarget"]:
            return make_refnode(
                app.builder, node["refdoc"], record.docname, record.anchor, content, record.title
            )
    return None


def _visit(writer: HTML5Translator, node: requirement) -> None:
    writer.body.append(writer.starttag(node, "div", CLASS="requirement"))


def _depart(writer: HTML5Translator, node: requirement) -> None:
    writer.body.append("</div>\n")


def setup(app: Sphinx) -> None:
    app.add_node(requirement, html=(_visit, _depart))
    app.add_directive("requirement", RequirementDirective)
    app.add_role("req", XRefRole(warn_dangling=True))
    app.connect("missing-reference", _resolve)
