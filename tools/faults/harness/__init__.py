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
from tools.faults.slips import Calls, noting_calls
from tools.gate.faults import FaultTrial
from tools.harness.run import check, disagrees

FAMILIES = documents, publication, selection, reports, verdicts, comparison, exchanges
FAULTS: tuple[HarnessFault, ...] = tuple(fault for family in FAMILIES for fault in family.FAULTS)


def trials(vectors: Iterable[Vector], faults: Iterable[HarnessFault] = FAULTS) -> Iterator[FaultTrial]:
    """Each fault, tried on every vector of its test that the sound harness passes.

    A vector of another requirement that never reaches the function with the slip passes as it did.
    """
    by_test: dict[str, dict[Vector, Calls]] = {}
    for vector in vectors:
        with noting_calls() as calls:
            passes = check(vector) is None
        if passes:
            by_test.setdefault(vector.content["test"], {})[vector] = calls
    for fault in faults:
        sound = by_test.get(fault.test, {})
        own = [v for v in sound if fault.requirement in v.requirements]
        others = [v for v in sound if fault.requirement not in v.requirements]
        exposed = [v for v in others if fault.can_change(sound[v])]
        with fault.slip.made() if fault.slip else nullcontext(), warnings.catch_warnings(action="ignore"):
            caught = [vector.id for vector in own if _catches(vector, fault)]
            broken = [vector.id for vector in exposed if check(vector, fault.answer)]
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
