"""Directives compute parts of the text from code, so a change to the code has every document read again."""

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tools.gate.settings import code_digest


def _outdated(app: Sphinx, env: BuildEnvironment, *documents: set[str]) -> list[str]:
    data, digest = env.get_domain("problems").data, code_digest()
    changed, data["code"] = data.get("code") != digest, digest
    return sorted(env.found_docs) if changed else []


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", _outdated)
