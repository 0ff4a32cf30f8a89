"""What a recipe is written with."""

from tools.recipes.kit.cases import Case, Const, Graph, Setting, Typed, subgraph
from tools.recipes.kit.registry import EVERY, FLOATS, graph_recipe, recipe
from tools.recipes.kit.subject import INF, LONG, NAN, Subject, tensor

__all__ = [
    "EVERY",
    "FLOATS",
    "INF",
    "LONG",
    "NAN",
    "Case",
    "Const",
    "Graph",
    "Setting",
    "Subject",
    "Typed",
    "graph_recipe",
    "recipe",
    "subgraph",
    "tensor",
]
