"""What kind of failure a deviation shows, and how grave it is. No outcome depends on this.

Only the text of the deviation is read, so a report of any age serves without its vectors.
"""

import math
from enum import StrEnum

import numpy as np

from onnx_conformance.judge.deviation import Deviation


class FailureKind(StrEnum):
    SIGNED_ZERO = "zero of the wrong sign"
    NEAR_MISS = "near miss"
    TYPE_ALONE = "wrong element type, right values"
    FLOAT64_NARROWED = "float64 narrowed"
    REFUSAL = "refusal"
    INT64_NARROWED = "int64 narrowed"
    NON_FINITE = "wrong NaN or infinity"
    VALUE = "wrong value"
    DISTRIBUTION = "wrong distribution"
    DIAGNOSTIC = "wrong diagnostic"
    TYPE = "wrong element type"
    SHAPE = "wrong shape"
    STRUCTURE = "wrong structure"
    VERDICT = "wrong verdict"
    CRASH = "crash"

    @property
    def gravity(self) -> int:
        return next(level for level, kinds in enumerate(_BY_GRAVITY) if self in kinds)


# Memory that was never written reads as any kind of the fourth level, so they must rank alike.
_BY_GRAVITY = (
    {FailureKind.SIGNED_ZERO},
    {FailureKind.NEAR_MISS, FailureKind.TYPE_ALONE},
    {FailureKind.FLOAT64_NARROWED},
    {FailureKind.REFUSAL},
    {
        FailureKind.INT64_NARROWED,
        FailureKind.NON_FINITE,
        FailureKind.VALUE,
        FailureKind.DISTRIBUTION,
        FailureKind.DIAGNOSTIC,
    },
    {FailureKind.TYPE, FailureKind.SHAPE, FailureKind.STRUCTURE, FailureKind.VERDICT},
    {FailureKind.CRASH},
)
_RULES = {
    FailureKind.SIGNED_ZERO: "compare.signed-zero",
    FailureKind.NON_FINITE: "compare.nan compare.infinity",
    FailureKind.DISTRIBUTION: "compare.support compare.distance compare.ascent",
    FailureKind.DIAGNOSTIC: "validate.diagnostic validate.twin-warning",
    FailureKind.TYPE: "compare.element-type",
    FailureKind.SHAPE: "compare.shape",
    FailureKind.STRUCTURE: "compare.output-count compare.kind compare.sequence compare.map compare.optional",
    FailureKind.VERDICT: "validate.verdict validate.twin",
}
_BY_RULE = {rule: kind for kind, rules in _RULES.items() for rule in rules.split()}

_NEAR = 0.01  # of the expected value: a little more than one ULP of bfloat16
_NEAR_ZERO = 1e-6  # what cancellation leaves of float32 values near 1
_FLOAT32 = np.finfo(np.float32)


def kind_of_deviation(deviation: Deviation) -> FailureKind:
    if deviation.values_right:
        return FailureKind.TYPE_ALONE
    kind = _BY_RULE.get(deviation.rule, FailureKind.VALUE)
    expected, actual = _number(deviation.expected), _number(deviation.actual)
    if kind not in (FailureKind.VALUE, FailureKind.NON_FINITE) or expected is None or actual is None:
        return kind
    if isinstance(expected, int) and isinstance(actual, int):
        if _int64_narrowed(expected, actual):
            return FailureKind.INT64_NARROWED
        slack: float = abs(expected) >> 22  # an integer that passed through floating point
    elif _float64_narrowed(deviation, expected, actual):
        return FailureKind.FLOAT64_NARROWED
    else:
        slack = max(_NEAR * abs(expected), _NEAR_ZERO)
    lower, upper = _number(deviation.lower), _number(deviation.upper)
    if lower is not None and upper is not None:
        slack = max(slack, 2 * (upper - lower))
    return FailureKind.NEAR_MISS if kind is FailureKind.VALUE and abs(actual - expected) <= slack else kind


def relative_error(deviation: Deviation) -> float | None:
    """|actual - expected| over the greater of their magnitudes, where the deviation is of finite numbers."""
    expected, actual = _number(deviation.expected), _number(deviation.actual)
    if deviation.index is None or expected is None or actual is None or expected == actual:
        return None
    if not (math.isfinite(expected) and math.isfinite(actual)):
        return None
    scale = max(abs(actual), abs(expected))
    return abs(actual - expected) / scale if abs(actual - expected) < math.inf else 2.0


def _number(text: str | None) -> int | float | None:
    if text is None or len(text) > 40:
        return None
    try:
        return int(text) if text.removeprefix("-").isdecimal() else float(text)
    except ValueError:
        return None


def _int64_narrowed(expected: int, actual: int) -> bool:
    """A value that needs 64 bits came back in 32, perhaps with its sign extended."""
    signed = actual - 2**64 if actual >= 2**63 else actual
    if -(2**31) <= expected < 2**32 or not -(2**31) <= signed < 2**32:
        return False
    return signed != 0 or expected % 2**32 == 0


@np.errstate(all="ignore")
def _float64_narrowed(deviation: Deviation, expected: float, actual: float) -> bool:
    """A float64 came back as a float32 near it.

    Elements of float32 are written with the fewest digits that single them out, and narrower ones exactly.
    Numbers that fit neither way of writing are float64.
    """
    texts = (deviation.lower, deviation.upper)
    numbers = [n for n in (expected, actual, *map(_number, texts)) if n is not None and math.isfinite(n)]
    if all(float(np.float32(n)) == n for n in numbers) or all(
        float(str(np.float32(n))) == n for n in numbers
    ):
        return False
    if abs(expected) > float(_FLOAT32.max):
        return abs(actual) in (float(_FLOAT32.max), math.inf)
    near = abs(actual - expected) <= max(1e-3 * abs(expected), _NEAR_ZERO)
    return near and float(np.float32(actual)) == actual
