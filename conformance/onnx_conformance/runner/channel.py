"""The harness's end of the pipes to one worker process. Nothing here waits for the worker to answer."""

import contextlib
import os
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence

from onnx_conformance.runner.framing import Message, MessageReader, encode_message
from onnx_conformance.runner.processes import Guard, describe_exit

_CHUNK = 2**16
_HEAD_BYTES, _TAIL_BYTES = 500, 1000  # of stderr: a long backtrace follows its cause


class Channel:
    """A worker in a process group of its own, with its unsent requests and the tail of its stderr."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], guard: Guard) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, env=environment, start_new_session=True
        )
        guard.watch(self.process.pid)
        self._guard = guard
        self._pipes = [p for p in (self.process.stdin, self.process.stdout, self.process.stderr) if p]
        self.stdin, self.stdout, self.stderr = (p.fileno() for p in self._pipes)
        for descriptor in (self.stdin, self.stdout, self.stderr):
            os.set_blocking(descriptor, False)
        self.reader = MessageReader()
        self.unsent: deque[memoryview] = deque()
        self.stdout_open = self.stderr_open = True
        self._earlier_tail = self._tail = b""

    def send(self, message: Message) -> None:
        self.unsent.append(memoryview(encode_message(message)))
        self.write()

    def write(self) -> None:
        """Write as much as the pipe takes."""
        try:
            while self.unsent:
                rest = self.unsent[0][os.write(self.stdin, self.unsent[0]) :]
                if rest:
                    self.unsent[0] = rest
                else:
                    self.unsent.popleft()
        except BlockingIOError:
            pass
        except BrokenPipeError:  # The worker has gone, which the end of its output will show.
            self.unsent.clear()

    def read_stdout(self) -> bool:
        """Feed the reader; False if there was nothing to read."""
        try:
            data = os.read(self.stdout, _CHUNK)
        except BlockingIOError:
            return False
        self.reader.feed(data)
        self.stdout_open = bool(data)
        return self.stdout_open

    def read_stderr(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self.stderr, _CHUNK)
            self.stderr_open = bool(data)
            self._tail = _abridged(self._tail + data)

    def age_stderr(self) -> None:
        """Forget what belongs to answered requests. The two pipes race, so one read's worth is kept."""
        self._earlier_tail, self._tail = self._tail, b""

    def close_stdin(self) -> None:
        self._pipes[0].close()

    def exit_cause(self) -> str:
        """Why the output has ended."""
        try:
            return describe_exit(self.process.wait(2))
        except subprocess.TimeoutExpired:
            return "it closed its standard output"

    def kill(self) -> str:
        """End the worker and all that it started. Returns the tail of its stderr."""
        self._guard.kill(self.process.pid)
        self.process.wait()
        self.read_stderr()
        for pipe in self._pipes:
            pipe.close()
        return _abridged(self._earlier_tail + self._tail).decode("utf-8", "replace").strip()


def _abridged(text: bytes) -> bytes:
    if len(text) <= _HEAD_BYTES + _TAIL_BYTES:
        return text
    return text[:_HEAD_BYTES] + b"\n[...]\n" + text[-_TAIL_BYTES:]
