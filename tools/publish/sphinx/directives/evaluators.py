"""The executable annex: a model, what each evaluator makes of it, and heat maps.

The results are kept between builds, so that an edit of the prose imports no runtime.
"""

import base64
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from onnx_conformance.diagnose.heat_maps import HeatMap
from tools.gate.cache import keep, recall
from tools.gate.settings import Settings, digest_of, package_digest
from tools.publish.sphinx import executable_annex
from tools.publish.sphinx.notes import fail
from tools.publish.sphinx.pictures import picture
from tools.publish.sphinx.tables import Cell, inline, table


def evaluated_model(directive: SphinxDirective) -> Iterator[nodes.Node]:
    """Shows and runs Python that defines `model` and `feeds`. The two directives below show the results."""
    code, installed = "\n".join(directive.content), executable_annex.installed()
    path = Settings(Path(directive.env.srcdir).parent).cache / "example"
    key = digest_of([Path(executable_annex.__file__)], code, repr(installed), package_digest())
    if (evaluations := recall(path, key, list)) is None:
        try:
            evaluations = executable_annex.evaluate(code)
            keep(path, key, evaluations)
        except Exception as error:  # the editor's code, or a runtime, may raise anything
            fail(directive, f"the example does not run: {error!r}", "Mend its code, or the evaluator")
    directive.env.current_document["evaluations"] = evaluations
    for evaluation in _evaluations(directive):
        for operator, finding in evaluation.findings:
            if finding.verdict != "agrees":
                message = f"{evaluation.evaluator} is {finding.verdict} at {operator}: {finding.message}"
                fail(directive, message, "Find out whether the evaluator or the bound is wrong")
    yield nodes.literal_block(code, code, language="python")


def evaluated_results(directive: SphinxDirective) -> Iterator[nodes.Node]:
    rows = (
        (
            f"`{e.evaluator}`",
            e.library,
            operator,
            str(f.verdict),
            f"{f.error or 0:.2g}",
            f"{f.share or 0:.0%}",
        )
        for e in _evaluations(directive)
        for operator, f in e.findings
    )
    yield table(["Evaluator", "Library", "Node", "Verdict", "Largest error", "Share of bound"], rows)


def evaluated_maps(directive: SphinxDirective) -> Iterator[nodes.Node]:
    if evaluations := _evaluations(directive):
        outputs = [_figure(e.output, f"The output of {e.evaluator}") for e in evaluations]
        differences = [_figure(e.difference, f"{e.evaluator} less the reference") for e in evaluations]
        yield table([f"`{e.evaluator}`" for e in evaluations], [outputs, differences])


def _evaluations(directive: SphinxDirective) -> list[executable_annex.Evaluation]:
    return directive.env.current_document.get("evaluations") or []


def _figure(heat_map: HeatMap, alt: str) -> Cell:
    scale = f"Full colour at ±{heat_map.limit:.2g}" if heat_map.limit else "Zero throughout"
    return [picture(png=base64.b64encode(heat_map.png).decode(), alt=alt), *inline(scale)]
