"""The files of one operator. They rest on what this module imports, the recipes and some definitions."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

from onnx_conformance.corpus.files import render_vector_file
from onnx_conformance.corpus.manifest import Errata
from onnx_conformance.corpus.vector import Vector
from onnx_conformance.generate.build import RecipeError, vectors_of
from onnx_conformance.generate.library import recipes_by_triple
from onnx_conformance.operators import family_of, registry
from onnx_conformance.recipes.book import Recipe


@dataclass(frozen=True)
class GeneratedFile:
    """The file of one triple, or why there is none."""

    triple: str
    text: bytes = b""
    error: str = ""

    @property
    def count(self) -> int:
        return self.text.count(b"\n{")  # a vector to a line, after the head


@dataclass(frozen=True)
class Order:
    """All that decides an operator's files beside code. `questions` make whole triples informative."""

    operator: str
    seed: int
    questions: Mapping[str, str]
    errata: Errata


def rendered(triple: str, vectors: Sequence[Vector], errata: Errata) -> GeneratedFile:
    revised = [replace(vector, revision=errata.revision_of(vector.id)) for vector in vectors]
    return GeneratedFile(triple, render_vector_file(triple, revised))


def operator_files(order: Order) -> tuple[list[GeneratedFile], list[str]]:
    """The files, and the families whose definitions were consulted, even for a draw that made no vector.

    A triple that only tentative recipes have may turn out to have no vector, and then has no file.
    """
    families: set[str | None] = set()

    def noted(operator: str, domain: str) -> str | None:
        families.add(family := family_of(operator, domain))
        return family

    with patch.object(registry, "family_of", noted):
        files = [_file(order, *item) for item in recipes_by_triple([order.operator]).items()]
    return [file for file in files if file.count or file.error], sorted(filter(None, families))


def _file(order: Order, triple: str, recipes: Sequence[Recipe]) -> GeneratedFile:
    try:
        return rendered(triple, vectors_of(recipes, order.questions.get(triple), order.seed), order.errata)
    except Exception as error:
        cause = error.__cause__ or error
        while cause.__cause__:
            cause = cause.__cause__
        frames = [f for f in traceback.extract_tb(cause.__traceback__) if "site-packages" not in f.filename]
        places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[:-4:-1])
        subject = "" if isinstance(error, RecipeError) else f"{triple}: {type(error).__name__}: "
        return GeneratedFile(triple, error=f"{subject}{error} [{places}]")
