"""Harnesses that read replies wrongly, or draw the wrong outcome from them."""

import math
import re

from onnx_conformance.judge import validation
from onnx_conformance.runner import framing, outcomes, replies, requests, wire
from onnx_conformance.values.raw import byte_length
from tools.faults.harness.fault import dropping, misreading, slipping

_SOUNDS_LIKE_REFUSAL = re.compile("unsupported|not implemented", re.IGNORECASE)

_outcome = slipping("outcome", outcomes, sounds_like_refusal=_SOUNDS_LIKE_REFUSAL.search)
_decision = slipping("outcome", validation)
_reply = slipping("exchange", replies, sounds_like_refusal=_SOUNDS_LIKE_REFUSAL.search)
_frame = slipping("exchange", framing)
_value = slipping("exchange", wire, byte_length=byte_length, prod=math.prod)
_request = slipping("request", requests)

_BREAKDOWN = "Outcome.ERROR, message=reply.message)"
_SILENCE = 'Failed("the reply is incomplete" if stream else "there is no reply")'
_CODES = "set(reply.codes(severity)).isdisjoint(diagnostics)"

FAULTS = (
    _outcome(
        "outcome.answer",
        "a wrong number of outputs is an error",
        "Outcome.FAIL, gravest_deviation",
        "Outcome.FAIL if len(actual) == len(expected) else Outcome.ERROR, gravest_deviation",
    ),
    _outcome(
        "outcome.answer", "an empty answer passes", "if compare_outputs(", "if actual and compare_outputs("
    ),
    _outcome(
        "outcome.error",
        "a refusal is unsupported",
        "Outcome.ERROR, message=reply.message or",
        "Outcome.UNSUPPORTED, message=reply.message or",
    ),
    _outcome("outcome.error", "a breakdown is a fail", _BREAKDOWN, "Outcome.FAIL, message=reply.message)"),
    _outcome(
        "outcome.refused",
        "a refusal hides a crash",
        "isinstance(reply, Verdict), isinstance(reply, Refused)",
        "isinstance(reply, Verdict), isinstance(reply, Failed)",
    ),
    _outcome(
        "outcome.refused",
        "messages interpreted",
        "if isinstance(reply, Refused):",
        "if isinstance(reply, Refused) or sounds_like_refusal(reply.message):",
    ),
    _decision(
        "validate.verdict", "listed errors ignored", "_accepts(reply) if conforms", "reply.valid if conforms"
    ),
    _decision(
        "validate.verdict", "only rejections looked at", "_accepts(reply) if conforms", "True if conforms"
    ),
    _decision("validate.twin", "listed errors ignored", "if not _accepts(twin):", "if not twin.valid:"),
    _decision(
        "validate.twin-warning",
        "only the first warning read",
        'set(twin.codes("warning"))',
        'set(twin.codes("warning")[:1])',
    ),
    _decision("validate.diagnostic", "any code will do", _CODES, "not reply.codes(severity)"),
    _decision(
        "validate.diagnostic",
        "severity ignored",
        _CODES,
        "set(dict(reply.diagnostics)).isdisjoint(diagnostics)",
    ),
    _decision(
        "validate.diagnostic",
        "first code only",
        _CODES,
        "not set(dict(reply.diagnostics[:1])) & set(diagnostics)",
    ),
    _outcome(
        "validate.diagnostic", "no list, no codes owed", "None if rejection_only is None else ()", "None"
    ),
    misreading("validate.rejection-only", "codes always owed", "outcome", dropping("rejection_only")),
    _reply(
        "protocol.handshake",
        "any later version will do",
        'not _is(header.get("protocol"), PROTOCOL_VERSION)',
        'header.get("protocol", 0) < PROTOCOL_VERSION',
    ),
    _reply(
        "protocol.framing",
        "stray output skipped",
        "reader.feed(stream)",
        "reader.feed(stream[max(stream.find(b'{'), 0) :])",
    ),
    _frame("protocol.framing", "the last of two members counts", "object_pairs_hook=unique_members,", ""),
    _reply("protocol.reply", "id ignored", 'if not _is(header.get("id"), request["id"]):', "if False:"),
    _reply("protocol.reply", "sets not counted", "or len(sets) != count", ""),
    _reply(
        "protocol.reply", "unknown members ignored", 'header.keys() - required - optional - {"type"}', "()"
    ),
    _value(
        "protocol.values",
        "a tensor's surplus bytes ignored",
        'return _read_tensor(description, blob(description["data"]), tensor)',
        "return _read_tensor(description, blob(description['data']), lambda data, t, shape: "
        "tensor(data[: byte_length(t, prod(shape))], t, shape))",
    ),
    _reply(
        "protocol.refusal",
        "messages interpreted",
        'if type_ == "refused" else',
        'if type_ == "refused" or sounds_like_refusal(message) else',
    ),
    _reply("protocol.refusal", "silence is a refusal", _SILENCE, "Failed('') if stream else Refused()"),
    _reply(
        "protocol.no-answer", "silence is a rejection", _SILENCE, "Failed('') if stream else Verdict(False)"
    ),
    _reply(
        "protocol.no-answer", "a short read padded", "reader.feed(stream)", "reader.feed(stream + bytes(8))"
    ),
    _reply(
        "protocol.no-answer",
        "the end of the stream ends a header",
        "reader.feed(stream)",
        "reader.feed(stream + b'\\n')",
    ),
    _request(
        "protocol.request",
        "first data set only",
        "for data_set in data_sets]",
        "for data_set in data_sets[:1]]",
    ),
    _request(
        "protocol.request",
        "inputs bound in alphabetical order",
        "names = input_names(model)",
        "names = sorted(input_names(model))",
    ),
)
