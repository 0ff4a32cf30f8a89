"""Whether refusals bear out an exclusion, or only happen to share its features."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from onnx_conformance.claims.claim import Exclusion
from onnx_conformance.formats.messages import both_ends, gist, headline
from onnx_conformance.model.features import Features
from onnx_conformance.values.types import BY_NAME, BY_ONNX_NAME

SEVERAL = 3  # unlike vectors that bear out an exclusion of which their message says nothing

_DECLINES = re.compile(
    r"support|implement|handled|allowed|expect|requir|\b(only|must|needs?|should|can.?not|can't|invalid|unknown)\b",
    re.I,
)
_NO_KERNEL = re.compile(r"type(?!d|Error)|precision|support|implement|opset|version", re.I)
_TRAIT_WORDS = {
    "control-flow": "subgraph|control.flow",
    "data-dependent": "dynamic|data.dependent",
    "dynamic": "dynamic|const|constant|initializer|static",
    "empty": "empty|zero",
    "non-finite": "nan|inf|infinite|finite",
    "rank-0": "scalar|rank.0|0-?d",
    "sequence": "sequence|seq",
    "subnormal": "subnormal|denormal",
    "symbolic": "symbol|symbolic|dynamic|static",
    "training": "training|training_mode",
}

# The listed values that one use of an operator has: the member of the exclusion, a name, and a value as JSON.
_Values = frozenset[tuple[str, str, str]]


@dataclass(frozen=True)
class Refusal:
    id: str
    features: Features
    message: str = ""

    @cached_property
    def gist(self) -> str:
        return gist(self.message, (use.operator for use in self.features.operators))

    @property
    def complaint(self) -> tuple[str, str]:
        """The operator that the vector is for, and the gist of its message."""
        return self.question[0], self.gist

    @cached_property
    def question(self) -> tuple[str, str]:
        """Vectors are alike if their ids differ only in the operator's version and in element types."""
        *triple, name = self.id.split("/")
        return "".join(triple[1:2]), "_".join(word for word in name.split("_") if word not in BY_NAME)


def borne_out(
    exclusion: Exclusion, refusals: Sequence[Refusal], unexplained: Mapping[tuple[str, str], int] | None
) -> Exclusion | None:
    """The exclusion with only those of its types and attribute values for which the refusals are evidence.

    The messages of half the refusals with a value must speak of it. Where `unexplained` counts, by their
    `complaint`, all the refusals that are not yet covered, it is also enough that several unlike vectors have
    the value and one message, unless that message comes mostly without the exclusion's features. A missing
    operator needs no evidence.
    """
    if exclusion == Exclusion(exclusion.domain, exclusion.operator):
        return exclusion
    groups: dict[_Values, list[Refusal]] = {}
    for refusal in refusals:
        groups.setdefault(frozenset(_values(exclusion, refusal.features)), []).append(refusal)
    complaints = Counter(refusal.complaint for refusal in refusals)
    typical = {key for key, count in complaints.items() if unexplained and 2 * count >= unexplained[key]}
    shown = [
        values
        for values, group in groups.items()
        if _spoken_of(exclusion, values, group)
        or _several_unlike([r for r in group if r.complaint in typical])
    ]
    if not shown:
        return None
    kept = frozenset().union(*shown)
    return replace(
        exclusion,
        types={
            name: [value for value in listed if ("types", name, value) in kept]
            for name, listed in exclusion.types.items()
        },
        attributes={
            name: [value for value in listed if ("attributes", name, json.dumps(value)) in kept]
            for name, listed in exclusion.attributes.items()
        },
    )


def reason_for(refusals: Sequence[Refusal]) -> str:
    """Their number, and a sample of their commonest message."""
    counts = Counter(refusal.gist for refusal in refusals)
    sample = min(refusals, key=lambda refusal: (-counts[refusal.gist], refusal.id))
    return f"{len(refusals):,} refused, such as {sample.id}: {both_ends(headline(sample.message), 240)}"


def _values(exclusion: Exclusion, features: Features) -> Iterator[tuple[str, str, str]]:
    for use in filter(exclusion.covers_use, features.operators):
        for name, listed in exclusion.types.items():
            yield from (("types", name, bound) for bound in use.types[name] if bound in listed)
        for name, values in exclusion.attributes.items():
            if values:
                yield "attributes", name, json.dumps(use.attributes[name])


def _spoken_of(exclusion: Exclusion, values: _Values, refusals: Sequence[Refusal]) -> bool:
    """A lack of types or versions is told in many words. Any other condition has to be named."""
    modes = [v for listed in exclusion.attributes.values() for v in listed if isinstance(v, str)]
    names = [*exclusion.attributes, *exclusion.operands, *filter(str.isidentifier, modes)]
    words = [re.escape(name) for name in names if len(name) > 2]
    if exclusion.trait:
        words.append(_TRAIT_WORDS.get(exclusion.trait, exclusion.trait))
    types = [value for member, _, value in values if member == "types"] + [exclusion.element_type]
    spellings = [rf"\b{word}\b" for text in types for word in _spellings(text)]
    patterns = [re.compile("|".join([_NO_KERNEL.pattern, *spellings]), re.I)]
    if names or exclusion.trait:
        patterns = [_DECLINES, re.compile(rf"\b(?:{'|'.join(words) or '(?!)'})\b", re.I)]
    messages = Counter(refusal.message for refusal in refusals)
    speaking = (n for message, n in messages.items() if all(p.search(headline(message)) for p in patterns))
    return 2 * sum(speaking) >= len(refusals)


def _spellings(notation: str) -> Iterator[str]:
    """Such as `double`, `float64` and `f64`, for each element type in the notation."""
    for word in re.findall(r"\w+", notation):
        if type_ := BY_ONNX_NAME.get(word) or BY_NAME.get(word):
            yield from (
                type_.name,
                type_.onnx_name,
                re.sub(r"(b?f|u|i)[a-z]*(?=\d)", r"\1", type_.name, count=1),
            )


def _several_unlike(refusals: Sequence[Refusal]) -> bool:
    unlike = Counter(text for text, _ in {(refusal.gist, refusal.question) for refusal in refusals})
    return max(unlike.values(), default=0) >= SEVERAL
