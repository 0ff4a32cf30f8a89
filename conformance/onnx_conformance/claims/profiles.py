"""The profiles of each conformance class, as conditions on a vector's features."""

from dataclasses import dataclass

from onnx_conformance.claims.claim import EVALUATING, PRODUCER, VALIDATING
from onnx_conformance.claims.common import LEAST_OPSET, is_common
from onnx_conformance.model.domains import DEFAULT_DOMAIN, ML_DOMAIN, is_standard
from onnx_conformance.model.features import Features


@dataclass(frozen=True)
class Profile:
    """`domain` is the one that a claim of this profile must name.

    With `only_domain`, a vector imports no other standard domain; with `uses_domain`, it uses an operator of
    this one. `levels` are the values of a vector's `profile` feature that the profile owes. With
    `common_uses`, every use of an operator is on the list of `claims.common`.
    """

    description: str
    domain: str = DEFAULT_DOMAIN
    only_domain: bool = False
    uses_domain: bool = False
    barred_traits: frozenset[str] = frozenset()
    levels: tuple[str, ...] = ()
    common_uses: bool = False
    least_opset: int = 0
    exclusions_allowed: bool = True

    def admits(self, features: Features) -> bool:
        return (
            self.barred_traits.isdisjoint(features.traits)
            and (not self.levels or features.profile in self.levels)
            and (not self.only_domain or all(d == self.domain for d in features.opsets if is_standard(d)))
            and (not self.uses_domain or any(use.domain == self.domain for use in features.operators))
            and (not self.common_uses or all(map(is_common, features.operators)))
        )


_BEYOND_CORE = frozenset({"control-flow", "map", "optional", "sequence", "training"})
_BEYOND_STATIC = _BEYOND_CORE | {"data-dependent", "dynamic", "symbolic"}
_RULE_PROFILES = {
    "strict": Profile("Every rule that has a diagnostic.", levels=("base", "strict")),
    "base": Profile("The rules of Part 1, Clause 10.", levels=("base",)),
}

# The first profile of a class is the one that probing assumes.
PROFILES: dict[str, dict[str, Profile]] = {
    EVALUATING: {
        "full": Profile("Everything in the claimed operator sets."),
        "core": Profile(
            "Inference on tensors in ai.onnx: no training, control flow, sequences, maps or optionals.",
            only_domain=True,
            barred_traits=_BEYOND_CORE,
        ),
        "static": Profile(
            "The core profile with every shape fixed when the model is loaded.",
            only_domain=True,
            barred_traits=_BEYOND_STATIC,
        ),
        "common": Profile(
            "What mainstream exported models use. It allows no exclusions.",
            only_domain=True,
            barred_traits=frozenset({"function", "map", "optional", "sequence", "training"}),
            common_uses=True,
            least_opset=LEAST_OPSET,
            exclusions_allowed=False,
        ),
        "ml": Profile("The operators of ai.onnx.ml.", domain=ML_DOMAIN, uses_domain=True),
    },
    VALIDATING: _RULE_PROFILES,
    PRODUCER: _RULE_PROFILES,
}

# A producer is judged on the models that it emits, so no kind of vector is its own.
KIND_OF_CLASS = {EVALUATING: "evaluation", VALIDATING: "validation"}
