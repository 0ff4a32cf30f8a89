"""The operator versions within the edition's limits, as `onnx` defines them, and their cells."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, cast

from onnx import AttributeProto, NodeProto, defs, helper

from onnx_conformance.model.domains import DEFAULT_DOMAIN, ML_DOMAIN, domain_name
from onnx_conformance.model.features import Features
from onnx_conformance.model.limits import NEWEST_OPSETS, within_limits

_NEWEST = NEWEST_OPSETS | {"ai.onnx.training": 1}  # a name that has never had an operator
_IR_COLUMN = {DEFAULT_DOMAIN: 2, ML_DOMAIN: 3}  # of onnx.helper.VERSION_TABLE


class Cell(NamedTuple):
    """One tensor type that one type constraint of one operator version allows."""

    triple: str
    variable: str
    type: str

    def __str__(self) -> str:
        return f"{self.triple} {self.variable}={self.type}"


@dataclass(frozen=True)
class Formal:
    """An input or output of an operator. `type` is a type variable or a type, and `allowed` what it admits.

    `variable` is empty where the values bound to the parameter need not agree with any other.
    """

    name: str
    description: str
    type: str
    optional: bool
    variadic: bool
    variable: str
    allowed: frozenset[str]


@dataclass(frozen=True)
class FormalAttribute:
    """`kind` is an `AttributeProto.AttributeType`."""

    name: str
    description: str
    kind: int
    required: bool
    default: AttributeProto | None


@dataclass(frozen=True, eq=False)
class OperatorVersion:
    """`last` is the highest operator set that still selects this version."""

    domain: str
    operator: str
    version: int
    last: int
    schema: defs.OpSchema

    @property
    def triple(self) -> str:
        return f"{self.domain}/{self.operator}/{self.version}"

    @property
    def deprecated(self) -> bool:
        return bool(self.schema.deprecated)

    @property
    def is_current(self) -> bool:
        return self.last == newest_opset(self.domain)

    @cached_property
    def constraints(self) -> dict[str, list[str]]:
        """The types that each type variable allows."""
        return {c.type_param_str: list(c.allowed_type_strs) for c in self.schema.type_constraints}

    @cached_property
    def attributes(self) -> dict[str, FormalAttribute]:
        return {
            name: FormalAttribute(
                name,
                a.description,
                int(cast(int, a.type)),
                a.required,
                a.default_value if a.default_value.type else None,
            )
            for name, a in self.schema.attributes.items()
        }

    @cached_property
    def inputs(self) -> list[Formal]:
        return list(map(self._formal, self.schema.inputs))

    @cached_property
    def outputs(self) -> list[Formal]:
        return list(map(self._formal, self.schema.outputs))

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        pairs = ((variable, type_) for variable, types in self.constraints.items() for type_ in types)
        return tuple(Cell(self.triple, v, t) for v, t in dict.fromkeys(pairs) if t.startswith("tensor("))

    def _formal(self, stated: defs.OpSchema.FormalParameter) -> Formal:
        type_, options = stated.type_str, defs.OpSchema.FormalParameterOption
        optional, variadic = stated.option == options.Optional, stated.option == options.Variadic
        variable = type_ if stated.is_homogeneous and type_ in self.constraints else ""
        allowed = frozenset(self.constraints.get(type_, [type_]))
        return Formal(stated.name, stated.description, type_, optional, variadic, variable, allowed)


def formal_at(formals: Sequence[Formal], position: int) -> Formal | None:
    """The parameter to which a node's input or output at this position is bound."""
    if position < len(formals):
        return formals[position]
    return formals[-1] if formals and formals[-1].variadic else None


def newest_opsets() -> dict[str, int]:
    """The last version of each standard domain."""
    return _NEWEST


def newest_opset(domain: str) -> int:
    return newest_opsets()[domain]


@cache
def history() -> dict[tuple[str, str], tuple[OperatorVersion, ...]]:
    """The versions of each operator, oldest first, in the order of their domains and names."""
    schemas = defaultdict(list)
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        if within_limits(domain := domain_name(schema.domain), schema.name, schema.since_version):
            schemas[domain, schema.name].append(schema)
    found = {}
    for (domain, name), versions in sorted(schemas.items()):
        ends = [*(schema.since_version - 1 for schema in versions[1:]), newest_opset(domain)]
        found[domain, name] = tuple(
            OperatorVersion(domain, name, schema.since_version, last, schema)
            for schema, last in zip(versions, ends, strict=True)
        )
    return found


@cache
def operator_versions() -> dict[str, OperatorVersion]:
    """Every operator version by its triple."""
    return {entry.triple: entry for versions in history().values() for entry in versions}


@cache
def versions_of(operator: str) -> tuple[OperatorVersion, ...]:
    return tuple(entry for (_, name), versions in history().items() if name == operator for entry in versions)


def selected(domain: str, operator: str, opset: int) -> OperatorVersion | None:
    """The version of an operator that importing `opset` selects. An unknown later import selects the last."""
    versions = history().get((domain_name(domain), operator), ())
    return next((entry for entry in reversed(versions) if entry.version <= opset), None)


def version_of(node: NodeProto, opsets: Mapping[str, int]) -> OperatorVersion | None:
    """The standard operator that a node stands for under these imports."""
    return selected(node.domain, node.op_type, opsets.get(domain_name(node.domain), 0))


@cache
def release_ir_version(domain: str, opset: int) -> int:
    """The IR version of the first ONNX release that had this operator set; 0 if none had."""
    rows = helper.VERSION_TABLE if domain in _IR_COLUMN else []
    return next((row[1] for row in rows if cast(int, row[_IR_COLUMN[domain]]) >= opset), 0)


def exercised_cells(triple: str, features: Iterable[Features]) -> set[Cell]:
    """The cells of an operator version that vectors with these features bind."""
    uses = (use for entry in features for use in entry.operators if use.triple == triple)
    return {Cell(triple, variable, t) for use in uses for variable, types in use.types.items() for t in types}
