"""Recipes for validation vectors, one module for each group of codes. `kit` explains the notation."""

from collections.abc import Iterator

from onnx_conformance.corpus.vector import Vector
from tools.recipes.validation import external, functions, graphs, header, names, nodes, tensors, types


def vectors() -> Iterator[Vector]:
    for group in (header, graphs, names, nodes, types, tensors, functions, external):
        for code, recipes in group.RECIPES.items():
            yield from (vector for recipe in recipes for vector in recipe.vectors(code))
