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


class PolledPipes:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._files = _files_of(process)
        self._descriptors = [file.fileno() for file in self._files]
        for descriptor in self._descriptors:
            os.set_blocking(descriptor, False)
        self._open = {OUT, ERR}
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

    def close(self) -> None:
        for file in self._files:
            file.close()

    @classmethod
    def wait(cls, everyones: Sequence[Self], seconds: float) -> list[Self]:
        """Go on writing, and return those that may have something to read."""
        poll = select.poll()
        for pipes in everyones:
            for stream in pipes._open:
                poll.register(pipes._descriptors[stream], select.POLLIN)
            if pipes._unsent:
                poll.register(pipes._descriptors[0], select.POLLOUT)
        events = dict(poll.poll(seconds * 1000))
        for pipes in everyones:
            if pipes._descriptors[0] in events:
                pipes._flush()
        return [p for p in everyones if p._descriptors[OUT] in events or p._descriptors[ERR] in events]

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
    """As `PolledPipes`. Each pipe has a thread, which closes it when it ends."""

    _news = threading.Condition()

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        files = _files_of(process)
        self._unsent: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._unread: dict[int, deque[bytes]] = {OUT: deque(), ERR: deque()}
        self._ended: set[int] = set()
        self._closed = False
        self._readers = [
            threading.Thread(target=self._gather, args=(files[stream], stream), daemon=True)
            for stream in (OUT, ERR)
        ]
        for thread in (threading.Thread(target=self._feed, args=(files[0],), daemon=True), *self._readers):
            thread.start()

    @property
    def backed_up(self) -> bool:
        return not self._unsent.empty()

    def write(self, data: bytes) -> None:
        self._unsent.put(data)

    def read(self, stream: int) -> bytes | None:
        with self._news:
            if not self._unread[stream]:
                return b"" if stream in self._ended else None
            if not (data := self._unread[stream].popleft()):
                self._ended.add(stream)
            self._news.notify_all()
            return data

    def close_input(self) -> None:
        self._unsent.put(None)

    def let_end(self) -> None:
        self._readers[1].join(0.2)

    def close(self) -> None:
        self.close_input()
        with self._news:
            self._closed = True
            self._news.notify_all()

    @classmethod
    def wait(cls, everyones: Sequence[Self], seconds: float) -> list[Self]:
        with cls._news:
            return cls._news.wait_for(lambda: [p for p in everyones if any(p._unread.values())], seconds)

    def _feed(self, file: IO[bytes]) -> None:
        with contextlib.suppress(OSError), file:
            while (data := self._unsent.get()) is not None:
                rest = memoryview(data)
                while rest:
                    rest = rest[file.write(rest) :]

    def _gather(self, file: IO[bytes], stream: int) -> None:
        unread = self._unread[stream]
        with file:
            while not self._closed:
                data = file.read(_CHUNK)
                with self._news:
                    unread.append(data)
                    self._news.notify_all()
                    if not data:
                        return
                    self._news.wait_for(lambda: len(unread) < 16 or self._closed)


def _files_of(process: "subprocess.Popen[bytes]") -> list[IO[bytes]]:
    return [file for file in (process.stdin, process.stdout, process.stderr) if file]


if sys.platform == "win32":
    Pipes = ThreadedPipes
else:
    Pipes = PolledPipes
