"""The `vector` role, which links to a vector's page, and links to the editors' pages in general."""

from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxRole

from tools.gate.problem import BuildProblem
from tools.gate.summary import Summary
from tools.publish.pages.site import vector_url


def page_link(docname: str, address: str, content: str | nodes.Node) -> nodes.reference:
    """A link from a document to an address of the editors' pages. The PDF keeps only its text."""
    child = nodes.Text(content) if isinstance(content, str) else content
    return nodes.reference("", "", child, refuri="../" * docname.count("/") + address, internal=True)


class VectorRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        path, line = self.get_source_info()
        self.env.metadata[self.env.docname].setdefault("vectors", []).append(
            (self.text, str(path), line or 1)
        )
        return [page_link(self.env.docname, vector_url(self.text), nodes.literal(self.text, self.text))], []


def citation_problems(env: BuildEnvironment, summary: Summary) -> Iterator[BuildProblem]:
    for metadata in env.metadata.values():
        for vector_id, path, line in metadata.get("vectors", ()):
            if vector_id not in summary.purposes:
                message = f"the text cites the unknown vector {vector_id}"
                yield BuildProblem(
                    "unknown-id", path, line, message, "Find its id with `onnx-conformance list`"
                )


def setup(app: Sphinx) -> None:
    app.add_role("vector", VectorRole())
