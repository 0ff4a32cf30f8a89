"""Seeded faults for the requirements of Part 3, and which vectors catch them."""

from collections.abc import Iterable
from pathlib import Path

from onnx_conformance.corpus.vector import Vector
from onnx_conformance.resources import VECTORS
from tools.faults.harness import comparison, documents, exchanges, implementations, selection
from tools.faults.harness.fault import HarnessFault
from tools.gate.faults import Caught, FaultScore
from tools.harness.run import mismatch
from tools.recipes.harness import vectors as harness_vectors

FAULTS = (*documents.FAULTS, *selection.FAULTS, *comparison.FAULTS, *exchanges.FAULTS)


def score(root: Path = VECTORS) -> FaultScore:
    """For each requirement and each of its faults, the vectors that cite it and catch the fault."""
    return FaultScore(score_harnesses(harness_vectors()) | implementations.score(root))


def score_harnesses(vectors: Iterable[Vector], faults: Iterable[HarnessFault] = FAULTS) -> Caught:
    citing: dict[str, list[Vector]] = {}
    for vector in vectors:
        for requirement in vector.requirements:
            citing.setdefault(requirement, []).append(vector)
    scores: Caught = {}
    for fault in faults:
        caught = [vector.id for vector in citing.get(fault.requirement, ()) if _catches(vector, fault)]
        scores.setdefault(fault.requirement, {})[fault.name] = sorted(caught)
    return scores


def _catches(vector: Vector, fault: HarnessFault) -> bool:
    """A wrong answer counts. An exception does not, nor does another reason for the right outcome."""
    if vector.content["test"] != fault.test:
        return False
    expect = dict(vector.content["expect"])
    if fault.requirement != "compare.deviation":
        expect.pop("deviation", None)
    try:
        answer = fault.answer(vector.content["given"])
    except Exception:
        return False
    return not ("refusal" in answer and "refusal" in expect) and mismatch(answer, expect) is not None
