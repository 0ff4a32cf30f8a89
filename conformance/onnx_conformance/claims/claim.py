"""What an implementation claims, and the JSON form of a claim."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.records import Stored, load, store
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.features import AttributeFeature, Features, OperatorUse

EVALUATING = "evaluating-consumer"
VALIDATING = "validating-consumer"
PRODUCER = "producer"


def _is_listed(value: AttributeFeature, listed: list[AttributeFeature]) -> bool:
    """Values are compared as JSON, in which `true` is not 1."""
    return any(value == other and isinstance(value, bool) == isinstance(other, bool) for other in listed)


@dataclass(frozen=True)
class Exclusion:
    """Features that an implementation does not support. It covers a vector that meets all its conditions.

    The conditions from `domain` to `operands` must hold for one and the same use of an operator. `versions`
    and the lists in `types` and `attributes` are alternatives; an attribute's empty list stands for any
    value. Every one of `operands` must be present.
    """

    domain: str = ""
    operator: str = ""
    versions: tuple[int, ...] = ()
    types: Mapping[str, list[str]] = field(default_factory=dict)
    attributes: Mapping[str, list[AttributeFeature]] = field(default_factory=dict)
    operands: tuple[str, ...] = ()
    element_type: str = ""
    trait: str = ""
    reason: str = ""

    def __post_init__(self) -> None:
        if self.operator and not self.domain:
            object.__setattr__(self, "domain", DEFAULT_DOMAIN)

    def covers(self, features: Features) -> bool:
        return (
            (not self.element_type or self.element_type in features.element_types)
            and (not self.trait or self.trait in features.traits)
            and (not self.domain or any(map(self.covers_use, features.operators)))
        )

    def covers_use(self, use: OperatorUse) -> bool:
        return (
            use.domain == self.domain
            and self.operator in ("", use.operator)
            and (not self.versions or use.version in self.versions)
            and all(
                any(bound in listed for bound in use.types.get(variable, ()))
                for variable, listed in self.types.items()
            )
            and all(
                name in use.attributes and (not listed or _is_listed(use.attributes[name], listed))
                for name, listed in self.attributes.items()
            )
            and all(operand in use.operands for operand in self.operands)
        )

    def __str__(self) -> str:
        """Such as `RNN, version 14 or 22, layout = 1`."""

        def either(values: Iterable[object]) -> str:
            return " or ".join(map(str, values))

        domain = "" if self.operator and self.domain == DEFAULT_DOMAIN else self.domain
        parts = [
            f"{domain} {self.operator or 'operators'}".strip() if self.domain else "",
            f"version {either(self.versions)}" if self.versions else "",
            *(f"{variable} = {either(listed)}" for variable, listed in self.types.items()),
            *(f"{name} = {either(listed) or 'any value'}" for name, listed in self.attributes.items()),
            *(f"with {operand}" for operand in self.operands),
            f"element type {self.element_type}" if self.element_type else "",
            f"trait {self.trait}" if self.trait else "",
        ]
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Claim:
    """`opsets` gives the highest claimed version of each domain, which covers every earlier one.

    With `rejection_only`, a validating consumer claims to reject non-conforming models, not to name the rule.
    """

    conformance_class: str
    profile: str
    ir_version: int
    opsets: Mapping[str, int]
    exclusions: tuple[Exclusion, ...] = ()
    rejection_only: bool = False


def _store_exclusion(exclusion: Exclusion) -> JsonObject:
    stored = store(exclusion)
    if exclusion.operator and exclusion.domain == DEFAULT_DOMAIN:
        del stored["domain"]
    return stored


def store_claim(claim: Claim) -> JsonObject:
    """The members of a claim, as a report holds them. A claim file adds `format` and `format_version`."""
    return {
        "class": claim.conformance_class,
        "profile": claim.profile,
        "ir_version": claim.ir_version,
        "opsets": dict(sorted(claim.opsets.items())),
        **({"rejection_only": True} if claim.rejection_only else {}),
        "exclusions": [_store_exclusion(exclusion) for exclusion in claim.exclusions],
    }


def load_claim(stored: Stored) -> Claim:
    """From members that meet the schema; `claims.files.read_claim` reads a user's file."""
    return load(Claim, {**stored, "conformance_class": stored["class"]})
