"""The operator versions that the pinned `onnx` defines, and their cells."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from onnx import defs, helper

from onnx_conformance.corpus.features import DEFAULT_DOMAIN, Features

_IR_COLUMN = {DEFAULT_DOMAIN: 2, "ai.onnx.ml": 3}  # of onnx.helper.VERSION_TABLE


class Cell(NamedTuple):
    """One tensor type that one type constraint of one operator version allows."""

    triple: str
    variable: str
    type: str

    def __str__(self) -> str:
        return f"{self.triple} {self.variable}={self.type}"


@dataclass(frozen=True, eq=False)
class OperatorVersion:
    """`last` is the highest operator set that still selects this version."""

    domain: str
    operator: str
    version: int
    last: int
    schema: Any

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
    def attributes(self) -> dict[str, Any]:
        return dict(self.schema.attributes)

    @cached_property
    def inputs(self) -> list[Any]:
        return list(self.schema.inputs)

    @cached_property
    def outputs(self) -> list[Any]:
        return list(self.schema.outputs)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        pairs = ((variable, type_) for variable, types in self.constraints.items() for type_ in types)
        return tuple(Cell(self.triple, v, t) for v, t in dict.fromkeys(pairs) if t.startswith("tensor("))


@cache
def newest_opset(domain: str) -> int:
    return int(defs.C.schema_version_map()["" if domain == DEFAULT_DOMAIN else domain][1])


@cache
def operator_versions() -> dict[str, OperatorVersion]:
    """Every operator version by its triple, sorted by domain, operator and version."""
    schemas = {
        (s.domain or DEFAULT_DOMAIN, s.name, s.since_version): s for s in defs.get_all_schemas_with_history()
    }
    keys = sorted(schemas)
    found = {}
    for key, following in zip(keys, [*keys[1:], None], strict=True):
        last = following[2] - 1 if following and following[:2] == key[:2] else newest_opset(key[0])
        entry = OperatorVersion(*key, last, schemas[key])
        found[entry.triple] = entry
    return found


@cache
def versions_of(operator: str) -> tuple[OperatorVersion, ...]:
    return tuple(entry for entry in operator_versions().values() if entry.operator == operator)


def selected(domain: str, operator: str, opset: int) -> OperatorVersion | None:
    """The version of an operator that importing `opset` selects."""
    matches = (v for v in versions_of(operator) if v.domain == domain and v.version <= opset <= v.last)
    return next(matches, None)


def release_ir_version(domain: str, opset: int) -> int:
    """The IR version of the first ONNX release that had this operator set."""
    if domain not in _IR_COLUMN:
        return 0
    rows: list[Any] = list(helper.VERSION_TABLE)
    return int(next(row[1] for row in rows if row[_IR_COLUMN[domain]] >= opset))


def exercised_cells(triple: str, features: Iterable[Features]) -> set[Cell]:
    """The cells of an operator version that vectors with these features bind."""
    uses = (use for entry in features for use in entry.operators if use.triple == triple)
    return {Cell(triple, variable, t) for use in uses for variable, types in use.types.items() for t in types}
