"""What a process of the gate's pool does with some vector files: it sends them to each implementation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path
from typing import TypeAlias

from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.judge.compare import compare_outputs
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.outcomes import evaluation_result
from onnx_conformance.runner.replies import Failed, Outputs, Reply
from onnx_conformance.runner.requests import vector_request
from onnx_conformance.runner.run import run_vectors
from tools.gate.witnesses import is_given, opsets_of
from tools.harness.run import check

REFERENCE = "reference"

# Who is given which kinds of vector.
KINDS = {
    REFERENCE: ("evaluation", "validation", "harness"),
    "onnxruntime": ("evaluation", "validation"),
    "onnx.reference": ("evaluation",),
    "onnx.checker": ("validation",),
}

# By vector id. A pass is None, which costs far less to send to another process.
Answers: TypeAlias = dict[str, Result | None]

_HELD_BYTES = 2**23  # of decoded tensors, after which the vectors that hold them are sent


def apply_files(known: Mapping[Path, Mapping[str, Answers]]) -> dict[Path, dict[str, Answers]]:
    """For each sound file and each implementation, the answers that are `known` and all the others."""
    files = {path: read_vector_file(path) for path in known}
    vectors = [vector for file in files.values() for vector in file]
    found: dict[str, Answers] = {name: {} for name in KINDS}
    for kept in known.values():
        for name, answers in kept.items():
            found[name] |= answers
    due = {
        name: {v for v in vectors if v.kind in kinds and is_given(name, v) and v.id not in found[name]}
        for name, kinds in KINDS.items()
    }
    wanted = set().union(*due.values())
    for decoded in _decoded(v for v in vectors if v.kind == "evaluation" and v in wanted):
        for name, id_, result in _evaluations(decoded, due):
            found[name][id_] = result
    for name in KINDS:
        for result in _others(name, [v for v in vectors if v.kind != "evaluation" and v in due[name]]):
            found[name][result.id] = None if result.outcome is Outcome.PASS else result
    return {
        path: {name: {v.id: own[v.id] for v in file if v.id in own} for name, own in found.items()}
        for path, file in files.items()
    }


@cache
def _connection(name: str) -> Connection:
    """A worker takes up to a second to start, so it serves this process until that ends."""
    connection = Connection(name, jobs=1)
    Finalize(None, connection.close, exitpriority=0)  # the process of a pool does not run `atexit`
    return connection


def _decoded(vectors: Iterable[Vector]) -> Iterator[dict[Vector, tuple[DataSet, ...]]]:
    held: dict[Vector, tuple[DataSet, ...]] = {}
    size = 0
    for vector in vectors:
        held[vector] = data_sets = vector.data_sets
        values = (v for one in data_sets for v in (*one.inputs, *(output.value for output in one.outputs)))
        size += sum(getattr(value, "nbytes", 0) for value in values)
        if size > _HELD_BYTES:
            yield held
            held, size = {}, 0
    yield held


def _evaluations(
    decoded: Mapping[Vector, Sequence[DataSet]], due: Mapping[str, set[Vector]]
) -> Iterator[tuple[str, str, Result | None]]:
    """The results of `run_vectors` for less work: implementations share the values, and requests if alike."""
    requests: dict[tuple[Vector, int], Message | Reply] = {}
    for name, own in due.items():
        opsets, sent = opsets_of(name), []
        for vector in filter(own.__contains__, decoded):
            key = vector, opsets["ai.onnx"]
            if key not in requests:
                requests[key] = _request(vector, decoded[vector], opsets)
            sent.append((vector, requests[key]))
        for vector, reply in list(_connection(name).exchange(sent)) if sent else ():
            passed = _passes(reply, decoded[vector])
            yield name, vector.id, None if passed else evaluation_result(vector.id, decoded[vector], reply)


def _request(vector: Vector, data_sets: Sequence[DataSet], opsets: Mapping[str, int]) -> Message | Reply:
    try:
        return vector_request(vector, data_sets, opsets, None)
    except ValueError as error:
        return Failed(f"the vector cannot be read: {error}")


def _passes(reply: Reply, data_sets: Sequence[DataSet]) -> bool:
    """Without measuring the accuracy of a pass, which the build does not show."""
    return isinstance(reply, Outputs) and not any(
        compare_outputs(actual, data_set.outputs)
        for actual, data_set in zip(reply.sets, data_sets, strict=True)
    )


def _others(name: str, vectors: Sequence[Vector]) -> Iterator[Result]:
    if validations := [vector for vector in vectors if vector.kind == "validation"]:
        yield from run_vectors(_connection(name), validations)
    for vector in vectors:
        if vector.kind == "harness":
            wrong = check(vector)
            yield Result(vector.id, Outcome.FAIL if wrong else Outcome.PASS, message=wrong or "")
