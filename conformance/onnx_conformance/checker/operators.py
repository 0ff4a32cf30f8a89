"""Operator definitions, as the rules need them, from the catalogue of the installed `onnx`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from onnx import defs

# The last version that is known of each standard domain. The default domain goes by the empty name.
LATEST: dict[str, int] = {domain: last for domain, (_, last) in defs.C.schema_version_map().items()}


@dataclass(frozen=True)
class Parameter:
    """A formal input or output. `variable` is empty where the values bound to it need not agree."""

    name: str
    optional: bool
    variadic: bool
    variable: str
    types: frozenset[str]


@dataclass(frozen=True, eq=False)
class Operator:
    """One version of an operator. A deprecated version has the signature of the version before it."""

    name: str
    version: int
    deprecated: bool
    schema: defs.OpSchema
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    input_counts: Sequence[int]
    output_counts: Sequence[int]
    attributes: Mapping[str, int]
    required: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


def plain_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain


def parameter_at(parameters: tuple[Parameter, ...], position: int) -> Parameter | None:
    if position < len(parameters):
        return parameters[position]
    return parameters[-1] if parameters and parameters[-1].variadic else None


@cache
def history() -> dict[tuple[str, str], list[defs.OpSchema]]:
    """The versions of each (domain, operator) of the standard domains, oldest first."""
    versions = defaultdict(list)
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        if schema.domain in LATEST:
            versions[schema.domain, schema.name].append(schema)
    return dict(versions)


def find_operator(domain: str, name: str, opset: int) -> Operator | None:
    """The definition that an import of `opset` selects."""
    return _select(domain, name, min(opset, LATEST[domain])) if (domain, name) in history() else None


@cache
def _select(domain: str, name: str, opset: int) -> Operator | None:
    earlier = [schema for schema in history()[domain, name] if schema.since_version <= opset]
    if not earlier:
        return None
    selected = earlier[-1]
    schema = next((schema for schema in reversed(earlier) if not schema.deprecated), selected)
    output_counts: Sequence[int] = range(schema.min_output, schema.max_output + 1)
    if name == "BatchNormalization":  # its statistics come all together or not at all
        output_counts = (1, schema.max_output)
    variables = {constraint.type_param_str for constraint in schema.type_constraints}
    return Operator(
        name,
        selected.since_version,
        selected.deprecated,
        schema,
        tuple(_parameter(formal, variables) for formal in schema.inputs),
        tuple(_parameter(formal, variables) for formal in schema.outputs),
        range(schema.min_input, schema.max_input + 1),
        output_counts,
        {name: int(a.type) for name, a in schema.attributes.items()},  # type: ignore[call-overload]
        tuple(sorted(name for name, attribute in schema.attributes.items() if attribute.required)),
    )


def _parameter(formal: defs.OpSchema.FormalParameter, variables: set[str]) -> Parameter:
    option, options = formal.option, defs.OpSchema.FormalParameterOption
    variable = formal.type_str if formal.is_homogeneous and formal.type_str in variables else ""
    return Parameter(
        formal.name, option == options.Optional, option == options.Variadic, variable, frozenset(formal.types)
    )
