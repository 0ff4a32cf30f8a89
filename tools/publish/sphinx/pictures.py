"""Images that the build draws."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator


class picture(nodes.Inline, nodes.Element):
    """A small PNG image with square pixels, which the document holds itself: `png` in base64, and `alt`."""


def _visit(writer: HTML5Translator, node: picture) -> None:
    source = f"data:image/png;base64,{node['png']}"
    writer.body.append(writer.emptytag(node, "img", "", CLASS="heat-map", src=source, alt=node["alt"]))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_node(picture, html=(_visit, None))
