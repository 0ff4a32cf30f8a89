"""Rerun a report, or a sample that you draw, against your own copy of the implementation.

Excluded vectors are sent too, to show any that are answered wrongly rather than refused. Nothing in the
report is executed, and its options are not applied. The exit status is 1 if an outcome differs from the
report's, or an excluded vector is answered wrongly.
"""

import argparse
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from onnx_conformance.claims.claim import PRODUCER
from onnx_conformance.cli import options
from onnx_conformance.cli.progress import Progress
from onnx_conformance.cli.summary import listed
from onnx_conformance.corpus.edition import installed_vectors
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural, quoted
from onnx_conformance.reports.files import read_conformance_report
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, store_result
from onnx_conformance.reports.verification import FINDINGS, Rerun, draw_sample, findings_of, outgrown
from onnx_conformance.runner.replies import Identity
from onnx_conformance.runner.run import run_trials

_LISTED = ("differs", "wrong", "broke")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT")
    options.add_implementation_options(parser)
    options.add_worker_options(parser)
    parser.add_argument(
        "--sample", type=options.positive, metavar="N", help="N vectors at random, and N of the excluded ones"
    )
    parser.add_argument(
        "--seed", type=int, metavar="N", help="repeat an earlier draw (default: a fresh one, printed)"
    )
    parser.add_argument("--excluded", action="store_true", help="only the excluded vectors: do any pass now?")
    options.add_all_option(parser)
    options.add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    report, claim, manifest = read_conformance_report(arguments.report)
    if claim.conformance_class == PRODUCER:
        raise InputError("a producer's report is verified by running `check-producer` on the same models")
    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    chosen = draw_sample(report.results, arguments.sample, seed) if arguments.sample else report.results
    reported = {r.id: r for r in chosen if r.outcome is Outcome.UNSUPPORTED or not arguments.excluded}
    vectors = installed_vectors(entry for entry in manifest.entries if entry.id in reported)
    observed = []
    with options.connect(arguments) as connection:
        notes = list(_setup_notes(report, connection.identity, dict(arguments.option)))
        print(f"Rerunning {len(reported):,} of {plural(len(report.results), 'result')}", file=sys.stderr)
        progress = Progress(len(reported))
        for trial in run_trials(connection, vectors, claim):
            observed.append(trial.result)
            progress.advance(trial.result)
        progress.finish()
    if not observed and (reported or not arguments.excluded):
        raise InputError(f"{arguments.report} has no result whose vector is installed, so none can be rerun")
    if skipped := len(reported) - len(observed):
        notes.append(
            f"{plural(skipped, 'vector')} not rerun: revised or withdrawn since edition {manifest.edition}"
        )
    if arguments.sample:
        notes.append(f"a sample; --sample {arguments.sample} --seed {seed} draws it again")
    findings = findings_of(reported, observed)
    notes += (f"exclusion outgrown: {line}" for line in outgrown(claim, findings, manifest.entries))
    upheld = not any(findings[finding] for finding, (_, against) in FINDINGS.items() if against)
    if arguments.json:
        counts = {finding: len(reruns) for finding, reruns in findings.items()}
        details = [
            {"finding": finding, "reported": rerun.reported.outcome} | store_result(rerun.observed)
            for finding in _LISTED
            for rerun in findings[finding]
        ]
        options.print_json({"verified": upheld, "counts": counts, "findings": details, "notes": notes})
    else:
        print("\n".join(_described(findings, notes, arguments.all)))
        print("The rerun bears the report out." if upheld else "The rerun does not bear the report out.")
    return int(not upheld)


def _setup_notes(report: Report, identity: Identity, given: Mapping[str, str]) -> Iterator[str]:
    theirs = report.implementation
    pairs = {
        "implementation": (str(theirs), f"{identity.name} {identity.version}".strip()),
        "settings": (dict(theirs.settings), dict(identity.settings)),
        "options": (dict(report.run.options), dict(given)),
    }
    for subject, (reported, actual) in pairs.items():
        if reported != actual:
            yield f"{subject}: {quoted(reported, 300)} in the report, but {quoted(actual, 300)} here"


def _described(
    findings: Mapping[str, Sequence[Rerun]], notes: Sequence[str], everything: bool
) -> Iterator[str]:
    for finding in _LISTED:
        lines = [
            f"{rerun.observed.id}: reported {rerun.reported.outcome}, now {rerun.observed.outcome}"
            + (f": {rerun.observed.explanation}" if rerun.observed.explanation else "")
            for rerun in findings[finding]
        ]
        if lines:
            yield f"{FINDINGS[finding][0].capitalize()}:"
            yield from (f"    {line}" for line in listed(lines, everything))
    yield from (one_line(f"note: {note}") for note in notes)
    yield from (f"{len(reruns):7,} {FINDINGS[finding][0]}" for finding, reruns in findings.items() if reruns)
