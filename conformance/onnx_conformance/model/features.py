"""What selection knows of a vector. It reads these features and never the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.records import non_empty

AttributeFeature = int | str | bool | list[int | str]

TRAITS = {
    "control-flow": "The model holds a subgraph.",
    "data-dependent": "The shape of a value depends on the elements of a data input, as in NonZero.",
    "dynamic": "An operand that decides a shape or an axis is a graph input, not an initializer.",
    "empty": "An input or output is a tensor with no elements.",
    "function": "The model defines a local function.",
    "map": "A value is, or holds, a map.",
    "non-finite": "An input or an expected output holds a NaN or an infinity.",
    "optional": "A value is an optional.",
    "random": "An output is judged by its distribution.",
    "rank-0": "A data input or an output is a tensor of rank 0.",
    "sequence": "A value is, or holds, a sequence.",
    "subnormal": "An input holds a subnormal number of a type of 16 bits or more.",
    "symbolic": "A graph input has a dimension that is not fixed in the model.",
    "training": "An operator is used as only training uses it.",
}


@dataclass(frozen=True)
class OperatorUse:
    """One way in which a model uses an operator, in any graph or function.

    `types` maps each bound type variable to its types in the notation of operator definitions. `attributes`
    holds the attributes given: integers, strings and short lists of them as they are, floats as decimal
    strings, and anything else as `True`. `operands` names the optional inputs and outputs that are present.
    """

    domain: str
    operator: str
    version: int
    types: Mapping[str, list[str]] = field(default_factory=dict)
    attributes: Mapping[str, AttributeFeature] = field(default_factory=dict)
    operands: tuple[str, ...] = ()

    @property
    def triple(self) -> str:
        return f"{self.domain}/{self.operator}/{self.version}"


@dataclass(frozen=True)
class Features:
    """`opsets` gives, for each imported domain, the stored version and the last one that means the same.

    `profile` belongs to validation vectors: the least profile of that class which owes the vector.
    """

    ir_version: int = 0
    opsets: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    operators: tuple[OperatorUse, ...] = ()
    element_types: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()
    profile: str = ""


def store_features(features: Features) -> JsonObject:
    """The JSON form, in which a member with nothing to say is left out."""
    operators = [
        non_empty(
            {
                "triple": use.triple,
                "types": dict(use.types),
                "attributes": dict(use.attributes),
                "operands": list(use.operands),
            }
        )
        for use in features.operators
    ]
    return non_empty(
        {
            "ir_version": features.ir_version,
            "opsets": {domain: list(span) for domain, span in features.opsets.items()},
            "operators": operators,
            "element_types": list(features.element_types),
            "traits": list(features.traits),
            "profile": features.profile,
        }
    )


def load_features(stored: Mapping[str, Any]) -> Features:
    """By hand, since `records.load` would copy every part, which doubles the memory of a manifest."""
    return Features(
        stored.get("ir_version", 0),
        {domain: (first, last) for domain, (first, last) in stored.get("opsets", {}).items()},
        tuple(map(_load_use, stored.get("operators", ()))),
        tuple(stored.get("element_types", ())),
        tuple(stored.get("traits", ())),
        stored.get("profile", ""),
    )


def _load_use(stored: Mapping[str, Any]) -> OperatorUse:
    domain, operator, version = stored["triple"].split("/")
    types, attributes = stored.get("types", {}), stored.get("attributes", {})
    return OperatorUse(domain, operator, int(version), types, attributes, tuple(stored.get("operands", ())))
