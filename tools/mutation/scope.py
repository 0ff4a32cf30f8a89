"""Which code is mutated, and which mutants no vector could fairly kill. Nothing here looks at a vector."""

import ast
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from onnx_conformance import judge
from tools.faults.slips import tree_of
from tools.gate.sources import PACKAGE, sources
from tools.mutation.mutants import Mutant

_BESIDE_THE_JUDGE = """
    claims.claim claims.common claims.files claims.profiles claims.reach claims.selection corpus.filters
    reports.contradictions reports.report reports.results reports.validation reports.verdict runner.outcomes
"""
_HARNESS = "tools.harness.operations"
# A harness MAY describe any of several wrong outputs or elements, only SHOULD measure accuracy, and has no
# `allclose`. These are the modules and definitions that do nothing else.
_LEFT_OPEN = {"accuracy", "gravest", "kinds"} | {
    "_furthest",
    "largest_errors",
    "component_type",
    "ulp",
    "compare_allclose",
}
# The definitions and variables that only put something into words, which the standard leaves free.
_WORDING = {"__str__", "_keys_text", "_listed", "_text", "_verdict", "describe_untried", "element_text"} | {
    "cure",
    "detail",
    "message",
    "where",
}
_FIXED_FORM = "excluded_share"  # the standard says how this is written


def modules() -> list[ModuleType]:
    names = [f"judge.{module.name}" for module in iter_modules(judge.__path__)] + _BESIDE_THE_JUDGE.split()
    return [import_module(f"{PACKAGE}.{name}") for name in names]


def set_aside(mutant: Mutant) -> str | None:
    """Why the mutant is outside the scope, if it is."""
    around = list(_around(tree_of(mutant.module), (mutant.line, mutant.column)))
    defined = [node.name for node in around if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    if any(map(_declares, around, around[1:])):
        return "annotation or decorator"
    named = {name for name in defined[:2] if not name.startswith("__")}
    if mutant.module.__name__ not in sources().closure(_HARNESS) or not named <= _called():
        return "not called by a harness"
    if _LEFT_OPEN.intersection([mutant.module.__name__.rpartition(".")[2], *defined]):
        return "left open by the standard"
    return "wording of a message" if any(map(_is_wording, around)) and _FIXED_FORM not in defined else None


def _around(node: ast.AST, place: tuple[int, int]) -> Iterator[ast.AST]:
    """The nodes below this one that hold a place, from the outside in."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.expr | ast.arg):
            yield from _held(child, place)
        else:
            yield from _around(child, place)


def _held(node: ast.stmt | ast.expr | ast.arg, place: tuple[int, int]) -> Iterator[ast.AST]:
    first = next(iter(getattr(node, "decorator_list", ())), None)
    start = (first.lineno, 0) if first else (node.lineno, node.col_offset)
    if start <= place < (node.end_lineno or 0, node.end_col_offset or 0):
        yield node
        yield from _around(node, place)


def _declares(outer: ast.AST, inner: ast.AST) -> bool:
    parts = [getattr(outer, "annotation", None), getattr(outer, "returns", None)]
    return inner in (*parts, *getattr(outer, "decorator_list", ()))


def _is_wording(node: ast.AST) -> bool:
    match node:
        case ast.JoinedStr():
            return True
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name in _WORDING
    return False


@cache
def _called() -> set[str]:
    """Every name that the harness's operations mention, or that a definition of such a name does."""
    mentions: dict[str, set[str]] = {}
    due: list[str] = []
    for module in sources().closure(_HARNESS):
        for statement in ast.parse(sources().texts[module]).body:
            for part in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
                own = getattr(part, "name", "__")
                name = getattr(statement, "name", "") if own.startswith("__") else own
                if name and module != _HARNESS:
                    mentions.setdefault(name, set()).update(_names_in(part))
                else:
                    due += _names_in(part)
    called: set[str] = set()
    while due:
        if (name := due.pop()) not in called:
            called.add(name)
            due += mentions.get(name, ())
    return called


def _names_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute):
            yield node.id if isinstance(node, ast.Name) else node.attr
