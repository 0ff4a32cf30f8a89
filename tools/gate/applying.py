"""What a process of the gate's pool does with some vector files: it sends them to each implementation."""

import faulthandler
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from multiprocessing.util import Finalize
from pathlib import Path
from typing import TypeAlias

from onnx_conformance.adapters import create_adapter
from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.requests import Terms
from onnx_conformance.runner.run import run_trials
from tools.gate.answers import with_answer
from tools.gate.contained import Contained
from tools.gate.witnesses import is_given, opsets_of

REFERENCE = "reference"

# Who is given which kinds of vector. A harness vector is sent to no worker.
KINDS = {
    REFERENCE: ("evaluation", "validation", "harness"),
    "onnxruntime": ("evaluation", "validation"),
    "onnx.reference": ("evaluation",),
    "onnx.checker": ("validation",),
}

# By vector id. A pass is None, which costs far less to send to another process.
Answers: TypeAlias = dict[str, Result | None]

_PATIENCE = 900  # seconds for a job, after which its process shows where it is and ends, failing the build
_HELD_BYTES = 2**23  # of decoded tensors, after which the vectors that hold them are sent


class _Decoded(Vector):
    """It is decoded once for all implementations."""

    @cached_property
    def model_bytes(self) -> bytes:
        return super().model_bytes

    @cached_property
    def data_sets(self) -> tuple[DataSet, ...]:
        return super().data_sets


def apply_files(known: Mapping[Path, Mapping[str, Answers]]) -> dict[Path, dict[str, Answers]]:
    """For each sound file and each implementation that is named, the `known` answers and all the others."""
    found = {path: {name: dict(answers) for name, answers in own.items()} for path, own in known.items()}
    home = {vector: path for path in known for vector in read_vector_file(path)}

    def is_due(name: str, vector: Vector, path: Path) -> bool:
        return name in found[path] and is_given(name, vector) and vector.id not in found[path][name]

    due = {v: path for v, path in home.items() if any(is_due(name, v, path) for name in KINDS)}
    faulthandler.dump_traceback_later(_PATIENCE, file=2, exit=True)
    try:
        for batch in _batches(due.items()):
            for name in KINDS:
                sent = [vector for vector, path in batch.items() if is_due(name, vector, path)]
                for vector, result in _answers(name, sent) if sent else ():
                    found[batch[vector]][name][vector.id] = result
    finally:
        faulthandler.cancel_dump_traceback_later()
    return found


def _answers(name: str, vectors: Iterable[Vector]) -> Iterator[tuple[Vector, Result | None]]:
    for trial in run_trials(_connection(name), vectors, Terms(opsets_of(name)), accuracy=False):
        passed = trial.result.outcome is Outcome.PASS
        yield trial.vector, None if passed else with_answer(trial.result, trial.replies[0])


@cache
def _connection(name: str) -> Connection:
    """A worker takes up to a second to start, so it serves this process until that ends.

    The reference gets the same messages with no pipe between. If it crashes or hangs, the build fails anyway.
    """
    if name == REFERENCE:
        return InProcess(create_adapter(name, {}))
    if name == "onnx.reference":
        return Contained(lambda: create_adapter(name, {}))
    connection = Connection(name, jobs=1)
    Finalize(None, connection.close, exitpriority=0)  # the process of a pool does not run `atexit`
    return connection


def _batches(vectors: Iterable[tuple[Vector, Path]]) -> Iterator[dict[Vector, Path]]:
    held: dict[Vector, Path] = {}
    size = 0
    for vector, path in vectors:
        held[decoded := _Decoded(**vars(vector))] = path
        values = (v for one in decoded.data_sets for v in (*one.inputs, *(out.value for out in one.outputs)))
        size += sum(getattr(value, "nbytes", 0) for value in values)
        if size > _HELD_BYTES:
            yield held
            held, size = {}, 0
    yield held
