"""Runs the vectors beside Sphinx's own work, and fails the build unless every requirement is checked.

The gate is applied in `env-updated`, which unlike `env-check-consistency` fires on an unchanged rebuild too.
"""

import os
import pickle
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from onnx_conformance.formats.escaping import plural
from tools import ROOT
from tools.gate.cache import keep, key_of, recall
from tools.gate.problem import BuildProblem, describe
from tools.gate.rules import text_problems
from tools.gate.settings import Settings
from tools.gate.summary import Summary
from tools.publish.sphinx.notes import noted
from tools.publish.sphinx.requirements import stated_requirements
from tools.publish.sphinx.vectors import citation_problems

logger = logging.getLogger(__name__)


@dataclass
class GateProcess:
    """The gate of one build. `summary` stays None if the vectors could not be run at all."""

    file: Path
    key: str
    process: "subprocess.Popen[bytes] | None" = None
    summary: Summary | None = None
    problems: list[BuildProblem] = field(default_factory=list)
    stamps: dict[str, str] = field(default_factory=dict)

    @property
    def early_file(self) -> Path:
        """The summary lies here until the process has written its pages, and no later build trusts it."""
        return self.file.with_name(".early-summary")


@dataclass(frozen=True)
class ShowsResults:
    """The note of a document that has results beyond the evidence of its own requirements."""

    docname: str


_GATES: WeakKeyDictionary[Sphinx, GateProcess] = WeakKeyDictionary()


def gate_of(app: Sphinx) -> GateProcess | None:
    """None in a preview."""
    return _GATES.get(app)


def _start(app: Sphinx) -> None:
    if app.builder.name == "prose":
        return
    site = Path(app.outdir) if app.builder.format == "html" else None
    settings = Settings(
        Path(app.srcdir).parent, site, tuple(app.config.gate_scope), tuple(app.config.gate_faults)
    )
    gate = _GATES[app] = GateProcess(Path(app.outdir, ".summary"), settings.digest())
    # A summary with problems is never reused, for a hang may have come from a busy machine.
    if (summary := recall(gate.file, gate.key, Summary)) and not summary.problems:
        gate.summary = summary
        return
    for outdated in (gate.file, gate.early_file, Path(app.outdir, "coverage.json")):
        outdated.unlink(missing_ok=True)
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    environment = os.environ | threads | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    gate.process = subprocess.Popen(
        [sys.executable, "-m", "tools.publish.gate_worker"], stdin=subprocess.PIPE, env=environment
    )
    assert gate.process.stdin
    with gate.process.stdin as pipe:
        pickle.dump((settings, gate.early_file, gate.key), pipe)


def _apply(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Returns the documents to write again: those whose evidence is not that of the last build."""
    if not (gate := gate_of(app)):
        return []
    if gate.process:
        logger.info("running the vectors...")
        while gate.process.poll() is None and not gate.early_file.exists():
            time.sleep(0.05)
        gate.summary = recall(gate.early_file, gate.key, Summary)
    gate.problems = noted(env, BuildProblem)
    if summary := gate.summary:
        gate.problems += summary.problems
        gate.problems += text_problems(stated_requirements(env), summary)
        gate.problems += citation_problems(env, summary)
    else:
        gate.problems.append(_not_run(gate, "the vectors could not be run"))
    gate.problems.sort()
    if gate.problems:
        app.statuscode = 1
    gate.stamps, written = _stamps(gate, env), Path(app.outdir, ".written")
    before = recall(written, "", dict) or {}
    written.unlink(missing_ok=True)  # until all are written
    return sorted(name for name, stamp in gate.stamps.items() if stamp != before.get(name))


def _stamps(gate: GateProcess, env: BuildEnvironment) -> dict[str, str]:
    """That of a document changes whenever the gate would have it show something else."""
    shown: dict[str, list[object]] = {name: [] for name in env.found_docs}
    for stated in stated_requirements(env):
        shown[stated.docname].append(gate.summary and gate.summary.support_of(stated.id).in_numbers)
    for one in set(noted(env, ShowsResults)):
        shown[one.docname].append((gate.key, gate.problems))
    return {name: key_of(parts) for name, parts in shown.items()}


def _not_run(gate: GateProcess, message: str) -> BuildProblem:
    return BuildProblem("not-run", str(gate.file.parent), 1, message, "Mend the cause that is printed above")


def _await_pages(app: Sphinx, error: Exception | None) -> None:
    if not (gate := gate_of(app)) or not gate.process:
        return
    if gate.process.wait() == 0:
        gate.early_file.replace(gate.file)
    elif gate.summary:
        gate.problems.append(_not_run(gate, "the editors' pages could not be written"))
        app.statuscode = 1


def _report(app: Sphinx, error: Exception | None) -> None:
    if error or not (gate := gate_of(app)):
        return
    keep(Path(app.outdir, ".written"), "", gate.stamps)
    for notice in gate.summary.notices if gate.summary else ():
        logger.info("notice: %s", notice)
    for line in describe(gate.problems):
        logger.error("%s", line)
    if gate.problems:
        logger.error("the gate failed, with %s", plural(len(gate.problems), "problem"))
    elif summary := gate.summary:
        requirements = {record.id for record in stated_requirements(app.env)} | summary.generated.keys()
        vectors = plural(len(summary.purposes), "vector")
        logger.info("the gate passed: %s, checked by %s", plural(len(requirements), "requirement"), vectors)


def setup(app: Sphinx) -> None:
    app.add_config_value("gate_scope", ["*"], "")
    app.add_config_value("gate_faults", [], "")
    app.connect("builder-inited", _start)
    app.connect("env-updated", _apply)
    app.connect("build-finished", _await_pages, priority=100)
    app.connect("build-finished", _report, priority=900)
