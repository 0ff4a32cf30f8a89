"""The mutants that Cosmic Ray's operators make of a module."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from onnx_conformance.errors import InputError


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
        """It spoils the tree that all mutants of the module share, so call it in a process of its own."""
        root, siblings = self.node.get_root_node(), self.node.parent.children
        position = next(at for at, sibling in enumerate(siblings) if sibling is self.node)
        changed = self.operator.mutate(self.node, self.index)
        siblings[position : position + 1] = [] if changed is None else [changed]
        return str(root.get_code())

    def __str__(self) -> str:
        return f"{self.module.__name__}:{self.line}:{self.column} {type(self.operator).__name__}"


def mutants_of(module: ModuleType) -> Iterator[Mutant]:
    operators, trees = _operators(), import_module("cosmic_ray.ast")
    for node in trees.ast_nodes(trees.get_ast(inspect.getsource(module))):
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
