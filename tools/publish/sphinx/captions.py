"""The `caption` role, which names the table below it, and the `table` role, which cites one by its number.

Tables are numbered within their clause or annex, so an edit renumbers none outside its own document.
"""

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util import logging
from sphinx.util.docutils import ReferenceRole
from sphinx.util.nodes import make_refnode

from tools.publish.sphinx.numbering import clause_number
from tools.publish.sphinx.tables import title

logger = logging.getLogger(__name__)


class pending_caption(nodes.Inline, nodes.Element):
    """Stands in its paragraph until the table below has been read."""


class CaptionRole(ReferenceRole):
    """`Outcomes`, or `Outcomes <outcomes>` to give the table a name by which it is cited."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        return [pending_caption(text=self.title, name=self.target if self.has_explicit_title else "")], []


def _anchor(name: str) -> str:
    return nodes.make_id(f"table-{name}")


def _captioned(doctree: nodes.document) -> list[nodes.table]:
    return [table for table in doctree.findall(nodes.table) if isinstance(table[0], nodes.title)]


def _attach(app: Sphinx, doctree: nodes.document) -> None:
    for caption in list(doctree.findall(pending_caption)):
        holder = caption.parent
        below = holder.next_node(descend=False, siblings=True)
        table = below.next_node(nodes.table, include_self=True) if below else None
        if table is None or len(holder) > 1:
            logger.warning("a caption needs a paragraph of its own, just above a table", location=holder)
            holder.remove(caption)
            continue
        table.insert(0, title(caption["text"]))
        table["ids"] += [_anchor(caption["name"] or caption["text"])]
        holder.parent.remove(holder)
    places = {id_: place for place, table in enumerate(_captioned(doctree), 1) for id_ in table["ids"]}
    app.env.metadata[app.env.docname]["tables"] = places


def _name(env: BuildEnvironment, docname: str, place: int) -> str:
    return f"Table {clause_number(env, docname)}.{place}".replace(" .", " ")


def _number(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for place, table in enumerate(_captioned(doctree), 1):
        caption = table[0]
        assert isinstance(caption, nodes.title)
        caption.insert(0, nodes.Text(f"{_name(app.env, docname, place)} \N{EM DASH} "))


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, content: nodes.Element
) -> nodes.reference | None:
    for docname, metadata in env.metadata.items() if node["reftype"] == "table" else ():
        if place := metadata.get("tables", {}).get(anchor := _anchor(node["reftarget"])):
            text = nodes.Text(_name(env, docname, place))
            return make_refnode(app.builder, node["refdoc"], docname, anchor, text)
    return None


def setup(app: Sphinx) -> None:
    app.add_role("caption", CaptionRole())
    app.add_role("table", XRefRole(innernodeclass=nodes.inline, warn_dangling=True))
    app.connect("doctree-read", _attach, priority=200)
    app.connect("doctree-resolved", _number, priority=200)
    app.connect("missing-reference", _resolve)
