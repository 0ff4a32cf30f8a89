"""Seeded faults for the requirements of Part 3, and which vectors catch them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

from onnx_conformance.corpus.vector import Vector
from tools.faults.harness import (
    comparison,
    documents,
    exchanges,
    publication,
    reports,
    selection,
    verdicts,
)
from tools.faults.harness.fault import HarnessFault
from tools.gate.faults import FaultTrial
from tools.harness.run import check, disagrees

FAMILIES = documents, publication, selection, reports, verdicts, comparison, exchanges
FAULTS: tuple[HarnessFault, ...] = tuple(fault for family in FAMILIES for fault in family.FAULTS)


def trials(vectors: Iterable[Vector], faults: Iterable[HarnessFault] = FAULTS) -> Iterator[FaultTrial]:
    """Each fault, tried on every vector of its test that the sound harness passes."""
    by_test: dict[str, list[Vector]] = {}
    for vector in vectors:
        if check(vector) is None:
            by_test.setdefault(vector.content["test"], []).append(vector)
    for fault in faults:
        own = [v for v in by_test.get(fault.test, ()) if fault.requirement in v.requirements]
        others = [v for v in by_test.get(fault.test, ()) if fault.requirement not in v.requirements]
        with fault.slip.made() if fault.slip else nullcontext(), warnings.catch_warnings(action="ignore"):
            caught = [vector.id for vector in own if _catches(vector, fault)]
            broken = [vector.id for vector in others if check(vector, fault.answer)]
        yield FaultTrial(fault.requirement, fault.name, caught, len(others), broken)


def _catches(vector: Vector, fault: HarnessFault) -> bool:
    """A wrong answer counts. An exception does not, nor does another reason for the right outcome."""
    expect = dict(vector.content["expect"])
    if fault.requirement != "compare.deviation":
        expect.pop("deviation", None)
    try:
        answer = fault.answer(vector.content["given"])
    except Exception:
        return False
    return disagrees(answer, expect)
