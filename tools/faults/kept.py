"""The scores of the faults that the build tries. Each is taken again only if what it rests on has changed."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from onnx_conformance.corpus.files import read_vector_file
from onnx_conformance.corpus.vector import content_digest
from onnx_conformance.resources import VECTORS
from tools import ROOT
from tools.faults import checker, harness
from tools.faults.harness import implementations
from tools.gate.cache import files_digest, key_of, remembered
from tools.gate.faults import FaultScore, FaultTrial
from tools.gate.settings import Settings
from tools.gate.sources import ALL_FAMILIES, definitions_of, sources

T = TypeVar("T")

_CACHE = Settings(ROOT).cache / "faults"


def checker_score() -> FaultScore:
    data = files_digest(VECTORS, "conformance.model/*/*.json")
    return _kept(checker.__name__, data, checker.score)


def harness_score() -> FaultScore:
    """A family of faults rests on the vectors of its own tests, and on no other family."""
    paths = sorted(VECTORS.glob("conformance.harness/*/*.json"))
    vectors = [vector for path in paths for vector in read_vector_file(path)]
    trying = sources().digest(harness.__name__, without=[family.__name__ for family in harness.FAMILIES])
    digests = {vector: content_digest(vector.content) for vector in vectors}
    found: list[FaultTrial] = []
    for family in harness.FAMILIES:
        tests = {fault.test for fault in family.FAULTS}
        own = [vector for vector in vectors if vector.content["test"] in tests]
        data = trying, [(vector.id, vector.requirements, digests[vector]) for vector in own]
        found += _kept(family.__name__, data, partial(list, harness.trials(own, family.FAULTS)))
    return FaultScore.of(found)


def implementation_score() -> FaultScore:
    data = files_digest(VECTORS, "ai.*/*/*.json", "conformance.graph/*/*.json")
    return _kept(implementations.__name__, data, lambda: FaultScore.of(implementations.trials(VECTORS)))


def _kept(module: str, data: object, compute: Callable[[], T]) -> T:
    code = sources().digest(module, *definitions_of(ALL_FAMILIES)), sources().texts[__name__]
    key = key_of(code, data, files_digest(ROOT, "schemas/*", "editions/*.*"))
    return remembered(_CACHE / module, key, compute)
