"""The mutants that Cosmic Ray's operators make of a module."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from onnx_conformance.errors import InputError
from tools.faults.slips import source_of


@dataclass(frozen=True, eq=False)
class Mutant:
    """The `index`-th change that `operator` makes to `node`. Cosmic Ray has no type annotations."""

    module: ModuleType
    line: int
    column: int
    operator: Any
    node: Any
    index: int

    def source(self) -> str:
        """Of the whole module. An operator changes its node in place, so it is given a copy."""
        changed = self.operator.mutate(_copied(self.node, self.node.parent), self.index)
        lines = source_of(self.module).splitlines(keepends=True)
        places = self.node.get_start_pos_of_prefix(), self.node.end_pos
        start, end = (sum(map(len, lines[: line - 1])) + column for line, column in places)
        text = source_of(self.module)
        return text[:start] + ("" if changed is None else str(changed.get_code())) + text[end:]

    def __str__(self) -> str:
        """Its place and operator, and the line as it has become."""
        line = self.source().splitlines()[self.line - 1].strip()
        return f"{self.module.__name__}:{self.line}:{self.column} {type(self.operator).__name__}: {line}"


def mutants_of(module: ModuleType) -> Iterator[Mutant]:
    operators, trees = _operators(), import_module("cosmic_ray.ast")
    for node in trees.ast_nodes(trees.get_ast(source_of(module))):
        for operator in operators:
            for index, ((line, column), _) in enumerate(operator.mutation_positions(node)):
                yield Mutant(module, line, column, operator, node, index)


@cache
def _operators() -> list[Any]:
    """All that it applies by default: those that need no arguments."""
    try:
        provider = import_module("cosmic_ray.operators.provider").OperatorProvider()
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed; run `pip install -e '.[mutation]'`") from None
    return [provider[name]() for name in provider if not provider[name].arguments()]


def _copied(node: Any, parent: Any) -> Any:
    twin = copy(node)
    twin.parent = parent
    if hasattr(node, "children"):
        twin.children = [_copied(child, twin) for child in node.children]
    return twin
