"""Scan the bytes of a model (Part 1, Clause 12). Protobuf libraries tolerate some of what it forbids."""

from dataclasses import dataclass, field
from functools import cache
from typing import cast

import numpy as np
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field
from onnx import ModelProto

from onnx_conformance.checker.findings import Diagnostic, ModelRefused, finding, quoted
from onnx_conformance.values import Array

MAX_DEPTH = 100  # messages inside messages, which is also where protobuf libraries stop
_FIXED_WIDTHS = {1: 8, 5: 4}
_PACKED_WIDTHS = {Field.TYPE_FLOAT: 4, Field.TYPE_DOUBLE: 8}
_TO_ASCII = bytes(byte if byte < 128 else 65 + byte % 26 for byte in range(256))
_CHUNK = 1 << 20


@dataclass
class Scan:
    """`readable` holds bytes that a protobuf library decodes, or None if the framing is broken.

    `fields` gives the first place at which each field, as in `NodeProto.overload`, has a value.
    """

    readable: bytes | bytearray | None
    findings: list[Diagnostic] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


class _Broken(Exception):
    """The framing is lost, so that nothing further can be read."""


@dataclass(frozen=True, slots=True)
class _Field:
    name: str
    full_name: str
    type: int
    repeated: bool
    message: Descriptor | None


@cache
def _fields(descriptor: Descriptor) -> dict[int, _Field]:
    return {
        f.number: _Field(f.name, f.full_name.removeprefix("onnx."), f.type, f.is_repeated, f.message_type)
        for f in descriptor.fields
    }


def scan(data: bytes) -> Scan:
    scanner = _Scanner(data)
    try:
        scanner.message(cast(Descriptor, ModelProto.DESCRIPTOR), 0, len(data))
    except _Broken as broken:
        scanner.report("encoding-malformed", str(broken))
        scanner.result.readable = None
    return scanner.result


class _Scanner:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.result = Scan(data)
        self.path: list[tuple[_Field, int]] = []

    def where(self) -> str:
        return ".".join(f"{f.name}[{index}]" if f.repeated else f.name for f, index in self.path) or "model"

    def report(self, code: str, message: str) -> None:
        self.result.findings.append(finding(code, self.where(), message))

    def message(self, descriptor: Descriptor, at: int, end: int) -> None:
        if len(self.path) > MAX_DEPTH:
            raise ModelRefused(f"messages are nested more than {MAX_DEPTH} deep, which is the limit")
        known, seen, used = _fields(descriptor), dict[int, int](), self.result.fields
        while at < end:
            key, start = self.varint(at, end)
            tag, wire_type = key >> 3, key & 7
            if not 0 < tag < 2**29:
                raise _Broken(f"the field at byte {at} has the tag {tag}")
            member = known.get(tag)
            if member:
                seen[tag] = index = seen.get(tag, -1) + 1
                self.path.append((member, index))
            start, at, number = self.payload(wire_type, start, end)
            if member:
                if member.full_name not in used and (start < at or member.message):
                    used[member.full_name] = self.where()
                if wire_type == 2:
                    self.delimited(member, start, at)
                elif member.type == Field.TYPE_INT32 and 2**31 <= number < 2**64 - 2**31:
                    self.report("encoding-malformed", f"the int32 at byte {start} does not fit 32 bits")
                self.path.pop()

    def payload(self, wire_type: int, at: int, end: int) -> tuple[int, int, int]:
        """Where the value of a field starts and ends, and the value itself if it is an integer."""
        if wire_type == 0:
            number, after = self.varint(at, end)
            return at, after, number
        if wire_type == 2:
            length, at = self.varint(at, end)
        elif wire_type in _FIXED_WIDTHS:
            length = _FIXED_WIDTHS[wire_type]
        else:
            raise _Broken(f"the field before byte {at} has wire type {wire_type}; only 0, 1, 2 and 5 exist")
        if at + length > end:
            raise self.overrun(f"a field of {length} bytes starts at byte {at}", end)
        return at, at + length, 0

    def varint(self, start: int, end: int) -> tuple[int, int]:
        data = self.data
        if start < end and data[start] < 128:
            return data[start], start + 1
        number = 0
        for at in range(start, min(end, start + 10)):
            number |= (data[at] & 127) << 7 * (at - start)
            if data[at] < 128 and number < 2**64:
                return number, at + 1
        if end - start < 10:
            raise self.overrun(f"an integer starts at byte {start}", end)
        raise _Broken(f"the integer at byte {start} takes more than ten bytes or 64 bits")

    def overrun(self, what: str, end: int) -> _Broken:
        if end == len(self.data) and len(self.path) <= 1:
            return _Broken(f"the file seems truncated: {what}, but the file ends at byte {end}")
        return _Broken(f"{what}, but its message ends at byte {end}")

    def delimited(self, member: _Field, start: int, end: int) -> None:
        if member.message:
            self.message(member.message, start, end)
        elif member.type == Field.TYPE_STRING:
            self.string(start, end)
        elif member.repeated and member.type in _PACKED_WIDTHS:
            if (end - start) % _PACKED_WIDTHS[member.type]:
                raise _Broken(f"the packed numbers at byte {start} end in the middle of a number")
        elif member.repeated and member.type != Field.TYPE_BYTES:
            self.packed_integers(member.type == Field.TYPE_INT32, start, end)

    def string(self, start: int, end: int) -> None:
        text = self.data[start:end]
        try:
            text.decode()
        except UnicodeDecodeError:
            self.report("encoding-utf8", f"the string {quoted(text)} is not UTF-8")
            # Letters of the same length take the place of the bytes, so that the other rules can still run.
            if not isinstance(self.result.readable, bytearray):
                self.result.readable = bytearray(self.data)
            self.result.readable[start:end] = text.translate(_TO_ASCII)

    def packed_integers(self, int32: bool, start: int, end: int) -> None:
        """Weights may be stored so. Integers of up to four bytes cannot be wrong, so NumPy skips them."""
        while start < end:
            chunk = np.frombuffer(self.data, np.uint8, min(_CHUNK, end - start), start)
            stops = np.flatnonzero(chunk < 128) + 1
            if not stops.size:
                self.varint(start, end)  # raises, since no byte ends the integer
            lengths = np.diff(stops, prepend=0)
            last = chunk[stops - 1]
            suspect = (lengths > 10) | (lengths == 10) & (last > 1)
            if int32:
                suspect |= (lengths >= 5) & ~_is_small_negative(chunk, stops, lengths)
            for at in (stops - lengths)[suspect].tolist():
                if 2**31 <= self.varint(start + at, end)[0] < 2**64 - 2**31 and int32:
                    self.report("encoding-malformed", f"the int32 at byte {start + at} does not fit 32 bits")
                    int32 = False  # once for a field is enough
            start += int(stops[-1])


def _is_small_negative(chunk: Array, stops: Array, lengths: Array) -> Array:
    """Which integers take ten bytes and have bits 28 to 63 set."""
    found: Array = (lengths == 10) & (chunk[stops - 1] == 1)
    for back in range(2, 7):
        found &= chunk[np.maximum(stops - back, 0)] == 255
    return found
