"""The `prose` builder: a preview of the text that runs no vector, and says so on every page."""

from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.util import logging

from tools.gate.problem import BuildProblem
from tools.publish.sphinx.notes import noted

logger = logging.getLogger(__name__)

NOTICE = "PREVIEW ONLY: no vector ran and the gate was not applied. `make html` builds the standard."


class ProseBuilder(StandaloneHTMLBuilder):
    name = "prose"
    epilog = f"The preview is in %(outdir)s.\n{NOTICE}"

    def init(self) -> None:
        self.config.html_theme_options = {**self.config.html_theme_options, "announcement": NOTICE}
        super().init()

    def finish(self) -> None:
        super().finish()
        for problem in noted(self.env, BuildProblem):
            logger.error("%s", problem)
            self._app.statuscode = 1


def setup(app: Sphinx) -> None:
    app.add_builder(ProseBuilder)
