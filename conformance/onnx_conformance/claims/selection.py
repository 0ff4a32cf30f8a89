"""Which vectors a claim selects, and which of those it excludes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from onnx_conformance.claims.claim import Claim, Exclusion
from onnx_conformance.claims.profiles import KIND_OF_CLASS, PROFILES
from onnx_conformance.corpus.manifest import Listed
from onnx_conformance.model.domains import is_standard
from onnx_conformance.model.features import Features

_L = TypeVar("_L", bound=Listed)


@dataclass(frozen=True)
class Selection(Generic[_L]):
    """The selected vectors: those to send, and those to record as `unsupported` without sending."""

    sent: tuple[_L, ...]
    excluded: tuple[_L, ...]


def select(claim: Claim, vectors: Iterable[_L]) -> Selection[_L]:
    """Select among vectors or manifest entries, keeping their order."""
    exclusions = ExclusionIndex(claim.exclusions)
    sent: list[_L] = []
    excluded: list[_L] = []
    for vector in vectors:
        if selects(claim, vector):
            (excluded if exclusions.covering(vector.features) else sent).append(vector)
    return Selection(tuple(sent), tuple(excluded))


def selects(claim: Claim, vector: Listed) -> bool:
    """Whether a report on the claim has a result for the vector. Exclusions play no part in this."""
    return vector.kind == KIND_OF_CLASS.get(claim.conformance_class) and within(claim, vector.features)


def within(claim: Claim, features: Features) -> bool:
    """Whether the claim's IR version, operator sets and profile reach these features."""
    return (
        features.ir_version <= claim.ir_version
        and all(
            stored <= claim.opsets.get(domain, 0)
            for domain, (stored, _) in features.opsets.items()
            if is_standard(domain)
        )
        and PROFILES[claim.conformance_class][claim.profile].admits(features)
    )


class ExclusionIndex:
    """A claim's exclusions by operator, since a claim may have hundreds and a corpus 25,000 vectors."""

    def __init__(self, exclusions: Iterable[Exclusion]) -> None:
        self._by_operator: dict[str, list[Exclusion]] = {}
        for exclusion in exclusions:
            self._by_operator.setdefault(exclusion.operator, []).append(exclusion)

    def covering(self, features: Features) -> Exclusion | None:
        """An exclusion that covers a vector with these features, if there is one."""
        operators = [*(use.operator for use in features.operators), ""]
        candidates = (exclusion for name in operators for exclusion in self._by_operator.get(name, ()))
        return next((exclusion for exclusion in candidates if exclusion.covers(features)), None)
