"""Look for bugs with fresh vectors: single operators, and optimisers' patterns spliced into larger graphs.

Failures are grouped by their cause. One example of each is shrunk, and saved as a folder that `run --vectors`
reads. A refusal is a finding only if each of the same nodes is accepted alone. An interrupt keeps the
findings. Exit status 0: nothing is found. 1: something is, or every vector is refused.
"""

import argparse
import math
import secrets
import sys
import time
from collections.abc import Iterator
from itertools import count, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from onnx_conformance.claims.claim import EVALUATING
from onnx_conformance.claims.files import read_claim
from onnx_conformance.cli import INTERRUPTED, options
from onnx_conformance.cli.claim_warnings import warn_of_claim
from onnx_conformance.cli.interrupts import termination_interrupts
from onnx_conformance.cli.progress import Progress
from onnx_conformance.corpus.edition import read_entries
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.writing import check_destination

if TYPE_CHECKING:
    from onnx_conformance.claims.claim import Claim
    from onnx_conformance.fuzzing.findings import Casebook, Discovery
    from onnx_conformance.fuzzing.source import FreshVectors
    from onnx_conformance.runner.connection import Connection
    from onnx_conformance.runner.run import Trial

_SECONDS = 60.0
_BATCH = 32  # vectors that are sent before any failure among them is looked into


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_implementation_options(parser)
    options.add_worker_options(parser)
    group = parser.add_argument_group("vectors")
    group.add_argument(
        "--seed", type=int, metavar="N", help="repeat an earlier draw (default: a fresh one, printed)"
    )
    length = group.add_mutually_exclusive_group()
    length.add_argument("--count", type=options.positive, metavar="N", help="try this many vectors")
    length.add_argument(
        "--seconds", type=options.seconds, metavar="S", help=f"or go on for this long (default: {_SECONDS:g})"
    )
    group.add_argument(
        "--claim", type=Path, metavar="FILE", help="keep within this claim (default: all that loads)"
    )
    group.add_argument(
        "--op", action="append", default=[], help="only this operator or pattern; repeat for several"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("findings"),
        metavar="DIR",
        help="where each finding gets a folder (default: findings)",
    )
    options.add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    deadline = math.inf if arguments.count else time.monotonic() + (arguments.seconds or _SECONDS)
    given = read_claim(arguments.claim) if arguments.claim else None
    if given and given.conformance_class != EVALUATING:
        raise InputError(
            f"fresh vectors are for an {EVALUATING}, but the claim is of a {given.conformance_class}"
        )
    if given:
        warn_of_claim(given, arguments.claim, read_entries() if given.exclusions else None)
    nearest = next(path for path in (arguments.output, *arguments.output.absolute().parents) if path.exists())
    check_destination(nearest / "finding")
    with options.connect(arguments) as connection:
        from onnx_conformance.diagnose.asking import Asker
        from onnx_conformance.diagnose.judging import Effort
        from onnx_conformance.diagnose.reducing.saving import Setup
        from onnx_conformance.diagnose.reducing.symptoms import Observer
        from onnx_conformance.fuzzing.findings import Casebook
        from onnx_conformance.fuzzing.source import FreshVectors
        from onnx_conformance.runner.connection import DEFAULT_TIMEOUT
        from onnx_conformance.runner.probing import probe_claim

        if connection.folder:
            raise InputError(
                f"{arguments.impl} holds the outputs of exported vectors, and none of fresh ones"
            )
        claim = given or probe_claim(connection, EVALUATING, "full")
        source, identity = FreshVectors(claim, seed, arguments.op), connection.identity
        observer = Observer(Asker(connection), Effort(arguments.timeout or DEFAULT_TIMEOUT))
        setup = Setup(dict(arguments.option), arguments.python, arguments.timeout, arguments.memory)
        findings = Casebook(observer, claim, setup, arguments.output, _announce, deadline)
        print(one_line(f"Fuzzing {identity.name} {identity.version} with --seed {seed}"), file=sys.stderr)
        progress, tried, refused, interrupted = Progress(arguments.count), 0, 0, False
        try:
            with termination_interrupts():
                for trial in _trials(connection, source, claim, arguments.count, deadline):
                    tried, refused = tried + 1, refused + trial.result.refused
                    progress.advance(trial.result)
                    if trial.result.failed:
                        findings.examine(trial)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            progress.finish()
            findings.save()
    _report(findings, seed, tried, refused, as_json=arguments.json)
    if is_idle := 0 < tried == refused:
        print("Every vector was refused, so nothing was computed.", file=sys.stderr)
    return INTERRUPTED if interrupted else int(bool(findings.discoveries or findings.unrepeated or is_idle))


def _trials(
    connection: "Connection", source: "FreshVectors", claim: "Claim", total: int | None, deadline: float
) -> "Iterator[Trial]":
    """In their own order, whichever worker answers first, so that the findings follow from the seed."""
    from onnx_conformance.runner.run import run_trials

    numbers = takewhile(lambda number: not number or time.monotonic() < deadline, islice(count(), total))
    while batch := [source.vector(number) for number in islice(numbers, _BATCH)]:
        yield from sorted(run_trials(connection, batch, claim), key=lambda trial: batch.index(trial.vector))


def _announce(discovery: "Discovery") -> None:
    line = one_line(f"Saved {discovery.folder}: {discovery.cause}", 200)
    print(f"\r\x1b[K{line}" if sys.stderr.isatty() else line, file=sys.stderr, flush=True)


def _report(findings: "Casebook", seed: int, tried: int, refused: int, *, as_json: bool) -> None:
    found = sorted(findings.discoveries, key=lambda discovery: -discovery.count)
    if as_json:
        listed = [
            {"cause": d.cause, "count": d.count, "nodes": d.nodes, "folder": str(d.folder)} for d in found
        ]
        unrepeated = [{"id": result.id, "message": result.explanation} for result in findings.unrepeated]
        options.print_json(
            {"seed": seed, "tried": tried, "findings": listed, "refused": refused, "unrepeated": unrepeated}
        )
        return
    for discovery in found:
        print(one_line(f"{discovery.count:,} × {discovery.cause}"))
        print(f"    {one_line(discovery.sighting.symptom.message, 200)}")
        print(f"    {one_line(str(discovery.folder))}, of {plural(discovery.nodes, 'node')}")
    for result in findings.unrepeated:
        print(one_line(f"Failed once, and not again: {result.id}: {result.explanation}", 300))
    again = f"--seed {seed} --count {tried} draws them again"
    print(f"{plural(len(found), 'cause')} in {plural(tried, 'vector')}; {again}.")
