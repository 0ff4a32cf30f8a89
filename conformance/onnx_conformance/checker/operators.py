"""Operator definitions, as the rules need them, from the catalogue of the installed `onnx`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from onnx import defs

from onnx_conformance.model.catalogue import Formal, OperatorVersion, history, selected


@dataclass(frozen=True, eq=False)
class Operator:
    """One version of an operator. A deprecated version has the signature of the version before it."""

    name: str
    version: int
    deprecated: bool
    schema: defs.OpSchema
    inputs: Sequence[Formal]
    outputs: Sequence[Formal]
    input_counts: Sequence[int]
    output_counts: Sequence[int]
    attributes: Mapping[str, int]
    required: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


def find_operator(domain: str, name: str, opset: int) -> Operator | None:
    """The definition that an import of `opset` selects."""
    entry = selected(domain, name, opset)
    return _operator(entry) if entry else None


@cache
def _operator(entry: OperatorVersion) -> Operator:
    earlier = (
        other for other in reversed(history()[entry.domain, entry.operator]) if other.version <= entry.version
    )
    signed = next((other for other in earlier if not other.deprecated), entry)
    schema = signed.schema
    output_counts: Sequence[int] = range(schema.min_output, schema.max_output + 1)
    if entry.operator == "BatchNormalization":  # its statistics come all together or not at all
        output_counts = (1, schema.max_output)
    return Operator(
        entry.operator,
        entry.version,
        entry.deprecated,
        schema,
        signed.inputs,
        signed.outputs,
        range(schema.min_input, schema.max_input + 1),
        output_counts,
        {name: attribute.kind for name, attribute in signed.attributes.items()},
        tuple(sorted(name for name, attribute in signed.attributes.items() if attribute.required)),
    )
