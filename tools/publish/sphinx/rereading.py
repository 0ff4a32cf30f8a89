"""Has a page read again if the code that computes a part of it changes, and all if the extension does."""

from dataclasses import dataclass

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tools import ROOT
from tools.gate.cache import files_digest, key_of
from tools.gate.records import RECORDS
from tools.gate.settings import package_digest
from tools.gate.sources import PACKAGE, sources
from tools.publish.sphinx.executable_annex import installed
from tools.publish.sphinx.notes import note, noted

_EXTENSION = __name__.rpartition(".")[0]
_DECISIONS = "tools.gate.decisions"


@dataclass(frozen=True)
class _Computed:
    docname: str
    module: str
    digest: str


def note_computed(env: BuildEnvironment, module: str) -> None:
    """A part of the page that is being read comes from this module."""
    note(env, _Computed(env.docname, module, _digest(module)))


def _digest(module: str) -> str:
    """The top of the package loads any of its parts on request."""
    code = sources()
    closure = code.closure(module, without=[PACKAGE]) - {PACKAGE}
    whole = any(PACKAGE in code.imported_by(name) for name in closure)
    return key_of(code.digest_of(closure), whole and (package_digest(), installed()))


def _outdated(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> set[str]:
    parts = {part for part in noted(env, _Computed) if part.docname in env.found_docs}
    return {part.docname for part in parts if part.digest != _digest(part.module)}


def setup(app: Sphinx) -> None:
    code = sources()
    on_request = {PACKAGE, _DECISIONS, installed.__module__, *code.inside(f"{_EXTENSION}.directives")}
    extension = code.digest(*code.inside(_EXTENSION), without=on_request)
    data = files_digest(RECORDS, "questions/*.toml"), files_digest(ROOT, "schemas/*.json")
    app.add_config_value("computed_from", key_of(extension, data), "env")
    app.connect("env-get-outdated", _outdated)
