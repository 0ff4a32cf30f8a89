"""The executable annex: a model, what each evaluator makes of it, and heat maps.

The results are kept between builds, so that an edit of the prose imports no runtime.
"""

import base64
from pathlib import Path
from typing import TYPE_CHECKING

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective
from sphinx.writers.html5 import HTML5Translator

from tools import example
from tools.gate.cache import keep, recall
from tools.gate.settings import Settings, digest_of, package_digest
from tools.sphinxext.problems import fail
from tools.sphinxext.tables import Cell, inline, table

if TYPE_CHECKING:
    from onnx_conformance.diagnose.heat_maps import HeatMap


class picture(nodes.Inline, nodes.Element):
    """A small PNG image with square pixels, which the document holds itself: `png` in base64, and `alt`."""


class EvaluatedModel(SphinxDirective):
    """Shows and runs Python that defines `model` and `feeds`. The two directives below show the results."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        code, installed = "\n".join(self.content), example.installed()
        self.env.get_domain("problems").data.setdefault("evaluators", {})[self.env.docname] = installed
        path = Settings(Path(self.env.srcdir).parent).cache / "example"
        key = digest_of([Path(example.__file__)], code, repr(installed), package_digest())
        if (evaluations := recall(path, key)) is None:
            try:
                evaluations = example.evaluate(code)
                keep(path, key, evaluations)
            except Exception as error:  # the editor's code, or a runtime, may raise anything
                evaluations = []
                fail(self, f"the example does not run: {error!r}", "Mend its code, or the evaluator")
        for evaluation in evaluations:
            for operator, finding in evaluation.findings:
                if finding.verdict != "agrees":
                    message = f"{evaluation.evaluator} is {finding.verdict} at {operator}: {finding.message}"
                    fail(self, message, "Find out whether the evaluator or the bound is wrong")
        self.env.current_document["evaluations"] = evaluations
        return [nodes.literal_block(code, code, language="python")]


class EvaluatedResults(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        rows = [
            (
                f"`{e.evaluator}`",
                e.library,
                operator,
                str(f.verdict),
                f"{f.error or 0:.2g}",
                f"{f.share or 0:.0%}",
            )
            for e in _evaluations(self)
            for operator, f in e.findings
        ]
        return [table(["Evaluator", "Library", "Node", "Verdict", "Largest error", "Share of bound"], rows)]


class EvaluatedMaps(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        evaluations = _evaluations(self)
        rows = [
            [_figure(e.output, f"The output of {e.evaluator}") for e in evaluations],
            [_figure(e.difference, f"{e.evaluator} less the reference") for e in evaluations],
        ]
        return [table([f"`{e.evaluator}`" for e in evaluations], rows)] if evaluations else []


def _evaluations(directive: SphinxDirective) -> list[example.Evaluation]:
    return directive.env.current_document.get("evaluations") or []


def _figure(heat_map: "HeatMap", alt: str) -> Cell:
    scale = f"Full colour at ±{heat_map.limit:.2g}" if heat_map.limit else "Zero throughout"
    return [picture(png=base64.b64encode(heat_map.png).decode(), alt=alt), *inline(scale)]


def _visit(writer: HTML5Translator, node: picture) -> None:
    source = f"data:image/png;base64,{node['png']}"
    writer.body.append(writer.emptytag(node, "img", "", CLASS="heat-map", src=source, alt=node["alt"]))
    raise nodes.SkipNode


def _outdated(app: Sphinx, env: BuildEnvironment, *documents: set[str]) -> list[str]:
    """A document is read again when an evaluator has been installed, removed or upgraded."""
    seen = env.get_domain("problems").data.get("evaluators", {})
    return [name for name, was in seen.items() if name in env.found_docs and was != example.installed()]


def setup(app: Sphinx) -> None:
    app.add_node(picture, html=(_visit, None))
    app.add_directive("evaluated-model", EvaluatedModel)
    app.add_directive("evaluated-results", EvaluatedResults)
    app.add_directive("evaluated-maps", EvaluatedMaps)
    app.connect("env-get-outdated", _outdated)
