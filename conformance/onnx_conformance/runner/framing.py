"""Messages as bytes: one line of JSON, then the blobs that it announces, each after its length."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.strict_json import no_constant, unique_members

PROTOCOL_VERSION = 1
MAX_HEADER = 2**24  # bytes, with the line feed
MAX_BLOB = 2**40
LENGTH_BYTES = 8
_BLOB_OVERHEAD = 64  # bytes that even an empty blob counts for

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)
_DECODER = json.JSONDecoder(object_pairs_hook=unique_members, parse_constant=no_constant)


class Garbled(ValueError):
    """The bytes break the protocol. The message says how."""


class Oversized(Garbled):
    """A message may be well formed, but it is larger than the reader allows."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"its data takes more than {limit >> 20} MiB")


@dataclass(frozen=True)
class Message:
    """A header without its `blobs` count, and the blobs to which it refers by position."""

    header: JsonObject
    blobs: Sequence[bytes] = ()

    @property
    def size(self) -> int:
        return sum(map(len, self.blobs))


def encode_message(message: Message) -> bytes:
    return b"".join(message_parts(message))


def message_parts(message: Message) -> list[bytes]:
    """The bytes of a message, with no blob copied."""
    header = {**message.header, "blobs": len(message.blobs)} if message.blobs else message.header
    parts = [_ENCODER.encode(header).encode(), b"\n"]
    for blob in message.blobs:
        parts += (len(blob).to_bytes(LENGTH_BYTES, "little"), blob)
    return parts


class MessageReader:
    """Cuts a stream into messages, however its bytes arrive."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._header: JsonObject | None = None
        self._count = self._size = 0
        self._blobs: list[bytes] = []

    @property
    def inside_message(self) -> bool:
        return bool(self._buffer) or self._header is not None

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_message(self, limit: int | None = None) -> Message | None:
        """The next message, or None until all of it has been fed.

        Raises Garbled, and that as soon as the blobs are announced to take more than `limit` bytes.
        """
        if self._header is None:
            self._header = self._take_header()
            if self._header is None:
                return None
            count = self._header.pop("blobs", 0)
            if type(count) is not int or count < 0:
                raise Garbled("`blobs` is not a count")
            self._count, self._size = count, count * _BLOB_OVERHEAD
            if limit and self._size > limit:
                raise Oversized(limit)
        while len(self._blobs) < self._count:
            blob = self._take_blob(limit)
            if blob is None:
                return None
            self._blobs.append(blob)
        message = Message(self._header, self._blobs)
        self._header, self._blobs = None, []
        return message

    def _take_header(self) -> JsonObject | None:
        buffer = self._buffer
        if buffer and not buffer.startswith(b"{"):
            raise Garbled(f"a header begins with '{{', but this output is {_excerpt(buffer)}")
        end = buffer.find(b"\n", 0, MAX_HEADER)
        if end < 0:
            if len(buffer) >= MAX_HEADER:
                raise Garbled(f"the header is longer than {MAX_HEADER} bytes")
            return None
        line = buffer[:end]
        del buffer[: end + 1]
        try:
            header: JsonObject = _DECODER.decode(line.decode())
        except (ValueError, RecursionError) as error:
            raise Garbled(f"the header is not JSON ({error}): {_excerpt(line)}") from None
        return header

    def _take_blob(self, limit: int | None) -> bytes | None:
        buffer = self._buffer
        if len(buffer) < LENGTH_BYTES:
            return None
        length = int.from_bytes(buffer[:LENGTH_BYTES], "little")
        if length > MAX_BLOB:
            raise Garbled(f"a blob claims {length} bytes; its length is 8 bytes, least significant first")
        if limit and self._size + length > limit:
            raise Oversized(limit)
        end = LENGTH_BYTES + length
        if len(buffer) < end:
            return None
        with memoryview(buffer) as view:
            blob = bytes(view[LENGTH_BYTES:end])
        del buffer[:end]
        self._size += length
        return blob


def _excerpt(data: bytearray) -> str:
    return ascii(data[:80].decode("utf-8", "replace")) + ("..." if len(data) > 80 else "")
