"""Problems found while a document is read. They stay with the document, so every rebuild reports them."""

from sphinx.application import Sphinx
from sphinx.domains import Domain
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from tools.gate.problem import BuildProblem


class ProblemDomain(Domain):
    name = "problems"
    label = "Problems"

    def clear_doc(self, docname: str) -> None:
        self.data.setdefault("documents", {}).pop(docname, None)


def note_problem(env: BuildEnvironment, problem: BuildProblem) -> None:
    """Record a problem of the document that is being read."""
    env.get_domain("problems").data.setdefault("documents", {}).setdefault(env.docname, []).append(problem)


def fail(directive: SphinxDirective, message: str, cure: str, kind: str = "example") -> None:
    """Fail the build at a directive, now and on each rebuild until its document changes."""
    path, line = directive.get_source_info()
    note_problem(directive.env, BuildProblem(kind, str(path), line or 1, message, cure))


def noted_problems(env: BuildEnvironment) -> list[BuildProblem]:
    documents = env.get_domain("problems").data.get("documents", {})
    return [problem for problems in documents.values() for problem in problems]


def setup(app: Sphinx) -> None:
    app.add_domain(ProblemDomain)
