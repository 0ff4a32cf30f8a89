"""What checking a model yields."""

from dataclasses import dataclass

from onnx_conformance.checker.codes import RULES, Severity
from onnx_conformance.errors import InputError


@dataclass(frozen=True)
class Diagnostic:
    """One finding. `where` is a path of fields from the model, such as `graph.node[3].attribute[0]`."""

    code: str
    severity: Severity
    where: str
    message: str


@dataclass(frozen=True)
class ModelCheck:
    """Every finding on one model."""

    diagnostics: tuple[Diagnostic, ...]

    @property
    def valid(self) -> bool:
        """The model conforms: no finding is an error."""
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)


class ModelRefused(InputError):
    """The checker gives no verdict: the model is newer than it knows, or exceeds one of its limits."""


def finding(code: str, where: str, message: str) -> Diagnostic:
    """A diagnostic with the severity that its code has."""
    return Diagnostic(code, RULES[code].severity, where, message)


def quoted(text: str | bytes, limit: int = 80) -> str:
    """Text from a model as it may stand in a message: in quotes, short, and with no control character."""
    return repr(text[:limit]) + ("..." if len(text) > limit else "")
