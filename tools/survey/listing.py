"""From the uses of operators in the surveyed models to the list of the profile `common`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from onnx import AttributeProto, NodeProto

from onnx_conformance.claims.common import LEAST_OPSET, CommonUse
from onnx_conformance.formats.records import store
from onnx_conformance.formats.writing import render_json
from onnx_conformance.model.catalogue import Formal, OperatorVersion, history
from onnx_conformance.model.derivation import operator_use
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.features import AttributeFeature, OperatorUse

# An input or output by its position, which outlasts the renaming of type variables from version to version.
_Place = tuple[str, int]
_FLOAT32 = "tensor(float)"


@dataclass
class _Usage:
    """All that the models do with one operator, in any version. `types` has the places that they fill."""

    types: dict[_Place, set[str]] = field(default_factory=lambda: defaultdict(set))
    values: dict[str, list[AttributeFeature]] = field(default_factory=lambda: defaultdict(list))

    def add(self, use: OperatorUse, version: OperatorVersion) -> None:
        for place, formal in _places(version):
            if not formal.optional or formal.name in use.operands:
                fixed = () if formal.type in version.constraints else (formal.type,)
                self.types[place].update(use.types.get(formal.type, fixed))
        for name, value in use.attributes.items():
            self.values[name].append(value)

    def row(self, version: OperatorVersion) -> CommonUse:
        filled = [(formal, self.types[place]) for place, formal in _places(version) if place in self.types]
        types = {
            variable: sorted(seen.intersection(allowed))
            for variable, allowed in sorted(version.constraints.items())
            if (seen := {type_ for formal, some in filled if formal.type == variable for type_ in some})
        }
        attributes = {
            name: _allowed_values(version, name, self.values[name])
            for name in sorted(self.values.keys() & version.attributes.keys())
        }
        operands = tuple(formal.name for formal, _ in filled if formal.optional)
        return CommonUse(
            version.operator, (version.version,), _or_float32(types, version), attributes, operands
        )


def _or_float32(types: dict[str, list[str]], version: OperatorVersion) -> dict[str, list[str]]:
    """An operator that the models happen to use only on integers is common on float32 too."""
    variable = version.inputs[0].type if version.inputs else ""
    if _FLOAT32 not in version.constraints.get(variable, ()):
        return types
    return types | {variable: sorted({*types[variable], _FLOAT32})}


def _places(version: OperatorVersion) -> Iterator[tuple[_Place, Formal]]:
    for side, formals in (("input", version.inputs), ("output", version.outputs)):
        yield from (((side, position), formal) for position, formal in enumerate(formals))


def _allowed_values(
    version: OperatorVersion, name: str, seen: Sequence[AttributeFeature]
) -> list[AttributeFeature]:
    """A string with a default names a mode, so those that occur are listed. Else any change frees it."""
    formal = version.attributes[name]
    given = NodeProto(attribute=[formal.default] if formal.default else [])
    default = list(operator_use(given, version, {}).attributes.values())
    if formal.kind == AttributeProto.STRING and default:
        return sorted({*map(str, default), *map(str, seen)}, key=str)
    return default if all(value in default for value in seen) else []


def list_of(uses: Iterable[OperatorUse]) -> list[CommonUse]:
    """A row for each run of an operator's versions that are alike, from the least operator set on."""
    usages: dict[str, _Usage] = defaultdict(_Usage)
    for use in uses:
        if use.domain == DEFAULT_DOMAIN:
            (version,) = (v for v in history()[use.domain, use.operator] if v.version == use.version)
            usages[use.operator].add(use, version)
    rows = [
        usage.row(version)
        for operator, usage in sorted(usages.items())
        for version in history()[DEFAULT_DOMAIN, operator]
        if version.last >= LEAST_OPSET and not version.deprecated
    ]
    return [
        replace(alike, versions=tuple(row.versions[0] for row in run))
        for alike, run in groupby(rows, lambda row: replace(row, versions=()))
    ]


def render_list(models: Mapping[str, Iterable[OperatorUse]]) -> str:
    rows = list_of(use for uses in models.values() for use in uses)
    return render_json({"models": sorted(models), "uses": list(map(store, rows))}, by_line=["uses"])
