"""A witness of Python and NumPy alone can hang or outgrow memory, but not crash. So it needs no worker."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from onnx_conformance.adapters.in_process import InProcess
from onnx_conformance.diagnose.limits import OutOfTime, memory_limit, time_limit
from onnx_conformance.runner.connection import DEFAULT_TIMEOUT
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.pool import Key
from onnx_conformance.runner.processes import machine_bytes
from onnx_conformance.runner.replies import Failed, Reply


class Contained(InProcess):
    """All the requests are answered before the first reply is given. A limit costs one request."""

    seconds = DEFAULT_TIMEOUT
    memory = machine_bytes() // 4

    def exchange(self, requests: Iterable[tuple[Key, Message | Reply]]) -> Iterator[tuple[Key, Reply]]:
        """One clock serves many requests, so only one that had all of its time is charged with a timeout."""
        due, replies = list(requests), list[tuple[Key, Reply]]()
        while (first := len(replies)) < len(due):
            try:
                with (
                    warnings.catch_warnings(action="ignore"),
                    np.errstate(all="ignore"),
                    time_limit(self.seconds),
                    memory_limit(self.memory),
                ):
                    replies.extend(super().exchange(due[first:]))
            except OutOfTime:
                if len(replies) == first:
                    replies.append((due[first][0], Failed(f"timeout: no reply within {self.seconds:g} s")))
        return iter(replies)
