"""From the replies of an implementation to the outcome of a vector."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from tools.recipes.harness.kit import Json, model, output, stored, tensor, vector

_GRAPH = '<ir_version: 7, opset_import: ["" : 13]> g (int32 X) => (int32 Y) {{ Y = Neg ({}) }}'
_SOUND, _FAULTY = model(_GRAPH.format("X")), model(_GRAPH.format("Z"))
_CODES = ["value-undefined", "node-order"]
_REJECT = {"model": _FAULTY, "expect": "reject", "diagnostics": _CODES, "twin": {"model": _SOUND}}
_ACCEPT = {"model": _SOUND, "expect": "accept"}
_WARN = {
    "model": model(_GRAPH.format("X").replace('"" : 13', '"" : 13, "" : 13')),
    "expect": "accept",
    "diagnostics": ["opset-duplicate"],
    "twin": {"model": _SOUND},
}
_REFUSAL, _FAULT = {"refusal": "Internal error."}, {"fault": "Operator not implemented: unsupported."}
_PASS = {"outcome": "pass", "refused": False}
_REFUSED, _ERROR = {"outcome": "error", "refused": True}, {"outcome": "error", "refused": False}


def _fail(rule: str, **members: object) -> dict[str, object]:
    return {"outcome": "fail", "refused": False, "deviation": {"rule": rule, **members}}


def _verdict(valid: bool, *diagnostics: str) -> dict[str, object]:
    """Each diagnostic is its severity and its code, such as `error node-order`."""
    return {
        "valid": valid,
        "diagnostics": [dict(zip(("severity", "code"), d.split(), strict=True)) for d in diagnostics],
    }


def vectors() -> Iterator[Vector]:
    yield from _evaluation()
    yield from _validation()


def _evaluation() -> Iterator[Vector]:
    def answer(*values: int) -> dict[str, object]:
        return {"sets": [[stored(tensor(value, "int32"))] for value in values]}

    data_sets = [
        {"inputs": [stored(tensor(x, "int32"))], "outputs": [output(tensor(-x, "int32"))]} for x in (1, 2)
    ]
    unanswered = "outcome.error outcome.refused"
    for name, purpose, cites, reply, expect in (
        ("right", "Right answers pass.", "outcome.answer compare.all", answer(-1, -2), _PASS),
        (
            "second_set_wrong",
            "Every data set counts.",
            "outcome.answer compare.all",
            answer(-1, -1),
            _fail("compare.integer", data_set=1),
        ),
        (
            "no_outputs",
            "An answer of the wrong structure is still an answer.",
            "outcome.answer",
            {"sets": [[], []]},
            _fail("compare.output-count"),
        ),
        ("refusal", "A refusal that no exclusion declares is an error.", unanswered, _REFUSAL, _REFUSED),
        ("fault", "No message turns a fault into a refusal.", unanswered, _FAULT, _ERROR),
    ):
        given: Json = {
            "kind": "evaluation",
            "content": {"model": _SOUND, "data_sets": data_sets},
            "replies": [reply],
        }
        yield vector(f"outcome/{name}", purpose, cites, "outcome", given, expect)


def _validation() -> Iterator[Vector]:
    def judged(
        name: str, purpose: str, cites: str, content: Json, expect: Json, *replies: Json, **given: bool
    ) -> Vector:
        members = {"kind": "validation", "content": content, "replies": list(replies), **given}
        return vector(f"validate/{name}", purpose, cites, "outcome", members, expect)

    def failing(name: str, purpose: str, rule: str, content: Json, *replies: Json) -> Vector:
        return judged(name, purpose, rule, content, _fail(rule), *replies)

    yes, named, warned = (
        _verdict(True),
        _verdict(False, "error node-order"),
        _verdict(True, "warning opset-duplicate"),
    )
    verdict, twin, diagnostic = "validate.verdict", "validate.twin", "validate.diagnostic"
    yield judged("accepted", "A warning does not spoil an acceptance.", verdict, _ACCEPT, _PASS, warned)
    yield failing("conforming_rejected", "A conforming model is accepted.", verdict, _ACCEPT, _verdict(False))
    yield failing(
        "valid_with_error",
        "An acceptance lists no error.",
        verdict,
        _ACCEPT,
        _verdict(True, "error node-order"),
    )
    yield failing(
        "faulty_accepted",
        "Naming the error is no rejection.",
        verdict,
        _REJECT,
        _verdict(True, "error node-order"),
        yes,
    )
    yield judged(
        "rejected",
        "One listed code is enough, among any others.",
        f"{verdict} {twin} {diagnostic}",
        _REJECT,
        _PASS,
        _verdict(False, "error vendor-17", "error node-order"),
        warned,
    )
    yield failing("twin_rejected", "Rejecting everything does not pass.", twin, _REJECT, named, named)
    yield failing(
        "twin_with_error",
        "An acceptance of the twin lists no error, either.",
        twin,
        _REJECT,
        named,
        _verdict(True, "error node-order"),
    )
    yield failing(
        "warning_as_error",
        "An error does not stand for a warning; it spoils the acceptance.",
        verdict,
        _WARN,
        _verdict(True, "error opset-duplicate"),
        yes,
    )
    yield failing(
        "other_code", "The reason counts.", diagnostic, _REJECT, _verdict(False, "error graph-cycle"), yes
    )
    yield failing(
        "other_severity",
        "The severity counts.",
        diagnostic,
        _REJECT,
        _verdict(False, "warning node-order"),
        yes,
    )
    yield failing(
        "no_codes",
        "Codes are owed unless the claim says otherwise.",
        diagnostic,
        _REJECT,
        {"valid": False},
        yes,
    )
    yield failing("warning_missing", "A warning is owed too.", diagnostic, _WARN, yes, yes)
    cites = "validate.twin-warning"
    yield judged(
        "warned",
        "The twin can have other warnings.",
        f"{cites} {diagnostic}",
        _WARN,
        _PASS,
        warned,
        _verdict(True, "warning vendor-17"),
    )
    yield failing("twin_warned", "Warning of everything does not pass.", cites, _WARN, warned, warned)
    several = _verdict(True, "warning acme-17", "warning opset-duplicate")
    yield failing("twin_warned_among_others", "Other warnings do not hide it.", cites, _WARN, warned, several)

    cites, other = "validate.rejection-only", _verdict(False, "error graph-cycle")
    yield judged(
        "rejection_alone",
        "No code is owed.",
        cites,
        _REJECT,
        _PASS,
        {"valid": False},
        {"valid": True},
        rejection_only=True,
    )
    yield judged(
        "rejection_alone_codes",
        "Codes that come are ignored.",
        cites,
        _REJECT,
        _PASS,
        other,
        yes,
        rejection_only=True,
    )
    yield judged(
        "rejection_alone_twin",
        "The twin still counts.",
        f"{cites} {twin}",
        _REJECT,
        _fail(twin),
        other,
        other,
        rejection_only=True,
    )

    cites = "outcome.error outcome.refused"
    yield judged("crash", "A crash is no rejection.", cites, _REJECT, _ERROR, _FAULT, yes)
    yield judged(
        "twin_refused", "A refusal of the twin is no verdict.", cites, _REJECT, _REFUSED, named, _REFUSAL
    )
    yield judged(
        "refusal_and_crash", "A fault outweighs a refusal.", cites, _REJECT, _ERROR, _REFUSAL, _FAULT
    )
