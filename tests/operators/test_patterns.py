"""RegexFullMatch speaks RE2, on the bytes of its strings."""

import numpy as np
import pytest

from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import evaluate


def matches(pattern, *texts):
    return evaluate("RegexFullMatch", np.array(texts, object), pattern=pattern).tolist()


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"\d", "1", "٣"),
        (r"\s", "\f", "\v"),
        (r"a$\n?", "a", "a\n"),
        (r"a(?i)b", "aB", "AB"),
        (r"(?i)k", "\N{KELVIN SIGN}", "к"),
        (r"(?i)i", "I", "ı"),
        (r"\Q.\E[^\PL]", ".é", "xé"),
        (r"\p{Greek}+", "αβ", "ab"),
        (r"\C\C", "é", "e"),
        (r"a{,2}", "a{,2}", "aa"),
        (r"[]a-]+", "]-a", "b"),
        (r"[[:^alpha:]]", "é", "e"),
        ("a\0b", "a\0b", "a"),
        ("", "", "a"),
        (r"a\C", "a\udcff", "a"),  # the byte 0xff, which is no UTF-8
        (r"a.", "aÿ", "a\udcff"),
        (r"(a+)+b", "a" * 9999 + "b", "a" * 9999),  # a matcher that backtracks never ends on these two
        (r"(a|aa)*(a|aa)*c", "a" * 9999 + "c", "a" * 9999),
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_pattern_follows_re2_rather_than_python(pattern, matching, other):
    assert matches(pattern, matching, other) == [True, False]


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(?=a)a", "invalid perl operator: (?="),
        (r"(a)\1", r"invalid escape sequence: \1"),
        ("a*+", "bad repetition operator: *+"),
        ("a{1001}", "invalid repetition size: {1001}"),
        ("(é", "missing ): (é"),
        ("[z-a]", "invalid character class range: z-a"),
        (b"\xff", "invalid UTF-8"),
        (r"\pL{1000}", "pattern too large"),
    ],
)
def test_pattern_that_re2_refuses_is_an_error_and_is_not_logged(pattern, reason, capfd):
    with pytest.raises(NodeError) as caught:
        matches(pattern, "a")
    assert f"(RegexFullMatch): RE2 refuses the pattern: {reason}" in str(caught.value)
    assert capfd.readouterr() == ("", "")
