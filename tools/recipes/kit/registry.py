"""The decorators that apply a recipe to operator versions and element types."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from onnx_conformance.values.types import BY_NAME, ELEMENT_TYPES, ElementType
from tools.catalogue import OperatorVersion, versions_of
from tools.recipes import evaluation
from tools.recipes.kit.cases import Question
from tools.recipes.kit.subject import Subject, allowed_types

GRAPH_DOMAIN = "conformance.graph"
EVERY = tuple(t.name for t in ELEMENT_TYPES)
FLOATS = ("float32", "float64", "float16", "bfloat16")

Cook = Callable[[Subject], Question | Iterable[Question] | None]


@dataclass(frozen=True)
class Recipe:
    """A recipe as applied to one operator version, or to one topic and operator set of graph vectors."""

    cook: Cook
    triple: str
    entry: OperatorVersion | None
    types: tuple[ElementType, ...]
    name: str
    covers_cells: bool

    @property
    def family(self) -> str:
        return self.cook.__module__.rpartition(".")[2]

    @property
    def purpose(self) -> str:
        return " ".join((inspect.getdoc(self.cook) or "").split("\n\n")[0].split())


_RECIPES: list[Recipe] = []


def recipe(
    *operators: str,
    types: Sequence[str] | None = None,
    over: str | None = None,
    since: int = 1,
    until: int = 10**6,
    name: str | None = None,
) -> Callable[[Cook], Cook]:
    """Apply a recipe to each version of the operators from `since` to `until`, in each of `types` it allows.

    `over` is the type variable that `types` binds: by default that of the first input. With no `types`, one
    type stands for all: float32, or else the first that is allowed. The vector is named
    `<type>_<recipe>_<case>`, and the recipe's docstring is its purpose.
    """

    def register(cook: Cook) -> Cook:
        for operator in operators:
            if not versions_of(operator):
                raise ValueError(f"recipe {cook.__name__}: there is no operator {operator}")
            for entry in versions_of(operator):
                if since <= entry.version <= until:
                    allowed = allowed_types(entry, over or (entry.inputs or entry.outputs)[0].type_str)
                    chosen = allowed[:1] if types is None else [t for t in allowed if t.name in types]
                    label = name or cook.__name__.rstrip("_")
                    _RECIPES.append(Recipe(cook, entry.triple, entry, tuple(chosen), label, types is EVERY))
        return cook

    return register


def graph_recipe(topic: str, *opsets: int, types: Sequence[str] = ("float32",)) -> Callable[[Cook], Cook]:
    """Apply a recipe that returns `Graph` cases at each of these versions of the default operator set."""

    def register(cook: Cook) -> Cook:
        chosen = tuple(BY_NAME[name] for name in types)
        for opset in opsets:
            _RECIPES.append(
                Recipe(cook, f"{GRAPH_DOMAIN}/{topic}/{opset}", None, chosen, cook.__name__, False)
            )
        return cook

    return register


def families() -> list[str]:
    return [
        module.name for module in pkgutil.iter_modules(evaluation.__path__) if not module.name.startswith("_")
    ]


def recipes() -> list[Recipe]:
    """Every recipe, by family and then in the order written."""
    for family in families():
        importlib.import_module(f"{evaluation.__name__}.{family}")
    return sorted(_RECIPES, key=lambda entry: entry.family)
