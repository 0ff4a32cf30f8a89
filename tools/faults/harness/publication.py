"""Publishers that let an unfit vector through."""

from tools.faults.harness.fault import slipping
from tools.harness import publication

_publisher = slipping("publish", publication)

FAULTS = (
    _publisher(
        "publish.model",
        "only the rules of the profile base",
        "check_model(vector.model_bytes)",
        'check_model(vector.model_bytes, profile="base")',
    ),
    _publisher(
        "publish.admits",
        "it is enough that the rounded true result is accepted",
        "_includes(data_set.outputs, narrowest)",
        "not compare_outputs([output.value for output in narrowest], data_set.outputs)",
    ),
    _publisher(
        "publish.sharp",
        "it is enough that the stored expected value is within the budget",
        "_includes(widest, data_set.outputs)",
        "not compare_outputs([output.value for output in data_set.outputs], widest)",
    ),
)
