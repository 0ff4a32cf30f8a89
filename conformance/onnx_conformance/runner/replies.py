"""What an implementation's bytes mean. Everything here is a pure function of its arguments."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, cast

from onnx_conformance.formats import Json, JsonObject
from onnx_conformance.runner.framing import PROTOCOL_VERSION, Garbled, Message, MessageReader, Oversized

if TYPE_CHECKING:
    from onnx_conformance.values import Value

REQUEST_TYPES = ("evaluate", "validate")


@dataclass(frozen=True)
class Identity:
    """What an implementation says of itself in the handshake."""

    name: str
    version: str
    settings: Mapping[str, str] = field(default_factory=dict)
    requests: tuple[str, ...] = ("evaluate",)


@dataclass(frozen=True)
class Timing:
    """Nanoseconds measured inside the worker: loading, and each timed evaluation of each input set."""

    load_ns: int
    run_ns: tuple[tuple[int, ...], ...]


@dataclass(frozen=True, eq=False)
class Outputs:
    """The graph outputs, in their order, for each input set."""

    sets: "tuple[list[Value], ...]"
    timing: Timing | None = None


@dataclass(frozen=True)
class Verdict:
    """Whether a model is valid. `diagnostics` are (code, severity), or None from a consumer without codes."""

    valid: bool
    diagnostics: tuple[tuple[str, str], ...] | None = None
    message: str = ""


@dataclass(frozen=True)
class Refused:
    """The implementation declines the request, and says so."""

    message: str = ""


@dataclass(frozen=True)
class Failed:
    """No answer and no refusal: a crash, a hang, a garbled reply, or a fault that the worker reported."""

    message: str


@dataclass(frozen=True)
class Unrepeated(Failed):
    """A fault that did not come again: `alone` is a new worker's reply. `after` names what went before."""

    alone: "Reply"
    after: tuple[str, ...]


Reply: TypeAlias = Outputs | Verdict | Refused | Failed

# For each type of reply: the requests that it can answer, its required members and its optional ones.
_REPLIES: dict[str, tuple[tuple[str, ...], set[str], set[str]]] = {
    "hello": (("hello",), {"protocol", "name", "version"}, {"settings", "requests"}),
    "outputs": (("evaluate",), {"id", "sets"}, {"timing"}),
    "accepted": (("validate",), {"id"}, {"message", "diagnostics"}),
    "rejected": (("validate",), {"id"}, {"message", "diagnostics"}),
    "refused": (REQUEST_TYPES, {"id"}, {"message"}),
    "failed": (("hello", *REQUEST_TYPES), set(), {"id", "message"}),
}


def interpret_handshake(reply: Message) -> Identity | Failed:
    """The reply to `hello`. Raises Garbled."""
    header = reply.header
    if header.get("type") == "hello" and not _is(header.get("protocol"), PROTOCOL_VERSION):
        theirs = f"{header.get('protocol')!r:.20}"
        raise Garbled(f"it speaks protocol version {theirs}, and this harness version {PROTOCOL_VERSION}")
    if _checked_type(header, "hello") == "failed":
        return Failed(_text(header, "message"))
    settings, requests = header.get("settings", {}), header.get("requests", ["evaluate"])
    if not isinstance(settings, dict) or not _are_texts(list(settings.values())):
        raise Garbled("`settings` is an object whose values are strings")
    if not _are_texts(requests) or not set(requests) <= set(REQUEST_TYPES):
        raise Garbled(f"`requests` is an array of {' and '.join(map(repr, REQUEST_TYPES))}")
    if not _text(header, "name") or not _text(header, "version"):
        raise Garbled("`name` and `version` are not empty")
    texts = {_well_formed(key): _well_formed(value) for key, value in settings.items()}
    return Identity(_text(header, "name"), _text(header, "version"), texts, tuple(requests))


def interpret_reply(request: JsonObject, reply: Message, limit: int | None = None) -> Reply:
    """The reply to the request with this header, whose values take at most `limit` bytes. Raises Garbled."""
    header = reply.header
    type_ = _checked_type(header, str(request["type"]))
    if not _is(header.get("id"), request["id"]):
        raise Garbled(f"it has the id {header.get('id')!r:.40}, but request {request['id']} was due")
    if type_ == "outputs":
        return _outputs(request, reply, limit)
    message = _text(header, "message")
    if type_ in ("accepted", "rejected"):
        diagnostics = _diagnostics(header["diagnostics"]) if "diagnostics" in header else None
        return Verdict(type_ == "accepted", diagnostics, message)
    return Refused(message) if type_ == "refused" else Failed(message or "it reported a fault")


def interpret_stream(request: JsonObject, stream: bytes) -> Reply | Identity:
    """The meaning of all that an implementation wrote after a request, before it ended or ran out of time."""
    reader = MessageReader()
    reader.feed(stream)
    try:
        message = reader.next_message()
        if message is None:
            return Failed("the reply is incomplete" if stream else "there is no reply")
        return (
            interpret_handshake(message) if request["type"] == "hello" else interpret_reply(request, message)
        )
    except Garbled as error:
        return Failed(f"garbled reply: {error}")


def _checked_type(header: JsonObject, request_type: str) -> str:
    type_ = header.get("type")
    if not isinstance(type_, str) or type_ not in _REPLIES or request_type not in _REPLIES[type_][0]:
        fitting = ", ".join(name for name, row in _REPLIES.items() if request_type in row[0])
        raise Garbled(f"its `type` is {type_!r:.40}, but the replies to `{request_type}` are {fitting}")
    _, required, optional = _REPLIES[type_]
    if missing := required - header.keys():
        raise Garbled(f"`{type_}` lacks the member `{min(missing)}`")
    if unknown := header.keys() - required - optional - {"type"}:
        raise Garbled(f"`{type_}` has no member {min(unknown)!a:.40}")
    return type_


def _outputs(request: JsonObject, reply: Message, limit: int | None) -> Outputs:
    # NumPy is imported late, so that workers are already starting while the parent loads it.
    from onnx_conformance.runner.wire import are_counts, blob_lookup, read_value

    sets, count = reply.header["sets"], len(cast(Sized, request["sets"]))
    if not isinstance(sets, list) or len(sets) != count or not all(isinstance(s, list) for s in sets):
        raise Garbled(f"`sets` needs one array of values for each of the {count} input sets")
    blob = blob_lookup(reply.blobs, limit)
    try:
        values = tuple([read_value(description, blob) for description in set_] for set_ in sets)
    except Oversized:
        raise
    except ValueError as error:
        raise Garbled(str(error)) from None
    if "timing" not in reply.header:
        return Outputs(values)
    match reply.header["timing"]:
        case {"load_ns": int(load), "run_ns": list(runs), **others} if (
            not others and len(runs) == count and all(map(are_counts, [[load], *runs]))
        ):
            return Outputs(values, Timing(load, tuple(map(tuple, runs))))
    raise Garbled("`timing` needs the integer `load_ns`, and in `run_ns` an array of integers for each set")


def _diagnostics(entries: Json) -> tuple[tuple[str, str], ...]:
    if isinstance(entries, list) and all(
        isinstance(entry, dict)
        and entry.keys() == {"code", "severity"}
        and entry["severity"] in ("error", "warning")
        for entry in entries
    ):
        return tuple((_text(entry, "code"), entry["severity"]) for entry in entries)
    raise Garbled("`diagnostics` is an array of objects with a `code` and the `severity` error or warning")


def _is(value: Json, integer: Json) -> bool:
    return type(value) is int and value == integer


def _are_texts(values: Json) -> TypeGuard[list[str]]:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _text(header: JsonObject, member: str) -> str:
    text = header.get(member, "")
    if not isinstance(text, str):
        raise Garbled(f"`{member}` is a string")
    return _well_formed(text)


def _well_formed(text: str) -> str:
    """JSON can spell half a surrogate pair, which no UTF-8 file can hold."""
    return text.encode("utf-8", "backslashreplace").decode()
