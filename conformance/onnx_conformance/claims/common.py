"""The uses of operators that the profile `common` admits. `python -m tools survey` derives the list."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from onnx_conformance.formats.records import load
from onnx_conformance.model.domains import DEFAULT_DOMAIN
from onnx_conformance.model.features import AttributeFeature, OperatorUse

LEAST_OPSET = 13
LIST = Path(__file__).with_suffix(".json")


@dataclass(frozen=True)
class CommonUse:
    """The most that a use of these versions may have. An attribute's empty list stands for any value."""

    operator: str
    versions: tuple[int, ...]
    types: Mapping[str, list[str]] = field(default_factory=dict)
    attributes: Mapping[str, list[AttributeFeature]] = field(default_factory=dict)
    operands: tuple[str, ...] = ()

    def includes(self, use: OperatorUse) -> bool:
        return (
            all(set(bound) <= set(self.types.get(variable, ())) for variable, bound in use.types.items())
            and all(
                name in self.attributes and value in (self.attributes[name] or [value])
                for name, value in use.attributes.items()
            )
            and set(use.operands) <= set(self.operands)
        )


@cache
def common_uses() -> tuple[CommonUse, ...]:
    return tuple(load(CommonUse, row) for row in json.loads(LIST.read_bytes())["uses"])


@cache
def _by_triple() -> dict[str, CommonUse]:
    return {
        f"{DEFAULT_DOMAIN}/{row.operator}/{version}": row for row in common_uses() for version in row.versions
    }


def is_common(use: OperatorUse) -> bool:
    row = _by_triple().get(use.triple)
    return row is not None and row.includes(use)
