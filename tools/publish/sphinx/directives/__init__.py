"""Directives that compute a part of the text. Each is a function of its name, with underscores for hyphens.

Its module is imported on first use, so that an edit of plain prose loads neither NumPy nor ONNX. It takes the
directive and yields docutils nodes, never raw HTML, so that the PDF has its content too.
"""

from importlib import import_module

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.errors import InputError
from tools.publish.sphinx.notes import fail
from tools.publish.sphinx.rereading import note_computed

DIRECTIVES = {
    "common": "common-uses",
    "definitions": "element-types traits limits profiles rule-versions ir-versions budgets",
    "diagnostics": "diagnostic-codes",
    "evaluators": "evaluated-model evaluated-results evaluated-maps",
    "examples": "vector-file-example manifest-example report-example digest-example",
    "harness": "harness-example worked-comparison",
}
_MODULE_OF = {name: module for module, names in DIRECTIVES.items() for name in names.split()}


class ComputedDirective(SphinxDirective):
    optional_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        module = import_module(f"{__name__}.{_MODULE_OF[self.name]}")
        note_computed(self.env, module.__name__)
        try:
            return list(getattr(module, self.name.replace("-", "_"))(self))
        except InputError as error:
            fail(self, str(error), "Mend the directive, or what it shows")
            return []


def setup(app: Sphinx) -> None:
    for name in _MODULE_OF:
        app.add_directive(name, ComputedDirective)
