"""The three pipes to a worker, used without blocking. Windows cannot poll a pipe, so there threads serve."""

import contextlib
import os
import queue
import select
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from typing import IO, Self

OUT, ERR = 1, 2
_CHUNK = 2**16
_MOST_UNREAD = 16  # chunks
_BETWEEN_PEEKS = 0.005  # seconds


class PolledPipes:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._files = _files_of(process)
        self._descriptors = [file.fileno() for file in self._files]
        for descriptor in self._descriptors:
            os.set_blocking(descriptor, False)
        self._open = {OUT, ERR}
        self._quiet: list[int] = []  # the streams on which the last wait found nothing
        self._unsent: deque[memoryview] = deque()

    @property
    def backed_up(self) -> bool:
        """Whether something is still to be written."""
        return bool(self._unsent)

    def write(self, data: bytes) -> None:
        self._unsent.append(memoryview(data))
        self._flush()

    def read(self, stream: int) -> bytes | None:
        """None if nothing has come, and no bytes at the end of the stream."""
        if stream in self._quiet:
            return None
        try:
            data = os.read(self._descriptors[stream], _CHUNK)
        except BlockingIOError:
            return None
        if not data:
            self._open.discard(stream)
        return data

    def close_input(self) -> None:
        self._unsent.clear()
        self._files[0].close()

    def let_end(self) -> None:
        """The worker is dead, and what it wrote last is about to be read."""
        self._quiet = []

    def close(self) -> None:
        for file in self._files:
            file.close()

    @classmethod
    def wait(cls, everyones: Sequence[Self], seconds: float) -> list[Self]:
        """Go on writing, and return those that may have something to read."""
        poll = select.poll()
        for pipes in everyones:
            for stream in sorted(pipes._open):  # Stderr last, so that no word before a reply is missed.
                poll.register(pipes._descriptors[stream], select.POLLIN)
            if pipes._unsent:
                poll.register(pipes._descriptors[0], select.POLLOUT)
        events = dict(poll.poll(seconds * 1000))
        for pipes in everyones:
            pipes._quiet = [stream for stream in pipes._open if pipes._descriptors[stream] not in events]
            if pipes._descriptors[0] in events:
                pipes._flush()
        return [pipes for pipes in everyones if len(pipes._quiet) < len(pipes._open)]

    def _flush(self) -> None:
        try:
            while self._unsent:
                rest = self._unsent[0][os.write(self._descriptors[0], self._unsent[0]) :]
                if rest:
                    self._unsent[0] = rest
                else:
                    self._unsent.popleft()
        except BlockingIOError:
            pass
        except BrokenPipeError:  # The worker has gone, which the end of its output will show.
            self._unsent.clear()


class ThreadedPipes:
    """As `PolledPipes`. Requests and replies each have a thread, which closes its pipe when it ends.

    Stderr is peeked at instead, so that what was printed before a reply is sure to be seen with it.
    """

    _news = threading.Condition()

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        requests, replies, self._stderr = _files_of(process)
        self._unsent: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._unread: deque[bytes] = deque()
        self._open = {OUT, ERR}
        self._reader = threading.Thread(target=self._gather, args=(replies,), daemon=True)
        self._reader.start()
        threading.Thread(target=self._feed, args=(requests,), daemon=True).start()

    @property
    def backed_up(self) -> bool:
        return not self._unsent.empty()

    def write(self, data: bytes) -> None:
        self._unsent.put(data)

    def read(self, stream: int) -> bytes | None:
        if stream not in self._open:
            return b""
        with self._news:
            if not self._has_news(stream):
                return None
            data = self._unread.popleft() if stream == OUT else self._stderr.read(_CHUNK)
            if not data:
                self._open.discard(stream)
            self._news.notify_all()
            return data

    def close_input(self) -> None:
        self._unsent.put(None)

    def let_end(self) -> None:
        self._reader.join(0.5)

    def close(self) -> None:
        self.close_input()
        self._stderr.close()
        with self._news:
            self._open.clear()
            self._news.notify_all()

    @classmethod
    def wait(cls, everyones: Sequence[Self], seconds: float) -> list[Self]:
        def stirring() -> list[Self]:
            return [pipes for pipes in everyones if any(map(pipes._has_news, pipes._open))]

        with cls._news:
            return cls._news.wait_for(stirring, min(seconds, _BETWEEN_PEEKS))

    def _has_news(self, stream: int) -> bool:
        return bool(self._unread) if stream == OUT else _readable(self._stderr.fileno())

    def _feed(self, file: IO[bytes]) -> None:
        with contextlib.suppress(OSError), file:
            while (data := self._unsent.get()) is not None:
                rest = memoryview(data)
                while rest:
                    rest = rest[file.write(rest) :]

    def _gather(self, file: IO[bytes]) -> None:
        with file:
            while self._open:
                data = file.read(_CHUNK)
                with self._news:
                    self._unread.append(data)
                    self._news.notify_all()
                    if not data:
                        return
                    self._news.wait_for(lambda: len(self._unread) < _MOST_UNREAD or not self._open)


def _readable(descriptor: int) -> bool:
    if sys.platform != "win32":
        return bool(select.select([descriptor], [], [], 0)[0])
    import _winapi
    import msvcrt

    try:
        return _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0] > 0
    except BrokenPipeError:
        return True


def _files_of(process: "subprocess.Popen[bytes]") -> list[IO[bytes]]:
    return [file for file in (process.stdin, process.stdout, process.stderr) if file]


if sys.platform == "win32":
    Pipes = ThreadedPipes
else:
    Pipes = PolledPipes
