"""An implementation, by its name, ready to be asked. Importing this module loads neither NumPy nor onnx."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from onnx_conformance.errors import InputError
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.implementations import check_name, worker_command
from onnx_conformance.runner.log import Log
from onnx_conformance.runner.pool import Key, Pool
from onnx_conformance.runner.processes import machine_bytes, usable_cores
from onnx_conformance.runner.replies import Failed, Identity, Outputs, Refused, Reply
from onnx_conformance.runner.worker_process import Limits

if TYPE_CHECKING:
    from onnx import ModelProto

    from onnx_conformance.runner.exchange_folder import OutputsFolder
    from onnx_conformance.values import Value

DEFAULT_TIMEOUT = 60.0
_MOST_DEFAULT_JOBS = 8  # more workers than this wait for the one process that judges


class NoAnswer(RuntimeError):
    """The implementation refused a model, or broke on it."""

    def __init__(self, reply: Refused | Failed) -> None:
        super().__init__(reply.message)
        self.refused = isinstance(reply, Refused)


class Connection:
    """Starts the implementation at once, without waiting for it. Close it, or use it in a `with` statement.

    `timeout` is in seconds for each request. `memory` is in bytes for each worker; by default the workers
    share three quarters of the machine's. `python` is the interpreter for a Python adapter. The `log` closes
    with the connection. Workers get those variables of `environment` that the user has not set.
    """

    def __init__(
        self,
        name: str,
        options: Mapping[str, str] | None = None,
        *,
        jobs: int | None = None,
        timeout: float | None = None,
        memory: int | None = None,
        python: str | None = None,
        log: Log | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        check_name(name, python)
        for label, limit in (("jobs", jobs), ("timeout", timeout), ("memory", memory)):
            if limit is not None and not 0 < limit < math.inf:
                raise InputError(f"{label} must be a number above 0, not {limit}")
        self.name, self._log = name, log
        self.folder: OutputsFolder | None = None
        self._pool: Pool | None = None
        if name.startswith("outputs:"):
            from onnx_conformance.runner import exchange_folder

            self.folder = exchange_folder.OutputsFolder(Path(name.removeprefix("outputs:")), options or {})
        else:
            jobs = jobs or min(usable_cores(), _MOST_DEFAULT_JOBS)
            memory = memory or machine_bytes() * 3 // 4 // jobs
            # For a transform `failed` is an everyday verdict on a model, and a new worker takes seconds.
            limits = Limits(jobs, timeout or DEFAULT_TIMEOUT, memory, name.startswith("transform:"))
            self._pool = Pool(name, worker_command(name, python), options or {}, limits, log, environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()
        if self._log:
            self._log.close()

    @property
    def identity(self) -> Identity:
        """Name, version and settings. Waits for the handshake, and raises InputError if there is none."""
        return self.folder.identity if self.folder else self._workers.identity

    def require(self, request_type: str) -> None:
        """Raise InputError unless the implementation takes `evaluate` or `validate` requests."""
        if request_type not in self.identity.requests:
            other = {"evaluate": "validating-consumer", "validate": "evaluating-consumer"}[request_type]
            raise InputError(f"{self.name} does not {request_type} models; run it with --class {other}")

    def exchange(self, requests: Iterable[tuple[Key, Message | Reply]]) -> Iterator[tuple[Key, Reply]]:
        """Send many requests, and yield each key with its reply as it arrives."""
        return self._workers.exchange(requests)

    def ask(self, request: Message) -> Reply:
        ((_, reply),) = self.exchange([(None, request)])
        return reply

    def outputs_for(self, request: Message) -> Outputs:
        """The answer to a request to evaluate. Raises NoAnswer."""
        reply = self.ask(request)
        if isinstance(reply, Refused | Failed):
            raise NoAnswer(reply)
        assert isinstance(reply, Outputs)
        return reply

    def evaluate(self, model: "ModelProto | bytes | Path", inputs: "Mapping[str, Value]") -> "list[Value]":
        """The graph outputs, in order. Raises NoAnswer."""
        return self.evaluate_sets(model, [inputs]).sets[0]

    def evaluate_sets(
        self,
        model: "ModelProto | bytes | Path",
        input_sets: "Sequence[Mapping[str, Value]]",
        timing: tuple[int, int] | None = None,
    ) -> Outputs:
        """Load a model once, and evaluate it on each set. Give a model with external data by its path.

        `timing` asks for that many untimed, then timed, further evaluations of each set. Raises NoAnswer.
        """
        from onnx_conformance.model.interface import output_names
        from onnx_conformance.model.reading import read_model
        from onnx_conformance.runner.requests import evaluation_request

        self.require("evaluate")
        outputs = output_names(read_model(model, external_data=False))
        source = model if isinstance(model, bytes | Path) else model.SerializeToString()
        return self.outputs_for(evaluation_request(source, input_sets, outputs, timing))

    @property
    def _workers(self) -> Pool:
        if self.folder:
            raise InputError(
                f"{self.name} holds the outputs of exported vectors, and can answer nothing else"
            )
        if self._pool is None:
            raise RuntimeError(f"the connection to {self.name} is closed")
        return self._pool
