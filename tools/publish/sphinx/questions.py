"""The `questions` directive, which prints the open questions for one part, and the `question` role."""

from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.docutils import SphinxDirective
from sphinx.util.nodes import make_refnode

from onnx_conformance.errors import InputError
from tools.gate.records import OpenQuestion, questions
from tools.gate.settings import Settings
from tools.publish.sphinx.gate import ShowsResults
from tools.publish.sphinx.generated import generated_block
from tools.publish.sphinx.notes import note
from tools.publish.sphinx.tables import inline, paragraph

_ANNEX = "annex-questions"


class question_list(nodes.General, nodes.Element):
    """Stands for the questions until a page is written, since the records change without the page."""


class QuestionsDirective(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        note(self.env, ShowsResults(self.env.docname))
        return [question_list(part=self.arguments[0])]


def _anchor(id_: str) -> str:
    return f"question-{id_}"


def _recorded(env: BuildEnvironment) -> dict[str, OpenQuestion]:
    try:
        return questions(Settings(Path(env.srcdir).parent).records)
    except InputError:  # the gate names the record that cannot be read
        return {}


def _entry(question: OpenQuestion) -> Iterator[nodes.Node]:
    name = nodes.literal(question.id, question.id)
    yield nodes.rubric("", "", *inline(f"{question.title}\N{EN SPACE}"), name, ids=[_anchor(question.id)])
    yield paragraph(question.text)
    yield nodes.container(
        "", generated_block(block="observed", arguments=[question.id]), classes=["html-only"]
    )


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(question_list)):
        asked = (question for question in _recorded(app.env).values() if str(question.part) == node["part"])
        entries = [part for question in asked for part in _entry(question)]
        node.replace_self(entries or paragraph("There are none."))


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, content: nodes.Element
) -> nodes.reference | None:
    if node["reftype"] == "question" and (question := _recorded(env).get(node["reftarget"])):
        docname = env.domains.standard_domain.labels[_ANNEX][0]
        return make_refnode(
            app.builder, node["refdoc"], docname, _anchor(question.id), content, question.title
        )
    return None


def setup(app: Sphinx) -> None:
    app.add_directive("questions", QuestionsDirective)
    app.connect("doctree-resolved", _fill, priority=400)
    app.add_role("question", XRefRole(warn_dangling=True))
    app.connect("missing-reference", _resolve)
