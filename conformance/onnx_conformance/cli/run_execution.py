"""Carrying out a run, so that its results survive whatever stops it."""

import argparse
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.claims.claim import Claim
from onnx_conformance.cli import INTERRUPTED
from onnx_conformance.cli.interrupts import termination_interrupts
from onnx_conformance.cli.progress import Progress
from onnx_conformance.cli.publishing import given_baseline, publish
from onnx_conformance.cli.run_plan import Plan, make_plan
from onnx_conformance.corpus.collect import open_source
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.reports.assembly import assemble
from onnx_conformance.reports.files import write_report
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.reports.verification import FINDINGS, findings_of, outgrown
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.run import run_trials

if TYPE_CHECKING:
    from onnx_conformance.cli.run_failures import FailureFolders

CHECKPOINT_SECONDS = 30.0  # the most work that is lost if the process is killed outright


def execute(arguments: argparse.Namespace, connection: Connection) -> int:
    baseline = given_baseline(arguments)
    folders = None
    if arguments.save_failures:
        from onnx_conformance.cli.run_failures import FailureFolders

        folders = FailureFolders(arguments, connection)
    with open_source(arguments.vectors) as source:
        plan = make_plan(arguments, connection, source)
        results = dict(plan.settled)
        try:
            with termination_interrupts():
                _send(plan, results, arguments.report, connection, folders)
        except (KeyboardInterrupt, InputError, OSError) as stop:
            connection.close()
            if len(results) == len(plan.settled):
                raise
            publish(_report(plan, results), arguments, baseline, plan.vectors)
            if arguments.report:
                kept = f"{len(results):,} of {len(plan.selected):,} results are in {arguments.report}"
                print(one_line(f"{kept}; repeat the command with --resume to finish."), file=sys.stderr)
            if not isinstance(stop, KeyboardInterrupt):
                raise
            return INTERRUPTED
        report = _report(plan, results)
        status = publish(report, arguments, baseline, plan.vectors)
        if folders:
            folders.finish(report, plan.vectors)
        if arguments.try_excluded and report.claim:
            _try_excluded(report, report.claim, plan, connection)
        return status


def _send(
    plan: Plan,
    results: dict[str, Result],
    checkpoint: Path | None,
    connection: Connection,
    folders: "FailureFolders | None",
) -> None:
    pending = plan.pending
    others = f" ({len(results):,} more are excluded or done)" if results else ""
    heading = f"Running {plural(len(pending), 'vector')} on {plan.head.implementation}{others}"
    print(one_line(heading), file=sys.stderr)
    trials = run_trials(connection, plan.vectors(pending), plan.head.claim)
    progress, saved = Progress(len(pending)), time.monotonic()
    if checkpoint and checkpoint.exists() and not checkpoint.is_file():
        checkpoint = None  # a pipe takes one report only
    try:
        with closing(trials):
            for trial in trials:
                results[trial.result.id] = trial.result
                progress.advance(trial.result)
                if trial.result.failed:
                    plan.at_hand[trial.result.id] = trial.vector
                if folders:
                    folders.add(trial, plan.head)
                if checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
                    write_report(checkpoint, _report(plan, results))
                    saved = time.monotonic()
    finally:
        progress.finish()
    if lost := pending - results.keys():
        raise InputError(f"the vectors changed on disk during the run: {min(lost)} is no longer as it was")


def _report(plan: Plan, results: dict[str, Result]) -> Report:
    run = replace(plan.head.run, interrupted=len(results) < len(plan.selected))
    return assemble(replace(plan.head, run=run), results.values(), plan.selected)


def _try_excluded(report: Report, claim: Claim, plan: Plan, connection: Connection) -> None:
    """What these vectors do is told, and reaches neither the report nor the exit status."""
    excluded = {result.id: result for result in report.results if result.outcome is Outcome.UNSUPPORTED}
    observed = [trial.result for trial in run_trials(connection, plan.vectors(excluded.keys()), claim)]
    findings = findings_of(excluded, observed)
    counts = [f"{len(reruns):,} {FINDINGS[finding][0]}" for finding, reruns in findings.items() if reruns]
    lines = [f"exclusion outgrown: {line}" for line in outgrown(claim, findings, plan.selected.values())]
    lines.append(f"Tried outside the report: {'; '.join(counts) or 'nothing, since nothing is excluded'}")
    print(*map(one_line, lines), sep="\n", file=sys.stderr)
