"""The process that serves a Python adapter through the protocol."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypedDict, cast

from onnx_conformance.adapters import create_adapter
from onnx_conformance.adapters.base import Adapter, Model
from onnx_conformance.errors import InputError, MarshallingError
from onnx_conformance.formats import JsonObject
from onnx_conformance.runner.framing import PROTOCOL_VERSION, Message, MessageReader, encode_message
from onnx_conformance.runner.wire import FindBlob, blob_lookup, describe_value, read_value
from onnx_conformance.values import Value

_MESSAGE_LIMIT = 2000


class _Request(TypedDict, total=False):
    """A header from the harness, which is trusted. `schemas/protocol.schema.json` defines the members."""

    type: str
    id: int
    options: dict[str, str]
    model: int
    path: str
    outputs: list[str]
    sets: list[list[JsonObject]]
    timing: dict[str, int]


def main(name: str) -> None:
    requests, replies = _take_standard_streams()
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")  # If memory runs out between two looks of the harness, this process goes first.
    adapter: Adapter | None = None
    for request in _messages(requests):
        if adapter is None:
            adapter, reply = _greet(name, request)
        else:
            reply = answer(adapter, request)
        replies.write(encode_message(reply))
        replies.flush()
    if adapter:
        adapter.close()
    sys.stdout.flush()
    os._exit(0)  # Tearing down a runtime takes longer than a small run.


def answer(adapter: Adapter, request: Message) -> Message:
    """An exception from the implementation is its refusal, unless memory ran out or the fault is ours."""
    header, blob = cast(_Request, request.header), blob_lookup(request.blobs)
    source = Path(header["path"]) if "path" in header else blob(header["model"])
    blobs: list[bytes] = []
    with contextlib.closing(Model(source, tuple(header.get("outputs", ())))) as model:
        try:
            if header["type"] == "evaluate":
                reply = _evaluate(adapter, model, header, blob, blobs)
            else:
                reply = _validate(adapter, model)
        except (MarshallingError, MemoryError) as error:
            reply, blobs = {"type": "failed", "message": _describe(error)}, []
        except Exception as error:
            reply, blobs = {"type": "refused", "message": _describe(error)}, []
    return Message({**reply, "id": header["id"]}, blobs)


def _evaluate(
    adapter: Adapter, model: Model, header: _Request, blob: FindBlob, blobs: list[bytes]
) -> JsonObject:
    started = time.perf_counter_ns()
    run = adapter.load(model)
    load_ns = time.perf_counter_ns() - started
    sets, run_ns = [], []
    for entries in header["sets"]:
        inputs = {str(entry["name"]): read_value(entry["value"], blob, adapter.unpack) for entry in entries}
        outputs = run(inputs)
        try:
            sets.append([describe_value(value, blobs) for value in outputs])
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            raise MarshallingError(
                f"the adapter returned something that is no ONNX value ({error})"
            ) from None
        if timing := header.get("timing"):
            durations = [_duration(run, inputs) for _ in range(timing["warmup"] + timing["repeat"])]
            run_ns.append(durations[timing["warmup"] :])
    measured: JsonObject = {"timing": {"load_ns": load_ns, "run_ns": run_ns}} if "timing" in header else {}
    return {"type": "outputs", "sets": sets, **measured}


def _duration(run: Callable[[dict[str, Value]], object], inputs: dict[str, Value]) -> int:
    started = time.perf_counter_ns()
    run(inputs)
    return time.perf_counter_ns() - started


def _validate(adapter: Adapter, model: Model) -> JsonObject:
    verdict = adapter.validate(model)
    reply: JsonObject = {"type": "accepted" if verdict.valid else "rejected"}
    if verdict.message:
        reply["message"] = verdict.message[:_MESSAGE_LIMIT]
    if verdict.diagnostics is not None:
        reply["diagnostics"] = [{"code": code, "severity": level} for code, level in verdict.diagnostics]
    return reply


def _greet(name: str, hello: Message) -> tuple[Adapter | None, Message]:
    try:
        adapter = create_adapter(name, cast(_Request, hello.header).get("options", {}))
    except Exception as error:
        reason = str(error) if isinstance(error, InputError) else _describe(error)
        return None, Message({"type": "failed", "message": reason})
    return adapter, introduction(adapter)


def introduction(adapter: Adapter) -> Message:
    """The reply to `hello`."""
    header: JsonObject = {
        "type": "hello",
        "protocol": PROTOCOL_VERSION,
        "name": str(adapter.name),
        "version": str(adapter.version),
        "settings": {key: str(value) for key, value in adapter.settings.items()},
        "requests": list(adapter.requests),
    }
    return Message(header)


def _describe(error: BaseException) -> str:
    text = str(error).strip()[:_MESSAGE_LIMIT]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _take_standard_streams() -> tuple[int, BinaryIO]:
    """Move the protocol to private descriptors. Whatever a library prints, even from C, goes to stderr."""
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, os.fdopen(replies, "wb")


def _messages(descriptor: int) -> Iterator[Message]:
    reader = MessageReader()
    while data := os.read(descriptor, 2**16):
        reader.feed(data)
        while message := reader.next_message():
            yield message
