"""Rerun a report, or a sample that you draw, against your own copy of the implementation.

Excluded vectors are sent too, to show any that are answered wrongly rather than refused. Nothing in the
report is executed, and its options are not applied. The exit status is 1 if an outcome differs from the
report's, an excluded vector is answered wrongly, or a twin of --fresh fails.
"""

import argparse
import secrets
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from onnx_conformance.claims.claim import PRODUCER, Claim
from onnx_conformance.cli import options
from onnx_conformance.cli.progress import Progress
from onnx_conformance.cli.summary import listed
from onnx_conformance.corpus.edition import installed_vectors
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural, quoted
from onnx_conformance.reports.files import read_conformance_report
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.results import Outcome, Result, store_result
from onnx_conformance.reports.verification import FINDINGS, Rerun, TwinRun, draw_sample, findings_of, outgrown
from onnx_conformance.runner.connection import Connection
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
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--excluded", action="store_true", help="only the excluded vectors: do any pass now?")
    which.add_argument(
        "--fresh", action="store_true", help="also twins of the passed vectors, with values that you draw"
    )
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
    with options.connect(arguments) as connection:
        if arguments.fresh and connection.folder:
            raise InputError(
                f"{arguments.impl} holds the outputs of exported vectors, and none of fresh ones"
            )
        notes = list(_setup_notes(report, connection.identity, dict(arguments.option)))
        print(f"Rerunning {len(reported):,} of {plural(len(report.results), 'result')}", file=sys.stderr)
        observed, twins = _results(connection, vectors, claim, len(reported)), None
        if arguments.fresh:
            passed = {r.id for r in observed if r.outcome is reported[r.id].outcome is Outcome.PASS}
            twins = _twin_run(
                connection, [entry for entry in manifest.entries if entry.id in passed], claim, seed
            )
            notes += twins.notes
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
    upheld &= not (twins and twins.failed)
    if arguments.json:
        counts = {finding: len(reruns) for finding, reruns in findings.items()}
        details = [
            {"finding": finding, "reported": rerun.reported.outcome} | store_result(rerun.observed)
            for finding in _LISTED
            for rerun in findings[finding]
        ]
        document = {"verified": upheld, "counts": counts, "findings": details, "notes": notes}
        document["verdict"] = report.verdict_in_words
        if twins:
            failed = list(map(store_result, twins.failed))
            document["fresh"] = {"seed": seed, "tried": len(twins.results), "failed": failed}
        options.print_json(document)
    else:
        print("\n".join(_described(findings, twins, notes, arguments.all)))
        print(f"The report's verdict: {report.verdict_in_words}")
        print("The rerun bears the report out." if upheld else "The rerun does not bear the report out.")
    return int(not upheld)


def _results(
    connection: Connection, vectors: Iterable[Vector], claim: Claim, total: int | None
) -> list[Result]:
    results, progress = [], Progress(total)
    for trial in run_trials(connection, vectors, claim):
        results.append(trial.result)
        progress.advance(trial.result)
    progress.finish()
    return results


def _twin_run(connection: Connection, passed: Sequence[Listed], claim: Claim, seed: int) -> TwinRun:
    from onnx_conformance.fuzzing.twins import twin_of

    print(f"Drawing twins of {plural(len(passed), 'passed vector')} with --seed {seed}", file=sys.stderr)
    twins = filter(None, (twin_of(vector, seed) for vector in installed_vectors(passed)))
    return TwinRun(seed, len(passed), _results(connection, twins, claim, None))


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
    findings: Mapping[str, Sequence[Rerun]], twins: TwinRun | None, notes: Sequence[str], everything: bool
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
    if twins and twins.failed:
        yield "Passed, but its fresh twin does not:"
        lines = [f"{twin.id}: {twin.outcome}: {twin.explanation}" for twin in twins.failed]
        yield from (f"    {line}" for line in listed(lines, everything))
    yield from (one_line(f"note: {note}") for note in notes)
    yield from (f"{len(reruns):7,} {FINDINGS[finding][0]}" for finding, reruns in findings.items() if reruns)
    if twins:
        yield f"{len(twins.results):7,} fresh twins, of which {len(twins.failed):,} did not pass"
