"""The faults of an operator version. They follow from its schema and the tables, and never from a vector."""

from collections.abc import Iterator
from functools import cache

from onnx_conformance.model.catalogue import OperatorVersion, operator_versions
from tools.faults.operators import (
    extents,
    geometry,
    later_runs,
    misreadings,
    numbers,
    rounding,
    signatures,
    sizes,
)
from tools.faults.operators.fault import OperatorFault

WRITTEN = (*geometry.FAULTS, *rounding.FAULTS, *misreadings.FAULTS, *sizes.FAULTS, *later_runs.FAULTS)


def _written_faults(entry: OperatorVersion) -> Iterator[OperatorFault]:
    return (OperatorFault(fault.name, fault.answer) for fault in WRITTEN if fault.applies_to(entry))


_SOURCES = (
    signatures.attribute_faults,
    signatures.input_faults,
    signatures.neighbour_faults,
    numbers.precision_faults,
    numbers.integer_faults,
    numbers.special_value_faults,
    extents.shape_faults,
    extents.negative_faults,
    _written_faults,
)


@cache
def faults_of(triple: str) -> tuple[OperatorFault, ...]:
    entry = operator_versions()[triple]
    faults = (fault for source in _SOURCES for fault in source(entry))
    return tuple(sorted(faults, key=lambda fault: fault.name))
