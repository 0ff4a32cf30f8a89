"""Judge what a validating consumer said about a validation vector's model and its twin (Clause 5)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from onnx_conformance.judge.deviation import Deviation


@dataclass(frozen=True)
class Reply:
    """A verdict on one model. `diagnostics` are (code, severity), or None from a consumer without our codes.

    A refusal is no verdict, and so no `Reply`: like a crash, it makes the outcome `error`.
    """

    valid: bool
    diagnostics: tuple[tuple[str, str], ...] | None = None

    def codes(self, severity: str) -> list[str]:
        return sorted({code for code, level in self.diagnostics or () if level == severity})


def judge_validation(
    conforms: bool, diagnostics: Collection[str], replies: Sequence[Reply]
) -> Deviation | None:
    """None if the vector passes. `replies` are those on the model and, where there is one, on the twin."""
    if len(replies) != (2 if diagnostics else 1):
        raise ValueError("a vector with diagnostics takes two replies, and any other takes one")
    reply = replies[0]
    if not (_accepts(reply) if conforms else not reply.valid):
        return Deviation("validate.verdict", "acceptance" if conforms else "rejection", _verdict(reply))
    if not diagnostics:
        return None
    twin = replies[1]
    if not _accepts(twin):
        return Deviation("validate.twin", "acceptance", _verdict(twin))
    severity = "warning" if conforms else "error"
    wanted = f"{severity} {' or '.join(diagnostics)}"
    if reply.diagnostics is not None and set(reply.codes(severity)).isdisjoint(diagnostics):
        return Deviation("validate.diagnostic", wanted, _listed(reply, severity))
    if not set(twin.codes("warning")).isdisjoint(diagnostics):
        unwanted = f"no warning {' or '.join(diagnostics)}"
        return Deviation("validate.twin-warning", unwanted, _listed(twin, "warning"))
    return None


def _accepts(reply: Reply) -> bool:
    return reply.valid and not reply.codes("error")


def _verdict(reply: Reply) -> str:
    verdict = "acceptance" if reply.valid else "rejection"
    return f"{verdict} with {_listed(reply, 'error')}" if reply.codes("error") else verdict


def _listed(reply: Reply, severity: str) -> str:
    codes = reply.codes(severity)
    return f"{severity} {', '.join(codes)}" if codes else f"no {severity}"
