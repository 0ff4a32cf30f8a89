"""The twin of a published vector asks the same of an implementation, on other values."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.generate.build import INVALID, fresh_vector, named_cases
from onnx_conformance.generate.library import recipes_by_triple
from onnx_conformance.generate.models import applies
from onnx_conformance.generate.oracle import UnfairInputs
from onnx_conformance.recipes.book import Recipe
from onnx_conformance.recipes.cases import AnyCase
from onnx_conformance.values.stored import store_value
from onnx_conformance.values.types import ElementType

_DRAWS = 3


def twin_of(original: Vector, seed: object) -> Vector | None:
    """The vector's recipe, drawn anew. None if it states its values, or no draw keeps to the original.

    A twin has the id, the features and the declared inputs and outputs of its original, so every claim that
    selects the one selects the other.
    """
    if original.kind != "evaluation" or original.informative:
        return None
    for attempt in range(_DRAWS):
        with suppress(UnfairInputs, *INVALID):
            for twin in _drawn(original, attempt, f"twin {seed}"):
                if not twin.informative and _demands(twin) == _demands(original):
                    return (
                        None if _question(twin) == _question(original) else replace(twin, tags=original.tags)
                    )
    return None


def _drawn(original: Vector, attempt: int, seed: str) -> Iterator[Vector]:
    for recipe in _recipes(original.operator).get(original.triple, ()):
        for type_ in recipe.types:
            if f"{original.name}_".startswith(f"{type_}_{recipe.name}_"):
                for name, case in _cases(recipe, type_, attempt, seed):
                    if original.name in (name, f"{name}_dynamic") and applies(case, recipe.entry):
                        yield fresh_vector(recipe, case, original.name, dynamic=name != original.name)


@lru_cache(maxsize=2 * _DRAWS)
def _cases(recipe: Recipe, type_: ElementType, attempt: int, seed: str) -> list[tuple[str, AnyCase]]:
    """The vectors of one recipe follow each other, and one draw serves them all."""
    return list(named_cases(recipe, type_, attempt, seed))


@lru_cache(maxsize=128)
def _recipes(operator: str) -> dict[str, list[Recipe]]:
    return recipes_by_triple([operator])


def _demands(vector: Vector) -> object:
    graph = vector.model.graph
    return vector.features, list(graph.input), list(graph.output), len(vector.content["data_sets"])


def _question(vector: Vector) -> object:
    """All that an implementation is sent, however it is stored."""
    model = vector.model
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    inputs = [store_value(value) for data_set in vector.data_sets for value in data_set.inputs]
    return list(model.graph.node), weights, inputs
