"""What `run`, `merge` and `render` do with a report: write it, show it, and turn it into an exit status."""

import argparse
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from onnx_conformance.claims.files import write_claim
from onnx_conformance.cli.summary import summarise
from onnx_conformance.corpus.edition import find_manifest, installed_vectors
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.formats.writing import write_atomically
from onnx_conformance.reports.baseline import Baseline, BaselineCheck, against_baseline, read_baseline
from onnx_conformance.reports.files import render_report, write_report
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome

VectorsById = Callable[[Collection[str]], Iterable[Vector]]


def given_baseline(arguments: argparse.Namespace) -> Baseline | None:
    return read_baseline(arguments.baseline) if arguments.baseline else None


def publish(
    report: Report,
    arguments: argparse.Namespace,
    baseline: Baseline | None,
    vectors: VectorsById | None = None,
) -> int:
    """Files come before the terminal, so that a closed pipe loses nothing. Returns the exit status."""
    check = against_baseline(report, baseline) if baseline else None
    if arguments.report:
        write_report(arguments.report, report)
    if arguments.junit:
        _write_junit(arguments.junit, report, check)
    if arguments.html:
        _write_page(arguments.html, report, vectors or (lambda ids: _edition_vectors(report, ids)))
    if arguments.save_claim:
        _save_claim(arguments.save_claim, report)
    lines = "\n".join(summarise(report, check, arguments.all))
    print(lines, file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        print(render_report(report), end="")
    return int(bool(check.regressions or report.run.interrupted) if check else not report.succeeded)


def _write_junit(path: Path, report: Report, check: BaselineCheck | None) -> None:
    from onnx_conformance.reports.junit import render_junit

    known, regressions = (check.known, check.regressions) if check else ((), ())
    write_atomically(path, render_junit(report, {r.id for r in known}, {r.id for r in regressions}))


def _write_page(path: Path, report: Report, vectors: VectorsById) -> None:
    from onnx_conformance.reports.page import render_page

    wrong = {r.id for r in (*report.results, *report.observations) if r.outcome is Outcome.FAIL}
    write_atomically(path, render_page(report, {vector.id: vector for vector in vectors(wrong)}.get))


def _edition_vectors(report: Report, ids: Collection[str]) -> Iterable[Vector]:
    manifest = find_manifest(report.package.digest) if ids else None
    return installed_vectors(entry for entry in manifest.entries if entry.id in ids) if manifest else ()


def _save_claim(path: Path, report: Report) -> None:
    run = report.run
    if report.claim is None or (run.probed and run.interrupted):
        reason = "the run was interrupted" if report.claim else "these vectors are run without one"
        print(f"No claim is saved: {reason}.", file=sys.stderr)
        return
    write_claim(path, report.claim)
    if run.probed and (run.filter or run.shard):
        print(f"The exclusions in {path} are drafted from only the vectors that ran.", file=sys.stderr)
