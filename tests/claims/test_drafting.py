from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from onnx_conformance.claims.claim import Exclusion
from onnx_conformance.claims.drafting import draft_exclusions
from onnx_conformance.model.features import Features, OperatorUse


def features(operator, version=1, traits=(), attributes=None, **types):
    bound = {variable: [f"tensor({name})"] for variable, name in types.items()}
    use = OperatorUse("ai.onnx", operator, version, bound, attributes or {})
    return Features(7, {}, (use,), tuple(sorted(set(types.values()))), traits)


def drafted(vectors, is_refused, **options):
    refused, others = ([v for v in vectors if bool(is_refused(v)) is side] for side in (True, False))
    return [str(exclusion) for exclusion in draft_exclusions(refused, others, **options)]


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
    assert draft_exclusions(GRID[:1], GRID) == ()


def test_implementing_nothing_is_one_exclusion():
    assert draft_exclusions(GRID, []) == (Exclusion("ai.onnx"),)


VARIED = [
    features(op, version, attributes={"a": a, "b": b}, T=t, U=u)
    for op, version, a, b, t, u in product(
        "AB", (1, 2), (0, 1), ("x", [1, 2]), ("int8", "bool"), ("int8", "int16")
    )
]


@given(st.lists(st.booleans(), min_size=len(VARIED), max_size=len(VARIED)))
def test_exclusions_cover_exactly_the_refusals_and_none_is_idle(is_refused):
    refused, others = (
        [v for v, r in zip(VARIED, is_refused, strict=True) if r is side] for side in (True, False)
    )
    exclusions = draft_exclusions(refused, others)
    covering = [[exclusion for exclusion in exclusions if exclusion.covers(v)] for v in VARIED]
    assert [bool(found) for found in covering] == is_refused
    assert all([exclusion] in covering for exclusion in exclusions)
    assert draft_exclusions(refused[::-1], others[::-1]) == exclusions
