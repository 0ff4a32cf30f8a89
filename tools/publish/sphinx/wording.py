"""Holds the text to the record of its wording, and to the editions that have been published."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from onnx_conformance.corpus.manifest import DRAFT
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import plural
from tools.gate.obligations import record_problems
from tools.gate.problem import BuildProblem
from tools.gate.wording import FOLDER, Passage, amendments
from tools.gate.wording_vectors import read_citations
from tools.publish.changes import errata_problems, is_text_of
from tools.publish.edition import mark_built
from tools.publish.sphinx.decisions import missing_tables
from tools.publish.sphinx.gate import gate_of
from tools.publish.sphinx.passages import normative_passages
from tools.publish.sphinx.requirements import stated_requirements

logger = logging.getLogger(__name__)

_FILLED_IN_LATER = ("{generated_block}", "{question_list}")  # so that no record can hold them
_WHOLE_TEXT = ""  # in place of a document, for the notes that belong to none


def _misplaced(env: BuildEnvironment, passages: Mapping[str, Passage]) -> Iterator[BuildProblem]:
    for stated in stated_requirements(env):
        if stated.id not in passages:
            message = f"{stated.id} stands in informative text"
            yield BuildProblem("obligation", stated.path, stated.line, message, "Move it to a clause")
    for passage in passages.values():
        if any(line.endswith(_FILLED_IN_LATER) for line in passage.text):
            message = f"{passage.id} is normative, and has a {{generated}} or {{questions}} block"
            yield BuildProblem("hidden-text", passage.path, passage.line, message, "Move the block elsewhere")


def _check(app: Sphinx, env: BuildEnvironment) -> None:
    """A preview may be of words that nobody has confirmed yet."""
    root, passages = Path(app.srcdir).parent, normative_passages(env)
    problems = [*_misplaced(env, passages), *missing_tables(env, passages), *record_problems(root)]
    try:
        problems += errata_problems(root / "editions", passages)
        unconfirmed = [amendment.problem for amendment in amendments(root, passages, read_citations(root))]
    except InputError as error:
        unconfirmed = []
        problems.append(BuildProblem("record", str(root / FOLDER), 1, str(error), "Mend or restore the file"))
    if gate_of(app):
        problems += unconfirmed
    elif unconfirmed:
        logger.info("notice: `make confirm` has %s to show", plural(len(unconfirmed), "change"))
    env.metadata[_WHOLE_TEXT] = {"notes": problems}


def _name_edition(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """The corpus of an edition under another text is a draft. The first page says which it is."""
    if not (gate := gate_of(app)) or not gate.summary:
        return []
    if gate.problems or not is_text_of(gate.summary.edition, Path(app.srcdir).parent):
        gate.summary = replace(gate.summary, edition=DRAFT)
    return [env.config.root_doc]


def _finish(app: Sphinx, error: Exception | None) -> None:
    if gate_of(app):
        mark_built(Path(app.srcdir).parent, Path(app.outdir), not (error or app.statuscode or app._warncount))


def setup(app: Sphinx) -> None:
    app.connect("env-updated", _check, priority=400)  # before the gate gathers the notes
    app.connect("env-updated", _name_edition, priority=600)
    app.connect("build-finished", _finish, priority=950)
