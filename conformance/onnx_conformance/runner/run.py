"""Applies vectors to an implementation, and yields each result as soon as it is known."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial

from onnx_conformance.claims.claim import Claim
from onnx_conformance.corpus.upstream import UpstreamCase
from onnx_conformance.corpus.validation import ValidationCase, laid_out, load_case
from onnx_conformance.corpus.vector import DataSet, Vector
from onnx_conformance.errors import InputError
from onnx_conformance.reports.results import Outcome, Result
from onnx_conformance.runner.blame import Question
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.outcomes import evaluation_result, validation_result
from onnx_conformance.runner.replies import Failed, Reply, Unrepeated
from onnx_conformance.runner.requests import Terms, validation_request, vector_request
from onnx_conformance.values import tensors_in

# A reply has room for a wrong type or a somewhat wrong shape, which are answers, and not for a flood.
_LEAST_REPLY_LIMIT, _REPLY_FACTOR = 2**26, 8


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
    connection: Connection,
    vectors: Iterable[Vector],
    claim: Claim | Terms | None = None,
    *,
    accuracy: bool = True,
) -> Generator[Trial, None, None]:
    """Like `run_vectors`, for a caller who also wants to see what the implementation answered.

    Without `accuracy`, the errors of a pass are not measured.
    """
    terms = claim or Terms()
    for kind, group in itertools.groupby(vectors, lambda vector: vector.kind):
        if kind == "evaluation":
            connection.require("evaluate")
            yield from _evaluations(connection, group, terms, accuracy)
        elif kind == "validation":
            connection.require("validate")
            yield from _validations(connection, group, terms.rejection_only)
        else:
            raise InputError(f"{next(group).id} checks a harness, and cannot be sent to an implementation")


@dataclass(eq=False)
class _Evaluation:
    """An evaluation vector on its way. A reply is judged once, though both the pool and the caller ask."""

    vector: Vector
    data_sets: tuple[DataSet, ...] = ()
    accuracy: bool = True
    seconds: float = 0.0
    _judged: tuple[Reply, Result] | None = None

    def __post_init__(self) -> None:
        self.name = self.vector.id
        self._expected = tensors_in([e.value for data_set in self.data_sets for e in data_set.outputs])
        self.reply_limit = _LEAST_REPLY_LIMIT + _REPLY_FACTOR * sum(t.nbytes for t in self._expected)

    def result(self, replies: Sequence[Reply]) -> Result:
        (reply,) = replies
        if self._judged is None or self._judged[0] is not reply:
            self._judged = reply, evaluation_result(self.name, self.data_sets, reply, accuracy=self.accuracy)
        return self._judged[1]

    def passes(self, reply: Reply) -> bool:
        return self.result([reply]).outcome is Outcome.PASS

    def shows_health(self) -> bool:
        """A case in upstream's layout may go by a path that does not last."""
        by_path = isinstance(self.vector, UpstreamCase) and self.vector.path_with_external_data
        fed = all(data_set.inputs for data_set in self.data_sets)
        return fed and not by_path and any(tensor.size > 1 for tensor in self._expected)


def _evaluations(
    connection: Connection, vectors: Iterable[Vector], terms: Claim | Terms, accuracy: bool
) -> Iterator[Trial]:
    def prepare(vector: Vector) -> tuple[_Evaluation, Message | Reply]:
        try:
            job = _Evaluation(vector, vector.data_sets, accuracy)
            if connection.folder:
                return job, connection.folder.reply(vector, job.data_sets)
            request = vector_request(vector, job.data_sets, terms.opsets, terms.ir_version)
            return job, Question(request.header, request.blobs, subject=job)
        except (ValueError, OSError) as error:
            return _Evaluation(vector), Failed(f"the vector cannot be read: {error}")

    requests = map(prepare, vectors)
    for job, reply in requests if connection.folder else connection.exchange(requests):
        assert not isinstance(reply, Message)
        yield _trial(job.vector, (reply,), job.result, job.seconds)


def _trial(
    vector: Vector, replies: tuple[Reply, ...], judge: Callable[[Sequence[Reply]], Result], seconds: float
) -> Trial:
    """A fault that did not come again stays an `error`, unless the vector has a failure of its own.

    That failure is then the result, so that it is the same whichever vector the fault happens to strike.
    """
    fault = next((reply for reply in replies if isinstance(reply, Unrepeated)), None)
    alone = tuple(reply.alone if isinstance(reply, Unrepeated) else reply for reply in replies)
    result = judge(alone)
    if fault and result.outcome is Outcome.PASS:
        result = Result(vector.id, Outcome.ERROR, message=fault.message, after=fault.after)
        return Trial(vector, replies, replace(result, seconds=seconds))
    if fault and result.outcome is Outcome.FAIL:
        result = replace(result, message=result.message or f"In its first worker: {fault.message}")
    return Trial(vector, alone, replace(result, seconds=seconds) if seconds else result)


@dataclass(eq=False)
class _Validation:
    """A validation vector whose files stay on disk until all its replies are in."""

    vector: Vector
    case: ValidationCase
    files: ExitStack = field(default_factory=ExitStack)
    replies: dict[int, Reply] = field(default_factory=dict)
    seconds: float = 0.0
    reply_limit: int = _LEAST_REPLY_LIMIT

    def __post_init__(self) -> None:
        self.name = self.vector.id

    def passes(self, reply: Reply) -> bool:
        """Only faults are looked into: one reply of two settles nothing, and no files stay for a control."""
        return not isinstance(reply, Failed)

    def shows_health(self) -> bool:
        return False


def _validations(
    connection: Connection, vectors: Iterable[Vector], rejection_only: bool | None
) -> Iterator[Trial]:
    unfinished: set[_Validation] = set()

    def requests() -> Iterator[tuple[tuple[_Validation, int], Message]]:
        for vector in vectors:
            job = _Validation(vector, load_case(vector.content))
            unfinished.add(job)
            for position, specimen in enumerate(job.case.specimens):
                request = validation_request(job.files.enter_context(laid_out(specimen)))
                yield (job, position), Question(request.header, subject=job)

    try:
        for (job, position), reply in connection.exchange(requests()):
            job.replies[position] = reply
            if len(job.replies) == len(job.case.specimens):
                job.files.close()
                unfinished.remove(job)
                replies = tuple(job.replies[position] for position in sorted(job.replies))
                judge = partial(validation_result, job.name, job.case, rejection_only=rejection_only)
                yield _trial(job.vector, replies, judge, job.seconds)
    finally:
        for job in unfinished:
            job.files.close()
