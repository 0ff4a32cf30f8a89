"""What a recipe is written with."""

from onnx_conformance.recipes.book import EVERY, FLOATS, RecipeBook
from onnx_conformance.recipes.cases import Case, Const, Graph, Setting, Typed, subgraph
from onnx_conformance.recipes.subject import INF, LONG, NAN, Subject, tensor

__all__ = [
    "EVERY",
    "FLOATS",
    "INF",
    "LONG",
    "NAN",
    "Case",
    "Const",
    "Graph",
    "RecipeBook",
    "Setting",
    "Subject",
    "Typed",
    "subgraph",
    "tensor",
]
