from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from onnx_conformance.claims.drafting import draft_exclusions
from onnx_conformance.claims.evidence import Refusal
from onnx_conformance.model.features import Features, OperatorUse


def features(operator, version=1, traits=(), attributes=None, **types):
    bound = {variable: [f"tensor({name})"] for variable, name in types.items()}
    use = OperatorUse("ai.onnx", operator, version, bound, attributes or {})
    return Features(7, {}, (use,), tuple(sorted(set(types.values()))), traits)


def drafted(vectors, is_refused, **options):
    refused, others = ([v for v in vectors if bool(is_refused(v)) is side] for side in (True, False))
    return [str(exclusion) for exclusion in draft_exclusions(candid(refused), others, **options)]


def candid(refused):
    """Refusals whose message bears out any exclusion of these tests."""
    return [Refusal(repr(v), v, "this type, layout, first or second is not supported") for v in refused]


GRID = [
    features(op, version, T=t)
    for op in ("Abs", "Neg")
    for version in (6, 13)
    for t in ("int8", "int16", "bool")
]


def test_missing_operator_is_one_exclusion():
    assert drafted(GRID, lambda v: v.operators[0].operator == "Neg") == ["Neg"]


def test_type_that_nothing_supports_is_excluded_on_its_own():
    assert drafted(GRID, lambda v: "int8" in v.element_types) == ["element type int8"]
    assert drafted(GRID, lambda v: "int8" in v.element_types, by_operator=True) == [
        "Abs, T = tensor(int8)",
        "Neg, T = tensor(int8)",
    ]


def test_several_types_of_one_version_share_an_exclusion():
    def is_refused(v):
        return v.operators[0].triple == "ai.onnx/Abs/6" and "bool" not in v.element_types

    assert drafted(GRID, is_refused) == ["Abs, version 6, T = tensor(int16) or tensor(int8)"]


def test_attribute_value_is_named_and_incidental_ones_are_not():
    vectors = [
        features("RNN", attributes={"layout": a, "hidden_size": b}) for a, b in product((0, 1), (2, 3))
    ]
    assert drafted(vectors, lambda v: v.operators[0].attributes["layout"]) == ["RNN, layout = 1"]


def test_unsupported_pairs_of_types_are_covered_as_a_block():
    vectors = [features("OneHot", T1=a, T2=b) for a, b in product(("int8", "int16", "int64"), repeat=2)]
    assert drafted(vectors, lambda v: "int64" not in v.element_types) == [
        "OneHot, T1 = tensor(int16) or tensor(int8), T2 = tensor(int16) or tensor(int8)"
    ]


def test_refusal_that_no_feature_sets_apart_gets_no_exclusion():
    assert draft_exclusions(candid(GRID[:1]), GRID) == ()


def test_implementing_nothing_is_one_exclusion():
    assert drafted(GRID, bool) == ["ai.onnx operators"]


ASSERTION = "Assertion failed: perm.size() == rank in Transpose"
PLAIN, TRANSPOSED = features("Gemm", T="float"), features("Gemm", attributes={"transB": 1}, T="float")


def drafts(names, message, refused=TRANSPOSED, more=()):
    refusals = [Refusal(f"ai.onnx/Gemm/{name}", refused, message) for name in names.split()]
    return [str(exclusion) for exclusion in draft_exclusions([*refusals, *more], [PLAIN], by_operator=True)]


def test_one_question_in_many_types_and_versions_is_no_evidence():
    assert drafts("11/float32_a 13/float32_a 13/float16_a 13/float64_a", ASSERTION) == []


def test_several_unlike_vectors_with_one_message_are_evidence():
    assert drafts("13/float32_a 13/float32_b 13/float32_c", ASSERTION) == ["Gemm, transB = any value"]


def test_message_that_comes_mostly_without_the_feature_is_no_evidence():
    elsewhere = [Refusal(f"ai.onnx/Gemm/13/float32_{name}", PLAIN, ASSERTION) for name in "defg"]
    assert drafts("13/float32_a 13/float32_b 13/float32_c", ASSERTION, more=elsewhere) == []


def test_message_is_evidence_only_of_what_it_names():
    assert drafts("13/float32_a", "transB is not supported") == ["Gemm, transB = any value"]
    assert drafts("13/float32_a", "an axis of length 1 is not supported") == []


def test_each_type_needs_evidence_of_its_own():
    bug = Refusal("ai.onnx/Gemm/13/float64_a", features("Gemm", T="double"), ASSERTION)
    found = drafts("13/int8_a", "I8 is not a number", features("Gemm", T="int8"), [bug])
    assert found == ["Gemm, T = tensor(int8)"]


def test_reason_has_the_count_and_the_commonest_message():
    messages = ["odd", "no /src/ops/gemm.cc:12 kernel for [2, 3]", "no /src/ops/gemm.cc:12 kernel for [4]"]
    (exclusion,) = draft_exclusions([Refusal(n, PLAIN, m) for n, m in zip("abc", messages, strict=True)], [])
    assert exclusion.reason == "3 refused, such as b: no gemm.cc:12 kernel for [2, 3]"


VARIED = [
    features(op, version, attributes={"first": a, "second": b}, T=t, U=u)
    for op, version, a, b, t, u in product(
        "AB", (1, 2), (0, 1), ("x", [1, 2]), ("int8", "bool"), ("int8", "int16")
    )
]


@given(st.lists(st.booleans(), min_size=len(VARIED), max_size=len(VARIED)))
def test_exclusions_cover_exactly_the_refusals_and_none_is_idle(is_refused):
    refused, others = (
        [v for v, r in zip(VARIED, is_refused, strict=True) if r is side] for side in (True, False)
    )
    exclusions = draft_exclusions(candid(refused), others)
    covering = [[exclusion for exclusion in exclusions if exclusion.covers(v)] for v in VARIED]
    assert [bool(found) for found in covering] == is_refused
    assert all([exclusion] in covering for exclusion in exclusions)
    assert draft_exclusions(candid(refused[::-1]), others[::-1]) == exclusions
