"""What `run`, `merge` and `render` do with a report: write it, show it, and turn it into an exit status."""

import argparse
import sys
from functools import partial
from pathlib import Path

from onnx_conformance.claims.files import write_claim
from onnx_conformance.cli.summary import summarise
from onnx_conformance.corpus.edition import find_revisions
from onnx_conformance.corpus.vector import VectorsById
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.reports.baseline import Baseline, read_baseline
from onnx_conformance.reports.files import edition_vectors, render_report, write_report
from onnx_conformance.reports.probed import claim_to_adopt
from onnx_conformance.reports.regressions import BaselineCheck, against_baseline
from onnx_conformance.reports.report import Report


def given_baseline(arguments: argparse.Namespace) -> Baseline | None:
    return read_baseline(arguments.baseline) if arguments.baseline else None


def publish(
    report: Report,
    arguments: argparse.Namespace,
    baseline: Baseline | None,
    vectors: VectorsById | None = None,
) -> int:
    """Files come before the terminal, so that a closed pipe loses nothing. Returns the exit status."""
    if arguments.report:
        write_report(arguments.report, report)
    check = against_baseline(report, baseline, find_revisions) if baseline else None
    vectors = vectors or partial(edition_vectors, report)
    if arguments.junit:
        _write_junit(arguments.junit, report, check)
    if arguments.html:
        _write_page(arguments.html, report, vectors)
    if arguments.save_claim:
        _save_claim(arguments.save_claim, report)
    tries_excluded = getattr(arguments, "try_excluded", False)
    lines = "\n".join(summarise(report, check, vectors, arguments.all, tries_excluded=tries_excluded))
    print(lines, file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        print(render_report(report), end="")
    return int((check.regressed or report.run.interrupted) if check else not report.succeeded)


def _write_junit(path: Path, report: Report, check: BaselineCheck | None) -> None:
    from onnx_conformance.reports.junit import render_junit

    write_atomically(path, render_junit(report, check))


def _write_page(path: Path, report: Report, vectors: VectorsById) -> None:
    from onnx_conformance.reports.page import render_page

    failed = {result.id for result in (*report.results, *report.observations) if result.failed}
    write_atomically(path, render_page(report, {vector.id: vector for vector in vectors(failed)}.get))


def _save_claim(path: Path, report: Report) -> None:
    run = report.run
    if report.claim is None or (run.probed and run.interrupted):
        reason = "the run was interrupted" if report.claim else "these vectors are run without one"
        print(f"No claim is saved: {reason}.", file=sys.stderr)
        return
    write_claim(path, claim_to_adopt(report, report.claim) if run.probed else report.claim)
    if run.probed and (run.filter or run.shard):
        print(
            f"The domains and exclusions in {path} are drafted from only the vectors that ran.",
            file=sys.stderr,
        )
