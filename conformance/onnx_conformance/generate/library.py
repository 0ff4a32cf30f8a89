"""Every recipe, found in the folder of its operator's family or among the graphs."""

import pkgutil
from collections import defaultdict
from collections.abc import Collection
from importlib import import_module
from importlib.util import find_spec

from onnx_conformance import graphs
from onnx_conformance.operators import FAMILIES, family_of
from onnx_conformance.recipes.book import Recipe, RecipeBook


def recipes_by_triple(operators: Collection[str] = ()) -> dict[str, list[Recipe]]:
    """The recipes of each triple in the order written; with `operators`, only those of these operators.

    The topic of graph vectors counts as their operator.
    """
    families = [family_of(operator) for operator in operators] or [*FAMILIES, None]
    modules = [f"onnx_conformance.operators.{family}.recipes" for family in dict.fromkeys(families) if family]
    if None in families:
        modules += [module.name for module in pkgutil.walk_packages(graphs.__path__, f"{graphs.__name__}.")]
    grouped = defaultdict(list)
    for module in filter(find_spec, modules):
        book = getattr(import_module(module), "recipe", None)
        for recipe in book.recipes if isinstance(book, RecipeBook) else ():
            if not operators or recipe.triple.split("/")[1] in operators:
                grouped[recipe.triple].append(recipe)
    return dict(grouped)
