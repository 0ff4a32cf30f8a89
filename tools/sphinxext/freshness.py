"""Directives compute parts of the text from code and from the open questions.

So a change to either has every document read again.
"""

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from onnx_conformance.errors import InputError
from tools import records
from tools.gate.settings import code_digest

logger = logging.getLogger(__name__)


def _outdated(app: Sphinx, env: BuildEnvironment, *documents: set[str]) -> list[str]:
    try:
        titles = {id_: question.title for id_, question in records.questions().items()}
    except InputError as error:  # from a directive, it would end in a crash report
        logger.error("%s", error)
        raise SystemExit(1) from None
    data, sources = env.get_domain("problems").data, (code_digest(), titles)
    changed, data["sources"] = data.get("sources") != sources, sources
    return sorted(env.found_docs) if changed else []


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", _outdated)
