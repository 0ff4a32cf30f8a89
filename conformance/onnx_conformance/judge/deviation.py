"""How an output differs from its expected value."""

from dataclasses import dataclass

from onnx_conformance.formats import JsonObject
from onnx_conformance.formats.records import store

# The requirements of Clause 6 that a deviation can name, each with the words that open its message.
RULES = {
    "compare.output-count": "wrong number of outputs",
    "compare.kind": "wrong kind of value",
    "compare.element-type": "wrong element type",
    "compare.shape": "wrong shape",
    "compare.sequence": "wrong length of sequence",
    "compare.map": "wrong keys",
    "compare.optional": "wrong presence of an optional",
    "compare.integer": "wrong integer",
    "compare.boolean": "wrong Boolean",
    "compare.string": "wrong string",
    "compare.nan": "NaN on one side only",
    "compare.infinity": "infinity does not match",
    "compare.signed-zero": "zero of the wrong sign",
    "compare.exact": "not exact",
    "compare.interval": "outside its bounds",
    "compare.any-of": "none of the permitted values",
    "compare.unordered": "no reordering matches",
    "compare.numeric-string": "string reads as another number",
    "compare.support": "outside the support of the law",
    "compare.distance": "too far from the law",
    "compare.ascent": "draws are not in random order",
    "validate.verdict": "wrong verdict on the model",
    "validate.twin": "wrong verdict on the conforming twin",
    "validate.diagnostic": "wrong diagnostic for the model",
    "validate.twin-warning": "wrong warning for the conforming twin",
    "upstream.allclose": "outside upstream's tolerance",
}
VALUES = {True: "right", False: "wrong too"}


@dataclass(frozen=True)
class Deviation:
    """An output that breaks a rule and, where the rule is about elements, its worst element.

    `path` leads from the output to a tensor, by sequence positions and map keys. `index` is the position of
    the element in that tensor, of whose `total` elements `failed` break some rule. Values are text, since
    JSON has no NaN and its readers round large integers. For a wrong element type, `values_right` may say
    whether the outputs would pass in the expected types.
    """

    rule: str
    expected: str
    actual: str
    output: int | None = None
    path: tuple[int | str, ...] = ()
    index: tuple[int, ...] | None = None
    lower: str | None = None
    upper: str | None = None
    failed: int | None = None
    total: int | None = None
    data_set: int = 0
    values_right: bool | None = None

    def __str__(self) -> str:
        return self.message

    @property
    def where(self) -> str:
        """Such as `output 0['a'] at [2, 1]`; empty where the outputs as a whole are wrong."""
        parts = [f"data set {self.data_set},"] if self.data_set else []
        if self.output is not None:
            parts.append(f"output {self.output}" + "".join(f"[{step!r}]" for step in self.path))
        if self.index:
            parts.append(f"at {list(self.index)}")
        return " ".join(parts).rstrip(",")

    @property
    def message(self) -> str:
        """One line that says it all."""
        place = f"{self.where}: " if self.where else ""
        bounds = f" (from {self.lower} to {self.upper})" if self.lower is not None else ""
        count = f"; {self.failed} of {self.total} elements fail" if self.total and self.total > 1 else ""
        problem = RULES.get(self.rule, self.rule)
        values = "" if self.values_right is None else f"; the values are {VALUES[self.values_right]}"
        return f"{place}{problem}: expected {self.expected}{bounds}, got {self.actual}{count}{values}"


def store_deviation(deviation: Deviation) -> JsonObject:
    """The JSON form, in which a member at its default is left out."""
    return store(deviation)
