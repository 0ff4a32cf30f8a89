"""`run --save-failures`: a folder for each failure, and a bug report for the causes among them."""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from onnx_conformance.corpus.filters import operator_of
from onnx_conformance.corpus.upstream_writing import case_name
from onnx_conformance.corpus.vector import Vector, VectorsById
from onnx_conformance.diagnose.asking import Asker
from onnx_conformance.diagnose.examples import Example
from onnx_conformance.diagnose.judging import Effort
from onnx_conformance.diagnose.reducing.saving import Setup, save_sighting, write_bounds, write_bug_report
from onnx_conformance.diagnose.reducing.shrinking import Shrinker
from onnx_conformance.diagnose.reducing.symptoms import Observer
from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import one_line, plural
from onnx_conformance.formats.writing import check_destination
from onnx_conformance.model.interface import input_names
from onnx_conformance.reports.causes import Cause, causes_of
from onnx_conformance.reports.report import Report
from onnx_conformance.reports.rerun import rerun_command
from onnx_conformance.runner.bug_report import save_failure
from onnx_conformance.runner.connection import DEFAULT_TIMEOUT, Connection
from onnx_conformance.runner.replies import Refused
from onnx_conformance.runner.requests import model_as_sent
from onnx_conformance.runner.run import Trial

SECONDS = 120.0  # after which no further failure is shrunk
REDUCED = "reduced"

_SECONDS_FOR_ONE = 15.0
_FEW_BYTES = 2048  # One node with less data than this is as small as a reader needs.


class FailureFolders:
    """Each failure is saved as it arrives, so that an interrupted run leaves those that it met."""

    def __init__(self, arguments: argparse.Namespace, connection: Connection) -> None:
        self._root: Path = arguments.save_failures
        self._connection = connection
        self._setup = Setup(dict(arguments.option), arguments.python, arguments.timeout, arguments.memory)
        self._observer = Observer(Asker(connection), Effort(arguments.timeout or DEFAULT_TIMEOUT))
        try:
            self._root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot create the directory {self._root}: {error.strerror}") from None
        check_destination(self._root / "failure")

    def add(self, trial: Trial, head: Report) -> None:
        """A probed refusal waits for `finish`, since it may become an exclusion."""
        result = trial.result
        if result.failed and not trial.vector.informative and not (result.refused and head.run.probed):
            self._save(trial, head)

    def finish(self, report: Report, vectors: VectorsById) -> None:
        failed = {vector.id: vector for vector in vectors({result.id for result in report.failures})}
        for result in report.failures:
            if result.refused and report.run.probed:
                self._save(Trial(failed[result.id], (Refused(result.message),), result), report)
        if self._connection.folder:
            return
        deadline, written = time.monotonic() + SECONDS, 0
        for vector in (failed[name] for name in _most_telling(causes_of(report.failures, failed.values()))):
            if time.monotonic() > deadline:
                break
            if vector.kind == "evaluation":
                with suppress(InputError, ValueError):  # a foreign case that cannot be read or evaluated
                    written += self._report_on(vector, report)
        if failed:
            saved = f"Saved {plural(len(failed), 'failure')} in {self._root}, {written:,} with a report.md."
            rest = " The command reduce writes one for any other." * (written < len(failed))
            print(one_line(saved + rest), file=sys.stderr)

    def _save(self, trial: Trial, head: Report) -> None:
        command = rerun_command(head, trial.result.id)
        save_failure(self._root, trial, self._connection.identity, head.claim, command)

    def _report_on(self, vector: Vector, report: Report) -> bool:
        """False if the vector does not go wrong again, or the reference evaluator cannot judge it."""
        model, folder = model_as_sent(vector, report.claim), self._root / case_name(vector)
        sets = tuple(dict(zip(input_names(model), each.inputs, strict=True)) for each in vector.data_sets)
        found = self._observer.observe(Example(model, sets))
        if found is None:
            return False
        if len(model.graph.node) == 1 and found.example.size < _FEW_BYTES:
            write_bounds(folder, found)
            write_bug_report(folder, found, self._observer, self._setup)
        else:
            best = Shrinker(self._observer, found, _SECONDS_FOR_ONE).shrink()
            save_sighting(folder / REDUCED, best, self._observer, self._setup)
        return True


def _most_telling(causes: Sequence[Cause]) -> Iterator[str]:
    """The id of the smallest failure of each cause in each operator or pattern. The causes take turns."""
    firsts = []
    for cause in causes:
        smallest: dict[str, str] = {}
        for result in cause.results:
            smallest.setdefault(operator_of(result.id), result.id)
        firsts.append(smallest.values())
    return (name for turn in zip_longest(*firsts) for name in turn if name)
