"""An adapter served inside the caller's process, where a debugger reaches it and a crash is not contained."""

from collections.abc import Iterable, Iterator

from onnx_conformance.adapters.base import Adapter
from onnx_conformance.adapters.worker import answer, introduction
from onnx_conformance.runner.connection import Connection
from onnx_conformance.runner.framing import Message
from onnx_conformance.runner.pool import Key
from onnx_conformance.runner.replies import Identity, Reply, interpret_handshake, interpret_reply


class InProcess(Connection):
    """The same messages as over a pipe, so that a vector has the same outcome either way."""

    def __init__(self, adapter: Adapter) -> None:
        self.name, self.folder, self._adapter = adapter.name, None, adapter

    def close(self) -> None:
        self._adapter.close()

    @property
    def identity(self) -> Identity:
        identity = interpret_handshake(introduction(self._adapter))
        assert isinstance(identity, Identity)
        return identity

    def exchange(self, requests: Iterable[tuple[Key, Message | Reply]]) -> Iterator[tuple[Key, Reply]]:
        for key, request in requests:
            if isinstance(request, Message):
                header = {**request.header, "id": 1}
                yield key, interpret_reply(header, answer(self._adapter, Message(header, request.blobs)))
            else:
                yield key, request
