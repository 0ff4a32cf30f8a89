"""Harnesses that read replies wrongly, or draw the wrong outcome from them."""

import re
from collections.abc import Callable

from onnx_conformance.values.stored import decode_bytes, encode_bytes
from tools.faults.harness.fault import HarnessFault, changing, dropping, misreading, misreporting
from tools.harness import operations
from tools.harness.operations import Json

_SOUNDS_LIKE_REFUSAL = re.compile("unsupported|not implemented", re.IGNORECASE)


def _replies(requirement: str, name: str, change: Callable[[Json], Json]) -> HarnessFault:
    """A harness that takes each reply for another."""
    return misreading(
        requirement, name, "outcome", changing("replies", lambda replies: list(map(change, replies)))
    )


def _stream(requirement: str, name: str, change: Callable[[bytes], bytes]) -> HarnessFault:
    edit = changing("stream", lambda text: encode_bytes(change(decode_bytes(text))))
    return misreading(requirement, name, "exchange", edit)


def _substituting(requirement: str, name: str, pattern: bytes, replacement: bytes) -> HarnessFault:
    return _stream(requirement, name, lambda data: re.sub(pattern, replacement, data, count=1))


def _outcome(requirement: str, name: str, when: Callable[[Json], object], outcome: str) -> HarnessFault:
    return misreporting(
        requirement, name, "outcome", lambda right: {"outcome": outcome} if when(right) else {}
    )


def _twin_not_asked(given: Json) -> None:
    given["replies"][1:] = [{"valid": True}] * len(given["replies"][1:])


def _twin_verdict_only(given: Json) -> None:
    del given["replies"][1]["diagnostics"]


def _any_code(given: Json) -> None:
    changing("code", lambda _: given["content"]["diagnostics"][0])(given["replies"][0])


def _refusal_by_message(reply: Json) -> Json:
    return {"refusal": reply["fault"]} if _SOUNDS_LIKE_REFUSAL.search(reply.get("fault", "")) else reply


def _any_id(given: Json) -> None:
    given["request"] = given["request"] | {
        "id": int(re.findall(rb'"id":(\d+)', decode_bytes(given["stream"]))[0])
    }


def _silence_as(answer: Json) -> Callable[[Json], Json]:
    return lambda given: operations.exchange(given) if given["stream"] else answer


def _failure_by_message(given: Json) -> Json:
    refusal = _SOUNDS_LIKE_REFUSAL.search(decode_bytes(given["stream"]).decode(errors="replace"))
    return {"ends_in": "refusal"} if refusal else operations.exchange(given)


def _outputs_sent_too(given: Json) -> Json:
    answers = sum(len(data_set["outputs"]) for data_set in given["content"]["data_sets"])
    return operations.request(given) | {"other_blobs": answers}


def _names_sorted(answer: Json) -> Json:
    return {"sets": [dict(zip(sorted(set_), set_.values(), strict=True)) for set_ in answer["sets"]]}


FAULTS = (
    _outcome(
        "outcome.answer",
        "a wrong structure is an error",
        lambda right: right.get("deviation", {}).get("rule") == "compare.output-count",
        "error",
    ),
    _outcome("outcome.answer", "any answer passes", lambda right: right["outcome"] == "fail", "pass"),
    _outcome("outcome.error", "a refusal is unsupported", lambda right: right["refused"], "unsupported"),
    _outcome("outcome.error", "no answer is a fail", lambda right: right["outcome"] == "error", "fail"),
    _replies(
        "outcome.refused", "a crash is a refusal", lambda r: {"refusal": r["fault"]} if "fault" in r else r
    ),
    _replies("outcome.refused", "messages interpreted", _refusal_by_message),
    _replies("validate.verdict", "listed errors ignored", lambda r: {"valid": True} if r["valid"] else r),
    _replies(
        "validate.verdict", "any diagnostic is a rejection", lambda r: r | {"valid": not r["diagnostics"]}
    ),
    misreading("validate.twin", "twin not asked", "outcome", _twin_not_asked),
    misreading("validate.twin-warning", "only the twin's verdict read", "outcome", _twin_verdict_only),
    misreading("validate.diagnostic", "any code will do", "outcome", _any_code),
    misreading(
        "validate.diagnostic",
        "first code only",
        "outcome",
        changing("diagnostics", lambda d: d[:1], "replies"),
    ),
    misreading(
        "validate.diagnostic", "codes never owed", "outcome", lambda given: given.update(rejection_only=True)
    ),
    misreading("validate.rejection-only", "codes always owed", "outcome", dropping("rejection_only")),
    _substituting("protocol.handshake", "version ignored", rb'"protocol":\d+', b'"protocol":1'),
    _substituting("protocol.framing", "stray output skipped", rb"\A[^{]+", b""),
    _stream("protocol.framing", "blobs read by lines", lambda data: b"\n".join(data.split(b"\n")[:2])),
    misreading("protocol.reply", "id ignored", "exchange", _any_id),
    misreading("protocol.reply", "sets not counted", "exchange", changing("sets", lambda sets: sets[:1])),
    _substituting(
        "protocol.values", "blobs taken in order", rb'"data":1(.*)"data":0', rb'"data":0\1"data":1'
    ),
    _stream("protocol.values", "int4 read as uint4", lambda data: data.replace(b'"int4"', b'"uint4"')),
    HarnessFault("protocol.refusal", "messages interpreted", "exchange", _failure_by_message),
    HarnessFault("protocol.refusal", "silence is a refusal", "exchange", _silence_as({"ends_in": "refusal"})),
    HarnessFault(
        "protocol.no-answer",
        "silence is a rejection",
        "exchange",
        _silence_as({"ends_in": "answer", "valid": False}),
    ),
    _stream("protocol.no-answer", "a short read padded", lambda data: data + bytes(8)),
    _stream("protocol.no-answer", "the end of the stream ends a header", lambda data: data + b"\n"),
    HarnessFault("protocol.request", "expected values sent too", "request", _outputs_sent_too),
    misreporting("protocol.request", "inputs bound in alphabetical order", "request", _names_sorted),
)
