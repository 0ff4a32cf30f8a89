"""Applies vectors to an implementation, and yields each result as soon as it is known."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from onnx_conformance.claims.claim import Claim
from onnx_conformance.corpus.validation import ValidationCase, laid_out, load_case
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.errors import InputError
from onnx_conformance.reports.results import Result
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.outcomes import evaluation_result, validation_result
from onnx_conformance.runner.replies import Failed, Reply
from onnx_conformance.runner.requests import Terms, validation_request, vector_request


@dataclass(frozen=True, eq=False)
class Trial:
    """A vector's result, with the replies that it was judged on: one, or for a model with a twin, two."""

    vector: Vector
    replies: tuple[Reply, ...]
    result: Result


def run_vectors(
    implementation: str | Connection,
    vectors: Iterable[Vector],
    *,
    opsets: Mapping[str, int] | None = None,
    ir_version: int | None = None,
    rejection_only: bool | None = None,
    options: Mapping[str, str] | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
) -> Generator[Result, None, None]:
    """Send every vector, and yield the results in the order in which they finish.

    `opsets` and `ir_version` are the claimed ones, to which evaluation models are raised; without them models
    run as they are stored. `options`, `jobs` and `timeout` apply to an implementation given by its name.
    Vectors are drawn only as workers need them. Raises InputError if the implementation cannot start.
    """
    with ExitStack() as stack:
        if isinstance(implementation, str):
            implementation = stack.enter_context(
                Connection(implementation, options, jobs=jobs, timeout=timeout)
            )
        trials = run_trials(implementation, vectors, Terms(opsets, ir_version, rejection_only))
        for trial in stack.enter_context(closing(trials)):
            yield trial.result


def run_trials(
    connection: Connection, vectors: Iterable[Vector], claim: Claim | Terms | None = None
) -> Generator[Trial, None, None]:
    """Like `run_vectors`, for a caller who also wants to see what the implementation answered."""
    terms = claim or Terms()
    for kind, group in itertools.groupby(vectors, lambda vector: vector.kind):
        if kind == "evaluation":
            connection.require("evaluate")
            yield from _evaluations(connection, group, terms)
        elif kind == "validation":
            connection.require("validate")
            yield from _validations(connection, group, terms.rejection_only)
        else:
            raise InputError(f"{next(group).id} checks a harness, and cannot be sent to an implementation")


def _evaluations(connection: Connection, vectors: Iterable[Vector], terms: Claim | Terms) -> Iterator[Trial]:
    def prepare(vector: Vector) -> tuple[tuple[Vector, tuple[DataSet, ...]], Message | Reply]:
        try:
            data_sets = vector.data_sets
            if connection.folder:
                return (vector, data_sets), connection.folder.reply(vector, data_sets)
            return (vector, data_sets), vector_request(vector, data_sets, terms.opsets, terms.ir_version)
        except (ValueError, OSError) as error:
            return (vector, ()), Failed(f"the vector cannot be read: {error}")

    requests = map(prepare, vectors)
    for (vector, data_sets), reply in requests if connection.folder else connection.exchange(requests):
        assert not isinstance(reply, Message)
        yield Trial(vector, (reply,), evaluation_result(vector.id, data_sets, reply))


@dataclass(eq=False)
class _Validation:
    """A validation vector whose files stay on disk until all its replies are in."""

    vector: Vector
    case: ValidationCase
    files: ExitStack = field(default_factory=ExitStack)
    replies: dict[int, Reply] = field(default_factory=dict)


def _validations(
    connection: Connection, vectors: Iterable[Vector], rejection_only: bool | None
) -> Iterator[Trial]:
    unfinished: set[_Validation] = set()

    def requests() -> Iterator[tuple[tuple[_Validation, int], Message]]:
        for vector in vectors:
            job = _Validation(vector, load_case(vector.content))
            unfinished.add(job)
            for position, specimen in enumerate(job.case.specimens):
                yield (job, position), validation_request(job.files.enter_context(laid_out(specimen)))

    try:
        for (job, position), reply in connection.exchange(requests()):
            job.replies[position] = reply
            if len(job.replies) == len(job.case.specimens):
                job.files.close()
                unfinished.remove(job)
                replies = tuple(job.replies[position] for position in sorted(job.replies))
                result = validation_result(job.vector.id, job.case, replies, rejection_only)
                yield Trial(job.vector, replies, result)
    finally:
        for job in unfinished:
            job.files.close()
