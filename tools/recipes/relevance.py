"""The part of a module of recipes that can bear on one operator."""

import ast
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class _Statement:
    """It matters to the operators that it is `for_`, or to all if that is None, and to whatever names it."""

    text: str
    binds: str
    names: frozenset[str]
    for_: frozenset[str] | None


class RecipeModule:
    """`values` are the module's globals, and `operators` those that its book has recipes for."""

    def __init__(self, source: bytes, values: Mapping[str, object], operators: Collection[str]) -> None:
        self._lines, self._values, self._operators = source.splitlines(), values, frozenset(operators)
        self._statements = [one for node in ast.parse(source).body for one in self._split(node)]

    def part_for(self, operator: str) -> str:
        """The source, less the recipes of other operators and what only they use."""
        kept = {s for s in self._statements if s.for_ is None or operator in s.for_}
        while True:
            names = frozenset().union(*(statement.names for statement in kept))
            if not names.isdisjoint({"globals", "vars", "eval", "__name__"}):  # these reach what has no name
                kept = set(self._statements)
            if not (more := {s for s in self._statements if s.binds in names} - kept):
                return "\n".join(statement.text for statement in self._statements if statement in kept)
            kept |= more

    def _split(self, node: ast.stmt) -> Iterator[_Statement]:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        text = b"\n".join(self._lines[first - 1 : node.end_lineno]).decode()
        parts = list(ast.walk(node))
        names, nobody = frozenset(p.id for p in parts if isinstance(p, ast.Name)), frozenset[str]()
        match node:
            case ast.ImportFrom(module, aliases, 0) if module != "__future__" and aliases[0].name != "*":
                for alias in aliases:
                    one = ast.unparse(ast.ImportFrom(module, [alias], 0))
                    yield _Statement(one, alias.asname or alias.name, nobody, nobody)
            case ast.FunctionDef(name, decorator_list=decorators):
                named = list(map(self._named_by, decorators))
                yield _Statement(text, name, names, nobody.union(*named) if all(named) else None)
            case ast.Assign([ast.Name(name)]) if not any(
                isinstance(p, ast.Call | ast.NamedExpr) for p in parts
            ):
                yield _Statement(text, name, names, nobody)
            case _:
                yield _Statement(text, "", names, None)

    def _named_by(self, decorator: ast.expr) -> frozenset[str]:
        """The operators among its positional arguments. None at all, unless each argument is understood."""
        given: list[object] = []
        for argument in decorator.args if isinstance(decorator, ast.Call) else ():
            match argument:
                case ast.Constant(value):
                    given.append(value)
                case ast.Name(name):
                    given.append(self._values.get(name))
                case ast.Starred(ast.Name(name)) if isinstance(many := self._values.get(name), Collection):
                    given += many
                case _:
                    return frozenset()
        return self._operators.intersection(value for value in given if isinstance(value, str))
