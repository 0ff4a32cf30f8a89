"""Every recipe, found in the folder of its operator's family or among the graphs.

The topic of graph vectors counts as their operator.
"""

import pkgutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from importlib import import_module

from onnx_conformance import graphs
from onnx_conformance.graphs.book import PatternBook
from onnx_conformance.operators import FAMILIES, family_of
from onnx_conformance.recipes.book import Recipe, RecipeBook


def books(operators: Collection[str] = ()) -> Iterator[RecipeBook]:
    """The books of all modules; with `operators`, only of those that may have their recipes."""
    families = [family_of(operator) for operator in operators] or [*FAMILIES, None]
    modules = [f"onnx_conformance.operators.{family}.recipes" for family in dict.fromkeys(families) if family]
    if None in families:
        modules += _graph_modules()
    return _books_in(modules)


def pattern_books() -> Iterator[PatternBook]:
    return (book for book in _books_in(_graph_modules()) if isinstance(book, PatternBook))


def _graph_modules() -> list[str]:
    return [module.name for module in pkgutil.walk_packages(graphs.__path__, f"{graphs.__name__}.")]


def _books_in(modules: Iterable[str]) -> Iterator[RecipeBook]:
    found = (getattr(import_module(module), "recipe", None) for module in modules)
    return (book for book in found if isinstance(book, RecipeBook))


def tags_by_operator() -> dict[str, set[str]]:
    """Every operator that has a recipe, with the tags of its recipes."""
    tags = defaultdict(set)
    for book in books():
        for operator, tag in book.contents():
            tags[operator].add(tag)
    return dict(tags)


def recipes_by_triple(operators: Collection[str] = ()) -> dict[str, list[Recipe]]:
    """The recipes of each triple in the order written; with `operators`, only those of these operators."""
    grouped = defaultdict(list)
    for book in books(operators):
        for recipe in book.recipes_for(operators):
            grouped[recipe.triple].append(recipe)
    return dict(grouped)
