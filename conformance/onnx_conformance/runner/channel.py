"""The harness's end of one worker process. Nothing here waits for the worker to answer."""

import subprocess
from collections.abc import Mapping, Sequence

from onnx_conformance.runner.framing import MessageReader
from onnx_conformance.runner.guard import Guard
from onnx_conformance.runner.pipes import ERR, OUT, Pipes
from onnx_conformance.runner.processes import describe_exit

_HEAD_BYTES, _TAIL_BYTES = 500, 1000  # of stderr: a long backtrace follows its cause
_MOST_PRINTED = 2**20  # bytes that the log keeps for one request
_READS_OF_A_FULL_PIPE = 17


class Channel:
    """A worker under guard, with the bytes of its next reply and what it has printed."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], guard: Guard) -> None:
        self._guard = guard
        self.process = guard.start(command, environment)
        self.pipes = Pipes(self.process)
        self.reader = MessageReader()
        self.stdout_open = True
        self._earlier = self._printed = b""

    def read(self) -> bool:
        """Feed the reader; False if there was nothing for it. What was printed before a reply is read too."""
        data = self.pipes.read(OUT)
        if data is not None:
            self.reader.feed(data)
            self.stdout_open = bool(data)
        self._read_stderr()
        return bool(data)

    def take_printed(self) -> bytes:
        """What belongs to answered requests. The two pipes race, so last words include it once more."""
        self._earlier, self._printed = self._printed, b""
        return self._earlier

    def last_words(self) -> str:
        text = _abridged(self._earlier + self._printed, _HEAD_BYTES, _TAIL_BYTES)
        return text.decode("utf-8", "replace").replace("\r\n", "\n").strip()

    def exit_cause(self) -> str:
        """Why the output has ended."""
        try:
            return describe_exit(self.process.wait(2))
        except subprocess.TimeoutExpired:
            return "it closed its standard output"

    def kill(self) -> None:
        """End the worker and all that it started."""
        self._guard.kill(self.process.pid)
        self.process.wait()
        self.pipes.let_end()
        self._read_stderr()
        self.pipes.close()

    def _read_stderr(self) -> None:
        for _ in range(_READS_OF_A_FULL_PIPE):
            if not (data := self.pipes.read(ERR)):
                return
            self._printed = _abridged(self._printed + data, _MOST_PRINTED // 2, _MOST_PRINTED // 2)


def _abridged(text: bytes, head: int, tail: int) -> bytes:
    return text if len(text) <= head + tail else text[:head] + b"\n[...]\n" + text[-tail:]
