"""What is found while a document is read. It stays with the document, so every rebuild knows of it."""

from typing import TypeVar

from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from tools.gate.problem import BuildProblem

T = TypeVar("T")


def note(env: BuildEnvironment, found: object) -> None:
    env.metadata[env.docname].setdefault("notes", []).append(found)


def noted(env: BuildEnvironment, kind: type[T]) -> list[T]:
    notes = (found for metadata in env.metadata.values() for found in metadata.get("notes", ()))
    return [found for found in notes if isinstance(found, kind)]


def fail(directive: SphinxDirective, message: str, cure: str, kind: str = "example") -> None:
    """Fail the build at a directive, now and on each rebuild until its document changes."""
    path, line = directive.get_source_info()
    note(directive.env, BuildProblem(kind, str(path), line or 1, message, cure))
