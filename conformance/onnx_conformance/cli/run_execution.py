"""Carrying out a run, so that its results survive whatever stops it."""

import argparse
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from onnx_conformance.cli import INTERRUPTED
from onnx_conformance.cli.progress import Progress
from onnx_conformance.cli.publishing import given_baseline, publish
from onnx_conformance.cli.run_plan import Plan, make_plan
from onnx_conformance.corpus.collect import open_source
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.writing import check_destination
from onnx_conformance.reports.assembly import assemble
from onnx_conformance.reports.files import write_report
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.reports.results import Result
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.run import Trial, run_trials

CHECKPOINT_SECONDS = 30.0  # the most work that is lost if the process is killed outright


def execute(arguments: argparse.Namespace, connection: Connection) -> int:
    baseline = given_baseline(arguments)
    if arguments.save_failures:
        _prepare_folder(arguments.save_failures)
    with open_source(arguments.vectors) as source:
        plan = make_plan(arguments, connection, source)
        results = dict(plan.settled)
        try:
            with _termination_interrupts():
                _send(plan, results, arguments, connection)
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
        return publish(_report(plan, results), arguments, baseline, plan.vectors)


def _send(
    plan: Plan, results: dict[str, Result], arguments: argparse.Namespace, connection: Connection
) -> None:
    pending = plan.pending
    others = f" ({len(results):,} more are excluded or done)" if results else ""
    heading = f"Running {plural(len(pending), 'vector')} on {plan.head.implementation}{others}"
    print(one_line(heading), file=sys.stderr)
    trials = run_trials(connection, plan.vectors(pending), plan.head.claim)
    progress, saved = Progress(len(pending)), time.monotonic()
    checkpoint = arguments.report
    if checkpoint and checkpoint.exists() and not checkpoint.is_file():
        checkpoint = None  # a pipe takes one report only
    try:
        with closing(trials):
            for trial in trials:
                results[trial.result.id] = trial.result
                progress.advance(trial.result)
                if trial.result.failed:
                    plan.at_hand[trial.result.id] = trial.vector
                if arguments.save_failures:
                    _save_failure(arguments.save_failures, trial, plan.head, connection)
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


def _prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create the directory {folder}: {error.strerror}") from None
    check_destination(folder / "failure")


def _save_failure(folder: Path, trial: Trial, head: Report, connection: Connection) -> None:
    """A probed refusal is on its way to being an exclusion, and is no bug to report."""
    result = trial.result
    if result.failed and not trial.vector.informative and not (result.refused and head.run.probed):
        from onnx_conformance.runner.bug_report import save_failure

        save_failure(folder, trial, connection.identity, head.claim, rerun_command(head, result.id))


@contextmanager
def _termination_interrupts() -> Iterator[None]:
    """A cancelled CI job gets SIGTERM, and a lost terminal SIGHUP. Both keep the results, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    endings = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    heeded = [s for s in endings if signal.getsignal(s) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
