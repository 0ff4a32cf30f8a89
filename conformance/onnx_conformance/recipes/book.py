"""The decorators that apply a recipe to operator versions and element types."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from onnx_conformance.model.catalogue import OperatorVersion, versions_of
from onnx_conformance.recipes.cases import AnyCase
from onnx_conformance.recipes.subject import Subject, allowed_types
from onnx_conformance.values.types import BY_NAME, ELEMENT_TYPES, ElementType

GRAPH_DOMAIN = "conformance.graph"
COMMON_OPSET = 17  # every runtime in use loads it
EVERY = tuple(t.name for t in ELEMENT_TYPES)
FLOATS = ("float32", "float64", "float16", "bfloat16")

Cook = Callable[[Subject], AnyCase | Iterable[AnyCase] | None]
C = TypeVar("C", bound=Cook)


@dataclass(frozen=True)
class Recipe:
    """A recipe as applied to one operator version, or to one topic and operator set of graph vectors.

    With `smoke`, its first normative vector may stand for the triple in a quick run. A `tentative` recipe was
    derived by machine, and is passed over where it makes no valid, fair and sharp vector.
    """

    cook: Cook
    triple: str
    entry: OperatorVersion | None
    types: tuple[ElementType, ...]
    name: str
    tag: str
    smoke: bool = False
    tentative: bool = False

    @property
    def version(self) -> int:
        return int(self.triple.rpartition("/")[2])

    @property
    def purpose(self) -> str:
        return " ".join((inspect.getdoc(self.cook) or "").split("\n\n")[0].split())


class RecipeBook:
    """The recipes of one module, which keeps the book under the name `recipe` and decorates with it.

    Their vectors carry `tag`. A tag is part of an edition's digest, so a published vector keeps its own.
    """

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self._recipes: list[Recipe] = []

    def contents(self) -> set[tuple[str, str]]:
        """Each operator or topic, with each tag that its recipes have."""
        return {(recipe.triple.split("/")[1], recipe.tag) for recipe in self._recipes}

    def recipes_for(self, operators: Collection[str]) -> Iterator[Recipe]:
        """The recipes of these operators or topics in the order written; with none, all."""
        return (r for r in self._recipes if not operators or r.triple.split("/")[1] in operators)

    def __call__(
        self,
        *operators: str,
        types: Sequence[str] | None = None,
        over: str | None = None,
        since: int = 1,
        until: int = 10**6,
        name: str | None = None,
        tag: str | None = None,
        in_use: bool = False,
    ) -> Callable[[C], C]:
        """Apply a recipe to each version from `since` to `until`, in each of `types` that it allows.

        `over` is the type variable that `types` binds: by default that of the first input. With no `types`,
        one type stands for all: float32, or else the first that is allowed. The vector is named
        `<type>_<recipe>_<case>`, and the recipe's docstring is its purpose. `tag` replaces that of the book.
        `in_use` keeps two of those versions: the latest, and the one that most runtimes and models have.
        """

        def register(cook: C) -> C:
            label = name or cook.__name__.rstrip("_")
            for operator in operators:
                if not versions_of(operator):
                    raise ValueError(f"recipe {cook.__name__}: there is no operator {operator}")
                entries = [entry for entry in versions_of(operator) if since <= entry.version <= until]
                common = next((entry for entry in entries if entry.last >= COMMON_OPSET), None)
                for entry in entries:
                    if not in_use or entry in (common, entries[-1]):
                        allowed = allowed_types(entry, over or (entry.inputs or entry.outputs)[0].type)
                        chosen = allowed[:1] if types is None else [t for t in allowed if t.name in types]
                        smoke = types is EVERY and entry.is_current
                        self._recipes.append(
                            Recipe(cook, entry.triple, entry, tuple(chosen), label, tag or self.tag, smoke)
                        )
            return cook

        return register

    def graph(
        self, topic: str, *opsets: int, types: Sequence[str] = ("float32",), smoke: bool = True
    ) -> Callable[[C], C]:
        """Apply a recipe that returns `Graph` cases at each of these versions of the default operator set."""

        def register(cook: C) -> C:
            chosen = tuple(BY_NAME[name] for name in types)
            for opset in opsets:
                triple = f"{GRAPH_DOMAIN}/{topic}/{opset}"
                self._recipes.append(Recipe(cook, triple, None, chosen, cook.__name__, self.tag, smoke))
            return cook

        return register
