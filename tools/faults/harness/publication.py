"""Publishers that let an unfit vector through."""

from collections.abc import Sequence
from dataclasses import replace

from onnx_conformance.judge.tolerances import Expected, Interval
from tools.faults.harness.fault import slipping
from tools.harness import publication


def _lower_halves(outputs: Sequence[Expected]) -> list[Expected]:
    return [
        replace(o, tolerance=replace(o.tolerance, upper=o.value)) if isinstance(o.tolerance, Interval) else o
        for o in outputs
    ]


_publisher = slipping("publish", publication, lower_halves=_lower_halves)

FAULTS = (
    _publisher(
        "publish.model",
        "only the rules of the profile base",
        "check_model(vector.model_bytes)",
        "check_model(vector.model_bytes, profile='base')",
    ),
    _publisher(
        "publish.admits",
        "only the lower bound examined",
        "_includes(data_set.outputs, narrowest)",
        "_includes(data_set.outputs, lower_halves(narrowest))",
    ),
    _publisher(
        "publish.sharp",
        "only the lower bound examined",
        "_includes(widest, data_set.outputs)",
        "_includes(widest, lower_halves(data_set.outputs))",
    ),
)
